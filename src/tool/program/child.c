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
#include "tool/sandbox/sandbox.h"
#include "tool/sandbox/seccomp_broker.h"
#include "tool/sandbox/tmpdir.h"

#define USUAL_PATH "/usr/local/bin:/usr/bin:/bin"

/*
 * The channels of a start. The first three become the program's descriptors of those numbers. On
 * LAUNCH it sends its id and then, if it cannot be run, why. HANDOVER joins it to its supervisor.
 */
enum { INPUT, OUTPUT, ERRORS, LAUNCH, LINE, HANDOVER, CHANNELS };
typedef struct {
	int near[CHANNELS],
		far[CHANNELS]; /* The far ends are the program's, or its supervisor's. */

} Channels;

/* The supervisor of a command that has ended, whose background processes may not have. */
typedef struct Leftover {
	Supervisor supervisor;
	struct Leftover *next;
} Leftover;

static void close_each(int *fds, size_t count)
{
	while (count--)
		file_close(fds++);
}

static bool open_channel(Channels *c, int which)
{
	int ends[2];
	if (which >= LINE ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)
	                  : pipe2(ends, O_CLOEXEC))
		return false;
	c->near[which] = which == INPUT ? ends[1] : ends[0];
	c->far[which] = which == INPUT ? ends[0] : ends[1];
	return which > ERRORS || !fcntl(c->near[which], F_SETFL, O_NONBLOCK);
}

static bool is_confined(const ChildSpec *spec)
{
	return spec->confine && spec->confine->policy->sandbox != SANDBOX_OFF;
}

Str child_find(Arena *a, Str program)
{
	Str folders = str_or(str_c(getenv("PATH")), S(USUAL_PATH));
	for (Str folder; str_next(&folders, ':', &folder);) {
		Str path = path_join(a, str_or(folder, S("./")), program);
		if (!access(path_z(a, path), X_OK) && !file_is_folder(a, path))
			return path;
	}
	return S("");
}

/* In the program's process. It returns only on failure. */
static const Fault *exec_program(Arena *a, const ChildSpec *spec, const Channels *c)
{
	Str program = spec->argv.at[0];
	char **argv = NEW(a, char *, spec->argv.n + 1);
	for (size_t i = 0; i < spec->argv.n; i++)
		argv[i] = str_z(a, spec->argv.at[i]);
	for (size_t i = 0; i < spec->env.n; i++)
		if (putenv(str_z(a, spec->env.at[i])))
			return fault_errno(a, FAULT_TOOL, "cannot set the environment");
	/* Where there is no /dev/null, a pipe that nobody writes to reads the same. */
	int null = spec->feed ? -1 : open("/dev/null", O_RDONLY);
	if (null != INPUT)
		dup2(c->far[INPUT], INPUT);
	dup2(c->far[OUTPUT], OUTPUT);
	dup2(c->far[spec->split ? ERRORS : OUTPUT], ERRORS);
	if (is_confined(spec))
		TRY(sandbox_enter(a, spec->confine, program, c->far[HANDOVER]));
	if (spec->folder.n && chdir(path_z(a, spec->folder)))
		return fault_errno(a, FAULT_TOOL, "cannot enter %.*s", FMT(spec->folder));
	resources_restore_limits();
	Str path = str_has(program, "/") ? program : child_find(a, program);
	execv(path_z(a, path), argv);
	return fault_errno(a, FAULT_TOOL, "cannot run %.*s", FMT(program));
}

static _Noreturn void launch(Arena *a, const ChildSpec *spec, const Channels *c)
{
	pid_t self = getpid();
	wait_after_fork();
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (file_write_all(c->far[LAUNCH], (Str){ (char *)&self, sizeof self }))
		file_write_all(c->far[LAUNCH], exec_program(a, spec, c)->text);
	_exit(127);
}

/* In the supervisor's process. */
static _Noreturn void supervise(Arena *a, const ChildSpec *spec, Channels *c)
{
	supervisor_begin();
	/* Whoever reads our output must not wait for a supervisor. */
	close_each((int[]){ 0, 1, 2 }, 3);
	Supervised supervised = { fork(), c->far[LINE], -1, { c->near[OUTPUT], c->near[ERRORS] } };
	if (supervised.program == 0)
		launch(a, spec, c);
	close_each(c->far, LINE);
	file_close(&c->far[HANDOVER]);
	if (is_confined(spec)) {
		supervised.requests = seccomp_broker_receive_listener(c->near[HANDOVER]);
		supervised.grants = allowed_paths_list(a, spec->confine);
	}
	supervisor_serve(&supervised);
}

static const Fault *start_supervisor(Arena *a, const ChildSpec *spec, Channels *c,
                                     pid_t *supervisor)
{
	for (int i = 0; i < CHANNELS; i++)
		if ((i != ERRORS || spec->split) && (i != HANDOVER || is_confined(spec)) &&
		    !open_channel(c, i))
			return fault_resource(a, FAULT_TOOL, "cannot make a pipe");
	int tmpdir = -1; /* The supervisor claims it too. */
	if (is_confined(spec))
		TRY(tmpdir_claim(a, spec->confine->run, &tmpdir));
	int kept[CHANNELS + 4] = { c->near[OUTPUT], c->near[ERRORS], c->near[HANDOVER], tmpdir };
	memcpy(kept + 4, c->far, sizeof c->far);
	*supervisor = process_fork(kept, COUNT(kept));
	if (*supervisor == 0)
		supervise(a, spec, c);
	return *supervisor < 0 ? fault_resource(a, FAULT_TOOL, "cannot start a process") : NULL;
}

static const Fault *await_launch(Arena *a, int fd, Deadline deadline, pid_t *pid)
{
	Str report;
	TRY(file_read_fd(a, fd, S("a program's start"), MIB, deadline_in(SECONDS(30), deadline),
	                 &report));
	if (report.n < sizeof *pid)
		return fault(a, FAULT_SHORTAGE,
		             "cannot start a process: the system has no room for it");
	memcpy(pid, report.p, sizeof *pid);
	report = str_skip(report, sizeof *pid);
	return report.n ? fault(a, FAULT_TOOL, "%.*s", FMT(report)) : NULL;
}

const Fault *child_start(Arena *a, const ChildSpec *spec, Deadline deadline, Child *child)
{
	*child = (Child){ -1, -1, -1 };
	for (size_t i = 0; i < spec->argv.n; i++)
		if (str_has_nul(spec->argv.at[i]))
			return fault(a, FAULT_TOOL, "a command cannot hold a NUL character");
	env_wipe_secrets();
	prctl(PR_SET_DUMPABLE, 0); /* Our memory holds the keys: only root may look into it. */
	Channels c;
	memset(&c, -1, sizeof c);

	pid_t supervisor = 0;
	const Fault *f = start_supervisor(a, spec, &c, &supervisor);
	close_each(c.far, CHANNELS);
	close_each(&c.near[INPUT], !spec->feed);
	file_close(&c.near[HANDOVER]);
	close_each(&c.near[LINE], f != NULL);
	*child = (Child){
		c.near[INPUT], c.near[OUTPUT], c.near[ERRORS], 0, { supervisor, c.near[LINE] }
	};
	if (!f)
		f = await_launch(a, c.near[LAUNCH], deadline, &child->pid);
	file_close(&c.near[LAUNCH]);
	if (f)
		child_kill(child);
	return f;
}

bool child_has_ended(const Child *child)
{
	struct pollfd line = { .fd = child->supervisor.line, .events = POLLIN };
	return child->ended || poll(&line, 1, 0) > 0;
}

const Fault *child_wait(Arena *a, Child *child, Deadline deadline, int *status)
{
	if (!child->ended && child->supervisor.pid > 0) {
		int line = child->supervisor.line;
		if (!child_has_ended(child))
			TRY(wait_fd(a, line, POLLIN, deadline));
		child->ended = child->ended ||
		               recv(line, &child->status, sizeof child->status, MSG_DONTWAIT) > 0;
	}
	*status = child->ended ? child->status : SIGKILL; /* It does not outlive its supervisor. */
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
	close_ends(child);
	send(child->supervisor.line, "", 1, MSG_NOSIGNAL);

	/* Those that have ended give up their descriptor, and one of them its place. */
	Leftover *vacant = NULL;
	for (Leftover *left = run->children; left; left = left->next) {
		if (left->supervisor.pid && supervisor_has_ended(&left->supervisor))
			supervisor_stop(&left->supervisor);
		if (!left->supervisor.pid)
			vacant = left;
	}
	if (!vacant) {
		vacant = NEW(&run->memory, Leftover, 1);
		vacant->next = run->children;
		run->children = vacant;
	}
	vacant->supervisor = child->supervisor;
	child->supervisor.pid = 0;
}

void child_kill_released(Run *run)
{
	for (Leftover *left = run->children; left; left = left->next)
		supervisor_stop(&left->supervisor);
	run->children = NULL;
}
