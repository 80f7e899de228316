/* One run of a crew: its tasks in order, each with its context, async ones side by side. */
#ifndef CREW_KICKOFF_H
#define CREW_KICKOFF_H

#include "crew/crew.h"

typedef struct {
	Str name, agent, output;
	Usage usage;
	bool resumed, truncated;
	const Fault *fault;
} TaskResult;

typedef struct {
	const Crew *crew;
	Run *run;
	Meter meter;
	History *history; /* A session's, given to each task; or NULL. */
	Str checkpoints;  /* The sessions folder; empty to keep none. */
	bool resume;

	/* What kickoff_run fills in. */
	Project project;     /* With its inputs filled in. */
	TaskResult *results; /* One for each task, also after a fault. */
	const TaskResult *last;
} Kickoff;

MUST_CHECK const Fault *kickoff_run(Arena *a, Kickoff *k, const Json *inputs);

#endif
