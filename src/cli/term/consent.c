/* One question at a time, on /dev/tty, however many jobs and runs have one. */
#include "cli/term/consent.h"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include "base/output.h"
#include "base/secret.h"
#include "base/wait.h"
#include "cli/term/glyph.h"
#include "cli/term/screen.h"
#include "cli/term/status.h"
#include "format/index.h"

#define MAX_ANSWER (4 * KIB) /* As long as a terminal lets a line be. */

static int keyboard;
static Output tty;
static bool asking;
static Arena memory;
static Index *always_allowed; /* By the tool's name. */

/*
 * Nothing that was typed before the question counts as its answer. At the end of input, answer->p
 * is NULL.
 */
static const Fault *ask(Arena *a, const char *question, Deadline deadline, Str *answer)
{
	char *line = arena_bytes(a, MAX_ANSWER);
	size_t got = MAX_ANSWER;
	TRY(output_flush(a, &tty, deadline));
	tcflush(keyboard, TCIFLUSH);
	output_add(&tty, screen_tint(a, tty.fd, TINT_BOLD, str_c(question)));
	TRY(output_flush(a, &tty, deadline));
	const Fault *f = screen_read(a, keyboard, line, &got, deadline);
	if (!got || line[got - 1] != '\n')
		output_add(&tty, S("\n"));
	*answer = got ? str_trim((Str){ line, got }) : (Str){ 0 };
	return fault_in(a, f, "waiting for your answer");
}

/* Each line has a margin, so that none can pose as ours. */
static void add_quoted(Buf *out, Str text, GlyphStyle style)
{
	text = secret_scrub(out->a, text);
	for (Str line; str_next(&text, '\n', &line); buf_byte(out, '\n')) {
		buf_add_c(out, "  | ");
		glyphs_add(out, line, style);
	}
}

static void add_heading(Buf *out, Str name, const char *suffix)
{
	name = glyphs_fit(out->a, secret_scrub(out->a, name), 200);
	Str heading = str_fmt(out->a, "%.*s%s", FMT(name), suffix);
	buf_add(out, screen_tint(out->a, tty.fd, TINT_YELLOW, heading));
	buf_byte(out, '\n');
}

static Str describe_call(Arena *a, Str tool, const Json *arguments)
{
	Buf out = buf_new(a);
	add_heading(&out, tool, "");
	JSON_EACH (argument, arguments) {
		if (arguments->count > 1 || !str_is(tool, "run_shell")) {
			buf_add_c(&out, "  ");
			glyphs_add(&out, secret_scrub(a, argument->key), GLYPHS_LINE);
			buf_add_c(&out, ":\n");
		}
		add_quoted(&out, json_plain(a, argument), GLYPHS_EXACT);
	}
	return buf_str(&out);
}

/* Padding could push the harm out of sight. The count errs on the high side. */
static bool overflows(Str text)
{
	ScreenSize size = screen_size(tty.fd);
	size_t rows = 0;
	for (Str line; str_next(&text, '\n', &line); rows++) {
		size_t columns = 0;
		for (size_t i = 0; i < line.n; i++)
			columns += line.p[i] == '\t' ? 8 : 1;
		rows += columns / size.columns;
	}
	return rows + 1 >= size.rows;
}

static const Fault *ask_approval(Arena *a, Deadline deadline, Str tool, const Json *arguments,
                                 bool *approved)
{
	Str call = describe_call(a, tool, arguments);
	output_add(&tty, call);
	if (tty.error) /* What nobody could see, nobody has allowed. */
		return NULL;
	if (overflows(call))
		output_add(&tty,
		           S("This call is longer than the screen: scroll up to read it all.\n"));
	Str answer;
	do
		TRY(ask(a, "Allow? [y]es, [N]o, [a]lways: ", deadline, &answer));
	while (answer.n && !str_among(answer, "y Y yes Yes n N no No a A always Always"));
	*approved = answer.n && char_in(*answer.p, "yYaA");
	if (answer.n && char_in(*answer.p, "aA"))
		index_add(&memory, &always_allowed, str_copy(&memory, tool));
	return NULL;
}

static const Fault *begin_question(Arena *a, Deadline deadline)
{
	TRY(wait_check(a, deadline));
	TRY(wait_lock(a, &asking, deadline));
	status_yield(true);
	(void)!output_flush(a, standard_error, deadline); /* What came before it comes first. */
	return NULL;
}

static void end_question(void)
{
	asking = false;
	status_yield(false);
}

static const Fault *approve(Arena *a, Run *run, Str tool, const Json *arguments, bool *approved)
{
	const Fault *f = NULL;
	TRY(begin_question(a, run->deadline));
	*approved = index_get(always_allowed, tool) != NULL;
	if (!*approved)
		f = ask_approval(a, run->deadline, tool, arguments, approved);
	end_question();
	return f;
}

static const Fault *review(Arena *a, Run *run, Str task, Str answer, Str *feedback)
{
	Buf out = buf_new(a);
	add_heading(&out, task, ": the answer, for your review");
	add_quoted(&out, answer, GLYPHS_PROSE);
	TRY(begin_question(a, run->deadline));
	output_add(&tty, buf_str(&out));
	const Fault *f =
		ask(a, "Enter accepts it; or say what to change: ", run->deadline, feedback);
	end_question();
	if (!f && !feedback->p)
		return fault(a, FAULT_TASK, "the review was ended without an answer");
	return f;
}

/* Standard input may be the message. Without /dev, the stream that is a terminal has to do. */
static int open_terminal(void)
{
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
		if (!isatty(stream))
			continue;
		int fd = open("/dev/tty", O_RDWR | O_NONBLOCK | O_CLOEXEC);
		return fd < 0 ? stream : fd;
	}
	return -1;
}

void consent_offer(AgentConfig *config)
{
	keyboard = open_terminal();
	if (keyboard < 0)
		return;
	output_open(&tty, keyboard, "the terminal");
	config->policy.approve = approve;
	config->review = review;
}
