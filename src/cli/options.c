#include "cli/options.h"

#include <string.h>
#include <unistd.h>

#include "base/env.h"
#include "cli/suggest.h"

typedef struct {
	Arena *a;
	Options *o;
	char **next;
	const Fault *first_fault;
	Str spelling; /* Of the flag or variable in hand, */
	bool negated; /* and whether that has "no-" in it. */
} Reader;

static void note(Reader *r, const Fault *f)
{
	r->first_fault = r->first_fault ? r->first_fault : f;
}

OptionOrigin options_origin(const void *field)
{
	const Option *option = option_table;
	while (option->value != field)
		option++;
	return option->from;
}

Str option_flag(Arena *a, const Option *option)
{
	bool off = option->type == OPTION_SWITCH && !*(bool *)option->value;
	return str_fmt(a, "--%s%s", off ? "no-" : "", option->name);
}

Str option_variable(Arena *a, const Option *option)
{
	Buf variable = buf_new(a);
	buf_add_c(&variable, "CREW_");
	for (const char *c = option->name; *c; c++)
		buf_byte(&variable, (char)(*c == '-' ? '_' : *c - 'a' + 'A'));
	return buf_str(&variable);
}

/* ---- Values ---- */

static bool is_choice(const Option *option, Str text)
{
	for (Str rest = str_c(option->argument), choice; str_next(&rest, '|', &choice);)
		if (str_eq(text, choice))
			return true;
	return false;
}

/* NULL, or what the value should have been. */
static const char *store(Reader *r, const Option *option, Str text)
{
	void *field = option->value;
	switch ((OptionType)option->type) {
	case OPTION_SWITCH:
		*(bool *)field = str_among(text, "1 true") != r->negated;
		return str_among(text, "0 1 false true") ? NULL : "0 or 1";
	case OPTION_COUNT:
		return str_to_int(text, field) && *(int64_t *)field >= 0 ? NULL : "a whole number";
	case OPTION_SECONDS:
		return str_to_thousandths(text, field) && *(int64_t *)field
		               ? NULL
		               : "a number of seconds above 0";
	case OPTION_TEXTS:
	case OPTION_PATHS:
		str_push(r->a, (StrList *)field, text);
		break;
	default:
		*(Str *)field = text;
	}
	bool fits = option->type == OPTION_CHOICE ? is_choice(option, text) : text.n > 0;
	return fits ? NULL : option->argument;
}

static void set(Reader *r, const Option *option, Str text)
{
	const char *wanted = store(r, option, text);
	if (wanted)
		note(r, fault(r->a, FAULT_USAGE, "%.*s takes %s, not '%.*s'", FMT(r->spelling),
		              wanted, FMT(text)));
}

/* A switch is also known by its name after "no-", which turns it over. */
static Option *find(Reader *r, Str name)
{
	r->negated = str_eat(&name, "no-");
	for (Option *option = option_table; option->name; option++)
		if (str_is(name, option->name) && (!r->negated || option->type == OPTION_SWITCH))
			return option;
	return NULL;
}

/* ---- Flags ---- */

static const Fault *unknown(Arena *a, Str flag)
{
	Suggestion best = { str_skip(flag, flag.p[1] == '-' ? 2 : 1) };
	for (const Option *option = option_table; option->name; option++) {
		suggest_try(&best, str_c(option->name));
		if (option->type == OPTION_SWITCH)
			suggest_try(&best, str_fmt(a, "no-%s", option->name));
	}
	if (best.word.n)
		return fault(a, FAULT_USAGE, "there is no option %.*s; did you mean --%.*s?",
		             FMT(flag), FMT(best.word));
	if (flag.p[1] != '-')
		flag.n = 2; /* The rest is its value, which may be a key. */
	return fault(a, FAULT_USAGE, "there is no option %.*s; see crew --help", FMT(flag));
}

static Option *find_letter(char letter)
{
	Option *option = option_table;
	while (option->name && option->letter != letter)
		option++;
	return option->name ? option : NULL;
}

/* A key given as a header must not stay in /proc/PID/cmdline. */
static void take_from_argv(Reader *r, Str *value)
{
	*value = str_copy(r->a, *value);
	memset(r->next[-1], 0, strlen(r->next[-1]));
}

static void read_flag(Reader *r, Str word)
{
	Str value = str_skip(word, 2);
	bool attached = value.n, is_long = word.p[1] == '-';
	Option *option = find_letter(word.p[1]);
	r->spelling = word;
	r->negated = false;
	if (is_long) {
		attached = str_cut(word, "=", &r->spelling, &value);
		option = find(r, str_skip(r->spelling, 2));
	} else if (option && !(attached && option->type == OPTION_SWITCH)) {
		r->spelling.n = 2;
	} else {
		option = NULL;
	}
	if (!option) {
		note(r, unknown(r->a, r->spelling));
		return;
	}
	option->from = FROM_FLAG;
	if (!attached && option->type == OPTION_SWITCH) {
		value = S("1");
	} else if (!attached && *r->next && strcmp(*r->next, "--") != 0) {
		value = str_c(*r->next++);
	} else if (!attached) {
		note(r, fault(r->a, FAULT_USAGE, "%.*s needs a value: %s", FMT(r->spelling),
		              option->argument));
		return;
	}
	if (option->value == &r->o->headers && value.n)
		take_from_argv(r, &value);
	set(r, option, value);
}

/* Is there still a SESSION to come in these words, besides a MESSAGE? */
static bool session_follows(char **words)
{
	return words[0] && (words[1] || strcmp(words[0], "--") == 0);
}

/* Options end at `--`, and in the engine form at SESSION. */
static void read_words(Reader *r, VerbForm *form_of)
{
	Options *o = r->o;
	for (bool options_over = false; *r->next;) {
		Str word = str_c(*r->next++);
		bool is_first = !options_over && !o->verb.n;
		if (!options_over && str_is(word, "--")) {
			options_over = o->dashes = true;
		} else if (!options_over && word.n > 1 && word.p[0] == '-') {
			read_flag(r, word);
		} else if (is_first && form_of(word)) {
			o->verb = word;
		} else if (is_first && r->first_fault && session_follows(r->next)) {
			continue; /* The value of a mistyped option, perhaps a key, and not SESSION.
			           */
		} else {
			str_push(r->a, &o->words, word);
			options_over |= is_first;
		}
	}
}

/* ---- Variables ---- */

static Option *option_of_variable(Reader *r)
{
	Buf name = buf_new(r->a);
	for (size_t i = sizeof "CREW_" - 1; i < r->spelling.n; i++)
		buf_byte(&name,
		         (char)(r->spelling.p[i] == '_' ? '-' : char_lower(r->spelling.p[i])));
	return find(r, buf_str(&name));
}

static void read_variable(Reader *r, unsigned form)
{
	Option *option = option_of_variable(r);
	Str text = env_value(r->spelling);
	/* CREW_VERSION and CREW_HELP are likelier to be somebody's own than meant for us. */
	if (!option || !text.n || !(option->forms & form) || option->forms & FOR_OTHERS ||
	    option->from == FROM_FLAG)
		return;
	option->from = FROM_VARIABLE;
	char separator = option->type == OPTION_PATHS   ? ':'
	                 : option->type == OPTION_TEXTS ? '\n'
	                                                : '\0';
	for (Str item; str_next(&text, separator, &item);)
		if (item.n)
			set(r, option, item);
}

const Fault *options_read(Arena *a, char **argv, VerbForm *form_of, Options *o)
{
	Reader r = { a, o, argv + (*argv != NULL) };
	option_table_bind(o);
	for (const Option *option = option_table; option->name; option++)
		if (*option->preset)
			store(&r, option, str_c(option->preset));
	read_words(&r, form_of);
	unsigned form = o->verb.n ? form_of(o->verb) : FOR_TURN;
	Str value;
	for (char **entry = environ; entry && *entry; entry++)
		if (strncmp(*entry, "CREW_", 5) == 0 &&
		    str_cut(str_c(*entry), "=", &r.spelling, &value))
			read_variable(&r, form);
	Str form_name = str_or(o->verb, S("SESSION MESSAGE"));
	for (const Option *option = option_table; option->name; option++)
		if (option->from == FROM_FLAG && !(option->forms & form))
			note(&r, fault(a, FAULT_USAGE, "--%s does not go with %.*s", option->name,
			               FMT(form_name)));
	return r.first_fault;
}
