#include "tool/excerpt.h"

#include <string.h>

#include "base/secret.h"
#include "base/utf8.h"

#define KEPT TOOL_MAX_RESULT /* Of each end: more than is ever shown. */
#define NOTICE_ROOM 64

Excerpt *excerpt_new(Arena *a)
{
	Excerpt *excerpt = NEW(a, Excerpt, 1);
	excerpt->head.a = excerpt->tail.a = excerpt->fresh.a = a;
	return excerpt;
}

static void keep_ends(Excerpt *excerpt, Str text)
{
	size_t room = KEPT - excerpt->head.n;
	buf_add(&excerpt->head, str_head(text, room));
	text = str_skip(text, room);
	size_t total = excerpt->tail.n + text.n, excess = total - MIN(total, KEPT),
	       old = MIN(excess, excerpt->tail.n);
	buf_drop(&excerpt->tail, old);
	buf_add(&excerpt->tail, str_skip(text, excess - old));
	excerpt->dropped += excess;
}

/* What may be the start of a key stays fresh while more can follow. */
static void scrub_fresh(Excerpt *excerpt, bool more)
{
	Arena scratch = { 0 };
	Str text = secret_scrub(&scratch, buf_str(&excerpt->fresh));
	size_t held = more ? secret_pending(text) : 0;
	keep_ends(excerpt, str_head(text, text.n - held));
	if (held)
		memmove(excerpt->fresh.p, text.p + text.n - held, held);
	excerpt->fresh.n = held;
	arena_free(&scratch);
}

void excerpt_add(Excerpt *excerpt, Str text)
{
	for (; text.n; text = str_skip(text, 2 * KEPT)) {
		buf_add(&excerpt->fresh, str_head(text, 2 * KEPT));
		if (excerpt->fresh.n >= 2 * KEPT)
			scrub_fresh(excerpt, true);
	}
}

bool excerpt_overflows(const Excerpt *excerpt, size_t room)
{
	return excerpt->head.n + excerpt->tail.n + excerpt->fresh.n > room;
}

Str excerpt_finish(Excerpt *excerpt, size_t room)
{
	Buf out = { .a = excerpt->head.a };
	scrub_fresh(excerpt, false);
	buf_add(&excerpt->head, buf_str(&excerpt->tail));
	Str text = utf8_clean(out.a, buf_str(&excerpt->head));
	if (text.n <= room)
		return text;
	size_t half = (room - NOTICE_ROOM) / 2;
	Str start = utf8_head(text, half), end = utf8_tail(text, half);
	/* Where bytes were dropped, the seam may have been mended, which must not count. */
	uint64_t whole = excerpt->dropped ? excerpt->dropped + excerpt->head.n : text.n;
	buf_add(&out, start);
	buf_fmt(&out, "\n[... %llu bytes left out ...]\n",
	        (unsigned long long)(whole - start.n - end.n));
	buf_add(&out, end);
	return buf_str(&out);
}
