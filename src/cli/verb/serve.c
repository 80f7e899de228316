/* `crew serve`: other programs call the default agent and crews, until a signal stops it. */
#include "base/file.h"
#include "base/resources.h"
#include "base/secret.h"
#include "cli/features.h"
#include "cli/print.h"
#include "cli/setup.h"
#include "cli/setup_offers.h"
#include "serve/mcp_over_stdio.h"
#include "serve/server.h"

#define MAX_TOKEN (4 * KIB)
#define MAX_REQUEST_MEMORY_MIB 2047
#define QUEUE_PER_JOB 8
#define ARENAS_PER_JOB 4
#define MAX_SPARE_BLOCKS 256
#define MAX_QUEUE 2048
#define MAX_UNREAD_WARNINGS MIB

static const Fault *check_usage(Arena *a, const Options *o)
{
	TRY(setup_count_words(a, o, 0, "no arguments; a project goes as --crew DIR"));
	if (o->mcp == (o->listen.n > 0))
		return fault(
			a, FAULT_USAGE,
			"crew serve takes either --listen HOST:PORT, which has MCP at /mcp too, "
			"or --mcp for standard input and output");
	if (o->listen.n && !listener_is_local(o->listen) && !o->token_file.n)
		return fault(a, FAULT_USAGE,
		             "--listen needs --token-file, since anyone on this machine can reach "
		             "a port, and so can any web page");
	if (o->request_memory < 1 || o->request_memory > MAX_REQUEST_MEMORY_MIB)
		return fault(a, FAULT_USAGE, "--request-memory takes a number from 1 to %d",
		             MAX_REQUEST_MEMORY_MIB);
	for (size_t i = 0; i < o->allowed_origins.n; i++) {
		Str scheme, host;
		if (!str_cut(o->allowed_origins.at[i], "://", &scheme, &host) ||
		    !str_made_of(host, "-._:[]"))
			return fault(
				a, FAULT_USAGE,
				"--allow-origin takes one origin, such as https://example.com");
	}
	return NULL;
}

static const Fault *read_token(Arena *a, const Invocation *inv, Str *token)
{
	Source file;
	TRY(file_read_text(a, inv->options->token_file, MAX_TOKEN, inv->run.deadline, &file));
	*token = str_trim(file.text);
	bool is_word = token->n > 0;
	for (size_t i = 0; i < token->n; i++)
		if (token->p[i] <= ' ' || token->p[i] > '~')
			is_word = false;
	if (!is_word)
		return fault(a, FAULT_CONFIG, "%.*s must hold a token: one word in ASCII",
		             FMT(file.path));
	secret_add(*token);
	if (!secret_found_in(*token)) /* It could not be masked in logs and answers. */
		return fault(
			a, FAULT_CONFIG,
			"the token in %.*s is too easy to guess: use 16 or more random letters",
			FMT(file.path));
	return NULL;
}

/* The token is masked only as it is written, and a tool could write it otherwise. */
static void warn_of_token_in_reach(Arena *a, Invocation *inv)
{
	const Options *o = inv->options;
	bool may_have_tools = o->agents.tools.n || o->crew.n;
	if (may_have_tools && setup_tools_reach(a, o, o->token_file, false))
		run_warn(&inv->run,
		         "tools can reach the token in %.*s: keep it out of the working folder and "
		         "the allowed paths",
		         FMT(o->token_file));
}

/* A server runs for long, and must not fill up with what nobody reads. */
static const Fault *log_warnings(Arena *a, void *context, const Run *run, const Event *event)
{
	if (standard_error->queue.n > MAX_UNREAD_WARNINGS)
		(void)!output_flush(a, standard_error, deadline_in(0, DEADLINE_NEVER));
	if (standard_error->queue.n > MAX_UNREAD_WARNINGS)
		return NULL;
	return print_warnings(a, context, run, event);
}

static const Fault *serve_http(Arena *a, Invocation *inv, const ServerConfig *config)
{
	Listener listener;
	TRY(listener_open(a, inv->options->listen, !config->access.token.n, &listener));
	print_line(a, standard_output, str_fmt(a, "listening on %.*s", FMT(listener.url)));
	return server_run(a, config, &listener);
}

static const Fault *serve_stdio(Arena *a, Invocation *inv, Service *service)
{
	if (inv->trace.file == standard_output && standard_error != standard_output)
		return fault(a, FAULT_USAGE, "with --mcp, --trace cannot go to standard output");
	return mcp_over_stdio(a, service, inv->options->client_ms);
}

static void fit_to_system(Invocation *inv, ServerConfig *config)
{
	Service *service = config->service;
	size_t asked = service->jobs;
	config->max_connections =
		resources_room_for_connections(SERVER_MAX_CONNECTIONS, &service->jobs);
	if (service->jobs < asked)
		run_warn(&inv->run, "the system's limits leave room for %zu of %zu jobs",
		         service->jobs, asked);
	arena_most_spares += MIN(service->jobs * ARENAS_PER_JOB, MAX_SPARE_BLOCKS);
}

const Fault *serve_main(Arena *a, Invocation *inv)
{
	Options *o = inv->options;
	Service service = {
		.run = &inv->run,
		.jobs = (size_t)o->jobs,
		.queue_limit = MIN((size_t)o->jobs * QUEUE_PER_JOB, MAX_QUEUE),
		.timeout_ms = inv->timeout_ms,
		.memory_limit = (size_t)o->request_memory * MIB,
		.shutdown_ms = o->shutdown_ms,
	};
	ServerConfig config = {
		.service = &service,
		.access.origins = o->allowed_origins,
		.patience_ms = o->client_ms,
	};
	if (o->mcp && options_origin(o, &o->listen) < options_origin(o, &o->mcp))
		o->listen = S("");
	TRY(check_usage(a, o));
	if (!o->verbose)
		run_observe(a, &inv->run, log_warnings, NULL);
	if (o->listen.n && o->token_file.n)
		TRY(read_token(a, inv, &config.access.token));
	TRY(setup_settings(a, o));
	TRY(setup_offers(a, inv, &service));
	service.trace = inv->trace.file;
	if (config.access.token.n)
		warn_of_token_in_reach(a, inv);
	fit_to_system(inv, &config);
	if (!allowance_keep_reserve())
		return fault(a, FAULT_LIMIT, "there is too little memory to serve");

	inv->run.deadline.at = INT64_MAX; /* From here, --timeout is each call's. */
	const Fault *f = o->mcp ? serve_stdio(a, inv, &service) : serve_http(a, inv, &config);
	inv->run.deadline.at = clock_now() + SECONDS(1); /* For the last words. */
	return f;
}
