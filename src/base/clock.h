/* Deadlines on the monotonic clock. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include "base/buf.h"

typedef int64_t Deadline; /* Milliseconds, as clock_now gives them. */

#define DEADLINE_NEVER INT64_MAX
#define SECONDS(n) ((int64_t)(n)*1000)

int64_t clock_now(void);
Deadline deadline_in(int64_t ms, Deadline latest); /* Whichever comes first. */

#endif
