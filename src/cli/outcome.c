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
	outcome->result = k->last ? k->last->output : S("");
	outcome->truncated = k->last && k->last->truncated;
}

static Str complaint(Arena *a, const Outcome *outcome)
{
	Buf text = { .a = a };
	size_t calls = outcome->tool_calls;
	buf_fmt(&text, "crew: %.*s", FMT(outcome->fault->text));
	if (calls)
		buf_fmt(&text, " (%zu tool call%s had already run)", calls, calls > 1 ? "s" : "");
	return secret_scrub(a, buf_str(&text));
}

static void put_usage(JsonWriter *w, Usage usage)
{
	json_open(w, "usage", '{');
	json_put_int(w, "prompt_tokens", usage.prompt);
	json_put_int(w, "completion_tokens", usage.completion);
	json_put_int(w, "cached_prompt_tokens", usage.cached);
	json_put_int(w, "total_tokens", usage.prompt + usage.completion);
	json_put_int(w, "successful_requests", usage.requests);
	json_close(w, '}');
}

static void put_task(JsonWriter *w, const TaskResult *task)
{
	json_open(w, NULL, '{');
	json_put_str(w, "name", task->name);
	json_put_str(w, "agent", task->agent);
	json_put_str(w, "output", task->output);
	put_usage(w, task->usage);
	if (task->resumed)
		json_put_bool(w, "resumed", true);
	if (task->truncated)
		json_put_bool(w, "truncated", true);
	json_close(w, '}');
}

Str outcome_envelope(Arena *a, const Outcome *outcome)
{
	const Fault *f = outcome->fault;
	JsonWriter w = { .out.a = a };
	json_open(&w, NULL, '{');
	json_put_str(&w, "result", f ? complaint(a, outcome) : outcome->result);
	json_put_str(&w, "session_id", secret_scrub(a, outcome->session_id));
	json_put_bool(&w, "is_error", f);
	if (f)
		json_put_c(&w, "error", fault_name(f->kind));
	if (!f || outcome->usage.requests)
		put_usage(&w, outcome->usage);
	if (outcome->truncated)
		json_put_bool(&w, "truncated", true);
	if (outcome->unsaved_reply.n)
		json_put_str(&w, "unsaved_reply", outcome->unsaved_reply);
	if (outcome->row)
		json_put_int(&w, "row", (int64_t)outcome->row);
	if (outcome->task_count) {
		json_open(&w, "tasks", '[');
		for (size_t i = 0; i < outcome->task_count; i++)
			if (outcome->tasks[i].output.n)
				put_task(&w, &outcome->tasks[i]);
		json_close(&w, ']');
	}
	json_close(&w, '}');
	buf_byte(&w.out, '\n');
	return buf_str(&w.out);
}

static int status_of(const Outcome *outcome)
{
	if (outcome->exit_zero)
		return 0;
	if (fault_is(outcome->fault, FAULT_INTERRUPTED))
		return 128 + (outcome->signal_number ? outcome->signal_number : SIGINT);
	if (fault_is(outcome->fault, FAULT_USAGE) || fault_is(outcome->fault, FAULT_CONFIG))
		return 2;
	return outcome->fault ? 1 : outcome->status;
}

static bool print_plainly(Arena *a, const Outcome *outcome)
{
	Str answer = outcome->fault ? outcome->unsaved_reply : outcome->result;
	bool printed =
		!answer.n || outcome->result_shown || terminal_line(a, STDOUT_FILENO, answer);
	if (outcome->fault)
		terminal_line(a, STDERR_FILENO, complaint(a, outcome));
	return printed;
}

int outcome_print(Arena *a, const Outcome *outcome)
{
	if (!outcome->as_envelope)
		return print_plainly(a, outcome) ? status_of(outcome) : 1;
	Str envelope = outcome->envelope.n ? outcome->envelope : outcome_envelope(a, outcome);
	return file_write_all(STDOUT_FILENO, envelope) ? status_of(outcome) : 1;
}

int outcome_print_exhausted(const Outcome *outcome)
{
	char line[256];
	if (outcome->as_envelope && outcome->envelope.n)
		return !file_write_all(STDOUT_FILENO, outcome->envelope);
	Str id = str_made_of(outcome->session_id, "._@:+=-") ? str_head(outcome->session_id, 128)
	                                                     : S("");
	Buf text = { .p = line, .room = sizeof line }; /* It fits, so it needs no arena. */
	buf_add_c(&text, "crew: out of memory\n");
	if (outcome->as_envelope) {
		text.n = 0;
		buf_fmt(&text,
		        "{\"result\":\"crew: out of memory\",\"session_id\":\"%.*s\","
		        "\"is_error\":true,\"error\":\"limit\"}\n",
		        FMT(id));
	}
	bool printed = file_write_all(outcome->as_envelope ? STDOUT_FILENO : STDERR_FILENO,
	                              buf_str(&text));
	return !(printed && outcome->exit_zero);
}
