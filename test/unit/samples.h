/* Ways to write a test's input. */
#ifndef SAMPLES_H
#define SAMPLES_H

#include "check.h"
#include "json.h"

static inline Str repeated(Arena *a, const char *part, size_t times)
{
	Buf out = buf_new(a);
	while (times--)
		buf_add_c(&out, part);
	return buf_str(&out);
}

/* Single quotes stand for double ones. */
static inline const char *quoted(Arena *a, const char *text)
{
	char *copy = str_z(a, str_c(text));
	for (char *p = copy; *p; p++)
		if (*p == '\'')
			*p = '"';
	return copy;
}

static inline Json *parse_quoted(Arena *a, const char *text)
{
	Json *value;
	CHECK_OK(json_parse(a, (Source){ S("test"), str_c(quoted(a, text)) }, &value));
	return value;
}

#endif
