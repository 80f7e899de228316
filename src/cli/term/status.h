/*
 * What is going on, on standard error: a line that is redrawn whenever the program waits, and
 * above it a lasting line for each tool call, retry and task.
 */
#ifndef CLI_STATUS_H
#define CLI_STATUS_H

#include "base/event.h"

void status_start(bool for_rows); /* For a run, or for each turn. Without it, all is silent. */
void status_note(const Event *event);
/* Gives the screen to a prompt or a streamed reply. Lasting lines wait until it is given back. */
void status_yield(bool yielded);
void status_erase(void);      /* Before other output. The next wait draws the line again. */
void status_log(Str line);    /* Harmless text, kept in order with the lasting lines. */
void status_print(Str lines); /* The same, with its own line ends. */
void status_stop(void);
/* After status_stop: the closing line of tokens and time. */
void status_sum_up(const Usage *usage);

Str status_span(Arena *a, int64_t ms); /* "3 s", "12 min", "5 h", "40 d" */

#endif
