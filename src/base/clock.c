/* The monotonic clock, and arithmetic on deadlines. */
#include "base/clock.h"

#include <time.h>

int64_t clock_now(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return SECONDS(now.tv_sec) + now.tv_nsec / 1000000;
}

Deadline deadline_in(int64_t ms, Deadline latest)
{
	int64_t now = clock_now();
	if (ms < latest.at - now)
		latest.at = now + ms;
	return latest;
}

int64_t deadline_left(Deadline deadline)
{
	int64_t left = deadline.at - clock_now();
	return MAX(left, 0);
}

bool deadline_passed(Deadline deadline)
{
	return clock_now() >= deadline.at;
}

bool deadline_is_set(Deadline deadline)
{
	return deadline.at != DEADLINE_NEVER.at;
}

const char *deadline_cancelled_by(Deadline deadline)
{
	for (const Cancellation *c = deadline.cancellation; c; c = c->parent)
		if (c->by)
			return c->by;
	return NULL;
}
