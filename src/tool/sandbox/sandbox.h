/* The kernel's sandbox: Landlock for paths, seccomp for the rest. See docs/security.md. */
#ifndef TOOL_SANDBOX_H
#define TOOL_SANDBOX_H

#include "tools.h"

MUST_CHECK const Fault *sandbox_check(Arena *a); /* FAULT_CONFIG, with why, if it cannot be had. */
/* What this kernel can enforce, in a line. The fault is sandbox_check's. */
MUST_CHECK const Fault *sandbox_describe(Arena *a, Str *words);

/*
 * Binds this process and its descendants for good, as it is about to run `program`. Its supervisor
 * waits for seccomp's listener at the other end of the socket `handover`.
 */
MUST_CHECK const Fault *sandbox_enter(Arena *a, const ToolUse *use, Str program, int handover);
/* Binds a process that only runs a file tool of ours. */
MUST_CHECK const Fault *sandbox_enter_for_files(Arena *a, const Grants *grants);

#endif
