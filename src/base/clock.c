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

int64_t date_now(void)
{
	return time(NULL);
}

int64_t date_from(int year, int month, int day, int64_t second_of_day)
{
	struct tm parts = { .tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day };
	return timegm(&parts) + second_of_day;
}

Str date_text(Arena *a, int64_t date)
{
	struct tm t = { 0 };
	gmtime_r(&(time_t){ date }, &t);
	return str_fmt(a, "%04d-%02d-%02dT%02d:%02d:%02dZ", t.tm_year + 1900, t.tm_mon + 1,
	               t.tm_mday, t.tm_hour, t.tm_min, t.tm_sec);
}

bool date_parse(Str text, int64_t *date)
{
	static const char form[] = "0000-00-00T00:00:00Z";
	int field[7] = { 0 }, *at = field;
	if (text.n != 10 && text.n != sizeof form - 1)
		return false;
	for (size_t i = 0; i < text.n; i++) {
		if (form[i] == '0' && char_is_digit(text.p[i]))
			*at = *at * 10 + text.p[i] - '0';
		else if (form[i] == text.p[i])
			at++;
		else
			return false;
	}
	*date = date_from(field[0], field[1], field[2], (field[3] * 60 + field[4]) * 60 + field[5]);
	Arena scratch = { 0 }; /* A date such as 31 April does not print as it was written. */
	bool real = str_eq(str_head(date_text(&scratch, *date), text.n), text);
	arena_free(&scratch);
	return real;
}

Str date_local(Arena *a, Str strftime_format)
{
	struct tm parts = { 0 };
	char text[256];
	localtime_r(&(time_t){ date_now() }, &parts);
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* strftime reads no further arguments. */
	size_t n = strftime(text, sizeof text, str_z(a, strftime_format), &parts);
	return str_copy(a, (Str){ text, n });
}
