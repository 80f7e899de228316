/*
 * A supervisor is a process that stands between us and one program, and leads a session that holds
 * all the program's descendants. When its line to us goes dead, which even SIGKILL cannot
 * prevent, it kills that session. It ends by itself once nothing is left to keep.
 *
 * Down the line goes the program's wait status, an int. Up it, any byte says that nobody reads
 * the program's output any more.
 */
#ifndef TOOL_SUPERVISOR_H
#define TOOL_SUPERVISOR_H

#include <sys/types.h>

#include "tools.h"

typedef struct {
	pid_t pid; /* 0: none. */
	int line;
} Supervisor;

/* What the supervisor's own process holds. A descriptor is -1 where there is none. */
typedef struct {
	pid_t program;
	int line;
	int requests;  /* The sandbox's questions: see seccomp_broker.h. */
	int output[2]; /* Emptied once nobody reads them, so that a writer gets no SIGPIPE. */
	Grants grants; /* What the sandbox may change. */
} Supervised;

void supervisor_begin(void); /* In the new process, before it forks the program. */
_Noreturn void supervisor_serve(Supervised *supervised);

bool supervisor_has_ended(const Supervisor *supervisor); /* Or is about to. Does not wait. */
void supervisor_stop(Supervisor *supervisor);            /* Waits until its session is dead. */

#endif
