#include "cli/term/terminal.h"

#include <unistd.h>

#include "base/file.h"
#include "base/secret.h"
#include "cli/term/consent.h"
#include "cli/term/glyph.h"
#include "cli/term/live.h"
#include "cli/term/status.h"

static bool warns;

static Buf harmless(Arena *a, int fd, Str text)
{
	Buf out = buf_new(a);
	text = secret_scrub(a, text);
	if (isatty(fd))
		glyphs_add(&out, text, GLYPHS_PROSE);
	else
		buf_add(&out, text);
	return out;
}

bool terminal_line(Arena *a, int fd, Str text)
{
	Buf line = harmless(a, fd, text);
	buf_byte(&line, '\n');
	status_erase();
	return file_write_all(fd, buf_str(&line));
}

void terminal_warn(Str text)
{
	Arena scratch = { 0 };
	Buf line = harmless(&scratch, STDERR_FILENO,
	                    str_fmt(&scratch, "crew: warning: %.*s", FMT(text)));
	status_log(buf_str(&line));
	arena_free(&scratch);
}

static bool observe(const Event *event)
{
	if (event->kind == EVENT_WARNING && warns)
		terminal_warn(event->text);
	live_note(event);
	status_note(event);
	return true;
}

void terminal_attend(Options *o)
{
	/* `ask --json` stands in for the engine form, whose standard error is silent but on a
	 * terminal. */
	bool for_program = !o->verb.n || (o->json && str_is(o->verb, "ask"));
	warns = !o->verbose && !o->question_file.n && (!for_program || isatty(STDERR_FILENO));
	event_observe(observe);
	/* A host may hand its runner the terminal that it was itself started from. */
	bool hosted = o->question_file.n && !isatty(STDOUT_FILENO);
	if (str_among(o->verb, "ask chat run") && !o->yes && !hosted)
		consent_offer(&o->agents);
}

bool terminal_wants_stream(const Options *o)
{
	return isatty(STDOUT_FILENO) && !o->json && !o->question_file.n &&
	       !(o->verbose && isatty(STDERR_FILENO));
}

void terminal_begin(const Options *o, Deadline deadline)
{
	consent_until(deadline);
	if (isatty(STDERR_FILENO) && !o->verbose && !o->question_file.n)
		status_start(o->each.n);
}

int terminal_conclude(Arena *a, Outcome *outcome)
{
	status_stop();
	outcome->result_shown = live_has_shown(outcome->result);
	int status = outcome_print(a, outcome);
	if (outcome->truncated && !outcome->as_envelope)
		event_say(a, EVENT_WARNING, "the reply was cut off by the token limit");
	status_sum_up(&outcome->usage);
	return status;
}
