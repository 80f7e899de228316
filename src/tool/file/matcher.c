#include "tool/file/matcher.h"

#include <string.h>

#include "base/utf8.h"

#define MAX_STATES 256 /* Past these, all are forgotten: slower, but as linear as before. */
#define ASCII 128
#define LINE_END 0x110000u /* Stands where a character would. */
#define UNKNOWN 0
#define MATCHED 1

typedef enum { AT_START, AFTER_WORD, AFTER_OTHER } Context;

typedef struct {
	uint32_t bits[PATTERN_MAX_STEPS / 32 + 1];
} StepSet;

/* The steps that the characters so far lead to. The first step is always open as well. */
typedef struct {
	uint32_t context;
	StepSet steps;
} State;

/*
 * A state's row of `moves` has a column for each ASCII character, and one for each run of other
 * characters that the pattern cannot tell apart. A state is known by the offset of its row, and
 * rows count from 1, so that no offset is UNKNOWN or MATCHED.
 */
struct Matcher {
	const Pattern *pattern;
	LIST(uint32_t) edges; /* Where those runs start, in no order. */
	State *states;
	uint32_t *moves;
	uint32_t columns, count, now;
};

static bool has(const StepSet *set, int step)
{
	return set->bits[step / 32] >> step % 32 & 1;
}

static void add(StepSet *set, int step)
{
	set->bits[step / 32] |= 1u << step % 32;
}

static bool accepts(const Pattern *pattern, Step step, uint32_t c)
{
	uint32_t twin = pattern->any_case && c < ASCII && char_is_alpha((char)c) ? c ^ 0x20 : c;
	bool found = false;
	for (int i = 0; i < step.count && !found; i++) {
		CharRange r = pattern->ranges.at[step.at + i];
		found = (c >= r.first && c <= r.last) || (twin >= r.first && twin <= r.last);
	}
	return c != LINE_END && found == (step.kind == STEP_ONE_OF);
}

static bool holds(int anchor, Context before, Context after, uint32_t c)
{
	bool boundary = (before == AFTER_WORD) != (after == AFTER_WORD);
	return anchor == '^'   ? before == AT_START
	       : anchor == '$' ? c == LINE_END
	                       : boundary == (anchor == 'b');
}

/* Fills in the state after `c`; or, if the pattern is complete just before `c`, says so. */
static bool advance(const Pattern *pattern, const State *from, uint32_t c, State *to)
{
	int last = (int)pattern->steps.n, waiting = 0;
	int16_t queue[PATTERN_MAX_STEPS + 1];
	StepSet seen = from->steps;
	*to = (State){ accepts(pattern, pattern->word, c) ? AFTER_WORD : AFTER_OTHER };
	add(&seen, 0);
	for (int i = 0; i <= last; i++)
		if (has(&seen, i))
			queue[waiting++] = (int16_t)i;
	while (waiting) {
		int i = queue[--waiting];
		if (i == last)
			return true;
		Step step = pattern->steps.at[i];
		int ways[2] = { i, i };
		if (step.kind == STEP_FORK || step.kind == STEP_JUMP)
			ways[0] = i + step.at;
		if (step.kind == STEP_FORK ||
		    (step.kind == STEP_ANCHOR && holds(step.at, from->context, to->context, c)))
			ways[1] = i + 1;
		if (step.kind <= STEP_NONE_OF && accepts(pattern, step, c))
			add(&to->steps, i + 1);
		for (int w = 0; w < 2; w++)
			if (!has(&seen, ways[w])) {
				add(&seen, ways[w]);
				queue[waiting++] = (int16_t)ways[w];
			}
	}
	return false;
}

static uint32_t row_of(Matcher *m, const State *state)
{
	uint32_t i = 1;
	while (i <= m->count && memcmp(&m->states[i], state, sizeof *state) != 0)
		i++;
	if (i > m->count) {
		m->states[m->count = i] = *state;
		memset(m->moves + (size_t)i * m->columns, UNKNOWN, m->columns * sizeof *m->moves);
	}
	return i * m->columns;
}

/* The first row is always that of a line's start. */
static void forget_states(Matcher *m)
{
	m->count = 0;
	m->now = row_of(m, &(State){ AT_START });
}

static uint32_t move(Matcher *m, uint32_t row, uint32_t c)
{
	uint32_t column = MIN(c, ASCII);
	for (size_t i = 0; c >= ASCII && i < m->edges.n; i++)
		column += c >= m->edges.at[i];
	if (m->moves[row + column] != UNKNOWN)
		return m->moves[row + column];
	State from = m->states[row / m->columns], to;
	if (m->count == MAX_STATES) {
		forget_states(m);
		row = row_of(m, &from);
	}
	uint32_t next = advance(m->pattern, &from, c, &to) ? MATCHED : row_of(m, &to);
	return m->moves[row + column] = next;
}

static void add_edge(Arena *a, Matcher *m, uint32_t c)
{
	for (size_t i = 0; i < m->edges.n; i++)
		if (m->edges.at[i] == c)
			return;
	if (c > ASCII)
		PUSH(a, &m->edges, c);
}

Matcher *matcher_new(Arena *a, const Pattern *pattern)
{
	Matcher *m = NEW(a, Matcher, 1);
	m->pattern = pattern;

	add_edge(a, m, LINE_END);
	for (size_t i = 0; i < pattern->ranges.n; i++) {
		add_edge(a, m, pattern->ranges.at[i].first);
		add_edge(a, m, pattern->ranges.at[i].last + 1);
	}
	m->columns = ASCII + 1 + (uint32_t)m->edges.n;
	m->states = arena_bytes(a, (MAX_STATES + 1) * sizeof *m->states);
	m->moves = arena_bytes(a, (MAX_STATES + 1) * sizeof *m->moves * m->columns);
	forget_states(m);
	return m;
}

bool matcher_feed(Matcher *m, Str piece, bool ends_line, size_t *end)
{
	const unsigned char *bytes = (const unsigned char *)piece.p;
	uint32_t row = m->now;
	size_t at = 0;
	while (row != MATCHED) {
		/* Most text leaves the state as it is, and here no look-up waits for the last. */
		const uint32_t *moves = m->moves + row;
		while (at < piece.n && bytes[at] < ASCII && moves[bytes[at]] == row)
			at++;
		*end = at;
		if (at == piece.n) {
			row = ends_line ? move(m, row, LINE_END) : row;
			break;
		}
		uint32_t c = bytes[at++];
		if (c >= ASCII) {
			Str rest = str_skip(piece, *end);
			if (utf8_next(&rest, &c))
				at = piece.n - rest.n;
			else
				c = utf8_from_1252(bytes[*end]);
		}
		row = c < ASCII && moves[c] != UNKNOWN ? moves[c] : move(m, row, c);
	}
	m->now = ends_line || row == MATCHED ? m->columns : row;
	return row == MATCHED;
}
