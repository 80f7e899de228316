#include "tool/program/program.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/wait.h"
#include "tool/excerpt.h"

#define DRAIN_MS 100 /* After the exit, for output that is still on its way through a `tee`. */
#define READ_SIZE (16 * KIB)
#define ARGUMENT_ROOM (128 * KIB - 1) /* Linux's limit for one argument. */

typedef struct {
	Child child;
	Str input;
	Excerpt *output, *errors;
} Program;

static void take_from(int *fd, Excerpt *excerpt)
{
	char bytes[READ_SIZE];
	ssize_t got = read(*fd, bytes, sizeof bytes);
	if (got > 0)
		excerpt_add(excerpt, (Str){ bytes, (size_t)got });
	else if (got == 0 || errno != EAGAIN)
		file_close(fd);
}

/* What the pipe holds at this moment, however late we come for it. */
static void take_the_rest(int *fd, Excerpt *excerpt)
{
	int waiting = 0;
	if (*fd < 0 || ioctl(*fd, FIONREAD, &waiting))
		return;
	for (size_t taken = 0; taken < (size_t)waiting && *fd >= 0; taken += READ_SIZE)
		take_from(fd, excerpt);
}

static void feed(Program *program)
{
	ssize_t sent = write(program->child.input, program->input.p, program->input.n);
	program->input = str_skip(program->input, (size_t)MAX(sent, 0));
	if (!program->input.n || (sent < 0 && errno != EAGAIN))
		file_close(&program->child.input);
}

/* Moves what is ready. *exited tells whether the supervisor has news of the program's end. */
static const Fault *pump(Arena *a, Program *program, Deadline deadline, bool *exited)
{
	Child *child = &program->child;
	struct pollfd fds[] = { { child->input, POLLOUT },
		                { child->output, POLLIN },
		                { child->errors, POLLIN },
		                { *exited ? -1 : child->supervisor.line, POLLIN } };
	TRY(wait_poll(a, fds, COUNT(fds), deadline));
	if (fds[0].revents)
		feed(program);
	if (fds[1].revents)
		take_from(&child->output, program->output);
	if (fds[2].revents)
		take_from(&child->errors, program->errors);
	*exited |= fds[3].revents != 0;
	return NULL;
}

static const Fault *follow(Arena *a, Program *program, Deadline deadline, int *status)
{
	Child *child = &program->child;
	bool exited = false;
	while (!exited) {
		const Fault *f = pump(a, program, deadline, &exited);
		/* We may be the ones who are late, having been stopped or kept busy. */
		if (fault_is(f, FAULT_TIMEOUT) && child_has_ended(child))
			break;
		TRY(f);
	}
	TRY(child_wait(a, child, deadline, status));

	/* A process in the background may hold the pipes for ever. */
	exited = true;
	Deadline soon = deadline_in(DRAIN_MS, DEADLINE_NEVER);
	while (child->output >= 0 || child->errors >= 0)
		if (pump(a, program, soon, &exited))
			break;
	take_the_rest(&child->output, program->output);
	take_the_rest(&child->errors, program->errors);
	return NULL;
}

static Str printed(Program *program, bool failed)
{
	bool both = failed && excerpt_overflows(program->output, 0) &&
	            excerpt_overflows(program->errors, 0);
	Str errors = excerpt_finish(program->errors, both ? EXCERPT_ROOM / 2 : EXCERPT_ROOM);
	Str output = excerpt_finish(program->output, both ? EXCERPT_ROOM - errors.n : EXCERPT_ROOM);
	if (!both)
		return str_or(output, errors);
	Buf all = { .a = program->output->head.a };
	buf_add(&all, output);
	buf_join(&all, str_ends(output, "\n") ? "" : "\n", errors);
	return buf_str(&all);
}

const Fault *program_run(Arena *a, const ToolUse *use, ChildSpec spec, Str input, Str *result)
{
	Program program = { .input = input, .output = excerpt_new(a), .errors = excerpt_new(a) };
	int status = 0;
	spec.confine = use;
	TRY(child_start(a, &spec, use->deadline, &program.child));
	const Fault *f = follow(a, &program, use->deadline, &status);
	if (f)
		child_kill(&program.child);
	else
		child_release(&program.child, use->run);
	if (WIFSIGNALED(status))
		f = fault(a, FAULT_TOOL, "killed by signal %d", WTERMSIG(status));
	else if (status)
		f = fault(a, FAULT_TOOL, "exit status %d", WEXITSTATUS(status));
	*result = printed(&program, f != NULL);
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
	ChildSpec spec = { 0 };
	PUSH(a, &spec.argv, shell);
	PUSH(a, &spec.argv, S("-c"));
	PUSH(a, &spec.argv, S("--"));
	if (command.n > ARGUMENT_ROOM)
		add_in_pieces(a, &spec.argv, command);
	else
		PUSH(a, &spec.argv, command);
	return program_run(a, use, spec, S(""), result);
}
