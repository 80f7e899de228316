#include "cli/term/editor.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/message.h"

#include "base/output.h"
#include "base/signals.h"
#include "cli/term/glyph.h"
#include "cli/term/screen.h"

#define CONTROL(letter) ((letter)&0x1F)
#define ALT(key) (0x100 | (key))
#define ESCAPE 0x1B
#define BACKSPACE 0x7F
#define MARGIN (sizeof EDITOR_PROMPT - 1)
#define PASTE_END "\033[201~"

enum { KEY_END_OF_INPUT = -1, KEY_UNKNOWN = 0, KEY_DELETE = 0x200, KEY_PASTE };

/* One message in the making. */
typedef struct {
	Editor *editor;
	Buf text;
	size_t cursor;     /* An offset. */
	size_t cursor_row; /* Of the rows on the screen. */
	size_t recalled;   /* Its place in the history, */
	Str draft;         /* and what was being typed before going there. */
	const Fault *fault;
	Arena scratch;
} Edit;

/* ---- Drawing ---- */

typedef struct {
	size_t row, column;
} Spot;

/*
 * Breaks the text into rows itself, short of the last column, where terminals disagree. It puts
 * `count` rows from `first` into `out`, and gives the spot of the offset `at`.
 */
static Spot lay_out(const Edit *e, ScreenSize size, size_t first, size_t count, size_t at, Buf *out)
{
	Buf glyph = buf_new(out->a);
	Spot here = { 0, MARGIN }, wanted = here;
	for (Str rest = buf_str(&e->text); rest.n; glyph.n = 0) {
		bool ends_line = *rest.p == '\n', before = e->text.n - rest.n < at;
		size_t width =
			glyph_take(&glyph, &rest, *rest.p == '\t' ? GLYPHS_LINE : GLYPHS_PROSE);
		if (ends_line || here.column + width >= size.columns) {
			here = (Spot){ here.row + 1, MARGIN };
			if (here.row > first && here.row - first < count)
				buf_fmt(out, "\r\n%*s", (int)MARGIN, "");
		}
		here.column += ends_line ? 0 : width;
		if (!ends_line && here.row - first < count)
			buf_add(out, buf_str(&glyph));
		if (before)
			wanted = here;
	}
	return wanted;
}

static void move_up(Buf *out, size_t rows)
{
	buf_fmt(out, rows ? "\r\033[%zuA" : "\r", rows);
}

/* While editing, at most a screenful around the cursor; at the end, all of it. */
static void draw(Edit *e, bool whole)
{
	arena_clear(&e->scratch);
	Buf out = buf_new(&e->scratch);
	ScreenSize size = screen_size(STDERR_FILENO);
	Spot cursor = lay_out(e, size, 0, 0, e->cursor, &out);
	size_t count = whole ? SIZE_MAX : size.rows;
	size_t first = cursor.row < count ? 0 : cursor.row - count + 1;
	move_up(&out, e->cursor_row);
	buf_add_c(&out, "\033[J");
	buf_add(&out, screen_tint(out.a, STDERR_FILENO, TINT_BOLD, S(EDITOR_PROMPT)));
	Spot end = lay_out(e, size, first, count, e->text.n, &out);
	e->cursor_row = whole ? 0 : cursor.row - first;
	if (whole) {
		buf_add_c(&out, "\r\n");
	} else {
		move_up(&out, MIN(end.row - first, count - 1) - e->cursor_row);
		buf_fmt(&out, "\033[%zuC", cursor.column);
	}
	output_add(standard_error, buf_str(&out));
}

/* ---- Keys ---- */

static int next_byte(Edit *e)
{
	Editor *editor = e->editor;
	if (editor->next == editor->count) {
		editor->next = 0;
		editor->count = sizeof editor->keys;
		e->fault = screen_read(e->text.a, STDIN_FILENO, editor->keys, &editor->count,
		                       signals_deadline());
	}
	return editor->count ? (unsigned char)editor->keys[editor->next++] : KEY_END_OF_INPUT;
}

/* What follows "ESC [" or "ESC O". */
static int read_sequence(Edit *e)
{
	static const struct {
		char sequence[6];
		short key;
	} known[] = {
		{ "A", CONTROL('P') },  { "B", CONTROL('N') },  { "C", CONTROL('F') },
		{ "D", CONTROL('B') },  { "H", CONTROL('A') },  { "F", CONTROL('E') },
		{ "1~", CONTROL('A') }, { "4~", CONTROL('E') }, { "7~", CONTROL('A') },
		{ "8~", CONTROL('E') }, { "3~", KEY_DELETE },   { "1;5C", ALT('f') },
		{ "1;5D", ALT('b') },   { "1;3C", ALT('f') },   { "1;3D", ALT('b') },
		{ "200~", KEY_PASTE },
	};
	char sequence[16];
	size_t n = 0;
	for (int byte = '0'; byte >= ' ' && byte < '@' && n < sizeof sequence;) {
		if ((byte = next_byte(e)) == KEY_END_OF_INPUT)
			return byte;
		sequence[n++] = (char)byte;
	}
	for (size_t i = 0; i < COUNT(known); i++)
		if (str_is((Str){ sequence, n }, known[i].sequence))
			return known[i].key;
	return KEY_UNKNOWN;
}

static int read_key(Edit *e)
{
	int byte = next_byte(e);
	if (byte != ESCAPE)
		return byte;
	while (byte == ESCAPE)
		byte = next_byte(e);
	if (byte == '[' || byte == 'O')
		return read_sequence(e);
	return byte == BACKSPACE || char_in((char)byte, "bfd\r") ? ALT(byte) : byte;
}

/* ---- Editing ---- */

/* Replaces what lies between the cursor and `other`, on either side of it. */
static void replace(Edit *e, size_t other, Str with)
{
	size_t start = MIN(e->cursor, other), end = MAX(e->cursor, other);
	buf_reserve(&e->text, with.n);
	memmove(e->text.p + start + with.n, e->text.p + end, e->text.n - end);
	memcpy(e->text.p + start, with.p, with.n);
	e->text.n += with.n - (end - start);
	e->cursor = start + with.n;
}

/* Does a character start here? A combining mark belongs to the one before. */
static bool starts_character(Edit *e, size_t at)
{
	Str rest = str_skip(buf_str(&e->text), at);
	return (*rest.p & 0xC0) != 0x80 && glyph_take(&(Buf){ &e->scratch }, &rest, GLYPHS_PROSE);
}

static bool starts_word(Edit *e, size_t at)
{
	return char_is_space(e->text.p[at - 1]) && !char_is_space(e->text.p[at]);
}

static bool ends_word(Edit *e, size_t at)
{
	return !char_is_space(e->text.p[at - 1]) && char_is_space(e->text.p[at]);
}

typedef bool Boundary(Edit *e, size_t at);

static size_t back_to(Edit *e, Boundary *boundary)
{
	size_t at = e->cursor;
	while (at && --at && !boundary(e, at))
		;
	return at;
}

static size_t on_to(Edit *e, Boundary *boundary)
{
	size_t at = e->cursor;
	while (at < e->text.n && ++at < e->text.n && !boundary(e, at))
		;
	return at;
}

static void recall(Edit *e, size_t place)
{
	const StrList *history = &e->editor->history;
	if (place > history->n)
		return;
	if (e->recalled == history->n)
		e->draft = str_copy(e->text.a, buf_str(&e->text));
	e->recalled = place;
	e->cursor = 0;
	replace(e, e->text.n, place < history->n ? history->at[place] : e->draft);
}

/* Nothing in a paste is a key. Past the limit it keeps enough for the turn to be refused. */
static void paste(Edit *e)
{
	Buf pasted = buf_new(&e->scratch);
	size_t matched = 0;
	for (int byte, before = 0; matched < sizeof PASTE_END - 1; before = byte) {
		if ((byte = next_byte(e)) == KEY_END_OF_INPUT)
			return;
		matched = byte == PASTE_END[matched] ? matched + 1 : byte == ESCAPE;
		if ((byte != '\n' || before != '\r') &&
		    e->text.n + pasted.n <= MESSAGE_MAX + matched + 8)
			buf_byte(&pasted, (char)(byte == '\r' ? '\n' : byte));
	}
	replace(e, e->cursor, str_head(buf_str(&pasted), pasted.n - MIN(matched, pasted.n)));
}

static void suspend(Edit *e)
{
	draw(e, true);
	screen_restore();
	kill(0, SIGTSTP);
	screen_enter_raw();
}

/* Where a key that moves the cursor takes it; SIZE_MAX for any other key. */
static size_t destination(Edit *e, int key)
{
	if (key == CONTROL('A') || key == CONTROL('E'))
		return key == CONTROL('A') ? 0 : e->text.n;
	if (key == CONTROL('B') || key == ALT('b'))
		return back_to(e, key == ALT('b') ? starts_word : starts_character);
	if (key == CONTROL('F') || key == ALT('f'))
		return on_to(e, key == ALT('f') ? ends_word : starts_character);
	return SIZE_MAX;
}

/* Each key that deletes, and the key that would move over the same text. */
static const short deletions[][2] = {
	{ BACKSPACE, CONTROL('B') },    { CONTROL('H'), CONTROL('B') },
	{ KEY_DELETE, CONTROL('F') },   { CONTROL('D'), CONTROL('F') },
	{ ALT(BACKSPACE), ALT('b') },   { CONTROL('W'), ALT('b') },
	{ ALT('d'), ALT('f') },         { CONTROL('U'), CONTROL('A') },
	{ CONTROL('K'), CONTROL('E') },
};

static void press(Edit *e, int key)
{
	for (size_t i = 0; i < COUNT(deletions); i++) {
		if (key == deletions[i][0]) {
			replace(e, destination(e, deletions[i][1]), S(""));
			return;
		}
	}
	size_t place = destination(e, key);
	char typed = (char)(key == ALT('\r') ? '\n' : key);
	if (place != SIZE_MAX) {
		e->cursor = place;
	} else if (key == CONTROL('P') || key == CONTROL('N')) {
		recall(e, key == CONTROL('P') ? e->recalled - 1 : e->recalled + 1);
	} else if (key == CONTROL('Z')) {
		suspend(e);
	} else if (key == KEY_PASTE) {
		paste(e);
	} else if (key == CONTROL('L')) {
		screen_write("\033[H");
		e->cursor_row = 0;
	} else if (key >= ' ' || key == '\t') {
		replace(e, e->cursor, (Str){ &typed, 1 });
	}
}

/* Gives the key that ended it. */
static int edit(Edit *e)
{
	for (;;) {
		if (e->editor->next == e->editor->count)
			draw(e, false);
		int key = read_key(e);
		if (key == CONTROL('D') && !e->text.n)
			return KEY_END_OF_INPUT;
		if (key == '\r' || key == '\n' || key == CONTROL('C') || key == KEY_END_OF_INPUT)
			return key;
		press(e, key);
	}
}

static void remember(Editor *editor, Str text)
{
	StrList *history = &editor->history;
	if (text.n && !(history->n && str_eq(history->at[history->n - 1], text)))
		str_push(editor->a, history, str_copy(editor->a, text));
}

const Fault *editor_read(Arena *a, Editor *editor, Str *text, bool *found)
{
	Edit e = { editor, { a }, .recalled = editor->history.n };
	screen_enter_raw();
	int key = edit(&e);
	draw(&e, true);
	screen_restore();
	arena_free(&e.scratch);
	remember(editor, buf_str(&e.text)); /* After Ctrl-C too, in case that was a slip. */
	*text = key == CONTROL('C') ? S("") : buf_str(&e.text);
	*found = key != KEY_END_OF_INPUT;
	return e.fault;
}
