/* The conversation with seccomp, and the calls about processes. file_change.c has the rest. */
#include "tool/sandbox/seccomp_broker.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tool/sandbox/file_change.h"
#include "tool/sandbox/kernel.h"

#define SECCOMP_IOCTL_NOTIF_RECV 0xC0502100u
#define SECCOMP_IOCTL_NOTIF_SEND 0xC0182101u
#define SECCOMP_IOCTL_NOTIF_ID_VALID 0x40082102u
#define SECCOMP_USER_NOTIF_FLAG_CONTINUE 1
#define IOPRIO_WHO_PROCESS 1

/* seccomp_notif */
typedef struct {
	uint64_t id;
	uint32_t pid, flags;
	SystemCall call;
} Request;

/* seccomp_notif_resp */
typedef struct {
	uint64_t id;
	int64_t value;
	int32_t error;
	uint32_t flags;
} Response;

/* A call that sets a process's limits or priority. It takes the process first, or after `which`. */
typedef struct {
	uint32_t number;
	bool has_which;  /* Its first argument says if a process, a group or a user follows. */
	int for_process; /* The value there that means a process. */
} ProcessCall;

static const ProcessCall process_calls[] = {
	{ .number = SYS_prlimit64 },
	{ .number = SYS_sched_setaffinity },
	{ .number = SYS_sched_setscheduler },
	{ .number = SYS_sched_setparam },
	{ .number = SYS_sched_setattr },
	{ .number = SYS_setpriority, .has_which = true, .for_process = PRIO_PROCESS },
	{ .number = SYS_ioprio_set, .has_which = true, .for_process = IOPRIO_WHO_PROCESS },
};

static const ProcessCall *find_process_call(uint32_t call)
{
	for (size_t i = 0; i < COUNT(process_calls); i++)
		if (process_calls[i].number == call)
			return &process_calls[i];
	return NULL;
}

bool seccomp_broker_handles(uint32_t call, int landlock_abi)
{
	return find_process_call(call) || file_change_handles(call, landlock_abi);
}

/* Spelled out because C libraries disagree on the type of ioctl's request. */
static bool listener_ioctl(int listener, unsigned long command, void *data)
{
	return syscall(SYS_ioctl, listener, command, data) == 0;
}

/* Gives 0 or an errno. */
static int change_file(Arena *a, int listener, Request *request, const Grants *grants)
{
	FileChange *change = NULL;
	int error = file_change_open(a, request->pid, &request->call, &change);
	if (error)
		return error;
	/* If the caller still waits, its process id was not given to another meanwhile. */
	bool still_waits = listener_ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &request->id);
	if (still_waits)
		error = file_change_apply(a, change, grants);
	else
		error = EPERM;
	file_change_close(change);
	return error;
}

/* These arguments are in registers, so the caller cannot change them once we have looked. */
static bool may_run(const ProcessCall *kind, const SystemCall *call)
{
	bool only_reads_limit = call->number == SYS_prlimit64 && call->args[2] == 0;
	if (only_reads_limit)
		return true;
	pid_t pid = (pid_t)call->args[0];
	if (kind->has_which) {
		if ((int)call->args[0] != kind->for_process)
			return false;
		pid = (pid_t)call->args[1];
	}
	/* The command's processes are the rest of our session. 0, the caller, passes too. */
	return pid != getpid() && getsid(pid) == getpid();
}

void seccomp_broker_answer(int listener, const Grants *grants)
{
	Request request = { 0 };
	if (!listener_ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request))
		return;
	Arena a = { 0 };
	Response response = { .id = request.id };
	const ProcessCall *process_call = find_process_call((uint32_t)request.call.number);
	if (!process_call)
		response.error = -change_file(&a, listener, &request, grants);
	else if (may_run(process_call, &request.call))
		response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
	else
		response.error = -EPERM;
	listener_ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
	arena_free(&a);
}
