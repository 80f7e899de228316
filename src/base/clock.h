/* Deadlines on the monotonic clock, and dates. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include "base/buf.h"

typedef int64_t Deadline; /* Milliseconds, as clock_now gives them. */

#define DEADLINE_NEVER INT64_MAX
#define SECONDS(n) ((int64_t)(n)*1000)

int64_t clock_now(void);
Deadline deadline_in(int64_t ms, Deadline latest); /* Whichever comes first. */

/* Dates are seconds since 1970, UTC. */
int64_t date_now(void);
int64_t date_from(int year, int month, int day, int64_t second_of_day);
Str date_text(Arena *a, int64_t date);    /* "2031-05-17T09:30:00Z" */
bool date_parse(Str text, int64_t *date); /* That form, or its first ten characters. */
/* In this machine's time zone, by strftime's %Y %y %m %d %e %j %H %I %M %S %p %B %b %A %a %Z %F %T.
 */
Str date_local(Arena *a, int64_t date, Str format);

#endif
