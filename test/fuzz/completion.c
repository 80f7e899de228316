/* The body of a Chat Completions request. What is accepted is fit to be a turn. */
#include "agent/attach.h"
#include "base/utf8.h"
#include "fuzz.h"
#include "serve/openai_request.h"

static void note_message(Arena *a, Message message, Buf *seen)
{
	Str text = message_text(a, message);
	insist(message.part_count == 1 && utf8_is_valid(text));
	insist(message.role == ROLE_USER || (text.n && !message.attached));
	if (message.attached) {
		size_t files = message.attached->files.n;
		insist(files >= 1 && files <= ATTACH_MAX_FILES && message.attached->text.n);
	}
	buf_fmt(seen, "%s %zu ", role_name(message.role), text.n);
	buf_add(seen, text);
}

/* All that was made of it; empty if it is refused. */
static Str reading_of(Arena *a, Str body)
{
	OpenAiRequest request = { 0 };
	Call call = { 0 };
	const Fault *f = openai_request_read(a, body, &request, &call);
	if (f) {
		insist(f->text.n && f->text.n < KIB);
		return S("");
	}
	const Json *object = json_try(a, body);
	insist(!json_first(json_get(object, "tools")) &&
	       !json_first(json_get(object, "functions")));
	insist(!call.offer && !call.inputs && !call.session.n);
	insist(request.model.n && call.message.role == ROLE_USER);
	insist(utf8_is_valid(call.instructions));

	Buf seen = buf_new(a);
	buf_fmt(&seen, "%d %d %zu ", request.streams, request.wants_usage_apart, request.ignored.n);
	buf_add(&seen, request.model);
	buf_add(&seen, call.instructions);
	for (size_t i = 0; i < call.history.n; i++)
		note_message(a, call.history.at[i], &seen);
	note_message(a, call.message, &seen);
	return buf_str(&seen);
}

/* How the JSON is spelt and laid out makes no difference. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Arena a = { 0 };
	Str body = { (const char *)data, size };
	Str reading = reading_of(&a, body);
	Json *value;
	if (json_parse(&a, (Source){ S("input"), body }, &value))
		insist(!reading.n);
	else
		insist(str_eq(reading, reading_of(&a, json_pretty(&a, value))));
	arena_free(&a);
	return 0;
}
