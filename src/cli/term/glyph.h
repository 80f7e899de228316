/* Other people's text on a terminal: what must be spelled out, and how wide the rest is. */
#ifndef CLI_GLYPH_H
#define CLI_GLYPH_H

#include "base/buf.h"

typedef enum {
	GLYPHS_PROSE, /* Controls are spelled out ("^[", "<U+009b>"), but for tab and line ends. */
	GLYPHS_EXACT, /* So is all that is invisible, or changes the direction of writing. */
	GLYPHS_LINE,  /* As exact, with a space for each tab and line end. */
} GlyphStyle;

/* Moves one character from non-empty text to `out`, and gives the columns that it takes. */
size_t glyph_take(Buf *out, Str *text, GlyphStyle style);
void glyphs_add(Buf *out, Str text, GlyphStyle style);
/* One line of at most `columns`, which ends in "..." if the text is longer. */
Str glyphs_fit(Arena *a, Str text, size_t columns);

#endif
