#include "model/draft.h"

#include "base/random.h"
#include "base/utf8.h"

#define CUT_OFF "Not run: the token limit cut this call off. Send a shorter one."
#define UNREADABLE "Not run: the arguments were not one whole JSON object. Send the call again."

Piece *draft_add(Draft *d, PartKind kind, int64_t index)
{
	d->overfull |= d->pieces.n == DRAFT_MAX_PIECES;
	d->pieces.n -= d->overfull;
	PUSH(d->a, &d->pieces,
	     (Piece){ .part.kind = kind, .text.a = d->a, .signature.a = d->a, .index = index });
	return &d->pieces.at[d->pieces.n - 1];
}

Piece *draft_find(Draft *d, PartKind kind, int64_t index)
{
	for (size_t i = d->pieces.n; i--;) {
		Piece *piece = &d->pieces.at[i];
		if (piece->part.kind == kind && (index < 0 || piece->index == index))
			return piece;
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

Str draft_without_thoughts(Str words)
{
	Str thoughts, answer;
	/* Some templates open the block themselves, so that only its end is in the reply. */
	if (str_cut(words, "\n</think>\n", &thoughts, &answer) && !str_has(thoughts, "<think>"))
		return str_trim(answer);
	return str_trim(str_skip(words, answer_start(words, &(size_t){ 0 })));
}

static void show(Draft *d, Str words)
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
		event_report(&(Event){ EVENT_TEXT, .text = words });
}

void draft_say(Draft *d, int64_t index, Str words)
{
	if (!words.n)
		return;
	Piece *piece = draft_find(d, PART_TEXT, index);
	buf_add(&(piece ? piece : draft_add(d, PART_TEXT, index))->text, words);
	if (d->live)
		show(d, words);
}

void draft_name(Draft *d, Piece *call, Str id, Str name)
{
	Part *part = &call->part;
	if (!part->id.n)
		part->id = str_copy(d->a, id);
	/* A name may come in fragments, or whole in every event. */
	if (name.n && !str_eq(name, part->name) && part->name.n < 256)
		part->name = str_fmt(d->a, "%.*s%.*s", FMT(part->name), FMT(name));
}

void draft_arguments(Draft *d, Piece *call, const Json *arguments)
{
	if (json_is(arguments, JSON_STRING))
		buf_add(&call->text, arguments->text);
	else if (json_present(arguments) && !(json_is(arguments, JSON_OBJECT) && !arguments->count))
		buf_add(&call->text, json_dump(d->a, arguments));
}

Json *draft_keep(Draft *d, const Json *value)
{
	return json_try(d->a, json_dump(d->a, value));
}

int64_t draft_tokens(const Json *usage, const char *field)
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

static Str usable_id(Arena *a, Str id, const Conversation *talk, const Reply *reply)
{
	bool usable = id.n && str_made_of(id, "_-.:+/=|") && !has_id(reply, id);
	for (size_t i = 0; usable && i < talk->rounds.n; i++)
		usable = !has_id(&talk->rounds.at[i].reply, id);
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

static void settle_call(Arena *a, const Draft *d, const Piece *piece, Part *call)
{
	Str written = buf_str(&piece->text);
	bool last = piece == &d->pieces.at[d->pieces.n - 1];
	bool out_of_tokens = last && (d->ending == END_TOKENS || d->ending == END_WINDOW);
	Str arguments = read_arguments(d->a, written);
	call->name = usable_name(a, call->name);
	call->failed = !arguments.n || piece->cut || (out_of_tokens && !written.n);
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

static Str settle_block(Arena *a, const Draft *d, const Piece *piece)
{
	fill_field(d->a, piece->block, piece->words_field, buf_str(&piece->text));
	fill_field(d->a, piece->block, "signature", buf_str(&piece->signature));
	return json_dump(a, piece->block);
}

static void settle_piece(Arena *a, const Draft *d, const Piece *piece, const Conversation *talk,
                         Reply *reply)
{
	Part part = piece->part;
	if (part.kind == PART_CALL && !part.name.n && !piece->text.n) /* A blank, and no call. */
		return;
	part.id = str_copy(a, part.id);
	part.item = str_copy(a, part.item);
	part.extra = str_copy(a, part.extra);
	if (part.kind == PART_CALL) {
		part.id = usable_id(a, part.id, talk, reply);
		settle_call(a, d, piece, &part);
		reply->calls++;
	} else {
		part.text = piece->block ? settle_block(a, d, piece)
		                         : str_copy(a, buf_str(&piece->text));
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
	return utf8_clean(a, draft_without_thoughts(words));
}

const Fault *draft_settle(Arena *a, Draft *d, const Conversation *talk, Reply *reply)
{
	*reply = (Reply){
		.usage = d->usage,
		.truncated = d->ending == END_TOKENS || d->ending == END_WINDOW,
		.paused = d->ending == END_PAUSE,
	};
	if (d->overfull)
		return fault(a, FAULT_LIMIT, "the reply is over the limit of %d parts",
		             DRAFT_MAX_PIECES);
	for (size_t i = 0; i < d->pieces.n; i++)
		settle_piece(a, d, &d->pieces.at[i], talk, reply);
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
