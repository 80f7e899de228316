/* Just enough of Python's syntax for python.c: tokens, a call's arguments, and constants. */
#ifndef PROJECT_PYTHON_SYNTAX_H
#define PROJECT_PYTHON_SYNTAX_H

#include "json.h"

Str python_take_token(Str *text); /* A word, a string, "==" or one sign; empty at the end. */
bool python_take_if(Str *text, const char *tokens); /* The next token, if it is among these. */

typedef struct {
	Str key;  /* It points into the file, even when empty, for an argument given by position. */
	Str text; /* The value's tokens, run together. */
} PythonArgument;
typedef LIST(PythonArgument) PythonArguments;

/* From just after a call's opening parenthesis to just after its closing one. */
PythonArguments python_take_arguments(Arena *a, Str *text);

/* ---- An argument's text ---- */

bool python_unwrap(Str *text, const char *before, const char *after); /* If it has both. */
bool python_unquote(Str *text); /* False unless it is one string, with no escapes. */
/*
 * A constant or a flat list of them; else NULL. Process.NAME gives the name as a string, and with
 * `methods` so does self.NAME().
 */
Json *python_constant(Arena *a, Str text, bool methods);

#endif
