/* Runs a pattern over lines, which may come in pieces, as an automaton built on demand. */
#ifndef TOOL_MATCHER_H
#define TOOL_MATCHER_H

#include "tool/file/pattern.h"

typedef struct Matcher Matcher;

Matcher *matcher_new(Arena *a, const Pattern *pattern);
void matcher_start_line(Matcher *m); /* Forgets the pieces of a line that was not ended. */
/*
 * Takes the next piece of a line, which must not split a character. On true, the line's first match
 * ends at offset *end, and the next piece is taken as a new line. Bad bytes are Windows-1252.
 */
bool matcher_feed(Matcher *m, Str piece, bool ends_line, size_t *end);

#endif
