#include "format/decimal.h"

/* sign * 0.DIGITS * 10^exponent. The digits neither start nor end with 0, and may hold a '.'. */
typedef struct {
	int sign;
	Str digits;
	int64_t exponent;
} Decimal;

static Decimal decimal_of(Str text)
{
	int sign = str_eat(&text, "-") ? -1 : 1;
	Str digits, power;
	int64_t exponent = 0;
	if (str_cut(text, "e", &digits, &power) || str_cut(text, "E", &digits, &power)) {
		str_eat(&power, "+");
		if (!str_to_int(power, &exponent))
			exponent = str_starts(power, "-") ? INT64_MIN / 2 : INT64_MAX / 2;
	}
	exponent += (int64_t)str_find(digits, S("."));
	for (; digits.n && char_in(digits.p[0], "0."); digits = str_skip(digits, 1))
		exponent -= digits.p[0] == '0';
	while (digits.n && char_in(digits.p[digits.n - 1], "0."))
		digits.n--;
	return digits.n ? (Decimal){ sign, digits, exponent } : (Decimal){ 0 };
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
	Decimal x = decimal_of(x_text), y = decimal_of(y_text);
	if (x.sign != y.sign)
		return x.sign < y.sign ? -1 : 1;
	int64_t excess = x.exponent == y.exponent ? 0 : x.exponent < y.exponent ? -1 : 1;
	while (!excess && (x.digits.n || y.digits.n))
		excess = take_digit(&x.digits) - take_digit(&y.digits);
	return excess < 0 ? -x.sign : excess > 0 ? x.sign : 0;
}

bool decimal_is_whole(Str number)
{
	Decimal d = decimal_of(number);
	return !d.sign || d.exponent >= (int64_t)d.digits.n - str_has(d.digits, ".");
}
