/* From events to lines. docs/engine.md has the format. */
#include "engine/trace.h"

#include <fcntl.h>

#include "base/date.h"
#include "base/output.h"
#include "base/path.h"
#include "base/secret.h"
#include "base/utf8.h"
#include "engine/envelope.h"

#define MAX_RESULT 512

/* What an event and its fields are called in the trace, and which of them it has. */
typedef struct {
	const char *event; /* NULL: it is not traced. */
	const char *name, *text;
	bool has_ms, has_ok, has_tokens;
} LineForm;

static const LineForm forms[] = {
	[EVENT_REQUEST] = { .event = "request", .name = "model" },
	[EVENT_REPLY] = { .event = "reply",
	                  .name = "model",
	                  .text = "error",
	                  .has_ms = true,
	                  .has_ok = true,
	                  .has_tokens = true },
	[EVENT_RETRY] = { .event = "wait", .text = "reason", .has_ms = true },
	[EVENT_TOOL] = { .event = "tool_call", .name = "tool", .text = "arguments" },
	[EVENT_TOOL_DONE] = { .event = "tool_result",
	                      .name = "tool",
	                      .text = "result",
	                      .has_ms = true,
	                      .has_ok = true },
	[EVENT_TASK] = { .event = "task", .name = "task", .text = "agent" },
	[EVENT_TASK_DONE] = { .event = "task_done",
	                      .name = "task",
	                      .text = "agent",
	                      .has_ms = true,
	                      .has_ok = true,
	                      .has_tokens = true },
	[EVENT_ROW_DONE] = { .event = "row_done", .text = "error", .has_ok = true },
	[EVENT_NOTE] = { .event = "note", .text = "text" },
	[EVENT_WARNING] = { .event = "warning", .text = "text" },
};

static void put_text(JsonWriter *w, const char *key, Str text)
{
	if (key && text.n)
		envelope_put_text(w, key, text);
}

static void put_body(Arena *a, JsonWriter *w, const char *key, const Event *event)
{
	const Json *arguments = NULL;
	if (event->kind == EVENT_TOOL)
		arguments = json_try(a, secret_scrub(a, event->text));
	if (arguments) {
		json_put(w, key, arguments);
	} else if (event->kind == EVENT_TOOL_DONE) {
		put_text(w, key, utf8_head(event->text, MAX_RESULT));
		json_put_int(w, "bytes", (int64_t)event->text.n);
	} else {
		put_text(w, key, event->text);
	}
}

static Str line_for(Arena *a, const Run *run, const Event *event)
{
	const LineForm *form = &forms[event->kind];
	JsonWriter w = json_writer(a);
	json_open_object(&w, NULL);
	json_put_str(&w, "time", date_text(a, date_now()));
	put_text(&w, "session_id", run->id);
	if (run->row)
		json_put_int(&w, "row", (int64_t)run->row);
	json_put_c(&w, "event", form->event);
	put_text(&w, form->name, event->name);
	put_text(&w, "id", event->id);
	put_body(a, &w, form->text, event);
	if (form->has_ms)
		json_put_int(&w, "ms", event->ms);
	if (form->has_ok)
		json_put_bool(&w, "ok", !event->failed);
	if (form->has_tokens)
		envelope_put_tokens(&w, &event->usage);
	json_close_object(&w);
	buf_byte(&w.out, '\n');
	return json_written(&w);
}

/* A file gets each line in one write, so that processes can share it. */
const Fault *trace_notify(Arena *a, void *context, const Run *run, const Event *event)
{
	const Trace *trace = context;
	if (event->kind >= COUNT(forms) || !forms[event->kind].event)
		return NULL;
	Str line = line_for(a, run, event);
	if (trace->file)
		output_add(trace->file, line);
	if (trace->verbose)
		output_add(standard_error, line);
	/* Before any other wait, in which another run could try the file again. */
	const Fault *f = trace->file ? output_flush(a, trace->file, run->deadline) : NULL;
	if (trace->verbose)
		(void)!output_flush(a, standard_error, run->deadline); /* It is no record. */
	return f;
}

const Fault *trace_open(Arena *a, Trace *trace, Str path)
{
	int fd =
		open(path_z(a, path), O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0600);
	if (fd < 0)
		return fault_errno(a, FAULT_CONFIG, "cannot write the trace %.*s", FMT(path));
	trace->file = output_open(a, fd, "the trace");
	return NULL;
}
