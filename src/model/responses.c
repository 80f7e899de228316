/* OpenAI's Responses, statelessly: nothing is stored there, so all of it is sent back. */
#include "model/dialect.h"

/* A part's `item` is the id that pairs it with the reasoning before it; its `extra`, its phase. */
static void write_item(JsonWriter *w, const Part *part, bool after_reasoning)
{
	bool paired = after_reasoning && part->item.n;
	json_add(w, paired ? "{'id':%s" : "{", part->item);
	if (part->kind == PART_CALL) {
		json_add(w, "'type':'function_call','call_id':%s,'name':%s,'arguments':%s}",
		         part->id, part->name, part->text);
		return;
	}
	json_add(w, "'type':'message','role':'assistant'");
	if (part->extra.n)
		json_add(w, "'phase':%s", part->extra);
	if (paired)
		json_add(w,
		         "'status':'completed',"
		         "'content':[{'type':'output_text','text':%s,'annotations':[]}]}",
		         part->text);
	else
		json_add(w, "'content':%s}", part->text);
}

static void write_round(Request *r, const Round *round)
{
	const Part *parts = round->reply.parts.at;
	size_t count = round->reply.parts.n;
	bool reasoned = false;
	while (count && parts[count - 1].kind == PART_REASONING)
		count--; /* Reasoning that led to nothing is refused. */
	for (size_t i = 0; i < count; i++) {
		if (parts[i].kind != PART_REASONING) {
			write_item(&r->w, &parts[i], reasoned);
		} else if (!(r->quirks & NO_ECHO)) {
			json_add(&r->w, "%j", parts[i].text);
			reasoned = true;
		}
	}
	request_results(r, round, "{'type':'function_call_output','call_id':%s,'output':%s}");
}

static void write_request(Request *r)
{
	if (!(r->quirks & NO_STORE))
		request_field(r, "store", "false");
	if (!(r->quirks & NO_INCLUDE))
		request_field(r, "include", "['reasoning.encrypted_content']");
	request_limit(r, "max_output_tokens", 0);
	request_effort(r, "reasoning", "{'effort':%s}");
	request_tools(r,
	              "{'type':'function','name':%z,'description':%z,"
	              "'parameters':%j,'strict':false}",
	              "'none'");
	request_text(r, "instructions", "%s", request_system(r));
	json_add(&r->w, "'input':[");
	request_conversation(r, write_round);
}

/* ---- Reading ---- */

static void read_message(PartialReply *d, PartialPart *partial_part, const Json *item)
{
	partial_part->part.extra = str_copy(d->a, json_text(item, "phase"));
	buf_add(&partial_part->text, json_text(item, "content"));
	JSON_EACH (part, json_get(item, "content")) {
		if (str_among(json_text(part, "type"), "output_text text"))
			buf_add(&partial_part->text, json_text(part, "text"));
		buf_add(&d->refusal, json_text(part, "refusal"));
	}
}

/* With only an id it would refer to what the route never stored. */
static void read_reasoning(PartialReply *d, const Json *item, int64_t index)
{
	if (!json_text(item, "encrypted_content").n && !json_first(json_get(item, "content")))
		return;
	Json *block = json_new(d->a, JSON_OBJECT, S(""));
	JSON_EACH (field, partial_copy_json(d, item))
		if (json_present(field)) /* What is sent as null is refused as input. */
			json_append(block, field->key, json_alias(d->a, field));
	if (!json_get(block, "summary"))
		json_append(block, S("summary"), json_new(d->a, JSON_ARRAY, S("")));
	partial_add(d, PART_REASONING, index)->block = block;
}

static void read_item(PartialReply *d, const Json *item, int64_t index)
{
	Str type = json_text(item, "type");
	bool call = str_is(type, "function_call");
	if (str_is(type, "reasoning"))
		read_reasoning(d, item, index);
	if (!call && !str_is(type, "message"))
		return;
	PartialPart *partial_part = partial_add(d, call ? PART_CALL : PART_TEXT, index);
	partial_part->part.item = str_copy(d->a, json_text(item, "id"));
	if (call) {
		partial_name_call(d, partial_part, json_text(item, "call_id"),
		                  json_text(item, "name"));
		partial_add_arguments(d, partial_part, json_get(item, "arguments"));
		partial_part->cut = str_is(json_text(item, "status"), "incomplete");
	} else {
		read_message(d, partial_part, item);
	}
}

/* Deltas are for showing. The finished items count, from the stream or from its last event. */
static void read_whole(PartialReply *d, const Json *response)
{
	const Json *output = json_get(response, "output"), *usage = json_get(response, "usage");
	if (d->items && (!output || d->items->count >= output->count))
		output = d->items;
	if (json_first(output))
		d->parts.n = d->refusal.n = 0;
	JSON_EACH (item, output)
		read_item(d, item, -1);
	d->understood |= output != NULL;
	d->usage.prompt = usage_tokens(usage, "input_tokens");
	d->usage.completion = usage_tokens(usage, "output_tokens");
	d->usage.cached = usage_tokens(json_get(usage, "input_tokens_details"), "cached_tokens");
	Str status = json_text(response, "status");
	Str reason = json_text(json_get(response, "incomplete_details"), "reason");
	d->ending = str_is(reason, "content_filter")                           ? END_FILTER
	            : str_is(status, "incomplete")                             ? END_TOKENS
	            : str_among(status, "failed cancelled queued in_progress") ? END_BROKEN
	                                                                       : END_NORMAL;
}

static void read_event(PartialReply *d, const Json *event)
{
	Str type = json_text(event, "type"), delta = json_text(event, "delta");
	int64_t index = json_int(json_get(event, "output_index"), -1);
	const Json *item = json_get(event, "item");
	if (!str_eat(&type, "response."))
		return;
	d->understood = true;
	if (str_is(type, "output_text.delta")) {
		partial_add_text(d, index, delta);
	} else if (str_is(type, "refusal.delta")) {
		buf_add(&d->refusal, delta);
	} else if (str_is(type, "function_call_arguments.delta")) {
		PartialPart *call = partial_find(d, PART_CALL, index);
		if (call)
			buf_add(&call->text, delta);
	} else if (str_is(type, "output_item.added")) {
		read_item(d, item, index);
	} else if (str_is(type, "output_item.done") && json_is(item, JSON_OBJECT)) {
		d->items = d->items ? d->items : json_new(d->a, JSON_ARRAY, S(""));
		json_append(d->items, S(""), partial_copy_json(d, item));
	} else if (str_among(type, "completed incomplete failed done")) {
		read_whole(d, json_get(event, "response"));
		d->closed = true;
	}
}

const Dialect responses_dialect = { "responses", "/responses", write_request, read_whole,
	                            read_event };
