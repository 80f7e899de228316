#include "tool/mcp/mcp_rpc.h"

#define OPENING "{\"jsonrpc\":\"2.0\","

void mcp_rpc_write(Arena *a, McpRequest *r, const char *more)
{
	Buf text = { .a = a };
	buf_fmt(&text, OPENING "\"method\":\"%s\",\"params\":{%.*s%s%s}", r->method, FMT(r->params),
	        r->params.n && *more ? "," : "", more);
	buf_fmt(&text, r->id ? ",\"id\":%lld}" : "}", (long long)r->id);
	r->text = buf_str(&text);
}

Str mcp_rpc_cancellation(Arena *a, const McpRequest *request)
{
	if (!str_is(S("tools/call"), request->method))
		return S("");
	return str_fmt(a,
	               OPENING
	               "\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":%lld}}",
	               (long long)request->id);
}

int64_t mcp_rpc_replies_to(const Json *message)
{
	const Json *given = json_get(message, "id");
	int64_t id = 0;
	/* Some servers hand a number back as a string. */
	return given && !json_get(message, "method") && str_to_int(given->text, &id) ? id : 0;
}

Str mcp_rpc_answer(Arena *a, const Json *message)
{
	const Json *id = json_get(message, "id");
	Str method = json_text(message, "method");
	if (!method.n || !json_present(id))
		return S("");
	/* We declare no capability, so a ping is all that a server may ask. */
	const char *outcome = str_is(method, "ping")
	                              ? "\"result\":{}"
	                              : "\"error\":{\"code\":-32601,\"message\":\"Not supported\"}";
	Str id_text = json_dump(a, id);
	return str_fmt(a, OPENING "\"id\":%.*s,%s}", FMT(id_text), outcome);
}
