/* What YAML 1.1 makes of text without quotes: `no` is false, 010 is 8 and 1:30 is 90. */
#include "format/yaml_scalar.h"

static Str take_while(Str *s, const char *set)
{
	size_t n = 0;
	while (n < s->n && char_in(s->p[n], set))
		n++;
	return str_take(s, n);
}

static void add_digits(Buf *out, Str digits, bool drop_leading_zeros)
{
	size_t start = out->n;
	if (drop_leading_zeros)
		take_while(&digits, "0_");
	for (size_t i = 0; i < digits.n; i++)
		if (digits.p[i] != '_')
			buf_byte(out, digits.p[i]);
	if (out->n == start)
		buf_byte(out, '0');
}

/* Shifts one digit in. Past 2^57 the sum stays there, for the caller to refuse. */
#define TOO_LARGE ((int64_t)1 << 57)
static int64_t shift_in(int64_t sum, int base, int64_t digit)
{
	return MIN(sum * base + digit, TOO_LARGE);
}

static int64_t in_base(Str digits, int base)
{
	int64_t sum = 0;
	for (size_t i = 0; i < digits.n; i++)
		if (digits.p[i] != '_')
			sum = shift_in(sum, base, char_hex(digits.p[i]));
	return sum;
}

/* Takes the ":30" parts that follow `lead`. Gives -1 if there are none, or one is malformed. */
static int64_t take_sixties(Str *s, Str lead)
{
	int64_t sum = -1;
	for (Str rest = *s; str_eat(&rest, ":"); *s = rest) {
		Str part = take_while(&rest, "0123456789");
		if (!part.n || part.n > 2 || in_base(part, 10) > 59)
			break;
		sum = shift_in(sum < 0 ? in_base(lead, 10) : sum, 60, in_base(part, 10));
	}
	return sum;
}

/* Writes the number as JSON does and returns true, if it is one. *whole is set if not decimal. */
static bool spell_number(Buf *out, Str s, bool has_sign, int64_t *whole)
{
	static const char decimal[] = "0123456789_";
	bool hex = str_eat(&s, "0x");
	if (hex || str_eat(&s, "0b")) {
		Str digits = take_while(&s, hex ? "0123456789abcdefABCDEF_" : "01_");
		*whole = in_base(digits, hex ? 16 : 2);
		buf_fmt(out, "%lld", (long long)*whole);
		return digits.n && !s.n;
	}
	Str lead = take_while(&s, decimal), power = { 0 };
	if (lead.n ? lead.p[0] == '_' : has_sign || s.n < 2 || !char_is_digit(s.p[1]))
		return false;
	*whole = lead.n ? take_sixties(&s, lead) : -1;
	bool fractional = str_eat(&s, "."), sixties = *whole >= 0;
	if (!fractional && str_starts(lead, "0")) {
		*whole = in_base(take_while(&lead, "01234567_"), 8);
		if (lead.n || sixties)
			return false;
	}
	if (*whole >= 0)
		buf_fmt(out, "%lld", (long long)*whole);
	else
		add_digits(out, lead, true);
	if (!fractional)
		return !s.n;
	buf_byte(out, '.');
	add_digits(out, take_while(&s, decimal), false);
	if (!sixties && s.n > 2 && char_in(s.p[0], "eE") && char_in(s.p[1], "+-")) {
		power = s;
		str_take(&s, 2);
		take_while(&s, "0123456789");
	}
	buf_add(out, power);
	return !s.n;
}

bool yaml_resolve(Arena *a, Json *scalar)
{
	static const char words[][40] = {
		[JSON_NULL] = "null Null NULL ~",
		[JSON_FALSE] = "false False FALSE no No NO off Off OFF",
		[JSON_TRUE] = "true True TRUE yes Yes YES on On ON",
	};
	Str s = scalar->text;
	for (JsonKind kind = JSON_NULL; kind <= JSON_TRUE && s.n <= 5; kind++) {
		if (str_among(s, words[kind])) {
			scalar->kind = kind;
			scalar->text =
				(Str){ words[kind], kind == JSON_FALSE ? 5 : 4 }; /* The first. */
			return true;
		}
	}
	if (!s.n || !char_in(s.p[0], "+-.0123456789"))
		return true;
	Buf out = buf_new(a);
	bool negative = str_eat(&s, "-"), has_sign = negative || str_eat(&s, "+");
	if (str_among(s, has_sign ? ".inf .Inf .INF" : ".inf .Inf .INF .nan .NaN .NAN"))
		return false;
	int64_t whole = -1;
	buf_add_c(&out, negative ? "-" : "");
	if (!spell_number(&out, s, has_sign, &whole))
		return true;
	scalar->kind = JSON_NUMBER;
	scalar->text = str_is(buf_str(&out), "-0") ? S("0") : buf_str(&out);
	return whole < TOO_LARGE;
}
