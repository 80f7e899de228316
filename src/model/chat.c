/* OpenAI's Chat Completions, as OpenAI and its many imitators speak it. */
#include "model/dialect.h"

static void write_call(Request *r, const Part *call)
{
	json_add(&r->w, "{'id':%s,'type':'function','function':{'name':%s,'arguments':%s}",
	         call->id, call->name, call->text);
	if (call->extra.n && !(r->quirks & NO_ECHO))
		json_add(&r->w, "'extra_content':%j", call->extra);
	json_add(&r->w, "}");
}

/* A reasoning part's `item` is the field that it came in. */
static void write_reasoning(JsonWriter *w, const Reply *reply)
{
	Buf details = buf_new(w->out.a);
	EACH_PART (part, reply) {
		if (str_is(part->item, "reasoning_details"))
			buf_join(&details, ",", part->text);
		else if (part->kind == PART_REASONING)
			json_add(w, str_is(part->item, "extra_content") ? "%s:%j" : "%s:%s",
			         part->item, part->text);
	}
	if (details.n)
		json_add(w, "'reasoning_details':[%j]", buf_str(&details));
}

static void write_round(Request *r, const Round *round)
{
	JsonWriter *w = &r->w;
	const Reply *reply = &round->reply;
	json_add(w, "{'role':'assistant','content':%s", reply->text);
	if (!(r->quirks & NO_ECHO))
		write_reasoning(w, reply);
	if (reply->calls)
		json_add(w, "'tool_calls':[");
	EACH_PART (part, reply)
		if (part->kind == PART_CALL)
			write_call(r, part);
	json_add(w, reply->calls ? "]}" : "}");
	request_results(r, round, "{'role':'tool','tool_call_id':%s,'content':%s}");
}

static void write_request(Request *r)
{
	request_limit(r, r->quirks & COMPLETION_TOKENS ? "max_completion_tokens" : "max_tokens", 0);
	request_effort(r, "reasoning_effort", "%s");
	if (r->quirks & STREAM && !(r->quirks & NO_STREAM_OPTIONS))
		request_field(r, "stream_options", "{'include_usage':true}");
	request_tools(r,
	              "{'type':'function','function':{'name':%z,'description':%z,'parameters':%j}}",
	              "'none'");
	json_add(&r->w, "'messages':[");
	if (request_system(r).n)
		request_message(r, "system", request_system(r));
	request_conversation(r, write_round);
}

/* ---- Reading. A whole message is read as one large delta. ---- */

enum { REASONING_CONTENT, MESSAGE_EXTRA, FIRST_DETAIL }; /* Indexes of reasoning pieces. */

/* Routes number calls, or name them, or neither; some give every call the number 0. */
static PartialPart *call_continued(PartialReply *d, const Json *delta, const Json *function)
{
	Str id = json_text(delta, "id"), name = json_text(function, "name");
	int64_t index = json_int(json_get(delta, "index"), -1);
	for (size_t i = d->parts.n; index < 0 && id.n && !name.n && i--;)
		if (str_eq(d->parts.at[i].part.id, id))
			return &d->parts.at[i];
	PartialPart *call = partial_find(d, PART_CALL, index);
	if (!call || !name.n || !call->part.name.n)
		return call;
	if (id.n && call->part.id.n && !str_eq(id, call->part.id))
		return NULL;
	/* Named again with no id to go by: a new call, if the last one has all its arguments. */
	bool whole = str_ends(buf_str(&call->text), "}") &&
	             (json_is(json_get(function, "arguments"), JSON_OBJECT) ||
	              str_starts(json_text(function, "arguments"), "{\""));
	bool other = index < 0 && !id.n && !str_eq(name, call->part.name);
	return other || (whole && !id.n) ? NULL : call;
}

static void read_call(PartialReply *d, const Json *delta, const Json *function, bool streamed)
{
	if (!json_is(function, JSON_OBJECT) && !streamed)
		return;
	PartialPart *call = streamed ? call_continued(d, delta, function) : NULL;
	if (!call)
		call = partial_add(d, PART_CALL, json_int(json_get(delta, "index"), -1));
	partial_name_call(d, call, json_text(delta, "id"), json_text(function, "name"));
	partial_add_arguments(d, call, json_get(function, "arguments"));
	if (json_present(json_get(delta, "extra_content")))
		call->part.extra = json_dump(d->a, json_get(delta, "extra_content"));
}

static PartialPart *reasoning(PartialReply *d, int64_t index, Str field)
{
	PartialPart *partial_part = partial_find(d, PART_REASONING, index);
	partial_part = partial_part ? partial_part : partial_add(d, PART_REASONING, index);
	partial_part->part.item = field;
	return partial_part;
}

/* A streamed detail comes as fragments of its `text` or `summary`, and then its signature. */
static void read_detail(PartialReply *d, const Json *detail, bool streamed)
{
	PartialPart *partial_part = partial_find(d, PART_REASONING, FIRST_DETAIL);
	const char *field = json_present(json_get(detail, "summary")) ? "summary" : "text";
	bool continues =
		streamed && partial_part && !json_text(detail, "data").n &&
		str_eq(json_text(partial_part->block, "type"), json_text(detail, "type")) &&
		json_int(json_get(partial_part->block, "index"), 0) ==
			json_int(json_get(detail, "index"), 0);
	if (!continues) {
		partial_part = partial_add(d, PART_REASONING, FIRST_DETAIL);
		partial_part->part.item = S("reasoning_details");
		partial_part->block = partial_copy_json(d, detail);
	}
	partial_part->words_field = partial_part->words_field ? partial_part->words_field : field;
	buf_add(&partial_part->text, json_text(detail, field));
	buf_add(&partial_part->signature, json_text(detail, "signature"));
}

static void read_content(PartialReply *d, const Json *content)
{
	partial_add_text(d, -1, json_str(content));
	JSON_EACH (part, json_is(content, JSON_ARRAY) ? content : NULL) {
		Str type = json_text(part, "type");
		partial_add_text(d, -1, json_str(part));
		if (!type.n || str_among(type, "text output_text"))
			partial_add_text(d, -1, json_text(part, "text"));
		buf_add(&d->refusal, json_text(part, "refusal"));
	}
}

static void read_message(PartialReply *d, const Json *message, bool streamed)
{
	const Json *thoughts = json_get(message, "reasoning_content");
	const Json *extra = json_get(message, "extra_content");
	if (json_is(thoughts, JSON_STRING)) /* Even an empty one may be demanded back. */
		buf_add(&reasoning(d, REASONING_CONTENT, S("reasoning_content"))->text,
		        thoughts->text);
	if (json_present(extra))
		reasoning(d, MESSAGE_EXTRA, S("extra_content"))->block =
			partial_copy_json(d, extra);
	JSON_EACH (detail, json_get(message, "reasoning_details"))
		read_detail(d, detail, streamed);
	if (streamed || !partial_find(d, PART_TEXT, -1)) /* A second choice is another try at it. */
		read_content(d, json_get(message, "content"));
	buf_add(&d->refusal, json_text(message, "refusal"));
	const Json *calls = json_get(message, "tool_calls"),
		   *old_style = json_get(message, "function_call");
	JSON_EACH (call, calls)
		read_call(d, call, json_get(call, "function"), streamed);
	if (!json_first(calls) &&
	    (json_text(old_style, "name").n || json_text(old_style, "arguments").n))
		read_call(d, NULL, old_style, streamed);
}

static void read_ending(PartialReply *d, Str reason)
{
	if (str_among(reason, "length max_tokens model_length MAX_TOKENS"))
		d->ending = END_TOKENS;
	else if (str_is(reason, "model_context_window_exceeded"))
		d->ending = END_WINDOW;
	else if (str_starts(reason, "content_filter") ||
	         str_among(reason, "refusal SAFETY sensitive"))
		d->ending = END_FILTER;
	else if (str_among(reason, "error network_error insufficient_system_resource"))
		d->ending = END_BROKEN;
	else if (reason.n && !d->ending)
		d->ending = END_NORMAL;
}

static void read_choices(PartialReply *d, const Json *body, bool streamed)
{
	const Json *usage = json_get(body, "usage");
	if (json_first(usage)) {
		d->usage.prompt = usage_tokens(usage, "prompt_tokens");
		d->usage.completion = usage_tokens(usage, "completion_tokens");
		d->usage.cached =
			MAX(usage_tokens(json_get(usage, "prompt_tokens_details"), "cached_tokens"),
		            usage_tokens(usage, "prompt_cache_hit_tokens"));
	}
	JSON_EACH (choice, json_get(body, "choices")) {
		const Json *delta = json_get(choice, "delta");
		const Json *message = json_get(choice, "message");
		d->in_deltas |= streamed && json_first(delta);
		bool whole = !d->in_deltas && json_present(message);
		read_message(d, whole ? message : delta, streamed || !whole);
		read_ending(d, json_text(choice, "finish_reason"));
		d->understood = true;
	}
}

static void read_whole(PartialReply *d, const Json *body)
{
	read_choices(d, body, false);
}

static void read_event(PartialReply *d, const Json *event)
{
	read_choices(d, event, true);
}

const Dialect chat_dialect = { "openai", "/chat/completions", write_request, read_whole,
	                       read_event };
