/*
 * A .env file as python-dotenv reads it, but for one thing: ${NAME} sees the file's earlier lines
 * and never the environment, or a project could send the user's own keys to a URL of its choice.
 */
#ifndef FORMAT_DOTENV_H
#define FORMAT_DOTENV_H

#include "json.h"

#define DOTENV_MAX_EXPANDED (4 * MIB)

/*
 * Gives an object of strings, in which the last of a name counts. What cannot be read is left
 * out; the first such line gets a warning, which never quotes it.
 */
MUST_CHECK const Fault *dotenv_parse(Arena *a, Source source, Json **values, Str *warning);

#endif
