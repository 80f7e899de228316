/* One use of the command, from its options to its last words and its exit status. */
#ifndef CLI_INVOCATION_H
#define CLI_INVOCATION_H

#include "cli/options.h"
#include "engine/envelope.h"
#include "engine/trace.h"

typedef struct {
	Options *options;
	int64_t timeout_ms; /* 0: none. */
	Run run;
	Trace trace;
	Outcome outcome; /* A verb that prints for itself leaves the result empty. */
	bool as_envelope;
	bool result_shown; /* It is on its way to standard output already. */
	int status;        /* The exit status, if there is no fault to tell. */
} Invocation;

/* Begins the run. Its deadline counts from now, and a signal cancels it. */
void invocation_begin(Invocation *inv, int64_t timeout_ms, const Observer *observers);
/* Names --timeout in a fault that it caused. */
const Fault *invocation_blame_timeout(Arena *a, const Invocation *inv, const Fault *f);

/* Ends the run, prints the outcome, and gives the exit status. */
int invocation_conclude(Arena *a, Invocation *inv);
int invocation_conclude_out_of_memory(const Invocation *inv);

#endif
