/* The providers that CrewAI's model prefixes name, and the variables that set each up. */
#ifndef MODEL_PROVIDER_H
#define MODEL_PROVIDER_H

#include "base/str.h"

typedef struct {
	const char *name;
	const char *alias; /* Another prefix for it, or NULL. */
	/* Space-separated, in order of precedence. */
	const char *key_variables;
	const char *url_variables;
	const char *url; /* The vendor's own; NULL if each customer has a different one. */
} Provider;

extern const Provider providers[];
extern const size_t provider_count;

const Provider *provider_find(Str prefix); /* By its name or alias, in any case; or NULL. */
bool provider_is(const Provider *provider, const char *name);

#endif
