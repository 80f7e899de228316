/* Loads a project with its inputs, and puts its crew behind the engine's `Answer`. */
#include "cli/setup_project.h"

#include "agent/attached_store.h"
#include "base/file.h"
#include "base/secret.h"
#include "cli/setup_memory.h"
#include "cli/setup_prompt.h"
#include "cli/setup_python.h"
#include "cli/setup_retrieval.h"
#include "engine/kickoff_outcome.h"
#include "tool/rules/rules.h"
#include "json/members.h"

/* ---- A project and its inputs ---- */

static const Fault *read_input(Arena *a, Str pair, Deadline deadline, Json *inputs)
{
	Str name;
	Source value = { 0 };
	if (!str_cut(pair, "=", &name, &value.text) || !name.n)
		return fault(a, FAULT_USAGE, "-i takes NAME=VALUE or NAME=@FILE, not '%.*s'",
		             FMT(pair));
	if (str_eat(&value.text, "@") && !str_starts(value.text, "@")) {
		Str path = str_is(value.text, "-") ? S("/dev/stdin") : value.text;
		TRY(fault_in(a, file_read_text(a, path, MESSAGE_MAX, deadline, &value),
		             "input %.*s (write @@ for a literal @)", FMT(name)));
	}
	json_append(inputs, name, json_new(a, JSON_STRING, value.text));
	return NULL;
}

/* A mistyped name would otherwise leave the project's default in its place, unremarked. */
static void note_unused(Arena *a, Project *project, const Json *inputs)
{
	Index *used = project_input_set(a, project);
	JSON_EACH (input, inputs)
		if (index_add(a, &used, json_name(input)))
			str_push(a, &project->warnings,
			         str_fmt(a, "the crew has no input {%.*s}", FMT(json_name(input))));
}

static const Fault *read_inputs(Arena *a, const Invocation *inv, Json **single, Json **inputs)
{
	const Options *o = inv->options;
	Json *whole;
	*single = json_object(a);
	TRY(setup_read_object(a, "--inputs", o->inputs, &whole));
	for (size_t i = 0; i < o->input.n; i++)
		TRY(read_input(a, o->input.at[i], inv->run.deadline, *single));
	*inputs = json_merge(a, whole, *single);
	return NULL;
}

static void adopt_keys(Options *o, const Project *project)
{
	JSON_EACH (variable, project->env)
		if (str_ends(json_name(variable), "_API_KEY") ||
		    str_ends(json_name(variable), "_TOKEN"))
			secret_add(str_trim(json_str(variable)));
	o->agents.policy.web_keys = project->env;
}

static Str source_of(const Options *o)
{
	return str_or(o->crew, o->words.n ? o->words.at[0] : S("."));
}

const Fault *setup_project(Arena *a, Invocation *inv, Project *project, Json **inputs)
{
	const Options *o = inv->options;
	Json *single;
	TRY(read_inputs(a, inv, &single, inputs));
	TRY(project_load(a, source_of(o), o->ignore_python, inv->run.deadline, project));
	note_unused(a, project, single);
	adopt_keys(inv->options, project);
	return NULL;
}

const Fault *setup_runnable(Arena *a, Invocation *inv, Runnable *runnable)
{
	Str source = source_of(inv->options);
	Project *project = &runnable->project;
	const Fault *refusal = setup_project(a, inv, project, &runnable->inputs);
	if (!runnable->inputs) /* It is they that are wrong. */
		return refusal;
	bool has_module = inv->options->python_module.n > 0;
	if (has_module && (!inv->options->python || python_is_script(source)))
		return fault(a, FAULT_USAGE, "--python-module goes with a folder and --python");
	if (setup_python_is_wanted(inv->options, source)) {
		if (!refusal && project->is_only_files && !has_module)
			return NULL;
	} else if (refusal && project->needs_python) {
		TRY(setup_python_ask(a, inv, source, refusal));
	} else {
		return refusal;
	}
	TRY(setup_python(a, inv, source, project, &runnable->python));
	adopt_keys(inv->options, project);
	return NULL;
}

/* After setup_agents. */
static const Fault *make_crew(Arena *a, Invocation *inv, bool ignore_project_llms,
                              Runnable *runnable)
{
	const AgentConfig *config = &inv->options->agents;
	Route usual; /* That of an agent with no llm of its own. */
	if (inv->options->embedding_model.n)
		TRY(crew_find_route(a, config, &runnable->project, &(LlmSpec){ 0 },
		                    inv->run.deadline, &usual));
	TRY(setup_retrieval(a, inv, &usual));
	TRY(setup_memory(a, inv->options));
	if (!runnable->python)
		return crew_make(a, &inv->run, config, &runnable->project, NULL,
		                 ignore_project_llms, &runnable->crew);
	runnable->python->ignore_project_llms = ignore_project_llms;
	runnable->crew = (Crew){ .config = config, .project = &runnable->project };
	return NULL;
}

/* Code shows its tools only as it runs. */
static const Fault *check_rules(Arena *a, const Invocation *inv, const Runnable *runnable)
{
	return runnable->python ? NULL : rules_check_names(a, &inv->options->agents.policy);
}

const Fault *setup_crew(Arena *a, Invocation *inv, bool ignore_project_llms, Runnable *runnable)
{
	TRY(setup_agents(a, inv, ""));
	TRY(make_crew(a, inv, ignore_project_llms, runnable));
	return check_rules(a, inv, runnable);
}

const Fault *runnable_kick_off(Arena *a, const Runnable *runnable, Kickoff *k, const Json *inputs,
                               Outcome *outcome)
{
	if (runnable->python)
		return python_run(a, runnable->python, k, (PythonInputs){ .values = inputs },
		                  outcome);
	const Fault *f = kickoff_run(a, k, inputs);
	outcome_of_kickoff(a, k, outcome);
	return f;
}

/* ---- A crew that answers turns ---- */

static const Fault *kick_off_turn(Arena *a, Run *run, void *context, History *history,
                                  Message message, Outcome *outcome)
{
	const TurnCrew *self = context;
	const Runnable *runnable = &self->runnable;
	Str text = str_or(message.parts[0].data, S("See what is attached."));
	Kickoff k = {
		.crew = &runnable->crew,
		.run = run,
		.meter.max_tokens = self->max_total_tokens,
		.history = history,
		.attached = message.attached,
		.live = self->live,
	};
	if (runnable->python) {
		PythonInputs inputs = { runnable->inputs, text, self->message_input };
		TRY(python_run(a, runnable->python, &k, inputs, outcome));
		if (!outcome->result.n)
			return fault(a, FAULT_TASK, "the project gave no result to answer with");
		return NULL;
	}
	Json *own = json_object(a);
	json_append(own, self->message_input, json_new(a, JSON_STRING, text));
	return runnable_kick_off(a, runnable, &k, json_merge(a, runnable->inputs, own), outcome);
}

static const Fault *crew_answer(Arena *a, Run *run, void *context, History *history,
                                Message message, Outcome *outcome)
{
	attached_store_recall(a, run, history);
	TRY(kick_off_turn(a, run, context, history, message, outcome));
	attached_store_keep(a, run, history->session, message);
	return NULL;
}

const Fault *turn_crew_find_message_input(Arena *a, const Options *o, TurnCrew *self)
{
	if (self->runnable.python)
		return NULL;
	self->message_input = str_or(o->message_input, S("message"));
	if (index_get(project_input_set(a, &self->runnable.project), self->message_input))
		return NULL;
	if (o->message_input.n)
		return fault(a, FAULT_CONFIG, "the crew has no input {%.*s}",
		             FMT(o->message_input));

	StrList missing = project_missing_inputs(a, &self->runnable.project, self->runnable.inputs);
	if (missing.n == 1) {
		self->message_input = missing.at[0];
		return NULL;
	}
	Str names = str_or(str_join(a, &missing, ", "), S("none"));
	return fault(a, FAULT_CONFIG,
	             "cannot tell which of the crew's inputs the message fills (without a "
	             "value: %.*s): use {message} in a task, or give --message-input NAME",
	             FMT(names));
}

const Fault *turn_crew_load(Arena *a, Invocation *inv, TurnCrew *self)
{
	const Options *o = inv->options;
	if (o->system.n)
		return fault(a, FAULT_USAGE, "--system does not go with --crew");
	TRY(setup_prompt(a, inv, NULL));
	self->max_total_tokens = o->max_total_tokens;
	self->message_input = o->message_input;
	return setup_runnable(a, inv, &self->runnable);
}

const Fault *turn_crew_make(Arena *a, Invocation *inv, TurnCrew *self, TurnConfig *config)
{
	Runnable *runnable = &self->runnable;
	bool operator_named_model = route_names_a_model(&inv->options->agents.route);
	if (operator_named_model)
		runnable->project.env = NULL;
	if (runnable->python)
		runnable->python->ignore_project_routes = operator_named_model;
	config->answer = crew_answer;
	config->context = self;
	return make_crew(a, inv, operator_named_model, runnable);
}

const Fault *setup_crew_turns(Arena *a, Invocation *inv, TurnConfig *config)
{
	TurnCrew *self = NEW(a, TurnCrew, 1);
	TRY(turn_crew_load(a, inv, self));
	TRY(turn_crew_find_message_input(a, inv->options, self));
	TRY(setup_agents(a, inv, ""));
	TRY(turn_crew_make(a, inv, self, config));
	return check_rules(a, inv, &self->runnable);
}
