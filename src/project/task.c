/* The tasks' keys, and the rules on how tasks may depend on each other. */
#include "project/loader.h"

static const AgentSpec *agent_of(Loader *l, const Json *object)
{
	Project *project = l->project;
	Str name = keys_text(l, object, "agent");
	const AgentSpec *agent = index_get(l->agent_names, name);
	if (name.n && !agent) {
		report_problem(l, json_get(object, "agent")->at, "there is no agent '%.*s'",
		               FMT(name));
	} else if (!agent && !project->manager && l->classic && project->agents.n == 1) {
		report_warning(l, keys_place(object), "%.*s names no agent: the only one gets it",
		               FMT(object->key));
		return project->agents.at;
	} else if (!agent && !project->manager) {
		report_lack(l, object, "agent");
	}
	return agent;
}

/* `group` is the first of the async tasks that stand right before this one. */
static void read_context(Loader *l, const Json *object, TaskSpec *task, const TaskSpec *group)
{
	task->context_given = json_get(object, "context");
	for (const Json *entry = keys_strings(l, object, "context"); entry; entry = entry->next) {
		Str name = str_trim(entry->text);
		const TaskSpec *earlier = index_get(l->task_names, name);
		if (!earlier)
			report_problem(l, entry->at, "no task '%.*s' comes before this one",
			               FMT(name));
		else if (task->async && earlier >= group)
			report_problem(l, entry->at,
			               "this async task runs at the same time as '%.*s', so it "
			               "cannot have its output",
			               FMT(name));
		else
			PUSH(l->a, &task->context, (size_t)(earlier - l->project->tasks.at));
	}
}

static Str output_file(Loader *l, const Json *object)
{
	Str path = keys_text(l, object, "output_file");
	if (!path.n)
		return path;
	const Json *value = json_get(object, "output_file");
	if (!fill_has_placeholder(path) && str_eat(&path, "/"))
		report_warning(l, value->at, "the leading / is dropped, as in CrewAI");
	Str from_sign = path;
	str_take_until(&from_sign, "|><&;");
	if (from_sign.n || (path.n && char_in(*path.p, "~$")) || !fill_stays_inside(path))
		report_must_be(l, value, "output_file",
		               "a file below the working folder, without shell signs");
	return path;
}

static const Json *output_schema(Loader *l, const Json *object)
{
	static const char keys[][16] = { "output_json", "output_pydantic", "response_model" };
	const Json *schema = NULL;
	for (size_t i = 0; i < COUNT(keys); i++) {
		const Json *value = json_get(object, keys[i]);
		if (!keys_is_set(value))
			continue;
		if (value->kind != JSON_OBJECT || json_get(value, "python"))
			report_problem(
				l, value->at,
				"%s must be a JSON Schema; for a Python class, " SEE_EXPORTER,
				keys[i]);
		else if (schema)
			report_problem(l, value->at, "a task can have only one schema");
		schema = value;
	}
	return schema;
}

static void read_guardrails(Loader *l, const Json *object, TaskSpec *task)
{
	const char *key = keys_is_set(json_get(object, "guardrails")) ? "guardrails" : "guardrail";
	for (const Json *rule = keys_strings(l, object, key); rule; rule = rule->next)
		str_push(l->a, &task->guardrails, rule->text);
}

static void read_task(Loader *l, const Json *object, TaskSpec *task, const TaskSpec *group)
{
	task->create_directory = true;
	task->guardrail_retries = 3;
	keys_read(l, ENTITY_TASK, object, task);
	if (str_has_nocase(keys_text(l, object, "type"), "conditional"))
		report_problem(l, json_get(object, "type")->at, "a conditional task needs Python");
	task->name = object->key;

	task->agent = agent_of(l, object);

	task->output_file = output_file(l, object);
	task->output_schema = output_schema(l, object);
	read_context(l, object, task, group);
	read_guardrails(l, object, task);
	spec_read_tools(l, object, &task->tools);
}

void spec_read_tasks(Loader *l)
{
	Project *project = l->project;
	project->tasks.n = project->tasks.room = l->tasks->count;
	TaskSpec *task = project->tasks.at = NEW(l->a, TaskSpec, l->tasks->count);
	const TaskSpec *group = task;
	JSON_EACH (object, l->tasks) {
		read_task(l, object, task, group);
		*index_slot(l->a, &l->task_names, task->name) = task;
		if (!task++->async)
			group = task;
	}
	if (task - group > 1)
		report_problem(l, keys_place(l->tasks->last),
		               "a crew cannot end with more than one async task");
}
