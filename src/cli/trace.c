#include "cli/trace.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/date.h"
#include "base/event.h"
#include "base/file.h"
#include "base/secret.h"
#include "base/utf8.h"
#include "cli/outcome.h"

#define MAX_RESULT 512

static int trace_fd = -1;
static bool verbose;
static Str session;

enum { TIMED = 1, TOKENS = 2 };

/* What each event and its parts are called. One with no name is not traced. */
static const struct Form {
	char event[12], name[6], text[10];
	uint8_t has;
} forms[] = {
	[EVENT_REQUEST] = { "request", "model" },
	[EVENT_REPLY] = { "reply", "model", "error", TIMED | TOKENS },
	[EVENT_RETRY] = { "wait", "", "reason", TIMED },
	[EVENT_TOOL] = { "tool_call", "tool", "arguments" },
	[EVENT_TOOL_DONE] = { "tool_result", "tool", "result", TIMED },
	[EVENT_TASK] = { "task", "task", "agent" },
	[EVENT_TASK_DONE] = { "task_done", "task", "agent", TIMED | TOKENS },
	[EVENT_NOTE] = { "note", "", "text" },
	[EVENT_WARNING] = { "warning", "", "text" },
};

static void put_text(JsonWriter *w, const char *key, Str text)
{
	if (text.n)
		outcome_put_text(w, key, text);
}

static Str line_for(Arena *a, const Event *e)
{
	const struct Form *form = &forms[e->kind];
	JsonWriter w = json_writer(a);
	const Json *arguments =
		e->kind == EVENT_TOOL ? json_try(a, secret_scrub(a, e->text)) : NULL;
	json_add(&w, "{'time':%s", date_text(a, date_now()));
	put_text(&w, "session_id", session);
	json_put_c(&w, "event", form->event);
	put_text(&w, form->name, e->name);
	put_text(&w, "id", e->id);
	if (arguments)
		json_put(&w, "arguments", arguments);
	else
		put_text(&w, form->text,
		         e->kind == EVENT_TOOL_DONE ? utf8_head(e->text, MAX_RESULT) : e->text);
	if (e->kind == EVENT_TOOL_DONE)
		json_put_int(&w, "bytes", (int64_t)e->text.n);
	if (form->has & TIMED)
		json_put_int(&w, "ms", e->ms);
	if (form->has & TIMED && e->kind != EVENT_RETRY)
		json_add(&w, e->failed ? "'ok':false" : "'ok':true");
	if (form->has & TOKENS)
		outcome_put_tokens(&w, &e->usage);
	json_add(&w, "}\n");
	return json_written(&w);
}

/* One write for each line, so that processes can share a trace. */
static bool record(const Event *event)
{
	if (!*forms[event->kind].event)
		return true;
	Arena scratch = { 0 };
	Str line = line_for(&scratch, event);
	bool recorded = trace_fd < 0 || file_write_all(trace_fd, line);
	if (verbose)
		file_write_all(STDERR_FILENO, line);
	arena_free(&scratch);
	return recorded;
}

const Fault *trace_start(Arena *a, const Options *o)
{
	verbose = o->verbose;
	if (o->trace.n) {
		trace_fd = open(path_z(a, o->trace),
		                O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0600);
		if (trace_fd < 0)
			return fault_errno(a, FAULT_CONFIG, "cannot write the trace %.*s",
			                   FMT(o->trace));
	}
	if (verbose || o->trace.n)
		event_observe(record);
	return NULL;
}

void trace_session(Str id)
{
	session = id;
}
