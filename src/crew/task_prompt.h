/* What a crew's agents are told about themselves and their tasks. */
#ifndef CREW_TASK_PROMPT_H
#define CREW_TASK_PROMPT_H

#include "crew/kickoff.h"

Str task_prompt_role(const AgentSpec *spec);
/* An agent that knows who it is. It has no tools and no history yet. */
Agent task_prompt_agent(Arena *a, const Kickoff *k, const AgentSpec *spec, Meter *meter,
                        Deadline deadline);
/* For an agent that takes no system message, the system's sections move into this one. */
Message task_prompt(Arena *a, Agent *agent, const AgentSpec *spec, const TaskSpec *task,
                    Str context);

#endif
