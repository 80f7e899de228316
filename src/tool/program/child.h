/*
 * Other programs. Each starts with default signals, no key in its environment and no descriptor
 * of ours. It and what it starts die at child_kill, at the end of its run once released, or when we
 * do, however we die. Only a process that starts a session of its own escapes.
 */
#ifndef TOOL_CHILD_H
#define TOOL_CHILD_H

#include <sys/types.h>

#include "tool/program/supervisor.h"
#include "tools.h"

typedef struct {
	StrList argv;           /* A program without a slash is looked for on PATH. */
	StrList env;            /* NAME=VALUE, over our own environment. */
	Str folder;             /* Empty: ours. */
	const ToolUse *confine; /* The call whose sandbox binds it. NULL: none. */
	bool feed;              /* A pipe for its input, in place of /dev/null. */
	bool split;             /* A pipe for its errors, in place of sharing its output's. */
} ChildSpec;

typedef struct {
	int input, output, errors; /* Our ends, non-blocking; -1 where there is none. */
	pid_t pid;
	Supervisor supervisor; /* The rest is child.c's own. */
	bool ended;
	ProgramEnd end;
} Child;

/* FAULT_TOOL if the program cannot be run, saying why; or FAULT_SHORTAGE. */
MUST_CHECK const Fault *child_start(Arena *a, const ChildSpec *spec, Deadline deadline,
                                    Child *child);
bool child_has_ended(const Child *child); /* The program itself. It does not wait. */
/* Until the program itself has ended. The status is waitpid's. */
MUST_CHECK const Fault *child_wait(Arena *a, Child *child, Deadline deadline, int *status);
/* Kills it with all that it started, and closes our ends. It waits, cancelled or not. */
void child_kill(Child *child);
/* Closes our ends and lets what it started run on until child_kill_released. */
void child_release(Child *child, Run *run);
bool child_reap_released(Run *run); /* Those that have ended. False if there were none at all. */
void child_kill_released(Run *run);

Str child_find(Arena *a, Str program); /* Where it is on PATH, or empty. */

#endif
