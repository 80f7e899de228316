/* `crew engine`: the definition that makes a host start this binary once per message. */
#include <limits.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/file.h"
#include "base/secret.h"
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

static Str flag(Arena *a, const Option *option, bool negated)
{
	return str_fmt(a, "--%s%s", negated ? "no-" : "", option->name);
}

static void put_pair(JsonWriter *w, const Option *option, Str value)
{
	Arena *a = w->out.a;
	Str name, file;
	if (option->type == OPTION_PATH || option->type == OPTION_PATHS)
		value = path_absolute(a, value);
	if (str_is(str_c(option->name), "input") && str_cut(value, "=", &name, &file) &&
	    str_eat(&file, "@") && !str_starts(file, "@")) {
		file = path_absolute(a, file);
		value = str_fmt(a, "%.*s=@%.*s", FMT(name), FMT(file));
	}
	json_put_str(w, NULL, flag(a, option, false));
	json_put_str(w, NULL, value);
}

static void put_option(JsonWriter *w, const Options *o, const Option *option)
{
	Arena *a = w->out.a;
	const void *value = option_value(o, option);
	const StrList *list = value;
	switch ((OptionType)option->type) {
	case OPTION_SWITCH:
		json_put_str(w, NULL, flag(a, option, !*(const bool *)value));
		break;
	case OPTION_COUNT:
		put_pair(w, option, str_fmt(a, "%lld", (long long)*(const int64_t *)value));
		break;
	case OPTION_SECONDS:
		put_pair(w, option, str_thousandths(a, *(const int64_t *)value));
		break;
	case OPTION_TEXTS:
	case OPTION_PATHS:
		for (size_t i = 0; i < list->n; i++)
			put_pair(w, option, list->at[i]);
		break;
	case OPTION_TEXT:
	case OPTION_PATH:
	case OPTION_CHOICE:
		put_pair(w, option, *(const Str *)value);
		break;
	}
}

static void put_arguments(JsonWriter *w, const char *key, const Options *o, Str sessions,
                          const char *session)
{
	json_open(w, key, '[');
	for (const Option *option = option_table; option->name; option++)
		if (o->from[option - option_table] == FROM_FLAG &&
		    !str_among(str_c(option->name), "sessions exit-zero"))
			put_option(w, o, option);
	const char *const rest[] = { "--sessions",  str_z(w->out.a, sessions),
		                     "--exit-zero", "--",
		                     session,       "{message}" };
	for (size_t i = 0; i < COUNT(rest); i++)
		json_put_c(w, NULL, rest[i]);
	json_close(w, ']');
}

static void put_proxy(JsonWriter *w, const Options *o)
{
	Arena *a = w->out.a;
	const char *prefix = str_is(o->api, "anthropic") ? "ANTHROPIC" : "OPENAI";
	json_open(w, "proxy", '{');
	json_put_str(w, "shape", str_or(o->api, S("openai")));
	json_put_str(w, "baseUrlEnv", str_fmt(a, "%s_BASE_URL", prefix));
	json_put_str(w, "keyEnv", str_fmt(a, "%s_API_KEY", prefix));
	json_put_str(w, "modelEnv", str_fmt(a, "%s_MODEL", prefix));
	json_put_str(w, "model", str_or(o->model, S("<route>|<provider model>")));
	json_close(w, '}');
}

/* The host would meet these faults on every turn, so they are told now. */
static const Fault *check(Arena *a, Options *o)
{
	RouteOptions route;
	Workplace place;
	if (o->words.n)
		return fault(a, FAULT_USAGE, "crew engine takes options only");
	TRY(setup_route(a, o, &route));
	TRY(setup_workplace(a, o, route.http, &place));
	for (size_t i = 0; i < route.tuning.headers.n; i++)
		if (route_header_is_secret(route.tuning.headers.at[i].name))
			return fault(
				a, FAULT_USAGE,
				"the header %.*s would put a key in the definition: set CREW_HEADER for the host instead",
				FMT(route.tuning.headers.at[i].name));
	return NULL;
}

const Fault *engine_main(Arena *a, Options *o, Outcome *outcome)
{
	Store store;
	TRY(check(a, o));
	TRY(store_find(a, o->sessions, false, &store));
	Str sessions = path_absolute(a, store.folder);
	/* The dialect must reach the turn, even if it was given by its variable. */
	for (const Option *option = option_table; option->name; option++)
		if (o->api.n && option_value(o, option) == &o->api)
			o->from[option - option_table] = FROM_FLAG;
	JsonWriter w = { .out.a = a };
	json_open(&w, NULL, '{');
	json_put_c(&w, "type", "process");
	json_put_str(&w, "file", own_path(a));
	json_put_bool(&w, "nativeSession", true);
	put_arguments(&w, "argsNew", o, sessions, "");
	put_arguments(&w, "argsResume", o, sessions, "{sessionId}");
	json_put_c(&w, "replyField", "result");
	json_put_c(&w, "sessionIdField", "session_id");
	json_put_bool(&w, "approve", false);
	json_put_str(&w, "workdir", path_absolute(a, S(".")));
	put_proxy(&w, o);
	json_close(&w, '}');
	outcome->result = secret_scrub(a, json_pretty(a, json_try(a, buf_str(&w.out))));
	return NULL;
}
