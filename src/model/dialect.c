#include "model/dialect.h"

#include "model/prompt.h"
#include "model/text_calls.h"

void request_text(Request *r, const char *field, const char *pattern, Str text)
{
	if (!text.n || json_get(r->route->tuning.extra, field))
		return;
	json_key(&r->w, str_c(field));
	json_add(&r->w, pattern, text);
}

void request_field(Request *r, const char *field, const char *pattern)
{
	request_text(r, field, pattern, str_c(pattern));
}

void request_limit(Request *r, const char *field, int64_t otherwise)
{
	int64_t most = r->route->tuning.max_tokens ? r->route->tuning.max_tokens : otherwise;
	most = r->quirks & FEWER_TOKENS ? MIN(most, 4096) : most;
	if (most)
		request_text(r, field, "%j", str_fmt(r->w.out.a, "%lld", (long long)most));
}

void request_effort(Request *r, const char *field, const char *pattern)
{
	if (!(r->quirks & NO_EFFORT))
		request_text(r, field, pattern,
		             r->quirks & EFFORT_NONE ? S("none") : r->route->tuning.effort);
}

void request_tools(Request *r, const char *each, const char *none)
{
	const Conversation *conversation = r->conversation;
	if (!conversation->tools.n || (conversation->calls_forbidden && r->quirks & NO_TOOL_CHOICE))
		return;
	json_add(&r->w, "'tools':[");
	for (const ToolSchema *tool = conversation->tools.at;
	     tool < conversation->tools.at + conversation->tools.n; tool++)
		json_add(&r->w, each, tool->name,
		         *tool->description ? tool->description : tool->name,
		         str_c(tool->parameters));
	json_add(&r->w, "]");
	if (conversation->calls_forbidden)
		request_field(r, "tool_choice", none);
}

Str request_system(const Request *r)
{
	return r->quirks & NO_SYSTEM ? S("") : r->conversation->system;
}

void request_message(Request *r, const char *role, Str text)
{
	json_add(&r->w, "{'role':%z,'content':%s}", role, text);
}

/* Strict routes want turns that alternate and are not blank, unlike an edited transcript's. */
static void write_turn(Request *r, size_t *turns, Role role, Str text)
{
	Role due = *turns % 2 ? ROLE_ASSISTANT : ROLE_USER;
	if (role != due)
		write_turn(r, turns, due, S(""));
	if (!str_trim(text).n)
		text = role == ROLE_ASSISTANT ? S("(no reply)") : S("(no message)");
	if (!*turns && r->quirks & NO_SYSTEM) {
		Prompt both = { 0 };
		prompt_add(r->w.out.a, &both, "", r->conversation->system);
		prompt_add(r->w.out.a, &both, "", text);
		text = prompt_text(r->w.out.a, &both);
	}
	request_message(r, role_name(role), text);
	++*turns;
}

static void write_message(Request *r, size_t *turns, Message message)
{
	write_turn(r, turns, message.role, message_text(r->w.out.a, message));
}

void request_conversation(Request *r, void (*write_round)(Request *r, const Round *round))
{
	size_t turns = 0;
	if (r->conversation->preface.n) {
		write_turn(r, &turns, ROLE_USER, r->conversation->preface);
		write_turn(r, &turns, ROLE_ASSISTANT, S("Understood."));
	}
	for (size_t i = 0; i < r->conversation->history.n; i++)
		write_message(r, &turns, r->conversation->history.at[i]);
	write_message(r, &turns, r->conversation->prompt);
	for (size_t i = 0; i < r->conversation->rounds.n; i++)
		write_round(r, &r->conversation->rounds.at[i]);
	json_add(&r->w, "]");
}

void request_results(Request *r, const Round *round, const char *each)
{
	EACH_PART (part, &round->reply)
		if (part->kind == PART_CALL)
			json_add(&r->w, each, part->id, part->result);
	if (round->follow_up.n)
		request_message(r, "user", round->follow_up);
}

/* Growing a large buffer step by step costs more than all the rest of the writing. */
static size_t likely_size(const Conversation *conversation)
{
	size_t size = 2 * KIB + conversation->system.n + message_size(conversation->prompt);
	for (size_t i = 0; i < conversation->history.n; i++)
		size += message_size(conversation->history.at[i]) + 40;
	return size;
}

static void write_extra(Request *r)
{
	static const char sampling[] =
		"temperature top_p top_k stop seed presence_penalty frequency_penalty";
	JSON_EACH (field, r->route->tuning.extra) {
		if (!json_present(field) || str_among(field->key, ROUTE_OWN_FIELDS) ||
		    (r->quirks & NO_SAMPLING && str_among(field->key, sampling)))
			continue;
		json_key(&r->w, field->key);
		json_put(&r->w, NULL, field);
	}
}

Str request_body(Arena *a, const Route *route, const Conversation *conversation, unsigned quirks)
{
	Request r = { { .out.a = a },
		      route,
		      quirks & TEXT_TOOLS ? text_calls_rewrite(a, conversation) : conversation,
		      quirks };
	buf_reserve(&r.w.out, likely_size(conversation));
	json_add(&r.w, "{'model':%s", route->model);
	json_put_bool(&r.w, "stream", quirks & STREAM);
	if (!(quirks & NO_SAMPLING))
		request_text(&r, "temperature", "%j", route->tuning.temperature);
	route->dialect->write(&r);
	write_extra(&r);
	json_add(&r.w, "}");
	return buf_str(&r.w.out);
}
