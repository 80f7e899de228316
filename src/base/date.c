/* Counted strings and 64-bit seconds on one side, <time.h> on the other. */
#include "base/date.h"

#include <string.h>
#include <time.h>

#define LONGEST_DATE 63

int64_t date_now(void)
{
	return time(NULL);
}

int64_t date_from(int year, int month, int day, int64_t second_of_day)
{
	struct tm midnight = { .tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day };
	return timegm(&midnight) + second_of_day;
}

/* Not by strftime, which would bring the time zones into crew-engine. */
Str date_text(Arena *a, int64_t date)
{
	time_t seconds = (time_t)date;
	struct tm t = { 0 };
	gmtime_r(&seconds, &t);
	return str_fmt(a, "%04d-%02d-%02dT%02d:%02d:%02dZ", t.tm_year + 1900, t.tm_mon + 1,
	               t.tm_mday, t.tm_hour, t.tm_min, t.tm_sec);
}

bool date_read(Str text, const char *format, int64_t *date)
{
	char copy[LONGEST_DATE + 1] = { 0 };
	struct tm t = { 0 };
	if (!text.n || text.n > LONGEST_DATE)
		return false;
	memcpy(copy, text.p, text.n);
	if (strptime(copy, format, &t) != copy + text.n)
		return false;
	int day_written = t.tm_mday;
	*date = timegm(&t);
	return t.tm_mday == day_written; /* timegm turns 31 April into 1 May. */
}

bool date_parse(Str text, int64_t *date)
{
	/* The lengths rule out "31-5-17", which strptime would take for the year 31. */
	if (text.n == strlen("2031-05-17"))
		return date_read(text, "%Y-%m-%d", date);
	return text.n == strlen("2031-05-17T09:30:00Z") &&
	       date_read(text, "%Y-%m-%dT%H:%M:%SZ", date);
}

/* One conversion at a time, since musl gives up a whole format for one that it does not know. */
Str date_format(Arena *a, int64_t date, Str format)
{
	time_t seconds = (time_t)date;
	struct tm t = { 0 };
	tzset();
	localtime_r(&seconds, &t);
	Buf out = buf_new(a);
	while (format.n) {
		buf_add(&out, str_take_until(&format, "%"));
		Str after_flags = str_skip(format, 1);
		size_t flags = str_take_while(&after_flags, "-_0EO").n;
		Str conversion = str_take(&format, 1 + flags + 1);
		char text[LONGEST_DATE + 1];
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* The project chose it. */
		size_t length = strftime(text, sizeof text, str_z(a, conversion), &t);
#pragma GCC diagnostic pop
		buf_add(&out, str_or((Str){ text, length }, conversion));
	}
	return buf_str(&out);
}
