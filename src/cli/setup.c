#include "cli/setup.h"

#include <unistd.h>

#include "base/date.h"
#include "base/file.h"
#include "base/jobs.h"
#include "base/secret.h"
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
	return timeout_ms(o) ? deadline_in(timeout_ms(o), DEADLINE_NEVER) : DEADLINE_NEVER;
}

const Fault *setup_blame_deadline(Arena *a, const Options *o, Deadline deadline, const Fault *f)
{
	if (!fault_is(f, FAULT_TIMEOUT) || clock_now() < deadline)
		return f;
	Str seconds = str_thousandths(a, timeout_ms(o));
	return fault(a, FAULT_TIMEOUT, "%.*s (--timeout is %.*s s)", FMT(f->text), FMT(seconds));
}

static const Fault *read_object(Arena *a, const char *option, const Str *text, Json **object)
{
	*object = NULL;
	if (!text->n)
		return NULL;
	TRY(fault_as(a, FAULT_USAGE, json_parse(a, (Source){ str_c(option), *text }, object)));
	return json_is(*object, JSON_OBJECT)
	               ? NULL
	               : fault(a, FAULT_USAGE, "%s takes a JSON object", option);
}

static const Fault *read_tuning(Arena *a, const Options *o, Tuning *tuning)
{
	Json *extra;
	Str temperature =
		str_fmt(a, str_starts(o->temperature, ".") ? "0%.*s" : "%.*s", FMT(o->temperature));
	if (temperature.n && !json_is(json_try(a, temperature), JSON_NUMBER))
		return fault(a, FAULT_USAGE, "--temperature takes a number, not '%.*s'",
		             FMT(o->temperature));
	TRY(read_object(a, "--extra-body", &o->extra_body, &extra));
	JSON_EACH (field, extra)
		if (str_among(field->key, ROUTE_OWN_FIELDS))
			return fault(a, FAULT_USAGE, "--extra-body cannot set '%.*s'",
			             FMT(field->key));
	*tuning = (Tuning){ temperature, o->effort, o->max_tokens, extra };
	for (size_t i = 0; i < o->headers.n; i++) {
		Str name, value;
		if (!str_cut(o->headers.at[i], ":", &name, &value) || !str_trim(name).n)
			return fault(a, FAULT_USAGE, "--header takes 'NAME: VALUE'");
		PUSH(a, &tuning->headers, (HttpHeader){ str_trim(name), str_trim(value) });
	}
	return NULL;
}

const Fault *setup_store(Arena *a, const Options *o, Store *store)
{
	return store_find(a, o->sessions, !o->save, store);
}

/* The envelope is printed whole, so only plain output gains from a stream. */
static bool streams(const Options *o)
{
	return options_origin(&o->stream) != FROM_PRESET
	               ? o->stream
	               : o->verb.n && !o->json && !o->question_file.n && isatty(STDOUT_FILENO);
}

const Fault *setup_route(Arena *a, const Options *o, RouteOptions *route)
{
	*route = (RouteOptions){
		o->api,
		o->base_url,
		o->model,
		o->key_file,
		.retries = o->retries,
		.stream = streams(o),
		.text_tools = str_is(o->tool_calls, "text"),
		.http.ca_file = o->ca_file,
	};
	if (o->cert_time.n && !date_parse(o->cert_time, &route->http.cert_date))
		return fault(a, FAULT_USAGE,
		             "--cert-time takes a date such as 2031-05-17 or 2031-05-17T09:30:00Z");
	return read_tuning(a, o, &route->tuning);
}

const Fault *setup_workplace(Arena *a, const Options *o, Outfit *outfit)
{
	TRY(setup_route(a, o, &outfit->route));
	outfit->place = (Workplace){
		.sandbox = str_is(o->sandbox, "off")       ? SANDBOX_OFF
		           : str_is(o->sandbox, "workdir") ? SANDBOX_WORKDIR
		                                           : SANDBOX_READ_ONLY,
		.allow_net = o->allow_net,
		.allow_private = o->allow_private,
		.allow_read = o->allow_read,
		.allow_write = o->allow_write,
		.timeout_ms = o->tool_timeout_ms,
		.http = outfit->route.http,
	};
	if (o->jobs < 1 || o->jobs > JOBS_MAX)
		return fault(a, FAULT_USAGE, "--jobs takes a number from 1 to %d", JOBS_MAX);
	return NULL;
}

static const Fault *gather_tools(Arena *a, const Options *o, Str names, Deadline deadline,
                                 Outfit *outfit)
{
	for (Str name; str_next(&names, ',', &name);) {
		name = str_trim(name);
		if (name.n && !str_is(name, "none") && !tools_find(&outfit->tools, name))
			TRY(tools_add_builtin(a, &outfit->place, &outfit->tools, name));
	}
	for (size_t i = 0; i < o->tool_files.n; i++)
		TRY(tools_add_command(a, &outfit->tools, o->tool_files.at[i]));
	for (size_t i = 0; i < o->mcp_files.n; i++)
		TRY(mcp_add_file(a, &outfit->place, &outfit->tools, o->mcp_files.at[i], deadline));
	return NULL;
}

static const Fault *accept_unseen(Arena *a, Str task, Str answer, Str *feedback)
{
	(void)answer;
	event_say(a, EVENT_NOTE, "task %.*s: accepted without review, by --yes", FMT(task));
	*feedback = S("");
	return NULL;
}

const Fault *setup_outfit(Arena *a, const Options *o, Str tools, Deadline deadline, Outfit *outfit)
{
	*outfit = (Outfit){ .max_iter = o->max_iter, .review = o->yes ? accept_unseen : NULL };
	TRY(setup_workplace(a, o, outfit));
	jobs_limit((size_t)o->jobs);
	TRY(trace_start(a, o));
	terminal_attend(o, outfit);
	TRY(tools_prepare(a, &outfit->place));
	return gather_tools(a, o, str_or(o->tools, tools), deadline, outfit);
}

const Fault *setup_project(Arena *a, const Options *o, Project *project)
{
	Str folder = o->crew.n ? o->crew : o->words.n ? o->words.at[0] : S(".");
	TRY(project_load(a, folder, o->ignore_python, project));
	JSON_EACH (variable, project->env)
		if (str_ends(variable->key, "_API_KEY") || str_ends(variable->key, "_TOKEN"))
			secret_add(str_trim(json_str(variable)));
	/* A project may hold the key for web_search, but may not say where that key goes. */
	env_offer(S("SERPER_API_KEY"), json_text(project->env, "SERPER_API_KEY"));
	return NULL;
}

const Fault *setup_count_words(Arena *a, const Options *o, size_t most, const char *takes)
{
	return o->words.n > most ? fault(a, FAULT_USAGE, "crew %.*s takes %s", FMT(o->verb), takes)
	                         : NULL;
}

/* ---- Inputs ---- */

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
		TRY(fault_in(a, file_read_text(a, path, MESSAGE_MAX, &value),
		             "input %.*s (write @@ for a literal @)", FMT(name)));
	}
	json_append(inputs, name, json_new(a, JSON_STRING, value.text));
	return NULL;
}

const Fault *setup_inputs(Arena *a, const Options *o, Json **inputs)
{
	Json *whole, *single = json_object(a);
	TRY(read_object(a, "--inputs", &o->inputs, &whole));
	for (size_t i = 0; i < o->input.n; i++)
		TRY(read_input(a, o->input.at[i], single));
	*inputs = setup_merge_inputs(a, whole, single);
	return NULL;
}
