#include "agent/agent.h"

#include "agent/elide.h"
#include "base/secret.h"

#define LAST_CALL "No more tool calls are allowed. Give your final answer now, from what you have."
#define NUDGE "Now give your answer, using the results above."

Str agent_persona(Arena *a, Str role, Str goal, Str backstory)
{
	Buf text = buf_new(a);
	buf_add_c(&text, "Your role: ");
	buf_add(&text, str_trim(role));
	buf_join(&text, "\nYour goal: ", str_trim(goal));
	buf_join(&text, "\nAbout you: ", str_trim(backstory));
	return buf_str(&text);
}

Str agent_default_persona(Arena *a)
{
	return agent_persona(a, S("Conversational assistant"),
	                     S("Answer the user, using the prior conversation for context and "
	                       "tools for operational questions."),
	                     S("You keep track of everything said earlier in this session.\n"
	                       "Expected output: A concise reply."));
}

static const Fault *recall(Arena *a, Agent *agent)
{
	agent->conversation.prompt = agent->prompt;
	if (!agent->history)
		return NULL;
	TRY(history_apply(a, agent->history, &agent->budget, agent->prompt, &agent->conversation));
	agent->shrinks_seen = agent->history->shrinks;
	return NULL;
}

/* Gives up part of whichever is larger, the tool results or the history. */
static bool make_room(Arena *a, Agent *agent)
{
	History *history = agent->history;
	size_t results = elide_size(&agent->conversation);
	if (history && history->shrinks != agent->shrinks_seen) /* Another task has seen to it. */
		return true;
	if ((!history || results >= history_size(history)) && elide_half(a, &agent->conversation))
		return true;
	return (history && history_shrink(history, agent->prompt.n + results)) ||
	       elide_half(a, &agent->conversation);
}

static const Fault *ask(Arena *a, Agent *agent, Reply *reply)
{
	const Fault *f;
	while ((f = budget_complete(a, &agent->budget, &agent->conversation, reply))) {
		if (!reply->overflow)
			return f;
		if (!make_room(a, agent))
			return fault_in(a, f, "the message is too long, even with no history");
		TRY(recall(a, agent));
	}
	if (agent->history)
		history_fitted(agent->history, &agent->budget);
	return NULL;
}

static const Fault *run_calls(Arena *a, Agent *agent, Reply *reply)
{
	ToolCall *calls = NEW(a, ToolCall, reply->calls), *call = calls;
	EACH_PART (part, reply)
		if (part->kind == PART_CALL)
			*call++ = (ToolCall){ part->id, part->name, part->text, part->result,
				              part->failed };
	TRY(tools_run(a, agent->policy, &agent->tools, calls, reply->calls,
	              agent->budget.deadline));
	for (size_t i = 0; i < reply->parts.n; i++) {
		Part *part = &reply->parts.at[i];
		if (part->kind == PART_CALL) {
			part->result = calls->result;
			part->failed = calls++->failed;
		}
	}
	return NULL;
}

/* Models at times fall silent after a tool's result. One reminder is worth a request. */
static bool nudge(Conversation *conversation)
{
	Round *last = conversation->rounds.n ? &conversation->rounds.at[conversation->rounds.n - 1]
	                                     : NULL;
	if (!last || !last->reply.calls || last->follow_up.n)
		return false;
	last->follow_up = S(NUDGE);
	return true;
}

static const Fault *work(Arena *a, Agent *agent)
{
	Conversation *conversation = &agent->conversation;
	Reply *reply = &agent->answer;
	for (int64_t rounds = 0;;) {
		conversation->calls_forbidden = rounds >= agent->max_iter;
		TRY(ask(a, agent, reply));
		bool goes_on = reply->calls || (reply->paused && reply->parts.n);
		if (goes_on && !conversation->calls_forbidden) {
			TRY(run_calls(a, agent, reply));
			PUSH(a, &conversation->rounds,
			     (Round){ *reply, ++rounds < agent->max_iter ? S("") : S(LAST_CALL) });
		} else if (reply->text.n) {
			reply->text = secret_scrub(a, reply->text);
			return NULL;
		} else if (goes_on) {
			return fault(a, FAULT_LIMIT,
			             "no answer came within %lld tool rounds (--max-iter)",
			             (long long)rounds);
		} else if (!nudge(conversation)) {
			return fault(a, FAULT_ROUTE, "the model's reply was empty");
		}
	}
}

const Fault *agent_answer(Arena *a, Agent *agent, Str prompt)
{
	for (size_t i = 0; i < agent->tools.n; i++) {
		const Tool *tool = &agent->tools.at[i];
		PUSH(a, &agent->conversation.tools,
		     (ToolSchema){ tool->name, tool->description, tool->parameters });
	}
	agent->prompt = prompt;
	TRY(recall(a, agent));
	return work(a, agent);
}

const Fault *agent_revise(Arena *a, Agent *agent, Str feedback)
{
	Round round = { .reply.text = agent->answer.text, .follow_up = feedback };
	PUSH(a, &round.reply.parts, (Part){ PART_TEXT, agent->answer.text });
	PUSH(a, &agent->conversation.rounds, round);
	return work(a, agent);
}
