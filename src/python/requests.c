/* What Python asks of us: the table, and the requests that are small. */
#include "base/env.h"
#include "base/utf8.h"
#include "format/jsonc.h"
#include "format/yaml.h"
#include "model/provider.h"
#include "python/session.h"

const ToolPolicy *request_policy(const PythonRequest *r)
{
	return &r->session->project->config->policy;
}

bool request_is_confined(const PythonRequest *r)
{
	return request_policy(r)->sandbox != SANDBOX_OFF;
}

/* The variables that its code has set count as a .env's do, for tools' keys too. */
void request_set_env(Arena *a, const PythonRequest *r, const Json *described, Project *project)
{
	const PythonProject *python = r->session->project;
	Json *env = json_object(a);
	json_append_all(a, env, python->dotenv);
	json_append_all(a, env, json_get(described, "$variables"));
	project->env = python->ignore_project_routes ? NULL : env;
	project->web_keys = env;
}

/* ---- The start ---- */

/* The project's code has the keys that it would have under CrewAI, unless it is confined. */
static void put_keys(PythonRequest *r)
{
	StrList hidden = env_hidden();
	json_open_object(&r->reply, "keys");
	for (size_t i = 0; i < hidden.n; i++) {
		Str name, value;
		if (!str_cut(hidden.at[i], "=", &name, &value) || str_starts(name, "CREW_"))
			continue;
		json_key(&r->reply, name);
		json_put_str(&r->reply, NULL,
		             request_is_confined(r) && value.n ? S("[key]") : value);
	}
	json_close_object(&r->reply);
}

static const Fault *start(Arena *a, PythonRequest *r)
{
	const PythonProject *project = r->session->project;
	const PythonInputs *inputs = &r->session->inputs;
	JsonWriter *w = &r->reply;
	json_put_str(w, "source", project->source);
	json_put_str(w, "name", project->name);
	json_put_str(w, "module", project->module);
	json_put_str(w, "folder", project->folder);
	json_put_str(w, "export", project->export_to);
	json_put_str(w, "stock_tools", stock_class_names(a));
	json_put_c(w, "default_model", DEFAULT_MODEL);
	json_put_str(w, "model", project->config->route.model);
	json_put_int(w, "jobs", project->jobs);
	json_put_bool(w, "terminal", project->console.is_terminal);
	json_put(w, "dotenv", project->dotenv);
	put_keys(r);
	json_put(w, "inputs", inputs->values);
	json_put(w, "operators_inputs", project->operators_inputs);
	if (inputs->message.n) {
		json_put_str(w, "message", inputs->message);
		json_put_str(w, "message_input", inputs->message_input);
	}
	return NULL;
}

/* ---- Files and standard input ---- */

/* The bytes come in hexadecimal, as they may be in any encoding. */
static const Fault *parse(Arena *a, PythonRequest *r)
{
	Source file = { .path = json_text(r->message, "path") };
	Str hex = json_text(r->message, "hex");
	if (hex.n / 2 > PROJECT_MAX_FILE)
		return fault_limit(a, file.path, PROJECT_MAX_FILE);
	Buf bytes = buf_new(a);
	for (size_t i = 0; i + 1 < hex.n; i += 2)
		buf_byte(&bytes, (char)(char_hex(hex.p[i]) * 16 + char_hex(hex.p[i + 1])));
	file.text = utf8_from_editor(a, buf_str(&bytes));
	Json *value;
	if (str_ends(file.path, ".json") || str_ends(file.path, ".jsonc"))
		TRY(jsonc_parse(a, file, &value));
	else
		TRY(yaml_parse(a, file, &value));
	json_put(&r->reply, "value", value);
	return NULL;
}

/* An export has its files read before it puts them in their place. */
static const Fault *check(Arena *a, PythonRequest *r)
{
	PythonSession *s = r->session;
	Project project;
	if (!s->project->export_to.n)
		return fault(a, FAULT_CONFIG, "only an export has a project checked");
	TRY(project_load(a, json_text(r->message, "folder"), false, s->run.deadline, &project));
	json_open_array(&r->reply, "warnings");
	for (size_t i = 0; i < project.warnings.n; i++)
		json_put_str(&r->reply, NULL, project.warnings.at[i]);
	json_close_array(&r->reply);
	return NULL;
}

static const Fault *read_line(Arena *a, PythonRequest *r)
{
	PythonSession *s = r->session;
	const Console *console = &s->project->console;
	Str prompt;
	Str line = S("");
	TRY(peer_take_prompt(a, &s->peer, &prompt));
	if (console->read)
		TRY(console->read(a, prompt, s->run.deadline, &line));
	json_put_str(&r->reply, "line", line);
	return NULL;
}

static const struct {
	const char *action;
	Service *serve;
} services[] = {
	{ "start", start },
	{ "kickoff", request_kick_off },
	{ "complete", request_complete },
	{ "list_tools", request_list_tools },
	{ "use_server", request_use_server },
	{ "use_stock_tool", request_use_stock_tool },
	{ "run_code", request_run_code },
	{ "parse", parse },
	{ "read_line", read_line },
	{ "check", check },
};

const Fault *request_serve(Arena *a, PythonRequest *r)
{
	Str action = json_text(r->message, "do");
	for (size_t i = 0; i < COUNT(services); i++)
		if (str_is(action, services[i].action))
			return services[i].serve(a, r);
	return fault(a, FAULT_TASK, "the project's Python asked for '%.*s'", FMT(action));
}
