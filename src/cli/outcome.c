#include "cli/outcome.h"

#include <signal.h>
#include <unistd.h>

#include "base/file.h"
#include "base/secret.h"
#include "cli/term/terminal.h"

void outcome_of_kickoff(Outcome *outcome, const Kickoff *k)
{
	outcome->usage = k->meter.usage;
	outcome->tasks = k->results;
	outcome->task_count = k->results ? k->project.tasks.n : 0;
	if (k->last) {
		outcome->result = k->last->output;
		outcome->truncated = k->last->truncated;
	}
}

static Str complaint(Arena *a, const Outcome *outcome)
{
	size_t calls = outcome->tool_calls;
	const char *format = calls ? "crew: %.*s (%zu tool call%s had already run)" : "crew: %.*s";
	return str_fmt(a, format, FMT(outcome->fault->text), calls, calls > 1 ? "s" : "");
}

void outcome_put_text(JsonWriter *w, const char *key, Str text)
{
	json_put_str(w, key, secret_scrub(w->out.a, text));
}

void outcome_put_tokens(JsonWriter *w, const Usage *usage)
{
	json_add(w, "'prompt_tokens':%d,'completion_tokens':%d,'cached_prompt_tokens':%d",
	         usage->prompt, usage->completion, usage->cached);
}

static void put_usage(JsonWriter *w, const Usage *usage)
{
	json_add(w, "'usage':{");
	outcome_put_tokens(w, usage);
	json_add(w, "'total_tokens':%d,'successful_requests':%d}",
	         usage->prompt + usage->completion, usage->requests);
}

static void put_task(JsonWriter *w, const TaskResult *task)
{
	json_open_object(w, NULL);
	outcome_put_text(w, "name", task->name);
	outcome_put_text(w, "agent", task->agent);
	outcome_put_text(w, "output", task->output);
	put_usage(w, &task->usage);
	if (task->resumed)
		json_add(w, "'resumed':true");
	if (task->truncated)
		json_add(w, "'truncated':true");
	json_close_object(w);
}

Str outcome_envelope(Arena *a, const Outcome *outcome)
{
	const Fault *f = outcome->fault;
	JsonWriter w = json_writer(a);
	json_open_object(&w, NULL);
	outcome_put_text(&w, "result", f ? complaint(a, outcome) : outcome->result);
	outcome_put_text(&w, "session_id", outcome->session_id);
	if (f)
		json_add(&w, "'is_error':true,'error':%z", fault_name(f->kind));
	else
		json_add(&w, "'is_error':false");
	if (!f || outcome->usage.requests)
		put_usage(&w, &outcome->usage);
	if (outcome->truncated)
		json_add(&w, "'truncated':true");
	if (outcome->unsaved_reply.n)
		json_put_str(&w, "unsaved_reply", outcome->unsaved_reply);
	if (outcome->row)
		json_put_int(&w, "row", (int64_t)outcome->row);
	if (outcome->task_count) {
		json_open_array(&w, "tasks");
		for (size_t i = 0; i < outcome->task_count; i++)
			if (outcome->tasks[i].output.n)
				put_task(&w, &outcome->tasks[i]);
		json_close_array(&w);
	}
	json_add(&w, "}\n");
	return json_written(&w);
}

static int status_of(const Outcome *outcome)
{
	const Fault *f = outcome->fault;
	if (outcome->exit_zero)
		return 0;
	if (!f)
		return outcome->status;
	if (f->kind == FAULT_INTERRUPTED)
		return 128 + (outcome->signal_number ? outcome->signal_number : SIGINT);
	return f->kind == FAULT_USAGE || f->kind == FAULT_CONFIG ? 2 : 1;
}

static bool print_answer(Arena *a, const Outcome *outcome)
{
	if (outcome->as_envelope)
		return file_write_all(STDOUT_FILENO, outcome->envelope.n
		                                             ? outcome->envelope
		                                             : outcome_envelope(a, outcome));
	Str answer = outcome->fault ? outcome->unsaved_reply : outcome->result;
	return !answer.n || outcome->result_shown || terminal_line(a, STDOUT_FILENO, answer);
}

int outcome_print(Arena *a, const Outcome *outcome)
{
	bool printed = print_answer(a, outcome);
	/* Whoever mistyped a command should not have to read JSON to learn it. */
	if (outcome->fault && (!outcome->as_envelope ||
	                       (outcome->fault->kind == FAULT_USAGE && isatty(STDERR_FILENO))))
		terminal_line(a, STDERR_FILENO, complaint(a, outcome));
	return printed ? status_of(outcome) : 1;
}

int outcome_print_exhausted(const Outcome *outcome)
{
	char line[256];
	if (outcome->as_envelope && outcome->envelope.n)
		return !file_write_all(STDOUT_FILENO, outcome->envelope);
	Str id = str_made_of(outcome->session_id, "._@:+=-") ? str_head(outcome->session_id, 128)
	                                                     : S("");
	Buf text = { .p = line, .room = sizeof line }; /* It fits, so it needs no arena. */
	buf_fmt(&text,
	        outcome->as_envelope
	                ? "{\"result\":\"crew: out of memory\",\"session_id\":\"%.*s\","
	                  "\"is_error\":true,\"error\":\"limit\"}\n"
	                : "crew: out of memory\n",
	        FMT(id));
	bool printed = file_write_all(outcome->as_envelope ? STDOUT_FILENO : STDERR_FILENO,
	                              buf_str(&text));
	return !(printed && outcome->exit_zero);
}
