/* The two tools with which an agent calls on another. A coworker cannot delegate in turn. */
#ifndef AGENT_DELEGATE_H
#define AGENT_DELEGATE_H

#include "agent/kickoff.h"

typedef struct {
	const Kickoff *k;
	Meter *meter;
	LIST(const AgentSpec *) agents;
} Coworkers;

void delegate_add_tools(Arena *a, Toolset *set,
                        Coworkers *coworkers); /* None if there is nobody. */

#endif
