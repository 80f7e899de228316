/* OpenAI's Responses, statelessly: nothing is stored there, so all of it is sent back. */
#include "model/dialect.h"

/* A part's `item` is the id that pairs it with the reasoning before it; its `extra`, its phase. */
static void write_message(JsonWriter *w, const Part *part, bool paired)
{
	json_put_c(w, "type", "message");
	json_put_c(w, "role", "assistant");
	if (part->extra.n)
		json_put_str(w, "phase", part->extra);
	if (!paired) {
		json_put_str(w, "content", part->text);
		return;
	}
	json_put_c(w, "status", "completed");
	json_open(w, "content", '[');
	json_open(w, NULL, '{');
	json_put_c(w, "type", "output_text");
	json_put_str(w, "text", part->text);
	json_put_raw(w, "annotations", S("[]"));
	json_close(w, '}');
	json_close(w, ']');
}

static void write_item(JsonWriter *w, const Part *part, bool after_reasoning)
{
	bool paired = after_reasoning && part->item.n;
	json_open(w, NULL, '{');
	if (paired)
		json_put_str(w, "id", part->item);
	if (part->kind == PART_TEXT) {
		write_message(w, part, paired);
	} else {
		json_put_c(w, "type", "function_call");
		json_put_str(w, "call_id", part->id);
		json_put_str(w, "name", part->name);
		json_put_str(w, "arguments", part->text);
	}
	json_close(w, '}');
}

static void write_round(Request *r, const Round *round)
{
	JsonWriter *w = &r->w;
	Reply reply = round->reply;
	bool reasoned = false;
	while (reply.parts.n && reply.parts.at[reply.parts.n - 1].kind == PART_REASONING)
		reply.parts.n--; /* Reasoning that led to nothing is refused. */
	EACH_PART (part, &reply) {
		if (part->kind != PART_REASONING) {
			write_item(w, part, reasoned);
		} else if (!(r->quirks & NO_ECHO)) {
			json_put_raw(w, NULL, part->text);
			reasoned = true;
		}
	}
	EACH_PART (part, &reply) {
		if (part->kind != PART_CALL)
			continue;
		json_open(w, NULL, '{');
		json_put_c(w, "type", "function_call_output");
		json_put_str(w, "call_id", part->id);
		json_put_str(w, "output", part->result);
		json_close(w, '}');
	}
	if (round->follow_up.n)
		request_message(r, "user", round->follow_up);
}

static void write_tools(Request *r)
{
	json_open(&r->w, "tools", '[');
	for (size_t i = 0; i < r->talk->tools.n; i++) {
		json_open(&r->w, NULL, '{');
		json_put_c(&r->w, "type", "function");
		request_describe_tool(r, &r->talk->tools.at[i], "parameters");
		json_put_bool(&r->w, "strict", false);
		json_close(&r->w, '}');
	}
	json_close(&r->w, ']');
	if (r->talk->calls_forbidden && request_may_set(r, "tool_choice"))
		json_put_c(&r->w, "tool_choice", "none");
}

static void write_request(Request *r)
{
	JsonWriter *w = &r->w;
	if (!(r->quirks & NO_STORE) && request_may_set(r, "store"))
		json_put_bool(w, "store", false);
	if (!(r->quirks & NO_INCLUDE) && request_may_set(r, "include"))
		json_put_raw(w, "include", S("[\"reasoning.encrypted_content\"]"));
	if (request_max_tokens(r, 0) && request_may_set(r, "max_output_tokens"))
		json_put_int(w, "max_output_tokens", request_max_tokens(r, 0));
	if (request_effort(r).n && request_may_set(r, "reasoning")) {
		json_open(w, "reasoning", '{');
		json_put_str(w, "effort", request_effort(r));
		json_close(w, '}');
	}
	if (request_offers_tools(r))
		write_tools(r);
	if (request_system(r).n && request_may_set(r, "instructions"))
		json_put_str(w, "instructions", request_system(r));
	json_open(w, "input", '[');
	request_opening(r);
	for (size_t i = 0; i < r->talk->rounds.n; i++)
		write_round(r, &r->talk->rounds.at[i]);
	json_close(w, ']');
}

/* ---- Reading ---- */

static void read_message(Draft *d, Piece *piece, const Json *item)
{
	piece->part.extra = str_copy(d->a, json_text(item, "phase"));
	buf_add(&piece->text, json_text(item, "content"));
	JSON_EACH (part, json_get(item, "content")) {
		if (str_among(json_text(part, "type"), "output_text text"))
			buf_add(&piece->text, json_text(part, "text"));
		buf_add(&d->refusal, json_text(part, "refusal"));
	}
}

/* With only an id it would refer to what the route never stored. */
static void read_reasoning(Draft *d, const Json *item, int64_t index)
{
	if (!json_text(item, "encrypted_content").n && !json_first(json_get(item, "content")))
		return;
	Json *block = draft_keep(d, item);
	if (block && !json_get(block, "summary"))
		json_append(block, S("summary"), json_new(d->a, JSON_ARRAY, S("")));
	draft_add(d, PART_REASONING, index)->block = block;
}

static void read_item(Draft *d, const Json *item, int64_t index)
{
	Str type = json_text(item, "type");
	bool call = str_is(type, "function_call");
	if (str_is(type, "reasoning"))
		read_reasoning(d, item, index);
	if (!call && !str_is(type, "message"))
		return;
	Piece *piece = draft_add(d, call ? PART_CALL : PART_TEXT, index);
	piece->part.item = str_copy(d->a, json_text(item, "id"));
	if (call) {
		draft_name(d, piece, json_text(item, "call_id"), json_text(item, "name"));
		draft_arguments(d, piece, json_get(item, "arguments"));
		piece->cut = str_is(json_text(item, "status"), "incomplete");
	} else {
		read_message(d, piece, item);
	}
}

/* Deltas are for showing. The finished items count, from the stream or from its last event. */
static void read_whole(Draft *d, const Json *response)
{
	const Json *output = json_get(response, "output"), *usage = json_get(response, "usage");
	if (d->items && (!output || d->items->count >= output->count))
		output = d->items;
	if (json_first(output))
		d->pieces.n = d->refusal.n = 0;
	JSON_EACH (item, output)
		read_item(d, item, -1);
	d->understood |= output != NULL;
	d->usage.prompt = draft_tokens(usage, "input_tokens");
	d->usage.completion = draft_tokens(usage, "output_tokens");
	d->usage.cached = draft_tokens(json_get(usage, "input_tokens_details"), "cached_tokens");
	Str status = json_text(response, "status");
	Str reason = json_text(json_get(response, "incomplete_details"), "reason");
	d->ending = str_is(reason, "content_filter")                           ? END_FILTER
	            : str_is(status, "incomplete")                             ? END_TOKENS
	            : str_among(status, "failed cancelled queued in_progress") ? END_BROKEN
	                                                                       : END_NORMAL;
}

static void read_event(Draft *d, const Json *event)
{
	Str type = json_text(event, "type"), delta = json_text(event, "delta");
	int64_t index = json_int(json_get(event, "output_index"), -1);
	const Json *item = json_get(event, "item");
	if (!str_eat(&type, "response."))
		return;
	d->understood = true;
	if (str_is(type, "output_text.delta")) {
		draft_say(d, index, delta);
	} else if (str_is(type, "refusal.delta")) {
		buf_add(&d->refusal, delta);
	} else if (str_is(type, "function_call_arguments.delta")) {
		Piece *call = draft_find(d, PART_CALL, index);
		if (call)
			buf_add(&call->text, delta);
	} else if (str_is(type, "output_item.added")) {
		read_item(d, item, index);
	} else if (str_is(type, "output_item.done") && json_is(item, JSON_OBJECT)) {
		d->items = d->items ? d->items : json_new(d->a, JSON_ARRAY, S(""));
		json_append(d->items, S(""), draft_keep(d, item));
	} else if (str_among(type, "completed incomplete failed done")) {
		read_whole(d, json_get(event, "response"));
		d->closed = true;
	}
}

const Dialect responses_dialect = { "responses", "/responses", write_request, read_whole,
	                            read_event };
