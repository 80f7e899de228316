/* A sessions folder as a whole: listing it, and pruning it while others may be at work in it. */
#ifndef CLI_SESSION_FOLDER_H
#define CLI_SESSION_FOLDER_H

#include "store.h"

typedef struct {
	size_t sessions, checkpoints, side_files;
	size_t unreadable; /* Old enough, but kept: they may not be transcripts at all. */
} Pruned;

/* A folder that does not exist has no names. */
MUST_CHECK const Fault *session_folder_list(Arena *a, Str folder, StrList *names);
Str session_folder_id_of(Str name); /* Empty unless the file's name is a transcript's. */

/* Removes what was last written at the date `before` or earlier, unless it is in use. */
MUST_CHECK const Fault *session_folder_prune(Arena *a, Str folder, int64_t before,
                                             Deadline deadline, Pruned *pruned);

#endif
