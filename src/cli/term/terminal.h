/* A person's view of `ask`, `chat` and `run`: warnings, progress, questions and the outcome. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include "cli/invocation.h"

/* Observes the run; and if a person is there, has them asked for approval and review. */
void terminal_attend(Arena *a, Invocation *inv);
bool terminal_wants_stream(const Options *o); /* Should a reply be shown as it arrives? */

/* Around a turn or a run: the status line; then invocation_conclude, and the closing line. */
void terminal_begin(const Options *o);
int terminal_conclude(Arena *a, Invocation *inv);

void terminal_restore(void); /* As we found it. Safe at any time. */

#endif
