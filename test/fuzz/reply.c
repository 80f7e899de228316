/* A route's body, through its dialect, and back into a request, which must be strict JSON. The
 * first byte picks the dialect and whether calls are read from prose. */
#include <stdlib.h>

#include "model/receive.h"
#include "model/route_error.h"
#include "model/text_calls.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void send_back(Arena *a, const Dialect *dialect, Conversation *conversation, Reply reply,
                      unsigned quirks)
{
	Json *request;
	PUSH(a, &conversation->rounds, (Round){ reply });
	Str body = request_body(a, &(Route){ dialect }, conversation, quirks);
	const Fault *f = json_parse(a, (Source){ S("request"), body }, &request);
	if (f && f->kind != FAULT_LIMIT)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const Dialect *const dialects[] = { &chat_dialect, &anthropic_dialect,
		                                   &responses_dialect };
	if (!size)
		return 0;
	Arena a = { 0 };
	Str body = { (const char *)data + 1, size - 1 };
	bool text_calls = data[0] % 6 >= 3;
	PartialReply partial = { &a, .live = &(Run){ .id = S("fuzz") } };
	Conversation conversation = { .prompt = message_of_text(&a, ROLE_USER, S("Go.")) };
	PUSH(&a, &conversation.tools, (ToolSchema){ "t", "", "{}" });
	Receiver r = receive_start(dialects[data[0] % 3], &partial);
	for (Str rest = body; rest.n && !receive_is_over(&r); rest = str_skip(rest, 61))
		receive_feed(&r, str_head(rest, 61));
	Reply reply;
	if (receive_finish(&r) || r.error.n) {
		RouteError refusal =
			route_error_read(&a, r.error.n ? 200 : 400, str_or(r.error, body));
		route_error_rule(&refusal, NULL);
	} else {
		if (text_calls)
			text_calls_read(&partial, &conversation);
		if (!reply_finish(&a, &partial, &conversation, &reply))
			send_back(&a, r.dialect, &conversation, reply, text_calls ? TEXT_TOOLS : 0);
	}
	arena_free(&a);
	return 0;
}
