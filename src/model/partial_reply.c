#include "model/partial_reply.h"

#include "base/random.h"
#include "base/utf8.h"

#define CUT_OFF "Not run: the token limit cut this call off. Send a shorter one."
#define UNREADABLE "Not run: the arguments were not one whole JSON object. Send the call again."

PartialPart *partial_add(PartialReply *d, PartKind kind, int64_t index)
{
	d->overfull |= d->parts.n == REPLY_MAX_PARTS;
	d->parts.n -= d->overfull;
	PUSH(d->a, &d->parts,
	     (PartialPart){
		     .part.kind = kind, .text.a = d->a, .signature.a = d->a, .index = index });
	return &d->parts.at[d->parts.n - 1];
}

PartialPart *partial_find(PartialReply *d, PartKind kind, int64_t index)
{
	for (size_t i = d->parts.n; i--;) {
		PartialPart *partial_part = &d->parts.at[i];
		if (partial_part->part.kind == kind && (index < 0 || partial_part->index == index))
			return partial_part;
	}
	return NULL;
}

/*
 * Where the answer starts, after white space and a think block; text.n while that is not known.
 * *searched saves a stream from searching the same thoughts again.
 */
static size_t answer_start(Str text, size_t *searched)
{
	static const char open[] = "<think>", close[] = "</think>";
	size_t at = 0;
	while (at < text.n && char_is_space(text.p[at]))
		at++;
	Str start = str_head(str_skip(text, at), sizeof open - 1);
	if (!str_eq(start, (Str){ open, start.n }))
		return at;
	at = *searched + str_find(str_skip(text, *searched), str_c(close));
	*searched = at < text.n ? at : text.n - MIN(text.n, sizeof close);
	at = MIN(at + sizeof close - 1, text.n);
	while (at < text.n && char_is_space(text.p[at]))
		at++;
	return at;
}

Str without_think_block(Str words)
{
	Str thoughts, answer;
	/* Some templates open the block themselves, so that only its end is in the reply. */
	if (str_cut(words, "\n</think>\n", &thoughts, &answer) && !str_has(thoughts, "<think>"))
		return str_trim(answer);
	return str_trim(str_skip(words, answer_start(words, &(size_t){ 0 })));
}

static void show(PartialReply *d, Str words)
{
	if (!d->shown) {
		buf_add(&d->spoken, words);
		if (!str_trim(words).n)
			return;
		words = buf_str(&d->spoken);
		words = str_skip(words, answer_start(words, &d->searched));
	}
	d->shown += words.n;
	if (words.n)
		run_report(d->live, &(Event){ EVENT_TEXT, .text = words });
}

void partial_add_text(PartialReply *d, int64_t index, Str words)
{
	if (!words.n)
		return;
	PartialPart *partial_part = partial_find(d, PART_TEXT, index);
	buf_add(&(partial_part ? partial_part : partial_add(d, PART_TEXT, index))->text, words);
	if (d->live)
		show(d, words);
}

void partial_name_call(PartialReply *d, PartialPart *call, Str id, Str name)
{
	Part *part = &call->part;
	if (!part->id.n)
		part->id = str_copy(d->a, id);
	/* A name may come in fragments, or whole in every event. */
	if (name.n && !str_eq(name, part->name) && part->name.n < 256)
		part->name = str_fmt(d->a, "%.*s%.*s", FMT(part->name), FMT(name));
}

void partial_add_arguments(PartialReply *d, PartialPart *call, const Json *arguments)
{
	if (json_is(arguments, JSON_STRING))
		buf_add(&call->text, arguments->text);
	else if (json_present(arguments) && !(json_is(arguments, JSON_OBJECT) && !arguments->count))
		buf_add(&call->text, json_dump(d->a, arguments));
}

Json *partial_copy_json(PartialReply *d, const Json *value)
{
	return json_try(d->a, json_dump(d->a, value));
}

int64_t usage_tokens(const Json *usage, const char *field)
{
	int64_t count = json_int(json_get(usage, field), 0);
	return count < 0 || count > INT32_MAX ? 0 : count;
}

/* ---- Settling ---- */

/*
 * Reads what is unambiguous, and never repairs: empty unless it is one whole object. Streams put
 * "{}" before it, or send it twice; routes encode it again, or send null for nothing.
 */
static Str read_arguments(Arena *a, Str text)
{
	const Json *value = json_try(a, text);
	Str found = S("{}");
	for (text = json_is(value, JSON_STRING) ? value->text : text; str_trim(text).n;) {
		Str object = json_dump(a, json_take(a, &text));
		if (str_among(object, "{} [] null"))
			continue;
		if (!str_starts(object, "{") || !(str_is(found, "{}") || str_eq(found, object)))
			return S("");
		found = object;
	}
	return found;
}

static bool has_id(const Reply *reply, Str id)
{
	EACH_PART (part, reply)
		if (part->kind == PART_CALL && str_eq(part->id, id))
			return true;
	return false;
}

static Str usable_id(Arena *a, Str id, const Conversation *conversation, const Reply *reply)
{
	bool usable = id.n && str_made_of(id, "_-.:+/=|") && !has_id(reply, id);
	for (size_t i = 0; usable && i < conversation->rounds.n; i++)
		usable = !has_id(&conversation->rounds.at[i].reply, id);
	return usable ? id : random_word(a, 9); /* The one form that every route takes. */
}

static Str usable_name(Arena *a, Str name)
{
	Buf usable = buf_new(a);
	name = str_trim(name);
	str_eat(&name, "functions.");
	for (size_t i = 0; i < name.n && i < 64; i++)
		buf_byte(&usable,
		         (char)(str_made_of((Str){ name.p + i, 1 }, "-") ? name.p[i] : '_'));
	return str_or(buf_str(&usable), S("unnamed"));
}

static void finish_call(Arena *a, const PartialReply *d, const PartialPart *partial_part,
                        Part *call)
{
	Str written = buf_str(&partial_part->text);
	bool last = partial_part == &d->parts.at[d->parts.n - 1];
	bool out_of_tokens = last && (d->ending == END_TOKENS || d->ending == END_WINDOW);
	Str arguments = read_arguments(d->a, written);
	call->name = usable_name(a, call->name);
	call->failed = !arguments.n || partial_part->cut || (out_of_tokens && !written.n);
	call->text = call->failed ? S("{}") : str_copy(a, arguments);
	if (call->failed)
		call->result = out_of_tokens ? S(CUT_OFF) : S(UNREADABLE);
}

static void fill_field(Arena *a, Json *block, const char *field, Str text)
{
	if (!text.n)
		return;
	/* A server-side tool's input is streamed as JSON; all else is words. */
	Json *value =
		str_is(str_c(field), "input") ? json_try(a, text) : json_new(a, JSON_STRING, text);
	Json *old = json_get(block, field);
	if (value && old) {
		value->key = old->key;
		value->next = old->next;
		*old = *value;
	} else if (value) {
		json_append(block, str_c(field), value);
	}
}

static Str finish_block(Arena *a, const PartialReply *d, const PartialPart *partial_part)
{
	fill_field(d->a, partial_part->block, partial_part->words_field,
	           buf_str(&partial_part->text));
	fill_field(d->a, partial_part->block, "signature", buf_str(&partial_part->signature));
	return json_dump(a, partial_part->block);
}

static void finish_part(Arena *a, const PartialReply *d, const PartialPart *partial_part,
                        const Conversation *conversation, Reply *reply)
{
	Part part = partial_part->part;
	if (part.kind == PART_CALL && !part.name.n &&
	    !partial_part->text.n) /* A blank, and no call. */
		return;
	part.id = str_copy(a, part.id);
	part.item = str_copy(a, part.item);
	part.extra = str_copy(a, part.extra);
	if (part.kind == PART_CALL) {
		part.id = usable_id(a, part.id, conversation, reply);
		finish_call(a, d, partial_part, &part);
		reply->calls++;
	} else {
		part.text = partial_part->block ? finish_block(a, d, partial_part)
		                                : str_copy(a, buf_str(&partial_part->text));
	}
	if (part.text.n || (part.kind == PART_REASONING && part.item.n))
		PUSH(a, &reply->parts, part);
}

/* Commentary on the way to an answer is not the answer, unless it is all there is. */
static Str words_of(Arena *a, const Reply *reply, bool commentary)
{
	Buf joined = buf_new(a);
	Str words = S("");
	EACH_PART (part, reply) {
		if (part->kind != PART_TEXT || str_is(part->extra, "commentary") != commentary)
			continue;
		if (words.n && !joined.n)
			buf_add(&joined, words);
		if (words.n)
			buf_join(&joined, part->item.n ? "\n\n" : "", part->text);
		words = joined.n ? buf_str(&joined) : part->text;
	}
	return utf8_clean(a, without_think_block(words));
}

const Fault *reply_finish(Arena *a, PartialReply *d, const Conversation *conversation, Reply *reply)
{
	*reply = (Reply){
		.usage = d->usage,
		.truncated = d->ending == END_TOKENS || d->ending == END_WINDOW,
		.paused = d->ending == END_PAUSE,
	};
	if (d->overfull)
		return fault(a, FAULT_LIMIT, "the reply is over the limit of %d parts",
		             REPLY_MAX_PARTS);
	for (size_t i = 0; i < d->parts.n; i++)
		finish_part(a, d, &d->parts.at[i], conversation, reply);
	reply->text = words_of(a, reply, false);
	if (!reply->text.n)
		reply->text = words_of(a, reply, true);
	bool empty = !reply->text.n && !reply->calls;
	if (d->refusal.n && (empty || d->ending == END_FILTER))
		return fault(a, FAULT_REFUSED, "the model refused: %.*s", FMT(d->refusal));
	if (d->ending == END_FILTER)
		return fault(a, FAULT_REFUSED,
		             "the reply was stopped by a content filter or a refusal");
	if (!empty || !reply->truncated)
		return NULL;
	reply->overflow = d->ending == END_WINDOW;
	return fault(a, FAULT_LIMIT, "the model reached its token limit before it gave an answer");
}
