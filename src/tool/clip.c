#include "tool/clip.h"

#include <string.h>

#include "base/secret.h"
#include "base/utf8.h"

#define KEPT TOOL_MAX_RESULT /* Of each end: more than is ever shown. */
#define NOTICE_ROOM 64

Clip *clip_new(Arena *a)
{
	Clip *clip = NEW(a, Clip, 1);
	clip->head.a = clip->tail.a = clip->fresh.a = a;
	return clip;
}

static void keep_ends(Clip *clip, Str text)
{
	size_t room = KEPT - clip->head.n;
	buf_add(&clip->head, str_head(text, room));
	text = str_skip(text, room);
	size_t total = clip->tail.n + text.n, excess = total - MIN(total, KEPT),
	       old = MIN(excess, clip->tail.n);
	buf_drop(&clip->tail, old);
	buf_add(&clip->tail, str_skip(text, excess - old));
	clip->dropped += excess;
}

/* What may be the start of a key stays fresh while more can follow. */
static void settle(Clip *clip, bool more)
{
	Arena scratch = { 0 };
	Str text = secret_scrub(&scratch, buf_str(&clip->fresh));
	size_t held = more ? secret_pending(text) : 0;
	keep_ends(clip, str_head(text, text.n - held));
	if (held)
		memmove(clip->fresh.p, text.p + text.n - held, held);
	clip->fresh.n = held;
	arena_free(&scratch);
}

void clip_add(Clip *clip, Str text)
{
	for (; text.n; text = str_skip(text, 2 * KEPT)) {
		buf_add(&clip->fresh, str_head(text, 2 * KEPT));
		if (clip->fresh.n >= 2 * KEPT)
			settle(clip, true);
	}
}

bool clip_overflows(const Clip *clip, size_t room)
{
	return clip->head.n + clip->tail.n + clip->fresh.n > room;
}

Str clip_finish(Clip *clip, size_t room)
{
	Buf out = { .a = clip->head.a };
	settle(clip, false);
	buf_add(&clip->head, buf_str(&clip->tail));
	Str text = utf8_clean(out.a, buf_str(&clip->head));
	if (text.n <= room)
		return text;
	size_t half = (room - NOTICE_ROOM) / 2;
	Str start = utf8_head(text, half), end = utf8_tail(text, half);
	/* Where bytes were dropped, the seam may have been mended, which must not count. */
	uint64_t whole = clip->dropped ? clip->dropped + clip->head.n : text.n;
	buf_add(&out, start);
	buf_fmt(&out, "\n[... %llu bytes left out ...]\n",
	        (unsigned long long)(whole - start.n - end.n));
	buf_add(&out, end);
	return buf_str(&out);
}
