#include "tool/file/pattern.h"

#include <string.h>

#include "base/utf8.h"

#define MAX_DEPTH 64
#define MAX_LENGTH (4 * KIB)
#define LAST_CHARACTER 0x10FFFF
#define UNBOUNDED INT32_MAX

typedef struct {
	Arena *a;
	Pattern *out;
	Str rest;
	const char *error; /* The first sticks, and ends the reading. */
} Parser;

/*
 * Each name is followed by its ranges, as first and last characters, between commas. A word's
 * letters include most of the world's.
 */
static const char classes[] =
	"d,09,s,\t\r  ,w,09AZ__az\u00c0\u1fff\u3040\ud7a3,digit,09,space,\t\r  ,"
	"blank,\t\t  ,alpha,AZaz,alnum,09AZaz,xdigit,09AFaf,upper,AZ,lower,az,"
	"punct,!/:@[`{~,print, ~,graph,!~";

static void fail(Parser *p, const char *error)
{
	p->error = p->error ? p->error : error;
	p->rest.n = 0;
}

static int here(const Parser *p)
{
	return (int)p->out->steps.n;
}

static void emit(Parser *p, Step step)
{
	if (here(p) >= PATTERN_MAX_STEPS)
		fail(p, "it is too long or repeats too much");
	PUSH(p->a, &p->out->steps, step);
}

/* Jumps are relative, so steps can be moved and copied. */
static void insert_fork(Parser *p, int at, int past_end)
{
	int length = here(p) - at;
	emit(p, (Step){ 0 });
	Step *steps = p->out->steps.at + at;
	memmove(steps + 1, steps, (size_t)length * sizeof *steps);
	steps[0] = (Step){ STEP_FORK, length + 1 + past_end };
}

static void add_range(Parser *p, uint32_t first, uint32_t last)
{
	PUSH(p->a, &p->out->ranges, (CharRange){ first, last });
}

static uint32_t take(Str *text)
{
	uint32_t c = 0;
	if (text->n)
		utf8_next(text, &c);
	return c;
}

static void add_class(Parser *p, Str name, bool inverted)
{
	Str ranges = { 0 };
	uint32_t gap = 0;
	for (Str rest = str_c(classes), known, its; str_next(&rest, ',', &known);)
		if (str_next(&rest, ',', &its) && str_eq(known, name))
			ranges = its;
	if (!ranges.n)
		fail(p, "unknown [:class:]");
	while (ranges.n) {
		uint32_t first = take(&ranges), last = take(&ranges);
		add_range(p, inverted ? gap : first, inverted ? first - 1 : last);
		gap = last + 1;
	}
	if (inverted)
		add_range(p, gap, LAST_CHARACTER);
}

static bool class_escape(Parser *p)
{
	if (p->rest.n < 2 || p->rest.p[0] != '\\' || !char_in(p->rest.p[1], "dswDSW"))
		return false;
	char letter = p->rest.p[1], name = char_lower(letter);
	p->rest = str_skip(p->rest, 2);
	add_class(p, (Str){ &name, 1 }, name != letter);
	return true;
}

static uint32_t hex_escape(Parser *p, size_t digits)
{
	Str hex = str_head(p->rest, digits);
	uint32_t c = (uint32_t)str_take_number(&hex, 16);
	if (hex.n || p->rest.n < digits)
		fail(p, "\\x takes two hex digits, and \\u four");
	p->rest = str_skip(p->rest, digits);
	return c;
}

static uint32_t character(Parser *p)
{
	if (!str_eat(&p->rest, "\\"))
		return take(&p->rest);
	if (!p->rest.n)
		fail(p, "it ends in a \\");
	uint32_t c = take(&p->rest);
	if (c == 'x' || c == 'u')
		return hex_escape(p, c == 'x' ? 2 : 4);
	if (c >= 0x80 || !(char_is_alpha((char)c) || char_is_digit((char)c)))
		return c;
	if (!char_in((char)c, "tnr"))
		fail(p, "unknown escape; there are no back-references or \\p classes");
	return c == 't' ? '\t' : c == 'n' ? '\n' : '\r';
}

static void bracket_item(Parser *p)
{
	Str name;
	if (str_has(p->rest, ":]") && str_eat(&p->rest, "[:")) {
		str_cut(p->rest, ":]", &name, &p->rest);
		add_class(p, name, false);
	} else if (!class_escape(p)) {
		uint32_t first = character(p), last = first;
		if (!str_starts(p->rest, "-]") && str_eat(&p->rest, "-"))
			last = character(p);
		if (last < first && p->rest.n)
			fail(p, "a range in [ ] runs backwards");
		add_range(p, first, last);
	}
}

/* Whatever matches one character. */
static Step one_character(Parser *p)
{
	Step step = { STEP_ONE_OF, (int)p->out->ranges.n };
	if (str_eat(&p->rest, ".")) {
		step.kind = STEP_NONE_OF;
	} else if (str_eat(&p->rest, "[")) {
		step.kind = str_eat(&p->rest, "^") ? STEP_NONE_OF : STEP_ONE_OF;
		do
			bracket_item(p);
		while (p->rest.n && p->rest.p[0] != ']');
		if (!str_eat(&p->rest, "]"))
			fail(p, "a [ is not closed");
	} else if (!class_escape(p)) {
		uint32_t c = character(p);
		if (c == '\n')
			fail(p, "it has a line break, but each line is matched alone");
		add_range(p, c, c);
	}
	step.count = (int)p->out->ranges.n - step.at;
	return step;
}

static bool anchor(Parser *p)
{
	static const char spellings[][4] = { "^^", "^\\A", "$$", "$\\z", "$\\Z", "b\\b", "B\\B" };
	for (size_t i = 0; i < COUNT(spellings); i++) {
		if (!str_eat(&p->rest, spellings[i] + 1))
			continue;
		emit(p, (Step){ STEP_ANCHOR, spellings[i][0] });
		if (char_is_alpha(spellings[i][0])) {
			int at = (int)p->out->ranges.n;
			add_class(p, S("w"), false);
			p->out->word = (Step){ STEP_ONE_OF, at, (int)p->out->ranges.n - at };
		}
		return true;
	}
	return false;
}

static void alternatives(Parser *p, int depth);

static void group(Parser *p, int depth)
{
	Str name;
	if (str_starts(p->rest, "?P<"))
		str_cut(p->rest, ">", &name, &p->rest);
	else if (!str_eat(&p->rest, "?:") && str_starts(p->rest, "?"))
		fail(p, "there is no look-around, and no flag but (?i)");
	if (depth > MAX_DEPTH)
		fail(p, "it nests too deeply");
	alternatives(p, depth + 1);
	if (!str_eat(&p->rest, ")"))
		fail(p, "a ( is not closed");
}

/* Braces that do not hold a count are ordinary characters. */
static bool counted(Parser *p, int64_t *least, int64_t *most)
{
	Str rest = p->rest, inside, low, high;
	if (!str_eat(&rest, "{") || !str_cut(rest, "}", &inside, &rest) || !inside.n ||
	    !str_made_of(inside, ","))
		return false;
	if (!str_cut(inside, ",", &low, &high))
		high = low;
	if ((low.n && !str_to_int(low, least)) || (high.n && !str_to_int(high, most)))
		return false;
	p->rest = rest;
	if (*most < *least || *least > PATTERN_MAX_STEPS || (high.n && *most > PATTERN_MAX_STEPS))
		fail(p, "a count in { } is too large or runs backwards");
	return true;
}

/* Writes out the steps from `start` as often as a repeat, if one follows, asks. */
static void repeat(Parser *p, int start)
{
	int64_t least = 0, most = UNBOUNDED;
	if (str_eat(&p->rest, "+"))
		least = 1;
	else if (str_eat(&p->rest, "?"))
		most = 1;
	else if (!str_eat(&p->rest, "*") && !counted(p, &least, &most))
		return;
	str_eat(&p->rest, "?"); /* A lazy repeat matches the same lines. */
	int length = here(p) - start;
	int64_t copies = most == UNBOUNDED ? MAX(least, 1) : most;
	if (!copies)
		p->out->steps.n = (size_t)start;
	for (int64_t copy = 0; copy < copies && !p->error; copy++) {
		for (int i = 0; copy && i < length; i++)
			emit(p, p->out->steps.at[start + i]);
		if (copy >= least)
			insert_fork(p, here(p) - length, 0);
		start = here(p) - length;
	}
	if (most == UNBOUNDED)
		emit(p, (Step){ STEP_FORK, -length });
}

static void item(Parser *p, int depth)
{
	int start = here(p);
	if (str_eat(&p->rest, "(?i)")) {
		p->out->any_case = true;
		return;
	}
	if (char_in(p->rest.p[0], "*+?"))
		fail(p, "a *, + or ? follows nothing that it can repeat");
	else if (str_eat(&p->rest, "("))
		group(p, depth);
	else if (!anchor(p))
		emit(p, one_character(p));
	repeat(p, start);
}

static void alternatives(Parser *p, int depth)
{
	int start = here(p), jump = -1;
	for (;;) {
		while (p->rest.n && !char_in(p->rest.p[0], "|)"))
			item(p, depth);
		if (jump >= 0)
			p->out->steps.at[jump].at = here(p) - jump;
		if (!str_eat(&p->rest, "|"))
			return;
		insert_fork(p, start, 1);
		jump = here(p);
		emit(p, (Step){ STEP_JUMP });
	}
}

const Fault *pattern_parse(Arena *a, Str text, Pattern *pattern)
{
	Parser p = { a, pattern, text };
	*pattern = (Pattern){ 0 };
	if (text.n > MAX_LENGTH)
		return fault_limit(a, S("the pattern"), MAX_LENGTH);
	alternatives(&p, 0);
	if (p.rest.n)
		fail(&p, "a ) was never opened");
	if (p.error)
		return fault(a, FAULT_TOOL,
		             "the pattern is not a valid regular expression: %s. Put \\ before "
		             "punctuation to match it as it is",
		             p.error);
	return NULL;
}
