#include "model/model.h"

#include "base/date.h"
#include "base/random.h"
#include "base/wait.h"
#include "model/client_pool.h"
#include "model/receive.h"
#include "model/route_error.h"
#include "model/text_calls.h"

#define LONGEST_WAIT SECONDS(120)
#define PATIENCE SECONDS(1800) /* For one request, in a run that has no deadline. */

/* One request, through all its attempts. */
typedef struct {
	Run *run;
	Route *route;
	const Conversation *conversation;
	Deadline deadline;
	unsigned quirks, adapted;
	int64_t resends;
	/* What the last attempt's failure calls for, and how long the route asked us to wait. */
	Remedy remedy;
	int64_t wait_ms;
	size_t bytes_sent;
} Exchange;

/* In milliseconds, or -1 if the response names none. */
static int64_t wait_asked(const HttpResponse *response)
{
	Str after = http_header(response, "retry-after");
	int64_t value;
	if (str_to_thousandths(http_header(response, "retry-after-ms"), &value))
		return value / 1000;
	if (str_to_thousandths(after, &value))
		return value;
	return http_parse_date(after, &value) ? SECONDS(MAX(value - date_now(), 0)) : -1;
}

static int64_t back_off(int64_t resends)
{
	unsigned char chance;
	random_fill(&chance, 1);
	return (500 << MIN(resends, 4)) * (768 + chance) / 1024;
}

static bool adapting_helps(Arena *a, const Exchange *x, unsigned quirk, Str sent)
{
	return !(x->adapted & quirk) &&
	       !str_eq(sent, request_body(a, x->route, x->conversation, x->quirks ^ quirk));
}

static const char *why_no_key(const Route *route)
{
	if (route->key_withheld)
		return "; no key was sent, as a project's URL gets only the project's key";
	return route->key_from.n ? "" : "; no key is set";
}

/* Decides what a refusal calls for, and words the fault for when nothing helps. */
static const Fault *refused(Arena *a, Exchange *x, const HttpResponse *response, Str body, Str sent)
{
	RouteError refusal = route_error_read(a, response->status, body);
	const RouteErrorRule *rule = route_error_rule(&refusal, NULL);
	while (rule->remedy == REMEDY_ADAPT && !adapting_helps(a, x, rule->quirk, sent))
		rule = route_error_rule(&refusal, rule);
	x->remedy = rule->remedy;
	x->adapted |= rule->quirk;
	x->quirks ^= rule->quirk;
	if (rule->remedy == REMEDY_ADAPT)
		run_note(x->run, "%s, since the route said: %.*s", rule->meaning,
		         FMT(refusal.words));

	Str told = http_header(response, "x-should-retry");
	if (rule->remedy == REMEDY_WAIT && str_is_nocase(told, "false"))
		x->remedy = REMEDY_FAIL;
	if (rule->remedy == REMEDY_FAIL && rule->kind != FAULT_RATE_LIMIT &&
	    str_is_nocase(told, "true"))
		x->remedy = REMEDY_WAIT;
	const char *hint = rule->kind == FAULT_AUTH ? why_no_key(x->route) : "";
	return fault(a, rule->kind, "%s (%d from %.*s%s)%s%.*s",
	             rule->remedy == REMEDY_ADAPT ? "the route refused the request" : rule->meaning,
	             refusal.status, FMT(response->url), hint, refusal.words.n ? ": " : "",
	             FMT(refusal.words));
}

static const Fault *read_body(Arena *a, HttpResponse *response, Receiver *r)
{
	for (Str piece = S("more"); piece.n && !receive_is_over(r); receive_feed(r, piece)) {
		const Fault *f = http_read(a, response, &piece);
		if (f) /* A reply that has ended needs no tidy goodbye. */
			return fault_is(f, FAULT_NETWORK) && r->partial->ending ? NULL : f;
	}
	return NULL;
}

static const Fault *fetch_reply(Arena *a, Exchange *x, HttpClient *client, PartialReply *partial)
{
	HttpRequest request = { "POST", x->route->url, x->route->tuning.headers,
		                request_body(a, x->route, x->conversation, x->quirks),
		                x->deadline };
	HttpResponse response;
	x->bytes_sent = request.body.n;
	TRY(http_send(a, client, &request, &response));
	x->wait_ms = wait_asked(&response);
	if (response.status >= 300) {
		Str body;
		if (http_read_all(a, &response, &body)) { /* The status says enough. */
			TRY(wait_check(a, x->deadline));
			body = S("(the body was unreadable)");
		}
		return refused(a, x, &response, body, request.body);
	}
	Receiver r = receive_start(x->route->dialect, partial);
	TRY(read_body(a, &response, &r));
	const char *problem = receive_finish(&r);
	if (r.error.n)
		return refused(a, x, &response, r.error, request.body);
	if (!problem)
		return NULL;
	x->remedy = REMEDY_WAIT;
	Str words = r.streaming ? S("") : route_error_read(a, 200, buf_str(&r.body)).words;
	return fault(a, FAULT_ROUTE, "%s (%d from %.*s)%s%.*s", problem, response.status,
	             FMT(response.url), words.n ? ": " : "", FMT(words));
}

static const Fault *attempt(Arena *a, Exchange *x, Reply *reply)
{
	Arena scratch = { 0 };
	bool text_calls = x->quirks & TEXT_TOOLS && x->conversation->tools.n;
	PartialReply partial = { .a = &scratch };
	if (x->conversation->live && x->quirks & STREAM && !text_calls)
		partial.live = x->run;
	HttpClient *client = client_pool_take(x->route);
	x->remedy = REMEDY_FAIL;
	x->wait_ms = -1;
	const Fault *f = fault_keep(a, fetch_reply(&scratch, x, client, &partial));
	client_pool_give_back(client);
	if (fault_is(f, FAULT_NETWORK) || fault_is(f, FAULT_SHORTAGE))
		x->remedy = REMEDY_WAIT;
	if (!f) {
		if (text_calls)
			text_calls_read(&partial, x->conversation);
		partial.usage.requests = 1;
		f = reply_finish(a, &partial, x->conversation, reply);
		int64_t told = reply->usage.prompt + reply->usage.completion;
		reply->tokens = told ? told : (int64_t)(x->bytes_sent + reply->text.n) / 4;
	}
	arena_free(&scratch);
	return f;
}

static const Fault *reported_attempt(Arena *a, Exchange *x, Reply *reply)
{
	int64_t start = clock_now();
	x->remedy = REMEDY_FAIL;
	TRY(run_record(a, x->run, &(Event){ EVENT_REQUEST, x->route->model }));
	const Fault *f = attempt(a, x, reply);
	run_report(x->run, &(Event){ EVENT_REPLY, x->route->model, f ? f->text : S(""),
	                             .ms = clock_now() - start, .usage = reply->usage,
	                             .failed = f != NULL });
	return f;
}

/* NULL once it is time to resend; else the reason not to. */
static const Fault *wait_to_resend(Arena *a, Exchange *x, const Fault *f)
{
	int64_t ms = x->wait_ms < 0 ? back_off(x->resends) : x->wait_ms;
	if (x->resends++ == x->route->retries)
		return f;
	if (ms > LONGEST_WAIT || ms >= deadline_left(x->deadline))
		return x->wait_ms < 0 ? f
		                      : fault(a, f->kind, "%.*s (it asks for a wait of %lld s)",
		                              FMT(f->text), (long long)(ms + 999) / 1000);
	run_report(x->run, &(Event){ EVENT_RETRY, .text = f->text, .ms = ms });
	return wait_sleep(a, ms, x->deadline);
}

const Fault *model_complete(Arena *a, Run *run, Route *route, const Conversation *conversation,
                            Deadline deadline, Reply *reply)
{
	Exchange x = { run, route, conversation, deadline, route->quirks };
	if (!deadline_is_set(deadline))
		x.deadline = deadline_in(PATIENCE, deadline);
	for (;;) {
		*reply = (Reply){ 0 };
		const Fault *f = reported_attempt(a, &x, reply);
		if (!f) {
			route->quirks = (route->quirks & ~x.adapted) | (x.quirks & x.adapted);
			return NULL;
		}
		reply->overflow |= x.remedy == REMEDY_SHRINK;
		if (x.remedy == REMEDY_WAIT)
			TRY(wait_to_resend(a, &x, f));
		else if (x.remedy != REMEDY_ADAPT)
			return f;
	}
}

const char *model_dialect_name(const Route *route)
{
	return route->dialect->name;
}
