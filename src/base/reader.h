/* A text file or pipe of any size, a line at a time, however an editor saved it. */
#ifndef BASE_READER_H
#define BASE_READER_H

#include "base/clock.h"
#include "base/fault.h"

typedef struct {
	Str path;
	int fd;
	size_t limit;
	bool regular, begun, ended;
	Buf held;
	size_t taken, searched; /* Of what is held. */
	Arena scratch;
} Reader;

/* "-" is standard input. `limit` is for one line; for UTF-16 and UTF-32, for the whole file. */
MUST_CHECK const Fault *reader_open(Arena *a, Str path, size_t limit, Reader *r);
/* The line is clean UTF-8, good until the next call. CR and LF each end one, so CRLF adds a blank.
 */
MUST_CHECK const Fault *reader_line(Arena *a, Reader *r, Deadline deadline, Str *line, bool *found);
void reader_rewind(Reader *r); /* Only if it is `regular`. */
void reader_close(Reader *r);

#endif
