#include "model/dialect.h"

#include "model/prose.h"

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
	const Conversation *talk = r->talk;
	if (!talk->tools.n || (talk->calls_forbidden && r->quirks & NO_TOOL_CHOICE))
		return;
	json_add(&r->w, "'tools':[");
	for (const Offer *tool = talk->tools.at; tool < talk->tools.at + talk->tools.n; tool++)
		json_add(&r->w, each, tool->name,
		         *tool->description ? tool->description : tool->name,
		         str_c(tool->parameters));
	json_add(&r->w, "]");
	if (talk->calls_forbidden)
		request_field(r, "tool_choice", none);
}

Str request_system(const Request *r)
{
	return r->quirks & NO_SYSTEM ? S("") : r->talk->system;
}

void request_message(Request *r, const char *role, Str text)
{
	json_add(&r->w, "{'role':%z,'content':%s}", role, text);
}

/* Strict routes want turns that alternate and are not blank, unlike an edited transcript's. */
static void take_turn(Request *r, size_t *turns, Message message)
{
	if (*turns % 2 != message.assistant)
		take_turn(r, turns, (Message){ .assistant = !message.assistant });
	Str text = message.text;
	if (!str_trim(text).n)
		text = message.assistant ? S("(no reply)") : S("(no message)");
	if (!*turns && r->quirks & NO_SYSTEM && r->talk->system.n) {
		Buf both = buf_new(r->w.out.a);
		buf_add(&both, r->talk->system);
		buf_join(&both, "\n\n", text);
		text = buf_str(&both);
	}
	request_message(r, message.assistant ? "assistant" : "user", text);
	++*turns;
}

void request_conversation(Request *r, void (*write_round)(Request *r, const Round *round))
{
	size_t turns = 0;
	if (r->talk->preface.n) {
		take_turn(r, &turns, (Message){ r->talk->preface });
		take_turn(r, &turns, (Message){ S("Understood."), .assistant = true });
	}
	for (size_t i = 0; i < r->talk->history.n; i++)
		take_turn(r, &turns, r->talk->history.at[i]);
	take_turn(r, &turns, (Message){ r->talk->prompt });
	for (size_t i = 0; i < r->talk->rounds.n; i++)
		write_round(r, &r->talk->rounds.at[i]);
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
static size_t likely_size(const Conversation *talk)
{
	size_t size = 2 * KIB + talk->system.n + talk->prompt.n;
	for (size_t i = 0; i < talk->history.n; i++)
		size += talk->history.at[i].text.n + 40;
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

Str request_body(Arena *a, const Route *route, const Conversation *talk, unsigned quirks)
{
	Request r = {
		{ .out.a = a }, route, quirks & TEXT_TOOLS ? prose_recast(a, talk) : talk, quirks
	};
	buf_reserve(&r.w.out, likely_size(talk));
	json_add(&r.w, "{'model':%s", route->model);
	json_put_bool(&r.w, "stream", quirks & STREAM);
	if (!(quirks & NO_SAMPLING))
		request_text(&r, "temperature", "%j", route->tuning.temperature);
	route->dialect->write(&r);
	write_extra(&r);
	json_add(&r.w, "}");
	return buf_str(&r.w.out);
}
