/* `crew help` and --help, from the tables of verbs and options. The completions read its output. */
#include <unistd.h>

#include "cli/suggest.h"
#include "cli/term/screen.h"
#include "cli/verb/verbs.h"

#define HELP_COLUMN 28

/* clang-format off */
/* Each heading, after the name of the option with which its part of the table starts. */
static const char headings[] =
	"api The route\n"
	"timeout Limits\n"
	"sessions Sessions\n"
	"tools Tools\n"
	"crew Crews\n"
	"session This command\n"
	"json Output\n";

/* A verb shows those that start with its name. The engine form's start with an option. */
static const char examples[] =
	"crew ask \"which process uses the most memory?\"\n"
	"crew ask -c \"and the most disk?\"\n"
	"crew ask --tools none \"what broke?\" - < errors.log\n"
	"crew chat\n"
	"crew chat -c --sandbox read-only --yes\n"
	"crew run my-crew -i topic=bees\n"
	"crew run my-crew --each rows.jsonl --jobs 4 > results.jsonl\n"
	"crew check my-crew\n"
	"crew new my-crew\n"
	"crew sessions\n"
	"crew sessions show notes\n"
	"crew sessions prune --older-than 30d\n"
	"crew doctor\n"
	"crew engine --sessions /var/lib/crew --sandbox workdir\n"
	"crew help ask\n"
	"crew version\n"
	"crew -- \"\" \"My name is Mira\"\n"
	"crew --timeout 60 -- notes \"What did I ask before?\"\n";

static const char first_steps[] =
	"\nFirst set OPENAI_API_KEY and OPENAI_MODEL, with OPENAI_BASE_URL for any other\n"
	"compatible server; or ANTHROPIC_API_KEY and ANTHROPIC_MODEL.\n"
	"More: crew help COMMAND; crew --help for the engine form; man crew.";

static const char variables[] =
	"\nEach option is also a variable: --tool-timeout is CREW_TOOL_TIMEOUT. The flag\n"
	"wins. There a switch is 0 or 1, repeated paths are joined by ':', and other\n"
	"repeated values by newlines. A switch has a --no- form. More: man crew.";
/* clang-format on */

static void add_row(Buf *page, Str term, Str meaning)
{
	/* A pipe gets one line for each row. */
	size_t columns = isatty(STDOUT_FILENO) ? screen_size(STDOUT_FILENO).columns : SIZE_MAX;
	size_t column = MAX(term.n + 3, HELP_COLUMN - 1);
	buf_fmt(page, "  %-*.*s", (int)column - 2, FMT(term));
	for (Str word; str_next(&meaning, ' ', &word); column += 1 + word.n) {
		if (column + 1 + word.n >= columns) {
			column = HELP_COLUMN - 1;
			buf_fmt(page, "\n%*s", (int)column, "");
		}
		buf_fmt(page, " %.*s", FMT(word));
	}
	buf_byte(page, '\n');
}

static void add_option(Buf *page, const Option *option)
{
	Buf term = { .a = page->a }, meaning = { .a = page->a };
	buf_fmt(&term, option->letter ? "-%c, " : "    ", option->letter);
	buf_fmt(&term, "--%s%s%s", option->name, *option->argument ? " " : "", option->argument);
	buf_add_c(&meaning, option->help);
	if (*option->preset && option->type != OPTION_SWITCH)
		buf_fmt(&meaning, " (default: %s)", option->preset);
	if (option->type == OPTION_TEXTS || option->type == OPTION_PATHS)
		buf_add_c(&meaning, " (repeatable)");
	add_row(page, buf_str(&term), buf_str(&meaning));
}

static void add_options(Buf *page, unsigned form)
{
	Str due = S("");
	for (const Option *option = option_table; option->name; option++) {
		for (Str rest = str_c(headings), line; str_next(&rest, '\n', &line);)
			if (str_eat(&line, option->name) && str_eat(&line, " "))
				due = line;
		if (!(option->forms & form))
			continue;
		if (due.n)
			buf_fmt(page, "\n%.*s:\n", FMT(due));
		due.n = 0;
		add_option(page, option);
	}
}

static void add_details(Buf *page, const char *start, unsigned form)
{
	buf_add_c(page, "\nExamples:\n");
	for (Str rest = str_c(examples), line; str_next(&rest, '\n', &line);)
		if (str_starts(str_skip(line, sizeof "crew " - 1), start))
			buf_fmt(page, "  %.*s\n", FMT(line));
	if (form == FOR_OTHERS)
		return;
	add_options(page, form);
	buf_add_c(page, variables);
}

static void add_overview(Buf *page)
{
	buf_add_c(page,
	          "Usage: crew COMMAND [OPTIONS] [ARGUMENTS]\n"
	          "       crew [OPTIONS] [--] SESSION MESSAGE\n\n"
	          "Runs LLM agents and CrewAI crews. The second form is one turn as a host's\n"
	          "engine: it prints a line of JSON, and an empty SESSION starts a new one.\n\n"
	          "Commands:\n");
	for (const Verb *verb = verb_table; verb->name; verb++)
		if (verb->main)
			add_row(page, str_fmt(page->a, "%s %s", verb->name, verb->arguments),
			        str_c(verb->help));
	buf_add_c(page, first_steps);
}

static const Fault *add_verb(Buf *page, Str name)
{
	Suggestion best = suggest_for(name);
	for (const Verb *verb = verb_table; verb->name; verb++) {
		if (!verb->main)
			continue;
		suggest_try(&best, str_c(verb->name));
		if (!str_is(name, verb->name))
			continue;
		buf_fmt(page, "Usage: crew %s%s%s%s\n\n%s.\n", verb->name,
		        verb->form == FOR_OTHERS ? "" : " [OPTIONS]", *verb->arguments ? " " : "",
		        verb->arguments, verb->help);
		add_details(page, verb->name, verb->form);
		return NULL;
	}
	return fault(page->a, FAULT_USAGE, "there is no help on '%.*s'; try crew help %.*s",
	             FMT(name), FMT(best.word));
}

const Fault *help_main(Arena *a, Options *o, Outcome *outcome)
{
	Buf page = { .a = a };
	Str topic = o->help ? o->verb : o->words.n ? o->words.at[0] : S("");
	outcome->as_envelope = false;
	if (topic.n)
		TRY(add_verb(&page, topic));
	else
		add_overview(&page);
	if (o->help && !topic.n) {
		buf_byte(&page, '\n');
		add_details(&page, "-", FOR_TURN);
	}
	outcome->result = str_trim(buf_str(&page));
	return NULL;
}
