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

static void add_argument(Buf *out, Str argument)
{
	JsonWriter w = { .out.a = out->a };
	json_put_str(&w, NULL, argument);
	buf_join(out, ",", buf_str(&w.out));
}

static void add_pair(Buf *out, const Option *option, Str value)
{
	Str name, file;
	if (option->type == OPTION_PATH || option->type == OPTION_PATHS)
		value = path_absolute(out->a, value);
	if (str_is(S("input"), option->name) && str_cut(value, "=@", &name, &file) &&
	    !str_has(name, "=") && !str_starts(file, "@")) {
		file = path_absolute(out->a, file);
		value = str_fmt(out->a, "%.*s=@%.*s", FMT(name), FMT(file));
	}
	add_argument(out, option_flag(out->a, option));
	add_argument(out, value);
}

static void add_option(Buf *out, const Option *option)
{
	const StrList *list = option->value;
	const int64_t *number = option->value;
	if (option->type == OPTION_SWITCH)
		add_argument(out, option_flag(out->a, option));
	else if (option->type == OPTION_COUNT)
		add_pair(out, option, str_fmt(out->a, "%lld", (long long)*number));
	else if (option->type == OPTION_SECONDS)
		add_pair(out, option, str_thousandths(out->a, *number));
	else if (option->type != OPTION_TEXTS && option->type != OPTION_PATHS)
		add_pair(out, option, *(const Str *)option->value);
	else
		for (size_t i = 0; i < list->n; i++)
			add_pair(out, option, list->at[i]);
}

/* As JSON strings with commas between. The dialect must reach the turn, however it was given. */
static const char *arguments_of(Arena *a, const Options *o, Str sessions)
{
	Buf out = buf_new(a);
	for (const Option *option = option_table; option->name; option++)
		if ((option->value == &o->api ? o->api.n > 0 : option->from == FROM_FLAG) &&
		    option->value != &o->sessions && option->value != &o->exit_zero)
			add_option(&out, option);
	add_argument(&out, S("--sessions"));
	add_argument(&out, path_absolute(a, sessions));
	buf_fmt(&out, ",\"--exit-zero\",\"--\"");
	return out.p;
}

static const char *quoted(Arena *a, Str text)
{
	Buf out = buf_new(a);
	add_argument(&out, text);
	return str_z(a, buf_str(&out));
}

/* The host would meet these faults on every turn, so they are told now. */
static const Fault *check(Arena *a, Options *o)
{
	Outfit *outfit = NEW(a, Outfit, 1);
	const Tuning *tuning = &outfit->route.tuning;
	TRY(setup_count_words(a, o, 0, "options only"));
	TRY(setup_workplace(a, o, outfit));
	for (size_t i = 0; i < tuning->headers.n; i++)
		if (route_header_is_secret(tuning->headers.at[i].name))
			return fault(
				a, FAULT_USAGE,
				"the header %.*s would put a key in the definition: set CREW_HEADER for the host instead",
				FMT(tuning->headers.at[i].name));
	return NULL;
}

const Fault *engine_main(Arena *a, Options *o, Outcome *outcome)
{
	Store store;
	TRY(check(a, o));
	TRY(store_find(a, o->sessions, false, &store));
	const char *arguments = arguments_of(a, o, store.folder);
	const char *vendor = str_is(o->api, "anthropic") ? "ANTHROPIC" : "OPENAI";
	Str definition = str_fmt(
		a,
		"{\"type\":\"process\",\"file\":%s,\"nativeSession\":true,"
		"\"argsNew\":[%s,\"\",\"{message}\"],"
		"\"argsResume\":[%s,\"{sessionId}\",\"{message}\"],"
		"\"replyField\":\"result\",\"sessionIdField\":\"session_id\",\"approve\":false,"
		"\"workdir\":%s,\"proxy\":{\"shape\":%s,\"baseUrlEnv\":\"%s_BASE_URL\","
		"\"keyEnv\":\"%s_API_KEY\",\"modelEnv\":\"%s_MODEL\",\"model\":%s}}",
		quoted(a, own_path(a)), arguments, arguments, quoted(a, path_absolute(a, S("."))),
		quoted(a, str_or(o->api, S("openai"))), vendor, vendor, vendor,
		quoted(a, str_or(o->model, S("<route>|<provider model>"))));
	outcome->result = json_pretty(a, json_try(a, definition));
	return NULL;
}
