#include "cli/terminal.h"

#include <unistd.h>

#include "base/file.h"
#include "base/secret.h"
#include "base/utf8.h"

bool terminal_line(Arena *a, int fd, Str text)
{
	Buf line = { .a = a };
	if (!isatty(fd)) {
		buf_add(&line, text);
		text.n = 0;
	}
	for (uint32_t c; text.n;) {
		utf8_next(&text, &c);
		bool control = (c < ' ' && c != '\n' && c != '\t') || (c >= 0x7F && c < 0xA0);
		utf8_add(&line, control ? UTF8_REPLACEMENT : c);
	}
	buf_byte(&line, '\n');
	return file_write_all(fd, buf_str(&line));
}

static bool show_warning(const Event *event)
{
	Arena scratch = { 0 };
	if (event->kind == EVENT_WARNING)
		terminal_line(&scratch, STDERR_FILENO,
		              secret_scrub(&scratch, str_fmt(&scratch, "crew: warning: %.*s",
		                                             FMT(event->text))));
	arena_free(&scratch);
	return true;
}

void terminal_attend(const Options *o, Outfit *outfit)
{
	(void)outfit;
	if (!o->verbose && !o->question_file.n && (o->verb.n || isatty(STDERR_FILENO)))
		event_observe(show_warning);
}
