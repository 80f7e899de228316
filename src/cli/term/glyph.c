#include "cli/term/glyph.h"

#include "base/utf8.h"

enum { WIDTH = 3, UNSEEN = 4 };

typedef struct {
	uint16_t first, last; /* Within the plane. */
	uint8_t plane, looks;
} Range;

#define RANGE(first, last, looks)                                     \
	{                                                             \
		(first) & 0xFFFF, (last)&0xFFFF, (first) >> 16, looks \
	}

/*
 * What is not plainly one column wide; the first match counts. Of the combining marks, it has
 * those of the Latin, Cyrillic, Hebrew, Arabic, Devanagari, Thai and Japanese scripts.
 */
/* clang-format off */
static const Range ranges[] = {
	/* Spaces that pass for the ASCII one, fillers, and formatting characters. */
	RANGE(0x00A0, 0x00A0, UNSEEN | 1), RANGE(0x00AD, 0x00AD, UNSEEN | 1),
	RANGE(0x034F, 0x034F, UNSEEN), RANGE(0x061C, 0x061C, UNSEEN),
	RANGE(0x115F, 0x1160, UNSEEN | 2), RANGE(0x1680, 0x1680, UNSEEN | 1),
	RANGE(0x17B4, 0x17B5, UNSEEN), RANGE(0x180B, 0x180F, UNSEEN),
	RANGE(0x2000, 0x200A, UNSEEN | 1), RANGE(0x200B, 0x200F, UNSEEN),
	RANGE(0x2028, 0x202E, UNSEEN), RANGE(0x202F, 0x202F, UNSEEN | 1),
	RANGE(0x205F, 0x205F, UNSEEN | 1), RANGE(0x2060, 0x206F, UNSEEN),
	RANGE(0x2800, 0x2800, UNSEEN | 1), RANGE(0x3000, 0x3000, UNSEEN | 2),
	RANGE(0x3164, 0x3164, UNSEEN | 2), RANGE(0xFE00, 0xFE0F, UNSEEN),
	RANGE(0xFEFF, 0xFEFF, UNSEEN), RANGE(0xFFA0, 0xFFA0, UNSEEN | 1),
	RANGE(0xFFF0, 0xFFFB, UNSEEN), RANGE(0x13430, 0x1343F, UNSEEN),
	RANGE(0x1BCA0, 0x1BCA3, UNSEEN), RANGE(0x1D173, 0x1D17A, UNSEEN),
	RANGE(0xE0000, 0xE0FFF, UNSEEN),
	/* Combining marks. */
	RANGE(0x0300, 0x036F, 0), RANGE(0x0483, 0x0489, 0), RANGE(0x0591, 0x05BD, 0),
	RANGE(0x0610, 0x061A, 0), RANGE(0x064B, 0x065F, 0), RANGE(0x0900, 0x0902, 0),
	RANGE(0x093C, 0x093C, 0), RANGE(0x0941, 0x0948, 0), RANGE(0x094D, 0x094D, 0),
	RANGE(0x0E31, 0x0E31, 0), RANGE(0x0E34, 0x0E3A, 0), RANGE(0x0E47, 0x0E4E, 0),
	RANGE(0x1161, 0x11FF, 0), RANGE(0x1AB0, 0x1AFF, 0), RANGE(0x1DC0, 0x1DFF, 0),
	RANGE(0x20D0, 0x20FF, 0), RANGE(0x3099, 0x309A, 0), RANGE(0xFE20, 0xFE2F, 0),
	/* East Asian scripts, and emoji. */
	RANGE(0x1100, 0x115E, 2), RANGE(0x231A, 0x231B, 2), RANGE(0x23E9, 0x23EC, 2),
	RANGE(0x2614, 0x2615, 2), RANGE(0x26A1, 0x26A1, 2), RANGE(0x26D4, 0x26D4, 2),
	RANGE(0x2705, 0x2705, 2), RANGE(0x2728, 0x2728, 2), RANGE(0x274C, 0x274C, 2),
	RANGE(0x2753, 0x2755, 2), RANGE(0x2757, 0x2757, 2), RANGE(0x2B50, 0x2B50, 2),
	RANGE(0x2E80, 0xA4CF, 2), RANGE(0xAC00, 0xD7A3, 2), RANGE(0xF900, 0xFAFF, 2),
	RANGE(0xFE30, 0xFE6F, 2), RANGE(0xFF01, 0xFF60, 2), RANGE(0xFFE0, 0xFFE6, 2),
	RANGE(0x1F300, 0x1F64F, 2), RANGE(0x1F680, 0x1F6FF, 2), RANGE(0x1F7E0, 0x1F7F0, 2),
	RANGE(0x1F90C, 0x1F9FF, 2), RANGE(0x1FA70, 0x1FAFF, 2), RANGE(0x20000, 0x2FFFF, 2),
	RANGE(0x30000, 0x3FFFF, 2),
};
/* clang-format on */

static unsigned looks_of(uint32_t c)
{
	for (size_t i = 0; c >= 0xA0 && i < COUNT(ranges); i++)
		if (c >> 16 == ranges[i].plane && (uint16_t)c >= ranges[i].first &&
		    (uint16_t)c <= ranges[i].last)
			return ranges[i].looks;
	return 1;
}

size_t glyph_take(Buf *out, Str *text, GlyphStyle style)
{
	uint32_t c;
	size_t start = out->n;
	utf8_next(text, &c);
	unsigned looks = looks_of(c);
	if (c == '\r' && style == GLYPHS_PROSE)
		return 0;
	if (c == '\n' || c == '\t') {
		buf_byte(out, (char)(style == GLYPHS_LINE ? ' ' : c));
	} else if (c < ' ' || c == 0x7F) {
		buf_fmt(out, "^%c", (int)(c ^ '@'));
	} else if ((c > 0x7F && c < 0xA0) || (looks & UNSEEN && style != GLYPHS_PROSE)) {
		buf_fmt(out, "<U+%04x>", (unsigned)c);
	} else {
		utf8_add(out, c);
		return looks & WIDTH;
	}
	return out->n - start;
}

void glyphs_add(Buf *out, Str text, GlyphStyle style)
{
	while (text.n)
		glyph_take(out, &text, style);
}

Str glyphs_fit(Arena *a, Str text, size_t columns)
{
	Buf line = buf_new(a);
	size_t used = 0, before_dots = 0;
	while (text.n && used <= columns) {
		if (used + 3 <= columns)
			before_dots = line.n;
		used += glyph_take(&line, &text, GLYPHS_LINE);
	}
	if (used > columns) {
		line.n = before_dots;
		buf_add(&line, str_head(S("..."), columns));
	}
	return buf_str(&line);
}
