/* Only the present matters here, and a zone file's last line is the rule for that. */
#include "base/zone.h"

#include "base/file.h"
#include "base/secret.h"

static int take_number(Str *s)
{
	return (int)(str_take_number(s, 10) % 1000);
}

/* "-3:30", in seconds. */
static int take_time(Str *s)
{
	int sign = str_eat(s, "-") ? -1 : 1, seconds = 0;
	str_eat(s, "+");
	for (int unit = 3600; unit && (unit == 3600 || str_eat(s, ":")); unit /= 60)
		seconds += unit * take_number(s);
	return sign * seconds;
}

/* "CET" or "<+03>". */
static void skip_name(Str *s)
{
	Str name;
	if (str_starts(*s, "<"))
		str_cut(*s, ">", &name, s);
	while (s->n && char_is_alpha(s->p[0]))
		*s = str_skip(*s, 1);
}

/* "M3.5.0/2": in March, the fifth or else the last Sunday, at 2:00 local time. */
static int64_t take_change(Str *s, int year)
{
	int field[3]; /* Month, week and weekday. */
	for (size_t i = 0; i < COUNT(field); i++) {
		str_eat(s, i ? "." : ",M");
		field[i] = take_number(s);
	}
	DateParts t;
	int64_t first = date_from(year, field[0], 1, 0);
	date_split(first, &t);
	int days = (field[2] - t.weekday + 7) % 7 + 7 * (field[1] - 1);
	date_split(first + (int64_t)days * DATE_DAY, &t);
	days -= t.month == field[0] ? 0 : 7;
	return first + (int64_t)days * DATE_DAY + (str_eat(s, "/") ? take_time(s) : 7200);
}

int zone_offset(Str rule, int64_t date)
{
	skip_name(&rule);
	int winter = -take_time(&rule);
	skip_name(&rule);
	int summer = str_starts(rule, ",") ? winter + 3600 : -take_time(&rule);
	if (!str_starts(rule, ",M"))
		return winter;
	DateParts t;
	date_split(date + winter, &t);
	int64_t start = take_change(&rule, t.year) - winter;
	int64_t end = take_change(&rule, t.year) - summer;
	/* In the south, summer spans the new year. */
	return (date >= start) ^ (date >= end) ^ (start > end) ? summer : winter;
}

int64_t zone_now(Arena *a)
{
	Str rule = env_get("TZ"), file;
	str_eat(&rule, ":");
	Str path = path_join(a, S("/usr/share/zoneinfo"), str_or(rule, S("/etc/localtime")));
	if (!file_read(a, path, MIB, &file))
		while (str_next(&file, '\n', &rule))
			;
	return date_now() + zone_offset(rule, date_now());
}
