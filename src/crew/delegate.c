#include "crew/delegate.h"

#include "crew/task_prompt.h"

#define PARAMETERS(request)                                                           \
	"{\"type\":\"object\",\"properties\":{\"" request "\":{\"type\":\"string\"}," \
	"\"context\":{\"type\":\"string\"},\"coworker\":{\"type\":\"string\"}},"      \
	"\"required\":[\"" request "\",\"context\",\"coworker\"]}"

/* A role as it is compared: without case, double quotes or extra white space. */
static Str plain_role(Arena *a, Str role)
{
	Buf plain = buf_new(a);
	bool gap = false;
	for (size_t i = 0; i < role.n; i++) {
		char c = char_lower(role.p[i]);
		if (!char_is_space(c) && c != '"')
			buf_join(&plain, gap ? " " : "", (Str){ &c, 1 });
		gap = char_is_space(c) || (gap && c == '"');
	}
	return buf_str(&plain);
}

static Str roles(Arena *a, const Coworkers *coworkers)
{
	Buf list = buf_new(a);
	for (size_t i = 0; i < coworkers->agents.n; i++)
		buf_join(&list, ", ",
		         str_fmt(a, "\"%.*s\"", FMT(prompt_role(coworkers->agents.at[i]))));
	return buf_str(&list);
}

static const AgentSpec *find(Arena *a, const Coworkers *coworkers, Str role)
{
	role = plain_role(a, role);
	for (size_t i = 0; i < coworkers->agents.n; i++)
		if (str_eq(plain_role(a, coworkers->agents.at[i]->role), role))
			return coworkers->agents.at[i];
	return NULL;
}

static const Fault *call_on(Arena *a, const ToolUse *use, Str request, Str *result)
{
	const Coworkers *coworkers = use->context;
	const Kickoff *k = coworkers->k;
	const AgentSpec *spec = find(a, coworkers, json_text(use->arguments, "coworker"));
	if (!spec) {
		Str list = roles(a, coworkers);
		return fault(a, FAULT_TOOL, "there is no such coworker; the roles are %.*s",
		             FMT(list));
	}
	const CrewAgent *member = crew_agent(k->crew, &k->project, spec);
	Agent agent = prompt_agent(a, k, spec, coworkers->meter, use->deadline);
	crew_add_tools(a, &agent.tools, member->tools);
	crew_add_tools(a, &agent.tools, member->always);
	TaskSpec task = { .description = request,
		          .expected_output =
		                  S("Your best answer to a coworker who asked you this.") };
	Str prompt = prompt_task(a, &agent, spec, &task, json_text(use->arguments, "context"));
	const Fault *f = agent_answer(a, &agent, prompt);
	if (f) /* Whoever asked may well go on, and make something up. */
		event_say(a, EVENT_WARNING, "coworker %.*s: %.*s", FMT(spec->name), FMT(f->text));
	TRY(f);
	*result = agent.answer.text;
	return NULL;
}

static const Fault *delegate_work(Arena *a, const ToolUse *use, Str *result)
{
	return call_on(a, use, json_text(use->arguments, "task"), result);
}

static const Fault *ask_question(Arena *a, const ToolUse *use, Str *result)
{
	return call_on(a, use, json_text(use->arguments, "question"), result);
}

void delegate_add_tools(Arena *a, Toolset *set, Coworkers *coworkers)
{
	static const Tool tools[] = {
		{ "delegate_work_to_coworker", "Hand a task to a coworker and get the result.",
		  PARAMETERS("task"), NO_TOOL_TIMEOUT, delegate_work },
		{ "ask_question_to_coworker", "Ask a coworker a question and get the answer.",
		  PARAMETERS("question"), NO_TOOL_TIMEOUT, ask_question },
	};
	Str list = roles(a, coworkers);
	for (size_t i = 0; list.n && i < COUNT(tools); i++) {
		Tool tool = tools[i];
		tool.description = str_fmt(a,
		                           "%s They know only what you put in `context`. "
		                           "`coworker` is one of: %.*s.",
		                           tool.description, FMT(list))
		                           .p;
		tool.context = coworkers;
		PUSH(a, set, tool);
	}
}
