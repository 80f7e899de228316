/* A project's agents with their routes and tools: made once, and shared by every kickoff. */
#ifndef CREW_CREW_H
#define CREW_CREW_H

#include "agent/agent.h"
#include "project/project.h"

/* What the operator gives every agent. */
typedef struct {
	RouteOptions route;
	ToolPolicy policy;
	Toolset tools;
	int64_t max_iter;
	/* Shows a person a task's answer; empty feedback accepts it. NULL: nobody is there. */
	const Fault *(*review)(Arena *a, Str task, Str answer, Str *feedback);
} AgentConfig;

typedef struct {
	Route *route;   /* NULL for an agent that can never be called on. */
	Toolset tools;  /* Its own, and */
	Toolset always; /* those that a task's tools do not replace. */
	RateLimit *rate_limit;
} CrewAgent;

typedef struct {
	const AgentConfig *config;
	const Project *project;
	CrewAgent *agents; /* One for each agent, then the manager's. */
	Toolset *task_tools;
} Crew;

/* With `ignore_project_llms`, every agent takes the operator's route. All faults come before any
 * request. */
MUST_CHECK const Fault *crew_make(Arena *a, const AgentConfig *config, const Project *project,
                                  bool ignore_project_llms, Deadline deadline, Crew *crew);

/* `project` is the cast's with its inputs filled in, and `spec` is one of its agents. */
const CrewAgent *crew_agent(const Crew *crew, const Project *project, const AgentSpec *spec);
void crew_add_tools(Arena *a, Toolset *set,
                    Toolset more); /* Of two with one name, the first stays. */

#endif
