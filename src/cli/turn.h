/* A turn of a session, for the engine form, `ask` and `chat`: lock, load, answer, save. */
#ifndef CLI_TURN_H
#define CLI_TURN_H

#include "cli/options.h"
#include "cli/outcome.h"

/* What is set up once and serves any number of turns. It starts zeroed, and must not move. */
typedef struct {
	const Options *options;
	bool live; /* Set it to have streamed words reported. */
	Store store;
	Str system; /* Of the default agent; or, for a crew: */
	Json *inputs;
	Str message_input;
	Project project;
	Crew crew;

	Route route; /* The default agent's. */
} Engine;

MUST_CHECK const Fault *turn_prepare(Arena *a, Options *o, Deadline deadline, Engine *engine);
/* In the session outcome->session_id, which `fresh` says was just made up. */
MUST_CHECK const Fault *turn_take(Arena *a, Engine *engine, bool fresh, Str message,
                                  Deadline deadline, Outcome *outcome);

#endif
