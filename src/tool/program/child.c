/* We fork a supervisor (supervisor.h), which forks the process that becomes the program. */
#include "tool/program/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "base/process.h"
#include "base/resources.h"
#include "base/wait.h"
#include "tool/sandbox/allowed_paths.h"
#include "tool/sandbox/fd_passing.h"
#include "tool/sandbox/sandbox.h"
#include "tool/sandbox/tmpdir.h"

#define USUAL_PATH "/usr/local/bin:/usr/bin:/bin"
#define LAUNCH_TIMEOUT_S 30
#define CANNOT_RUN_STATUS 127

/* A pipe or a pair of sockets. An end that is closed, or was never opened, is -1. */
typedef struct {
	int parent_end, child_end;
} Channel;

#define NO_CHANNEL ((Channel){ .parent_end = -1, .child_end = -1 })

typedef struct {
	Channel input, output, errors; /* Between us and the program. */
	Channel launch;   /* The program's process sends its id and, if it cannot be run, why. */
	Channel control;  /* Between us and the supervisor. */
	Channel handover; /* The program's process sends seccomp's listener to the supervisor. */
} Channels;

/* The supervisor of a command that has ended, whose background processes may not have. */
typedef struct Leftover {
	Supervisor supervisor;
	struct Leftover *next;
} Leftover;

static bool is_confined(const ChildSpec *spec)
{
	return spec->confine && spec->confine->policy->sandbox != SANDBOX_OFF;
}

/* ---- Channels ---- */

static bool open_pipe_to_child(Channel *channel)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return false;
	*channel = (Channel){ .parent_end = ends[1], .child_end = ends[0] };
	return true;
}

static bool open_pipe_from_child(Channel *channel)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return false;
	*channel = (Channel){ .parent_end = ends[0], .child_end = ends[1] };
	return true;
}

static bool open_sockets(Channel *channel)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return false;
	*channel = (Channel){ .parent_end = ends[0], .child_end = ends[1] };
	return true;
}

static bool set_nonblocking(int fd)
{
	return fcntl(fd, F_SETFL, O_NONBLOCK) == 0;
}

/* On false, see errno. What was opened until then stays open. */
static bool open_channels(const ChildSpec *spec, Channels *c)
{
	if (!open_pipe_to_child(&c->input) || !set_nonblocking(c->input.parent_end))
		return false;
	if (!open_pipe_from_child(&c->output) || !set_nonblocking(c->output.parent_end))
		return false;
	if (spec->split) {
		if (!open_pipe_from_child(&c->errors) || !set_nonblocking(c->errors.parent_end))
			return false;
	}
	if (!open_pipe_from_child(&c->launch) || !open_sockets(&c->control))
		return false;
	if (is_confined(spec))
		return open_sockets(&c->handover);
	return true;
}

/* Once the program's process has them, nobody else may, or they would never show its end. */
static void close_program_ends(Channels *c)
{
	file_close(&c->input.child_end);
	file_close(&c->output.child_end);
	file_close(&c->errors.child_end);
	file_close(&c->launch.child_end);
	file_close(&c->handover.child_end);
}

/* ---- Starting ---- */

Str child_find(Arena *a, Str program)
{
	Str folders = str_or(str_c(getenv("PATH")), S(USUAL_PATH));
	for (Str folder; str_next(&folders, ':', &folder);) {
		Str path = path_join(a, str_or(folder, S("./")), program);
		if (access(path_z(a, path), X_OK) == 0 && !file_is_folder(a, path))
			return path;
	}
	return S("");
}

/* The supervisor has closed all three, so the first descriptor to be opened is standard input. */
static void set_standard_streams(const ChildSpec *spec, const Channels *c)
{
	int null = -1;
	if (!spec->feed)
		null = open("/dev/null", O_RDONLY);
	/* Where there is no /dev/null, a pipe that nobody writes to reads the same. */
	if (null != STDIN_FILENO)
		dup2(c->input.child_end, STDIN_FILENO);
	dup2(c->output.child_end, STDOUT_FILENO);
	if (spec->split)
		dup2(c->errors.child_end, STDERR_FILENO);
	else
		dup2(c->output.child_end, STDERR_FILENO);
}

/* In the program's process. It returns only on failure. */
static const Fault *exec_program(Arena *a, const ChildSpec *spec, const Channels *c)
{
	Str program = spec->argv.at[0];
	char **argv = NEW(a, char *, spec->argv.n + 1);
	for (size_t i = 0; i < spec->argv.n; i++)
		argv[i] = str_z(a, spec->argv.at[i]);
	for (size_t i = 0; i < spec->env.n; i++)
		if (putenv(str_z(a, spec->env.at[i])) != 0)
			return fault_errno(a, FAULT_TOOL, "cannot set the environment");
	set_standard_streams(spec, c);
	if (is_confined(spec))
		TRY(sandbox_enter(a, spec->confine, program, c->handover.child_end));
	if (spec->folder.n && chdir(path_z(a, spec->folder)) != 0)
		return fault_errno(a, FAULT_TOOL, "cannot enter %.*s", FMT(spec->folder));
	resources_restore_limits();
	Str path = program;
	if (!str_has(program, "/"))
		path = child_find(a, program);
	execv(path_z(a, path), argv);
	return fault_errno(a, FAULT_TOOL, "cannot run %.*s", FMT(program));
}

static _Noreturn void launch(Arena *a, const ChildSpec *spec, const Channels *c)
{
	pid_t self = getpid();
	wait_after_fork();
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	bool announced = file_write_all(c->launch.child_end, (Str){ (char *)&self, sizeof self });
	if (announced) {
		const Fault *f = exec_program(a, spec, c);
		file_write_all(c->launch.child_end, f->text);
	}
	_exit(CANNOT_RUN_STATUS);
}

/* In the supervisor's process. */
static _Noreturn void supervise(Arena *a, const ChildSpec *spec, Channels *c)
{
	supervisor_begin();
	/* Whoever reads our output must not wait for a supervisor. */
	close(STDIN_FILENO);
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	pid_t program = fork();
	if (program == 0)
		launch(a, spec, c);
	close_program_ends(c);

	Supervised supervised = {
		.program = program,
		.control = c->control.child_end,
		.listener = -1,
		.output = c->output.parent_end,
		.errors = c->errors.parent_end,
	};
	if (is_confined(spec)) {
		supervised.listener = fd_receive(c->handover.parent_end);
		supervised.grants = allowed_paths_list(a, spec->confine);
	}
	supervisor_serve(&supervised);
}

static const Fault *start_supervisor(Arena *a, const ChildSpec *spec, Channels *c,
                                     pid_t *supervisor)
{
	if (!open_channels(spec, c))
		return fault_resource(a, FAULT_TOOL, "cannot make a pipe");
	int tmpdir = -1; /* The supervisor claims it too. */
	if (is_confined(spec))
		TRY(tmpdir_claim(a, spec->confine->run, &tmpdir));
	int kept[] = {
		c->input.child_end,     c->output.child_end,
		c->output.parent_end,   c->errors.child_end,
		c->errors.parent_end,   c->launch.child_end,
		c->control.child_end,   c->handover.child_end,
		c->handover.parent_end, tmpdir,
	};
	*supervisor = process_fork(kept, COUNT(kept));
	if (*supervisor == 0)
		supervise(a, spec, c);
	if (*supervisor < 0)
		return fault_resource(a, FAULT_TOOL, "cannot start a process");
	return NULL;
}

static const Fault *await_launch(Arena *a, int fd, Deadline deadline, pid_t *pid)
{
	Str report;
	Deadline soon = deadline_in(SECONDS(LAUNCH_TIMEOUT_S), deadline);
	TRY(file_read_fd(a, fd, S("a program's start"), MIB, soon, &report));
	if (report.n < sizeof *pid)
		return fault(a, FAULT_SHORTAGE,
		             "cannot start a process: the system has no room for it");
	memcpy(pid, report.p, sizeof *pid);
	Str failure = str_skip(report, sizeof *pid);
	if (failure.n)
		return fault(a, FAULT_TOOL, "%.*s", FMT(failure));
	return NULL;
}

const Fault *child_start(Arena *a, const ChildSpec *spec, Deadline deadline, Child *child)
{
	*child = (Child){ .input = -1, .output = -1, .errors = -1 };
	for (size_t i = 0; i < spec->argv.n; i++)
		if (str_has_nul(spec->argv.at[i]))
			return fault(a, FAULT_TOOL, "a command cannot hold a NUL character");
	env_wipe_secrets();
	prctl(PR_SET_DUMPABLE, 0); /* Our memory holds the keys: only root may look into it. */

	Channels c = {
		.input = NO_CHANNEL,
		.output = NO_CHANNEL,
		.errors = NO_CHANNEL,
		.launch = NO_CHANNEL,
		.control = NO_CHANNEL,
		.handover = NO_CHANNEL,
	};
	pid_t supervisor = 0;
	const Fault *f = start_supervisor(a, spec, &c, &supervisor);
	close_program_ends(&c);
	file_close(&c.control.child_end);
	file_close(&c.handover.parent_end);
	if (!spec->feed)
		file_close(&c.input.parent_end);
	if (f)
		file_close(&c.control.parent_end);
	*child = (Child){
		.input = c.input.parent_end,
		.output = c.output.parent_end,
		.errors = c.errors.parent_end,
		.supervisor = { .pid = supervisor, .control = c.control.parent_end },
	};
	if (!f)
		f = await_launch(a, c.launch.parent_end, deadline, &child->pid);
	file_close(&c.launch.parent_end);
	if (f)
		child_kill(child);
	return f;
}

/* ---- Ending ---- */

bool child_has_ended(const Child *child)
{
	struct pollfd control = { .fd = child->supervisor.control, .events = POLLIN };
	return child->ended || poll(&control, 1, 0) > 0;
}

const Fault *child_wait(Arena *a, Child *child, Deadline deadline, int *status)
{
	int control = child->supervisor.control;
	bool supervised = child->supervisor.pid > 0;
	if (supervised && !child_has_ended(child))
		TRY(wait_fd(a, control, POLLIN, deadline));
	/* Another job may have read the status while this one waited. */
	if (supervised && !child->ended) {
		ssize_t got = recv(control, &child->end, sizeof child->end, MSG_DONTWAIT);
		child->ended = got > 0;
	}
	*status = child->ended ? child->end.status
	                       : SIGKILL; /* It does not outlive its supervisor. */
	return NULL;
}

static void close_ends(Child *child)
{
	file_close(&child->input);
	file_close(&child->output);
	file_close(&child->errors);
}

void child_kill(Child *child)
{
	Child dying = *child; /* Whoever runs while we wait may start another in its place. */
	*child = (Child){ .input = -1, .output = -1, .errors = -1, .pid = dying.pid };
	supervisor_stop(&dying.supervisor);
	close_ends(&dying);
}

void child_release(Child *child, Run *run)
{
	if (child->ended && child->end.left_none) { /* Another call may need its process. */
		child_kill(child);
		return;
	}
	close_ends(child);
	send(child->supervisor.control, "", 1, MSG_NOSIGNAL);

	child_reap_released(run);
	Leftover *vacant = run->children;
	while (vacant && vacant->supervisor.pid)
		vacant = vacant->next;
	if (!vacant) {
		vacant = NEW(&run->memory, Leftover, 1);
		vacant->next = run->children;
		run->children = vacant;
	}
	vacant->supervisor = child->supervisor;
	child->supervisor.pid = 0;
}

bool child_reap_released(Run *run)
{
	bool any = false;
	for (Leftover *left = run->children; left; left = left->next) {
		if (!left->supervisor.pid)
			continue;
		any = true;
		if (supervisor_has_ended(&left->supervisor))
			supervisor_stop(&left->supervisor);
	}
	return any;
}

void child_kill_released(Run *run)
{
	for (Leftover *left = run->children; left; left = left->next)
		supervisor_stop(&left->supervisor);
	run->children = NULL;
}
