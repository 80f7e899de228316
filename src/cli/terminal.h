/* Words for people. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include "agent/cast.h"
#include "cli/options.h"

/* Prints text and a newline. On a terminal, control characters are made visible and harmless. */
bool terminal_line(Arena *a, int fd, Str text);
/* Shows warnings from here on; and if a person is there, sets the outfit's approval and review. */
void terminal_attend(const Options *o, Outfit *outfit);

#endif
