/* One task of a crew: who does it, with what, and what they are told. */
#ifndef AGENT_TASK_H
#define AGENT_TASK_H

#include "agent/kickoff.h"

const AgentSpec *task_performer(const Project *project, const TaskSpec *task);

MUST_CHECK const Fault *task_perform(Arena *a, Kickoff *k, size_t index, Str context, Meter *meter,
                                     Reply *answer);

#endif
