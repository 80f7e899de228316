/*
 * A call that ends hands its place to the oldest that waits. The turns of one session go in order,
 * and wait for each other in the queue, where they keep no place from other sessions.
 */
#include "serve/service.h"

#include "base/random.h"
#include "base/secret.h"
#include "base/signals.h"
#include "base/utf8.h"
#include "base/wait.h"
#include "tools.h"

#define MAX_NAME_IN_PATH 100

struct Ticket {
	Str session;
	size_t ahead; /* Earlier calls of that session. */
	bool waits;
	Ticket *next;
};

const Offer *service_find(const Service *service, Str name)
{
	for (size_t i = 0; i < service->offers.n; i++)
		if (str_eq(service->offers.at[i].name, name))
			return &service->offers.at[i];
	return NULL;
}

void service_open_allowance(Service *service, Allowance *allowance)
{
	allowance_open(allowance, service->memory_limit, &service->cancellation);
}

/* All calls share the trace, but a line that it loses fails only the call that it tells of. */
static const Fault *tell_server(Arena *a, void *context, const Run *run, const Event *event)
{
	Call *call = context;
	const Service *service = call->service;
	if (service->trace)
		output_try_again(service->trace);
	const Fault *f = run_tell(a, run, service->run->observers, event);
	if (!call->untraced)
		call->untraced = fault_keep(call->a, f);
	return call->untraced;
}

void service_begin(Arena *a, Service *service, Call *call)
{
	Deadline within = deadline_in(service->timeout_ms, DEADLINE_NEVER);
	within.cancellation = &allowance_current->cancellation;
	Str id = call->session.n ? call->session : random_uuid(a);
	run_begin(&call->run, id, within, NULL);
	call->a = a;
	call->service = service;
	run_observe(a, &call->run, tell_server, call);
}

/* ---- The queue ---- */

static bool share_session(const Ticket *x, const Ticket *y)
{
	return x->session.n && str_eq(x->session, y->session);
}

static void give_out_places(Service *s)
{
	for (Ticket *t = s->tickets; t && s->queued && s->running < s->jobs; t = t->next) {
		if (!t->waits || t->ahead)
			continue;
		t->waits = false;
		s->queued--;
		s->running++;
	}
}

static void hand_in(Service *s, Ticket *ticket)
{
	Ticket **link = &s->tickets;
	for (; *link; link = &(*link)->next)
		if (share_session(ticket, *link))
			ticket->ahead++;
	*link = ticket;
	s->queued++;
	give_out_places(s);
}

static void withdraw(Service *s, const Ticket *ticket)
{
	Ticket **link = &s->tickets;
	while (*link != ticket)
		link = &(*link)->next;
	*link = ticket->next;
	for (Ticket *later = ticket->next; later && ticket->session.n; later = later->next)
		if (share_session(ticket, later))
			later->ahead--;
	if (ticket->waits)
		s->queued--;
	else
		s->running--;
	give_out_places(s);
}

static const Fault *await_place(Arena *a, const Service *s, const Ticket *ticket, Deadline deadline)
{
	if (s->queued > s->queue_limit)
		return fault(a, FAULT_SHORTAGE, "the server is busy, and %zu requests wait already",
		             s->queue_limit);
	const Fault *f = wait_while(a, &ticket->waits, deadline);
	return fault_in(a, f, "waiting %s",
	                ticket->ahead ? "for another turn of this session" : "in the queue");
}

/* ---- What a client may ask for ---- */

/* It can then choose neither the folder nor the ending. */
static const Fault *check_name_in_path(Arena *a, Str what, Str value)
{
	bool is_plain = value.n && value.n <= MAX_NAME_IN_PATH;
	for (size_t i = 0; is_plain && i < value.n; i++)
		is_plain = (unsigned char)value.p[i] >= ' ' && !char_in(value.p[i], "/\\.~");
	if (is_plain)
		return NULL;
	return fault(a, FAULT_USAGE,
	             "a file is named after %.*s, so it must be up to %d bytes on one line, "
	             "with none of / \\ . ~",
	             FMT(what), MAX_NAME_IN_PATH);
}

static const Fault *check_inputs(Arena *a, const Offer *offer, const Json *inputs)
{
	JSON_EACH (input, inputs) {
		Str name = json_name(input);
		if (!str_is_among(name, &offer->inputs)) {
			Str known = str_or(str_join(a, &offer->inputs, ", "), S("none"));
			return fault(a, FAULT_USAGE, "%.*s takes no input '%.*s'; it takes %.*s",
			             FMT(offer->name), FMT(utf8_head(name, 100)), FMT(known));
		}
		if (str_is_among(name, &offer->in_paths))
			TRY(check_name_in_path(a, name, json_scalar(input)));
	}
	for (size_t i = 0; i < offer->required.n; i++)
		if (!json_member(inputs, offer->required.at[i]))
			return fault(a, FAULT_USAGE, "the input '%.*s' is missing",
			             FMT(offer->required.at[i]));
	return NULL;
}

static const Fault *check_call(Arena *a, const Call *call)
{
	const Offer *offer = call->offer;
	if (call->inputs)
		return check_inputs(a, offer, call->inputs);
	TRY(fault_as(a, FAULT_USAGE, offer->no_turns));
	if (call->session.n)
		TRY(store_check_id(a, call->session));
	bool may_fill_any = !offer->message_input.n && offer->in_paths.n;
	if (may_fill_any || str_is_among(offer->message_input, &offer->in_paths))
		return check_name_in_path(a, S("the message"), call->message.parts[0].data);
	return NULL;
}

/* ---- The work ---- */

static const Fault *answer_call(Arena *a, Run *run, void *context, History *history,
                                Message message, Outcome *outcome)
{
	const Call *call = context;
	const TurnConfig *turns = &call->offer->turns;
	Buf reminder = buf_new(a);
	buf_add(&reminder, call->instructions);
	if (history->reminder.n)
		buf_join(&reminder, "\n\n", history->reminder);
	history->reminder = buf_str(&reminder);
	if (!call->session.n)
		history->session->messages = call->history;
	TRY(turns->answer(a, run, turns->context, history, message, outcome));
	/* An answer that the client will not get must not be in its session. */
	TRY(call->untraced);
	return deadline_cancelled_by(run->deadline) ? wait_check(a, run->deadline) : NULL;
}

static const Fault *work(Arena *a, Call *call)
{
	const Offer *offer = call->offer;
	TRY(wait_check(a, call->run.deadline));
	if (call->inputs) {
		TRY(offer->kick_off(a, &call->run, offer->turns.context, call->inputs,
		                    &call->outcome));
		TRY(call->untraced);
		return allowance_is_overdrawn() ? wait_check(a, call->run.deadline) : NULL;
	}
	TurnConfig config = offer->turns;
	config.answer = answer_call;
	config.context = call;
	if (!call->session.n)
		config.store = (Store){ .read_only = true };
	return turn_take(a, &call->run, &config, !call->session.n, call->message, &call->outcome);
}

static const Fault *queue_and_work(Arena *a, Service *service, Call *call)
{
	TRY(check_call(a, call));
	Ticket ticket = { .session = call->session, .waits = true };
	hand_in(service, &ticket);
	const Fault *f = await_place(a, service, &ticket, call->run.deadline);
	if (!f)
		f = work(a, call);
	tools_end_run(&call->run);
	withdraw(service, &ticket);
	return f;
}

/* Names the limit behind a failure, whatever that first looked like. */
static const Fault *blame(Arena *a, const Service *service, const Call *call, const Fault *f)
{
	if (allowance_is_overdrawn())
		return fault(a, FAULT_LIMIT, "out of memory (--request-memory is %zu MiB)",
		             service->memory_limit / MIB);
	if (f->kind != FAULT_TIMEOUT || !deadline_passed(call->run.deadline))
		return f;
	Str seconds = str_thousandths(a, service->timeout_ms);
	return fault(a, FAULT_TIMEOUT, "%.*s (--timeout is %.*s s)", FMT(f->text), FMT(seconds));
}

void service_perform(Arena *a, Service *service, Call *call)
{
	const Fault *f = queue_and_work(a, service, call);
	if (!f)
		return;
	f = call->outcome.fault = blame(a, service, call, f);
	bool is_clients_doing =
		f->kind == FAULT_USAGE || f->kind == FAULT_SHORTAGE || call->run.cancellation.by;
	if (!is_clients_doing)
		run_warn(&call->run, "a call of %.*s failed: %.*s", FMT(call->offer->name),
		         FMT(f->text));
}

Str service_complaint(Arena *a, const Call *call)
{
	return secret_scrub(a, envelope_complaint(a, &call->run, call->outcome.fault));
}

void service_cancel(Service *service, const char *who)
{
	service->cancellation.by = who;
}

const Fault *service_drain(Arena *a, Service *service, const bool *busy)
{
	signals_forget();
	if (!wait_while(a, busy, deadline_in(service->shutdown_ms, signals_deadline())))
		return NULL;
	service->cancellation.by = "the server's shutdown";
	size_t left = service->running + service->queued;
	if (!left)
		return NULL;
	return fault(a, FAULT_TIMEOUT, "requests that the shutdown cut short: %zu", left);
}
