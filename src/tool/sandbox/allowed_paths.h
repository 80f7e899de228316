/*
 * Which paths tools may touch. A path is judged in its real form: absolute, and with no link, "."
 * or ".." in it. It is then opened without following links, so one that appears in between leads
 * nowhere. None of this needs /proc.
 */
#ifndef TOOL_ALLOWED_PATHS_H
#define TOOL_ALLOWED_PATHS_H

#include "tools.h"

typedef struct {
	Str path; /* Real, as it was when granted: a command cannot bend it with a link. */
	bool writable;
} Grant;

typedef LIST(Grant) Grants;

/* Notes --allow-read and --allow-write, and whether the working folder may be written. */
MUST_CHECK const Fault *allowed_paths_prepare(Arena *a, const ToolPolicy *policy);
Grants
allowed_paths_list(Arena *a); /* Those, the working folder and the private temporary folder. */
bool allowed_paths_include(Arena *a, Str real, bool write);

Str path_working_folder(Arena *a); /* The working folder. */
/* The path need not exist. */
MUST_CHECK const Fault *path_resolve(Arena *a, Str path, Str *real);
bool path_is_under(Str real, Str folder); /* Or is that folder. */
/* An O_PATH descriptor. With `make`, it is a folder, made if missing. On -1, see errno. */
int path_open_real(Arena *a, Str real, bool make);

#endif
