/* Indenting JSON to the byte as Python does, so that its transcripts and ours are alike. */
#include <string.h>

#include "base/utf8.h"
#include "json.h"
#include "json/characters.h"

static void new_line(JsonLayout *l)
{
	size_t n = 1 + 2 * l->depth;
	char *line = buf_reserve(&l->out, n);
	memset(line, ' ', n);
	line[0] = '\n';
	l->out.n += n;
}

/* The length of the start of a string's text that is printable ASCII, escapes included. */
static size_t ascii_run(Str s)
{
	size_t n = json_plain_run(s);
	while (n < s.n && s.p[n] == '\\') {
		n = MIN(n + 2, s.n);
		n += json_plain_run(str_skip(s, n));
	}
	return n;
}

/* Copies a string token, escaping what Python would have. Bytes that are not UTF-8 are kept. */
static void lay_out_string(Buf *out, Str *s, bool keep_unicode)
{
	buf_add(out, str_take(s, 1));
	for (;;) {
		size_t ascii = ascii_run(*s);
		if (ascii == s->n || s->p[ascii] == '"') {
			buf_add(out, str_take(s, ascii + 1));
			return;
		}
		buf_add(out, str_take(s, ascii));
		const char *start = s->p;
		uint32_t character;
		bool valid = utf8_next(s, &character);
		if (valid && !keep_unicode)
			json_add_escape(out, character);
		else
			buf_add(out, str_between(start, s->p));
	}
}

static void lay_out_token(JsonLayout *l, Str *text)
{
	char c = text->p[0];
	bool opens = c == '[' || c == '{';
	bool closes = c == ']' || c == '}';
	bool empty_container = closes && l->just_opened;
	if (closes)
		l->depth--;
	if ((closes || l->just_opened) && !empty_container)
		new_line(l);
	l->just_opened = opens;
	if (opens)
		l->depth++;
	if (c == '"') {
		lay_out_string(&l->out, text, l->keep_unicode);
		return;
	}
	buf_byte(&l->out, c);
	*text = str_skip(*text, 1);
	if (c == ':')
		buf_byte(&l->out, ' ');
	if (c == ',')
		new_line(l);
}

void json_lay_out(JsonLayout *l, Str *text, size_t enough)
{
	while (text->n && l->out.n < enough) {
		if (json_is_blank(text->p[0]))
			*text = str_skip(*text, 1);
		else
			lay_out_token(l, text);
	}
}

Str json_pretty(Arena *a, const Json *value)
{
	JsonLayout l = { .out = buf_new(a), .keep_unicode = true };
	Str compact = json_dump(a, value);
	json_lay_out(&l, &compact, SIZE_MAX);
	return buf_str(&l.out);
}
