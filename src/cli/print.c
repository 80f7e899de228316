/* Scrubs keys, and spells out whatever a terminal would obey. */
#include "cli/print.h"

#include <unistd.h>

#include "base/output.h"
#include "base/secret.h"
#include "cli/term/glyph.h"

static Buf harmless(Arena *a, const Output *out, Str text)
{
	Buf safe = buf_new(a);
	text = secret_scrub(a, text);
	if (isatty(out->fd))
		glyphs_add(&safe, text, GLYPHS_PROSE);
	else
		buf_add(&safe, text);
	return safe;
}

void print_line(Arena *a, Output *out, Str text)
{
	Buf line = harmless(a, out, text);
	buf_byte(&line, '\n');
	output_add(out, buf_str(&line));
}

Str print_warning_line(Arena *a, Str warning)
{
	Buf line = harmless(a, standard_error, str_fmt(a, "crew: warning: %.*s", FMT(warning)));
	buf_byte(&line, '\n');
	return buf_str(&line);
}

const Fault *print_warnings(Arena *a, void *context, const Run *run, const Event *event)
{
	(void)context;
	(void)run;
	if (event->kind == EVENT_WARNING)
		output_add(standard_error, print_warning_line(a, event->text));
	return NULL;
}
