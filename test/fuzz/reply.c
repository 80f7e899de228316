/*
 * A route's body, through its dialect, and back into a request, which must be strict JSON. The
 * first byte picks the dialect and whether calls are read from the text.
 */
#include "model/reply.h"
#include "fuzz.h"
#include "model/receive.h"
#include "model/recovery.h"
#include "model/text_calls.h"

#define READ_SIZE 61 /* Odd and small, so that events are split anywhere. */

static void send_back(Arena *a, const Dialect *dialect, PartialReply *partial, bool text_calls)
{
	Conversation conversation = { .prompt = message_of_text(a, ROLE_USER, S("Go.")) };
	ToolSchema tool = { .name = "t", .description = "", .parameters = "{}" };
	PUSH(a, &conversation.tools, tool);
	unsigned quirks = 0;
	if (text_calls) {
		quirks = QUIRK_TEXT_TOOLS;
		text_calls_read(partial, &conversation);
	}
	Round round = { 0 };
	const Fault *f = reply_finish(a, partial, &conversation, &round.reply);
	if (f)
		return;
	PUSH(a, &conversation.rounds, round);

	Route route = { .dialect = dialect };
	Source body = { S("request"), request_body(a, &route, &conversation, quirks) };
	Json *request;
	f = json_parse(a, body, &request);
	if (f && f->kind != FAULT_LIMIT)
		abort();
}

static void judge_error(Arena *a, int status, Str body)
{
	RouteError error = route_error_read(a, status, body);
	recovery_find(&error, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const Dialect *const dialects[] = { &chat_dialect, &anthropic_dialect,
		                                   &responses_dialect };
	if (!size)
		return 0;
	const Dialect *dialect = dialects[data[0] % 3];
	bool text_calls = data[0] % 6 >= 3;
	Str body = { (const char *)data + 1, size - 1 };

	Arena a = { 0 };
	Run run = { .id = S("fuzz") };
	PartialReply partial = partial_new(&a);
	partial.live = &run;
	Receiver receiver = receive_start(dialect, &partial);
	Str rest = body;
	while (rest.n && !receive_is_over(&receiver)) {
		Str bytes = str_take(&rest, READ_SIZE);
		receive_feed(&receiver, bytes);
	}
	const char *problem = receive_finish(&receiver);
	if (receiver.error.n)
		judge_error(&a, 200, receiver.error);
	else if (problem)
		judge_error(&a, 400, body);
	else
		send_back(&a, dialect, &partial, text_calls);
	arena_free(&a);
	return 0;
}
