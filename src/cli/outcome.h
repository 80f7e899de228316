/* How a command ended, and telling it: as the envelope, or in plain words. */
#ifndef CLI_OUTCOME_H
#define CLI_OUTCOME_H

#include "crew/kickoff.h"

typedef struct {
	bool as_envelope, exit_zero, truncated;
	bool result_shown; /* It was streamed to the terminal already. */
	int signal_number; /* That interrupted it. */
	int status;        /* For a verb that prints for itself, and has no fault to tell. */
	const Fault *fault;
	Str session_id;
	Str result; /* Left empty by a verb that prints for itself. */
	Str unsaved_reply;
	Str envelope;      /* Once a turn is saved: made beforehand, so that nothing can lose it. */
	size_t tool_calls; /* That had run before the fault. */
	const TaskResult *tasks;
	size_t task_count, row; /* Rows count from 1. */
	Usage usage;
} Outcome;

/* For the trace too. The first hides keys. */
void outcome_put_text(JsonWriter *w, const char *key, Str text);
void outcome_put_tokens(JsonWriter *w, const Usage *usage);

void outcome_of_kickoff(Outcome *outcome, const Kickoff *k);
Str outcome_envelope(Arena *a, const Outcome *outcome); /* With its newline. */
int outcome_print(Arena *a, const Outcome *outcome);    /* Gives the exit status. */
int outcome_print_exhausted(const Outcome *outcome);    /* The same with no memory to use. */

#endif
