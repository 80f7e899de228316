/* What a route means when it says no, in any of its envelopes, and what to do about it. */
#ifndef MODEL_ROUTE_ERROR_H
#define MODEL_ROUTE_ERROR_H

#include "json.h"

typedef struct {
	int status; /* The HTTP status; or, for an error inside a 200, what its code stands for. */
	Str words;  /* The provider's own, for the user. */
	Str clues;  /* Those, with its code, type and parameter. */
} RouteError;

typedef enum {
	REMEDY_FAIL,
	REMEDY_WAIT,  /* And resend. */
	REMEDY_ADAPT, /* Flip a quirk and resend, once, if that changes the request. */
	REMEDY_SHRINK,
} Remedy;

typedef struct {
	/* "429" or "4xx", space-separated; then, after ':', phrases. Of each '&'-separated group of
	 * phrases, one '|'-separated phrase must occur. */
	const char *signs;
	Remedy remedy;
	unsigned quirk;
	FaultKind kind; /* If it comes to failing. */
	const char *meaning;
} RouteErrorRule;

bool route_error_in(
	const Json *body); /* Does this body or event, sent as a success, hold an error? */
RouteError route_error_read(Arena *a, int status, Str body);
/* The first rule after `after` (NULL: from the start) that fits. The last rule fits all. */
const RouteErrorRule *route_error_rule(const RouteError *refusal, const RouteErrorRule *after);

#endif
