/* A project's agents with their routes and tools: made once, and shared by every kickoff. */
#ifndef AGENT_CAST_H
#define AGENT_CAST_H

#include "agent/agent.h"
#include "project/project.h"

/* What the operator gives every agent. */
typedef struct {
	RouteOptions route;
	Workplace place;
	Toolset tools;
	int64_t max_iter;
	/* Shows a person a task's answer; empty feedback accepts it. NULL: nobody is there. */
	const Fault *(*review)(Arena *a, Str task, Str answer, Str *feedback);
} Outfit;

typedef struct {
	Route *route;   /* NULL for an agent that can never be called on. */
	Toolset tools;  /* Its own, and */
	Toolset always; /* those that a task's tools do not replace. */
	Pace *pace;
} Member;

typedef struct {
	const Outfit *outfit;
	const Project *project;
	Member *members; /* One for each agent, then the manager's. */
	Toolset *task_tools;
} Cast;

/* With `llms_lose`, every agent takes the operator's route. All faults come before any request. */
MUST_CHECK const Fault *cast_make(Arena *a, const Outfit *outfit, const Project *project,
                                  bool llms_lose, Deadline deadline, Cast *cast);

/* `project` is the cast's with its inputs filled in, and `spec` is one of its agents. */
const Member *cast_member(const Cast *cast, const Project *project, const AgentSpec *spec);
void cast_add_tools(Arena *a, Toolset *set,
                    Toolset more); /* Of two with one name, the first stays. */

#endif
