#include "model/dialect.h"

#include "model/prose.h"

bool request_may_set(const Request *r, const char *field)
{
	return !json_get(r->route->tuning.extra, field);
}

Str request_system(const Request *r)
{
	return r->quirks & NO_SYSTEM ? S("") : r->talk->system;
}

Str request_effort(const Request *r)
{
	if (r->quirks & NO_EFFORT)
		return S("");
	return r->quirks & EFFORT_NONE ? S("none") : r->route->tuning.effort;
}

int64_t request_max_tokens(const Request *r, int64_t otherwise)
{
	int64_t most = r->route->tuning.max_tokens ? r->route->tuning.max_tokens : otherwise;
	return r->quirks & FEWER_TOKENS ? MIN(most, 4096) : most;
}

void request_message(Request *r, const char *role, Str text)
{
	json_open(&r->w, NULL, '{');
	json_put_c(&r->w, "role", role);
	json_put_str(&r->w, "content", text);
	json_close(&r->w, '}');
}

/* Strict routes want turns that alternate and are not blank; an edited transcript may not oblige.
 */
static void take_turn(Request *r, size_t *turns, Message message)
{
	if (*turns % 2 != message.assistant)
		take_turn(r, turns, (Message){ .assistant = !message.assistant });
	Str text = message.text;
	if (!str_trim(text).n)
		text = message.assistant ? S("(no reply)") : S("(no message)");
	if (!*turns && r->quirks & NO_SYSTEM && r->talk->system.n) {
		Buf both = { .a = r->w.out.a };
		buf_add(&both, r->talk->system);
		buf_join(&both, "\n\n", text);
		text = buf_str(&both);
	}
	request_message(r, message.assistant ? "assistant" : "user", text);
	++*turns;
}

void request_opening(Request *r)
{
	size_t turns = 0;
	if (r->talk->preface.n) {
		take_turn(r, &turns, (Message){ r->talk->preface });
		take_turn(r, &turns, (Message){ S("Understood."), .assistant = true });
	}
	for (size_t i = 0; i < r->talk->history.n; i++)
		take_turn(r, &turns, r->talk->history.at[i]);
	take_turn(r, &turns, (Message){ r->talk->prompt });
}

bool request_offers_tools(const Request *r)
{
	return r->talk->tools.n && !(r->talk->calls_forbidden && r->quirks & NO_TOOL_CHOICE);
}

void request_describe_tool(Request *r, const Offer *tool, const char *schema_field)
{
	json_put_c(&r->w, "name", tool->name);
	if (*tool->description)
		json_put_c(&r->w, "description", tool->description);
	json_put_raw(&r->w, schema_field, str_c(tool->parameters));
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
	json_open(&r.w, NULL, '{');
	json_put_str(&r.w, "model", route->model);
	json_put_bool(&r.w, "stream", quirks & STREAM);
	if (route->tuning.temperature.n && !(quirks & NO_SAMPLING) &&
	    request_may_set(&r, "temperature"))
		json_put_raw(&r.w, "temperature", route->tuning.temperature);
	route->dialect->write(&r);
	write_extra(&r);
	json_close(&r.w, '}');
	return buf_str(&r.w.out);
}
