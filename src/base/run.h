/*
 * One turn, row or request, and all that must end with it. Runs share a process and its jobs, but
 * none of this, so one can be cancelled or fail while the others go on.
 */
#ifndef BASE_RUN_H
#define BASE_RUN_H

#include "base/clock.h"
#include "base/event.h"

typedef struct Run Run;

/* A fault means that the event went unrecorded. It may wait, but only until the run's deadline. */
typedef const Fault *Notify(Arena *a, void *context, const Run *run, const Event *event);

typedef struct Observer {
	Notify *notify;
	void *context;
	const struct Observer *next;
} Observer;

/* It must not move once it has begun. If it may have called tools, end it with tools_end_run. */
struct Run {
	Str id;            /* The session's, in the envelope and the trace. */
	size_t row;        /* Its number in a batch, from 1; or 0. */
	Deadline deadline; /* Every wait of the run counts from it, and so hears `cancellation`. */
	Cancellation cancellation;
	const Observer *observers;
	size_t tool_calls; /* That have started. */
	bool is_read_live; /* Its answer is read as it comes, so routes are asked to stream. */

	/* What its tools leave behind. */
	struct Leftover *children; /* Commands whose background processes may live on: child.c. */
	struct TmpDir *tmpdir;     /* The sandbox's temporary folder: tmpdir.c. */
	Arena memory;              /* Holds those two. */
};

/* Cancelling `within` cancels the run too. The observers are often those of a larger run. */
void run_begin(Run *run, Str id, Deadline within, const Observer *observers);
/* Its waits fail from now on with "interrupted by WHO". */
void run_cancel(Run *run, const char *who);

void run_observe(Arena *a, Run *run, Notify *notify, void *context);
/* For what must not happen without leaving proof: a request, or a call of a tool. */
MUST_CHECK const Fault *run_record(Arena *a, const Run *run, const Event *event);
/* Likewise, for an observer that passes the event on to others. */
MUST_CHECK const Fault *run_tell(Arena *a, const Run *run, const Observer *observers,
                                 const Event *event);
void run_report(const Run *run, const Event *event);
PRINTF(2) void run_note(const Run *run, const char *format, ...);
PRINTF(2) void run_warn(const Run *run, const char *format, ...);

#endif
