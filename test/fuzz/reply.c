/* A route's body, through its dialect, and back into a request, which must be strict JSON. The
 * first byte picks the dialect and whether calls are read from prose. */
#include <stdlib.h>

#include "model/prose.h"
#include "model/receive.h"
#include "model/refusal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void send_back(Arena *a, const Dialect *dialect, Conversation *talk, Reply reply,
                      unsigned quirks)
{
	Json *request;
	PUSH(a, &talk->rounds, (Round){ reply });
	Str body = request_body(a, &(Route){ dialect }, talk, quirks);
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
	bool prose = data[0] % 6 >= 3;
	Draft draft = { &a, .live = true };
	Conversation talk = { .prompt = S("Go.") };
	PUSH(&a, &talk.tools, (Offer){ "t", "", "{}" });
	Receiver r = receive_start(dialects[data[0] % 3], &draft);
	for (Str rest = body; rest.n && !receive_is_over(&r); rest = str_skip(rest, 61))
		receive_feed(&r, str_head(rest, 61));
	Reply reply;
	if (receive_finish(&r) || r.error.n) {
		Refusal refusal = refusal_read(&a, r.error.n ? 200 : 400, str_or(r.error, body));
		refusal_rule(&refusal, NULL);
	} else {
		if (prose)
			prose_read(&draft, &talk);
		if (!draft_settle(&a, &draft, &talk, &reply))
			send_back(&a, r.dialect, &talk, reply, prose ? TEXT_TOOLS : 0);
	}
	arena_free(&a);
	return 0;
}
