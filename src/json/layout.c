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

/* Copies a string token, escaping what Python would have. Bytes that are not UTF-8 are kept. */
static void lay_out_string(Buf *out, Str *s, bool keep_unicode)
{
	for (size_t n = 1;; n = 0) {
		while ((n += json_plain_run(str_skip(*s, n))) < s->n && s->p[n] == '\\')
			n += 2;
		bool ends = n >= s->n || s->p[n] == '"';
		buf_add(out, str_head(*s, n + ends));
		*s = str_skip(*s, n + ends);
		if (ends)
			return;
		const char *start = s->p;
		uint32_t character;
		if (utf8_next(s, &character) && !keep_unicode)
			json_add_escape(out, character);
		else
			buf_add(out, str_between(start, s->p));
	}
}

static void lay_out_token(JsonLayout *l, Str *text)
{
	char c = text->p[0];
	bool opens = c == '[' || c == '{', closes = c == ']' || c == '}';
	l->depth -= closes;
	if (closes != l->just_opened) /* So an empty container stays on one line. */
		new_line(l);
	l->just_opened = opens;
	l->depth += opens;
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
			*text = (Str){ text->p + 1, text->n - 1 };
		else
			lay_out_token(l, text);
	}
}

Str json_pretty(Arena *a, const Json *value)
{
	JsonLayout l = { .out.a = a, .keep_unicode = true };
	Str compact = json_dump(a, value);
	json_lay_out(&l, &compact, SIZE_MAX);
	return buf_str(&l.out);
}
