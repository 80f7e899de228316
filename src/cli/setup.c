/* Checks what one option alone cannot show, and makes the route, the tools and the store. */
#include "cli/setup.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/date.h"
#include "base/env.h"
#include "base/file.h"
#include "base/jobs.h"
#include "base/secret.h"
#include "base/signals.h"
#include "cli/features.h"
#include "cli/term/consent.h"
#include "engine/default_agent.h"
#include "tool/builtin.h"
#include "tool/rules/rules.h"
#include "tool/sandbox/allowed_paths.h"

#define MAX_SYSTEM_FILE (4 * MIB)
#define MAX_SERVED_JOBS 1024

const Fault *setup_count_words(Arena *a, const Options *o, size_t most, const char *takes)
{
	if (o->words.n > most)
		return fault(a, FAULT_USAGE, "crew %s takes %s", o->verb->name, takes);
	return NULL;
}

const Fault *setup_stop_at_doubt(Arena *a, const Options *o)
{
	for (size_t i = 0; i < o->doubts.n; i++)
		if (o->doubts.at[i].stops)
			return fault(a, FAULT_USAGE, "%.*s", FMT(o->doubts.at[i].text));
	return NULL;
}

/* `OPENAI_BASE_URL=$UNSET` would send to the vendor what was meant for a server of one's own. */
static void doubt_empty_urls(Arena *a, Options *o)
{
	const char *names[] = { "OPENAI_BASE_URL", "OPENAI_API_BASE", "ANTHROPIC_BASE_URL",
		                "CREW_BASE_URL" };
	for (size_t i = 0; i < COUNT(names) && !o->agents.route.base_url.n; i++)
		if (getenv(names[i]) && !env_get(names[i]).n)
			options_doubt(a, o, "%s is empty, so it counts as not set", names[i]);
}

void setup_tell_doubts(Invocation *inv)
{
	Options *o = inv->options;
	for (size_t i = 0; i < o->doubts.n; i++)
		run_warn(&inv->run, "%.*s", FMT(o->doubts.at[i].text));
	o->doubts.n = 0;
}

static bool url_holds_key(Str url)
{
	Str before, query;
	str_cut(url, "?", &url, &query);
	for (Str pair; str_next(&query, '&', &pair);)
		if (route_header_is_secret(str_take_until(&pair, "=")))
			return true;
	str_cut(url, "//", &before, &url);
	return str_has(str_take_until(&url, "/"), "@");
}

bool setup_holds_key(const Options *o, const Option *option, Str value)
{
	const void *field = option_value(o, option);
	if (secret_found_in(value))
		return true;
	if (field == &o->headers)
		return route_header_is_secret(str_trim(str_take_until(&value, ":")));
	if (field == &o->agents.route.key_env)
		return !setup_names_variable(value);
	if (field == &o->extra_body)
		return secret_suspected(value);
	return field == &o->agents.route.base_url && url_holds_key(value);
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
	if ((*object)->kind != JSON_OBJECT)
		return fault(a, FAULT_USAGE, "%s is not a JSON object", name);
	return NULL;
}

/* ---- What every agent gets ---- */

static const Fault *complete_tuning(Arena *a, const Options *o, Tuning *tuning)
{
	Json *extra;
	if (str_starts(tuning->temperature, "."))
		tuning->temperature = str_fmt(a, "0%.*s", FMT(tuning->temperature));
	if (tuning->temperature.n && !json_is(json_try(a, tuning->temperature), JSON_NUMBER))
		return fault(a, FAULT_USAGE, "--temperature takes a number");
	TRY(setup_read_object(a, "--extra-body", o->extra_body, &extra));
	JSON_EACH (field, extra)
		if (str_among(json_name(field), ROUTE_OWN_FIELDS))
			return fault(a, FAULT_USAGE, "--extra-body cannot set '%.*s'",
			             FMT(json_name(field)));
	tuning->extra = extra;
	for (size_t i = 0; i < o->headers.n; i++) {
		Str value = o->headers.at[i];
		Str name = str_trim(str_take_until(&value, ":"));
		if (!name.n || !str_eat(&value, ":"))
			return fault(a, FAULT_USAGE, "--header takes 'NAME: VALUE'");
		PUSH(a, &tuning->headers, (HttpHeader){ name, str_trim(value) });
	}
	return NULL;
}

static const Fault *complete_tls(Arena *a, const Options *o, HttpSettings *http)
{
	if (str_is(o->tls, "1.3"))
		http->tls = TLS_1_3;
	if (str_is(o->tls, "any"))
		http->tls = TLS_ANY;
	if (o->client_key.n && !o->client_cert.n)
		return fault(a, FAULT_USAGE, "--client-key needs --client-cert");
	if (!o->client_cert.n || http->identity)
		return NULL;
	Identity *identity = NEW(a, Identity, 1);
	TRY(identity_load(a, o->client_cert, o->client_key, signals_deadline(), identity));
	http->identity = identity;
	return NULL;
}

bool setup_names_profile(Str fallback)
{
	/* Cloudflare's models are named like @cf/meta/llama. */
	return str_starts(str_trim(fallback), "@") && !str_has(fallback, "/");
}

static const Fault *add_fallbacks(Arena *a, Options *o)
{
	RouteOptions *first = &o->agents.route;
	RouteOptions *last = first;
	for (size_t i = 0; i < o->fallbacks.n; i++) {
		Str model = str_trim(o->fallbacks.at[i]);
		RouteOptions *next = NEW(a, RouteOptions, 1);
		*next = *first;
		next->model = model;
		next->borrowed = true;
		if (!model.n)
			return fault(a, FAULT_USAGE, "--fallback takes a model, or @PROFILE");
		if (setup_names_profile(model))
			TRY(fault_in(a, features.profile_route(a, o, str_skip(model, 1), next),
			             "--fallback '%.*s'", FMT(model)));
		next->fallback = NULL;
		last->fallback = next;
		last = next;
	}
	return NULL;
}

bool setup_names_variable(Str text)
{
	Str rest = text;
	str_take_while(&rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
	return !rest.n || str_is(text, "none") || env_value(text).n;
}

static const Fault *prepare_rules(Arena *a, Options *o)
{
	ToolPolicy *policy = &o->agents.policy;
	policy->insists = str_is(o->approval, "always");
	if (policy->insists && o->yes && options_origin(o, &o->yes) == FROM_FLAG)
		return fault(a, FAULT_USAGE, "--yes does not go with --approval always");
	return rules_prepare(a, policy);
}

/* The envelope is printed whole. A server leaves the choice to each client. */
static bool gains_from_stream(const Options *o)
{
	if (options_form(o) == FOR_SERVE)
		return false;
	return o->verb && !o->json && !o->question_file.n && isatty(STDOUT_FILENO);
}

const Fault *setup_settings(Arena *a, Options *o)
{
	RouteOptions *route = &o->agents.route;
	ToolPolicy *policy = &o->agents.policy;
	if (options_origin(o, &route->stream) == FROM_PRESET)
		route->stream = gains_from_stream(o);
	else
		route->never_stream = !route->stream;
	if (!setup_names_variable(route->key_env))
		return fault(a, FAULT_USAGE, "key-env takes a variable's name, and not a key");
	env_hide(route->key_env);
	doubt_empty_urls(a, o);
	route->text_tools = str_is(o->tool_calls, "text");
	if (o->cert_time.n && !date_parse(o->cert_time, &route->http.cert_date))
		return fault(a, FAULT_USAGE,
		             "--cert-time takes a date such as 2031-05-17T09:30:00Z");
	int most_jobs = options_form(o) == FOR_SERVE ? MAX_SERVED_JOBS : JOBS_MAX;
	if (o->jobs < 1 || o->jobs > most_jobs)
		return fault(a, FAULT_USAGE, "--jobs takes a number from 1 to %d", most_jobs);
	if (str_is(o->sandbox, "workdir"))
		policy->sandbox = SANDBOX_WORKDIR;
	if (str_is(o->sandbox, "read-only"))
		policy->sandbox = SANDBOX_READ_ONLY;
	TRY(complete_tls(a, o, &route->http));
	policy->http = route->http;
	TRY(prepare_rules(a, o));
	policy->http.identity = NULL; /* It is for the route alone. */
	TRY(complete_tuning(a, o, &route->tuning));
	return add_fallbacks(a, o);
}

static const Fault *accept_unseen(Arena *a, Run *run, Str task, Str answer, Str *feedback)
{
	(void)a;
	(void)answer;
	run_note(run, "task %.*s: accepted without review, by --yes", FMT(task));
	*feedback = S("");
	return NULL;
}

static const Fault *start_trace(Arena *a, Invocation *inv)
{
	const Options *o = inv->options;
	inv->trace.verbose = o->verbose;
	if (o->trace.n)
		TRY(trace_open(a, &inv->trace, o->trace));
	if (o->trace.n || o->verbose)
		run_observe(a, &inv->run, trace_notify, &inv->trace);
	return NULL;
}

const Fault *setup_agents(Arena *a, Invocation *inv, const char *tools)
{
	Options *o = inv->options;
	AgentConfig *config = &o->agents;
	if (o->yes)
		config->review = accept_unseen;
	if (config->policy.insists)
		consent_insist(config);
	jobs_limit((size_t)MIN(o->jobs, JOBS_MAX));
	TRY(start_trace(a, inv));
	setup_tell_doubts(inv);
	TRY(tools_prepare(a, &config->policy));

	StrList names = options_tool_names(a, str_or(o->tools, str_c(tools)));
	for (size_t i = 0; i < names.n; i++)
		TRY(builtin_add(a, &inv->run, &config->policy, &config->tools, names.at[i]));
	if (o->tool_files.n || o->mcp_files.n)
		TRY(features.add_outside_tools(a, inv));
	rules_meet_tools(a, &config->policy, &config->tools);
	return NULL;
}

bool setup_tools_reach(Arena *a, const Options *o, Str path, bool write)
{
	ToolUse use = { .policy = &o->agents.policy, .run = &(Run){ .tmpdir = NULL } };
	Grants grants = allowed_paths_list(a, &use);
	Str real;
	return !path_resolve(a, path, &real) && allowed_paths_include(&grants, real, write);
}

/* ---- Turns ---- */

const Fault *setup_refuse_inputs(Arena *a, const Options *o)
{
	if (options_origin(o, &o->input) == FROM_FLAG || options_origin(o, &o->inputs) == FROM_FLAG)
		return fault(a, FAULT_USAGE, "inputs need --crew");
	return NULL;
}

const Fault *setup_default_agent(Arena *a, Invocation *inv, bool live, TurnConfig *config)
{
	const Options *o = inv->options;
	DefaultAgent *agent = NEW(a, DefaultAgent, 1);
	*agent = (DefaultAgent){
		.config = &o->agents,
		.instructions = default_agent_persona(),
		.max_total_tokens = o->max_total_tokens,
		.live = live,
	};
	config->answer = default_agent_answer;
	config->context = agent;

	TRY(route_find(a, &o->agents.route, NULL, inv->run.deadline, &agent->route));
	if (o->system.n) {
		Source file;
		TRY(file_read_text(a, o->system, MAX_SYSTEM_FILE, inv->run.deadline, &file));
		agent->instructions = str_trim(file.text);
	}
	if (features.prepare_prompt)
		TRY(features.prepare_prompt(a, inv, agent));
	return NULL;
}

const Fault *setup_answer(Arena *a, Invocation *inv, bool live, TurnConfig *config)
{
	if (inv->options->crew.n)
		return features.prepare_crew(a, inv, config);
	TRY(setup_refuse_inputs(a, inv->options));
	/* The route comes first, so that no server starts in vain. */
	TRY(setup_default_agent(a, inv, live, config));
	TRY(setup_agents(a, inv, DEFAULT_AGENT_TOOLS));
	return rules_check_names(a, &inv->options->agents.policy);
}

HistoryOptions setup_history(const Options *o)
{
	return (HistoryOptions){
		.max_bytes = (size_t)MIN(o->history_bytes, INT32_MAX),
		.trim = str_is(o->history, "trim"),
		.as_text = str_is(o->replay, "text"),
	};
}

const Fault *setup_turns(Arena *a, Invocation *inv, bool live, TurnConfig *config)
{
	Options *o = inv->options;
	*config = (TurnConfig){ .history = setup_history(o), .wants_envelope = inv->as_envelope };
	TRY(setup_settings(a, o));
	const Fault *f = setup_answer(a, inv, live, config);
	setup_tell_doubts(inv); /* One may be the cause. */
	TRY(f);
	return setup_store(a, o, &config->store);
}
