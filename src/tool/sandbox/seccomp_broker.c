#include "tool/sandbox/seccomp_broker.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tool/sandbox/allowed_paths.h"
#include "tool/sandbox/kernel.h"

#define RECEIVE 0xC0502100u
#define SEND 0xC0182101u
#define STILL_WAITING 0x40082102u
#define LET_IT_RUN 1

/* seccomp_notif and seccomp_notif_resp */
typedef struct {
	uint64_t id;
	uint32_t pid, flags;
	SystemCall call;
} Request;

typedef struct {
	uint64_t id;
	int64_t value;
	int32_t error;
	uint32_t flags;
} Response;

/*
 * Each call that we hear, with a letter for each argument up to the last that matters:
 *	d  a descriptor: the file, or where its path starts	m  a mode
 *	p  a path						o  an owner, then a group
 *	l  a path whose final link is not followed		z  a size (Z: in two halves)
 *	f  AT_ flags						P  a process
 *	s u n N  two times: in seconds, or with micro- or nanoseconds (N: in 64 bits always)
 *	0 1  must be this, which says that a single process is meant
 */
static const struct {
	uint16_t call;
	char shape[6];
} calls[] = {
	{ SYS_fchmod, "dm" },
	{ SYS_fchmodat, "dpm" },
	{ CALL_FCHMODAT2, "dpmf" },
	{ SYS_fchownat, "dpo-f" },
	{ SYS_utimensat, "dpnf" },
	{ SYS_truncate, "pz" },
#if defined(__x86_64__) || defined(__arm__)
	{ SYS_chmod, "pm" },
	{ SYS_utimes, "pu" },
	{ SYS_futimesat, "dpu" },
	{ SYS_chown, "po" },
	{ SYS_lchown, "lo" },
#endif
	{ SYS_fchown, "do" },
#ifdef __x86_64__
	{ SYS_utime, "ps" },
#endif
#ifdef __arm__
	{ SYS_chown32, "po" },
	{ SYS_lchown32, "lo" },
	{ SYS_fchown32, "do" },
	{ SYS_truncate64, "p-Z" },
	{ CALL_UTIMENSAT_64, "dpNf" },
#endif
	{ SYS_prlimit64, "P" },
	{ SYS_sched_setaffinity, "P" },
	{ SYS_sched_setscheduler, "P" },
	{ SYS_sched_setparam, "P" },
	{ SYS_sched_setattr, "P" },
	{ SYS_setpriority, "0P" },
	{ SYS_ioprio_set, "1P" },
};

/* A request, with what it points to copied out of the caller's reach. */
typedef struct {
	int folder, flags;
	bool has_path;
	char path[PATH_MAX];
	char change; /* The letter of the argument that says how. */
	const uint64_t *values;
	int64_t times[2][2]; /* Seconds and nanoseconds. */
} FileChange;

static const char *shape_of(uint32_t call)
{
	for (size_t i = 0; i < COUNT(calls); i++)
		if (calls[i].call == call)
			return calls[i].shape;
	return "";
}

bool seccomp_broker_handles(uint32_t call, int landlock_abi)
{
	Str shape = str_c(shape_of(call));
	return shape.n && (landlock_abi < 3 || !str_has_nocase(shape, "z"));
}

static bool read_times(int memory, FileChange *change)
{
	union {
		long usual[4];
		int64_t wide[4];
	} given;
	bool wide = change->change == 'N';
	size_t fields = change->change == 's' ? 1 : 2,
	       size = 2 * fields * (wide ? 8 : sizeof(long));
	if (pread(memory, &given, size, (off_t)*change->values) != (ssize_t)size)
		return false;
	for (size_t i = 0; i < 2 * fields; i++) {
		int64_t value = wide ? given.wide[i] : given.usual[i];
		if (change->change == 'u' && i % 2)
			value = value >= 0 && value < 1000000 ? value * 1000 : -1;
		change->times[i / fields][i % fields] = value;
	}
	return true;
}

static bool read_change(int memory, const SystemCall *call, const char *shape, FileChange *change)
{
	for (const uint64_t *arg = call->args; *shape; shape++, arg++) {
		if (*shape == 'd') {
			change->folder = (int)*arg;
		} else if (*shape == 'f') {
			change->flags = (int)*arg;
		} else if (char_in(*shape, "pl")) {
			ssize_t got = *arg ? pread(memory, change->path, PATH_MAX, (off_t)*arg) : 1;
			if (got <= 0 || !memchr(change->path, 0, (size_t)got))
				return false;
			change->has_path = *arg;
			change->flags = *shape == 'l' ? AT_SYMLINK_NOFOLLOW : 0;
		} else if (*shape != '-') {
			change->change = *shape;
			change->values = arg;
		}
	}
	return change->values &&
	       (!char_in(change->change, "sunN") || !*change->values || read_times(memory, change));
}

/* Opens what the caller means, by way of its own folder in /proc. */
static int open_target(Arena *a, uint32_t pid, const FileChange *change)
{
	Str path = str_c(change->path);

	bool bare = !path.n, follow = bare || !(change->flags & AT_SYMLINK_NOFOLLOW);
	if (bare && (change->has_path ? !(change->flags & AT_EMPTY_PATH) : change->folder < 0)) {
		errno = change->has_path ? ENOENT : EBADF;
		return -1;
	}
	const char *start =
		change->folder == AT_FDCWD ? "cwd" : str_fmt(a, "fd/%d", change->folder).p;
	if (str_eat(&path, "/proc/self/") || str_eat(&path, "/proc/thread-self/"))
		start = "."; /* How C libraries name a descriptor. To us, "self" would be the
		                supervisor. */
	else if (str_eat(&path, "/dev/fd/"))
		start = "fd";
	else if (str_starts(path, "/"))
		start = "root";
	Str way = str_fmt(a, "/proc/%u/%s%s%s", pid, start, bare ? "" : "/", path.p);
	return open(way.p, O_PATH | (follow ? 0 : O_NOFOLLOW));
}

/* `handle` is a path that leads to that very file, even if it is a link. */
static int carry_out(const char *handle, const FileChange *change)
{
	const uint64_t *values = change->values;
	switch (change->change) {
	case 'm':
		return chmod(handle, (mode_t)values[0]);
	case 'o':
		return chown(handle, (uid_t)values[0], (gid_t)values[1]);
	case 'z':
		return truncate(handle, (long)values[0]);
	case 'Z':
		return truncate(handle, (off_t)((uint32_t)values[0] | values[1] << 32));
	default:
		return (int)syscall(CALL_UTIMENSAT_64, AT_FDCWD, handle,
		                    *values ? change->times : NULL, 0);
	}
}

/* Gives 0 or an errno. */
static int change_if_writable(Arena *a, const Grants *grants, int target, const FileChange *change)
{
	char real[PATH_MAX];
	const char *handle = str_fmt(a, "/proc/self/fd/%d", target).p;
	ssize_t n = readlink(handle, real, sizeof real);
	if (n <= 0 || !allowed_paths_include(grants, (Str){ real, (size_t)n }, true))
		return EPERM;
	return carry_out(handle, change) ? errno : 0;
}

/* Spelled out because C libraries disagree on the type of ioctl's request. */
static bool tell(int requests, unsigned long command, void *data)
{
	return syscall(SYS_ioctl, requests, command, data) == 0;
}

static int judge_file(Arena *a, const Grants *grants, int requests, Request *request,
                      const char *shape)
{
	FileChange change = { .folder = AT_FDCWD };

	int memory = open(str_fmt(a, "/proc/%u/mem", request->pid).p, O_RDONLY);
	if (memory < 0)
		return EPERM;
	bool understood = read_change(memory, &request->call, shape, &change);
	close(memory);
	int target = understood ? open_target(a, request->pid, &change) : -1;
	if (target < 0)
		return understood ? errno : EFAULT;
	/* If the caller still waits, its process id was not given to another meanwhile. */
	int error = tell(requests, STILL_WAITING, &request->id)
	                    ? change_if_writable(a, grants, target, &change)
	                    : EPERM;
	close(target);
	return error;
}

/* These arguments are in registers, so the caller cannot change them once we have looked. */
static bool is_own_process(const uint64_t *args, const char *shape)
{
	if (*shape != 'P' && (int)*args++ != *shape - '0')
		return false;
	pid_t pid = (pid_t)*args;
	return pid != getpid() && getsid(pid) == getpid(); /* For 0, that is our own session. */
}

void seccomp_broker_answer(int requests, const Grants *grants)
{
	Request request = { 0 };
	if (!tell(requests, RECEIVE, &request))
		return;
	Arena a = { 0 };
	Response response = { request.id };
	const char *shape = shape_of((uint32_t)request.call.number);
	bool reads_limit = request.call.number == SYS_prlimit64 && !request.call.args[2];
	if (!strchr(shape, 'P'))
		response.error = -judge_file(&a, grants, requests, &request, shape);
	else if (reads_limit || is_own_process(request.call.args, shape))
		response.flags = LET_IT_RUN;
	else
		response.error = -EPERM;
	tell(requests, SEND, &response);
	arena_free(&a);
}

/* Sends *fd, or receives it. */
static bool pass(int socket, int *fd, bool sending)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof *fd)];
	} control = { .room = { 0 } };
	struct msghdr message = { .msg_iov = &(struct iovec){ &(char){ 0 }, 1 },
		                  .msg_iovlen = 1,
		                  .msg_control = &control,
		                  .msg_controllen = sizeof control };
	control.header.cmsg_len = CMSG_LEN(sizeof *fd);
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	memcpy(control.room + CMSG_LEN(0), fd, sizeof *fd);
	ssize_t moved = sending ? sendmsg(socket, &message, 0) : recvmsg(socket, &message, 0);
	memcpy(fd, control.room + CMSG_LEN(0), sizeof *fd);
	return moved > 0;
}

bool seccomp_broker_send_listener(int socket, int requests)
{
	return pass(socket, &requests, true);
}

int seccomp_broker_receive_listener(int socket)
{
	int requests = -1;
	return pass(socket, &requests, false) ? requests : -1;
}
