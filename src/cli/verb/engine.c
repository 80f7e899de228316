/* `crew engine`: the definition that makes a host start this binary once per message. */
#include <limits.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/file.h"

#include "cli/setup.h"
#include "cli/verb/verbs.h"

static Str own_path(Arena *a)
{
	char *path = arena_bytes(a, PATH_MAX);
	ssize_t n = readlink("/proc/self/exe", path, PATH_MAX);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return n > 0 ? (Str){ path, (size_t)n }
	             : path_absolute(a, str_c((const char *)getauxval(AT_EXECFN)));
}

static void put_pair(JsonWriter *w, const Option *option, Str value)
{
	Arena *a = w->out.a;
	Str name, file;
	if (option->type == OPTION_PATH || option->type == OPTION_PATHS)
		value = path_absolute(a, value);
	if (str_is(S("input"), option->name) && str_cut(value, "=@", &name, &file) &&
	    !str_has(name, "=") && !str_starts(file, "@"))
		value = str_fmt(a, "%.*s=@%s", FMT(name), path_z(a, path_absolute(a, file)));
	json_add(w, "%s,%s", option_flag(a, option), value);
}

static void put_option(JsonWriter *w, const Option *option)
{
	Arena *a = w->out.a;
	const StrList *list = option->value;
	const int64_t *number = option->value;
	if (option->type == OPTION_SWITCH)
		json_add(w, "%s", option_flag(a, option));
	else if (option->type == OPTION_COUNT)
		json_add(w, "%s,'%d'", option_flag(a, option), *number);
	else if (option->type == OPTION_SECONDS)
		put_pair(w, option, str_thousandths(a, *number));
	else if (option->type != OPTION_TEXTS && option->type != OPTION_PATHS)
		put_pair(w, option, *(const Str *)option->value);
	else
		for (size_t i = 0; i < list->n; i++)
			put_pair(w, option, list->at[i]);
}

/* The dialect must reach the turn, however it was given. */
static void put_arguments(JsonWriter *w, const Options *o, const Store *store, const char *session)
{
	const Str *api = &o->agents.route.api;
	for (const Option *option = option_table; option->name; option++)
		if ((option->value == api ? api->n > 0 : option->from == FROM_FLAG) &&
		    option->value != &o->sessions && option->value != &o->exit_zero)
			put_option(w, option);
	json_add(w, "'--sessions',%s,'--exit-zero','--',%z,'{message}']",
	         path_absolute(w->out.a, store->folder), session);
}

static void put_proxy(JsonWriter *w, const RouteOptions *route)
{
	Str vendor = str_c(str_is(route->api, "anthropic") ? "ANTHROPIC" : "OPENAI");
	json_add(w, "'proxy':{'shape':%s", str_or(route->api, S("openai")));
	json_add(w, "'baseUrlEnv':'%j_BASE_URL','keyEnv':'%j_API_KEY','modelEnv':'%j_MODEL'",
	         vendor, vendor, vendor);
	json_add(w, "'model':%s}", str_or(route->model, S("<route>|<provider model>")));
}

static bool would_hold_a_key(const RouteOptions *route)
{
	Str before, rest;
	str_cut(route->base_url, "//", &before, &rest);
	bool holds = str_has(str_take_until(&rest, "/"), "@");
	for (size_t i = 0; i < route->tuning.headers.n; i++)
		holds |= route_header_is_secret(route->tuning.headers.at[i].name);
	return holds;
}

const Fault *engine_main(Arena *a, Options *o, Outcome *outcome)
{
	Store store;
	JsonWriter w = json_writer(a);
	TRY(setup_count_words(a, o, 0, "options only"));
	TRY(setup_settings(a, o)); /* The host would meet its faults on every turn. */
	if (would_hold_a_key(&o->agents.route))
		return fault(a, FAULT_USAGE,
		             "the definition would hold a key: give the host CREW_HEADER or "
		             "CREW_BASE_URL instead");
	TRY(store_find(a, o->sessions, false, &store));
	json_add(&w, "{'type':'process','file':%s,'nativeSession':true,'argsNew':[", own_path(a));
	put_arguments(&w, o, &store, "");
	json_add(&w, "'argsResume':[");
	put_arguments(&w, o, &store, "{sessionId}");
	json_add(&w,
	         "'replyField':'result','sessionIdField':'session_id','approve':false,'workdir':%s",
	         path_absolute(a, S(".")));
	put_proxy(&w, &o->agents.route);
	json_add(&w, "}");
	outcome->result = json_pretty(a, json_try(a, json_written(&w)));
	return NULL;
}
