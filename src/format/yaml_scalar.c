#include "format/yaml_scalar.h"

#include <string.h>

#include "base/utf8.h"

#define NO_BREAK_SPACE "\xC2\xA0" /* Text pasted from a web page is full of them. */

void yaml_refuse(Yaml *y, const char *at, const char *why)
{
	if (!y->fault)
		y->fault = fault_at(y->a, y->source, at, "%s%s", why,
		                    str_has(y->source.text, ":" NO_BREAK_SPACE)
		                            ? " (a no-break space follows a ':' in this file)"
		                            : "");
	y->p = y->end;
}

void yaml_refuse_here(Yaml *y, const char *why)
{
	yaml_refuse(y, y->p, why);
}

Json *yaml_value(Yaml *y, JsonKind kind, Str text, const char *at)
{
	Json *value = json_new(y->a, kind, text);
	value->at = at;
	return value;
}

/* ---- White space ---- */

static char peek_ahead(const Yaml *y, size_t ahead)
{
	return ahead < (size_t)(y->end - y->p) ? y->p[ahead] : '\0';
}

char yaml_peek(const Yaml *y)
{
	return peek_ahead(y, 0);
}

bool yaml_at(const Yaml *y, const char *any_of)
{
	return char_in(yaml_peek(y), any_of);
}

static bool at_text(const Yaml *y, const char *text)
{
	return str_starts(str_between(y->p, y->end), text);
}

static bool is_white(char c)
{
	return !c || char_is_space(c);
}

static bool at_blank(const Yaml *y)
{
	return yaml_at(y, " \t");
}

bool yaml_at_sign(const Yaml *y, char sign)
{
	return yaml_peek(y) == sign && is_white(peek_ahead(y, 1));
}

bool yaml_at_boundary(const Yaml *y)
{
	return y->p == y->end || (y->p == y->line && (at_text(y, "---") || at_text(y, "...")) &&
	                          is_white(peek_ahead(y, 3)));
}

ptrdiff_t yaml_column(const Yaml *y)
{
	return y->p - y->line;
}

void yaml_skip_blanks(Yaml *y)
{
	while (at_blank(y))
		y->p++;
}

static Str take_line(Yaml *y)
{
	const char *start = y->p;
	while (y->p < y->end && *y->p != '\n')
		y->p++;
	return str_between(start, y->p);
}

static bool take_break(Yaml *y)
{
	if (yaml_peek(y) != '\n')
		return false;
	y->line = ++y->p;
	return true;
}

/* Skips white space and counts the line breaks in it. */
static size_t take_gap(Yaml *y)
{
	size_t breaks = 0;
	for (yaml_skip_blanks(y); take_break(y); yaml_skip_blanks(y))
		breaks++;
	return breaks;
}

void yaml_skip(Yaml *y)
{
	bool fresh = y->p == y->line;
	for (fresh |= take_gap(y) > 0; yaml_peek(y) == '#'; fresh |= take_gap(y) > 0)
		take_line(y);
	if (!fresh || y->p == y->end)
		return;
	y->first = y->p;
	const char *tab = memchr(y->line, '\t', (size_t)yaml_column(y));
	if (tab && !y->flow)
		yaml_refuse(y, tab, "a tab in the indentation: use spaces");
}

static void add_breaks(Buf *out, size_t count)
{
	while (count--)
		buf_byte(out, '\n');
}

/* Blanks within a line stay; one line break is a space; of several, the first is dropped. */
static void add_folded(Buf *out, Str gap, size_t breaks)
{
	if (breaks > 1)
		add_breaks(out, breaks - 1);
	else
		buf_add(out, breaks ? S(" ") : gap);
}

/* ---- Plain ---- */

static bool plain_goes_on(const Yaml *y)
{
	char c = yaml_peek(y), next = peek_ahead(y, 1);
	if (c == ':')
		return !is_white(next) && !(y->flow && char_in(next, ",[]{}"));
	return !is_white(c) && !(y->flow && char_in(c, ",?[]{}"));
}

static const char *why_not_plain(const Yaml *y)
{
	char c = yaml_peek(y);
	if (c == '!')
		return "tags are not read: remove it, or put the text in quotes";
	if (y->p == y->first && at_text(y, NO_BREAK_SPACE))
		return "a no-break space in the indentation: use plain spaces";
	if (yaml_at_sign(y, '?'))
		return "keys marked with '?' are not read";
	if (!plain_goes_on(y) || char_in(c, y->flow ? ":&|>%@`" : ",]}&|>%@`") ||
	    yaml_at_sign(y, '-'))
		return "text cannot start with this character here: put it in quotes";
	return NULL;
}

Json *yaml_plain(Yaml *y, ptrdiff_t indent)
{
	const char *start = y->p, *line = y->line, *why = why_not_plain(y);
	Buf out = buf_new(y->a);
	if (why)
		yaml_refuse(y, start, why);
	/* Text is copied only if it has to be folded. `piece` is the start of what is not yet. */
	for (const char *piece = start;;) {
		while (plain_goes_on(y))
			y->p++;
		const char *stop = y->p, *stop_line = y->line;
		size_t breaks = take_gap(y);
		bool ends = yaml_peek(y) == '#' || yaml_at_boundary(y) || !plain_goes_on(y) ||
		            (!y->flow && yaml_column(y) <= indent);
		if (ends ? stop_line != line : breaks > 0)
			buf_add(&out, str_between(piece, stop));
		if (ends) {
			y->p = stop;
			y->line = stop_line;
			break;
		}
		if (breaks) {
			if (!y->flow && memchr(y->line, '\t', (size_t)(indent + 1)))
				yaml_refuse(y, y->line, "a tab in the indentation: use spaces");
			add_folded(&out, S(""), breaks);
			piece = y->p;
		}
	}
	Json *value =
		yaml_value(y, JSON_STRING, out.n ? buf_str(&out) : str_between(start, y->p), start);
	if (!yaml_resolve(y->a, value))
		yaml_refuse(y, start, "this number is out of range: put it in quotes");
	return value;
}

/* ---- Quoted ---- */

static uint32_t take_hex(Yaml *y, int digits)
{
	uint32_t code = 0;
	for (; digits && char_hex(yaml_peek(y)) >= 0; digits--)
		code = code * 16 + (uint32_t)char_hex(*y->p++);
	if (digits || code > 0x10FFFF)
		yaml_refuse_here(y, "a bad escape");
	return code;
}

/* After the backslash. */
static void take_escape(Yaml *y, Buf *out)
{
	static const char letters[] = "0abt\tnvfre \"\\/N_LP";
	static const uint16_t meanings[] = { 0,  7,   8,   9,    9,   10,   11,   12,     13,
		                             27, ' ', '"', '\\', '/', 0x85, 0xA0, 0x2028, 0x2029 };
	char c = yaml_peek(y);
	if (c == '\n') {
		add_breaks(out, take_gap(y) - 1);
	} else if (char_in(c, letters)) {
		y->p++;
		utf8_add(out, meanings[strchr(letters, c) - letters]);
	} else if (char_in(c, "xuU")) {
		y->p++;
		uint32_t code = take_hex(y, c == 'x' ? 2 : c == 'u' ? 4 : 8);
		if (code >> 10 == 0xD800 >> 10 && at_text(y, "\\u")) {
			y->p += 2;
			uint32_t low = take_hex(y, 4) - 0xDC00;
			if (low > 0x3FF)
				yaml_refuse_here(y, "a bad escape");
			code = 0x10000 + ((code & 0x3FF) << 10 | low);
		}
		utf8_add(out, code);
	} else {
		yaml_refuse(y, y->p - 1, "a bad escape: write \\\\ for a backslash");
	}
}

static Json *string_of(Yaml *y, const Buf *text, const char *at)
{
	return yaml_value(y, JSON_STRING, buf_str(text), at);
}

Json *yaml_quoted(Yaml *y)
{
	const char *start = y->p++;
	Buf out = buf_new(y->a);
	while (!yaml_at_boundary(y)) {
		const char *here = y->p;
		if (char_is_space(*here)) {
			size_t breaks = take_gap(y);
			add_folded(&out, str_between(here, y->p), breaks);
			continue;
		}
		y->p++;
		if (*here == '\\' && *start == '"')
			take_escape(y, &out);
		else if (*here != *start)
			buf_byte(&out, *here);
		else if (*here == '\'' && yaml_peek(y) == '\'')
			buf_byte(&out, *y->p++);
		else
			return string_of(y, &out, start);
	}
	yaml_refuse(y, start, "this quote is never closed");
	return string_of(y, &out, start);
}

/* ---- Literal and folded ---- */

/* Skips empty lines, and up to `most` spaces of each line. *widest grows to the most skipped. */
static size_t take_margin(Yaml *y, ptrdiff_t most, ptrdiff_t *widest)
{
	for (size_t breaks = 0;; breaks++) {
		while (yaml_column(y) < most && yaml_peek(y) == ' ')
			y->p++;
		*widest = MAX(*widest, yaml_column(y));
		if (!take_break(y))
			return breaks;
	}
}

static void take_header(Yaml *y, char *chomping, int *margin)
{
	for (char c;; y->p++) {
		c = yaml_peek(y);
		if (!*chomping && char_in(c, "+-"))
			*chomping = c;
		else if (!*margin && c > '0' && c <= '9')
			*margin = c - '0';
		else
			break;
	}
	bool spaced = at_blank(y);
	yaml_skip_blanks(y);
	if (spaced && yaml_peek(y) == '#')
		take_line(y);
	if (!take_break(y) && y->p < y->end)
		yaml_refuse_here(y, "the text of a block starts on the next line");
}

Json *yaml_block(Yaml *y, ptrdiff_t indent)
{
	const char *start = y->p++;
	char chomping = 0;
	int stated = 0;
	take_header(y, &chomping, &stated);
	if (y->p == y->end)
		y->line = y->p;
	ptrdiff_t margin = MAX(indent, 0) + MAX(stated, 1);
	size_t empty = take_margin(y, stated ? margin : PTRDIFF_MAX, &margin);
	Buf out = buf_new(y->a);
	bool broken = false, foldable = false; /* Of the line before. */
	while (yaml_column(y) == margin && y->p < y->end) {
		bool ordinary = *start == '>' && !at_blank(y);
		if (foldable && ordinary)
			add_folded(&out, S(""), empty + 1);
		else
			add_breaks(&out, empty + broken);
		buf_add(&out, take_line(y));
		foldable = ordinary;
		broken = take_break(y);
		empty = broken ? take_margin(y, margin, &margin) : 0;
	}
	add_breaks(&out, chomping == '-' ? 0 : chomping == '+' ? broken + empty : broken);
	if (y->p < y->end)
		y->p = y->line;
	return string_of(y, &out, start);
}
