/* `crew check`: what a run of a project would do, found without starting or contacting anything. */

#include "crew/task.h"

#include "base/output.h"
#include "cli/features.h"
#include "cli/print.h"
#include "cli/setup_project.h"
#include "format/index.h"
#include "tool/mcp/mcp_config.h"
#include "tool/program/command.h"

typedef struct {
	Arena *a;
	Buf out, problems;
	Index *told;
	const RouteOptions *route;
	Deadline deadline;
	Project project;
} Check;

static void add_line(Check *c, const char *label, Str text)
{
	buf_fmt(&c->out, "\n     %-8s %.*s", label, FMT(text));
}

static void add_list(Check *c, const char *label, const Buf *names)
{
	add_line(c, label, str_or(buf_str(names), S("none")));
}

static void warn(Check *c, Str text)
{
	if (index_add(c->a, &c->told, text))
		output_add(standard_error, print_warning_line(c->a, text));
}

static void note_problem(Check *c, const Fault *f)
{
	if (f && index_add(c->a, &c->told, f->text))
		buf_join(&c->problems, "\n", f->text);
}

/* A route that is not set up is no fault of the project's: it may run on another machine. */
static Str model_of(Check *c, const AgentSpec *agent)
{
	ProjectLlm llm = { c->project.env };
	if (!c->route->model.n)
		llm = (ProjectLlm){ llm.env, agent->llm.model, agent->llm.base_url,
			            agent->llm.api_key };
	Route route;
	const Fault *f = route_find(c->a, c->route, &llm, c->deadline, &route);
	if (f)
		warn(c, f->text);
	return str_or(llm.model, f ? str_or(c->route->model, S("the route's")) : route.model);
}

static void add_tools(Check *c, Buf *names, const ToolSpecs *tools)
{
	for (size_t i = 0; i < tools->n; i++) {
		const ToolSpec *tool = &tools->at[i];
		Toolset one = { 0 };
		if (tool->file.n)
			note_problem(c, command_add(c->a, &one, tool->file, c->deadline));
		buf_join(names, ", ",
		         one.n ? str_c(one.at->name) : str_or(tool->builtin, tool->file));
	}
}

static void add_servers(Check *c, Buf *names, const AgentSpec *agent)
{
	JSON_EACH (server, agent->mcps) {
		Source place = { str_fmt(c->a, "agent %.*s: mcps", FMT(agent->name)) };
		if (server->kind != JSON_STRING)
			note_problem(c, mcp_config_read(c->a, place, server, &(McpConfig){ 0 }));
	}
	if (agent->mcps)
		buf_join(names, ", ", str_fmt(c->a, "MCP servers: %u", agent->mcps->count));
}

/* `task` is NULL for a coworker. */
static void add_equipment(Check *c, const AgentSpec *agent, const TaskSpec *task)
{
	const AgentSpec *owner = task && task->agent ? task->agent : agent;
	Buf names = buf_new(c->a);
	add_tools(c, &names, task && task->tools.n ? &task->tools : &owner->tools);
	add_servers(c, &names, owner);
	if (task && agent->allow_delegation)
		buf_join(&names, ", ", S("delegation"));
	add_list(c, "tools", &names);
	add_line(c, "model", model_of(c, agent));
}

static void add_context(Check *c, const TaskSpec *task)
{
	Buf names = buf_new(c->a);
	for (size_t i = 0; i < task->context.n; i++)
		buf_join(&names, ", ", c->project.tasks.at[task->context.at[i]].name);
	if (!task->context_given && !task->async && task > c->project.tasks.at)
		buf_add_c(&names, "all earlier tasks");
	add_list(c, "context", &names);
}

static void add_task(Check *c, const TaskSpec *task, size_t number)
{
	const AgentSpec *performer = task_performer(&c->project, task);
	buf_fmt(&c->out, "\n\n%3zu. %.*s%s%s%s%s", number, FMT(task->name),
	        task->async ? " (async)" : "", task->output_schema ? " (schema)" : "",
	        task->guardrails.n ? " (guardrail)" : "",
	        task->human_input ? " (human_input)" : "");
	add_line(c, "agent", performer->name);
	if (c->project.manager)
		add_line(c, "asks", task->agent ? task->agent->name : S("any agent"));
	add_context(c, task);
	add_equipment(c, performer, task);
	if (task->output_file.n)
		add_line(c, "writes", task->output_file);
}

static void add_inputs(Check *c, const Json *inputs)
{
	StrList used = project_inputs(c->a, &c->project);
	StrList missing = project_missing_inputs(c->a, &c->project, inputs);
	buf_add_c(&c->out, used.n ? "\n\nInputs:" : "\n\nInputs: none");
	for (size_t i = 0, m = 0; i < used.n; i++) { /* Both are in the order of first use. */
		bool needed = m < missing.n && str_eq(missing.at[m], used.at[i]);
		buf_fmt(&c->out, "%s %.*s (%s)", i ? "," : "", FMT(used.at[i]),
		        needed ? "needed" : "has a value");
		m += needed;
	}
	Project filled;
	if (!missing.n)
		note_problem(c, project_fill(c->a, &c->project, inputs, &filled));
}

static void describe(Check *c)
{
	const Project *project = &c->project;
	bool coworkers = project->manager;
	buf_fmt(&c->out, "%.*s: %s", FMT(project->name),
	        project->manager ? "hierarchical" : "sequential");
	for (size_t i = 0; i < project->tasks.n; i++) {
		add_task(c, &project->tasks.at[i], i + 1);
		coworkers = coworkers || project->tasks.at[i].agent->allow_delegation;
	}
	for (size_t i = 0; coworkers && i < project->agents.n; i++) {
		buf_fmt(&c->out, "\n\n  Coworker %.*s", FMT(project->agents.at[i].name));
		add_equipment(c, &project->agents.at[i], NULL);
	}
}

const Fault *check_main(Arena *a, Invocation *inv)
{
	Options *o = inv->options;
	Check c = { a, .out.a = a, .problems.a = a, .route = &o->agents.route,
		    .deadline = inv->run.deadline };
	Json *inputs;

	TRY(setup_count_words(a, o, 1, "one folder"));
	TRY(setup_settings(a, o));
	const Fault *f = setup_project(a, inv, &c.project, &inputs);
	for (size_t i = 0; i < c.project.warnings.n; i++)
		warn(&c, c.project.warnings.at[i]);
	TRY(f);
	describe(&c);
	add_inputs(&c, inputs);
	print_line(a, standard_output, buf_str(&c.out));
	return c.problems.n ? fault_of(FAULT_CONFIG, &c.problems) : NULL;
}
