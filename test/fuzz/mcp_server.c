/*
 * The input is a client's message. Lines of "Name: value" before an empty one are HTTP's headers.
 * Whatever comes back must be one line of JSON.
 */
#include "fuzz.h"
#include "serve/mcp_exchange.h"

static void check_line(void *context, Str line)
{
	(void)context;
	if (!json_is_valid(line) || str_has(line, "\n"))
		abort();
}

/* It answers with the input `topic`. */
static const Fault *kick_off(Arena *a, Run *run, void *context, const Json *inputs,
                             Outcome *outcome)
{
	(void)context;
	outcome->result = json_plain(a, json_get(inputs, "topic"));
	outcome->truncated = json_get(inputs, "file") != NULL;
	run_report(
		run,
		&(Event){ .kind = EVENT_TASK, .name = outcome->result, .number = 1, .total = 1 });
	return NULL;
}

typedef struct {
	Arena *a;
	Service *service;
} Server;

static void perform(void *context, Call *call)
{
	const Server *server = context;
	service_perform(server->a, server->service, call);
}

static HttpHeaders read_headers(Arena *a, Str head)
{
	HttpHeaders headers = { 0 };
	for (Str line; str_next(&head, '\n', &line);) {
		HttpHeader header;
		str_cut(line, ": ", &header.name, &header.value);
		PUSH(a, &headers, header);
	}
	return headers;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Arena a = { 0 };
	Run run = { 0 };
	Service service = {
		.run = &run,
		.jobs = 1,
		.timeout_ms = SECONDS(60),
		.memory_limit = 64 * MIB,
	};
	Offer poet = { .name = S("poet"), .kick_off = kick_off };
	str_push(&a, &poet.inputs, S("topic"));
	str_push(&a, &poet.inputs, S("file"));
	str_push(&a, &poet.required, S("topic"));
	str_push(&a, &poet.in_paths, S("file"));
	PUSH(&a, &service.offers, poet);
	Offer mute = { .name = S("mute"), .no_turns = fault(&a, FAULT_CONFIG, "it has no route") };
	PUSH(&a, &service.offers, mute);

	Server server = { &a, &service };
	McpExchange exchange = {
		.service = &service,
		.caller = S("caller"),
		.perform = perform,
		.notify = check_line,
		.context = &server,
	};
	Str input = { (const char *)data, size }, head, message;
	HttpHeaders headers;
	if (str_cut(input, "\n\n", &head, &message)) {
		headers = read_headers(&a, head);
		exchange.headers = &headers;
	} else {
		message = input;
	}
	Allowance allowance;
	service_open_allowance(&service, &allowance);
	Str reply = mcp_exchange(&a, &exchange, message);
	allowance_close(&allowance);
	if (reply.n)
		check_line(NULL, reply);
	if ((exchange.status == 202) != !reply.n)
		abort();
	arena_free(&a);
	return 0;
}
