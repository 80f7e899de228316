/* Dates, as seconds since 1970 in UTC. The calendar and the zones are the C library's. */
#ifndef BASE_DATE_H
#define BASE_DATE_H

#include "base/buf.h"

#define DATE_DAY 86400

int64_t date_now(void);
int64_t date_from(int year, int month, int day, int64_t second_of_day);

Str date_text(Arena *a, int64_t date);    /* "2031-05-17T09:30:00Z" */
bool date_parse(Str text, int64_t *date); /* That form, or its first ten characters. */
/* By strptime's format, in UTC. The whole text must fit, and the day must exist. */
bool date_read(Str text, const char *format, int64_t *date);

/* By strftime's format, in this machine's zone. What strftime does not know stays as written. */
Str date_format(Arena *a, int64_t date, Str format);

#endif
