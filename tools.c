/* The built-in tools, and the way of every call: checked, approved, recorded, run and cut. */
#include "tools.h"

#include "base/event.h"
#include "base/file.h"
#include "base/jobs.h"
#include "base/wait.h"
#include "tool/arguments.h"
#include "tool/excerpt.h"
#include "tool/file/files.h"
#include "tool/program/program.h"
#include "tool/sandbox/allowed_paths.h"
#include "tool/sandbox/sandbox.h"
#include "tool/sandbox/tmpdir.h"
#include "tool/web/web.h"

#define FILE_TOOL(tool) files_run, (void *)&(tool)

static const Fault *working_folder(Arena *a, const ToolUse *use, Str *result)
{
	(void)use;
	return path_resolve(a, S("."), result);
}

/* Here, parameters are only names: after "?" if optional, and after "#" if a whole number. */
static const Tool builtins[] = {
	{ "get_working_folder", "Return the agent's current working folder (absolute path).", "",
	  MAY_READ, working_folder },
	{ "run_shell", "Run a shell command in the working folder and return its output.",
	  "command", MAY_EXEC, program_run_shell },
	{ "read_file",
	  "Read a text file, whole or line_count lines from start_line (the first is 1).",
	  "path ?#start_line ?#line_count", MAY_READ, FILE_TOOL(files_read) },
	{ "write_file", "Create or replace a text file, making its folders if need be.",
	  "path content", MAY_WRITE, FILE_TOOL(files_write) },
	{ "edit_file",
	  "Replace the text `old`, which must occur exactly once in the file, with `new`.",
	  "path old new", MAY_WRITE, FILE_TOOL(files_edit) },
	{ "list_directory", "List a folder, by default the working folder.", "?path", MAY_READ,
	  FILE_TOOL(files_list) },
	{ "search_files",
	  "Find the lines that match a regular expression, in one file or all files under a folder "
	  "(by default the working folder). Start the pattern with (?i) to ignore case.",
	  "pattern ?path", MAY_READ, FILE_TOOL(files_search) },
	{ "fetch_url", "Fetch a web page and return it as readable text.", "url", MAY_NET,
	  web_fetch },
	{ "web_search", "Search the web and return the top results with their links.", "query",
	  MAY_NET, web_search },
};

typedef struct {
	Arena *a;
	const ToolPolicy *policy;
	const Toolset *set;
	ToolCall *calls;
	Deadline deadline;
	const Fault *stop; /* The first fault that ends the whole batch. */
} Batch;

static size_t calls_started;

const Fault *tools_prepare(Arena *a, const ToolPolicy *policy)
{
	TRY(allowed_paths_prepare(a, policy));
	return policy->sandbox == SANDBOX_OFF ? NULL : sandbox_check(a);
}

void tools_clean_up(void)
{
	child_kill_released();
	tmpdir_remove();
}

size_t tools_calls_started(void)
{
	return calls_started;
}

static const Tool *find(const Tool *tools, size_t count, Str name)
{
	for (size_t i = 0; i < count; i++)
		if (str_is(name, tools[i].name))
			return &tools[i];
	return NULL;
}

const Tool *tools_find(const Toolset *set, Str name)
{
	return find(set->at, set->n, name);
}

static const Fault *unknown(Arena *a, const Tool *tools, size_t count, Str name)
{
	Buf known = { .a = a };
	for (size_t i = 0; i < count; i++)
		buf_join(&known, ", ", str_c(tools[i].name));
	Str names = str_or(buf_str(&known), S("none"));
	return fault(a, FAULT_CONFIG, "there is no tool named \"%.*s\"; the tools are: %.*s",
	             FMT(name), FMT(names));
}

static const char *schema_for(Arena *a, Str names)
{
	Buf properties = { .a = a }, required = { .a = a };
	for (Str name; str_next(&names, ' ', &name);) {
		bool optional = str_eat(&name, "?"), whole = str_eat(&name, "#");
		name = str_fmt(a, "\"%.*s\"", FMT(name));
		buf_join(&properties, ",", name);
		buf_fmt(&properties, ":{\"type\":\"%s\"}", whole ? "integer" : "string");
		if (!optional)
			buf_join(&required, ",", name);
	}
	if (!properties.n)
		return TOOL_NO_PARAMETERS;
	return str_fmt(a, "{\"type\":\"object\",\"properties\":{%s},\"required\":[%.*s]}",
	               properties.p, FMT(required))
	        .p;
}

const Fault *tools_add_builtin(Arena *a, const ToolPolicy *policy, Toolset *set, Str name)
{
	const Tool *tool = find(builtins, COUNT(builtins), name);
	if (!tool)
		return unknown(a, builtins, COUNT(builtins), name);
	if (tools_find(set, name))
		return NULL;
	if (tool->run == web_search)
		TRY(web_search_ready(a));
	if (tool->may & MAY_NET && policy->sandbox != SANDBOX_OFF && !policy->allow_net)
		event_say(a, EVENT_WARNING, "%s will be refused: the sandbox needs --allow-net",
		          tool->name);
	PUSH(a, set, *tool);
	set->at[set->n - 1].parameters = schema_for(a, str_c(tool->parameters));
	return NULL;
}

static void stop(Batch *batch, const Fault *why)
{
	if (!batch->stop)
		batch->stop = fault_keep(batch->a, why);
}

/* One question at a time, however many calls are under way. */
static const Fault *seek_approval(Arena *a, Batch *batch, const Tool *tool, const Json *arguments)
{
	static bool asking;
	bool approved = false;
	if (!batch->policy->approve || !(tool->may & (MAY_WRITE | MAY_EXEC)))
		return NULL;
	TRY(wait_while(a, &asking, batch->deadline));
	asking = true;
	stop(batch, batch->policy->approve(a, str_c(tool->name), arguments, &approved));
	asking = false;
	return approved ? NULL : fault(a, FAULT_TOOL, "the user did not allow this call");
}

/* *start is moved past the time that a person took to approve. */
static const Fault *attempt(Arena *a, Batch *batch, const ToolCall *call, int64_t *start,
                            Str *result)
{
	const Tool *tool = tools_find(batch->set, call->name);
	if (!tool)
		return unknown(a, batch->set->at, batch->set->n, call->name);
	ToolUse use = { tool->context, .policy = batch->policy, .deadline = batch->deadline };
	TRY(arguments_read(a, tool, call->arguments, &use.arguments));
	const Fault *refusal = seek_approval(a, batch, tool, use.arguments);
	*start = clock_now();
	TRY(refusal);
	TRY(batch->stop);
	int64_t ms = batch->policy->timeout_ms;
	if (!(tool->may & NO_TOOL_TIMEOUT) && ms > 0)
		use.deadline = deadline_in(ms, batch->deadline);
	calls_started++;
	const Fault *f = tool->run(a, &use, result);
	if (fault_is(f, FAULT_TIMEOUT) && use.deadline.at < batch->deadline.at &&
	    deadline_passed(use.deadline))
		return fault(a, FAULT_TIMEOUT, "timed out after %lld %s, and was stopped",
		             (long long)(ms % 1000 ? ms : ms / 1000), ms % 1000 ? "ms" : "s");
	return f;
}

static Str word_result(Arena *a, const Fault *f, Str output)
{
	Excerpt *excerpt = excerpt_new(a);
	if (f)
		excerpt_add(excerpt,
		            str_fmt(a, "Error: %.*s%s", FMT(f->text), output.n ? "\n" : ""));
	excerpt_add(excerpt, output);
	Str text = excerpt_finish(excerpt, TOOL_MAX_RESULT);
	return str_trim(text).n ? text : S("(no output)");
}

static void record(Batch *batch, const Event *event)
{
	if (!event_report(event))
		stop(batch,
		     fault(batch->a, FAULT_STORE, "cannot write the trace, so no tool may run"));
}

static bool run_call(void *context, size_t index)
{
	Batch *batch = context;
	ToolCall *call = &batch->calls[index];
	stop(batch, wait_check(batch->a, batch->deadline));
	if (!batch->stop)
		record(batch, &(Event){ EVENT_TOOL, call->name, call->arguments, call->id });
	if (batch->stop)
		return false;
	Arena scratch = { 0 };
	int64_t start = clock_now();
	Str output = call->failed ? call->result : S("");
	const Fault *f = call->failed ? NULL : attempt(&scratch, batch, call, &start, &output);
	call->failed |= f != NULL;
	call->result = str_copy(batch->a, word_result(&scratch, f, output));
	arena_free(&scratch);
	record(batch, &(Event){ EVENT_TOOL_DONE, call->name, call->result, call->id,
	                        clock_now() - start, .failed = call->failed });
	stop(batch, fault_in(batch->a, wait_check(batch->a, batch->deadline), "running %.*s",
	                     FMT(call->name)));
	return !batch->stop;
}

const Fault *tools_run(Arena *a, const ToolPolicy *policy, const Toolset *set, ToolCall *calls,
                       size_t count, Deadline deadline)
{
	Batch batch = { a, policy, set, calls, deadline };
	bool in_order = false;
	for (size_t i = 0; i < count; i++) {
		const Tool *tool = tools_find(set, calls[i].name);
		in_order |= tool && tool->may & MAY_WRITE;
	}
	if (in_order)
		for (size_t i = 0; i < count && run_call(&batch, i); i++)
			;
	else
		jobs_run(count, run_call, &batch);
	return batch.stop;
}
