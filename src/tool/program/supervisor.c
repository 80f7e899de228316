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

#define PID_LIMIT (1 << 22) /* The most that Linux can be set to. */
#define PATIENCE_MS 1000    /* For processes that SIGKILL does not end at once. */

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
	return str_to_int(name, &number) ? (pid_t)number : 0;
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
		if (kill_if_member(pid_named(str_c(entry->d_name)), session))
			*found = true;
	}
	bool complete = errno == 0;
	closedir(processes);
	return complete;
}

/* Orphans come to the supervisor, so when it has no child, it has no descendant. */
static void reap_or_end(Supervised *supervised)
{
	int status;
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG));) {
		if (pid < 0)
			_exit(0);
		if (pid == supervised->program) {
			send(supervised->line, &status, sizeof status, MSG_NOSIGNAL);
			supervised->program = 0;
		}
	}
}

/*
 * Linux cannot signal a session, so its members have to be found. False if there were none.
 * Trying every number takes a second, so a supervisor gives its ward, and ends as soon as it can.
 */
static bool kill_session(pid_t session, Supervised *supervised)
{
	bool found = false;
	if (kill_listed_members(session, &found))
		return found;
	for (pid_t i = 1; i < PID_LIMIT; i++) {
		found |= kill_if_member((session + i) % PID_LIMIT, session);
		if (supervised && i % 4096 == 0)
			reap_or_end(supervised);
	}
	return found;
}

/* SIGCHLD is the only signal that the supervisor hears, and only here. */
static void wait_for_news(struct pollfd *fds, nfds_t count, const struct timespec *span)
{
	sigset_t others;
	sigfillset(&others);
	sigdelset(&others, SIGCHLD);
	ppoll(fds, count, span, &others);
}

static _Noreturn void kill_all(Supervised *supervised)
{
	Deadline deadline = deadline_in(PATIENCE_MS, DEADLINE_NEVER);
	bool found = supervised->program ? !kill(-supervised->program, SIGKILL) : false;
	do {
		if (found)
			wait_for_news(NULL, 0, &(struct timespec){ .tv_nsec = 5000000 });
		reap_or_end(supervised);
		found = kill_session(getpid(), supervised);
	} while (found && !deadline_passed(deadline));
	_exit(0);
}

static void wake(int signal_number)
{
	(void)signal_number;
}

void supervisor_begin(void)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	(void)signal(SIGCHLD, wake);
	setsid();
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	prctl(PR_SET_NAME, "supervisor"); /* Killing crew by name must leave it to do its job. */
}

void supervisor_serve(Supervised *supervised)
{
	enum { LINE, REQUESTS, OUTPUT, ERRORS, WATCHED };
	struct pollfd fds[WATCHED] = { { supervised->line, POLLIN },
		                       { supervised->requests, POLLIN },
		                       { -1, POLLIN },
		                       { -1, POLLIN } };
	for (char unheard[16 * KIB];;) {
		reap_or_end(supervised);
		wait_for_news(fds, WATCHED, NULL);
		if (fds[LINE].revents) {
			if (read(supervised->line, unheard, 1) <= 0)
				kill_all(supervised);
			fds[OUTPUT].fd = supervised->output[0];
			fds[ERRORS].fd = supervised->output[1];
		}
		if (fds[REQUESTS].revents & POLLIN)
			seccomp_broker_answer(supervised->requests, &supervised->grants);
		else if (fds[REQUESTS].revents)
			fds[REQUESTS].fd = -1;
		for (int i = OUTPUT; i <= ERRORS; i++)
			if (fds[i].revents && read(fds[i].fd, unheard, sizeof unheard) == 0)
				fds[i].fd = -1;
	}
}

bool supervisor_has_ended(const Supervisor *supervisor)
{
	struct pollfd line = { .fd = supervisor->line, .events = POLLRDHUP };
	return poll(&line, 1, 0) > 0;
}

static bool ends_in_time(const Supervisor *supervisor)
{
	if (supervisor_has_ended(supervisor))
		return true;
	Arena scratch = { 0 };
	Deadline deadline = deadline_in(5 * (int64_t)PATIENCE_MS, DEADLINE_NEVER);
	bool ended = !wait_fd(&scratch, supervisor->line, POLLRDHUP, deadline);
	arena_free(&scratch);
	return ended;
}

void supervisor_stop(Supervisor *supervisor)
{
	Supervisor stopping = *supervisor; /* Other jobs run meanwhile, and must see it gone. */
	supervisor->pid = 0;
	if (stopping.pid <= 0)
		return;
	shutdown(stopping.line, SHUT_WR);
	kill(stopping.pid, SIGCONT);
	bool did_its_job = false;
	if (ends_in_time(&stopping))
		did_its_job = process_reap(stopping.pid) == 0;
	else
		process_kill(stopping.pid, stopping.line);
	close(stopping.line);
	if (!did_its_job)
		kill_session(stopping.pid, NULL);
}
