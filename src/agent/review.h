/* Holding a task's answer to its schema, to a person's word and to its guardrails. */
#ifndef AGENT_REVIEW_H
#define AGENT_REVIEW_H

#include "agent/cast.h"

/* The agent revises its answer in the same conversation, until it passes or the tries are spent. */
MUST_CHECK const Fault *review_answer(Arena *a, const Outfit *outfit, const TaskSpec *task,
                                      Agent *agent);

#endif
