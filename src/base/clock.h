/*
 * When to stop waiting. A deadline is a time on the monotonic clock together with a cancellation,
 * so whatever is handed a deadline can also be told to give up early.
 */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include "base/buf.h"

typedef struct Cancellation {
	const char *volatile by;           /* Who asked for it, such as "SIGINT"; or NULL. */
	const struct Cancellation *parent; /* Cancelling that cancels this too. May be NULL. */
} Cancellation;

typedef struct {
	int64_t at;                       /* Milliseconds, as clock_now gives them. */
	const Cancellation *cancellation; /* NULL: only the time ends the wait. */
} Deadline;

/* Nothing ends it. Cleaning up, which must go on after a cancellation, counts from this. */
#define DEADLINE_NEVER ((Deadline){ .at = INT64_MAX })
#define SECONDS(n) ((int64_t)(n)*1000)

int64_t clock_now(void);

/* In `ms` from now, but no later than `latest`, and cancelled with it. */
Deadline deadline_in(int64_t ms, Deadline latest);
int64_t deadline_left(Deadline deadline); /* Milliseconds; never below 0. */
bool deadline_passed(Deadline deadline);
bool deadline_is_set(Deadline deadline);              /* Has it a time at all? */
const char *deadline_cancelled_by(Deadline deadline); /* NULL unless it is cancelled. */

#endif
