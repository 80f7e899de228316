/* Dates, as seconds since 1970 in UTC. */
#ifndef BASE_DATE_H
#define BASE_DATE_H

#include "base/buf.h"

#define DATE_DAY 86400

typedef struct {
	int year, month, day, hour, minute, second;
	int weekday, day_of_year; /* Sunday is 0; 1 January is 1. */
} DateParts;

int64_t date_now(void);
int64_t date_from(int year, int month, int day, int64_t second_of_day);
void date_split(int64_t date, DateParts *parts);
/* By strftime's %Y %y %m %d %e %j %H %I %M %S %p %B %b %A %a %F %T. "%-d" drops the padding. */
Str date_format(Arena *a, int64_t date, Str format);
Str date_text(Arena *a, int64_t date);    /* "2031-05-17T09:30:00Z" */
bool date_parse(Str text, int64_t *date); /* That form, or its first ten characters. */

#endif
