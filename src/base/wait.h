/*
 * Every wait in the program, over one poll. Jobs that run side by side (jobs.h) take turns only
 * inside these calls, so the code between two waits has all data to itself.
 *
 * A wait fails with FAULT_TIMEOUT at its deadline, and with FAULT_INTERRUPTED once SIGINT,
 * SIGTERM or SIGHUP has come.
 */
#ifndef BASE_WAIT_H
#define BASE_WAIT_H

#include <poll.h>

#include "base/clock.h"
#include "base/fault.h"
#include "base/fiber.h"

MUST_CHECK const Fault *wait_poll(Arena *a, struct pollfd *fds, size_t count, Deadline deadline);
MUST_CHECK const Fault *wait_fd(Arena *a, int fd, short events, Deadline deadline);
MUST_CHECK const Fault *wait_sleep(Arena *a, int64_t ms, Deadline deadline);
/* Until another job clears *busy. Setting it straight afterwards makes a lock. */
MUST_CHECK const Fault *wait_while(Arena *a, const bool *busy, Deadline deadline);
/* Does not wait: for loops that could otherwise outrun a deadline or a signal. */
MUST_CHECK const Fault *wait_check(Arena *a, Deadline deadline);

/* If set, runs whenever all jobs wait, and says when it should run again. It must not wait. */
extern Deadline (*wait_idle)(void);

void wait_catch_signals(void); /* Once, at the start. It also ignores SIGPIPE and SIGXFSZ. */
int wait_signal(void);         /* The signal that came, or 0. */
void wait_forget_signal(void); /* Lets waits work again, for the next turn or for cleaning up. */

/* For jobs.c, process.c, and waits on descriptors and a flag at once. */
typedef struct Waiter {
	Fiber *fiber;
	struct pollfd *fds;
	size_t count;
	const bool *busy;
	Deadline deadline;
	bool ignores_signals, ready; /* A ignores_signals waiter ignores signals. */
	struct Waiter *next;
} Waiter;

void wait_enqueue(Waiter *waiter);
void wait_yield(void);      /* Runs other fibers until a waiter of this one is due. */
void wait_after_fork(void); /* Forgets the other fibers, and restores the default signals. */

#endif
