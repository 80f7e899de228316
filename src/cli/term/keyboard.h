/* Keys from standard input, while the terminal is raw (screen.h). */
#ifndef CLI_KEYBOARD_H
#define CLI_KEYBOARD_H

#include "base/fault.h"

/* A key is a byte, or one of these. Arrows and the like come as the Emacs keys that they equal. */
#define CONTROL(letter) ((letter)&0x1F)
#define ALT(byte) (0x100 | (byte))
enum {
	KEY_END_OF_INPUT = -1,
	KEY_UNKNOWN = 0,
	KEY_BACKSPACE = 0x7F,
	KEY_DELETE = 0x200,
	KEY_PASTE, /* Call keyboard_read_paste next. */
};

/* It starts cleared. What was typed ahead waits in it, and may belong to the next message. */
typedef struct {
	char bytes[4096];
	size_t next, count;
	const Fault *fault; /* Why the input ended, if it was not the terminal's doing. */
} Keyboard;

bool keyboard_has_more(const Keyboard *keyboard); /* Without waiting. */
int keyboard_read_key(Arena *a, Keyboard *keyboard);

/*
 * Adds pasted text, with plain line ends, to the empty `out`. Of a paste that is longer than
 * `limit`, it keeps a little more than that. False if the input ended first.
 */
bool keyboard_read_paste(Arena *a, Keyboard *keyboard, size_t limit, Buf *out);

#endif
