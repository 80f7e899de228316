/*
 * Landlock does not cover changes of mode, owner or time, and seccomp cannot see a path. So such
 * a call stops and is put to the broker, in the supervisor's process, which opens the file itself
 * and makes the change on that descriptor if it lies where the sandbox may write. It also keeps
 * changes of limits and priority to the command's own processes.
 */
#ifndef TOOL_SECCOMP_BROKER_H
#define TOOL_SECCOMP_BROKER_H

#include "tools.h"

bool seccomp_broker_handles(uint32_t call, int landlock_abi);
/* Answers the one request that is waiting on seccomp's listener. */
void seccomp_broker_answer(int listener, const Grants *grants);

#endif
