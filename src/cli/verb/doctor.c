/* `crew doctor`: tries each thing that a turn needs, in order, and says how it went. */
#include "base/output.h"
#include "base/random.h"
#include "cli/features.h"
#include "cli/print.h"
#include "cli/setup.h"
#include "cli/verb/definition.h"
#include "engine/default_agent.h"
#include "model/catalog.h"
#include "model/model.h"
#include "tool/builtin.h"
#include "tool/rules/rules.h"
#include "tool/sandbox/sandbox.h"

#define HARMLESS_TOOL "get_working_folder"
#define CONNECT_TIMEOUT_S 30
#define LIST_TIMEOUT_S 5
#define MAX_LISTED 100

typedef struct {
	Arena *a;
	const Options *options;
	Run *run;
	bool failed;
} Doctor;

typedef struct {
	const char *topic;
	const char *advice; /* If it fails. */
} Step;

static const Step steps[] = {
	[STEP_PROXY] = { "proxy", "correct or unset the variable" },
	[STEP_DNS] = { "dns", "check the name and /etc/resolv.conf, or set HTTPS_PROXY" },
	[STEP_TCP] = { "tcp", "check that it is running, the port, and any firewall" },
	[STEP_TUNNEL] = { "tunnel", "ask who runs the proxy, or list the host in NO_PROXY" },
	[STEP_TLS] = { "tls", NULL }, /* Its faults carry their own advice. */
};

/* ---- The report ---- */

/* `advice` may be NULL. */
static void report(Arena *a, const char *verdict, const char *topic, Str text, const char *advice)
{
	Buf line = buf_new(a);
	buf_fmt(&line, "%-5s %-8s %.*s", verdict, topic, FMT(text));
	if (advice)
		buf_fmt(&line, "; %s", advice);
	print_line(a, standard_output, buf_str(&line));
}

static void report_ok(Arena *a, const char *topic, Str finding)
{
	report(a, "ok", topic, finding, NULL);
}

static void report_fault(Doctor *doctor, const char *topic, const Fault *f, const char *advice)
{
	if (f->kind == FAULT_INTERRUPTED)
		advice = NULL;
	report(doctor->a, "FAULT", topic, f->text, advice);
	doctor->failed = true;
}

/* ---- This machine ---- */

static void check_definition(Doctor *doctor, const Definition *definition)
{
	for (size_t i = 0; i < definition->problems.n; i++)
		report(doctor->a, "FAULT", "engine", definition->problems.at[i], NULL);
	if (definition->problems.n)
		doctor->failed = true;
	else
		report_ok(doctor->a, "engine", definition->summary);
}

static void check_doubts(Doctor *doctor, Options *o)
{
	for (size_t i = 0; i < o->doubts.n; i++) {
		const Doubt *doubt = &o->doubts.at[i];
		report(doctor->a, doubt->stops ? "FAULT" : "note", "options", doubt->text, NULL);
		doctor->failed |= doubt->stops;
	}
	o->doubts.n = 0;
}

/* A route names the flag that would have set a thing, wherever that really came from. */
static Str true_source(Arena *a, const Options *o, Str from)
{
	const Option *option = str_starts(from, "--") ? option_find(str_skip(from, 2)) : NULL;
	if (!option || option_origin(o, option) == FROM_PRESET)
		return from;
	return option_spelling(a, o, option);
}

static void list_options(Arena *a, const Options *o)
{
	if (o->profile.n)
		report_ok(a, "profile",
		          str_fmt(a, "%.*s in %.*s", FMT(o->profile), FMT(o->config)));
	Buf given = buf_new(a);
	for (const Option *option = option_table; option->name; option++)
		if (option_origin(o, option) != FROM_PRESET)
			buf_join(&given, ", ", option_describe(a, o, option));
	report_ok(a, "options", str_or(buf_str(&given), S("all are at their defaults")));
}

static bool show_route(Doctor *doctor, const Route *route, Url *url)
{
	Arena *a = doctor->a;
	const Fault *f = url_parse(a, route->url, url);
	if (f) {
		report_fault(doctor, "route", f, NULL);
		return false;
	}
	Str address = url_printable(a, url);
	Str url_from = true_source(a, doctor->options, route->url_from);
	Str model_from = true_source(a, doctor->options, route->model_from);
	Str key_from = true_source(a, doctor->options, str_or(route->key_from, S("nowhere")));
	report_ok(a, "route",
	          str_fmt(a, "%s at %.*s (from %.*s); model %.*s (from %.*s); key from %.*s",
	                  model_dialect_name(route), FMT(address), FMT(url_from), FMT(route->model),
	                  FMT(model_from), FMT(key_from)));
	return true;
}

static bool check_route(Doctor *doctor, Route *route, Url *url)
{
	const RouteOptions *options = &doctor->options->agents.route;
	const Fault *f = route_find(doctor->a, options, NULL, doctor->run->deadline, route);
	if (f)
		report_fault(doctor, "route", f, NULL);
	return !f && show_route(doctor, route, url);
}

/* Taking the lock of a new session proves the folder writable, and leaves nothing in it. */
static const Fault *open_new_session(Arena *a, const Store *store, Deadline deadline)
{
	Session session;
	const Fault *f = store_open(a, store, random_uuid(a), true, deadline, &session);
	store_close(&session);
	return f;
}

static void check_sessions(Doctor *doctor)
{
	Arena *a = doctor->a;
	Store store;
	const Fault *f = setup_store(a, doctor->options, &store);
	if (!f)
		f = open_new_session(a, &store, doctor->run->deadline);
	if (f)
		report_fault(doctor, "sessions", f, NULL);
	else if (doctor->options->save)
		report_ok(a, "sessions", str_fmt(a, "%.*s is writable", FMT(store.folder)));
	else
		report_ok(a, "sessions", S("nothing is saved (--no-save)"));
}

/* A machine may lack a sandbox or a shell and still serve, so those are only notes. */
static void check_sandbox(Arena *a)
{
	Str description;
	const Fault *f = sandbox_describe(a, &description);
	if (f)
		report(a, "note", "sandbox", f->text, NULL);
	else
		report_ok(a, "sandbox", description);
}

static const Fault *run_shell(Doctor *doctor, const char *command, ToolCall *call)
{
	Arena *a = doctor->a;
	JsonWriter w = json_writer(a);
	json_open_object(&w, NULL);
	json_put_c(&w, "command", command);
	json_close_object(&w);
	*call = (ToolCall){ .id = S("doctor"),
		            .name = S("run_shell"),
		            .arguments = json_written(&w) };

	ToolPolicy policy = doctor->options->agents.policy;
	TRY(rules_check_names(a, &policy));
	policy.allowed.n = policy.denied.n = 0; /* Rules and approval are for a model's calls. */
	policy.insists = false;
	policy.approve = NULL;
	Toolset shell = { 0 };
	TRY(builtin_add(a, doctor->run, &policy, &shell, call->name));
	return tools_run(a, doctor->run, &policy, &shell, call, 1, doctor->run->deadline);
}

static void check_tools(Doctor *doctor, Invocation *inv, bool has_route)
{
	Arena *a = doctor->a;
	ToolCall call = { 0 };
	TurnConfig turns;
	const Fault *f = has_route ? setup_answer(a, inv, false, &turns) : setup_agents(a, inv, "");
	if (!f)
		f = run_shell(doctor, "echo $0 runs commands", &call);
	if (f)
		report_fault(doctor, "tools", f, NULL);
	else if (call.failed)
		report(a, "note", "shell", str_trim(call.result),
		       "the file tools need none (--tools)");
	else
		report_ok(a, "shell", str_trim(call.result));
}

/* ---- The way to the model ---- */

static void on_step(ConnectionStep step, Str finding)
{
	Arena scratch = { 0 };
	report_ok(&scratch, steps[step].topic, finding);
	arena_free(&scratch);
}

static bool check_network(Doctor *doctor, const Route *route, const Url *url)
{
	Arena *a = doctor->a;
	Connection *connection = NEW(a, Connection, 1);
	HttpSettings settings = route->http;
	settings.on_step = on_step;
	Deadline deadline = deadline_in(SECONDS(CONNECT_TIMEOUT_S), doctor->run->deadline);
	const Fault *f = connection_open(a, connection, url, &settings, deadline);
	const Step *last = &steps[connection->step];
	if (f)
		report_fault(doctor, last->topic, f, last->advice);
	else if (!connection->proxy.variable)
		report_ok(a, "proxy", S("none is used"));
	connection_close(connection);
	return f == NULL;
}

static const Fault *ask_for_tool_call(Doctor *doctor, Route *route)
{
	Arena *a = doctor->a;
	Run *run = doctor->run;
	Meter meter = { 0 };
	ToolPolicy policy = { .timeout_ms = doctor->options->agents.policy.timeout_ms };
	Agent agent = {
		.budget = { .run = run,
		            .route = route,
		            .meter = &meter,
		            .deadline = run->deadline },
		.name = S("the model"),
		.policy = &policy,
		.max_iter = 2, /* One is needed, and to use them all up is a warning. */
	};
	prompt_add(a, &agent.system, "", default_agent_persona());
	TRY(builtin_add(a, run, &policy, &agent.tools, S(HARMLESS_TOOL)));
	Str request = S("Call " HARMLESS_TOOL " and tell me its result.");
	return agent_answer(a, &agent, message_of_text(a, ROLE_USER, request));
}

/* One real exchange proves the key, the model and tool calls together. */
static void check_model(Doctor *doctor, Route *route)
{
	Arena *a = doctor->a;
	size_t calls_before = doctor->run->tool_calls;
	const Fault *f = ask_for_tool_call(doctor, route);
	if (fault_is(f, FAULT_AUTH)) {
		report_fault(doctor, "key", f, "set a key that this route knows");
		return;
	}
	if (fault_is(f, FAULT_TLS)) { /* A server may judge our certificate only now. */
		report_fault(doctor, "tls", f, NULL);
		return;
	}
	if (f) {
		report_fault(doctor, "model", f, "check the base URL and the model's name");
		return;
	}
	report_ok(a, "key", route->key_from.n ? S("accepted") : S("none is needed"));
	report_ok(a, "model", str_fmt(a, "%.*s answers", FMT(route->model)));
	if (doctor->run->tool_calls > calls_before) {
		report_ok(a, "call", S("the model called " HARMLESS_TOOL " and read its result"));
	} else if (!str_is(doctor->options->tools, "none")) {
		f = fault(a, FAULT_TOOL, "the model did not call the tool as asked");
		report_fault(doctor, "call", f,
		             "try --tool-calls text, another model, or --tools none");
	}
}

static void list_models(Doctor *doctor, const Route *route)
{
	Arena *a = doctor->a;
	Deadline deadline = deadline_in(SECONDS(LIST_TIMEOUT_S), doctor->run->deadline);
	StrList names = catalog_models(a, route, deadline);
	if (!names.n) /* Many a route keeps no list. */
		return;
	size_t more = names.n - MIN(names.n, MAX_LISTED);
	names.n -= more;
	if (more)
		str_push(a, &names, str_fmt(a, "and %zu more", more));
	report_ok(a, "models", str_join(a, &names, ", "));
}

/* Who has named no model needs the list most. */
static void list_models_to_choose(Doctor *doctor)
{
	RouteOptions options = doctor->options->agents.route;
	Route route;
	if (route_names_a_model(&options))
		return;
	options.model = S("any");
	if (!route_find(doctor->a, &options, NULL, doctor->run->deadline, &route))
		list_models(doctor, &route);
}

/* Makes the options those of the definition in the file, if one is named. */
static const Fault *choose_options(Doctor *doctor, Invocation *inv)
{
	Arena *a = doctor->a;
	Options *o = inv->options;
	TRY(setup_count_words(a, o, 1, "options, or the file that crew engine printed"));
	if (!o->words.n)
		return NULL;
	Definition definition;
	TRY(definition_adopt(a, o->words.at[0], inv->run.deadline, o, &definition));
	check_definition(doctor, &definition);
	return NULL;
}

const Fault *doctor_main(Arena *a, Invocation *inv)
{
	Options *o = inv->options;
	Doctor doctor = { .a = a, .options = o, .run = &inv->run };
	TRY(choose_options(&doctor, inv));
	TRY(setup_settings(a, o));
	if (!o->verbose)
		run_observe(a, &inv->run, print_warnings, NULL);

	Route *route = NEW(a, Route, 1);
	Url url;
	list_options(a, o);
	check_doubts(&doctor, o);
	bool has_route = check_route(&doctor, route, &url);
	if (!has_route)
		list_models_to_choose(&doctor);
	check_sessions(&doctor);
	check_sandbox(a);
	check_tools(&doctor, inv, has_route);
	while (has_route) {
		Route *fallback = route->fallback;
		route->fallback = NULL; /* Each must answer for itself. */
		bool connected = check_network(&doctor, route, &url);
		if (connected) {
			check_model(&doctor, route);
			list_models(&doctor, route);
		}
		route = fallback;
		has_route = route && show_route(&doctor, route, &url);
	}
	if (doctor.failed)
		inv->status = 1;
	return NULL;
}
