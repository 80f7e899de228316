/* The tools that need no shell. They stay within what reach.h allows. */
#ifndef TOOL_FILES_H
#define TOOL_FILES_H

#include "tools.h"

/* Atomically, and never outside the working folder, even through links. FAULT_TOOL. */
MUST_CHECK const Fault *files_write_inside(Arena *a, Str path, Str bytes, bool make_folders);

#endif
