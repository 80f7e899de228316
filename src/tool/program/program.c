#include "tool/program/program.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/wait.h"
#include "tool/clip.h"

#define DRAIN_MS 100 /* After the exit, for output that is still on its way through a `tee`. */
#define ARGUMENT_ROOM (128 * KIB - 1) /* Linux's limit for one argument. */

typedef struct {
	Child child;
	Str input;
	Clip *output, *errors;
} Run;

static void take_from(int *fd, Clip *clip)
{
	char bytes[64 * KIB];
	ssize_t got = read(*fd, bytes, sizeof bytes);
	if (got > 0)
		clip_add(clip, (Str){ bytes, (size_t)got });
	else if (got == 0 || errno != EAGAIN)
		file_close(fd);
}

static void feed(Run *run)
{
	ssize_t sent = write(run->child.input, run->input.p, run->input.n);
	run->input = str_skip(run->input, (size_t)MAX(sent, 0));
	if (!run->input.n || (sent < 0 && errno != EAGAIN))
		file_close(&run->child.input);
}

/* Moves what is ready. *exited tells whether the keeper has news of the program's end. */
static const Fault *pump(Arena *a, Run *run, Deadline deadline, bool *exited)
{
	Child *child = &run->child;
	struct pollfd fds[] = { { child->input, POLLOUT },
		                { child->output, POLLIN },
		                { child->errors, POLLIN },
		                { *exited ? -1 : child->keeper.line, POLLIN } };
	TRY(wait_poll(a, fds, COUNT(fds), deadline));
	if (fds[0].revents)
		feed(run);
	if (fds[1].revents)
		take_from(&child->output, run->output);
	if (fds[2].revents)
		take_from(&child->errors, run->errors);
	*exited |= fds[3].revents != 0;
	return NULL;
}

static const Fault *follow(Arena *a, Run *run, Deadline deadline, int *status)
{
	bool exited = false;
	while (!exited)
		TRY(pump(a, run, deadline, &exited));
	TRY(child_wait(a, &run->child, deadline, status));
	/* A process in the background may hold the pipes for ever. */
	Deadline soon = deadline_in(DRAIN_MS, deadline);
	while ((run->child.output >= 0 || run->child.errors >= 0) && !pump(a, run, soon, &exited))
		;
	return NULL;
}

static Str printed(Run *run, bool failed)
{
	bool both = failed && clip_overflows(run->output, 0) && clip_overflows(run->errors, 0);
	Str errors = clip_finish(run->errors, both ? CLIP_ROOM / 2 : CLIP_ROOM);
	Str output = clip_finish(run->output, both ? CLIP_ROOM - errors.n : CLIP_ROOM);
	if (!both)
		return str_or(output, errors);
	Buf all = { .a = run->output->head.a };
	buf_add(&all, output);
	buf_join(&all, str_ends(output, "\n") ? "" : "\n", errors);
	return buf_str(&all);
}

const Fault *program_run(Arena *a, const ChildPlan *plan, Str input, Deadline deadline, Str *result)
{
	Run run = { .input = input, .output = clip_new(a), .errors = clip_new(a) };
	int status = 0;
	TRY(child_start(a, plan, &run.child));
	const Fault *f = follow(a, &run, deadline, &status);
	if (f)
		child_kill(&run.child);
	else
		child_release(&run.child);
	if (WIFSIGNALED(status))
		f = fault(a, FAULT_TOOL, "killed by signal %d", WTERMSIG(status));
	else if (status)
		f = fault(a, FAULT_TOOL, "exit status %d", WEXITSTATUS(status));
	*result = printed(&run, f != NULL);
	return f;
}

/* Models write bash, whatever they are told. */
Str program_shell(Arena *a)
{
	Str names = S("/bin/bash bash /bin/sh sh"), path = S("");
	for (Str name; !path.n && str_next(&names, ' ', &name);)
		path = child_find(a, name);
	return path;
}

/* A command too long for one argument goes in several, and the shell joins them. */
static void add_in_pieces(Arena *a, StrList *argv, Str command)
{
	Buf joiner = { .a = a };
	buf_add_c(&joiner, "eval \"set --;");
	for (size_t i = 0; i * ARGUMENT_ROOM < command.n; i++)
		buf_fmt(&joiner, "${%zu}", i + 1);
	buf_byte(&joiner, '"');
	PUSH(a, argv, buf_str(&joiner));
	PUSH(a, argv, argv->at[0]);
	for (; command.n; command = str_skip(command, ARGUMENT_ROOM))
		PUSH(a, argv, str_head(command, ARGUMENT_ROOM));
}

const Fault *program_run_shell(Arena *a, const ToolUse *use, Str *result)
{
	Str shell = program_shell(a), command = json_text(use->arguments, "command");
	if (!shell.n)
		return fault(a, FAULT_TOOL, "this machine has no shell, so commands cannot be run");
	ChildPlan plan = { .confine = use->place };
	PUSH(a, &plan.argv, shell);
	PUSH(a, &plan.argv, S("-c"));
	PUSH(a, &plan.argv, S("--"));
	if (command.n > ARGUMENT_ROOM)
		add_in_pieces(a, &plan.argv, command);
	else
		PUSH(a, &plan.argv, command);
	return program_run(a, &plan, S(""), use->deadline, result);
}
