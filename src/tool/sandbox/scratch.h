/* The sandbox's private temporary folder. It is removed even if we are killed. */
#ifndef TOOL_SCRATCH_H
#define TOOL_SCRATCH_H

#include "base/arena.h"

/*
 * Makes the folder if need be. It lasts while any process holds the descriptor that this gives,
 * which stays ours to close. -1 if this machine has nowhere to put it.
 */
int scratch_claim(Arena *a);
Str scratch_path(void); /* Real (reach.h), or empty while there is none. */
void scratch_remove(void);

#endif
