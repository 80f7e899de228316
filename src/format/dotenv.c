#include "format/dotenv.h"

#include <string.h>

#include "format/index.h"

#define NO_BREAK_SPACE "\xC2\xA0"

static bool take_blanks(Str *s)
{
	size_t before = s->n;
	while (s->n && s->p[0] != '\n' && char_is_space(s->p[0]))
		str_take(s, 1);
	return s->n < before;
}

/* At the opening quote. Takes nothing unless it is closed. */
static bool take_quoted(Arena *a, Str *s, Str *value)
{
	static const char letters[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";
	Buf out = buf_new(a);
	for (size_t i = 1; i < s->n; i++) {
		char c = s->p[i];
		if (c == s->p[0]) {
			*value = buf_str(&out);
			str_take(s, i + 1);
			return true;
		}
		if (c == '\\' && i + 1 < s->n &&
		    char_in(s->p[i + 1], s->p[0] == '"' ? letters : "\\'"))
			c = meanings[strchr(letters, s->p[++i]) - letters];
		buf_byte(&out, c);
	}
	return false;
}

/* After the '='. A '#' starts a comment only after white space. */
static bool take_value(Arena *a, Str *s, Str *value)
{
	take_blanks(s);
	if (s->n && char_in(s->p[0], "'\""))
		return take_quoted(a, s, value);
	Str line = str_take_until(s, "\n");
	size_t n = 0;
	while (n < line.n && !(line.p[n] == '#' && char_is_space((line.p + n)[-1])))
		n++;
	*value = str_trim(str_head(line, n));
	return true;
}

/* Leaves *name empty for a line that sets nothing, and *value for a name alone. */
static bool take_binding(Arena *a, Str *s, Str *name, Str *value)
{
	take_blanks(s);
	Str rest = *s;
	if (str_eat(&rest, "export") && take_blanks(&rest))
		*s = rest;
	if (str_eat(s, "'")) {
		*name = str_take_until(s, "'\n");
		if (!str_eat(s, "'"))
			return false;
	} else {
		*name = str_take_until(s, "=# \t\n");
	}
	take_blanks(s);
	if (str_eat(s, "=") && !(name->n && take_value(a, s, value)))
		return false;
	take_blanks(s);
	return !s->n || char_in(s->p[0], "#\n");
}

/* False if it uses a name that no earlier line sets and that has no default. */
static bool expand(Buf *out, Str text, Index *known, size_t most)
{
	while (text.n && out->n <= most) {
		buf_add(out, str_take(&text, str_find(text, S("${"))));
		if (!str_eat(&text, "${"))
			break;
		const char *start = text.p - 2;
		Str name = str_take_until(&text, ":}"), fallback = { 0 };
		if (str_eat(&text, ":-"))
			fallback = str_take_until(&text, "}");
		const Json *earlier = index_get(known, name);
		if (!str_eat(&text, "}"))
			buf_add(out, str_between(start, text.p));
		else if (earlier || fallback.p)
			buf_add(out, earlier ? earlier->text : fallback);
		else
			return false;
	}
	return true;
}

/* To python-dotenv a no-break space is white space, and no key, URL or model holds one. */
static Str with_plain_spaces(Arena *a, Str text)
{
	Buf out = buf_new(a);
	while (text.n) {
		buf_add(&out, str_take(&text, str_find(text, S(NO_BREAK_SPACE))));
		if (str_eat(&text, NO_BREAK_SPACE))
			buf_byte(&out, ' ');
	}
	return buf_str(&out);
}

const Fault *dotenv_parse(Arena *a, Source source, Json **values, Str *warning)
{
	Index *known = NULL;
	source.text = with_plain_spaces(a, source.text);
	size_t room = source.text.n + DOTENV_MAX_EXPANDED;
	*values = json_object(a);
	*warning = S("");
	for (Str rest = source.text, skipped; rest.n; str_next(&rest, '\n', &skipped)) {
		const char *start = rest.p, *problem = NULL;
		Str name = { 0 }, value = { 0 };
		Buf expanded = buf_new(a);
		if (!take_binding(a, &rest, &name, &value))
			problem = "it is not NAME=VALUE";
		else if (!expand(&expanded, value, known, room))
			problem = "${NAME} can only name an earlier line";
		if (expanded.n > room)
			return fault_limit(a, source.path, DOTENV_MAX_EXPANDED);
		room -= expanded.n;
		if (problem && !warning->n)
			*warning = str_fmt(a, "%.*s:%zu: line ignored: %s", FMT(source.path),
			                   source_line(source, start), problem);
		if (!problem && name.n) {
			Json *binding = json_new(a, JSON_STRING, buf_str(&expanded));
			json_append(*values, name, binding);
			*index_slot(a, &known, name) = binding;
		}
	}
	return NULL;
}
