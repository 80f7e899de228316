/* Turns the escape sequences that terminals send into keys. */
#include "cli/term/keyboard.h"

#include <string.h>
#include <unistd.h>

#include "base/signals.h"
#include "cli/term/screen.h"

#define ESCAPE 0x1B
#define MAX_SEQUENCE 16
#define PASTE_END "\033[201~"
#define PASTE_EXCESS 8 /* Bytes that are kept past the limit. */

/* What follows "ESC [" or "ESC O". */
static const struct {
	const char *sequence;
	int key;
} known_sequences[] = {
	{ "A", CONTROL('P') },  /* Up */
	{ "B", CONTROL('N') },  /* Down */
	{ "C", CONTROL('F') },  /* Right */
	{ "D", CONTROL('B') },  /* Left */
	{ "H", CONTROL('A') },  /* Home */
	{ "1~", CONTROL('A') }, /* Home, on the Linux console */
	{ "7~", CONTROL('A') }, /* Home, in rxvt */
	{ "F", CONTROL('E') },  /* End */
	{ "4~", CONTROL('E') }, /* End, on the Linux console */
	{ "8~", CONTROL('E') }, /* End, in rxvt */
	{ "1;5C", ALT('f') },   /* Ctrl-Right */
	{ "1;5D", ALT('b') },   /* Ctrl-Left */
	{ "1;3C", ALT('f') },   /* Alt-Right */
	{ "1;3D", ALT('b') },   /* Alt-Left */
	{ "3~", KEY_DELETE },   /* Delete */
	{ "200~", KEY_PASTE },  /* The start of a bracketed paste */
};

bool keyboard_has_more(const Keyboard *keyboard)
{
	return keyboard->next < keyboard->count;
}

static int next_byte(Arena *a, Keyboard *keyboard)
{
	if (!keyboard_has_more(keyboard)) {
		keyboard->next = 0;
		keyboard->count = sizeof keyboard->bytes;
		keyboard->fault = screen_read(a, STDIN_FILENO, keyboard->bytes, &keyboard->count,
		                              signals_deadline());
	}
	if (keyboard->count == 0)
		return KEY_END_OF_INPUT;
	return (unsigned char)keyboard->bytes[keyboard->next++];
}

static int read_sequence(Arena *a, Keyboard *keyboard)
{
	char sequence[MAX_SEQUENCE];
	size_t n = 0;
	while (n < sizeof sequence) {
		int byte = next_byte(a, keyboard);
		if (byte == KEY_END_OF_INPUT)
			return byte;
		sequence[n++] = (char)byte;
		bool is_parameter = byte >= ' ' && byte < '@';
		if (!is_parameter)
			break;
	}
	for (size_t i = 0; i < COUNT(known_sequences); i++)
		if (str_is((Str){ sequence, n }, known_sequences[i].sequence))
			return known_sequences[i].key;
	return KEY_UNKNOWN;
}

int keyboard_read_key(Arena *a, Keyboard *keyboard)
{
	int byte = next_byte(a, keyboard);
	if (byte != ESCAPE)
		return byte;
	while (byte == ESCAPE)
		byte = next_byte(a, keyboard);
	if (byte == '[' || byte == 'O')
		return read_sequence(a, keyboard);
	if (byte == KEY_BACKSPACE || char_in((char)byte, "bfd\r"))
		return ALT(byte);
	return byte; /* A stray Escape must not swallow the key after it. */
}

bool keyboard_read_paste(Arena *a, Keyboard *keyboard, size_t limit, Buf *out)
{
	size_t matched = 0; /* Of PASTE_END, which goes into `out` too until it is complete. */
	int previous = 0;
	while (matched < strlen(PASTE_END)) {
		int byte = next_byte(a, keyboard);
		if (byte == KEY_END_OF_INPUT)
			return false;
		if (byte == PASTE_END[matched])
			matched++;
		else if (byte == ESCAPE)
			matched = 1;
		else
			matched = 0;

		bool ends_crlf = previous == '\r' && byte == '\n';
		bool fits = out->n <= limit + matched + PASTE_EXCESS;
		if (fits && !ends_crlf)
			buf_byte(out, byte == '\r' ? '\n' : (char)byte);
		previous = byte;
	}
	out->n -= MIN(matched, out->n);
	return true;
}
