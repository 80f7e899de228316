/* UTF-8, and the other encodings in which editors save files. */
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include "base/buf.h"

#define UTF8_REPLACEMENT 0xFFFDu
#define UTF8_LAST_CHARACTER 0x10FFFFu
#define UTF8_BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* Takes a character off non-empty text. Bad bytes give false and U+FFFD, as in Python. */
bool utf8_next(Str *s, uint32_t *character);
void utf8_add(Buf *b, uint32_t character); /* A surrogate or non-character number gives U+FFFD. */
Str utf8_clean(Arena *a, Str s);           /* Bad bytes become U+FFFD. Valid text is not copied. */
bool utf8_is_valid(Str s);
size_t utf8_count(Str s);
/* At most n bytes of the start or the end, not splitting a character. */
Str utf8_head(Str s, size_t n);
Str utf8_tail(Str s, size_t n);

typedef struct {
	size_t width; /* 1, or 2 and 4 for UTF-16 and UTF-32. */
	bool big_endian;
} Encoding;

Encoding utf8_encoding(Str start_of_file);
Str utf8_from_wide(Arena *a, Str bytes, Encoding encoding);
/* How much of wide text is whole characters: the rest may be completed by what follows. */
size_t utf8_whole_wide(Str bytes, Encoding encoding);
void utf8_add_encoded(Buf *b, uint32_t character, Encoding encoding); /* In any of them. */
uint32_t utf8_from_1252(unsigned char byte); /* What it means in Windows-1252. */
bool utf8_is_legacy(Str s);                  /* Is more of it bad than good, beyond ASCII? */

/* Drops a byte-order mark, and converts UTF-16 and UTF-32. Other bytes are left as they are. */
Str utf8_from_unicode(Arena *a, Str bytes);
/* That, then Windows-1252 if the text shows no sign of UTF-8; and every line ends in "\n" alone. */
Str utf8_from_editor(Arena *a, Str bytes);

#endif
