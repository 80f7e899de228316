/* A file of any size, line by line, in constant memory and however an editor saved it. */
#ifndef TOOL_LINES_H
#define TOOL_LINES_H

#include "base/clock.h"
#include "base/utf8.h"

/* `Lines lines = { .fd = fd, .deadline = deadline, .text.a = a };` */
typedef struct {
	int fd;
	Deadline deadline;
	Buf text;
	/* What lines_next found. A long line comes in pieces that split no character or key. */
	Str piece;   /* With no line end. Not checked to be UTF-8. */
	size_t lead; /* So many bytes of the same line still lie in memory before the piece. */
	int64_t number;
	bool ends_line, has_line_end;
	int error; /* Why the lines stopped early: an errno, or ETIMEDOUT. */
	/* lines.c's own. */
	Encoding encoding;
	size_t taken;
	char separator;
	bool exhausted;
} Lines;

bool lines_next(Lines *lines);
/* Passes over all but the last `keep` bytes, and says how many. Line numbers are then unknown. */
int64_t lines_skip_to_end(Lines *lines, int64_t keep);

#endif
