/* A table says what each call's arguments are. What they point to is read through /proc. */
#include "tool/sandbox/file_change.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tool/sandbox/allowed_paths.h"

typedef enum {
	ARG_IGNORED,

	/* Which file. */
	ARG_FD, /* The file, or the folder where its path starts. */
	ARG_PATH,
	ARG_PATH_NOFOLLOW, /* A final link is not followed. */
	ARG_AT_FLAGS,

	/* How it changes. Each call has one of these. */
	ARG_MODE,
	ARG_OWNER, /* The group is the next argument. */
	ARG_SIZE,
	ARG_SIZE_LOW,     /* The high half is the next argument. */
	ARG_UTIMBUF,      /* These point to two times: in seconds, */
	ARG_TIMEVALS,     /* with microseconds, */
	ARG_TIMESPECS,    /* with nanoseconds, */
	ARG_TIMESPECS_64, /* and the same in 64 bits where a long has 32. */
} Argument;

typedef struct {
	uint32_t number;
	Argument arguments[MAX_CALL_ARGUMENTS];
} Signature;

static const Signature signatures[] = {
	{ SYS_fchmod, { ARG_FD, ARG_MODE } },
	{ SYS_fchmodat, { ARG_FD, ARG_PATH, ARG_MODE } },
	{ CALL_FCHMODAT2, { ARG_FD, ARG_PATH, ARG_MODE, ARG_AT_FLAGS } },
	{ SYS_fchown, { ARG_FD, ARG_OWNER } },
	{ SYS_fchownat, { ARG_FD, ARG_PATH, ARG_OWNER, ARG_IGNORED, ARG_AT_FLAGS } },
	{ SYS_utimensat, { ARG_FD, ARG_PATH, ARG_TIMESPECS, ARG_AT_FLAGS } },
	{ SYS_truncate, { ARG_PATH, ARG_SIZE } },
#if defined(__x86_64__) || defined(__arm__)
	{ SYS_chmod, { ARG_PATH, ARG_MODE } },
	{ SYS_utimes, { ARG_PATH, ARG_TIMEVALS } },
	{ SYS_futimesat, { ARG_FD, ARG_PATH, ARG_TIMEVALS } },
	{ SYS_chown, { ARG_PATH, ARG_OWNER } },
	{ SYS_lchown, { ARG_PATH_NOFOLLOW, ARG_OWNER } },
#endif
#ifdef __x86_64__
	{ SYS_utime, { ARG_PATH, ARG_UTIMBUF } },
#endif
#ifdef __arm__
	{ SYS_chown32, { ARG_PATH, ARG_OWNER } },
	{ SYS_lchown32, { ARG_PATH_NOFOLLOW, ARG_OWNER } },
	{ SYS_fchown32, { ARG_FD, ARG_OWNER } },
	{ SYS_truncate64, { ARG_PATH, ARG_IGNORED, ARG_SIZE_LOW } },
	{ CALL_UTIMENSAT_64, { ARG_FD, ARG_PATH, ARG_TIMESPECS_64, ARG_AT_FLAGS } },
#endif
};

/* __kernel_timespec */
typedef struct {
	int64_t seconds, nanoseconds;
} FileTime;

/* The arguments, with what they point to copied out of the caller's reach. */
struct FileChange {
	int fd; /* In the caller's process. */
	int flags;
	bool has_path; /* The pointer was not NULL. */
	char path[PATH_MAX];

	Argument kind;          /* Of the argument that says how the file changes. */
	const uint64_t *values; /* That argument, and those after it. */
	FileTime times[2];      /* Of access and of modification. */
	bool to_now;            /* No times were given. */

	int target; /* Our own descriptor of the file. */
};

static const Signature *find_signature(uint32_t call)
{
	for (size_t i = 0; i < COUNT(signatures); i++)
		if (signatures[i].number == call)
			return &signatures[i];
	return NULL;
}

static bool truncates(const Signature *signature)
{
	for (size_t i = 0; i < MAX_CALL_ARGUMENTS; i++)
		if (signature->arguments[i] == ARG_SIZE || signature->arguments[i] == ARG_SIZE_LOW)
			return true;
	return false;
}

bool file_change_handles(uint32_t call, int landlock_abi)
{
	const Signature *signature = find_signature(call);
	if (!signature)
		return false;
	if (truncates(signature))
		return landlock_abi < LANDLOCK_ABI_TRUNCATE;
	return true;
}

/* ---- Reading the caller's memory ---- */

static bool read_exactly(int memory, uint64_t address, void *bytes, size_t size)
{
	return pread(memory, bytes, size, (off_t)address) == (ssize_t)size;
}

static bool read_path(int memory, uint64_t address, FileChange *change)
{
	change->has_path = address != 0;
	if (!change->has_path)
		return true;
	ssize_t got = pread(memory, change->path, sizeof change->path, (off_t)address);
	return got > 0 && memchr(change->path, 0, (size_t)got) != NULL;
}

/* One that is out of range stays so, for the kernel to refuse. */
static int64_t nanoseconds_of(int64_t microseconds)
{
	if (microseconds < 0 || microseconds >= 1000000)
		return -1;
	return microseconds * 1000;
}

static bool read_times(int memory, uint64_t address, Argument kind, FileTime times[2])
{
	if (kind == ARG_TIMESPECS_64)
		return read_exactly(memory, address, times, 2 * sizeof *times);
	if (kind == ARG_UTIMBUF) {
		long seconds[2];
		if (!read_exactly(memory, address, seconds, sizeof seconds))
			return false;
		times[0] = (FileTime){ .seconds = seconds[0] };
		times[1] = (FileTime){ .seconds = seconds[1] };
		return true;
	}
	struct {
		long seconds, fraction;
	} given[2];
	if (!read_exactly(memory, address, given, sizeof given))
		return false;
	for (size_t i = 0; i < 2; i++) {
		times[i].seconds = given[i].seconds;
		if (kind == ARG_TIMEVALS)
			times[i].nanoseconds = nanoseconds_of(given[i].fraction);
		else
			times[i].nanoseconds = given[i].fraction;
	}
	return true;
}

static bool read_argument(int memory, Argument kind, const uint64_t *value, FileChange *change)
{
	switch (kind) {
	case ARG_IGNORED:
		return true;
	case ARG_FD:
		change->fd = (int)*value;
		return true;
	case ARG_PATH:
		return read_path(memory, *value, change);
	case ARG_PATH_NOFOLLOW:
		change->flags = AT_SYMLINK_NOFOLLOW;
		return read_path(memory, *value, change);
	case ARG_AT_FLAGS:
		change->flags = (int)*value;
		return true;
	case ARG_MODE:
	case ARG_OWNER:
	case ARG_SIZE:
	case ARG_SIZE_LOW:
		change->kind = kind;
		change->values = value;
		return true;
	case ARG_UTIMBUF:
	case ARG_TIMEVALS:
	case ARG_TIMESPECS:
	case ARG_TIMESPECS_64:
		change->kind = kind;
		change->values = value;
		change->to_now = *value == 0;
		if (change->to_now)
			return true;
		return read_times(memory, *value, kind, change->times);
	}
	return false;
}

static bool read_arguments(int memory, const SystemCall *call, FileChange *change)
{
	const Signature *signature = find_signature((uint32_t)call->number);
	if (!signature)
		return false;
	for (size_t i = 0; i < MAX_CALL_ARGUMENTS; i++)
		if (!read_argument(memory, signature->arguments[i], &call->args[i], change))
			return false;
	return change->values != NULL;
}

/* ---- Finding the file ---- */

/* Where the caller's descriptor leads, or its working folder. */
static Str proc_path_of_fd(Arena *a, uint32_t pid, int fd)
{
	if (fd == AT_FDCWD)
		return str_fmt(a, "/proc/%u/cwd", pid);
	return str_fmt(a, "/proc/%u/fd/%d", pid, fd);
}

/* The caller's path, by way of its own folder in /proc, so that it means the same to us. */
static Str proc_path(Arena *a, uint32_t pid, const FileChange *change)
{
	Str path = str_c(change->path);
	/* How C libraries name a descriptor. To us, "self" would be the supervisor. */
	if (str_eat(&path, "/proc/self/") || str_eat(&path, "/proc/thread-self/"))
		return str_fmt(a, "/proc/%u/./%.*s", pid, FMT(path));
	if (str_eat(&path, "/dev/fd/"))
		return str_fmt(a, "/proc/%u/fd/%.*s", pid, FMT(path));
	if (str_starts(path, "/"))
		return str_fmt(a, "/proc/%u/root/%.*s", pid, FMT(path));
	Str folder = proc_path_of_fd(a, pid, change->fd);
	return str_fmt(a, "%.*s/%.*s", FMT(folder), FMT(path));
}

/* On -1, see errno. */
static int open_target(Arena *a, uint32_t pid, const FileChange *change)
{
	if (change->path[0]) {
		int flags = O_PATH;
		if (change->flags & AT_SYMLINK_NOFOLLOW)
			flags |= O_NOFOLLOW;
		return open(proc_path(a, pid, change).p, flags);
	}
	/* With no path, or an empty one, the descriptor itself is meant. */
	if (change->has_path && !(change->flags & AT_EMPTY_PATH)) {
		errno = ENOENT;
		return -1;
	}
	if (!change->has_path && change->fd < 0) {
		errno = EBADF;
		return -1;
	}
	return open(proc_path_of_fd(a, pid, change->fd).p, O_PATH);
}

int file_change_open(Arena *a, uint32_t pid, const SystemCall *call, FileChange **opened)
{
	FileChange *change = NEW(a, FileChange, 1);
	change->fd = AT_FDCWD;
	int memory = open(str_fmt(a, "/proc/%u/mem", pid).p, O_RDONLY);
	if (memory < 0)
		return EPERM;
	bool understood = read_arguments(memory, call, change);
	close(memory);
	if (!understood)
		return EFAULT;
	change->target = open_target(a, pid, change);
	if (change->target < 0)
		return errno;
	*opened = change;
	return 0;
}

void file_change_close(FileChange *change)
{
	close(change->target);
}

/* ---- Changing it ---- */

/* `handle` is a path that leads to that very file, even if it is a link. */
static int make_call(const char *handle, const FileChange *change)
{
	const uint64_t *values = change->values;
	switch (change->kind) {
	case ARG_MODE:
		return chmod(handle, (mode_t)values[0]);
	case ARG_OWNER:
		return chown(handle, (uid_t)values[0], (gid_t)values[1]);
	case ARG_SIZE:
		return truncate(handle, (long)values[0]);
	case ARG_SIZE_LOW:
		return truncate(handle, (off_t)((uint32_t)values[0] | values[1] << 32));
	default: {
		const FileTime *times = change->to_now ? NULL : change->times;
		return (int)syscall(CALL_UTIMENSAT_64, AT_FDCWD, handle, times, 0);
	}
	}
}

static bool is_allowed(const FileChange *change, Str real, const Grants *grants)
{
	/* Whoever may write to a file may touch it. All else about this one is the system's. */
	if (change->to_now && str_is(real, "/dev/null"))
		return true;
	return allowed_paths_include(grants, real, true);
}

int file_change_apply(Arena *a, FileChange *change, const Grants *grants)
{
	char real[PATH_MAX];
	const char *handle = str_fmt(a, "/proc/self/fd/%d", change->target).p;
	ssize_t n = readlink(handle, real, sizeof real);
	if (n <= 0 || !is_allowed(change, (Str){ real, (size_t)n }, grants))
		return EPERM;
	if (make_call(handle, change) != 0)
		return errno;
	return 0;
}
