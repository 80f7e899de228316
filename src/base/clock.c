#include "base/clock.h"

#include <string.h>
#include <time.h>

#define DAY 86400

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

/* Years are counted from March, which puts the leap day last. */
int64_t date_from(int year, int month, int day, int64_t second_of_day)
{
	int64_t y = year - (month < 3), m = (month + 9) % 12;
	int64_t days = y * 365 + y / 4 - y / 100 + y / 400 + (m * 153 + 2) / 5 + day - 719469;
	return days * DAY + second_of_day;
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

static Str nth_word(Str words, int n)
{
	Str word = words;
	while (n-- >= 0)
		str_next(&words, ' ', &word);
	return word;
}

/* False if the letter is none of ours. */
static bool add_field(Buf *out, const struct tm *t, char letter, bool padded)
{
	static const char numeric[] = "YymdeHIMSj";
	const int numbers[] = { t->tm_year + 1900,
		                t->tm_year % 100,
		                t->tm_mon + 1,
		                t->tm_mday,
		                t->tm_mday,
		                t->tm_hour,
		                (t->tm_hour + 11) % 12 + 1,
		                t->tm_min,
		                t->tm_sec,
		                t->tm_yday + 1 };
	Str name =
		char_in(letter, "Bb")
			? nth_word(
				  S("January February March April May June July August September October November December"),
				  t->tm_mon)
			: nth_word(S("Sunday Monday Tuesday Wednesday Thursday Friday Saturday"),
	                           t->tm_wday);
	if (char_in(letter, numeric))
		buf_fmt(out, letter == 'e' ? "%*d" : "%0*d",
		        !padded         ? 0
		        : letter == 'j' ? 3
		                        : 2,
		        numbers[strchr(numeric, letter) - numeric]);
	else if (char_in(letter, "BAba"))
		buf_add(out, char_in(letter, "ba") ? str_head(name, 3) : name);
	else if (char_in(letter, "pZ%"))
		buf_add_c(out, letter == 'Z'     ? t->tm_zone
		               : letter == '%'   ? "%"
		               : t->tm_hour < 12 ? "AM"
		                                 : "PM");
	else
		return false;
	return true;
}

static void add_date(Buf *out, const struct tm *t, Str format)
{
	while (format.n) {
		Str rest = format;
		bool padded = !str_eat(&rest, "%-");
		bool field = (!padded || str_eat(&rest, "%")) && rest.n;
		if (field && char_in(rest.p[0], "FT"))
			add_date(out, t, rest.p[0] == 'F' ? S("%Y-%m-%d") : S("%H:%M:%S"));
		else if (!field || !add_field(out, t, rest.p[0], padded))
			buf_byte(out, (rest = format).p[0]);
		format = str_skip(rest, 1);
	}
}

Str date_local(Arena *a, int64_t date, Str format)
{
	struct tm parts = { 0 };
	Buf out = { .a = a };
	localtime_r(&(time_t){ date }, &parts);
	add_date(&out, &parts, format);
	return buf_str(&out);
}
