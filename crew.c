/* The entry point: picks the verb, takes the engine form's turn, and ends the run. */
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "base/process.h"
#include "base/random.h"
#include "base/signals.h"
#include "cli/setup.h"
#include "cli/term/screen.h"
#include "cli/term/status.h"
#include "cli/term/terminal.h"
#include "cli/turn.h"
#include "cli/verb/verbs.h"
#include "tool/mcp/mcp.h"

static Arena memory;
static Outcome outcome;

static unsigned form_of(Str word)
{
	const Verb *verb = verb_find(word);
	return verb ? verb->form : 0;
}

/* ---- The engine form: crew [OPTIONS] [--] SESSION MESSAGE ---- */

static const Fault *not_a_verb(Arena *a, Str word, const char *otherwise)
{
	Str near = verb_suggest(word);
	if (near.n)
		otherwise = str_fmt(a, "did you mean 'crew %.*s'?", FMT(near)).p;
	return fault(a, FAULT_USAGE, "'%.*s' is not a command; %s", FMT(word), otherwise);
}

/* A mistyped verb must not start an agent. */
static const Fault *check_words(Arena *a, const Options *o)
{
	Str id = o->words.n ? o->words.at[0] : S("");
	Store store;
	if (o->words.n == 1 && id.n && !o->dashes)
		return not_a_verb(a, id, "try crew ask MESSAGE, or crew --help");
	if (o->words.n != 2)
		return fault(a, FAULT_USAGE,
		             "usage: crew [OPTIONS] [--] SESSION MESSAGE, "
		             "with the message in quotes; see crew --help");
	if (!id.n)
		return NULL;
	TRY(store_check_id(a, id));
	if (o->dashes || !isatty(STDOUT_FILENO))
		return NULL;
	TRY(store_find(a, o->sessions, true, &store));
	if (file_exists(a, store_path(a, &store, id)))
		return NULL;
	return not_a_verb(a, id,
	                  "nor is it a session: to start one of that name, put -- before it");
}

static const Fault *turn_main(Arena *a, Options *o, Outcome *out)
{
	Deadline deadline = setup_deadline(o);
	Engine *engine = NEW(a, Engine, 1);
	TRY(check_words(a, o));
	TRY(turn_prepare(a, o, deadline, engine));
	return turn_take(a, engine, !o->words.at[0].n, o->words.at[1], deadline, out);
}

/* ---- The process ---- */

static const Fault *dispatch(Arena *a, char **argv)
{
	static Options o;
	const Fault *f = options_read(a, argv, form_of, &o);
	env_hide(S("CREW_HEADER"));
	if (!(argv[0] && argv[1]) && isatty(STDOUT_FILENO))
		o.verb = S("help");
	const Verb *verb = verb_find(o.version ? S("version") : o.help ? S("help") : o.verb);
	outcome.exit_zero = o.exit_zero;
	outcome.as_envelope = !verb || (o.json && verb->form & (FOR_ASK | FOR_RUN));
	if (!verb)
		outcome.session_id = o.words.n && o.words.at[0].n ? o.words.at[0] : random_uuid(a);
	TRY(f);
	if (verb && !verb->main)
		return fault(a, FAULT_USAGE, "'%s' is reserved for a later version", verb->name);
	return (verb ? verb->main : turn_main)(a, &o, &outcome);
}

static void on_exhaustion(void)
{
	arena_exhausted = NULL;
	store_abandon();
	status_erase();
	screen_restore();
	_exit(outcome_print_exhausted(&outcome));
}

/* Or the first file that we opened would become standard output. */
static void fill_closed_streams(void)
{
	struct pollfd streams[] = { { STDIN_FILENO }, { STDOUT_FILENO }, { STDERR_FILENO } };
	poll(streams, COUNT(streams), 0);
	for (size_t i = 0; i < COUNT(streams); i++)
		if (streams[i].revents & POLLNVAL && open("/dev/null", O_RDWR) < 0 &&
		    open("/", O_RDONLY) < 0)
			_exit(1);
}

int main(int argc, char **argv)
{
	(void)argc;
	signals_catch();
	fill_closed_streams();
	process_serve_as_init();
	outcome.as_envelope = true;
	arena_exhausted = on_exhaustion;
	route_hide_keys();
	env_hide(S("SERPER_API_KEY"));

	outcome.fault = dispatch(&memory, argv);
	outcome.signal_number = signals_caught();

	mcp_close_all();
	tools_clean_up();
	return terminal_conclude(&memory, &outcome);
}
