/* Keys: kept out of everything that we print and of the environment that commands can see. */
#ifndef BASE_SECRET_H
#define BASE_SECRET_H

#include "base/buf.h"

/* Remembers a copy. Under 8 bytes it is a stand-in such as "none", which is not worth hiding. */
void secret_add(Str key);
/* The text with "[key]" for each known key. Text without one is not copied. */
Str secret_scrub(Arena *a, Str text);
/* How many final bytes could be the start of a key: a stream holds those back. */
size_t secret_pending(Str text);
/* Does this line of a file hold a known key, or look as if it sets one? */
bool secret_suspected(Str line);

/* A variable's value without outer white space, or empty. It sees what env_hide removed. */
Str env_get(const char *name);
Str env_value(Str name);
/* Gives env_get a value for a variable that has none. No child will see it. */
void env_offer(Str name, Str value);
/* Makes the value a secret, and wipes the variable from the environment and from /proc. */
void env_hide(Str name);
bool env_holds_hidden(Str text); /* Is a key in it that env_hide found? */
/* Sets NAME=VALUE for a program about to be started. The entry must last until then. */
void env_put(char *entry);
/* Wipes every other variable that holds a secret. Call it before starting a program. */
void env_seal(void);

#endif
