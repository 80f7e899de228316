/* A model's arguments, held against a tool's parameters. */
#ifndef TOOL_ARGUMENTS_H
#define TOOL_ARGUMENTS_H

#include "tools.h"

/*
 * Gives an object that fits, or a fault that the model can act on. Slips whose meaning is plain are
 * mended: "5" for 5 and the reverse, null for an optional argument, arguments where none are taken.
 */
MUST_CHECK const Fault *arguments_read(Arena *a, const Tool *tool, Str text,
                                       const Json **arguments);

#endif
