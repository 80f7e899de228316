#include "model/receive.h"

#include "model/route_error.h"

Receiver receive_start(const Dialect *dialect, PartialReply *partial)
{
	partial->refusal.a = partial->spoken.a = partial->a;
	return (Receiver){ dialect, partial, .body.a = partial->a, .sse.a = partial->a };
}

bool receive_is_over(const Receiver *r)
{
	return r->error.n || r->partial->closed || r->partial->overfull;
}

static void take_event(Receiver *r, Arena *scratch, const SseEvent *event)
{
	const Json *json = json_try(scratch, event->data);
	if (str_starts(event->data, "[DONE]"))
		r->partial->closed = true;
	else if (route_error_in(json) || str_is(event->name, "error"))
		r->error = str_copy(r->partial->a, event->data);
	else if (json)
		r->dialect->read_event(r->partial, json);
	else if (str_starts(event->data, "{")) /* Words may be lost, so the reply cannot stand. */
		r->error = S("the stream holds an event that is not JSON");
	else
		r->noisy = true;
}

static void take_events(Receiver *r, Str bytes)
{
	Arena scratch = { 0 };
	for (SseEvent event; !receive_is_over(r) && sse_next(&r->sse, &bytes, &event);) {
		take_event(r, &scratch, &event);
		arena_clear(&scratch);
	}
	arena_free(&scratch);
}

static Str without_mark(Str body)
{
	str_eat(&body, "\xEF\xBB\xBF");
	return body;
}

void receive_feed(Receiver *r, Str bytes)
{
	if (r->streaming) {
		take_events(r, bytes);
		return;
	}
	buf_add(&r->body, bytes);
	if (r->whole || !str_trim(bytes).n) /* Some routes send blanks while they think. */
		return;
	Str start = str_head(str_trim(without_mark(buf_str(&r->body))), 6), field, rest;
	r->streaming = str_cut(start, ":", &field, &rest) &&
	               (!field.n || str_among(field, "data event error id retry"));
	r->whole = !r->streaming && start.n == 6;
	if (r->streaming)
		take_events(r, str_between(start.p, r->body.p + r->body.n));
}

static const char *finish_stream(Receiver *r)
{
	PartialReply *d = r->partial;
	SseEvent event;
	if (!receive_is_over(r) && sse_finish(&r->sse, &event))
		take_event(r, d->a, &event);
	if (r->error.n || d->overfull)
		return NULL;
	/* Only Chat Completions may end without saying why, and not after a gateway's complaint. */
	if (!d->ending && (!d->closed || r->noisy || r->dialect != &chat_dialect))
		return "the stream ended before the reply did";
	return d->understood ? NULL : "the stream holds no reply in this dialect";
}

static const char *finish_whole(Receiver *r)
{
	Str body = str_trim(without_mark(buf_str(&r->body)));
	Json *json;
	const Fault *f = json_parse_loose(r->partial->a, (Source){ .text = body }, &json);
	if (!body.n)
		return "the body is empty";
	if (f)
		return f->kind == FAULT_LIMIT ? "the body's nesting is over the limit of 128 levels"
		                              : "the body is not JSON";
	if (route_error_in(json))
		r->error = body;
	else
		r->dialect->read(r->partial, json);
	if (!r->partial->understood && json_text(json, "message").n) /* Bedrock's envelope. */
		r->error = body;
	return r->error.n || r->partial->understood ? NULL
	                                            : "the body holds no reply in this dialect";
}

const char *receive_finish(Receiver *r)
{
	const char *problem = r->streaming ? finish_stream(r) : finish_whole(r);
	if (!problem && !r->error.n && r->partial->ending == END_BROKEN)
		return "the reply was broken off";
	return problem;
}
