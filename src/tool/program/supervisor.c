/* Both sides of a supervisor: first what runs in its own process, then how we stop it. */
#include "tool/program/supervisor.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/wait.h"
#include "tool/sandbox/seccomp_broker.h"

#define PID_LIMIT (1 << 22)   /* The most that Linux can be set to. */
#define PIDS_PER_REAP 4096    /* While trying every number. */
#define KILL_WAIT_MS 1000     /* For processes that SIGKILL does not end at once. */
#define KILL_PAUSE_NS 5000000 /* Between two rounds of killing. */
#define STOP_WAIT_MS 5000     /* For the supervisor itself. */

/* The group goes too, which catches a process that forks faster than we look. */
static bool kill_if_member(pid_t pid, pid_t session)
{
	if (pid <= 0 || pid == session || getsid(pid) != session)
		return false;
	pid_t group = getpgid(pid);
	if (group > 1 && group != session)
		kill(-group, SIGKILL);
	return kill(pid, SIGKILL) == 0;
}

static pid_t pid_named(Str name)
{
	int64_t number;
	if (!str_to_int(name, &number))
		return 0;
	return (pid_t)number;
}

/* NULL if /proc is missing, or numbers the processes of another namespace. */
static DIR *open_proc(void)
{
	char self[16];
	ssize_t n = readlink("/proc/self", self, sizeof self);
	if (n <= 0 || pid_named((Str){ self, (size_t)n }) != getpid())
		return NULL;
	return opendir("/proc");
}

/* False if the list of processes could not be read to its end. */
static bool kill_listed_members(pid_t session, bool *found)
{
	DIR *processes = open_proc();
	if (!processes)
		return false;
	for (;;) {
		errno = 0;
		const struct dirent *entry = readdir(processes);
		if (!entry)
			break;
		bool killed = kill_if_member(pid_named(str_c(entry->d_name)), session);
		if (killed)
			*found = true;
	}
	bool complete = errno == 0;
	closedir(processes);
	return complete;
}

static bool has_children(void)
{
	siginfo_t unused;
	return waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* Orphans come to the supervisor, so when it has no child, it has no descendant. */
static void reap_or_exit(Supervised *supervised)
{
	for (;;) {
		int status;
		pid_t pid = waitpid(-1, &status, WNOHANG);
		if (pid == 0)
			return;
		if (pid < 0)
			_exit(0);
		if (pid == supervised->program) {
			ProgramEnd end = { .status = status, .left_none = !has_children() };
			if (send(supervised->control, &end, sizeof end, MSG_NOSIGNAL) < 0)
				shutdown(supervised->control, SHUT_WR); /* So that nobody waits. */
			supervised->program = 0;
		}
	}
}

/*
 * Linux cannot signal a session, so its members have to be found. False if there were none.
 * Without /proc every number is tried, which takes a second. So a supervisor passes `supervised`,
 * and exits as soon as it has no descendant. Others pass NULL.
 */
static bool kill_session(pid_t session, Supervised *supervised)
{
	bool found = false;
	bool complete = kill_listed_members(session, &found);
	if (complete)
		return found;
	for (pid_t i = 1; i < PID_LIMIT; i++) {
		bool killed = kill_if_member((session + i) % PID_LIMIT, session);
		if (killed)
			found = true;
		if (supervised && i % PIDS_PER_REAP == 0)
			reap_or_exit(supervised);
	}
	return found;
}

/* SIGCHLD is the only signal that the supervisor hears, and only here. */
static void poll_or_sigchld(struct pollfd *fds, nfds_t count, const struct timespec *timeout)
{
	sigset_t others;
	sigfillset(&others);
	sigdelset(&others, SIGCHLD);
	ppoll(fds, count, timeout, &others);
}

static _Noreturn void kill_all(Supervised *supervised)
{
	Deadline deadline = deadline_in(KILL_WAIT_MS, DEADLINE_NEVER);
	const struct timespec pause = { .tv_nsec = KILL_PAUSE_NS };
	bool found = false;
	if (supervised->program)
		found = kill(-supervised->program, SIGKILL) == 0;
	do {
		if (found)
			poll_or_sigchld(NULL, 0, &pause);
		reap_or_exit(supervised);
		found = kill_session(getpid(), supervised);
	} while (found && !deadline_passed(deadline));
	_exit(0);
}

/* Only a signal that has a handler interrupts ppoll. */
static void on_sigchld(int signal_number)
{
	(void)signal_number;
}

void supervisor_begin(void)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	(void)signal(SIGCHLD, on_sigchld);
	setsid();
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	prctl(PR_SET_NAME, "supervisor"); /* Killing crew by name must leave it to do its job. */
}

static void discard_output(struct pollfd *pipe)
{
	if (!pipe->revents)
		return;
	char bytes[16 * KIB];
	ssize_t got = read(pipe->fd, bytes, sizeof bytes);
	if (got == 0)
		pipe->fd = -1;
}

void supervisor_serve(Supervised *supervised)
{
	enum { CONTROL, LISTENER, OUTPUT, ERRORS };
	struct pollfd fds[] = {
		[CONTROL] = { .fd = supervised->control, .events = POLLIN },
		[LISTENER] = { .fd = supervised->listener, .events = POLLIN },
		[OUTPUT] = { .fd = -1, .events = POLLIN },
		[ERRORS] = { .fd = -1, .events = POLLIN },
	};
	for (;;) {
		reap_or_exit(supervised);
		poll_or_sigchld(fds, COUNT(fds), NULL);
		if (fds[CONTROL].revents) {
			char byte;
			ssize_t got = read(supervised->control, &byte, 1);
			if (got <= 0)
				kill_all(supervised);
			/* The program has been released, so its output is ours to empty. */
			fds[OUTPUT].fd = supervised->output;
			fds[ERRORS].fd = supervised->errors;
		}
		if (fds[LISTENER].revents & POLLIN)
			seccomp_broker_answer(supervised->listener, &supervised->grants);
		else if (fds[LISTENER].revents)
			fds[LISTENER].fd = -1;
		discard_output(&fds[OUTPUT]);
		discard_output(&fds[ERRORS]);
	}
}

/* ---- In our own process ---- */

bool supervisor_has_ended(const Supervisor *supervisor)
{
	struct pollfd control = { .fd = supervisor->control, .events = POLLRDHUP };
	return poll(&control, 1, 0) > 0;
}

static bool ends_in_time(const Supervisor *supervisor)
{
	if (supervisor_has_ended(supervisor))
		return true;
	Arena scratch = { 0 };
	Deadline deadline = deadline_in(STOP_WAIT_MS, DEADLINE_NEVER);
	bool ended = !wait_fd(&scratch, supervisor->control, POLLRDHUP, deadline);
	arena_free(&scratch);
	return ended;
}

void supervisor_stop(Supervisor *supervisor)
{
	Supervisor stopping = *supervisor; /* Other jobs run meanwhile, and must see it gone. */
	supervisor->pid = 0;
	if (stopping.pid <= 0)
		return;
	shutdown(stopping.control, SHUT_WR);
	kill(stopping.pid, SIGCONT);
	bool did_its_job = false;
	if (ends_in_time(&stopping))
		did_its_job = process_reap(stopping.pid) == 0;
	else
		process_kill(stopping.pid, stopping.control);
	close(stopping.control);
	if (!did_its_job)
		kill_session(stopping.pid, NULL);
}
