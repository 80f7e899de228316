#include "agent/cast.h"

#include "tool/mcp/mcp.h"

typedef struct {
	Arena *a;
	Cast *cast;
	bool llms_lose;
	Deadline deadline;
	Route *usual_route;
	Pace *crew_pace;
} Casting;

const Member *cast_member(const Cast *cast, const Project *project, const AgentSpec *spec)
{
	return &cast->members[spec == project->manager ? project->agents.n
	                                               : (size_t)(spec - project->agents.at)];
}

void cast_add_tools(Arena *a, Toolset *set, Toolset more)
{
	for (size_t i = 0; i < more.n; i++)
		if (!tools_find(set, str_c(more.at[i].name)))
			PUSH(a, set, more.at[i]);
}

static RouteWish wish_for(Arena *a, const LlmSpec *llm)
{
	RouteWish wish = {
		.model = llm->model,
		.base_url = llm->base_url,
		.key = llm->api_key,
		.api_version = llm->api_version,
		.responses = llm->responses,
		.tuning = { llm->temperature, llm->reasoning_effort, llm->max_tokens, llm->extra },
	};
	JSON_EACH (header, llm->headers)
		PUSH(a, &wish.tuning.headers, (HttpHeader){ header->key, json_str(header) });
	return wish;
}

static const Fault *find_route(Casting *c, const LlmSpec *llm, Route **route)
{
	bool own = llm->model.n && !c->llms_lose;
	*route = own ? NULL : c->usual_route;
	if (*route)
		return NULL;
	RouteWish wish = own ? wish_for(c->a, llm) : (RouteWish){ 0 };
	wish.env = c->cast->project->env;
	*route = NEW(c->a, Route, 1);
	if (!own)
		c->usual_route = *route;
	return route_find(c->a, &c->cast->outfit->route, &wish, *route);
}

static const Fault *find_tools(Casting *c, ToolSpecs specs, Toolset *set)
{
	for (size_t i = 0; i < specs.n; i++) {
		Toolset one = { 0 };
		TRY(specs.at[i].file.n ? tools_add_command(c->a, &one, specs.at[i].file)
		                       : tools_add_builtin(c->a, &c->cast->outfit->place, &one,
		                                           specs.at[i].builtin));
		cast_add_tools(c->a, set, one);
	}
	return NULL;
}

static Pace *new_pace(Arena *a, int64_t per_minute)
{
	Pace *pace = NEW(a, Pace, 1);
	*pace = (Pace){ per_minute, .a = a };
	return pace;
}

static const Fault *equip(Casting *c, const AgentSpec *spec, Member *member)
{
	const Outfit *outfit = c->cast->outfit;
	member->pace = spec->max_rpm ? new_pace(c->a, spec->max_rpm) : c->crew_pace;
	TRY(find_route(c, &spec->llm, &member->route));
	TRY(find_tools(c, spec->tools, &member->tools));
	if (spec->mcps)
		TRY(mcp_add_list(c->a, &outfit->place, &member->always, spec->mcps, c->deadline));
	cast_add_tools(c->a, &member->always, outfit->tools);
	return NULL;
}

static const Fault *hire(Casting *c, const AgentSpec *spec)
{
	Cast *cast = c->cast;
	Member *member = &cast->members[cast_member(cast, cast->project, spec) - cast->members];
	if (member->route)
		return NULL;
	return fault_in(c->a, equip(c, spec, member), "agent %.*s",
	                FMT(str_or(spec->name, S("manager"))));
}

static const Fault *prepare_task(Casting *c, const TaskSpec *task, Toolset *tools)
{
	if (task->human_input && !c->cast->outfit->review)
		return fault(c->a, FAULT_CONFIG,
		             "human_input needs `crew run` on a terminal; "
		             "--yes accepts the answer unseen");
	return find_tools(c, task->tools, tools);
}

const Fault *cast_make(Arena *a, const Outfit *outfit, const Project *project, bool llms_lose,
                       Deadline deadline, Cast *cast)
{
	*cast = (Cast){ outfit, project, NEW(a, Member, project->agents.n + 1),
		        NEW(a, Toolset, project->tasks.n) };
	Casting c = { a, cast, llms_lose, deadline, .crew_pace = new_pace(a, project->max_rpm) };
	bool everyone = false;
	for (size_t i = 0; i < project->warnings.n; i++)
		event_report(&(Event){ EVENT_WARNING, .text = project->warnings.at[i] });
	for (size_t i = 0; i < project->tasks.n; i++) {
		const TaskSpec *task = &project->tasks.at[i];
		TRY(fault_in(a, prepare_task(&c, task, &cast->task_tools[i]), "task %.*s",
		             FMT(task->name)));
		if (task->agent)
			TRY(hire(&c, task->agent));
		everyone |= !task->agent || (task->agent->allow_delegation && !project->manager);
	}
	for (size_t i = 0; everyone && i < project->agents.n; i++)
		TRY(hire(&c, &project->agents.at[i]));
	return project->manager ? hire(&c, project->manager) : NULL;
}
