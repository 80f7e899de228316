#include "crew/kickoff.h"

#include "base/jobs.h"
#include "crew/checkpoint.h"
#include "crew/task.h"
#include "crew/task_prompt.h"
#include "tool/file/files.h"

#define CONTEXT_SEPARATOR "\n\n----------\n\n"

/* Tasks that start together: one ordinary task, or an unbroken run of async ones. */
typedef struct {
	Arena *a;
	Kickoff *k;
	Checkpoints *checkpoints;
	size_t first;
} Stage;

/* CrewAI's rule: those named; else all earlier outputs, but none for an async task. */
static Str context_for(Arena *a, const Kickoff *k, size_t index)
{
	const TaskSpec *task = &k->project.tasks.at[index];
	size_t count = task->context_given ? task->context.n : task->async ? 0 : index;
	Buf context = buf_new(a);
	for (size_t i = 0; i < count; i++)
		buf_join(&context, CONTEXT_SEPARATOR,
		         k->results[task->context_given ? task->context.at[i] : i].output);
	return buf_str(&context);
}

static const Fault *write_output(Arena *a, const TaskSpec *task, Str output, Deadline deadline)
{
	if (!task->output_file.n)
		return NULL;
	const Json *json = task->output_schema ? json_try(a, output) : NULL;
	return fault_as(a, FAULT_TASK,
	                files_write_inside(a, task->output_file,
	                                   json ? json_pretty(a, json) : output,
	                                   task->create_directory, deadline));
}

/* The checkpoint comes before the file, so that a file that cannot be written wastes nothing. */
static const Fault *do_task(Arena *a, const Stage *stage, size_t index, Meter *meter)
{
	TaskResult *result = &stage->k->results[index];
	Str context = context_for(a, stage->k, index);
	result->resumed = checkpoint_find(stage->checkpoints, index, context, result);
	if (!result->resumed) {
		Reply answer;
		TRY(task_perform(a, stage->k, index, context, meter, &answer));
		result->output = str_copy(stage->a, answer.text);
		result->truncated = answer.truncated;
		if (answer.truncated && index + 1 < stage->k->project.tasks.n)
			event_say(a, EVENT_WARNING, "task %.*s was cut off by the token limit",
			          FMT(result->name));
		TRY(checkpoint_add(a, stage->checkpoints, index, context, result));
	}
	return write_output(a, &stage->k->project.tasks.at[index], result->output,
	                    stage->k->deadline);
}

static bool run_task(void *context, size_t offset)
{
	const Stage *stage = context;
	Kickoff *k = stage->k;
	size_t index = stage->first + offset;
	TaskResult *result = &k->results[index];
	Event event = { EVENT_TASK, result->name, result->agent, .number = index + 1,
		        .total = k->project.tasks.n };
	Meter meter = { .whole = &k->meter };
	Arena scratch = { 0 };
	int64_t start = clock_now();
	event_report(&event);
	result->fault = fault_in(stage->a, do_task(&scratch, stage, index, &meter), "task %.*s",
	                         FMT(result->name));
	arena_free(&scratch);
	event.kind = EVENT_TASK_DONE;
	event.ms = clock_now() - start;
	event.usage = result->usage = meter.usage;
	event.failed = result->fault != NULL;
	event_report(&event);
	return !result->fault;
}

static const Fault *run_stages(Arena *a, Kickoff *k, Checkpoints *checkpoints)
{
	const TaskSpec *tasks = k->project.tasks.at;
	for (size_t first = 0, end = 1; first < k->project.tasks.n; first = end++) {
		while (tasks[first].async && end < k->project.tasks.n && tasks[end].async)
			end++;
		jobs_run(end - first, run_task, &(Stage){ a, k, checkpoints, first });
		for (size_t i = first; i < end; i++)
			TRY(k->results[i].fault);
		k->last = &k->results[end - 1];
	}
	return k->last ? NULL : fault(a, FAULT_CONFIG, "the crew has no tasks");
}

const Fault *kickoff_run(Arena *a, Kickoff *k, const Json *inputs)
{
	TRY(project_fill(a, k->crew->project, inputs, &k->project));
	k->results = NEW(a, TaskResult, k->project.tasks.n);
	for (size_t i = 0; i < k->project.tasks.n; i++) {
		const TaskSpec *task = &k->project.tasks.at[i];
		k->results[i].name = task->name;
		k->results[i].agent = prompt_role(task_performer(&k->project, task));
	}
	Checkpoints checkpoints;
	TRY(checkpoint_open(a, k, inputs, &checkpoints));
	const Fault *f = run_stages(a, k, &checkpoints);
	checkpoint_close(&checkpoints);
	return f;
}
