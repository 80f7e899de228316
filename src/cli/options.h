/* The command line and its CREW_ variables. One table gives the parsing, the defaults and the help.
 */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "base/fault.h"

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

typedef struct {
	const char *name, *argument, *preset, *help;
	uint16_t field; /* An offset into Options. */
	uint8_t type, forms;
	char letter;
} Option;

#define OPTIONS_MAX 64

typedef struct {
	Str api, base_url, model, key_file, temperature, effort, extra_body, tool_calls;
	Str ca_file, cert_time;
	StrList headers;
	int64_t max_tokens, retries;

	Str system, replay, history, sessions, crew, message_input;
	int64_t timeout_ms, history_bytes, max_iter, jobs, max_total_tokens;

	Str tools, sandbox;
	StrList tool_files, mcp_files, allow_read, allow_write;
	int64_t tool_timeout_ms;

	Str trace, session, question_file, inputs, each, shard, older_than;
	StrList input;

	bool stream, save, exit_zero, allow_net, allow_private, yes, verbose, json, resume_latest;
	bool ignore_python, resume, help, version;

	Str verb;      /* Empty in the engine form. */
	StrList words; /* What is left: SESSION and MESSAGE, or the verb's arguments. */
	bool dashes;   /* `--` was given. */
	enum { FROM_PRESET, FROM_VARIABLE, FROM_FLAG } from[OPTIONS_MAX]; /* By row of the table. */
} Options;

extern const Option option_table[]; /* Ends with a NULL name. */

/* The FOR_ value of a verb; 0 if the word is none. */
typedef unsigned VerbForm(Str word);

/* It reads on past a fault, so that --exit-zero and SESSION count even then. */
MUST_CHECK const Fault *options_read(Arena *a, char **argv, VerbForm *form_of, Options *o);
bool options_given(const Options *o, const char *name); /* By flag or by variable. */
bool options_flagged(const Options *o, const char *name);
Str option_variable(Arena *a, Str name); /* "tool-timeout" gives "CREW_TOOL_TIMEOUT". */
const void *option_value(const Options *o, const Option *option);

#endif
