/* This machine's time zone, for telling a crew today's date. */
#ifndef BASE_ZONE_H
#define BASE_ZONE_H

#include "base/date.h"

/* By TZ or /etc/localtime, else UTC: the date whose UTC parts are the local ones. */
int64_t zone_now(Arena *a);
/* Seconds east of UTC at that date, by a POSIX rule such as "CET-1CEST,M3.5.0,M10.5.0/3". */
int zone_offset(Str rule, int64_t date);

#endif
