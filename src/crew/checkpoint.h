/*
 * Finished tasks, kept so that a run can be resumed: SESSIONS/runs/KEY.run, where the key stands
 * for the project's content and the inputs. Each line is one task's output, appended durably.
 */
#ifndef CREW_CHECKPOINT_H
#define CREW_CHECKPOINT_H

#include "crew/kickoff.h"

#define CHECKPOINT_FOLDER "runs"

typedef struct {
	Str path;
	int fd;             /* -1 if none are kept. */
	const Json **found; /* By task, when resuming. */
} Checkpoints;

/* Without k->resume, an earlier run's are discarded. */
MUST_CHECK const Fault *checkpoint_open(Arena *a, const Kickoff *k, const Json *inputs,
                                        Checkpoints *c);
/* An output counts only if it was made from this very context. */
bool checkpoint_find(const Checkpoints *c, size_t task, Str context, TaskResult *result);
MUST_CHECK const Fault *checkpoint_add(Arena *a, Checkpoints *c, size_t task, Str context,
                                       const TaskResult *result);
void checkpoint_close(Checkpoints *c);

#endif
