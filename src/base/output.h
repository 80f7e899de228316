/*
 * Writing to whoever reads us: standard output and error, the terminal, a trace. A reader can be
 * slow or stuck, and the descriptor is shared, so it cannot be made non-blocking. What the reader
 * has no room for is queued, in order, and only a job that asks to wait for it does.
 *
 * The first error sticks: later bytes are dropped, and every flush fails with FAULT_STORE, until
 * output_try_again.
 */
#ifndef BASE_OUTPUT_H
#define BASE_OUTPUT_H

#include <sys/stat.h>

#include "base/clock.h"
#include "base/fault.h"

typedef struct {
	int fd;
	const char *name; /* For faults. */
	struct stat info;
	int error;
	bool is_cut;  /* The error left a file with part of a line. */
	bool stalled; /* output_finish has given the reader up, and it has taken nothing since. */
	bool complained; /* For its user: the error has been told. */
	Arena memory;
	Buf queue;
	size_t sent; /* Of the queue. */
} Output;

/* They are one Output if they lead to one pipe or terminal, which keeps their lines in order. */
extern Output *standard_output, *standard_error;

/* Once, at the start. A standard stream that is closed gets /dev/null. */
void output_open_standard(void);
/* For a pipe or terminal that a standard stream leads to as well, it gives that stream. */
Output *output_open(Arena *a, int fd, const char *name);

/* Never waits. If memory runs out, none of the bytes has been written. */
void output_add(Output *out, Str bytes);
/* Forgets the error of a regular file, whose disk may have room again. A cut line is ended. */
void output_try_again(Output *out);
MUST_CHECK const Fault *output_flush(Arena *a, Output *out, Deadline deadline);
/* For last words. After the deadline or a cancellation, the reader has one more second. */
MUST_CHECK const Fault *output_finish(Arena *a, Output *out, Deadline deadline);
/*
 * Adds and finishes in that one second, with no memory and no other job's turn. False: it failed.
 */
bool output_finish_now(Output *out, Str bytes);

#endif
