/* Which characters JSON escapes, and how. */
#include "json/characters.h"

#include <string.h>

static const struct {
	char letter, meaning;
} short_escapes[] = {
	{ 'n', '\n' }, { '"', '"' }, { '\\', '\\' }, { 't', '\t' },
	{ 'r', '\r' }, { '/', '/' }, { 'b', '\b' },  { 'f', '\f' },
};

static bool is_plain(char c)
{
	return c >= ' ' && c < 0x7F && c != '"' && c != '\\';
}

/* Each term sets a top bit if some byte is of its kind. */
static bool all_eight_are_plain(const char *p)
{
	const uint64_t ones = 0x0101010101010101;
	uint64_t bytes;
	memcpy(&bytes, p, sizeof bytes);
	uint64_t control = bytes - ones * ' ';
	uint64_t del_or_above = bytes | (bytes + ones);
	uint64_t quote = (bytes ^ (ones * '"')) - ones;
	uint64_t backslash = (bytes ^ (ones * '\\')) - ones;
	return ((control | del_or_above | quote | backslash) & (ones * 0x80)) == 0;
}

/* Eight bytes at a time, since this is the inner loop of a long history. */
size_t json_plain_run(Str s)
{
	size_t n = 0;
	while (s.n - n >= 8 && all_eight_are_plain(s.p + n))
		n += 8;
	while (n < s.n && is_plain(s.p[n]))
		n++;
	return n;
}

bool json_is_blank(char c)
{
	return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

char json_escape_meaning(char letter)
{
	for (size_t i = 0; i < COUNT(short_escapes); i++)
		if (short_escapes[i].letter == letter)
			return short_escapes[i].meaning;
	return '\0';
}

/* Not with buf_fmt, which is several times slower: most scripts need this for every character. */
static void add_utf16_escape(Buf *out, uint32_t unit)
{
	static const char hex_digits[] = "0123456789abcdef";
	buf_add(out, S("\\u"));
	for (int shift = 12; shift >= 0; shift -= 4)
		buf_byte(out, hex_digits[(unit >> shift) & 0xF]);
}

static char escape_letter(char meaning)
{
	for (size_t i = 0; i < COUNT(short_escapes); i++)
		if (short_escapes[i].meaning == meaning)
			return short_escapes[i].letter;
	return '\0';
}

void json_add_escape(Buf *out, uint32_t character)
{
	if (character < 0x80 && escape_letter((char)character)) {
		buf_byte(out, '\\');
		buf_byte(out, escape_letter((char)character));
	} else if (character <= 0xFFFF) {
		add_utf16_escape(out, character);
	} else {
		add_utf16_escape(out, 0xD800 + ((character - 0x10000) >> 10));
		add_utf16_escape(out, 0xDC00 + (character & 0x3FF));
	}
}
