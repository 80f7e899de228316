/* The tool loop: ask, run the calls, ask again, until there is an answer. Every verb uses it. */
#ifndef AGENT_AGENT_H
#define AGENT_AGENT_H

#include "agent/history.h"
#include "tools.h"

/* One agent at one piece of work. */
typedef struct {
	Budget budget;
	const ToolPolicy *policy;
	Toolset tools;
	int64_t max_iter;
	History *history;          /* Or NULL. */
	Conversation conversation; /* Set its `system` and `live`; the rest is the loop's. */
	Str prompt;
	unsigned shrinks_seen; /* Of the history, when it went into `conversation`. */
	Reply answer;          /* Its text is never empty, and holds no key. */
} Agent;

MUST_CHECK const Fault *agent_answer(Arena *a, Agent *agent, Str prompt);
/* Replies to the answer and gets another. What was done so far stays done, and known. */
MUST_CHECK const Fault *agent_revise(Arena *a, Agent *agent, Str feedback);

Str agent_persona(Arena *a, Str role, Str goal, Str backstory);
Str agent_default_persona(Arena *a);

#endif
