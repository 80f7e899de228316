/* The command line and its CREW_ variables. One table drives the parsing, defaults and help. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "agent/agent.h"
#include "cli/verbs.h"

#define VARIABLE_PREFIX "CREW_"

typedef enum {
	OPTION_SWITCH,  /* bool */
	OPTION_TEXT,    /* Str */
	OPTION_PATH,    /* Str */
	OPTION_CHOICE,  /* Str: one of the '|'-separated words of its `argument` */
	OPTION_COUNT,   /* int64_t */
	OPTION_SECONDS, /* int64_t, in milliseconds */
	OPTION_TEXTS,   /* StrList: repeatable; in its variable, one to a line */
	OPTION_PATHS,   /* StrList: repeatable; in its variable, joined by ':' */
} OptionType;

/* How long an option holds. Profiles, sessions and `crew engine` know options by this alone. */
typedef enum {
	SCOPE_SETTING, /* It may stand in a profile, and `engine` seals it. */
	SCOPE_COMMAND, /* Not even that: it says what this one command is to do. */
	SCOPE_SESSION, /* A setting that a session of `ask` or `chat` remembers, as the next two. */
	SCOPE_ROUTE,   /* It belongs to one base URL, and goes to no other. */
	SCOPE_LIMIT,   /* It restrains the agent, so it is never dropped in silence. */
} OptionScope;

typedef struct {
	const char *heading; /* In the help, if it is the first of a group. */
	const char *name;
	const char *argument; /* NULL for a switch. */
	const char *preset;   /* Or NULL. */
	const char *help;
	OptionType type;
	OptionScope scope;
	uint16_t field; /* Its offset in Options. */
	uint16_t forms; /* FOR_ values. */
	char letter;
	bool adds_up;       /* A list to which every source adds; none replaces another's. */
	bool not_in_engine; /* crew-engine lacks it, although it goes with the engine form. */
} Option;

extern const Option option_table[]; /* It ends with a NULL name. */

/* Each beats those before it. */
typedef enum {
	FROM_PRESET,
	FROM_DEFAULT_PROFILE,
	FROM_VARIABLE,
	FROM_SESSION,
	FROM_PROFILE,
	FROM_FLAG,
} OptionOrigin;

/* Something that was set, and will not have the effect that was likely meant. */
typedef struct {
	Str text;
	bool stops; /* A limit is at stake, so a warning is not enough. */
} Doubt;

typedef LIST(Doubt) Doubts;

typedef struct {
	const Verb *verb;      /* NULL in the engine form. */
	StrList words;         /* What is left: SESSION and MESSAGE, or the verb's arguments. */
	bool dashes;           /* `--` was given. */
	OptionOrigin *origins; /* By the rows of option_table. */
	Doubts doubts;

	Str profile, config;             /* Once a profile is in use, they name it and its file. */
	const struct Profiles *profiles; /* That file; or NULL. */

	/* Options set most of it directly. setup.h makes the rest, from the next two lines. */
	AgentConfig agents;
	Str extra_body, tool_calls, cert_time, tools, sandbox, approval;
	Str tls, client_cert, client_key;
	StrList headers, fallbacks, tool_files, mcp_files;

	int64_t timeout_ms, jobs, max_total_tokens;

	Str sessions, system, replay, history;
	int64_t history_bytes;
	bool save;

	Str schema;
	StrList instructions, files;
	bool agents_md;
	Str memory;

	StrList knowledge;
	Str embedding_model;

	Str crew, python_path, python_module, from, message_input, inputs, each, shard;
	StrList input;
	bool python, ignore_python, resume;

	StrList crews; /* Each --crew, for `serve`. To other verbs the last one is all. */
	Str listen, token_file;
	StrList allowed_origins;
	int64_t request_memory, client_ms, shutdown_ms;
	bool mcp;

	Str session, question_file, older_than;
	bool resume_latest, yes, calls;

	Str trace;
	bool json, exit_zero, verbose, help, version;
} Options;

/* *o starts cleared. It reads on past a fault, so that --exit-zero and SESSION count even then. */
MUST_CHECK const Fault *options_read(Arena *a, char **argv, Options *o);

/* In place of what it had, unless it adds up. `name` is one that option_find knows. */
MUST_CHECK const Fault *options_set(Arena *a, Options *o, Str name, StrList values,
                                    OptionOrigin origin);
Options *options_copy(Arena *a, const Options *o);
void options_unset(Arena *a, Options *o, const Option *option);
/* To what its variable says, if that is set. */
MUST_CHECK const Fault *options_reset(Arena *a, Options *o, const Option *option);
PRINTF(3) void options_doubt(Arena *a, Options *o, const char *format, ...);

const Option *options_row(const Options *o, const void *field); /* By a field of *o. */
OptionOrigin options_origin(const Options *o, const void *field);
unsigned options_form(const Options *o);         /* A FOR_ value. */
StrList options_tool_names(Arena *a, Str tools); /* Those in a value of --tools. */

const Option *option_find(Str name);        /* Also a switch's "no-" name. NULL if there is none. */
Str option_suggest(Arena *a, Str mistyped); /* Empty if no name is near. */
Str option_variable(Arena *a, const Option *option);
/* Its values as they would be typed. A switch has "true" or "false". */
StrList option_texts(Arena *a, const Options *o, const Option *option);
/* One of those, with the file that it names, if any, made absolute: from a folder, if one is given.
 */
Str option_anchor(Arena *a, const Option *option, Str value, Str folder);
bool option_is_fleeting(const Option *option, Str value);         /* It names an open stream. */
const void *option_value(const Options *o, const Option *option); /* Of the option's type. */
OptionOrigin option_origin(const Options *o, const Option *option);
bool option_is_repeatable(const Option *option);
/* "--save", or "--no-save" if it is off. */
Str option_flag(Arena *a, const Options *o, const Option *option);
/* That, or "CREW_SAVE", or "save in profile work": as it was given. */
Str option_spelling(Arena *a, const Options *o, const Option *option);
/* That and its value; but a route's may be a key, and goes without. */
Str option_describe(Arena *a, const Options *o, const Option *option);

#endif
