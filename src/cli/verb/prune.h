/* Clearing a sessions folder of what is old, while turns and runs may be at work in it. */
#ifndef CLI_PRUNE_H
#define CLI_PRUNE_H

#include "store.h"

typedef struct {
	size_t sessions, checkpoints, leftovers;
	size_t unreadable; /* Old enough, but kept: they may not be transcripts at all. */
} Pruned;

/* Removes what was last written at the date `before` or earlier, unless it is in use. */
MUST_CHECK const Fault *prune_folder(Arena *a, Str folder, int64_t before, Deadline deadline,
                                     Pruned *pruned);

#endif
