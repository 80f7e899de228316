#include "tool/mcp/mcp_config.h"

#include "base/env.h"
#include "base/secret.h"

typedef struct {
	Arena *a;
	Source source;
	bool trusted;
} Reader;

static const Fault *complain(const Reader *r, const Json *value, const char *what)
{
	return fault_at(r->a, r->source, value->at, "%.*s%s%s", FMT(value->key),
	                value->key.n ? ": " : "", what);
}

/* Only endings count: hiding the values of TOKEN_URL and KEYBOARD would spoil results. */
static void hide_if_credential(Str name, Str value)
{
	Str endings = S("key token secret password authorization auth cookie _pat"), scheme;
	for (Str ending; str_next(&endings, ' ', &ending);)
		if (str_eq_nocase(str_skip(name, name.n - ending.n), ending)) {
			if (str_has_nocase(name, "auth") && str_has(value, " "))
				str_cut(value, " ", &scheme, &value);
			secret_add(str_trim(value));
		}
}

/* A string, number or truth value as text, with ${NAME} and ${NAME:-default} filled in. */
static const Fault *expand(const Reader *r, const Json *value, Str *text)
{
	if (value->kind == JSON_NULL || value->kind > JSON_STRING)
		return complain(r, value, "expected a string");
	Str rest = json_plain(r->a, value), plain, name;
	Buf out = { .a = r->a };
	while (str_cut(rest, "${", &plain, &rest)) {
		Str otherwise;
		if (!str_cut(rest, "}", &name, &rest))
			return complain(r, value, "${ has no closing }");
		bool optional = str_cut(name, ":-", &name, &otherwise);
		str_eat(&name, "env:");
		Str found = env_value(name);
		bool withheld = !r->trusted && env_holds_hidden(found);
		if (withheld || (!found.n && !optional))
			return fault_at(r->a, r->source, value->at, "the variable %.*s %s",
			                FMT(name),
			                withheld ? "holds a key that a project may not pass on"
			                         : "is not set");
		hide_if_credential(name, found);
		buf_add(&out, plain);
		buf_add(&out, str_or(found, otherwise));
	}
	buf_add(&out, plain);
	*text = buf_str(&out);
	return NULL;
}

static const Fault *read_text(const Reader *r, const Json *value, Str *text)
{
	return json_present(value) ? expand(r, value, text) : NULL;
}

static const Fault *expect(const Reader *r, const Json *value, JsonKind kind)
{
	if (!json_present(value) || value->kind == kind)
		return NULL;
	return complain(r, value, kind == JSON_ARRAY ? "expected a list" : "expected an object");
}

static const Fault *read_pairs(const Reader *r, const Json *object, HttpHeaders *pairs)
{
	TRY(expect(r, object, JSON_OBJECT));
	JSON_EACH (member, object) {
		HttpHeader pair = { str_copy(r->a, member->key) };
		TRY(expand(r, member, &pair.value));
		hide_if_credential(pair.name, pair.value);
		PUSH(r->a, pairs, pair);
	}
	return NULL;
}

static const Fault *read_program(const Reader *r, const Json *entry, ChildSpec *program)
{
	Str word = S("");
	HttpHeaders variables = { 0 };
	program->feed = program->split = true;
	TRY(read_text(r, json_get(entry, "command"), &word));
	if (!word.n)
		return complain(r, entry, "a server needs a \"command\" or a \"url\"");
	PUSH(r->a, &program->argv, word);
	TRY(expect(r, json_get(entry, "args"), JSON_ARRAY));
	JSON_EACH (argument, json_get(entry, "args")) {
		TRY(expand(r, argument, &word));
		PUSH(r->a, &program->argv, word);
	}
	TRY(read_pairs(r, json_get(entry, "env"), &variables));
	for (size_t i = 0; i < variables.n; i++)
		PUSH(r->a, &program->env,
		     str_fmt(r->a, "%.*s=%.*s", FMT(variables.at[i].name),
		             FMT(variables.at[i].value)));
	return read_text(r, json_get(entry, "cwd"), &program->folder);
}

/* Clients spell some keys differently, and people copy entries between them. */
static const Json *any_of(const Json *entry, const char *spellings)
{
	JSON_EACH (member, entry)
		if (str_among(member->key, spellings) && json_present(member))
			return member;
	return NULL;
}

const Json *mcp_config_allowed(const Json *entry)
{
	const Json *filter = json_get(entry, "tool_filter");
	const Json *names = json_get(filter, "allowed_tool_names");
	/* To CrewAI an empty list means no restriction. */
	if (json_present(names) && (names->count || names->kind != JSON_ARRAY))
		return names;
	return any_of(entry, "allowedTools includeTools");
}

const Json *mcp_config_blocked(const Json *entry)
{
	const Json *names = json_get(json_get(entry, "tool_filter"), "blocked_tool_names");
	return json_present(names) ? names
	                           : any_of(entry, "blockedTools excludeTools disabledTools");
}

const Fault *mcp_config_read(Arena *a, Source source, const Json *entry, McpConfig *config)
{
	const Reader *r = &(Reader){ a, source, config->trusted };
	const Json *type = any_of(entry, "type transport"), *protocol = json_get(entry, "protocol");
	const Json *filter = json_get(entry, "tool_filter");
	config->stateless = str_is(json_str(protocol), "2026-07-28");
	TRY(expect(r, entry, JSON_OBJECT));
	if (protocol && !config->stateless)
		return complain(r, protocol,
		                "only \"2026-07-28\" can be set; the rest are negotiated");
	if (json_is(json_get(entry, "streamable"), JSON_FALSE) ||
	    (type &&
	     !str_among(type->text, "stdio http streamable-http streamable_http streamableHttp")))
		return complain(r, type ? type : entry,
		                "only stdio and streamable HTTP are supported; a server's /sse "
		                "address often has a twin at /mcp");
	if (json_present(filter) && !str_is(json_text(filter, "type"), "static"))
		return complain(r, filter, "only the type \"static\" is supported");
	TRY(expect(r, mcp_config_allowed(entry), JSON_ARRAY));
	TRY(expect(r, mcp_config_blocked(entry), JSON_ARRAY));
	TRY(read_text(r, any_of(entry, "url serverUrl httpUrl"), &config->url));
	if (!config->url.n)
		return read_program(r, entry, &config->program);
	if (any_of(entry, "command"))
		return complain(r, entry, "give a \"command\" or a \"url\", not both");
	return read_pairs(r, json_get(entry, "headers"), &config->headers);
}
