/* `crew doctor`: tries each thing that a turn needs, in order, and says how it went. */

#include "base/random.h"

#include "base/output.h"
#include "cli/features.h"
#include "cli/print.h"
#include "cli/setup.h"
#include "engine/default_agent.h"
#include "model/model.h"
#include "tool/builtin.h"
#include "tool/sandbox/sandbox.h"

#define HARMLESS_TOOL "get_working_folder"

/* One for the process, since a connection reports its steps with no context. */
static struct {
	Arena *a;
	const Options *o;
	Run *run;
	Deadline deadline;
	bool failed;
} visit;

/* A fault of TLS carries its own advice. */
static const struct {
	char name[8];
	const char *advice;
} steps[] = {
	[STEP_PROXY] = { "proxy", "; correct or unset the variable" },
	[STEP_DNS] = { "dns", "; check the name and /etc/resolv.conf, or set HTTPS_PROXY" },
	[STEP_TCP] = { "tcp", "; check that it is running, the port, and any firewall" },
	[STEP_TUNNEL] = { "tunnel", "; ask who runs the proxy, or list the host in NO_PROXY" },
	[STEP_TLS] = { "tls", "" },
};

static void tell(const char *verdict, const char *topic, Str text, const char *advice)
{
	Str line = str_fmt(visit.a, "%-5s %-8s %.*s%s", verdict, topic, FMT(text), advice);
	print_line(visit.a, standard_output, line);
}

static void ok(const char *topic, Str finding)
{
	tell("ok", topic, finding, "");
}

/* Tells the fault, if there is one. */
static bool fails(const char *topic, const Fault *f, const char *advice)
{
	if (f)
		tell("FAULT", topic, f->text, f->kind == FAULT_INTERRUPTED ? "" : advice);
	visit.failed |= f != NULL;
	return f;
}

/* Names alone: a value may be a key. */
static void list_options(Arena *a)
{
	Buf given = buf_new(a);
	for (const Option *option = option_table; option->name; option++)
		if (option_origin(visit.o, option) != FROM_PRESET)
			buf_join(&given, ", ", option_spelling(a, visit.o, option));
	ok("options", str_or(buf_str(&given), S("all are at their defaults")));
}

static const Fault *check_route(Arena *a, const RouteOptions *options, Route *route, Url *url)
{
	TRY(route_find(a, options, NULL, visit.deadline, route));
	TRY(url_parse(a, route->url, url));
	Buf finding = buf_new(a);
	buf_fmt(&finding, "%s at ", model_dialect_name(route));
	buf_add(&finding, url_printable(a, url));
	buf_join(&finding, " (from ", route->url_from);
	buf_join(&finding, "); model ", route->model);
	buf_join(&finding, " (from ", route->model_from);
	buf_join(&finding, "); key from ", str_or(route->key_from, S("nowhere")));
	ok("route", buf_str(&finding));
	return NULL;
}

static const Fault *check_sessions(Arena *a, const Options *o)
{
	Store store;
	Session session;
	TRY(setup_store(a, o, &store));
	const Fault *f = store_open(a, &store, random_uuid(a), true, visit.deadline, &session);
	store_close(&session);
	if (!f)
		ok("sessions",
		   str_fmt(a, o->save ? "%.*s is writable" : "nothing is saved (--no-save)",
		           FMT(store.folder)));
	return f;
}

/* A machine may lack a sandbox or a shell and still serve, so those are only notes. */
static void check_sandbox(Arena *a)
{
	Str words;
	const Fault *f = sandbox_describe(a, &words);
	tell(f ? "note" : "ok", "sandbox", f ? f->text : words, "");
}

static const Fault *check_tools(Arena *a, Invocation *inv)
{
	const Options *o = inv->options;
	const ToolPolicy *policy = &o->agents.policy;
	Toolset shell = { 0 };
	ToolCall call = { S("doctor"), S("run_shell"),
		          S("{\"command\":\"echo $0 runs commands\"}") };
	TRY(setup_agents(a, inv, ""));
	TRY(builtin_add(a, visit.run, policy, &shell, call.name));
	TRY(tools_run(a, visit.run, policy, &shell, &call, 1, visit.deadline));
	tell(call.failed ? "note" : "ok", "shell", str_trim(call.result),
	     call.failed ? "; the file tools need none (--tools)" : "");
	return NULL;
}

static void on_step(ConnectionStep step, Str finding)
{
	ok(steps[step].name, finding);
}

static bool check_network(Arena *a, const Route *route, const Url *url)
{
	Connection *connection = NEW(a, Connection, 1);
	HttpSettings settings = route->http;
	settings.on_step = on_step;
	const Fault *f = connection_open(a, connection, url, &settings,
	                                 deadline_in(SECONDS(30), visit.deadline));
	bool reached = !fails(steps[connection->step].name, f, steps[connection->step].advice);
	if (reached && !connection->proxy.variable)
		ok("proxy", S("none is used"));
	connection_close(connection);
	return reached;
}

/* One real exchange proves the key, the model and tool calls together. */
static void check_model(Arena *a, Route *route)
{
	Meter meter = { 0 };
	ToolPolicy policy = { .timeout_ms = visit.o->agents.policy.timeout_ms };
	Agent agent = { .budget = { visit.run, route, &meter, .deadline = visit.deadline },
		        .policy = &policy,
		        .max_iter = 1 };
	prompt_add(a, &agent.system, "", default_agent_persona(a));
	size_t calls_before = visit.run->tool_calls;
	const Fault *f = builtin_add(a, visit.run, &policy, &agent.tools, S(HARMLESS_TOOL));
	f = f ? f
	      : agent_answer(a, &agent,
	                     message_of_text(a, ROLE_USER,
	                                     S("Call " HARMLESS_TOOL " and tell me its result.")));
	if (fault_is(f, FAULT_AUTH)) {
		fails("key", f, "; set a key that this route knows");
		return;
	}
	if (fails("model", f, "; check the base URL and the model's name"))
		return;
	ok("key", route->key_from.n ? S("accepted") : S("none is needed"));
	ok("model", str_fmt(a, "%.*s answers", FMT(route->model)));
	if (visit.run->tool_calls > calls_before)
		ok("call", S("the model called " HARMLESS_TOOL " and read its result"));
	else if (!str_is(visit.o->tools, "none"))
		fails("call", fault(a, FAULT_TOOL, "the model did not call the tool as asked"),
		      "; try --tool-calls text, another model, or --tools none");
}

const Fault *doctor_main(Arena *a, Invocation *inv)
{
	Options *o = inv->options;

	Route *route = NEW(a, Route, 1);
	Url url;
	TRY(setup_count_words(a, o, 0, "options only"));
	TRY(setup_settings(a, o));
	visit.a = a;
	visit.o = o;
	visit.run = &inv->run;
	visit.deadline = inv->run.deadline;
	if (!o->verbose)
		run_observe(a, &inv->run, print_warnings, NULL);
	list_options(a);
	bool routed = !fails("route", check_route(a, &o->agents.route, route, &url), "");
	fails("sessions", check_sessions(a, o),
	      "; give --sessions a writable folder, or use --no-save");
	check_sandbox(a);
	fails("tools", check_tools(a, inv), "");
	if (routed && check_network(a, route, &url))
		check_model(a, route);
	inv->status = visit.failed;
	return NULL;
}
