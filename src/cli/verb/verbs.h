/* The forms of the command. Each fills in the outcome, or prints for itself; crew.c tells faults.
 */
#ifndef CLI_VERBS_H
#define CLI_VERBS_H

#include "cli/options.h"
#include "cli/outcome.h"

typedef const Fault *VerbMain(Arena *a, Options *o, Outcome *outcome);

typedef struct {
	const char *name, *arguments, *help;
	unsigned form;  /* A FOR_ value. */
	VerbMain *main; /* NULL: the word is reserved. */
} Verb;

extern const Verb verb_table[]; /* Ends with a NULL name. */

VerbMain ask_main, chat_main, help_main, sessions_main;
VerbMain check_main, doctor_main, engine_main, new_main, run_main;

#endif
