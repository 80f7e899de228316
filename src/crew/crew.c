#include "crew/crew.h"

#include "tool/mcp/mcp.h"

typedef struct {
	Arena *a;
	Crew *crew;
	bool ignore_project_llms;
	Deadline deadline;
	Route *usual_route;
	RateLimit *crew_rate_limit;
} CrewBuilder;

const CrewAgent *crew_agent(const Crew *crew, const Project *project, const AgentSpec *spec)
{
	return &crew->agents[spec == project->manager ? project->agents.n
	                                              : (size_t)(spec - project->agents.at)];
}

void crew_add_tools(Arena *a, Toolset *set, Toolset more)
{
	for (size_t i = 0; i < more.n; i++)
		if (!tools_find(set, str_c(more.at[i].name)))
			PUSH(a, set, more.at[i]);
}

static ProjectLlm project_llm(Arena *a, const LlmSpec *llm)
{
	ProjectLlm wanted = {
		.model = llm->model,
		.base_url = llm->base_url,
		.key = llm->api_key,
		.api_version = llm->api_version,
		.responses = llm->responses,
		.tuning = { llm->temperature, llm->reasoning_effort, llm->max_tokens, llm->extra },
	};
	JSON_EACH (header, llm->headers)
		PUSH(a, &wanted.tuning.headers, (HttpHeader){ header->key, json_str(header) });
	return wanted;
}

static const Fault *find_route(CrewBuilder *c, const LlmSpec *llm, Route **route)
{
	bool own = llm->model.n && !c->ignore_project_llms;
	*route = own ? NULL : c->usual_route;
	if (*route)
		return NULL;
	ProjectLlm wanted = own ? project_llm(c->a, llm) : (ProjectLlm){ 0 };
	wanted.env = c->crew->project->env;
	*route = NEW(c->a, Route, 1);
	if (!own)
		c->usual_route = *route;
	return route_find(c->a, &c->crew->config->route, &wanted, c->deadline, *route);
}

static const Fault *find_tools(CrewBuilder *c, ToolSpecs specs, Toolset *set)
{
	for (size_t i = 0; i < specs.n; i++) {
		Toolset one = { 0 };
		TRY(specs.at[i].file.n
		            ? tools_add_command(c->a, &one, specs.at[i].file, c->deadline)
		            : tools_add_builtin(c->a, &c->crew->config->policy, &one,
		                                specs.at[i].builtin));
		crew_add_tools(c->a, set, one);
	}
	return NULL;
}

static RateLimit *new_rate_limit(Arena *a, int64_t per_minute)
{
	RateLimit *rate_limit = NEW(a, RateLimit, 1);
	*rate_limit = (RateLimit){ per_minute, .a = a };
	return rate_limit;
}

static const Fault *make_agent(CrewBuilder *c, const AgentSpec *spec, CrewAgent *member)
{
	const AgentConfig *config = c->crew->config;
	member->rate_limit =
		spec->max_rpm ? new_rate_limit(c->a, spec->max_rpm) : c->crew_rate_limit;
	TRY(find_route(c, &spec->llm, &member->route));
	TRY(find_tools(c, spec->tools, &member->tools));
	if (spec->mcps)
		TRY(mcp_add_list(c->a, &config->policy, &member->always, spec->mcps, c->deadline));
	crew_add_tools(c->a, &member->always, config->tools);
	return NULL;
}

static const Fault *ensure_agent(CrewBuilder *c, const AgentSpec *spec)
{
	Crew *crew = c->crew;
	CrewAgent *member = &crew->agents[crew_agent(crew, crew->project, spec) - crew->agents];
	if (member->route)
		return NULL;
	return fault_in(c->a, make_agent(c, spec, member), "agent %.*s",
	                FMT(str_or(spec->name, S("manager"))));
}

static const Fault *prepare_task(CrewBuilder *c, const TaskSpec *task, Toolset *tools)
{
	if (task->human_input && !c->crew->config->review)
		return fault(c->a, FAULT_CONFIG,
		             "human_input needs `crew run` on a terminal; "
		             "--yes accepts the answer unseen");
	return find_tools(c, task->tools, tools);
}

const Fault *crew_make(Arena *a, const AgentConfig *config, const Project *project,
                       bool ignore_project_llms, Deadline deadline, Crew *crew)
{
	*crew = (Crew){ config, project, NEW(a, CrewAgent, project->agents.n + 1),
		        NEW(a, Toolset, project->tasks.n) };
	CrewBuilder c = { a, crew, ignore_project_llms, deadline,
		          .crew_rate_limit = new_rate_limit(a, project->max_rpm) };
	bool everyone = false;
	for (size_t i = 0; i < project->warnings.n; i++)
		event_report(&(Event){ EVENT_WARNING, .text = project->warnings.at[i] });
	for (size_t i = 0; i < project->tasks.n; i++) {
		const TaskSpec *task = &project->tasks.at[i];
		TRY(fault_in(a, prepare_task(&c, task, &crew->task_tools[i]), "task %.*s",
		             FMT(task->name)));
		if (task->agent)
			TRY(ensure_agent(&c, task->agent));
		everyone |= !task->agent || (task->agent->allow_delegation && !project->manager);
	}
	for (size_t i = 0; everyone && i < project->agents.n; i++)
		TRY(ensure_agent(&c, &project->agents.at[i]));
	return project->manager ? ensure_agent(&c, project->manager) : NULL;
}
