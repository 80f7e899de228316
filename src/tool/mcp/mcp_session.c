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

static const Fault *exchange(Arena *a, McpSession *s, McpRequest *r)
{
	r->id = str_starts(str_c(r->method), "notifications/") ? 0 : ++s->last_id;
	r->reply = NULL;
	mcp_rpc_write(a, r, s->http.stateless ? envelope : "");
	return s->config.url.n ? mcp_http_exchange(a, &s->http, r)
	                       : mcp_stdio_exchange(a, &s->stdio, r);
}

static const Fault *unwrap(Arena *a, McpRequest *r)
{
	const Json *error = json_get(r->reply, "error");
	r->result = json_get(r->reply, "result");
	if (json_present(error))
		return fault(a, FAULT_TOOL, "it answered with the error %s",
		             str_z(a, json_dump(a, error)));
	return json_is(r->result, JSON_OBJECT) ? NULL
	                                       : fault(a, FAULT_TOOL, "its reply has no result");
}

static void go_stateless(McpSession *s)
{
	s->http.stateless = true;
	s->http.version = STATELESS;
	s->http.session_length = 0;
}

static const Fault *negotiate(Arena *a, McpSession *s, Deadline deadline)
{
	McpRequest r = { "server/discover", deadline };
	if (s->config.stateless) {
		go_stateless(s);
	} else {
		r.method = "initialize";
		r.params = str_c(greeting);
	}
	TRY(exchange(a, s, &r));
	const Fault *refusal = unwrap(a, &r);
	int64_t code = json_int(json_get(json_get(r.reply, "error"), "code"), 0);
	Str version = json_text(r.result, "protocolVersion");
	if (code == UNSUPPORTED_VERSION || code == NO_SUCH_METHOD || code == HEADER_MISMATCH ||
	    str_is(version, STATELESS)) {
		go_stateless(s);
		return NULL;
	}
	TRY(refusal);
	s->toolless = !json_get(json_get(r.result, "capabilities"), "tools");
	if (s->config.stateless)
		return NULL;
	for (size_t i = 0; i < COUNT(handshake_versions); i++)
		if (str_is(version, handshake_versions[i]))
			s->http.version = handshake_versions[i];
	if (!s->http.version)
		return fault(a, FAULT_TOOL, "it speaks the unknown revision \"%.*s\"",
		             FMT(version));
	return exchange(a, s, &(McpRequest){ "notifications/initialized", deadline });
}

static const Fault *start(Arena *a, McpSession *s, Deadline deadline)
{
	mcp_session_close(s);
	s->http.config = &s->config;
	if (!s->config.url.n)
		TRY(mcp_stdio_start(a, &s->stdio, &s->config.program, deadline));
	return negotiate(a, s, deadline);
}

static bool is_open(McpSession *s)
{
	if (!s->open)
		return false;
	return s->config.url.n ? !s->http.lost : mcp_stdio_alive(&s->stdio);
}

static const Fault *ensure_open(Arena *a, McpSession *s, Deadline deadline)
{
	const Fault *f = NULL;
	TRY(wait_lock(a, &s->opening, deadline));
	if (!is_open(s)) {
		f = start(a, s, deadline);
		s->open = !f;
	}
	s->opening = false;
	return f;
}

const Fault *mcp_session_request(Arena *a, McpSession *s, McpRequest *r)
{
	for (bool again = false;; again = true) {
		TRY(ensure_open(a, s, r->deadline));
		const Fault *f = exchange(a, s, r);
		if (again || !fault_is(f, MCP_SESSION_LOST))
			return f ? f : unwrap(a, r);
	}
}

void mcp_session_close(McpSession *s)
{
	s->open = false;
	mcp_stdio_stop(&s->stdio);
	mcp_http_stop(&s->http);
}
