/* The seccomp filter, which closes what Landlock leaves open. */
#ifndef TOOL_SECCOMP_FILTER_H
#define TOOL_SECCOMP_FILTER_H

#include "base/fault.h"

/*
 * Binds this process. The broker reads its requests from *listener. A process can have one
 * listener only; under another's, it is -1 and those calls fail.
 */
MUST_CHECK const Fault *seccomp_filter_install(Arena *a, int landlock_abi, bool allow_net,
                                               int *listener);

#endif
