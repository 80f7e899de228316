#include "tool/mcp/mcp_session.h"

#include "base/wait.h"

#define NEWEST_HANDSHAKE "2025-11-25"
#define STATELESS "2026-07-28"
#define CLIENT "{\"name\":\"crew\",\"version\":\"" CREW_VERSION "\"}"
#define META "\"io.modelcontextprotocol/"

enum { NO_SUCH_METHOD = -32601, HEADER_MISMATCH = -32020, UNSUPPORTED_VERSION = -32022 };

/* For a client that only calls tools, these differ in nothing. */
static const char handshake_versions[][11] = { NEWEST_HANDSHAKE, "2025-06-18", "2025-03-26",
	                                       "2024-11-05" };

static const char greeting[] =
	"\"protocolVersion\":\"" NEWEST_HANDSHAKE "\",\"capabilities\":{},\"clientInfo\":" CLIENT;
/* With no handshake, each request says the same. */
static const char envelope[] = "\"_meta\":{" META "protocolVersion\":\"" STATELESS "\"," META
			       "clientCapabilities\":{}," META "clientInfo\":" CLIENT "}";

typedef struct {
	const char *method;
	Str params;
	HttpHeaders headers;
	Deadline deadline;
} Request;

static const Fault *exchange(Arena *a, McpSession *s, const Request *r, const Json **reply)
{
	bool notifies = str_starts(str_c(r->method), "notifications/");
	Str params = str_fmt(a, "{%.*s%s%s}", FMT(r->params),
	                     s->stateless && r->params.n ? "," : "", s->stateless ? envelope : "");
	McpMessage message = mcp_rpc_message(a, notifies ? 0 : ++s->last_id, r->method, params);
	message.headers = r->headers;
	if (s->plan.url.n)
		return mcp_http_exchange(a, &s->http, &message, r->deadline, reply);
	return mcp_stdio_exchange(a, &s->stdio, &message, r->deadline, reply);
}

static const Fault *unwrap(Arena *a, const Json *reply, const Json **result)
{
	const Json *error = json_get(reply, "error");
	*result = json_get(reply, "result");
	if (json_present(error)) {
		Str text = json_dump(a, error);
		return fault(a, FAULT_TOOL, "it answered with the error %.*s", FMT(text));
	}
	return json_is(*result, JSON_OBJECT) ? NULL
	                                     : fault(a, FAULT_TOOL, "its reply has no result");
}

static void set_stateless(McpSession *s, bool stateless)
{
	s->stateless = s->http.stateless = stateless;
	s->http.version = stateless ? STATELESS : NULL;
}

static const Fault *negotiate(Arena *a, McpSession *s, Deadline deadline)
{
	const Json *reply, *result;
	Request r = { "initialize", str_c(greeting), .deadline = deadline };
	set_stateless(s, s->plan.stateless);
	if (s->stateless)
		r = (Request){ "server/discover", .deadline = deadline };
	TRY(exchange(a, s, &r, &reply));
	int64_t code = json_int(json_get(json_get(reply, "error"), "code"), 0);
	Str version = json_text(json_get(reply, "result"), "protocolVersion");
	if (code == UNSUPPORTED_VERSION || code == NO_SUCH_METHOD || code == HEADER_MISMATCH ||
	    str_is(version, STATELESS)) {
		s->http.session_length = 0;
		set_stateless(s, true);
		return NULL;
	}
	TRY(unwrap(a, reply, &result));
	s->toolless = !json_get(json_get(result, "capabilities"), "tools");
	if (s->stateless)
		return NULL;
	for (size_t i = 0; i < COUNT(handshake_versions); i++)
		if (str_is(version, handshake_versions[i]))
			s->http.version = handshake_versions[i];
	if (!s->http.version)
		return fault(a, FAULT_TOOL, "it speaks the unknown revision \"%.*s\"",
		             FMT(version));
	r = (Request){ "notifications/initialized", .deadline = deadline };
	return exchange(a, s, &r, &reply);
}

static const Fault *start(Arena *a, McpSession *s, Deadline deadline)
{
	mcp_session_close(s);
	s->http.plan = &s->plan;
	if (!s->plan.url.n)
		TRY(mcp_stdio_start(a, &s->stdio, &s->plan.program));
	return negotiate(a, s, deadline);
}

static const Fault *ensure_open(Arena *a, McpSession *s, Deadline deadline)
{
	TRY(wait_while(a, &s->opening, deadline));
	if (s->open && (s->plan.url.n ? !s->http.lost : mcp_stdio_alive(&s->stdio)))
		return NULL;
	s->opening = true;
	const Fault *f = start(a, s, deadline);
	s->open = !f;
	s->opening = false;
	return f;
}

const Fault *mcp_session_request(Arena *a, McpSession *s, const char *method, Str params,
                                 HttpHeaders headers, Deadline deadline, const Json **result)
{
	Request r = { method, params, headers, deadline };
	const Json *reply;
	for (bool again = false;; again = true) {
		TRY(ensure_open(a, s, deadline));
		const Fault *f = exchange(a, s, &r, &reply);
		if (again || !fault_is(f, MCP_SESSION_LOST))
			return f ? f : unwrap(a, reply, result);
	}
}

void mcp_session_close(McpSession *s)
{
	s->open = false;
	mcp_stdio_stop(&s->stdio);
	mcp_http_stop(&s->http);
}
