/* The tables are short on purpose: they cover common scripts and emoji, not all of Unicode. */
#include "cli/term/glyph.h"

#include "base/utf8.h"

#define ELLIPSIS S("...")

typedef struct {
	uint32_t first, last;
	size_t width; /* In columns. */
} Range;

/* Spaces that pass for the ASCII one, fillers, and formatting characters. */
static const Range invisible[] = {
	{ .first = 0x00A0, .last = 0x00A0, .width = 1 },
	{ .first = 0x00AD, .last = 0x00AD, .width = 1 },
	{ .first = 0x034F, .last = 0x034F, .width = 0 },
	{ .first = 0x061C, .last = 0x061C, .width = 0 },
	{ .first = 0x115F, .last = 0x1160, .width = 2 },
	{ .first = 0x1680, .last = 0x1680, .width = 1 },
	{ .first = 0x17B4, .last = 0x17B5, .width = 0 },
	{ .first = 0x180B, .last = 0x180F, .width = 0 },
	{ .first = 0x2000, .last = 0x200A, .width = 1 },
	{ .first = 0x200B, .last = 0x200F, .width = 0 },
	{ .first = 0x2028, .last = 0x202E, .width = 0 },
	{ .first = 0x202F, .last = 0x202F, .width = 1 },
	{ .first = 0x205F, .last = 0x205F, .width = 1 },
	{ .first = 0x2060, .last = 0x206F, .width = 0 },
	{ .first = 0x2800, .last = 0x2800, .width = 1 },
	{ .first = 0x3000, .last = 0x3000, .width = 2 },
	{ .first = 0x3164, .last = 0x3164, .width = 2 },
	{ .first = 0xFE00, .last = 0xFE0F, .width = 0 },
	{ .first = 0xFEFF, .last = 0xFEFF, .width = 0 },
	{ .first = 0xFFA0, .last = 0xFFA0, .width = 1 },
	{ .first = 0xFFF0, .last = 0xFFFB, .width = 0 },
	{ .first = 0x13430, .last = 0x1343F, .width = 0 },
	{ .first = 0x1BCA0, .last = 0x1BCA3, .width = 0 },
	{ .first = 0x1D173, .last = 0x1D17A, .width = 0 },
	{ .first = 0xE0000, .last = 0xE0FFF, .width = 0 },
};

/* What else is not one column wide. The first match counts. */
static const Range other_widths[] = {
	/* Combining marks of Latin, Cyrillic, Hebrew, Arabic, Devanagari, Thai and Japanese. */
	{ .first = 0x0300, .last = 0x036F, .width = 0 },
	{ .first = 0x0483, .last = 0x0489, .width = 0 },
	{ .first = 0x0591, .last = 0x05BD, .width = 0 },
	{ .first = 0x0610, .last = 0x061A, .width = 0 },
	{ .first = 0x064B, .last = 0x065F, .width = 0 },
	{ .first = 0x0900, .last = 0x0902, .width = 0 },
	{ .first = 0x093C, .last = 0x093C, .width = 0 },
	{ .first = 0x0941, .last = 0x0948, .width = 0 },
	{ .first = 0x094D, .last = 0x094D, .width = 0 },
	{ .first = 0x0E31, .last = 0x0E31, .width = 0 },
	{ .first = 0x0E34, .last = 0x0E3A, .width = 0 },
	{ .first = 0x0E47, .last = 0x0E4E, .width = 0 },
	{ .first = 0x1161, .last = 0x11FF, .width = 0 },
	{ .first = 0x1AB0, .last = 0x1AFF, .width = 0 },
	{ .first = 0x1DC0, .last = 0x1DFF, .width = 0 },
	{ .first = 0x20D0, .last = 0x20FF, .width = 0 },
	{ .first = 0x3099, .last = 0x309A, .width = 0 },
	{ .first = 0xFE20, .last = 0xFE2F, .width = 0 },
	/* East Asian scripts, and emoji. */
	{ .first = 0x1100, .last = 0x115E, .width = 2 },
	{ .first = 0x231A, .last = 0x231B, .width = 2 },
	{ .first = 0x23E9, .last = 0x23EC, .width = 2 },
	{ .first = 0x2614, .last = 0x2615, .width = 2 },
	{ .first = 0x26A1, .last = 0x26A1, .width = 2 },
	{ .first = 0x26D4, .last = 0x26D4, .width = 2 },
	{ .first = 0x2705, .last = 0x2705, .width = 2 },
	{ .first = 0x2728, .last = 0x2728, .width = 2 },
	{ .first = 0x274C, .last = 0x274C, .width = 2 },
	{ .first = 0x2753, .last = 0x2755, .width = 2 },
	{ .first = 0x2757, .last = 0x2757, .width = 2 },
	{ .first = 0x2B50, .last = 0x2B50, .width = 2 },
	{ .first = 0x2E80, .last = 0xA4CF, .width = 2 },
	{ .first = 0xAC00, .last = 0xD7A3, .width = 2 },
	{ .first = 0xF900, .last = 0xFAFF, .width = 2 },
	{ .first = 0xFE30, .last = 0xFE6F, .width = 2 },
	{ .first = 0xFF01, .last = 0xFF60, .width = 2 },
	{ .first = 0xFFE0, .last = 0xFFE6, .width = 2 },
	{ .first = 0x1F300, .last = 0x1F64F, .width = 2 },
	{ .first = 0x1F680, .last = 0x1F6FF, .width = 2 },
	{ .first = 0x1F7E0, .last = 0x1F7F0, .width = 2 },
	{ .first = 0x1F90C, .last = 0x1F9FF, .width = 2 },
	{ .first = 0x1FA70, .last = 0x1FAFF, .width = 2 },
	{ .first = 0x20000, .last = 0x2FFFF, .width = 2 },
	{ .first = 0x30000, .last = 0x3FFFF, .width = 2 },
};

static const Range *find_range(const Range *ranges, size_t count, uint32_t c)
{
	if (c < 0x80) /* Most text is ASCII, which no table holds. */
		return NULL;
	for (size_t i = 0; i < count; i++)
		if (c >= ranges[i].first && c <= ranges[i].last)
			return &ranges[i];
	return NULL;
}

static bool is_invisible(uint32_t c)
{
	return find_range(invisible, COUNT(invisible), c) != NULL;
}

static size_t width_of(uint32_t c)
{
	const Range *range = find_range(invisible, COUNT(invisible), c);
	if (!range)
		range = find_range(other_widths, COUNT(other_widths), c);
	return range ? range->width : 1;
}

size_t glyph_take(Buf *out, Str *text, GlyphStyle style)
{
	uint32_t c;
	utf8_next(text, &c);
	if (c == '\r' && style == GLYPHS_PROSE)
		return 0;
	size_t start = out->n;
	bool is_c0_control = c < ' ' || c == 0x7F;
	bool is_c1_control = c >= 0x80 && c < 0xA0;
	if (c == '\n' || c == '\t') {
		buf_byte(out, (char)(style == GLYPHS_LINE ? ' ' : c));
	} else if (is_c0_control) {
		buf_fmt(out, "^%c", (int)(c ^ '@'));
	} else if (is_c1_control || (style != GLYPHS_PROSE && is_invisible(c))) {
		buf_fmt(out, "<U+%04x>", (unsigned)c);
	} else {
		utf8_add(out, c);
		return width_of(c);
	}
	return out->n - start; /* What was written is ASCII. */
}

void glyphs_add(Buf *out, Str text, GlyphStyle style)
{
	while (text.n)
		glyph_take(out, &text, style);
}

Str glyphs_fit(Arena *a, Str text, size_t columns)
{
	Buf line = buf_new(a);
	size_t used = 0;
	size_t before_dots = 0; /* The most of the line that leaves room for them. */
	while (text.n && used <= columns) {
		if (used + ELLIPSIS.n <= columns)
			before_dots = line.n;
		used += glyph_take(&line, &text, GLYPHS_LINE);
	}
	if (used > columns) {
		line.n = before_dots;
		buf_add(&line, str_head(ELLIPSIS, columns));
	}
	return buf_str(&line);
}
