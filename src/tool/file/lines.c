#include "tool/file/lines.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/secret.h"

#define CHUNK (64 * KIB)
#define LEAD KIB

/* Turns the wide text at the end of the buffer, from `start` on, into UTF-8. */
static void narrow(Lines *l, size_t start)
{
	Arena scratch = { 0 };

	Str wide = str_skip(buf_str(&l->text), start);
	bool half_a_pair = l->encoding.width == 2 && wide.n == CHUNK &&
	                   (wide.p[CHUNK - 1 - l->encoding.big_endian] & 0xFC) == 0xD8;
	if (half_a_pair && lseek(l->fd, -2, SEEK_CUR) >= 0)
		wide.n -= 2;
	Str text = utf8_from_wide(&scratch, wide, l->encoding);
	l->text.n = start;
	buf_add(&l->text, text);
	arena_free(&scratch);
}

static void learn_style(Lines *l)
{
	Str text = buf_str(&l->text);
	l->separator = str_has(text, "\r") && !str_has(text, "\n") ? '\r' : '\n';
	l->taken = str_starts(text, "\xEF\xBB\xBF") ? 3 : 0;
}

static void refill(Lines *l)
{
	buf_drop(&l->text, l->taken - l->lead);
	size_t kept = l->text.n;
	l->taken = l->lead;
	ssize_t got = read(l->fd, buf_reserve(&l->text, CHUNK), CHUNK);
	l->error = got < 0 ? errno : got && deadline_passed(l->deadline) ? ETIMEDOUT : 0;
	l->exhausted = got <= 0 || l->error;
	l->text.n += (size_t)MAX(got, 0);
	if (!l->encoding.width)
		l->encoding = utf8_encoding(buf_str(&l->text));
	if (l->encoding.width > 1)
		narrow(l, kept);
	if (!l->separator)
		learn_style(l);
}

bool lines_next(Lines *l)
{
	Str rest;
	const char *end;
	l->lead = l->ends_line ? 0 : MIN(l->piece.n, LEAD);
	for (;; refill(l)) {
		rest = str_skip(buf_str(&l->text), l->taken);
		end = rest.n ? memchr(rest.p, l->separator, rest.n) : NULL;
		if (end || l->exhausted || rest.n > CHUNK)
			break;
	}
	if (!rest.n || l->error)
		return false;
	l->number += l->ends_line || !l->number;
	l->has_line_end = end;
	l->ends_line = end || l->exhausted;
	l->piece = end ? (Str){ rest.p, (size_t)(end - rest.p) } : rest;
	if (!l->ends_line) {
		/* A byte is always left, so that the line's last piece is still to come. */
		l->piece = utf8_head(rest, rest.n - 1);
		l->piece.n -= MIN(secret_pending(l->piece), CHUNK / 2);
	}
	l->taken += l->piece.n + l->has_line_end;
	if (l->ends_line && l->piece.n && l->piece.p[l->piece.n - 1] == '\r')
		l->piece.n--;
	return true;
}

int64_t lines_skip_to_end(Lines *l, int64_t keep)
{
	off_t now = lseek(l->fd, 0, SEEK_CUR), end = lseek(l->fd, 0, SEEK_END);
	int64_t skipped = MAX(end - now - keep, 0) / 4 * 4; /* Whole units of any encoding. */
	lseek(l->fd, now + skipped, SEEK_SET);
	return skipped;
}
