/*
 * A request is attempted until it succeeds or its failure has no remedy. recovery.c picks the
 * remedy: to wait and resend, or to resend at once with a quirk flipped.
 */
#include "model/model.h"

#include "base/date.h"
#include "base/random.h"
#include "base/wait.h"
#include "model/client_pool.h"
#include "model/receive.h"
#include "model/recovery.h"
#include "model/reply.h"
#include "model/text_calls.h"

#define FIRST_WAIT_MS 500
#define MAX_DOUBLINGS 4
#define MAX_WAIT_MS SECONDS(120)
#define DEFAULT_TIMEOUT_MS SECONDS(1800) /* For one request, in a run that has no deadline. */
#define NOT_GIVEN (-1)
#define BYTES_PER_TOKEN 4 /* Roughly. */

/* One request, through all its attempts. */
typedef struct {
	Run *run;
	Route *route;
	const Conversation *conversation;
	Deadline deadline;
	unsigned quirks;
	unsigned flipped; /* The quirks that this request has changed, each at most once. */
	int64_t retries;  /* So far. */

	/* Of the last attempt. */
	Remedy remedy;
	int64_t retry_after_ms; /* Or NOT_GIVEN. */
	size_t bytes_sent;
} Exchange;

/* ---- A response that is not a reply ---- */

static int64_t retry_after_ms(const HttpResponse *response)
{
	int64_t thousandths, date;
	if (str_to_thousandths(http_header(response, "retry-after-ms"), &thousandths))
		return thousandths / 1000;
	Str after = http_header(response, "retry-after");
	if (str_to_thousandths(after, &thousandths))
		return thousandths;
	if (http_parse_date(after, &date)) {
		int64_t seconds = date - date_now();
		return SECONDS(MAX(seconds, 0));
	}
	return NOT_GIVEN;
}

/* Passes over the rules whose quirk has been tried, or would leave the request as it was. */
static const RecoveryRule *choose_rule(Arena *a, const Exchange *x, const RouteError *error,
                                       Str sent)
{
	const RecoveryRule *rule = recovery_find(error, NULL);
	while (rule->remedy == REMEDY_ADAPT) {
		if (!(x->flipped & rule->quirk)) {
			unsigned quirks = x->quirks ^ rule->quirk;
			if (!str_eq(sent, request_body(a, x->route, x->conversation, quirks)))
				break;
		}
		rule = recovery_find(error, rule);
	}
	return rule;
}

/* The route may overrule us on whether to retry, though no retry brings spent credit back. */
static Remedy choose_remedy(const RecoveryRule *rule, const HttpResponse *response)
{
	Str should_retry = http_header(response, "x-should-retry");
	if (rule->remedy == REMEDY_WAIT && str_is_nocase(should_retry, "false"))
		return REMEDY_FAIL;
	if (rule->remedy == REMEDY_FAIL && rule->kind != FAULT_RATE_LIMIT &&
	    str_is_nocase(should_retry, "true"))
		return REMEDY_WAIT;
	return rule->remedy;
}

static const char *missing_key_hint(const Route *route)
{
	if (route->key_withheld)
		return "; no key was sent, as a project's URL gets only the project's key";
	if (!route->key_from.n)
		return "; no key is set";
	return "";
}

/* "PROBLEM (STATUS from URL): the route's message". */
static const Fault *response_fault(Arena *a, const Exchange *x, FaultKind kind, const char *problem,
                                   Str url, const RouteError *error)
{
	Buf text = buf_new(a);
	buf_fmt(&text, "%s (%d from %.*s", problem, error->status, FMT(url));
	if (kind == FAULT_AUTH)
		buf_add_c(&text, missing_key_hint(x->route));
	buf_byte(&text, ')');
	if (error->message.n)
		buf_join(&text, ": ", error->message);
	return fault_of(kind, &text);
}

/* Decides on the remedy for the error in `body`, and gives the fault for this attempt. */
static const Fault *handle_error(Arena *a, Exchange *x, const HttpResponse *response, Str body,
                                 Str sent)
{
	RouteError error = route_error_read(a, response->status, body);
	const RecoveryRule *rule = choose_rule(a, x, &error, sent);
	x->remedy = choose_remedy(rule, response);
	if (rule->remedy != REMEDY_ADAPT)
		return response_fault(a, x, rule->kind, rule->message, response->url, &error);

	x->quirks ^= rule->quirk;
	x->flipped |= rule->quirk;
	run_note(x->run, "%s, since the route said: %.*s", rule->message, FMT(error.message));
	return response_fault(a, x, FAULT_ROUTE, "the route refused the request", response->url,
	                      &error);
}

static const Fault *handle_error_status(Arena *a, Exchange *x, HttpResponse *response, Str sent)
{
	Str body;
	const Fault *f = http_read_all(a, response, &body);
	if (f) { /* The status says enough. */
		TRY(wait_check(a, x->deadline));
		body = S("(the body was unreadable)");
	}
	return handle_error(a, x, response, body, sent);
}

static const Fault *handle_bad_body(Arena *a, Exchange *x, const HttpResponse *response,
                                    const Receiver *receiver, const char *problem)
{
	x->remedy = REMEDY_WAIT;
	RouteError error = { .status = response->status };
	if (receiver->kind != BODY_STREAM)
		error.message =
			route_error_read(a, response->status, buf_str(&receiver->body)).message;
	return response_fault(a, x, FAULT_ROUTE, problem, response->url, &error);
}

/* ---- One attempt ---- */

static const Fault *read_body(Arena *a, HttpResponse *response, Receiver *receiver)
{
	while (!receive_is_over(receiver)) {
		Str bytes;
		const Fault *f = http_read(a, response, &bytes);
		/* Once the reply has ended, it does not matter if the connection breaks. */
		if (fault_is(f, FAULT_NETWORK) && receiver->partial->stop != STOP_NOT_YET)
			break;
		TRY(f);
		if (!bytes.n)
			break;
		receive_feed(receiver, bytes);
	}
	return NULL;
}

static const Fault *send_and_receive(Arena *a, Exchange *x, HttpClient *client,
                                     PartialReply *partial)
{
	HttpRequest request = {
		.method = "POST",
		.url = x->route->url,
		.headers = x->route->tuning.headers,
		.body = request_body(a, x->route, x->conversation, x->quirks),
		.deadline = x->deadline,
	};
	x->bytes_sent = request.body.n;
	HttpResponse response;
	TRY(http_send(a, client, &request, &response));
	x->retry_after_ms = retry_after_ms(&response);
	if (response.status >= 300)
		return handle_error_status(a, x, &response, request.body);

	Receiver receiver = receive_start(x->route->dialect, partial);
	TRY(read_body(a, &response, &receiver));
	const char *problem = receive_finish(&receiver);
	if (receiver.error.n)
		return handle_error(a, x, &response, receiver.error, request.body);
	if (problem)
		return handle_bad_body(a, x, &response, &receiver, problem);
	return NULL;
}

static int64_t tokens_spent(const Exchange *x, const Reply *reply)
{
	int64_t reported = reply->usage.prompt + reply->usage.completion;
	if (reported)
		return reported;
	return (int64_t)(x->bytes_sent + reply->text.n) / BYTES_PER_TOKEN;
}

static const Fault *attempt(Arena *a, Exchange *x, Reply *reply)
{
	Arena scratch = { 0 };
	PartialReply partial = partial_new(&scratch);
	bool text_calls = (x->quirks & QUIRK_TEXT_TOOLS) && x->conversation->tools.n;
	/* Text that may turn out to be a call is not shown as it comes. */
	if (x->conversation->live && (x->quirks & QUIRK_STREAM) && !text_calls)
		partial.live = x->run;

	HttpClient *client = client_pool_take(x->route);
	const Fault *f = send_and_receive(&scratch, x, client, &partial);
	client_pool_give_back(client);
	if (f) {
		f = fault_keep(a, f);
		if (fault_is(f, FAULT_NETWORK) || fault_is(f, FAULT_SHORTAGE))
			x->remedy = REMEDY_WAIT;
	} else {
		if (text_calls)
			text_calls_read(&partial, x->conversation);
		partial.usage.requests = 1;
		f = reply_finish(a, &partial, x->conversation, reply);
		reply->tokens = tokens_spent(x, reply);
	}
	arena_free(&scratch);
	return f;
}

static const Fault *attempt_and_report(Arena *a, Exchange *x, Reply *reply)
{
	int64_t start = clock_now();
	TRY(run_record(a, x->run, &(Event){ .kind = EVENT_REQUEST, .name = x->route->model }));
	const Fault *f = attempt(a, x, reply);
	Event event = {
		.kind = EVENT_REPLY,
		.name = x->route->model,
		.text = f ? f->text : S(""),
		.ms = clock_now() - start,
		.usage = reply->usage,
		.failed = f != NULL,
	};
	run_report(x->run, &event);
	return f;
}

/* ---- Retrying ---- */

/* Up to a quarter is taken off at random, so that jobs that failed together do not retry so. */
static int64_t backoff_ms(int64_t retries)
{
	int64_t full = FIRST_WAIT_MS << MIN(retries, MAX_DOUBLINGS);
	unsigned char jitter;
	random_fill(&jitter, 1);
	return full * (768 + jitter) / 1024;
}

/* NULL once it is time to resend; else the reason not to, which is usually `failure` itself. */
static const Fault *wait_to_retry(Arena *a, Exchange *x, const Fault *failure)
{
	if (x->retries == x->route->retries)
		return failure;
	bool route_asked = x->retry_after_ms != NOT_GIVEN;
	int64_t ms = route_asked ? x->retry_after_ms : backoff_ms(x->retries);
	if (ms > MAX_WAIT_MS || ms >= deadline_left(x->deadline)) {
		if (!route_asked)
			return failure;
		return fault(a, failure->kind, "%.*s (it asks for a wait of %lld s)",
		             FMT(failure->text), (long long)(ms + 999) / 1000);
	}
	x->retries++;
	run_report(x->run, &(Event){ .kind = EVENT_RETRY, .text = failure->text, .ms = ms });
	return wait_sleep(a, ms, x->deadline);
}

/* Only those that this request flipped: other jobs may have changed the rest meanwhile. */
static void remember_quirks(const Exchange *x)
{
	x->route->quirks &= ~x->flipped;
	x->route->quirks |= x->quirks & x->flipped;
}

const Fault *model_complete(Arena *a, Run *run, Route *route, const Conversation *conversation,
                            Deadline deadline, Reply *reply)
{
	if (!deadline_is_set(deadline))
		deadline = deadline_in(DEFAULT_TIMEOUT_MS, deadline);
	Exchange x = {
		.run = run,
		.route = route,
		.conversation = conversation,
		.deadline = deadline,
		.quirks = route->quirks,
	};
	for (;;) {
		*reply = (Reply){ 0 };
		x.remedy = REMEDY_FAIL;
		x.retry_after_ms = NOT_GIVEN;
		const Fault *f = attempt_and_report(a, &x, reply);
		if (!f) {
			remember_quirks(&x);
			return NULL;
		}
		switch (x.remedy) {
		case REMEDY_FAIL:
			return f;
		case REMEDY_SHRINK:
			reply->overflow = true;
			return f;
		case REMEDY_WAIT:
			TRY(wait_to_retry(a, &x, f));
			break;
		case REMEDY_ADAPT:
			break;
		}
	}
}

const char *model_dialect_name(const Route *route)
{
	return route->dialect->name;
}
