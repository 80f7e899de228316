#include "tool/mcp/mcp_rpc.h"

#define OPENING "{\"jsonrpc\":\"2.0\","

McpMessage mcp_rpc_message(Arena *a, int64_t id, const char *method, Str params)
{
	Buf text = { .a = a };
	buf_fmt(&text, OPENING "\"method\":\"%s\",\"params\":%.*s", method, FMT(params));
	buf_fmt(&text, id ? ",\"id\":%lld}" : "}", (long long)id);
	return (McpMessage){ id, method, buf_str(&text) };
}

McpMessage mcp_rpc_cancellation(Arena *a, int64_t id)
{
	return mcp_rpc_message(a, 0, "notifications/cancelled",
	                       str_fmt(a, "{\"requestId\":%lld}", (long long)id));
}

int64_t mcp_rpc_replies_to(const Json *message)
{
	const Json *given = json_get(message, "id");
	int64_t id = 0;
	/* Some servers hand a number back as a string. */
	return given && !json_get(message, "method") && str_to_int(given->text, &id) ? id : 0;
}

McpMessage mcp_rpc_answer(Arena *a, const Json *message)
{
	const Json *id = json_get(message, "id");
	Str method = json_text(message, "method");
	if (!method.n || !json_present(id))
		return (McpMessage){ 0 };
	/* We declare no capability, so a ping is all that a server may ask. */
	const char *outcome = str_is(method, "ping")
	                              ? "\"result\":{}"
	                              : "\"error\":{\"code\":-32601,\"message\":\"Not supported\"}";
	Str id_text = json_dump(a, id);
	return (McpMessage){ .text = str_fmt(a, OPENING "\"id\":%.*s,%s}", FMT(id_text), outcome) };
}
