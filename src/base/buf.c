#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *buf_reserve(Buf *b, size_t more)
{
	if (more >= b->room - b->n) {
		size_t room = MAX(b->n + more + 1, MAX(b->room + b->room / 2, 64));
		b->p = arena_grow(b->a, b->p, b->room, room);
		b->room = room;
	}
	return b->p + b->n;
}

void buf_add(Buf *b, Str s)
{
	if (s.n)
		memcpy(buf_reserve(b, s.n), s.p, s.n);
	b->n += s.n;
}

void buf_add_c(Buf *b, const char *z)
{
	buf_add(b, str_c(z));
}

void buf_byte(Buf *b, char c)
{
	*buf_reserve(b, 1) = c;
	b->n++;
}

void buf_vfmt(Buf *b, const char *format, va_list args)
{
	va_list again;
	va_copy(again, args);
	int length = vsnprintf(NULL, 0, format, args);
	if (length > 0) {
		size_t n = (size_t)length;
		(void)vsnprintf(buf_reserve(b, n + 1), n + 1, format, again);
		b->n += n;
	}
	va_end(again);
}

void buf_fmt(Buf *b, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	buf_vfmt(b, format, args);
	va_end(args);
}

void buf_join(Buf *b, const char *separator, Str s)
{
	if (b->n)
		buf_add_c(b, separator);
	buf_add(b, s);
}

Str buf_str(const Buf *b)
{
	return (Str){ b->p ? b->p : "", b->n };
}

Str str_fmt(Arena *a, const char *format, ...)
{
	Buf b = { .a = a };
	va_list args;
	va_start(args, format);
	buf_vfmt(&b, format, args);
	va_end(args);
	return buf_str(&b);
}

Str str_copy(Arena *a, Str s)
{
	return (Str){ str_z(a, s), s.n };
}

char *str_z(Arena *a, Str s)
{
	char *z = arena_bytes(a, s.n + 1);
	if (s.n)
		memcpy(z, s.p, s.n);
	z[s.n] = '\0';
	return z;
}

static int by_bytes(const void *left, const void *right)
{
	const Str *x = left, *y = right;
	int order = x->n && y->n ? memcmp(x->p, y->p, MIN(x->n, y->n)) : 0;
	return order ? order : (x->n > y->n) - (x->n < y->n);
}

void str_sort(StrList *list)
{
	if (list->n)
		qsort(list->at, list->n, sizeof *list->at, by_bytes);
}
