/* The half of the YAML reader that knows characters: white space and scalars. For yaml.c only. */
#ifndef FORMAT_YAML_SCALAR_H
#define FORMAT_YAML_SCALAR_H

#include "format/index.h"
#include "json.h"

typedef struct {
	Arena *a;
	Source source;
	const char *p, *end;
	const char *line, *first; /* The start of p's line, and the first thing on it. */
	int flow, depth;          /* Open brackets; open collections. */
	Index *anchors;
	size_t aliased;
	const Fault *fault;
} Yaml;

/* The first refusal sticks, and moves to the end of the text, where every loop stops. */
void yaml_refuse(Yaml *y, const char *at, const char *why);
void yaml_refuse_here(Yaml *y, const char *why);

char yaml_peek(const Yaml *y); /* 0 at the end. */
bool yaml_at(const Yaml *y, const char *any_of);
bool yaml_at_sign(const Yaml *y, char sign); /* That character, then white space. */
bool yaml_at_boundary(const Yaml *y);        /* The end of the text, "---" or "...". */
ptrdiff_t yaml_column(const Yaml *y);
void yaml_skip_blanks(Yaml *y); /* Within the line. */
void yaml_skip(Yaml *y);        /* White space and comments, to the next thing. */

/* `indent` is the column of the block collection that holds the scalar, or -1. */
Json *yaml_plain(Yaml *y, ptrdiff_t indent);
Json *yaml_quoted(Yaml *y);
Json *yaml_block(Yaml *y, ptrdiff_t indent);
Json *yaml_value(Yaml *y, JsonKind kind, Str text, const char *at);

/* Makes a plain scalar the null, boolean or number that it spells. False: JSON cannot hold it. */
bool yaml_resolve(Arena *a, Json *scalar);

#endif
