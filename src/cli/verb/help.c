/* `crew help` and --help, from the tables of verbs and options. The completions read its output. */

#include "cli/features.h"
#include "cli/term/screen.h"

#define HELP_COLUMN 28

/* clang-format off */
/* A verb shows those that start with its name. The engine form's start with an option. */
static const char examples[] = /* Each without its "crew ". */
	"ask \"which process uses the most memory?\"\n"
	"ask -c \"and the most disk?\"\n"
	"ask --tools none \"what broke?\" - < errors.log\n"
	"chat\n"
	"chat -c --sandbox read-only --yes\n"
	"run my-crew -i topic=bees\n"
	"run my-crew --each rows.jsonl --jobs 4 > results.jsonl\n"
	"check my-crew\n"
	"new my-crew\n"
	"sessions\n"
	"sessions show notes\n"
	"sessions prune --older-than 30d\n"
	"doctor\n"
	"engine --sessions /var/lib/crew --sandbox workdir\n"
	"help ask\n"
	"version\n"
	"-- \"\" \"My name is Mira\"\n"
	"--timeout 60 -- notes \"What did I ask before?\"\n";

static const char first_steps[] =
	"\nFirst set OPENAI_API_KEY and OPENAI_MODEL, with OPENAI_BASE_URL for any other\n"
	"compatible server; or ANTHROPIC_API_KEY and ANTHROPIC_MODEL.\n"
	"More: crew help COMMAND; crew --help for the engine form; man crew.";

static const char variables[] =
	"\nEach option is also a variable: --tool-timeout is CREW_TOOL_TIMEOUT.\n"
	"A switch has a --no- form. More: man crew.";
/* clang-format on */

static void add_row(Buf *page, Str term, Str meaning)
{
	/* A pipe gets one line for each row. */
	size_t columns = screen_output_width(SIZE_MAX);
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
	Buf term = buf_new(page->a);
	const char *note = "%s";
	buf_fmt(&term, option->letter ? "-%c, " : "    ", option->letter);
	buf_fmt(&term, option->argument ? "--%s %s" : "--%s", option->name, option->argument);
	if (option->preset && option->type != OPTION_SWITCH)
		note = "%s (default: %s)";
	if (option->type == OPTION_TEXTS || option->type == OPTION_PATHS)
		note = "%s (repeatable)";
	add_row(page, buf_str(&term), str_fmt(page->a, note, option->help, option->preset));
}

static void add_options(Buf *page, unsigned form)
{
	Str due = S("");
	for (const Option *option = option_table; option->name; option++) {
		if (option->heading)
			due = str_c(option->heading);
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
		if (str_starts(line, start))
			buf_fmt(page, "  crew %.*s\n", FMT(line));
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
	for (const Verb *verb = verb_table; verb < verb_table + VERB_COUNT; verb++)
		if (!verb->reserved)
			add_row(page, str_fmt(page->a, "%s %s", verb->name, verb->arguments),
			        str_c(verb->help));
	buf_add_c(page, first_steps);
}

static const Fault *add_verb(Buf *page, Str name)
{
	const Verb *verb = verb_find(name);
	if (!verb || verb->reserved) {
		Str near = verb_suggest(name);
		return fault(page->a, FAULT_USAGE, "there is no help on '%.*s'; try crew help %.*s",
		             FMT(name), FMT(near));
	}
	buf_fmt(page, "Usage: crew %s%s%s%s\n\n%s.\n", verb->name,
	        verb->form == FOR_OTHERS ? "" : " [OPTIONS]", *verb->arguments ? " " : "",
	        verb->arguments, verb->help);
	add_details(page, verb->name, verb->form);
	return NULL;
}

const Fault *help_main(Arena *a, Invocation *inv)
{
	Options *o = inv->options;
	Buf page = buf_new(a);
	Str topic = S("");
	if (o->help && o->verb)
		topic = str_c(o->verb->name);
	else if (!o->help && o->words.n)
		topic = o->words.at[0];

	if (topic.n)
		TRY(add_verb(&page, topic));
	else
		add_overview(&page);
	if (o->help && !topic.n) {
		buf_byte(&page, '\n');
		add_details(&page, "-", FOR_TURN);
	}
	inv->outcome.result = str_trim(buf_str(&page));
	return NULL;
}
