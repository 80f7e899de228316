/* What to do about a route's error: give up, wait, or change the request. */
#ifndef MODEL_RECOVERY_H
#define MODEL_RECOVERY_H

#include "model/route_error.h"

typedef enum {
	REMEDY_FAIL,
	REMEDY_WAIT,   /* And resend. */
	REMEDY_ADAPT,  /* Flip a quirk and resend, once, if that changes the request. */
	REMEDY_SHRINK, /* Fail, and tell the caller that a shorter request may do. */
} Remedy;

typedef struct {
	/* When it applies. Each of these that is set must hold. */
	const char *statuses; /* Space-separated, each like "429" or "4xx". */
	const char *says, *and_says, *and_also_says; /* Each a list for route_error_says. */

	Remedy remedy;
	unsigned quirk;      /* For REMEDY_ADAPT. */
	FaultKind kind;      /* For the others, if it comes to failing. */
	const char *message; /* What is wrong; or, for REMEDY_ADAPT, what we do about it. */
} RecoveryRule;

/* The first rule after `after` (NULL: from the start) that fits. The last rule fits all. */
const RecoveryRule *recovery_find(const RouteError *error, const RecoveryRule *after);

#endif
