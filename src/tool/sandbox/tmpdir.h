/* A run's private temporary folder in the sandbox. It is removed even if we are killed. */
#ifndef TOOL_TMPDIR_H
#define TOOL_TMPDIR_H

#include "base/run.h"

/*
 * Makes the folder if need be. It lasts while any process holds *claim, which stays ours to close.
 * That is -1 if this machine has nowhere to put the folder. The one fault is a FAULT_SHORTAGE.
 */
MUST_CHECK const Fault *tmpdir_claim(Arena *a, Run *run, int *claim);
Str tmpdir_path(const Run *run); /* Real (allowed_paths.h), or empty while there is none. */
void tmpdir_remove(Run *run);

#endif
