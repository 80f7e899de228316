/* "Did you mean": the known word that is nearest to a mistyped one. */
#ifndef CLI_SUGGEST_H
#define CLI_SUGGEST_H

#include "base/str.h"

/* `Suggestion best = { .typed = word };`, then try each known word. */
typedef struct {
	Str typed;
	Str word; /* Empty while nothing is near enough. */
	size_t distance;
} Suggestion;

void suggest_try(Suggestion *best, Str word);

#endif
