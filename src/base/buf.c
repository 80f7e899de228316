#include "base/buf.h"

#include <limits.h>
#include <string.h>

Buf buf_new(Arena *a)
{
	return (Buf){ .a = a };
}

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
	if (b->room - b->n < 2)
		buf_reserve(b, 1);
	b->p[b->n++] = c;
}

/* ---- Formats. The C library's printf would be a thirtieth of the binary. ---- */

typedef struct {
	bool left, zeros;
	size_t width, precision;
	char size, kind; /* The size is 'l' for long (as size_t is), 'L' for long long, or 0. */
} Conversion;

static size_t take_count(const char **format, va_list *args)
{
	size_t count = 0;
	if (**format == '*') {
		++*format;
		return (size_t)va_arg(*args, int);
	}
	for (; char_is_digit(**format); ++*format)
		count = count * 10 + (size_t)(**format - '0');
	return count;
}

static Conversion take_conversion(const char **format, va_list *args)
{
	Conversion c = { .precision = SIZE_MAX };
	for (; char_in(**format, "-0"); ++*format)
		*(**format == '-' ? &c.left : &c.zeros) = true;
	c.width = take_count(format, args);
	if (**format == '.') {
		++*format;
		c.precision = take_count(format, args);
	}
	for (; char_in(**format, "lz"); ++*format)
		c.size = c.size ? 'L' : 'l';
	c.kind = *(*format)++;
	return c;
}

/* Written backwards from `end`. */
static Str number(char *end, Conversion c, va_list *args)
{
	bool is_signed = c.kind == 'd';
	long long value = c.size == 'L' ? va_arg(*args, long long)
	                  : c.size      ? va_arg(*args, long)
	                                : va_arg(*args, int);
	unsigned long long rest = (unsigned long long)value;
	if (is_signed && value < 0)
		rest = -rest;
	else if (c.size != 'L')
		rest &= c.size ? ULONG_MAX : UINT_MAX;
	unsigned base = char_lower(c.kind) == 'x' ? 16 : c.kind == 'o' ? 8 : 10;
	char *p = end;
	do
		*--p = (c.kind == 'X' ? "0123456789ABCDEF" : "0123456789abcdef")[rest % base];
	while (rest /= base);
	if (is_signed && value < 0)
		*--p = '-';
	return str_between(p, end);
}

static void convert(Buf *b, Conversion c, va_list *args)
{
	char digits[24] = { '%' };
	Str text = { digits, 1 };
	if (c.kind == 's') {
		text.p = va_arg(*args, const char *);
		text.n = c.precision ? strnlen(text.p, MIN(c.precision, INT_MAX)) : 0;
	} else if (c.kind == 'c') {
		digits[0] = (char)va_arg(*args, int);
	} else if (c.kind != '%') {
		text = number(digits + sizeof digits, c, args);
	}
	if (c.left)
		buf_add(b, text);
	for (size_t n = text.n; n < c.width; n++)
		buf_byte(b, c.zeros ? '0' : ' ');
	if (!c.left)
		buf_add(b, text);
}

void buf_vfmt(Buf *b, const char *format, va_list args)
{
	va_list rest;
	va_copy(rest, args);
	while (*format) {
		Str plain = str_between(format, strchrnul(format, '%'));
		buf_add(b, plain);
		format += plain.n;
		if (*format && *++format)
			convert(b, take_conversion(&format, &rest), &rest);
	}
	va_end(rest);
	*buf_reserve(b, 0) = '\0';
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

void buf_drop(Buf *b, size_t n)
{
	if (n)
		memmove(b->p, b->p + n, b->n -= n);
}

Str buf_str(const Buf *b)
{
	return (Str){ b->p ? b->p : "", b->n };
}

void str_push(Arena *a, StrList *list, Str s)
{
	PUSH(a, list, s);
}

Str str_join(Arena *a, const StrList *list, const char *separator)
{
	Buf b = buf_new(a);
	for (size_t i = 0; i < list->n; i++) {
		buf_add_c(&b, i ? separator : "");
		buf_add(&b, list->at[i]);
	}
	return buf_str(&b);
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

Str str_lower(Arena *a, Str s)
{
	char *copy = str_z(a, s);
	for (size_t i = 0; i < s.n; i++)
		copy[i] = char_lower(copy[i]);
	return (Str){ copy, s.n };
}

char *str_z(Arena *a, Str s)
{
	char *z = arena_bytes(a, s.n + 1);
	if (s.n)
		memcpy(z, s.p, s.n);
	z[s.n] = '\0';
	return z;
}

Str str_thousandths(Arena *a, int64_t value)
{
	Str text = str_fmt(a, "%lld.%03d", (long long)value / 1000, (int)(value % 1000));
	while (str_ends(text, "0"))
		text.n--;
	return str_head(text, text.n - str_ends(text, "."));
}

static bool precedes(Str x, Str y)
{
	int order = x.n && y.n ? memcmp(x.p, y.p, MIN(x.n, y.n)) : 0;
	return order ? order < 0 : x.n < y.n;
}

/* Puts `item` at `hole` of a heap of `count`, or as far below as it belongs. */
static void sink(Str *heap, size_t count, size_t hole, Str item)
{
	for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
		child += child + 1 < count && precedes(heap[child], heap[child + 1]);
		if (!precedes(item, heap[child]))
			break;
		heap[hole] = heap[child];
	}
	heap[hole] = item;
}

void str_sort(StrList *list)
{
	for (size_t i = list->n / 2; i--;)
		sink(list->at, list->n, i, list->at[i]);
	for (size_t end = list->n; end-- > 1;) {
		Str last = list->at[end];
		list->at[end] = list->at[0];
		sink(list->at, end, 0, last);
	}
}
