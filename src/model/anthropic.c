/* Anthropic's Messages. */
#include "model/dialect.h"

#define DEFAULT_MAX_TOKENS 16000 /* The field is required; more is refused unless streamed. */

static void write_text(JsonWriter *w, Str text)
{
	if (str_trim(text).n)
		json_add(w, "{'type':'text','text':%s}", text);
}

static void write_part(Request *r, const Part *part)
{
	if (part->kind == PART_TEXT)
		write_text(&r->w, part->text);
	else if (part->kind == PART_CALL)
		json_add(&r->w, "{'type':'tool_use','id':%s,'name':%s,'input':%j}", part->id,
		         part->name, part->text);
	else if (!(r->quirks & NO_ECHO))
		json_add(&r->w, "%j", part->text);
}

static void write_round(Request *r, const Round *round)
{
	JsonWriter *w = &r->w;
	json_add(w, "{'role':'assistant','content':[");
	EACH_PART (part, &round->reply)
		write_part(r, part);
	if (round->reply.calls || round->follow_up.n) /* Or else it is a paused reply. */
		json_add(w, "]},{'role':'user','content':[");
	EACH_PART (part, &round->reply)
		if (part->kind == PART_CALL)
			json_add(w, "{'type':'tool_result','tool_use_id':%s,'content':%s%j}",
			         part->id, part->result,
			         str_c(part->failed ? ",\"is_error\":true" : ""));
	write_text(w, round->follow_up);
	json_add(w, "]}");
}

static void write_request(Request *r)
{
	request_limit(r, "max_tokens", DEFAULT_MAX_TOKENS);
	/* Writing to the cache costs extra, so not for a request that no other will extend. */
	if (!(r->quirks & NO_CACHE) && !r->conversation->one_off)
		request_field(r, "cache_control", "{'type':'ephemeral'}");
	request_effort(r, "output_config", "{'effort':%s}");
	request_tools(r, "{'name':%z,'description':%z,'input_schema':%j}", "{'type':'none'}");
	request_text(r, "system", "%s", request_system(r));
	json_add(&r->w, "'messages':[");
	request_conversation(r, write_round);
}

/* ---- Reading ---- */

/* Blocks that are neither text nor a call are kept as they came, to be sent back. */
static void read_block(PartialReply *d, const Json *block, int64_t index)
{
	Str type = json_text(block, "type");
	if (str_is(type, "text")) {
		partial_add_text(d, index, json_text(block, "text"));
	} else if (str_is(type, "tool_use")) {
		PartialPart *call = partial_add(d, PART_CALL, index);
		Str id = json_text(block, "id");
		partial_name_call(d, call, str_made_of(id, "_-") ? id : S(""),
		                  json_text(block, "name"));
		partial_add_arguments(d, call, json_get(block, "input"));
	} else if (type.n) {
		PartialPart *partial_part = partial_add(d, PART_REASONING, index);
		partial_part->block = partial_copy_json(d, block);
		partial_part->words_field = str_is(type, "thinking") ? "thinking" : "input";
		buf_add(&partial_part->text, json_text(block, "thinking"));
		buf_add(&partial_part->signature, json_text(block, "signature"));
	}
}

static void read_delta(PartialReply *d, const Json *delta, int64_t index)
{
	PartialPart *call = partial_find(d, PART_CALL, index),
		    *other = partial_find(d, PART_REASONING, index);
	if (call)
		buf_add(&call->text, json_text(delta, "partial_json"));
	if (other) {
		buf_add(&other->text,
		        str_or(json_text(delta, "thinking"), json_text(delta, "partial_json")));
		buf_add(&other->signature, json_text(delta, "signature"));
	}
	partial_add_text(d, index, json_text(delta, "text"));
}

/* A stream gives running totals, and not every total each time. */
static void read_usage(PartialReply *d, const Json *usage)
{
	int64_t cached = usage_tokens(usage, "cache_read_input_tokens");
	int64_t prompt = usage_tokens(usage, "input_tokens") + cached +
	                 usage_tokens(usage, "cache_creation_input_tokens");
	d->usage.prompt = MAX(d->usage.prompt, prompt);
	d->usage.cached = MAX(d->usage.cached, cached);
	d->usage.completion = MAX(d->usage.completion, usage_tokens(usage, "output_tokens"));
}

static void read_ending(PartialReply *d, const Json *message)
{
	Str reason = json_text(message, "stop_reason");
	if (!reason.n)
		return;
	d->ending = str_is(reason, "max_tokens")                      ? END_TOKENS
	            : str_is(reason, "model_context_window_exceeded") ? END_WINDOW
	            : str_is(reason, "refusal")                       ? END_FILTER
	            : str_is(reason, "pause_turn")                    ? END_PAUSE
	                                                              : END_NORMAL;
	buf_add(&d->refusal, json_text(json_get(message, "stop_details"), "explanation"));
	/* The route closes the input of a call that it cut off, so that it looks whole. */
	if (d->parts.n && (d->ending == END_TOKENS || d->ending == END_WINDOW))
		d->parts.at[d->parts.n - 1].cut = true;
}

static void read_whole(PartialReply *d, const Json *message)
{
	const Json *content = json_get(message, "content");
	int64_t index = 0;
	d->understood |= content || json_get(message, "stop_reason");
	partial_add_text(d, index, json_str(content));
	JSON_EACH (block, content)
		read_block(d, block, index++);
	read_usage(d, json_get(message, "usage"));
	read_ending(d, message);
}

static void read_event(PartialReply *d, const Json *event)
{
	Str type = json_text(event, "type");
	int64_t index = json_int(json_get(event, "index"), -1);
	if (str_is(type, "message_start")) {
		d->understood = true;
		read_usage(d, json_get(json_get(event, "message"), "usage"));
	} else if (str_is(type, "content_block_start")) {
		d->understood = true;
		read_block(d, json_get(event, "content_block"), index);
	} else if (str_is(type, "content_block_delta")) {
		read_delta(d, json_get(event, "delta"), index);
	} else if (str_is(type, "message_delta")) {
		read_usage(d, json_get(event, "usage"));
		read_ending(d, json_get(event, "delta"));
	} else if (str_is(type, "message_stop")) {
		d->closed = true;
		d->ending = d->ending ? d->ending : END_NORMAL;
	}
}

const Dialect anthropic_dialect = { "anthropic", "/v1/messages", write_request, read_whole,
	                            read_event };
