/* A sessions folder as a whole: listing it, and clearing it of what is old while turns and runs may
 * be at work in it. */
#ifndef CLI_SESSION_FOLDER_H
#define CLI_SESSION_FOLDER_H

#include "store.h"

typedef struct {
	size_t sessions, checkpoints, leftovers;
	size_t unreadable; /* Old enough, but kept: they may not be transcripts at all. */
} Pruned;

MUST_CHECK const Fault *session_folder_list(Arena *a, Str folder,
                                            StrList *names); /* None if it is absent. */
Str session_folder_id_of(Arena *a, Str name); /* Empty unless the file's name is a transcript's. */

/* Removes what was last written at the date `before` or earlier, unless it is in use. */
MUST_CHECK const Fault *session_folder_prune(Arena *a, Str folder, int64_t before,
                                             Deadline deadline, Pruned *pruned);

#endif
