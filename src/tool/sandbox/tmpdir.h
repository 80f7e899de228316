/* The sandbox's private temporary folder. It is removed even if we are killed. */
#ifndef TOOL_TMPDIR_H
#define TOOL_TMPDIR_H

#include "base/arena.h"

/*
 * Makes the folder if need be. It lasts while any process holds the descriptor that this gives,
 * which stays ours to close. -1 if this machine has nowhere to put it.
 */
int tmpdir_claim(Arena *a);
Str tmpdir_path(void); /* Real (allowed_paths.h), or empty while there is none. */
void tmpdir_remove(void);

#endif
