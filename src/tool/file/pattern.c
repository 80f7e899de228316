/* Recursive descent, which writes the steps of a Thompson automaton as it reads. */
#include "tool/file/pattern.h"

#include <string.h>

#include "base/utf8.h"

#define MAX_DEPTH 64
#define MAX_LENGTH (4 * KIB)
#define MAX_CLASS_RANGES 8
#define UNBOUNDED INT32_MAX

typedef struct {
	Arena *a;
	Pattern *out;
	Str rest;
	const char *error; /* The first sticks, and ends the reading. */
} Parser;

typedef struct {
	const char *names;                  /* Between spaces: "d" for \d, "digit" for [:digit:]. */
	CharRange ranges[MAX_CLASS_RANGES]; /* In order, up to the first that is empty. */
} CharClass;

static const CharClass classes[] = {
	{ "d digit", { { '0', '9' } } },
	{ "s space", { { '\t', '\r' }, { ' ', ' ' } } },
	/* A word's letters include most of the world's. */
	{ "w",
	  { { '0', '9' },
	    { 'A', 'Z' },
	    { '_', '_' },
	    { 'a', 'z' },
	    { 0xC0, 0x1FFF },
	    { 0x3040, 0xD7A3 } } },
	{ "blank", { { '\t', '\t' }, { ' ', ' ' } } },
	{ "alpha", { { 'A', 'Z' }, { 'a', 'z' } } },
	{ "alnum", { { '0', '9' }, { 'A', 'Z' }, { 'a', 'z' } } },
	{ "xdigit", { { '0', '9' }, { 'A', 'F' }, { 'a', 'f' } } },
	{ "upper", { { 'A', 'Z' } } },
	{ "lower", { { 'a', 'z' } } },
	{ "punct", { { '!', '/' }, { ':', '@' }, { '[', '`' }, { '{', '~' } } },
	{ "print", { { ' ', '~' } } },
	{ "graph", { { '!', '~' } } },
};

typedef struct {
	const char *spelling;
	StepKind kind;
} Anchor;

static const Anchor anchors[] = {
	{ "^", STEP_LINE_START },         { "\\A", STEP_LINE_START }, { "$", STEP_LINE_END },
	{ "\\z", STEP_LINE_END },         { "\\Z", STEP_LINE_END },   { "\\b", STEP_WORD_BOUNDARY },
	{ "\\B", STEP_NO_WORD_BOUNDARY },
};

/* ---- Writing steps ---- */

static void fail(Parser *p, const char *error)
{
	if (!p->error)
		p->error = error;
	p->rest.n = 0;
}

static int step_count(const Parser *p)
{
	return (int)p->out->steps.n;
}

static void emit(Parser *p, Step step)
{
	if (step_count(p) >= PATTERN_MAX_STEPS)
		fail(p, "it is too long or repeats too much");
	PUSH(p->a, &p->out->steps, step);
}

/*
 * Puts a fork before the steps from `at` on, whose other way leads `past_end` steps beyond them.
 * Jumps are relative, so steps can be moved and copied.
 */
static void insert_fork(Parser *p, int at, int past_end)
{
	int length = step_count(p) - at;
	Step fork = { .kind = STEP_FORK, .jump = 1 + length + past_end };
	emit(p, fork); /* Only to make room. */
	Step *steps = p->out->steps.at + at;
	memmove(steps + 1, steps, (size_t)length * sizeof *steps);
	steps[0] = fork;
}

static void add_range(Parser *p, uint32_t first, uint32_t last)
{
	PUSH(p->a, &p->out->ranges, (CharRange){ first, last });
}

/* A step for the ranges that were added since there were `first` of them. */
static Step step_for_ranges(const Parser *p, StepKind kind, size_t first)
{
	return (Step){ .kind = kind,
		       .first_range = first,
		       .range_count = p->out->ranges.n - first };
}

static const CharClass *find_class(Str name)
{
	for (size_t i = 0; i < COUNT(classes); i++)
		if (str_among(name, classes[i].names))
			return &classes[i];
	return NULL;
}

static void add_class(Parser *p, Str name, bool inverted)
{
	const CharClass *known = find_class(name);
	if (!known) {
		fail(p, "unknown [:class:]");
		return;
	}
	uint32_t gap_start = 0;
	for (size_t i = 0; i < MAX_CLASS_RANGES && known->ranges[i].last; i++) {
		CharRange range = known->ranges[i];
		if (inverted)
			add_range(p, gap_start, range.first - 1);
		else
			add_range(p, range.first, range.last);
		gap_start = range.last + 1;
	}
	if (inverted)
		add_range(p, gap_start, UTF8_LAST_CHARACTER);
}

/* ---- Characters ---- */

/* 0 at the end. */
static uint32_t take_character(Parser *p)
{
	uint32_t c = 0;
	if (p->rest.n)
		utf8_next(&p->rest, &c);
	return c;
}

static bool parse_class_escape(Parser *p)
{
	if (p->rest.n < 2 || p->rest.p[0] != '\\' || !char_in(p->rest.p[1], "dswDSW"))
		return false;
	char letter = p->rest.p[1];
	char name = char_lower(letter);
	bool inverted = name != letter;
	p->rest = str_skip(p->rest, 2);
	add_class(p, (Str){ &name, 1 }, inverted);
	return true;
}

static uint32_t parse_hex_escape(Parser *p, size_t digits)
{
	Str hex = str_head(p->rest, digits);
	uint32_t c = (uint32_t)str_take_number(&hex, 16);
	if (hex.n || p->rest.n < digits)
		fail(p, "\\x takes two hex digits, and \\u four");
	p->rest = str_skip(p->rest, digits);
	return c;
}

static uint32_t parse_character(Parser *p)
{
	if (!str_eat(&p->rest, "\\"))
		return take_character(p);
	if (!p->rest.n)
		fail(p, "it ends in a \\");
	uint32_t c = take_character(p);
	switch (c) {
	case 'x':
		return parse_hex_escape(p, 2);
	case 'u':
		return parse_hex_escape(p, 4);
	case 't':
		return '\t';
	case 'n':
		return '\n';
	case 'r':
		return '\r';
	default:
		if (c < 0x80 && (char_is_alpha((char)c) || char_is_digit((char)c)))
			fail(p, "unknown escape; there are no back-references or \\p classes");
		return c;
	}
}

static void parse_bracket_item(Parser *p)
{
	if (str_starts(p->rest, "[:") && str_has(p->rest, ":]")) {
		Str name;
		str_cut(str_skip(p->rest, 2), ":]", &name, &p->rest);
		add_class(p, name, false);
		return;
	}
	if (parse_class_escape(p))
		return;
	uint32_t first = parse_character(p);
	uint32_t last = first;
	if (!str_starts(p->rest, "-]") && str_eat(&p->rest, "-"))
		last = parse_character(p);
	if (last < first && p->rest.n) /* At the end, the missing ] is the better complaint. */
		fail(p, "a range in [ ] runs backwards");
	add_range(p, first, last);
}

/* What follows "[" or "[^". The first item may be a "]". */
static void parse_bracket(Parser *p)
{
	do {
		parse_bracket_item(p);
	} while (p->rest.n && p->rest.p[0] != ']');
	if (!str_eat(&p->rest, "]"))
		fail(p, "a [ is not closed");
}

/* Whatever matches one character. */
static void parse_character_step(Parser *p)
{
	StepKind kind = STEP_ONE_OF;
	size_t first_range = p->out->ranges.n;
	if (str_eat(&p->rest, ".")) {
		kind = STEP_NONE_OF;
	} else if (str_eat(&p->rest, "[^")) {
		kind = STEP_NONE_OF;
		parse_bracket(p);
	} else if (str_eat(&p->rest, "[")) {
		parse_bracket(p);
	} else if (!parse_class_escape(p)) {
		uint32_t c = parse_character(p);
		if (c == '\n')
			fail(p, "it has a line break, but each line is matched alone");
		add_range(p, c, c);
	}
	emit(p, step_for_ranges(p, kind, first_range));
}

/* ---- Anchors, groups, repeats and alternatives ---- */

static bool parse_anchor(Parser *p)
{
	for (size_t i = 0; i < COUNT(anchors); i++) {
		if (!str_eat(&p->rest, anchors[i].spelling))
			continue;
		StepKind kind = anchors[i].kind;
		emit(p, (Step){ .kind = kind });
		if (kind == STEP_WORD_BOUNDARY || kind == STEP_NO_WORD_BOUNDARY) {
			size_t first_range = p->out->ranges.n;
			add_class(p, S("w"), false);
			p->out->word = step_for_ranges(p, STEP_ONE_OF, first_range);
		}
		return true;
	}
	return false;
}

static void parse_alternatives(Parser *p, int depth);

static void parse_group(Parser *p, int depth)
{
	Str name;
	if (str_starts(p->rest, "?P<"))
		str_cut(p->rest, ">", &name, &p->rest);
	else if (!str_eat(&p->rest, "?:") && str_starts(p->rest, "?"))
		fail(p, "there is no look-around, and no flag but (?i)");
	if (depth > MAX_DEPTH)
		fail(p, "it nests too deeply");
	parse_alternatives(p, depth + 1);
	if (!str_eat(&p->rest, ")"))
		fail(p, "a ( is not closed");
}

typedef struct {
	int64_t least, most;
} Repeat;

/* {N}, {N,}, {,M} or {N,M}. Braces that do not hold a count are ordinary characters. */
static bool parse_count(Parser *p, Repeat *repeat)
{
	if (!str_starts(p->rest, "{"))
		return false;
	Str inside, after, low, high;
	bool closed = str_cut(str_skip(p->rest, 1), "}", &inside, &after);
	if (!closed || !inside.n || !str_made_of(inside, ","))
		return false;
	if (!str_cut(inside, ",", &low, &high))
		high = low;
	if (low.n && !str_to_int(low, &repeat->least))
		return false;
	if (high.n && !str_to_int(high, &repeat->most))
		return false;
	p->rest = after;
	bool too_large =
		repeat->least > PATTERN_MAX_STEPS || (high.n && repeat->most > PATTERN_MAX_STEPS);
	if (too_large || repeat->most < repeat->least)
		fail(p, "a count in { } is too large or runs backwards");
	return true;
}

static bool parse_repeat(Parser *p, Repeat *repeat)
{
	*repeat = (Repeat){ .least = 0, .most = UNBOUNDED };
	if (str_eat(&p->rest, "+"))
		repeat->least = 1;
	else if (str_eat(&p->rest, "?"))
		repeat->most = 1;
	else if (!str_eat(&p->rest, "*") && !parse_count(p, repeat))
		return false;
	str_eat(&p->rest, "?"); /* A lazy repeat matches the same lines. */
	return true;
}

/* Writes out the steps from `start` as often as the repeat asks. A fork makes a copy optional. */
static void repeat_steps(Parser *p, int start, Repeat repeat)
{
	int length = step_count(p) - start;
	int64_t copies = repeat.most;
	if (repeat.most == UNBOUNDED) /* The last copy will be a loop. */
		copies = MAX(repeat.least, 1);
	if (!copies)
		p->out->steps.n = (size_t)start;
	for (int64_t copy = 0; copy < copies && !p->error; copy++) {
		if (copy > 0) { /* The first is there already. */
			int previous = step_count(p) - length;
			for (int i = 0; i < length; i++)
				emit(p, p->out->steps.at[previous + i]);
		}
		if (copy >= repeat.least)
			insert_fork(p, step_count(p) - length, 0);
	}
	if (repeat.most == UNBOUNDED)
		emit(p, (Step){ .kind = STEP_FORK, .jump = -length });
}

static void parse_item(Parser *p, int depth)
{
	int start = step_count(p);
	if (str_eat(&p->rest, "(?i)")) {
		p->out->any_case = true;
		return;
	}
	if (char_in(p->rest.p[0], "*+?"))
		fail(p, "a *, + or ? follows nothing that it can repeat");
	else if (str_eat(&p->rest, "("))
		parse_group(p, depth);
	else if (!parse_anchor(p))
		parse_character_step(p);
	Repeat repeat;
	if (parse_repeat(p, &repeat))
		repeat_steps(p, start, repeat);
}

static void parse_alternatives(Parser *p, int depth)
{
	int start = step_count(p);
	int open_jump = -1; /* From the end of the earlier alternatives, over the one being read. */
	for (;;) {
		while (p->rest.n && !char_in(p->rest.p[0], "|)"))
			parse_item(p, depth);
		if (open_jump >= 0)
			p->out->steps.at[open_jump].jump = step_count(p) - open_jump;
		if (!str_eat(&p->rest, "|"))
			return;
		insert_fork(p, start, 1);
		open_jump = step_count(p);
		emit(p, (Step){ .kind = STEP_JUMP });
	}
}

const Fault *pattern_parse(Arena *a, Str text, Pattern *pattern)
{
	Parser p = { .a = a, .out = pattern, .rest = text };
	*pattern = (Pattern){ 0 };
	if (text.n > MAX_LENGTH)
		return fault_limit(a, S("the pattern"), MAX_LENGTH);
	parse_alternatives(&p, 0);
	if (p.rest.n)
		fail(&p, "a ) was never opened");
	if (p.error)
		return fault(a, FAULT_TOOL,
		             "the pattern is not a valid regular expression: %s. Put \\ before "
		             "punctuation to match it as it is",
		             p.error);
	return NULL;
}
