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
	return ms < latest - now ? now + ms : latest;
}
