/* What JSONC adds is blanked in a copy, which leaves strict JSON with everything in its place. */
#include "format/jsonc.h"

static size_t string_length(Str s)
{
	size_t n = 1;
	while (n < s.n && s.p[n] != '"')
		n += s.p[n] == '\\' ? 2 : 1;
	return n + 1;
}

/* Of the comment that starts the text: 0 if none does, and more than the text if it never ends. */
static size_t comment_length(Str s)
{
	if (str_starts(s, "//"))
		return str_find(s, S("\n"));
	return str_eat(&s, "/*") ? str_find(s, S("*/")) + 4 : 0;
}

/* Gives the offset of a comment that never ends, or n. */
static size_t blank_extras(char *text, size_t n)
{
	char last = '[', *comma = NULL;
	for (size_t i = 0; i < n;) {
		Str rest = { text + i, n - i };
		char c = text[i];
		size_t comment = c == '/' ? comment_length(rest) : 0;
		if (comment > rest.n)
			return i;
		if (comment || char_is_space(c)) {
			for (i += !comment; comment; comment--, i++)
				text[i] = text[i] == '\n' ? '\n' : ' ';
			continue;
		}
		if (comma && char_in(c, "]}"))
			*comma = ' ';
		comma = c == ',' && !char_in(last, "[{") ? text + i : NULL;
		last = c;
		i += c == '"' ? string_length(rest) : 1;
	}
	return n;
}

static void point_back(const char **p, Str copy, Str original)
{
	size_t offset = (size_t)((uintptr_t)*p - (uintptr_t)copy.p);
	if (offset < copy.n)
		*p = original.p + offset;
}

static void point_all_back(Json *value, Str copy, Str original)
{
	for (; value; value = value->next) {
		point_back(&value->at, copy, original);
		point_back(&value->key.p, copy, original);
		point_all_back(value->first, copy, original);
	}
}

const Fault *jsonc_parse(Arena *a, Source source, Json **value)
{
	char *copy = str_z(a, source.text);
	Source strict = { source.path, { copy, source.text.n } };
	size_t end = blank_extras(copy, source.text.n);
	*value = NULL;
	if (end < source.text.n)
		return fault_at(a, source, source.text.p + end, "this comment never ends");
	TRY(json_parse(a, strict, value));
	point_all_back(*value, strict.text, source.text);
	return NULL;
}
