/* Command tools: any program, described by a small JSON file. No shell is involved. */
#ifndef TOOL_COMMAND_H
#define TOOL_COMMAND_H

#include "tools.h"

MUST_CHECK const Fault *command_add(Arena *a, Toolset *set, Str file, Deadline deadline);

#endif
