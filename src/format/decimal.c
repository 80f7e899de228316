#include "format/decimal.h"

/* sign * 0.DIGITS * 10^exponent. The digits neither start nor end with 0, and may hold a '.'. */
typedef struct {
	int sign;
	Str digits;
	int64_t exponent;
} Decimal;

static void decimal_read(Str text, Decimal *d)
{
	d->sign = str_eat(&text, "-") ? -1 : 1;
	d->exponent = 0;
	Str digits = str_take_until(&text, "eE");
	str_take(&text, 1);
	str_eat(&text, "+");
	if (text.n && !str_to_int(text, &d->exponent))
		d->exponent = *text.p == '-' ? INT64_MIN / 2 : INT64_MAX / 2;
	d->exponent += (int64_t)str_find(digits, S("."));
	for (; digits.n && char_in(*digits.p, "0."); digits.n--)
		d->exponent -= *digits.p++ == '0';
	while (digits.n && char_in(digits.p[digits.n - 1], "0."))
		digits.n--;
	d->digits = digits;
	if (!digits.n)
		d->exponent = d->sign = 0;
}

static char take_digit(Str *digits)
{
	str_eat(digits, ".");
	if (!digits->n)
		return '0';
	digits->n--;
	return *digits->p++;
}

int decimal_compare(Str x_text, Str y_text)
{
	Decimal x, y;
	decimal_read(x_text, &x);
	decimal_read(y_text, &y);
	if (x.sign != y.sign)
		return x.sign < y.sign ? -1 : 1;
	int64_t excess = x.exponent == y.exponent ? 0 : x.exponent < y.exponent ? -1 : 1;
	while (!excess && (x.digits.n || y.digits.n))
		excess = take_digit(&x.digits) - take_digit(&y.digits);
	return excess < 0 ? -x.sign : excess > 0 ? x.sign : 0;
}

bool decimal_is_whole(Str number)
{
	Decimal d;
	decimal_read(number, &d);
	return !d.sign || d.exponent >= (int64_t)d.digits.n - str_has(d.digits, ".");
}
