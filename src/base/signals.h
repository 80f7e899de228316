/* SIGINT, SIGTERM and SIGHUP, which ask the process to stop. They end waits; they kill nothing. */
#ifndef BASE_SIGNALS_H
#define BASE_SIGNALS_H

#include <poll.h>

#include "base/clock.h"

void signals_catch(void);  /* Once, at the start. It also ignores SIGPIPE and SIGXFSZ. */
int signals_caught(void);  /* The signal that came, or 0. */
void signals_forget(void); /* So that the next turn of a chat can run. */
void signals_reset(void);  /* In a child: all are unblocked, and have their default actions. */

/* It has no time, and such a signal cancels it. */
Deadline signals_deadline(void);

/* As poll, but it cannot sleep through a signal that came after signals_caught gave `seen`. */
int signals_poll(struct pollfd *fds, size_t count, int64_t ms, int seen);

#endif
