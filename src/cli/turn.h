/* A turn of a session, for the engine form, `ask` and `chat`: lock, load, answer, save. */
#ifndef CLI_TURN_H
#define CLI_TURN_H

#include "cli/options.h"
#include "cli/outcome.h"

/* What is set up once and serves any number of turns. It must stay where it is. */
typedef struct {
	const Options *options;
	Store store;
	Outfit outfit;
	bool live; /* Set it to have streamed words reported. */
	/* Who answers: the default agent, */
	Route route;
	Str system;
	/* or a crew. */
	Project project;
	Cast cast;
	const Json *inputs;
	Str message_input;
} Engine;

MUST_CHECK const Fault *turn_prepare(Arena *a, const Options *o, Deadline deadline, Engine *engine);
/* In the session outcome->session_id, which `fresh` says was just made up. */
MUST_CHECK const Fault *turn_take(Arena *a, Engine *engine, bool fresh, Str message,
                                  Deadline deadline, Outcome *outcome);

#endif
