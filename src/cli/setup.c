#include "cli/setup.h"

#include <unistd.h>

#include "base/date.h"
#include "base/env.h"
#include "base/file.h"
#include "base/jobs.h"
#include "base/secret.h"
#include "base/signals.h"
#include "cli/term/terminal.h"
#include "cli/trace.h"
#include "format/index.h"
#include "tool/mcp/mcp.h"

static int64_t timeout_ms(const Options *o)
{
	return o->timeout_ms || str_is(o->verb, "run") ? o->timeout_ms : SECONDS(600);
}

Deadline setup_deadline(const Options *o)
{
	return timeout_ms(o) ? deadline_in(timeout_ms(o), signals_deadline()) : signals_deadline();
}

const Fault *setup_blame_deadline(Arena *a, const Options *o, Deadline deadline, const Fault *f)
{
	if (!fault_is(f, FAULT_TIMEOUT) || !deadline_passed(deadline))
		return f;
	Str seconds = str_thousandths(a, timeout_ms(o));
	return fault(a, FAULT_TIMEOUT, "%.*s (--timeout is %.*s s)", FMT(f->text), FMT(seconds));
}

const Fault *setup_count_words(Arena *a, const Options *o, size_t most, const char *takes)
{
	return o->words.n > most ? fault(a, FAULT_USAGE, "crew %.*s takes %s", FMT(o->verb), takes)
	                         : NULL;
}

const Fault *setup_store(Arena *a, const Options *o, Store *store)
{
	return store_find(a, o->sessions, !o->save, store);
}

const Fault *setup_read_object(Arena *a, const char *name, Str text, Json **object)
{
	*object = NULL;
	if (!text.n)
		return NULL;
	TRY(fault_as(a, FAULT_USAGE, json_parse(a, (Source){ str_c(name), text }, object)));
	return (*object)->kind == JSON_OBJECT
	               ? NULL
	               : fault(a, FAULT_USAGE, "%s is not a JSON object", name);
}

/* ---- The outfit ---- */

static const Fault *complete_tuning(Arena *a, const Options *o, Tuning *tuning)
{
	Json *extra;
	if (str_starts(tuning->temperature, "."))
		tuning->temperature = str_fmt(a, "0%.*s", FMT(tuning->temperature));
	if (tuning->temperature.n && !json_is(json_try(a, tuning->temperature), JSON_NUMBER))
		return fault(a, FAULT_USAGE, "--temperature takes a number");
	TRY(setup_read_object(a, "--extra-body", o->extra_body, &extra));
	JSON_EACH (field, extra)
		if (str_among(field->key, ROUTE_OWN_FIELDS))
			return fault(a, FAULT_USAGE, "--extra-body cannot set '%.*s'",
			             FMT(field->key));
	tuning->extra = extra;
	for (size_t i = 0; i < o->headers.n; i++) {
		Str value = o->headers.at[i], name = str_trim(str_take_until(&value, ":"));
		if (!name.n || !str_eat(&value, ":"))
			return fault(a, FAULT_USAGE, "--header takes 'NAME: VALUE'");
		PUSH(a, &tuning->headers, (HttpHeader){ name, str_trim(value) });
	}
	return NULL;
}

const Fault *setup_settings(Arena *a, Options *o)
{
	RouteOptions *route = &o->agents.route;
	ToolPolicy *policy = &o->agents.policy;
	/* The envelope is printed whole, so only plain output gains from a stream. */
	if (options_origin(&route->stream) == FROM_PRESET)
		route->stream =
			o->verb.n && !o->json && !o->question_file.n && isatty(STDOUT_FILENO);
	route->text_tools = str_is(o->tool_calls, "text");
	if (o->cert_time.n && !date_parse(o->cert_time, &route->http.cert_date))
		return fault(a, FAULT_USAGE,
		             "--cert-time takes a date such as 2031-05-17T09:30:00Z");
	if (o->jobs < 1 || o->jobs > JOBS_MAX)
		return fault(a, FAULT_USAGE, "--jobs takes a number from 1 to %d", JOBS_MAX);
	if (!str_is(o->sandbox, "off"))
		policy->sandbox =
			str_is(o->sandbox, "workdir") ? SANDBOX_WORKDIR : SANDBOX_READ_ONLY;
	policy->http = route->http;
	return complete_tuning(a, o, &route->tuning);
}

static const Fault *gather_tools(Arena *a, Options *o, Str names, Deadline deadline)
{
	const ToolPolicy *policy = &o->agents.policy;
	Toolset *set = &o->agents.tools;
	for (Str field; str_next(&names, ',', &field);) {
		Str name = str_trim(field);
		if (name.n && !str_is(name, "none") && !tools_find(set, name))
			TRY(tools_add_builtin(a, policy, set, name));
	}
	for (size_t i = 0; i < o->tool_files.n; i++)
		TRY(tools_add_command(a, set, o->tool_files.at[i], deadline));
	for (size_t i = 0; i < o->mcp_files.n; i++)
		TRY(mcp_add_file(a, policy, set, o->mcp_files.at[i], deadline));
	return NULL;
}

static const Fault *accept_unseen(Arena *a, Str task, Str answer, Str *feedback)
{
	(void)answer;
	event_say(a, EVENT_NOTE, "task %.*s: accepted without review, by --yes", FMT(task));
	*feedback = S("");
	return NULL;
}

const Fault *setup_agents(Arena *a, Options *o, const char *tools, Deadline deadline)
{
	if (o->yes)
		o->agents.review = accept_unseen;
	jobs_limit((size_t)o->jobs);
	TRY(trace_start(a, o));
	terminal_attend(o);
	TRY(tools_prepare(a, &o->agents.policy));
	return gather_tools(a, o, o->tools.n ? o->tools : str_c(tools), deadline);
}

/* ---- A project and its inputs ---- */

Json *setup_merge_inputs(Arena *a, const Json *inputs, const Json *overriding)
{
	Json *merged = json_object(a);
	Index *overridden = NULL;
	JSON_EACH (input, overriding)
		index_add(a, &overridden, input->key);
	JSON_EACH (input, inputs)
		if (!index_get(overridden, input->key))
			json_append(merged, input->key, json_alias(a, input));
	json_append_all(a, merged, overriding);
	return merged;
}

static const Fault *read_input(Arena *a, Str pair, Json *inputs)
{
	Str name;
	Source value = { 0 };
	if (!str_cut(pair, "=", &name, &value.text) || !name.n)
		return fault(a, FAULT_USAGE, "-i takes NAME=VALUE or NAME=@FILE, not '%.*s'",
		             FMT(pair));
	if (str_eat(&value.text, "@") && !str_starts(value.text, "@")) {
		Str path = str_is(value.text, "-") ? S("/dev/stdin") : value.text;
		TRY(fault_in(a, file_read_text(a, path, MESSAGE_MAX, signals_deadline(), &value),
		             "input %.*s (write @@ for a literal @)", FMT(name)));
	}
	json_append(inputs, name, json_new(a, JSON_STRING, value.text));
	return NULL;
}

/* A mistyped name would otherwise leave the project's default in its place, unremarked. */
static void note_unused(Arena *a, Project *project, const Json *inputs)
{
	Index *used = project_input_set(a, project);
	JSON_EACH (input, inputs)
		if (index_add(a, &used, input->key))
			str_push(a, &project->warnings,
			         str_fmt(a, "the crew has no input {%.*s}", FMT(input->key)));
}

const Fault *setup_project(Arena *a, const Options *o, Project *project, Json **inputs)
{
	Json *whole, *single = json_object(a);
	TRY(setup_read_object(a, "--inputs", o->inputs, &whole));
	for (size_t i = 0; i < o->input.n; i++)
		TRY(read_input(a, o->input.at[i], single));
	*inputs = setup_merge_inputs(a, whole, single);
	Str folder = o->crew.n ? o->crew : o->words.n ? o->words.at[0] : S(".");
	TRY(project_load(a, folder, o->ignore_python, signals_deadline(), project));
	note_unused(a, project, single);
	JSON_EACH (variable, project->env)
		if (str_ends(variable->key, "_API_KEY") || str_ends(variable->key, "_TOKEN"))
			secret_add(str_trim(json_str(variable)));
	/* A project may hold the key for web_search, but may not say where that key goes. */
	env_set_default(S("SERPER_API_KEY"), json_text(project->env, "SERPER_API_KEY"));
	return NULL;
}
