/* Writes that cannot block: first ask poll, then write no more than its answer promises. */
#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/wait.h"

#define GRACE_MS 1000

static Output streams[2];
Output *standard_output = &streams[0], *standard_error = &streams[1];

/* A terminal promises no room at all, but it can be opened anew, with flags of our own. */
static int without_blocking(int fd)
{
	char name[64];
	bool is_master = ptsname_r(fd, name, sizeof name) == 0; /* Its name opens a new one. */
	if (is_master || ttyname_r(fd, name, sizeof name))
		return fd;
	int own = open(name, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	return own < 0 ? fd : own;
}

static void open_as(Output *out, int fd, const char *name, mode_t mode)
{
	*out = (Output){ .fd = fd, .name = name, .is_file = S_ISREG(mode) };
	out->queue = buf_new(&out->memory);
	if (S_ISCHR(mode))
		out->fd = without_blocking(fd);
}

void output_open(Output *out, int fd, const char *name)
{
	struct stat info = { 0 };
	fstat(fd, &info);
	open_as(out, fd, name, info.st_mode);
}

/* Or the first file that we opened would take the stream's place. */
static struct stat stat_or_fill(int fd)
{
	struct stat info = { 0 };
	bool closed = fstat(fd, &info) && errno == EBADF;
	if (closed && open("/dev/null", O_RDWR) < 0 && open("/", O_RDONLY) < 0)
		_exit(1);
	return info;
}

void output_open_standard(void)
{
	stat_or_fill(STDIN_FILENO);
	struct stat out = stat_or_fill(STDOUT_FILENO);
	struct stat err = stat_or_fill(STDERR_FILENO);
	open_as(standard_output, STDOUT_FILENO, "standard output", out.st_mode);
	bool same = out.st_ino && out.st_ino == err.st_ino && out.st_dev == err.st_dev;
	if (same && !standard_output->is_file)
		standard_error = standard_output;
	else
		open_as(standard_error, STDERR_FILENO, "standard error", err.st_mode);
}

/* If the reader has gone, or poll cannot say, it is for the write to find out. */
static bool has_room(const Output *out, int64_t patience_ms)
{
	if (out->is_file)
		return true;
	struct pollfd reader = { .fd = out->fd, .events = POLLOUT };
	int ready = poll(&reader, 1, (int)patience_ms);
	return ready > 0 || (ready < 0 && errno != EINTR);
}

/* Writes for as long as there is room, and gives what is left. */
static Str write_what_fits(Output *out, Str bytes)
{
	while (bytes.n && !out->error && has_room(out, 0)) {
		size_t size = out->is_file ? bytes.n : MIN(bytes.n, PIPE_BUF);
		ssize_t written = write(out->fd, bytes.p, size);
		if (written < 0 && errno != EAGAIN && errno != EINTR)
			out->error = errno;
		if (written <= 0)
			break;
		bytes = str_skip(bytes, (size_t)written);
	}
	return bytes;
}

static Str unsent(const Output *out)
{
	return str_skip(buf_str(&out->queue), out->sent);
}

/* What has gone is dropped only once it outweighs the rest, so the cost stays linear. */
static void send_queue(Output *out)
{
	out->sent = out->queue.n - write_what_fits(out, unsent(out)).n;
	if (out->sent > out->queue.n / 2) {
		buf_drop(&out->queue, out->sent);
		out->sent = 0;
	}
}

void output_add(Output *out, Str bytes)
{
	if (out->error)
		return;
	if (out->is_file) {
		if (write_what_fits(out, bytes).n && !out->error)
			out->error = EIO;
		return;
	}
	buf_add(&out->queue, bytes);
	send_queue(out);
}

const Fault *output_flush(Arena *a, Output *out, Deadline deadline)
{
	send_queue(out);
	while (unsent(out).n && !out->error) {
		const Fault *f = wait_fd(a, out->fd, POLLOUT, deadline);
		TRY(fault_in(a, f, "waiting for the reader of %s", out->name));
		send_queue(out);
	}
	if (!out->error)
		return NULL;
	errno = out->error;
	return fault_errno(a, FAULT_STORE, "cannot write to %s", out->name);
}

const Fault *output_finish(Arena *a, Output *out, Deadline deadline)
{
	const Fault *f = output_flush(a, out, deadline);
	if (!f || !output_flush(a, out, deadline_in(GRACE_MS, DEADLINE_NEVER)))
		return NULL;
	if (!out->error)
		out->error = ETIMEDOUT; /* A reader is given up only once. */
	return f;
}

static bool write_by(Output *out, Str bytes, Deadline deadline)
{
	while (bytes.n && !out->error && !deadline_passed(deadline))
		if (has_room(out, deadline_left(deadline)))
			bytes = write_what_fits(out, bytes);
	return !bytes.n && !out->error;
}

bool output_finish_now(Output *out, Str bytes)
{
	Deadline deadline = deadline_in(GRACE_MS, DEADLINE_NEVER);
	Str queued = unsent(out);
	out->sent = out->queue.n;
	return write_by(out, queued, deadline) && write_by(out, bytes, deadline);
}
