/* Words for people: warnings, progress, questions and the outcome, as far as anyone is there. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include "cli/options.h"
#include "cli/outcome.h"

/* Prints text and a newline, with no key. On a terminal, control characters are spelled out. */
bool terminal_line(Arena *a, int fd, Str text);
void terminal_warn(Str text);

/* Shows warnings from here on; and if a person is there, sets the outfit's approval and review. */
void terminal_attend(Options *o);
bool terminal_wants_stream(const Options *o); /* Should a reply be shown as it arrives? */

/* Around a turn or a run: the status line; then outcome_print, and the closing line. */
void terminal_begin(const Options *o, Deadline deadline);
int terminal_conclude(Arena *a, Outcome *outcome);

#endif
