#include "cli/options.h"

#include <string.h>
#include <unistd.h>

#include "base/secret.h"
#include "cli/suggest.h"

typedef struct {
	Arena *a;
	Options *o;
	char **next;
	const Fault *first_fault;
} Reader;

static void note(Reader *r, const Fault *f)
{
	r->first_fault = r->first_fault ? r->first_fault : f;
}

static const Option *find(Str name)
{
	for (const Option *option = option_table; option->name; option++)
		if (str_is(name, option->name))
			return option;
	return NULL;
}

bool options_given(const Options *o, const char *name)
{
	return o->from[find(str_c(name)) - option_table] != FROM_PRESET;
}

bool options_flagged(const Options *o, const char *name)
{
	return o->from[find(str_c(name)) - option_table] == FROM_FLAG;
}

const void *option_value(const Options *o, const Option *option)
{
	return (const char *)o + option->field;
}

Str option_variable(Arena *a, Str name)
{
	Buf variable = { .a = a };
	buf_add_c(&variable, "CREW_");
	for (size_t i = 0; i < name.n; i++)
		buf_byte(&variable, (char)(name.p[i] == '-' ? '_' : name.p[i] - 'a' + 'A'));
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
static const char *store(Arena *a, Options *o, const Option *option, Str text)
{
	void *field = (char *)o + option->field;
	switch ((OptionType)option->type) {
	case OPTION_SWITCH:
		*(bool *)field = str_among(text, "1 true");
		return str_among(text, "0 1 false true") ? NULL : "0 or 1";
	case OPTION_COUNT:
		return str_to_int(text, field) && *(int64_t *)field >= 0 ? NULL : "a whole number";
	case OPTION_SECONDS:
		return str_to_thousandths(text, field) && *(int64_t *)field
		               ? NULL
		               : "a number of seconds above 0";
	case OPTION_TEXTS:
	case OPTION_PATHS:
		PUSH(a, (StrList *)field, text);
		return text.n ? NULL : option->argument;
	case OPTION_CHOICE:
		*(Str *)field = text;
		return is_choice(option, text) ? NULL : option->argument;
	case OPTION_TEXT:
	case OPTION_PATH:
		break;
	}
	*(Str *)field = text;
	return text.n ? NULL : option->argument;
}

static void set(Reader *r, const Option *option, Str spelling, Str text)
{
	const char *wanted = store(r->a, r->o, option, text);
	if (wanted)
		note(r, fault(r->a, FAULT_USAGE, "%.*s takes %s, not '%.*s'", FMT(spelling), wanted,
		              FMT(text)));
}

/* A switch is also known by its name after "no-", which turns it over. */
static const Option *find_spelled(Str name, bool *negated)
{
	*negated = str_eat(&name, "no-");
	const Option *option = find(name);
	return option && (!*negated || option->type == OPTION_SWITCH) ? option : NULL;
}

static void set_switch(Reader *r, const Option *option, Str spelling, Str text, bool negated)
{
	set(r, option, spelling, text);
	*((bool *)r->o + option->field) ^= negated;
}

/* ---- Flags ---- */

static const Fault *unknown(Arena *a, Str flag)
{
	Suggestion best = suggest_for(str_skip(flag, str_starts(flag, "--") ? 2 : 1));
	for (const Option *option = option_table; option->name; option++) {
		suggest_try(&best, str_c(option->name));
		if (option->type == OPTION_SWITCH)
			suggest_try(&best, str_fmt(a, "no-%s", option->name));
	}
	if (best.word.n)
		return fault(a, FAULT_USAGE, "there is no option %.*s; did you mean --%.*s?",
		             FMT(flag), FMT(best.word));
	return fault(a, FAULT_USAGE, "there is no option %.*s; see crew --help", FMT(flag));
}

static const Option *find_letter(char letter)
{
	const Option *option = option_table;
	while (option->name && option->letter != letter)
		option++;
	return option->name ? option : NULL;
}

/* A key given as a header must not stay in /proc/PID/cmdline. */
static Str taken_from_argv(Reader *r, const Option *option, Str value)
{
	if (option->field != offsetof(Options, headers))
		return value;
	Str copy = str_copy(r->a, value);
	memset(r->next[-1], 0, strlen(r->next[-1]));
	return copy;
}

static void read_flag(Reader *r, Str word)
{
	Str flag = str_head(word, 2), value = str_skip(word, 2);
	bool negated = false, is_long = str_is(flag, "--");
	bool attached = is_long ? str_cut(word, "=", &flag, &value) : value.n > 0;
	const Option *option =
		is_long ? find_spelled(str_skip(flag, 2), &negated) : find_letter(word.p[1]);
	if (!option || (!is_long && attached && option->type == OPTION_SWITCH)) {
		note(r, unknown(r->a, is_long ? flag : word));
		return;
	}
	r->o->from[option - option_table] = FROM_FLAG;
	if (option->type == OPTION_SWITCH)
		set_switch(r, option, flag, attached ? value : S("1"), negated);
	else if (attached || (*r->next && strcmp(*r->next, "--") != 0))
		set(r, option, flag,
		    taken_from_argv(r, option, attached ? value : str_c(*r->next++)));
	else
		note(r, fault(r->a, FAULT_USAGE, "%.*s needs a value: %s", FMT(flag),
		              option->argument));
}

static bool dashes_follow(char **words)
{
	while (*words && strcmp(*words, "--") != 0)
		words++;
	return *words;
}

/* Options end at `--`, and in the engine form at SESSION. */
static void read_words(Reader *r, VerbForm *form_of)
{
	Options *o = r->o;
	for (bool options_over = false; *r->next;) {
		Str word = str_c(*r->next++);
		if (options_over) {
			PUSH(r->a, &o->words, word);
		} else if (str_is(word, "--")) {
			options_over = o->dashes = true;
		} else if (word.n > 1 && word.p[0] == '-') {
			read_flag(r, word);
		} else if (!o->verb.n && r->first_fault && dashes_follow(r->next) &&
		           !form_of(word)) {
			continue; /* The value of a mistyped option, and not SESSION. */
		} else if (!o->verb.n && form_of(word)) {
			o->verb = word;
		} else {
			PUSH(r->a, &o->words, word);
			options_over = !o->verb.n;
		}
	}
}

/* ---- Variables ---- */

static const Option *option_of_variable(Str variable, bool *negated)
{
	char name[32];
	if (variable.n > sizeof name)
		return NULL;
	for (size_t i = 0; i < variable.n; i++)
		name[i] = (char)(variable.p[i] == '_' ? '-' : char_lower(variable.p[i]));
	return find_spelled((Str){ name, variable.n }, negated);
}

static void read_variable(Reader *r, Str variable, unsigned form)
{
	bool negated;
	const Option *option = option_of_variable(str_skip(variable, sizeof "CREW_" - 1), &negated);
	Str text = env_value(variable);
	/* CREW_VERSION and CREW_HELP are likelier to be somebody's own than meant for us. */
	if (!option || !text.n || !(option->forms & form) || option->forms & FOR_OTHERS ||
	    r->o->from[option - option_table] == FROM_FLAG)
		return;
	r->o->from[option - option_table] = FROM_VARIABLE;
	char separator = option->type == OPTION_PATHS   ? ':'
	                 : option->type == OPTION_TEXTS ? '\n'
	                                                : '\0';
	if (option->type == OPTION_SWITCH)
		set_switch(r, option, variable, text, negated);
	else
		for (Str item; str_next(&text, separator, &item);)
			if (item.n)
				set(r, option, variable, item);
}

const Fault *options_read(Arena *a, char **argv, VerbForm *form_of, Options *o)
{
	Reader r = { a, o, argv + (*argv != NULL) };
	for (const Option *option = option_table; option->name; option++)
		if (*option->preset)
			store(a, o, option, str_c(option->preset));
	read_words(&r, form_of);
	unsigned form = o->verb.n ? form_of(o->verb) : FOR_TURN;
	for (char **entry = environ; entry && *entry; entry++) {
		Str variable, value;
		if (strncmp(*entry, "CREW_", 5) == 0 &&
		    str_cut(str_c(*entry), "=", &variable, &value))
			read_variable(&r, variable, form);
	}
	for (const Option *option = option_table; option->name; option++)
		if (o->from[option - option_table] == FROM_FLAG && !(option->forms & form))
			note(&r, fault(a, FAULT_USAGE, "--%s does not go with %.*s", option->name,
			               FMT(str_or(o->verb, S("SESSION MESSAGE")))));
	return r.first_fault;
}
