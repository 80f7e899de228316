/* Which characters JSON escapes, and how. */
#include "json/characters.h"

#include <string.h>

const char json_escape_letters[] = "\"\\/bfnrt", json_escape_meanings[] = "\"\\/\b\f\n\r\t";

/* Eight bytes at a time, since this is the inner loop of a long history. */
size_t json_plain_run(Str s)
{
	const uint64_t ones = 0x0101010101010101;
	size_t n = 0;
	for (uint64_t w; s.n - n >= sizeof w; n += sizeof w) {
		memcpy(&w, s.p + n, sizeof w);
		/* Each term sets a byte's top bit if it is: a control, DEL or above, '"', '\'. */
		uint64_t odd = (w - ones * ' ') | w | (w + ones) | ((w ^ ones * '"') - ones) |
		               ((w ^ ones * '\\') - ones);
		if (odd & ones * 0x80)
			break;
	}
	while (n < s.n && s.p[n] >= ' ' && s.p[n] < 0x7F && s.p[n] != '"' && s.p[n] != '\\')
		n++;
	return n;
}

bool json_is_blank(char c)
{
	return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static void add_unicode_escape(Buf *out, uint32_t character)
{
	if (character > 0xFFFF) {
		add_unicode_escape(out, 0xD800 + ((character - 0x10000) >> 10));
		character = 0xDC00 + (character & 0x3FF);
	}
	buf_add(out, S("\\u"));
	for (int shift = 12; shift >= 0; shift -= 4)
		buf_byte(out, "0123456789abcdef"[character >> shift & 15]);
}

void json_add_escape(Buf *out, uint32_t character)
{
	if (character > 0x7F || !char_in((char)character, json_escape_meanings)) {
		add_unicode_escape(out, character);
		return;
	}
	buf_byte(out, '\\');
	buf_byte(out, json_escape_letters[strchr(json_escape_meanings, (int)character) -
	                                  json_escape_meanings]);
}
