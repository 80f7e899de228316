/* The providers that CrewAI's model prefixes name, and the variables that set each up. */
#ifndef MODEL_PROVIDER_H
#define MODEL_PROVIDER_H

#include "base/str.h"

/* Lists are space-separated, in order of precedence. */
typedef struct {
	Str prefixes, key_variables, url_variables;
	Str url; /* The vendor's own, if there is one for all customers. */
} Provider;

bool provider_next(Str *rest, Provider *provider); /* Start with *rest = provider_all(). */
Str provider_all(void);
bool provider_find(Str prefix, Provider *provider);
bool provider_is(const Provider *provider, const char *name); /* By its first prefix. */

#endif
