#include "cli/term/status.h"

#include <unistd.h>

#include "base/output.h"
#include "base/secret.h"
#include "base/wait.h"
#include "cli/term/glyph.h"
#include "cli/term/screen.h"
#include "json.h"

#define TICK_MS 200

typedef struct {
	bool started, for_rows, yielded;
	int64_t start, resend_at;
	size_t requests, task, tasks, rows_done, rows, failed_rows;
	uint64_t drawn; /* The hash of the line on the screen, or 0. */
	Str model;
} Progress;

typedef struct {
	const char *id; /* Two agents' ids may read the same, so this is compared as a pointer. */
	Str name, arguments;
} Call;

static Progress now;
static Arena memory, scratch;
static LIST(Call) calls; /* Under way. Their texts last until they are done. */
static Buf backlog;

Str status_span(Arena *a, int64_t ms)
{
	static const struct {
		int seconds;
		char name[4];
	} units[] = { { 86400, "d" }, { 3600, "h" }, { 60, "min" }, { 1, "s" } };
	size_t i = 0;
	while (i + 1 < COUNT(units) && ms < 2 * SECONDS(units[i].seconds))
		i++;
	return str_fmt(a, "%lld %s", (long long)(MAX(ms, 0) / SECONDS(units[i].seconds)),
	               units[i].name);
}

static void add_span(Buf *line, const char *before, int64_t ms)
{
	buf_add_c(line, before);
	buf_add(line, status_span(line->a, ms));
}

static Str duration(int64_t ms)
{
	return ms < SECONDS(120)
	               ? str_fmt(&scratch, "%d.%d s", (int)ms / 1000, (int)ms % 1000 / 100)
	               : status_span(&scratch, ms);
}

/* Its name and first argument, which for most tools is the command, the path or the address. */
static void add_call(Buf *line, const Call *call)
{
	buf_add(line, call->name);
	Str subject = json_str(json_first(json_try(line->a, call->arguments)));
	if (subject.n)
		buf_join(line, ": ", subject);
}

/* ---- Output ---- */

void status_erase(void)
{
	if (now.drawn)
		screen_write("\r\033[K");
	now.drawn = 0;
}

static void flush(void)
{
	if (now.yielded || !backlog.n)
		return;
	status_erase();
	output_add(standard_error, buf_str(&backlog));
	backlog.n = 0;
}

void status_print(Str lines)
{
	backlog.a = &memory;
	buf_add(&backlog, lines);
	flush();
}

void status_log(Str line)
{
	backlog.a = &memory;
	buf_add(&backlog, line);
	status_print(S("\n"));
}

void status_yield(bool yielded)
{
	status_erase();
	now.yielded = yielded;
	flush();
}

/* One dim row. It is `what` that gives way, so that the ending, a format for the time, shows. */
static Str row_of(const Buf *what, const char *ending, Str time)
{
	size_t columns = screen_size(STDERR_FILENO).columns - 3; /* An echoed ^C must fit. */
	Str end = str_head(str_fmt(&scratch, ending, FMT(time)), columns);
	Str start = glyphs_fit(&scratch, secret_scrub(&scratch, buf_str(what)), columns - end.n);
	return screen_tint(&scratch, STDERR_FILENO, TINT_DIM,
	                   str_fmt(&scratch, "%.*s%.*s", FMT(start), FMT(end)));
}

/* ---- The line that is redrawn ---- */

static void add_rows(Buf *line, int64_t elapsed)
{
	size_t done = now.rows_done, total = now.rows;
	buf_fmt(line, total ? "%zu of %zu rows done" : "%zu rows done", done, total);
	if (now.failed_rows)
		buf_fmt(line, ", %zu failed", now.failed_rows);
	if (done < total && elapsed) {
		add_span(line, ", about ", elapsed * (int64_t)(total - done) / (int64_t)done);
		buf_add_c(line, " left");
	}
}

static void add_activity(Buf *line)
{
	int64_t until_resend = now.resend_at - clock_now();
	if (until_resend > 0) {
		add_span(line, "retrying in ", until_resend + 999);
	} else if (calls.n) {
		buf_fmt(line, calls.n > 1 ? "running %zu tools, last " : "running ", calls.n);
		add_call(line, &calls.at[calls.n - 1]);
	} else if (now.requests) {
		buf_fmt(line, "waiting for %.*s", FMT(now.model));
	} else {
		buf_add_c(line, now.model.n ? "working" : "starting");
	}
}

static bool in_background(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);
	return foreground > 0 && foreground != getpgrp();
}

static Deadline draw(void)
{
	if (now.yielded)
		return DEADLINE_NEVER;
	arena_clear(&scratch);
	Buf line = buf_new(&scratch);
	int64_t elapsed = clock_now() - now.start;
	if (now.for_rows)
		add_rows(&line, elapsed);
	else if (now.task)
		buf_fmt(&line, "task %zu of %zu", now.task, now.tasks);
	buf_add_c(&line, line.n ? ": " : "");
	add_activity(&line);
	Str row = row_of(&line, " (%.*s)", status_span(&scratch, elapsed));
	uint64_t hash = str_hash(0, row) | 1;
	if (hash != now.drawn && !in_background()) {
		output_add(standard_error, str_fmt(&scratch, "\r%.*s\033[K", FMT(row)));
		now.drawn = hash;
	}
	return deadline_in(TICK_MS, DEADLINE_NEVER);
}

/* ---- Events ---- */

static void end_call(const Event *done, Buf *line)
{
	size_t kept = 0;
	for (size_t i = 0; i < calls.n; i++)
		if (calls.at[i].id != done->id.p)
			calls.at[kept++] = calls.at[i];
		else if (!line->n)
			add_call(line, &calls.at[i]);
	calls.n = kept;
}

/* Takes the event in, and words the lasting line that it deserves, if any. */
static void take_in(const Event *event, Buf *line)
{
	switch (event->kind) {
	case EVENT_REQUEST:
		now.model = event->name;
		now.requests++;
		break;
	case EVENT_REPLY:
		now.requests--;
		break;
	case EVENT_RETRY:
		now.resend_at = MAX(now.resend_at, clock_now() + event->ms);
		buf_fmt(line, "will wait: %.*s", FMT(event->text));
		break;
	case EVENT_TOOL:
		PUSH(&memory, &calls, (Call){ event->id.p, event->name, event->text });
		break;
	case EVENT_TOOL_DONE:
		end_call(event, line);
		break;
	case EVENT_TASK:
		now.task = event->number;
		now.tasks = event->total;
		break;
	case EVENT_TASK_DONE:
		buf_fmt(line, "task %zu of %zu: %.*s", event->number, event->total,
		        FMT(event->name));
		break;
	case EVENT_ROW_DONE:
		now.rows_done = event->number;
		now.rows = event->total;
		now.failed_rows += event->failed;
		status_erase(); /* Its envelope is about to be printed. */
		break;
	default:
		break;
	}
}

void status_note(const Event *event)
{
	if (!now.started)
		return;
	arena_clear(&scratch);
	Buf line = buf_new(&scratch);
	take_in(event, &line);
	const char *ending = event->declined ? " (declined)"
	                     : event->failed ? " (failed, %.*s)"
	                                     : " (%.*s)";

	if (line.n && !now.for_rows)
		status_log(row_of(&line, ending, duration(event->ms)));
}

void status_start(bool for_rows)
{
	now = (Progress){ true, for_rows, .start = clock_now() };
	wait_idle = screen_is_smart(STDERR_FILENO) ? draw : NULL;
}

void status_stop(void)
{
	status_yield(false);
	wait_idle = NULL;
}

void status_sum_up(const Usage *usage)
{
	Buf line = buf_new(&scratch);
	if (now.started && usage->requests) {
		if (now.for_rows) {
			add_rows(&line, 0);
			buf_add_c(&line, "; ");
		}
		if (usage->prompt + usage->completion)
			buf_fmt(&line, "%lld tokens in, %lld out, ", (long long)usage->prompt,
			        (long long)usage->completion);
		status_log(row_of(&line, "%.*s", duration(clock_now() - now.start)));
	}
	now.started = false;
}
