#include "cli/turn.h"

#include "base/file.h"
#include "cli/setup.h"
#include "cli/trace.h"

#define DEFAULT_TOOLS "get_working_folder,run_shell"

static const Fault *prepare_agent(Arena *a, Options *o, Deadline deadline, Engine *e)
{
	Source instructions = { .text = agent_default_persona(a) };
	if (options_origin(&o->input) == FROM_FLAG || options_origin(&o->inputs) == FROM_FLAG)
		return fault(a, FAULT_USAGE, "inputs need --crew");
	/* The route comes first, so that no server starts in vain. */

	TRY(route_find(a, &o->agents.route, NULL, deadline, &e->route));
	if (o->system.n)
		TRY(file_read_text(a, o->system, PROJECT_MAX_FILE, deadline, &instructions));
	e->system = str_trim(instructions.text);
	return setup_agents(a, o, DEFAULT_TOOLS, deadline);
}

static const Fault *find_message_input(Arena *a, const Options *o, Engine *e)
{
	StrList missing = project_missing_inputs(a, &e->project, e->inputs);
	e->message_input = str_or(o->message_input, S("message"));
	if (index_get(project_input_set(a, &e->project), e->message_input))
		return NULL;
	if (o->message_input.n)
		return fault(a, FAULT_CONFIG, "the crew has no input {%.*s}",
		             FMT(o->message_input));
	if (missing.n == 1) {
		e->message_input = missing.at[0];
		return NULL;
	}
	Str names = str_or(str_join(a, &missing, ", "), S("none"));
	return fault(
		a, FAULT_CONFIG,
		"cannot tell which of the crew's inputs the message fills (without a value: %.*s): "
		"use {message} in a task, or give --message-input NAME",
		FMT(names));
}

static const Fault *prepare_crew(Arena *a, Options *o, Deadline deadline, Engine *e)
{
	if (o->system.n)
		return fault(a, FAULT_USAGE, "--system does not go with --crew");
	TRY(setup_project(a, o, &e->project, &e->inputs));
	TRY(find_message_input(a, o, e));
	TRY(setup_agents(a, o, "", deadline));
	bool operator_named_model = route_names_a_model(&o->agents.route);
	if (operator_named_model)
		e->project.env = NULL;
	return crew_make(a, &o->agents, &e->project, operator_named_model, deadline, &e->crew);
}

const Fault *turn_prepare(Arena *a, Options *o, Deadline deadline, Engine *engine)
{
	engine->options = o;
	TRY(setup_settings(a, o));
	TRY(o->crew.n ? prepare_crew(a, o, deadline, engine)
	              : prepare_agent(a, o, deadline, engine));
	return setup_store(a, o, &engine->store);
}

static const Fault *ask_agent(Arena *a, Engine *e, History *history, Str message, Deadline deadline,
                              Outcome *outcome)
{
	Meter meter = { .max_tokens = e->options->max_total_tokens };
	Agent agent = {
		.budget = { &e->route, &meter, .deadline = deadline },
		.policy = &e->options->agents.policy,
		.tools = e->options->agents.tools,
		.max_iter = e->options->agents.max_iter,
		.history = history,
		.conversation = { e->system, .live = e->live },
	};
	const Fault *f = agent_answer(a, &agent, message);
	outcome->usage = meter.usage;
	outcome->result = agent.answer.text;
	outcome->truncated = !f && agent.answer.truncated;
	return f;
}

static const Fault *ask_crew(Arena *a, Engine *e, History *history, Str message, Deadline deadline,
                             Outcome *outcome)
{
	Json *own = json_object(a);
	json_append(own, e->message_input, json_new(a, JSON_STRING, message));
	Kickoff k = { &e->crew, { .max_tokens = e->options->max_total_tokens }, deadline, history };
	const Fault *f = kickoff_run(a, &k, setup_merge_inputs(a, e->inputs, own));
	outcome_of_kickoff(outcome, &k);
	return f;
}

static const Fault *answer_and_save(Arena *a, Engine *e, Session *session, Str message,
                                    Deadline deadline, Outcome *outcome)
{
	const Options *o = e->options;
	History history = { a, session, (size_t)MIN(o->history_bytes, INT32_MAX),
		            str_is(o->history, "trim"), str_is(o->replay, "text") };
	if (session->text.n + message.n > STORE_MAX_TRANSCRIPT)
		return fault_limit(a, S("with this message, the transcript"), STORE_MAX_TRANSCRIPT);
	TRY((o->crew.n ? ask_crew : ask_agent)(a, e, &history, message, deadline, outcome));
	Str envelope = outcome->as_envelope ? outcome_envelope(a, outcome) : S("");
	const Fault *f = store_append(a, session, message, outcome->result);
	if (f)
		outcome->unsaved_reply = outcome->result;
	else
		outcome->envelope = envelope;
	return f;
}

const Fault *turn_take(Arena *a, Engine *engine, bool fresh, Str message, Deadline deadline,
                       Outcome *outcome)
{
	if (message.n > MESSAGE_MAX)
		return fault_limit(a, S("the message"), MESSAGE_MAX);
	if (!str_trim(message).n)
		return fault(a, FAULT_USAGE, "the message is empty");
	Session session;
	size_t calls_before = tools_calls_started();
	trace_session(outcome->session_id);
	const Fault *f =
		store_open(a, &engine->store, outcome->session_id, fresh, deadline, &session);
	if (!f)
		f = answer_and_save(a, engine, &session, message, deadline, outcome);
	store_close(&session);
	outcome->tool_calls = tools_calls_started() - calls_before;
	return setup_blame_deadline(a, engine->options, deadline, f);
}
