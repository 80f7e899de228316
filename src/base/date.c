#include "base/date.h"

#include <string.h>
#include <time.h>

#define MONTHS \
	"January February March April May June July August September October November December"
#define WEEKDAYS "Sunday Monday Tuesday Wednesday Thursday Friday Saturday"

int64_t date_now(void)
{
	return time(NULL);
}

/* Years are counted from March, which puts the leap day last. */
int64_t date_from(int year, int month, int day, int64_t second_of_day)
{
	int y = year - (month < 3), m = (month + 9) % 12;
	int days = y * 365 + y / 4 - y / 100 + y / 400 + (m * 153 + 2) / 5 + day - 719469;
	return (int64_t)days * DATE_DAY + second_of_day;
}

void date_split(int64_t date, DateParts *t)
{
	*t = (DateParts){ .year = 1972 + (int)(date / 31556952), .month = 12 }; /* Too late. */
	while (date_from(t->year, 1, 1, 0) > date)
		t->year--;
	while (date_from(t->year, t->month, 1, 0) > date)
		t->month--;
	int seconds = (int)(date - date_from(t->year, t->month, 1, 0));
	t->day = seconds / DATE_DAY + 1;
	t->hour = seconds / 3600 % 24;
	t->minute = seconds / 60 % 60;
	t->second = seconds % 60;
	t->weekday = (int)((date - date_from(1, 1, 0, 0)) / DATE_DAY % 7);
	t->day_of_year = (int)((date - date_from(t->year, 1, 0, 0)) / DATE_DAY);
}

static Str nth_word(Str words, int n)
{
	Str word = words;
	while (n-- >= 0)
		str_next(&words, ' ', &word);
	return word;
}

/* False if the letter is none of ours. */
static bool add_field(Buf *out, const DateParts *t, char letter, bool padded)
{
	static const char numeric[] = "YmdeHMSjyI";
	const int numbers[] = {
		t->year,   t->month,  t->day,         t->day,        t->hour,
		t->minute, t->second, t->day_of_year, t->year % 100, (t->hour + 11) % 12 + 1
	};
	int width = letter == 'j' ? 3 : 2;
	bool month = char_lower(letter) == 'b';
	Str name = month ? nth_word(S(MONTHS), t->month - 1) : nth_word(S(WEEKDAYS), t->weekday);
	if (char_in(letter, numeric))
		buf_fmt(out, letter == 'e' ? "%*d" : "%0*d", padded * width,
		        numbers[strchr(numeric, letter) - numeric]);
	else if (char_in(letter, "BAba"))
		buf_add(out, char_in(letter, "ba") ? str_head(name, 3) : name);
	else if (letter == 'p')
		buf_add_c(out, t->hour < 12 ? "AM" : "PM");
	else if (letter == '%')
		buf_byte(out, '%');
	else
		return false;
	return true;
}

Str date_format(Arena *a, int64_t date, Str format)
{
	DateParts t;
	Buf out = buf_new(a);
	date_split(date, &t);
	for (Str rest = format; format.n; rest = format = str_skip(rest, 1)) {
		bool padded = !str_eat(&rest, "%-");
		bool field = (!padded || str_eat(&rest, "%")) && rest.n;
		if (field && char_in(rest.p[0], "FT")) {
			buf_add(&out,
			        date_format(a, date,
			                    rest.p[0] == 'F' ? S("%Y-%m-%d") : S("%H:%M:%S")));
		} else if (!field || !add_field(&out, &t, rest.p[0], padded)) {
			buf_byte(&out, format.p[0]);
			rest = format;
		}
	}
	return buf_str(&out);
}

Str date_text(Arena *a, int64_t date)
{
	return date_format(a, date, S("%FT%TZ"));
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
