/* The three checks of an answer, in order: its schema, a person, and each guardrail. */
#include "crew/guardrail.h"

#include "format/schema.h"

#define SCHEMA_RETRIES 3
#define JUDGE                                                                       \
	"You judge whether an answer keeps to a guardrail. Reply with JSON alone: " \
	"{\"valid\": true or false, \"feedback\": \"what to change, if it does not\"}"
#define MEND_JSON "That does not meet the schema: %.*s\nReply with the corrected JSON alone."
#define MEND_ANSWER "Your answer was not accepted: %.*s\nReply with the whole corrected result."

/*
 * The last outermost object (or list) in a reply, which may have a fence or words around it. It is
 * found by its brackets alone, so that broken JSON is told as such and no part passes for the
 * whole.
 */
static Str find_json(Str text, char opener)
{
	Str found = text;
	size_t start = 0;
	size_t depth = 0;
	bool quoted = false;
	for (size_t i = 0; i < text.n; i++) {
		char c = text.p[i];
		if (quoted && c == '\\') {
			i++;
		} else if (depth && c == '"') {
			quoted = !quoted;
		} else if (!quoted && char_in(c, "{[")) {
			if (!depth)
				start = i;
			depth++;
		} else if (!quoted && depth && char_in(c, "}]")) {
			depth--;
			if (!depth && text.p[start] == opener)
				found = str_between(text.p + start, text.p + i + 1);
		}
	}
	bool left_open = depth && text.p[start] == opener;
	return left_open ? str_skip(text, start) : found;
}

/* On success the answer is the JSON alone. */
static const Fault *check_schema(Arena *a, const Json *schema, Reply *answer)
{
	Str span = answer->text;
	Json *value;
	if (!json_try(a, span))
		span = find_json(span, str_is(json_text(schema, "type"), "array") ? '[' : '{');
	TRY(json_parse(a, (Source){ S("not JSON"), span }, &value));
	TRY(schema_check(a, schema, value));
	answer->text = span;
	return NULL;
}

static const Fault *meet_schema(Arena *a, const TaskSpec *task, Agent *agent)
{
	for (int retries = 0; task->output_schema; retries++) {
		const Fault *flaw = check_schema(a, task->output_schema, &agent->answer);
		if (!flaw)
			break;
		if (retries == SCHEMA_RETRIES)
			return fault(a, FAULT_TASK,
			             "after %d tries the answer does not meet its schema: %.*s",
			             retries + 1, FMT(flaw->text));
		TRY(agent_revise(a, agent, str_fmt(a, MEND_JSON, FMT(flaw->text))));
	}
	return NULL;
}

static const Fault *revise(Arena *a, const TaskSpec *task, Agent *agent, Str feedback)
{
	TRY(agent_revise(a, agent, str_fmt(a, MEND_ANSWER, FMT(feedback))));
	return meet_schema(a, task, agent);
}

static const Fault *satisfy_person(Arena *a, const AgentConfig *config, const TaskSpec *task,
                                   Agent *agent)
{
	for (;;) {
		Str feedback = S("");
		TRY(config->review(a, agent->budget.run, task->name, agent->answer.text,
		                   &feedback));
		if (!feedback.n)
			return NULL;
		TRY(revise(a, task, agent, feedback));
	}
}

/* Asks the agent's model. The objection is empty if the answer passes. */
static const Fault *judge(Arena *a, const Agent *agent, Str guardrail, Str *objection)
{
	Prompt prompt = { 0 };
	prompt_add(a, &prompt, "The guardrail: ", guardrail);
	prompt_add(a, &prompt, "The answer to judge:\n", agent->answer.text);
	Conversation conversation = {
		.system = S(JUDGE),
		.prompt = prompt_message(a, &prompt),
		.one_off = true,
	};
	Reply reply;
	TRY(budget_complete(a, &agent->budget, &conversation, &reply));
	const Json *verdict = json_try(a, find_json(reply.text, '{'));
	Str reminder = str_fmt(a, "it must keep to this: %.*s", FMT(guardrail));
	if (json_true(verdict, "valid"))
		*objection = S("");
	else
		*objection = str_or(json_text(verdict, "feedback"), reminder);
	return NULL;
}

static const Fault *keep_guardrail(Arena *a, const TaskSpec *task, Agent *agent, Str guardrail)
{
	for (int64_t retries = 0;; retries++) {
		Str objection;
		TRY(judge(a, agent, guardrail, &objection));
		if (!objection.n)
			return NULL;
		if (retries >= task->guardrail_retries)
			return fault(a, FAULT_TASK,
			             "after %lld tries the answer fails its guardrail: %.*s",
			             (long long)retries + 1, FMT(objection));
		TRY(revise(a, task, agent, objection));
	}
}

const Fault *guardrail_check_answer(Arena *a, const AgentConfig *config, const TaskSpec *task,
                                    Agent *agent)
{
	TRY(meet_schema(a, task, agent));
	if (task->human_input)
		TRY(satisfy_person(a, config, task, agent));
	for (size_t i = 0; i < task->guardrails.n; i++)
		TRY(keep_guardrail(a, task, agent, task->guardrails.at[i]));
	return NULL;
}
