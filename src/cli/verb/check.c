/* `crew check`: what a run of a project would do, found without starting or contacting anything. */
#include "base/file.h"
#include "base/output.h"
#include "cli/features.h"
#include "cli/print.h"
#include "cli/setup_memory.h"
#include "cli/setup_project.h"
#include "cli/setup_retrieval.h"
#include "crew/knowledge.h"
#include "crew/project_files.h"
#include "crew/search_tools.h"
#include "crew/shelf.h"
#include "crew/task.h"
#include "format/index.h"
#include "tool/builtin.h"
#include "tool/mcp/mcp.h"
#include "tool/program/command.h"
#include "tool/rules/rules.h"

typedef struct {
	Arena *a;
	Buf out, problems;
	Index *reported; /* The texts of warnings and problems, so that each comes once. */
	const Options *options;
	const RouteOptions *route;
	Buf given_tools; /* The operator's, which every agent gets. */
	Deadline deadline;
	Project project;
	Run *run;
	Crew crew;     /* With no agents. */
	Skills skills; /* Of every agent. */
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
	bool is_new = index_add(c->a, &c->reported, text);
	if (is_new)
		output_add(standard_error, print_warning_line(c->a, text));
}

static void note_problem(Check *c, const Fault *f)
{
	if (!f)
		return;
	bool is_new = index_add(c->a, &c->reported, f->text);
	if (is_new)
		buf_join(&c->problems, "\n", f->text);
}

/* A route that is not set up is no fault of the project's: it may run on another machine. */
static Str model_of(Check *c, const AgentSpec *agent)
{
	ProjectLlm llm = { .env = c->project.env };
	if (options_origin(c->options, &c->route->model) < FROM_VARIABLE) { /* Else it overrides. */
		llm.model = agent->llm.model;
		llm.base_url = agent->llm.base_url;
		llm.key = agent->llm.api_key;
	}
	Route route;
	const Fault *f = route_find(c->a, c->route, &llm, c->deadline, &route);
	if (f)
		warn(c, f->text);
	if (llm.model.n)
		return llm.model;
	if (f)
		return str_or(c->route->model, S("the route's"));
	return route.model;
}

/* A command tool has its name in its file, so that is read, and checked on the way. */
static Str name_of_tool(Check *c, const ToolSpec *tool)
{
	Toolset loaded = { 0 };
	if (tool->file.n)
		note_problem(c, command_add(c->a, &loaded, tool->file, c->deadline));
	if (loaded.n)
		return str_c(loaded.at[0].name);
	if (tool->stock && tool->stock->searches) {
		StockTool stock = { str_c(tool->stock->class_name), tool->arguments };
		note_problem(c, search_tools_add(c->a, c->run, &c->crew, &stock, &loaded));
	}
	if (tool->stock)
		return stock_tool_name(tool->stock, tool->arguments);
	return str_or(tool->builtin, tool->file);
}

static void add_tools(Check *c, Buf *names, const ToolSpecs *tools)
{
	Toolset named = { 0 };
	for (size_t i = 0; i < tools->n; i++) {
		const ToolSpec *tool = &tools->at[i];
		Str own_name = name_of_tool(c, tool);
		const char *name = crew_tool_name(c->a, &named, tool, own_name);
		PUSH(c->a, &named, (Tool){ .name = name, .first_name = str_z(c->a, own_name) });
		buf_join(names, ", ", str_c(name));
	}
	rules_meet_tools(c->a, &c->options->agents.policy, &named);
}

static void add_servers(Check *c, Buf *names, const AgentSpec *agent)
{
	JSON_EACH (server, agent->mcps) {
		if (server->kind == JSON_STRING)
			continue;
		Source source = { .path = str_fmt(c->a, "agent %.*s: mcps", FMT(agent->name)) };
		note_problem(c, mcp_check_entry(c->a, &c->options->agents.policy, source, server,
		                                c->deadline));
	}
	if (agent->mcps)
		buf_join(names, ", ", str_fmt(c->a, "MCP servers: %u", agent->mcps->count));
}

static void find_given_tools(Check *c, Run *run, Options *o)
{
	Arena *a = c->a;
	Toolset tools = { 0 };
	note_problem(c, tools_prepare(a, &o->agents.policy));
	StrList names = options_tool_names(a, o->tools);
	for (size_t i = 0; i < names.n; i++)
		note_problem(c, builtin_add(a, run, &o->agents.policy, &tools, names.at[i]));
	for (size_t i = 0; i < o->tool_files.n; i++)
		note_problem(c, command_add(a, &tools, o->tool_files.at[i], c->deadline));
	rules_meet_tools(a, &o->agents.policy, &tools);
	for (size_t i = 0; i < tools.n; i++)
		buf_join(&c->given_tools, ", ", str_c(tools.at[i].name));
	for (size_t i = 0; i < o->mcp_files.n; i++) {
		Source file;
		Str path = o->mcp_files.at[i];
		note_problem(c, file_read_text(a, path, 4 * MIB, c->deadline, &file));
		buf_join(&c->given_tools, ", ", str_fmt(a, "MCP servers in %.*s", FMT(path)));
	}
}

/* A server's tools are known only once it runs, and a rule may be meant for one of those. */
static void check_rules(Check *c)
{
	bool has_servers = c->options->mcp_files.n > 0;
	Buf unshown = buf_new(c->a);
	for (size_t i = 0; i < c->project.agents.n; i++) {
		const AgentSpec *agent = &c->project.agents.at[i];
		add_tools(c, &unshown, &agent->tools); /* A task's own may have hidden them. */
		has_servers |= agent->mcps != NULL;
	}
	const Fault *f = rules_check_names(c->a, &c->options->agents.policy);
	if (f && has_servers)
		warn(c, str_fmt(c->a, "%.*s (unless an MCP server has it)", FMT(f->text)));
	else
		note_problem(c, f);
}

/* Reads --knowledge as a run would, but keeps no index. */
static const Fault *prepare_retrieval(Check *c, Invocation *inv)
{
	Options *o = inv->options;
	Route usual;
	if (o->embedding_model.n &&
	    crew_find_route(c->a, &o->agents, &c->project, &(LlmSpec){ 0 }, c->deadline, &usual))
		o->embedding_model = S(""); /* The agents' models will tell of the route. */
	o->save = false;
	TRY(setup_retrieval(c->a, inv, &usual));
	return setup_memory(c->a, o);
}

static void add_limits(Check *c)
{
	Buf limits = buf_new(c->a);
	for (const Option *option = option_table; option->name; option++) {
		bool is_tools = option_value(c->options, option) == &c->options->tools;
		if (option->scope == SCOPE_LIMIT && !is_tools &&
		    option_origin(c->options, option) != FROM_PRESET)
			buf_join(&limits, ", ", option_describe(c->a, c->options, option));
	}
	if (limits.n)
		buf_fmt(&c->out, "\nLimits: %.*s", FMT(buf_str(&limits)));
}

static void add_skills(Check *c, const AgentSpec *agent)
{
	Skills skills = { 0 };
	Buf names = buf_new(c->a);
	note_problem(c, project_files_skills(c->a, c->run, &c->crew, agent->skills, &skills));
	skills_merge(c->a, &skills, c->skills);
	for (size_t i = 0; i < skills.n; i++)
		buf_join(&names, ", ", skills.at[i].name);
	if (names.n)
		add_list(c, "skills", &names);
}

static void add_knowledge(Check *c, const AgentSpec *agent)
{
	Shelf *own = NULL;
	Buf names = buf_new(c->a);
	note_problem(c, knowledge_load(c->a, c->run, &c->crew, &agent->knowledge, &own));
	if (own)
		buf_add(&names, str_join(c->a, &own->names, ", "));
	if (c->crew.knowledge)
		buf_join(&names, ", ", str_join(c->a, &c->crew.knowledge->names, ", "));
	if (c->options->knowledge.n)
		buf_join(&names, ", ", str_join(c->a, &c->options->knowledge, ", "));
	if (names.n)
		add_list(c, "knows", &names);
}

/* `task` is NULL for a coworker. */
static void add_tools_and_model(Check *c, const AgentSpec *agent, const TaskSpec *task)
{
	/* A manager works with the tools of the agent that the task names. */
	const AgentSpec *owner = agent;
	if (task && task->agent)
		owner = task->agent;
	const ToolSpecs *tools = &owner->tools;
	if (task && task->tools.n)
		tools = &task->tools;

	Buf names = buf_new(c->a);
	add_tools(c, &names, tools);
	add_servers(c, &names, owner);
	if (c->given_tools.n)
		buf_join(&names, ", ", buf_str(&c->given_tools));
	const MemorySpec *memory = agent->memory ? agent->memory : c->project.memory;
	if (memory || c->options->memory.n)
		buf_join(&names, ", ", S("search_memory"));
	if (memory ? !memory->read_only : c->options->memory.n > 0)
		buf_join(&names, ", ", S("save_to_memory"));
	if (task && agent->allow_delegation)
		buf_join(&names, ", ", S("delegation"));
	add_list(c, "tools", &names);
	add_skills(c, owner);
	add_knowledge(c, agent);
	add_line(c, "model", model_of(c, agent));
}

static void add_context(Check *c, const TaskSpec *task)
{
	Buf names = buf_new(c->a);
	for (size_t i = 0; i < task->context.n; i++)
		buf_join(&names, ", ", c->project.tasks.at[task->context.at[i]].name);
	bool is_first = task == &c->project.tasks.at[0];
	if (!task->context_given && !task->async && !is_first)
		buf_add_c(&names, "all earlier tasks");
	add_list(c, "context", &names);
}

static bool is_written_before(const Check *c, const TaskSpec *task, Str path)
{
	for (const TaskSpec *earlier = c->project.tasks.at; earlier < task; earlier++)
		if (str_eq(path_name(earlier->output_file), path_name(path)))
			return true;
	return false;
}

/* After the first task, a tool may have made the file. */
static void add_input_files(Check *c, const TaskSpec *task)
{
	for (size_t i = 0; i < task->input_files.n; i++) {
		const InputFile *file = &task->input_files.at[i];
		Str path = path_join(c->a, c->project.folder, file->path);
		add_line(c, "reads", file->path);
		if (file_exists(c->a, path) || is_written_before(c, task, path))
			continue;
		const Fault *f =
			fault(c->a, FAULT_CONFIG, "task %.*s: input_files.%.*s: there is no %.*s",
		              FMT(task->name), FMT(file->name), FMT(path));
		if (task == c->project.tasks.at)
			note_problem(c, f);
		else
			warn(c, f->text);
	}
}

static void add_task(Check *c, const TaskSpec *task, size_t number)
{
	const AgentSpec *performer = task_performer(&c->project, task);
	buf_fmt(&c->out, "\n\n%3zu. %.*s", number, FMT(task->name));
	if (c->project.planning.on || performer->planning.on)
		buf_add_c(&c->out, " (planned)");
	if (task->async)
		buf_add_c(&c->out, " (async)");
	if (task->output_schema)
		buf_add_c(&c->out, " (schema)");
	if (task->guardrails.n)
		buf_add_c(&c->out, " (guardrail)");
	if (task->human_input)
		buf_add_c(&c->out, " (human_input)");
	add_line(c, "agent", performer->name);
	if (c->project.manager)
		add_line(c, "asks", task->agent ? task->agent->name : S("any agent"));
	add_context(c, task);
	add_tools_and_model(c, performer, task);
	add_input_files(c, task);
	if (task->output_file.n)
		add_line(c, "writes", task->output_file);
}

static void add_inputs(Check *c, const Json *inputs)
{
	StrList used = project_inputs(c->a, &c->project);
	StrList missing = project_missing_inputs(c->a, &c->project, inputs);
	Buf names = buf_new(c->a);
	size_t next_missing = 0; /* Both lists are in the order of first use. */
	for (size_t i = 0; i < used.n; i++) {
		buf_join(&names, ", ", used.at[i]);
		if (next_missing < missing.n && str_eq(missing.at[next_missing], used.at[i])) {
			buf_add_c(&names, " (needed)");
			next_missing++;
		} else {
			buf_add_c(&names, " (has a value)");
		}
	}
	buf_add_c(&c->out, "\n\nInputs: ");
	buf_add(&c->out, str_or(buf_str(&names), S("none")));

	Project filled;
	if (!missing.n)
		note_problem(c, project_fill(c->a, &c->project, inputs, &filled));
}

static bool has_coworkers(const Project *project)
{
	if (project->manager)
		return true;
	for (size_t i = 0; i < project->tasks.n; i++)
		if (project->tasks.at[i].agent->allow_delegation)
			return true;
	return false;
}

static void describe(Check *c)
{
	const Project *project = &c->project;
	const char *process = project->manager ? "hierarchical" : "sequential";
	buf_fmt(&c->out, "%.*s: %s", FMT(project->name), process);
	for (size_t i = 0; i < project->tasks.n; i++)
		add_task(c, &project->tasks.at[i], i + 1);
	if (!has_coworkers(project))
		return;
	for (size_t i = 0; i < project->agents.n; i++) {
		buf_fmt(&c->out, "\n\n  Coworker %.*s", FMT(project->agents.at[i].name));
		add_tools_and_model(c, &project->agents.at[i], NULL);
	}
}

/* Which of the three cases the project is. One with other problems is none of them yet. */
static void print_verdict(Check *c, const Options *o)
{
	Str source = o->words.n ? o->words.at[0] : S(".");
	const Project *project = &c->project;
	Str verdict = S("Verdict: runs alone.");
	if (project->python_need == PYTHON_TO_EXPORT)
		verdict = str_fmt(
			c->a, "Verdict: runs alone once exported (crew new OUT --from %.*s). %.*s",
			FMT(source), FMT(project->python_reason));
	else if (project->python_need == PYTHON_NEEDED)
		verdict = str_fmt(c->a, "Verdict: needs Python (--python). %.*s",
		                  FMT(project->python_reason));
	else if (project->python_command.n)
		verdict = str_fmt(c->a, "Verdict: runs alone, but its tool %.*s needs Python.",
		                  FMT(project->python_command));
	print_line(c->a, standard_output, verdict);
}

/* The verdict is to be the last word, so the problems are told here. */
static const Fault *refuse_with_verdict(Check *c, Invocation *inv, const Fault *problems)
{
	print_line(c->a, standard_error, envelope_complaint(c->a, &inv->run, problems));
	TRY(output_finish(c->a, standard_error, c->deadline));
	print_verdict(c, inv->options);
	inv->status = 2;
	return NULL;
}

const Fault *check_main(Arena *a, Invocation *inv)
{
	Options *o = inv->options;
	Check c = {
		.a = a,
		.out = buf_new(a),
		.problems = buf_new(a),
		.options = o,
		.route = &o->agents.route,
		.given_tools = buf_new(a),
		.deadline = inv->run.deadline,
		.run = &inv->run,
		.crew = { .config = &o->agents, .project = &c.project },
	};
	Json *inputs;

	TRY(setup_count_words(a, o, 1, "one folder"));
	TRY(setup_settings(a, o));
	run_observe(a, &inv->run, print_warnings, NULL);
	setup_tell_doubts(inv);
	const Fault *f = setup_project(a, inv, &c.project, &inputs);
	for (size_t i = 0; i < c.project.warnings.n; i++)
		warn(&c, c.project.warnings.at[i]);
	if (fault_is(f, FAULT_CONFIG) && c.project.needs_python && o->python) {
		print_verdict(&c, o); /* Only running the code would tell more. */
		return NULL;
	}
	if (fault_is(f, FAULT_CONFIG) && c.project.needs_python)
		return refuse_with_verdict(&c, inv, f);
	TRY(f);
	find_given_tools(&c, &inv->run, o);
	TRY(prepare_retrieval(&c, inv));
	note_problem(&c, project_files_common_skills(a, c.run, &c.crew, &c.skills));
	note_problem(&c,
	             knowledge_load(a, c.run, &c.crew, &c.project.knowledge, &c.crew.knowledge));
	describe(&c);
	add_inputs(&c, inputs);
	check_rules(&c);
	add_limits(&c);
	print_line(a, standard_output, buf_str(&c.out));
	if (c.problems.n)
		return fault_of(FAULT_CONFIG, &c.problems);
	print_verdict(&c, o);
	return NULL;
}
