#include "agent/history.h"

#include "base/utf8.h"
#include "base/wait.h"

#define FORMAT 1
#define MAX_CHUNK (128 * KIB)
#define LEAST_WINDOW (2 * KIB) /* A refusal of less than this teaches nothing about the window. */
#define MISSING "Some history is missing: %zu earlier messages of this conversation are left out."

static size_t bytes_from(const History *h, size_t start)
{
	size_t bytes = 0;
	for (size_t i = start; i < h->session->messages.n; i++)
		bytes += h->session->messages.at[i].text.n;
	return bytes;
}

/* The first start of an exchange that leaves at most `keep` bytes, or else the last one. */
static size_t cut_keeping(const History *h, size_t keep)
{
	Messages all = h->session->messages;
	size_t cut = all.n, bytes = 0;
	for (size_t i = all.n; i-- > h->cut;) {
		bytes += all.at[i].text.n;
		if (bytes > keep && cut < all.n)
			break;
		if (!all.at[i].assistant)
			cut = i;
	}
	return cut;
}

/* ---- The side file ---- */

static Str digest(Arena *a, const History *h, size_t count)
{
	uint64_t hash = 0;
	for (size_t i = 0; i < count; i++)
		hash = str_hash(hash + h->session->messages.at[i].assistant,
		                h->session->messages.at[i].text);
	return str_fmt(a, "%016llx", (unsigned long long)hash);
}

static size_t size_in(const Json *saved, const char *field)
{
	return (size_t)MIN(MAX(json_int(json_get(saved, field), 0), 0), INT32_MAX);
}

static void recall(History *h, Str model)
{
	const Json *saved = json_try(h->a, store_read_summary(h->a, h->session));
	size_t cut = size_in(saved, "cut"), covered = size_in(saved, "covered");
	if (size_in(saved, "format") != FORMAT)
		return;
	if (str_eq(json_text(saved, "model"), model))
		h->fit = size_in(saved, "fit");
	if (covered > cut || cut > h->session->messages.n ||
	    !str_eq(json_text(saved, "digest"), digest(h->a, h, cut)))
		return;
	h->cut = cut;
	h->summary = (Summary){ json_text(saved, "summary"), covered };
}

static void remember(const History *h, Str model)
{
	Arena scratch = { 0 };
	JsonWriter w = json_writer(&scratch);
	json_add(&w,
	         "{'format':%d,'model':%s,'fit':%d,'cut':%d,'digest':%s,'covered':%d,'summary':%s}",
	         (int64_t)FORMAT, model, (int64_t)h->fit, (int64_t)h->cut,
	         digest(&scratch, h, h->cut), (int64_t)h->summary.covered, h->summary.text);
	const Fault *f = store_write_summary(&scratch, h->session, json_written(&w));
	if (f)
		event_say(&scratch, EVENT_WARNING, "the summary was not kept: %.*s", FMT(f->text));
	arena_free(&scratch);
}

/* ---- Moving the cut ---- */

static size_t budget(const History *h)
{
	return h->fit ? MIN(h->fit, h->max_bytes) : h->max_bytes;
}

static void place_cut(History *h, Str model)
{
	h->ready = true;
	if (h->session->messages.n)
		recall(h, model);
	if (h->fit == 0 && bytes_from(h, 0) <= h->max_bytes) {
		h->cut = 0;
		h->summary = (Summary){ 0 };
	}
	size_t cut = bytes_from(h, h->cut) > budget(h) ? cut_keeping(h, budget(h) / 2) : h->cut;
	h->changed = cut != h->cut;
	if (h->changed) /* So that one odd refusal does not cramp a session for good. */
		h->fit = MIN(h->fit + h->fit / 4, INT32_MAX);
	h->cut = cut;
	h->summary.chunk = h->fit ? MIN(h->fit / 2 + KIB, MAX_CHUNK) : MAX_CHUNK;
}

/* It may use half of the time that is left. What it could not do is left for the next turn. */
static const Fault *summarise(Arena *a, History *h, const Budget *budget)
{
	Budget share = *budget;
	Messages older = { h->session->messages.at, h->cut };
	share.deadline = deadline_in(deadline_left(budget->deadline) / 2, budget->deadline);
	event_say(a, EVENT_NOTE, "summarising %zu older messages", h->cut - h->summary.covered);
	while (h->summary.covered < h->cut) {
		const Fault *f = summary_advance(h->a, &share, older, &h->summary);
		if (f) {
			h->gave_up = true;
			TRY(wait_check(a, budget->deadline));
			event_say(a, EVENT_WARNING,
			          "older messages are left out, for want of a summary: %.*s",
			          FMT(f->text));
			break;
		}
		h->changed = true;
	}
	return NULL;
}

static const Fault *bring_up_to_date(Arena *a, History *h, const Budget *budget)
{
	if (!h->ready)
		place_cut(h, budget->route->model);
	bool due = !h->trim && !h->gave_up && h->summary.covered < h->cut;
	const Fault *f = due ? summarise(a, h, budget) : NULL;
	/* After an overflow the fault may lie with the message, so wait to see that it fits. */
	if (!h->unproven)
		history_fitted(h, budget);
	return f;
}

void history_fitted(History *h, const Budget *budget)
{
	if (h->changed)
		remember(h, budget->route->model);
	h->changed = h->unproven = false;
}

static Str summary_shown(const History *h)
{
	return h->trim ? S("") : h->summary.text;
}

size_t history_size(const History *h)
{
	return bytes_from(h, h->cut) + summary_shown(h).n;
}

bool history_shrink(History *h, size_t other)
{
	size_t count = h->session->messages.n, bytes = bytes_from(h, h->cut);
	Str summary = summary_shown(h);
	if (summary.n > MAX(bytes, KIB) || (summary.n && h->cut == count)) {
		h->summary.text = utf8_head(summary, summary.n > KIB ? summary.n / 2 : 0);
	} else if (h->cut < count) {
		size_t cut = cut_keeping(h, bytes * 3 / 8);
		h->cut =
			cut > h->cut ? cut : count; /* The latest exchange goes as a last resort. */
		h->fit = bytes + other < LEAST_WINDOW ? h->fit : (bytes + other) * 3 / 4;
	} else {
		return false;
	}
	h->shrinks++;
	h->changed = h->unproven = true;
	return true;
}

/* ---- Into a conversation ---- */

static Str preface(Arena *a, const History *h)
{
	Buf text = buf_new(a);
	Str summary = summary_shown(h);
	size_t missing = h->cut - (summary.n ? h->summary.covered : 0);
	if (summary.n) {
		buf_add_c(&text, "A summary of the earlier part of this conversation:\n");
		buf_add(&text, summary);
	}
	if (missing)
		buf_join(&text, "\n\n", str_fmt(a, MISSING, missing));
	return buf_str(&text);
}

static Str as_one_task(Arena *a, const Conversation *conversation)
{
	Buf text = buf_new(a);
	buf_add_c(&text, "Here is the conversation so far in this session (may be empty):");
	if (conversation->preface.n)
		buf_join(&text, "\n", conversation->preface);
	else if (!conversation->history.n)
		buf_add_c(&text, "\n(no prior messages)");
	for (size_t i = 0; i < conversation->history.n; i++)
		buf_join(&text,
		         conversation->history.at[i].assistant ? "\nassistant: " : "\nuser: ",
		         conversation->history.at[i].text);
	buf_join(&text, "\n\nNew user message: ", conversation->prompt);
	buf_add_c(&text, "\n\nReply concisely to the new user message.");
	return buf_str(&text);
}

const Fault *history_apply(Arena *a, History *h, const Budget *budget, Str prompt,
                           Conversation *conversation)
{
	TRY(wait_while(a, &h->busy, budget->deadline));
	h->busy = true;
	const Fault *f = bring_up_to_date(a, h, budget);
	h->busy = false;
	Messages all = h->session->messages;
	conversation->preface = preface(a, h);
	conversation->history = h->cut ? (Messages){ all.at + h->cut, all.n - h->cut } : all;
	conversation->prompt = prompt;
	if (h->as_text) {
		conversation->prompt = as_one_task(a, conversation);
		conversation->preface.n = conversation->history.n = 0;
	}
	return f;
}
