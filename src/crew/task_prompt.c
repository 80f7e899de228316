#include "crew/task_prompt.h"

#include "base/date.h"

/* For the manager that a `manager_llm` stands for. */
#define MANAGER_GOAL "Get each task done well by the right coworker."
#define MANAGER_BACKSTORY                                                                     \
	"You do not do the work yourself. You hand it out with all that is needed to do it, " \
	"check what comes back, and give the finished result."

Str prompt_role(const AgentSpec *spec)
{
	return str_or(str_trim(spec->role), S("Crew Manager"));
}

static Str persona(Arena *a, const AgentSpec *spec)
{
	bool stock = !str_trim(spec->role).n;
	Buf text = buf_new(a);
	buf_add(&text, agent_persona(a, prompt_role(spec), stock ? S(MANAGER_GOAL) : spec->goal,
	                             stock ? S(MANAGER_BACKSTORY) : spec->backstory));
	if (spec->date_format.n)
		buf_join(&text, "\nToday's date: ", date_format(a, date_now(), spec->date_format));
	return buf_str(&text);
}

Agent prompt_agent(Arena *a, const Kickoff *k, const AgentSpec *spec, Meter *meter,
                   Deadline deadline)
{
	const CrewAgent *member = crew_agent(k->crew, &k->project, spec);
	if (spec->max_time_ms)
		deadline = deadline_in(spec->max_time_ms, deadline);
	return (Agent){
		.budget = { member->route, meter, member->rate_limit, deadline },
		.policy = &k->crew->config->policy,
		.max_iter = spec->max_iter ? spec->max_iter : k->crew->config->max_iter,
		.conversation.system = persona(a, spec),
	};
}

Str prompt_task(Arena *a, Agent *agent, const AgentSpec *spec, const TaskSpec *task, Str context)
{
	Buf text = buf_new(a);
	if (spec->no_system_prompt) {
		buf_add(&text, agent->conversation.system);
		agent->conversation.system = S("");
	}
	buf_join(&text, "\n\n", S("Your task: "));
	buf_add(&text, str_trim(task->description));
	buf_join(&text, "\n\nExpected output: ", str_trim(task->expected_output));
	buf_add_c(&text, "\nReply with the whole result itself, not with an account of it.");
	if (task->markdown)
		buf_add_c(&text, "\nWrite it in Markdown.");
	if (task->output_schema)
		buf_join(&text,
		         "\nReply with nothing but JSON that is valid under this JSON Schema:\n",
		         json_dump(a, task->output_schema));
	if (context.n)
		buf_join(&text, "\n\nContext to work from:\n", context);
	return buf_str(&text);
}
