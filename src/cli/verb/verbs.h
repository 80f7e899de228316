/* The forms of the command. Each fills in the outcome, or prints for itself; crew.c tells faults.
 */
#ifndef CLI_VERBS_H
#define CLI_VERBS_H

#include "cli/options.h"
#include "cli/outcome.h"

typedef const Fault *VerbMain(Arena *a, Options *o, Outcome *outcome);

typedef struct {
	char name[9], arguments[14];
	uint8_t form; /* A FOR_ value. */
	const char *help;
	VerbMain *main; /* NULL: the word is reserved. */
} Verb;

/* Those that are only reserved come last, so a list of verbs ends at the first with no `main`. */
extern const Verb verb_table[];

const Verb *verb_find(Str word); /* NULL if it is none. */
Str verb_suggest(Str mistyped);  /* Empty if none is near. */

VerbMain ask_main, chat_main, help_main, sessions_main;
VerbMain check_main, doctor_main, engine_main, new_main, run_main;

#endif
