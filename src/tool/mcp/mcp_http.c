#include "tool/mcp/mcp_http.h"

#include <string.h>

#include "base/secret.h"
#include "base/utf8.h"
#include "base/wait.h"
#include "net/sse.h"

#define RESUME_MS 1000 /* Unless the stream says otherwise. */

typedef struct {
	Arena *a;
	McpHttp *server;
	HttpClient client;
	McpRequest *rpc;
	Str session; /* The one that the request named. */
	HttpRequest request;
	HttpResponse response;
} Exchange;

static Str session_of(const McpHttp *s)
{
	return (Str){ s->session, s->session_length };
}

static void add_header(Exchange *x, const char *name, Str value)
{
	if (value.n)
		PUSH(x->a, &x->request.headers, (HttpHeader){ str_c(name), value });
}

static void add_headers(Exchange *x, const HttpHeaders *headers)
{
	for (size_t i = 0; i < headers->n; i++)
		PUSH(x->a, &x->request.headers, headers->at[i]);
}

/* `rpc` gives the body and the headers that repeat it. */
static void prepare(Exchange *x, const char *verb, const McpRequest *rpc)
{
	const McpHttp *s = x->server;
	x->request = (HttpRequest){ verb, s->config->url, .body = rpc->text, rpc->deadline };
	x->session = str_copy(x->a, session_of(s));
	add_header(x, "Accept", S("application/json, text/event-stream"));
	if (rpc->text.n)
		add_header(x, "Content-Type", S("application/json"));
	add_header(x, "MCP-Protocol-Version", str_c(s->version));
	add_header(x, "Mcp-Session-Id", x->session);
	add_header(x, "Mcp-Method", str_c(rpc->method));
	add_headers(x, &rpc->headers);
	add_headers(x, &s->config->headers);
}

/* A request on the side, whose response does not matter. False: none came in time. */
static bool tell(McpHttp *s, const char *verb, Str message)
{
	Arena scratch = { 0 };
	Exchange x = { &scratch, s, { s->spare.settings } };
	prepare(&x, verb,
	        &(McpRequest){ .deadline = deadline_in(MCP_PARTING_MS, DEADLINE_NEVER),
	                       .text = message });
	bool heard = !http_send(&scratch, &x.client, &x.request, &x.response);
	http_close(&x.client);
	arena_free(&scratch);
	return heard;
}

static void take_event(Exchange *x, Str data)
{
	Arena scratch = { 0 }; /* Progress may be reported without end. */
	const Json *message = json_try(&scratch, data);
	Str answer = mcp_rpc_answer(&scratch, message);
	if (answer.n)
		tell(x->server, "POST", answer);
	else if (mcp_rpc_replies_to(message) == x->rpc->id || json_get(message, "error"))
		x->rpc->reply = json_try(x->a, str_copy(x->a, data));
	arena_free(&scratch);
}

static const Fault *read_events(Exchange *x, Sse *sse)
{
	SseEvent event;
	for (Str piece = S(""); !x->rpc->reply;) {
		/* Answering the server takes time, and one piece can hold many questions. */
		TRY(wait_check(x->a, x->rpc->deadline));
		if (sse_next(sse, &piece, &event)) {
			take_event(x, event.data);
			continue;
		}
		TRY(http_read(x->a, &x->response, &piece));
		if (piece.n)
			continue;
		if (sse_finish(sse, &event))
			take_event(x, event.data);
		break;
	}
	return NULL;
}

static bool is_stream(const HttpResponse *response)
{
	return response->status == 200 &&
	       str_has_nocase(http_header(response, "Content-Type"), "text/event-stream");
}

/* A server that numbers its events may close the stream at any time, and go on at a GET. */
static const Fault *follow_stream(Exchange *x)
{
	Str last_id = S("");
	int64_t pause = RESUME_MS;
	do {
		Sse sse = { .a = x->a };
		const Fault *f = read_events(x, &sse);
		last_id = str_or(buf_str(&sse.id), last_id);
		pause = sse.retry ? MAX(sse.retry, 50) : pause;
		if (x->rpc->reply || (f && (f->kind != FAULT_NETWORK || !last_id.n)))
			return f;
		if (!last_id.n)
			break;
		TRY(wait_sleep(x->a, pause, x->request.deadline));
		prepare(x, "GET", &(McpRequest){ .deadline = x->rpc->deadline });
		add_header(x, "Last-Event-ID", last_id);
		f = http_send(x->a, &x->client, &x->request, &x->response);
		if (fault_is(
			    f,
			    FAULT_SHORTAGE)) /* The call has begun, so it must not be made again. */
			return fault(x->a, FAULT_LIMIT, "%.*s", FMT(f->text));
		TRY(f);
	} while (is_stream(&x->response));
	return fault(x->a, FAULT_TOOL, "its event stream ended without a reply");
}

static const Fault *read_body(Exchange *x)
{
	McpHttp *s = x->server;
	int status = x->response.status;
	Str body;
	TRY(http_read_all(x->a, &x->response, &body));
	/* The specification says 404; servers copied from the SDK's examples say 400. */
	bool lost = x->session.n &&
	            (status == 404 || (status == 400 && str_has_nocase(body, "session")));
	s->lost |= lost && str_eq(x->session, session_of(s));
	const Json *message = json_try(x->a, body);
	bool refused = status == 401 || status == 403;
	if (!lost && !refused &&
	    (json_get(json_get(message, "error"), "code") || json_get(message, "result"))) {
		x->rpc->reply = message;
		return NULL;
	}
	if (!x->rpc->id && status / 100 == 2)
		return NULL;
	body = utf8_clean(x->a, str_trim(utf8_head(secret_scrub(x->a, body), 200)));
	return fault(x->a, lost ? MCP_SESSION_LOST : FAULT_TOOL, "HTTP %d from %.*s, %s%s%.*s",
	             status, FMT(x->response.url),
	             refused ? "which needs a key in \"headers\" (OAuth is not supported)"
	                     : "which is no MCP reply",
	             body.n ? ": " : "", FMT(body));
}

static const Fault *converse(Exchange *x)
{
	McpHttp *s = x->server;
	prepare(x, "POST", x->rpc);
	TRY(http_send(x->a, &x->client, &x->request, &x->response));
	s->silent = false;
	if (str_is(S("initialize"), x->rpc->method) && x->response.status == 200) {
		Str given = http_header(&x->response, "Mcp-Session-Id");
		if (given.n > sizeof s->session)
			return fault_limit(x->a, S("its session id"), sizeof s->session);
		if (given.n)
			memcpy(s->session, given.p, s->session_length = given.n);
	}
	if (!is_stream(&x->response))
		return read_body(x);
	return x->rpc->id ? follow_stream(x) : NULL;
}

const Fault *mcp_http_exchange(Arena *a, McpHttp *s, McpRequest *request)
{
	Exchange x = { a, s, s->spare, request };
	s->spare.connection = NULL;
	const Fault *f = converse(&x);
	if (f || s->spare.connection)
		http_close(&x.client); /* In the stateless revision, this is the cancellation. */
	else
		s->spare = x.client;
	bool gave_up = fault_is(f, FAULT_TIMEOUT) || fault_is(f, FAULT_INTERRUPTED);
	Str cancellation = mcp_rpc_cancellation(a, request);
	if (gave_up && cancellation.n && !s->stateless && !s->silent)
		s->silent = !tell(s, "POST", cancellation);
	return f;
}

void mcp_http_stop(McpHttp *s)
{
	http_close(&s->spare);
	if (s->session_length && !s->lost && !s->silent)
		tell(s, "DELETE", S(""));
	s->version = NULL;
	s->stateless = s->lost = s->silent = false;
	s->session_length = 0;
}
