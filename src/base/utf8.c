#include "base/utf8.h"

static bool continues(char c)
{
	return (c & 0xC0) == 0x80;
}

bool utf8_next(Str *s, uint32_t *character)
{
	const unsigned char *p = (const unsigned char *)s->p;
	uint32_t lead = p[0];
	size_t length = lead < 0x80 ? 1 : lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
	length = lead > 0xF4 ? 0 : length;
	/* The second byte's range rules out overlong forms, surrogates and U+110000 up. */
	uint32_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
	uint32_t high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
	uint32_t value = length > 1 ? lead & (0x7Fu >> length) : lead;
	size_t used = 1;
	for (; used < length && used < s->n && p[used] >= low && p[used] <= high; used++) {
		value = value << 6 | (p[used] & 0x3Fu);
		low = 0x80;
		high = 0xBF;
	}
	*s = (Str){ s->p + used, s->n - used };
	*character = used == length ? value : UTF8_REPLACEMENT;
	return used == length;
}

void utf8_add(Buf *b, uint32_t c)
{
	if (c > 0x10FFFF || (c >= 0xD800 && c <= 0xDFFF))
		c = UTF8_REPLACEMENT;
	int more = c < 0x80 ? 0 : c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
	static const unsigned char leads[] = { 0, 0xC0, 0xE0, 0xF0 };
	buf_byte(b, (char)(leads[more] | c >> 6 * more));
	while (more--)
		buf_byte(b, (char)(0x80 | (c >> 6 * more & 0x3F)));
}

/* Counts the bad sequences, and the good ones beyond ASCII. */
static void survey(Str s, size_t *bad, size_t *good)
{
	*bad = *good = 0;
	for (uint32_t c; s.n;) {
		if ((unsigned char)s.p[0] < 0x80)
			s = (Str){ s.p + 1, s.n - 1 };
		else
			++*(utf8_next(&s, &c) ? good : bad);
	}
}

Str utf8_clean(Arena *a, Str s)
{
	size_t bad, good;
	survey(s, &bad, &good);
	if (!bad)
		return s;
	Buf out = buf_new(a);
	for (uint32_t c; s.n; utf8_add(&out, c))
		utf8_next(&s, &c);
	return buf_str(&out);
}

size_t utf8_count(Str s)
{
	size_t count = 0;
	for (size_t i = 0; i < s.n; i++)
		count += !continues(s.p[i]);
	return count;
}

Str utf8_head(Str s, size_t n)
{
	for (int i = 0; i < 3 && n && n < s.n && continues(s.p[n]); i++)
		n--;
	return str_head(s, n);
}

Str utf8_tail(Str s, size_t n)
{
	if (n >= s.n)
		return s;
	for (int i = 0; i < 3 && n && continues(s.p[s.n - n]); i++)
		n--;
	return str_skip(s, s.n - n);
}

static uint32_t unit_at(Str s, Encoding encoding)
{
	size_t width = encoding.width;
	uint32_t unit = 0;
	for (size_t i = 0; i < width && width <= s.n; i++)
		unit = unit << 8 | (unsigned char)s.p[encoding.big_endian ? i : width - 1 - i];
	return width <= s.n ? unit : UTF8_REPLACEMENT;
}

Str utf8_from_wide(Arena *a, Str s, Encoding encoding)
{
	size_t width = encoding.width;
	Buf out = buf_new(a);
	while (s.n) {
		uint32_t c = unit_at(s, encoding);
		s = str_skip(s, width);
		uint32_t low = unit_at(s, encoding);
		if (c >> 10 == 0xD800 >> 10 && low >> 10 == 0xDC00 >> 10) {
			c = 0x10000 + ((c & 0x3FF) << 10 | (low & 0x3FF));
			s = str_skip(s, width);
		}
		utf8_add(&out, c);
	}
	return buf_str(&out);
}

/* Without a mark, wide text is known by two printable ASCII characters at its start. */
static bool starts_as(Str s, Encoding encoding)
{
	uint32_t first = unit_at(s, encoding);
	uint32_t second = unit_at(str_skip(s, encoding.width), encoding);
	return first == 0xFEFF ||
	       (first >= '\t' && first < 0x7F && second >= '\t' && second < 0x7F);
}

Encoding utf8_encoding(Str start_of_file)
{
	for (size_t i = 0; i < 4; i++) {
		Encoding wide = { i < 2 ? 4 : 2, i % 2 };
		if (starts_as(start_of_file, wide))
			return wide;
	}
	return (Encoding){ 1 };
}

Str utf8_from_unicode(Arena *a, Str bytes)
{
	Encoding encoding = utf8_encoding(bytes);
	if (encoding.width > 1)
		bytes = utf8_from_wide(a, bytes, encoding);
	while (str_eat(&bytes, "\xEF\xBB\xBF"))
		;
	return bytes;
}

uint32_t utf8_from_1252(unsigned char byte)
{
	static const uint16_t from_0x80[32] = {
		0x20AC, 0xFFFD, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021,
		0x02C6, 0x2030, 0x0160, 0x2039, 0x0152, 0xFFFD, 0x017D, 0xFFFD,
		0xFFFD, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014,
		0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0xFFFD, 0x017E, 0x0178,
	};
	return byte >= 0x80 && byte < 0xA0 ? from_0x80[byte - 0x80] : byte;
}

bool utf8_is_legacy(Str s)
{
	size_t bad, good;
	survey(s, &bad, &good);
	return bad > good;
}

Str utf8_from_editor(Arena *a, Str bytes)
{
	Str s = utf8_from_unicode(a, bytes);
	bool legacy = utf8_is_legacy(s);
	if (!legacy && !str_has(s, "\r"))
		return utf8_clean(a, s);
	Buf out = buf_new(a);
	for (size_t i = 0; i < s.n; i++) {
		if (s.p[i] == '\r' && i + 1 < s.n && s.p[i + 1] == '\n')
			continue;
		if (s.p[i] == '\r')
			buf_byte(&out, '\n');
		else if (legacy)
			utf8_add(&out, utf8_from_1252((unsigned char)s.p[i]));
		else
			buf_byte(&out, s.p[i]);
	}
	return utf8_clean(a, buf_str(&out));
}
