/*
 * A supervisor is a process that stands between us and one program, and leads a session that holds
 * all the program's descendants. When its control socket to us closes, which even our SIGKILL
 * cannot prevent, it kills that session. It ends by itself once no descendant is left.
 *
 * It sends us a ProgramEnd. Any byte from us says that nobody reads the program's output any more.
 */
#ifndef TOOL_SUPERVISOR_H
#define TOOL_SUPERVISOR_H

#include <sys/types.h>

#include "tools.h"

typedef struct {
	pid_t pid; /* 0: none. */
	int control;
} Supervisor;

typedef struct {
	int status;    /* As waitpid gives it. */
	int left_none; /* No descendant lives on, so the supervisor is ending too. */
} ProgramEnd;

/* What the supervisor's own process holds. A descriptor is -1 where there is none. */
typedef struct {
	pid_t program; /* 0 once it has ended. */
	int control;
	int listener;       /* For the sandbox's requests: see seccomp_broker.h. */
	int output, errors; /* Emptied once nobody reads them, so that a writer gets no SIGPIPE. */
	Grants grants;      /* What the sandbox may change. */
} Supervised;

void supervisor_begin(void); /* In the new process, before it forks the program. */
_Noreturn void supervisor_serve(Supervised *supervised);

bool supervisor_has_ended(const Supervisor *supervisor); /* Or is about to. Does not wait. */
void supervisor_stop(Supervisor *supervisor);            /* Waits until its session is dead. */

#endif
