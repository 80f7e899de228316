/* The operator's record of what ran: a line of JSON for each event, with its run's id. */
#ifndef ENGINE_TRACE_H
#define ENGINE_TRACE_H

#include "base/output.h"
#include "base/run.h"

/* Any number of runs can share one. It starts cleared, and must not move. */
typedef struct {
	Output *file; /* Or NULL. */
	bool verbose; /* The lines go to standard error too. */
} Trace;

MUST_CHECK const Fault *trace_open(Arena *a, Trace *trace, Str path); /* For appending. */
Notify trace_notify;                                                  /* Its context is a Trace. */

#endif
