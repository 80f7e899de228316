/*
 * Landlock does not cover changes of mode, owner or time, and seccomp cannot see a path. So such
 * a call stops and is put to the warden, in the keeper's process, which opens the file itself and
 * makes the change on that descriptor if it lies where the sandbox may write. It also
 * keeps changes of limits and priority to the command's own processes.
 */
#ifndef TOOL_WARDEN_H
#define TOOL_WARDEN_H

#include "base/str.h"

bool warden_hears(uint32_t call, int landlock_abi);

/* Passes seccomp's descriptor of requests over a socket, from the program to its keeper. */
bool warden_hand_over(int socket, int requests);
int warden_take_over(int socket); /* -1 if none came. */

void warden_answer(int requests); /* One request, which is waiting. */

#endif
