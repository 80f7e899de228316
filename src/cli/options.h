/* The command line and its CREW_ variables. One table gives the parsing, the defaults and the help.
 */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "crew/crew.h"

/* Which forms of the command take an option. */
enum {
	FOR_TURN = 1 << 0, /* The engine form, and `crew engine`. */
	FOR_ASK = 1 << 1,
	FOR_CHAT = 1 << 2,
	FOR_RUN = 1 << 3,
	FOR_CHECK = 1 << 4,
	FOR_SESSIONS = 1 << 5,
	FOR_DOCTOR = 1 << 6,
	FOR_OTHERS = 1 << 7,
};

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

typedef enum { FROM_PRESET, FROM_VARIABLE, FROM_FLAG } OptionOrigin;

typedef struct {
	const char *name, *argument, *preset, *help;
	void *value; /* Its field in Options. */
	uint8_t type, forms, from;
	char letter;
} Option;

typedef struct {
	Str verb;      /* Empty in the engine form. */
	StrList words; /* What is left: SESSION and MESSAGE, or the verb's arguments. */
	bool dashes;   /* `--` was given. */

	bool save, exit_zero, yes, verbose, json, resume_latest, ignore_python, resume, help,
		version;

	Str sessions, session, question_file, each, crew, shard, older_than, trace;
	Str system, replay, history, message_input, inputs;
	StrList input;
	int64_t timeout_ms, history_bytes, jobs, max_total_tokens;

	/* Most of it is set by options directly. setup.h makes the rest, from what follows. */
	AgentConfig agents;
	Str extra_body, tool_calls, cert_time, tools, sandbox;
	StrList headers, tool_files, mcp_files;
} Options;

/* A process has one set of options, and the table describes that one. It ends with a NULL name. */
extern Option option_table[];
void option_table_bind(Options *o);

/* The FOR_ value of a verb; 0 if the word is none. */
typedef unsigned VerbForm(Str word);

/* It reads on past a fault, so that --exit-zero and SESSION count even then. */
MUST_CHECK const Fault *options_read(Arena *a, char **argv, VerbForm *form_of, Options *o);
/* Where the value of this field of Options came from. */
OptionOrigin options_origin(const void *field);
Str option_flag(Arena *a, const Option *option);     /* "--save", or "--no-save" if it is off. */
Str option_variable(Arena *a, const Option *option); /* "CREW_TOOL_TIMEOUT" */

#endif
