/* The markers are ReAct's, which most models have met in training. */
#include "model/text_calls.h"
#include "model/prompt.h"

static Str system_with_tools(Arena *a, const Conversation *conversation)
{
	Buf list = buf_new(a);
	for (size_t i = 0; i < conversation->tools.n; i++) {
		const ToolSchema *tool = &conversation->tools.at[i];
		buf_fmt(&list, "\n- %s: %s %s", tool->name, tool->description, tool->parameters);
	}
	Prompt system = { 0 };
	prompt_add(a, &system, "", conversation->system);
	prompt_add(a, &system, "These tools are at hand, each with the JSON Schema of its input:",
	           buf_str(&list));
	prompt_add(a, &system, "To use one, write just these two lines and stop:\n",
	           S("Action: TOOL_NAME\nAction Input: {\"NAME\": \"VALUE\"}\n"
	             "Its result comes back in the next message; never write a result yourself. "
	             "When you need no tool, simply give your answer."));
	return prompt_text(a, &system);
}

static Round rewrite_round(Arena *a, const Round *round)
{
	Buf said = buf_new(a), heard = buf_new(a);
	buf_add(&said, round->reply.text);
	EACH_PART (call, &round->reply) {
		if (call->kind != PART_CALL)
			continue;
		buf_join(&said, "\n", str_fmt(a, "Action: %.*s\nAction Input: ", FMT(call->name)));
		buf_add(&said, call->text);
		buf_join(&heard, "\n\n", S("Observation: "));
		buf_add(&heard, call->result);
	}
	if (round->follow_up.n)
		buf_join(&heard, "\n\n", round->follow_up);
	Round plain = { .reply.text = buf_str(&said), .follow_up = buf_str(&heard) };
	PUSH(a, &plain.reply.parts, (Part){ PART_TEXT, plain.reply.text });
	return plain;
}

const Conversation *text_calls_rewrite(Arena *a, const Conversation *conversation)
{
	if (!conversation->tools.n)
		return conversation;
	Conversation *plain = NEW(a, Conversation, 1);
	*plain = (Conversation){ system_with_tools(a, conversation), conversation->preface,
		                 conversation->history, conversation->prompt };
	for (size_t i = 0; i < conversation->rounds.n; i++)
		PUSH(a, &plain->rounds, rewrite_round(a, &conversation->rounds.at[i]));
	return plain;
}

/* Models dress markers and names in Markdown. */
static Str without_markdown(Str s)
{
	while (s.n && char_in(s.p[0], " \t*`#\""))
		s = str_skip(s, 1);
	while (s.n && char_in(s.p[s.n - 1], " \t\r*`\""))
		s.n--;
	return s;
}

/* Finds the first line that starts with the marker, and gives the text around the marker. */
static bool cut_at_marker(Str text, const char *marker, Str *before, Str *after)
{
	for (Str rest = text, line; str_next(&rest, '\n', &line);) {
		Str bare = without_markdown(line);
		if (!str_eat(&bare, marker))
			continue;
		*before = str_between(text.p, line.p);
		*after = str_between(bare.p, text.p + text.n);
		while (str_eat(after, "*"))
			;
		return true;
	}
	return false;
}

/* The JSON value that comes first; failing that the line, so that the model is told of its slip. */
static Str leading_json(Arena *a, Str text)
{
	text = str_trim(text);
	if (!str_eat(&text, "```json"))
		while (str_eat(&text, "`"))
			;
	Str rest = text, line;
	if (json_take(a, &rest))
		return str_head(text, text.n - rest.n);
	str_cut(text, "\n", &line, &rest);
	return str_is(str_trim(line), "None") ? S("") : line;
}

static bool is_offered(const Conversation *conversation, Str name)
{
	for (size_t i = 0; i < conversation->tools.n; i++)
		if (str_is(name, conversation->tools.at[i].name))
			return true;
	return false;
}

/* A tool that takes nothing may be named without an input. */
static bool read_action(PartialReply *d, const Conversation *conversation, Str *words)
{
	Str before, after, name, between, input;
	if (!cut_at_marker(*words, "Action:", &before, &after))
		return false;
	str_cut(after, "\n", &name, &after);
	bool has_input =
		cut_at_marker(after, "Action Input:", &between, &input) && !str_trim(between).n;
	if (!has_input && !is_offered(conversation, without_markdown(name)))
		return false;
	PartialPart *call = partial_add(d, PART_CALL, -1);
	call->part.name = without_markdown(name);
	if (has_input)
		buf_add(&call->text, leading_json(d->a, input));
	*words = before;
	return true;
}

/* The form that Hermes and Qwen models fall into, whatever they are asked. */
static bool read_tagged(PartialReply *d, Str *words)
{
	Str before, after;
	const Json *json =
		str_cut(*words, "<tool_call>", &before, &after) ? json_take(d->a, &after) : NULL;
	if (!json_text(json, "name").n)
		return false;
	PartialPart *call = partial_add(d, PART_CALL, -1);
	call->part.name = json_text(json, "name");
	partial_add_arguments(d, call, json_get(json, "arguments"));
	*words = before;
	return true;
}

void text_calls_read(PartialReply *d, const Conversation *conversation)
{
	Buf all = buf_new(d->a);
	for (size_t i = 0; i < d->parts.n; i++) {
		PartialPart *partial_part = &d->parts.at[i];
		if (partial_part->part.kind == PART_TEXT) {
			buf_add(&all, buf_str(&partial_part->text));
			partial_part->text.n = 0;
		}
	}
	Str words = without_think_block(buf_str(&all)), lead = words, answer;
	size_t place = (size_t)(partial_add(d, PART_TEXT, -1) - d->parts.at);
	/* An answer after a call is invented, and a call inside an answer is only quoted. */
	bool answers = cut_at_marker(words, "Final Answer:", &lead, &answer);
	if (read_action(d, conversation, &lead) || read_tagged(d, &lead))
		words = conversation->calls_forbidden ? S("") : lead;
	else if (answers && (!lead.n || str_starts(without_markdown(lead), "Thought:")))
		words = answer;
	buf_add(&d->parts.at[place].text, words);
}
