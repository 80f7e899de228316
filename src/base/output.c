/*
 * Writes that cannot hold the thread: poll says that there is some room, and a timer interrupts
 * the write if there was not enough.
 */
#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/wait.h"

#define GRACE_MS 1000
#define LONGEST_WRITE_US 5000
#define LARGEST_WRITE MIB

static Output streams[2];
Output *standard_output = &streams[0], *standard_error = &streams[1];

/* ---- Opening ---- */

static bool is_file(const Output *out)
{
	return S_ISREG(out->info.st_mode);
}

static bool has_reader_of(const Output *out, const struct stat *other)
{
	return !is_file(out) && other->st_ino && other->st_ino == out->info.st_ino &&
	       other->st_dev == out->info.st_dev;
}

static void set_up(Output *out, int fd, const char *name, struct stat info)
{
	*out = (Output){ .fd = fd, .name = name, .info = info };
	out->queue = buf_new(&out->memory);
}

Output *output_open(Arena *a, int fd, const char *name)
{
	struct stat info = { 0 };
	fstat(fd, &info);
	if (has_reader_of(standard_output, &info))
		return standard_output;
	if (has_reader_of(standard_error, &info))
		return standard_error;
	Output *out = NEW(a, Output, 1);
	set_up(out, fd, name, info);
	return out;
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
	set_up(standard_output, STDOUT_FILENO, "standard output", out);
	if (has_reader_of(standard_output, &err))
		standard_error = standard_output;
	else
		set_up(standard_error, STDERR_FILENO, "standard error", err);
}

/* ---- Writing ---- */

/* If the reader has gone, or poll cannot say, it is for the write to find out. */
static bool has_room(const Output *out, int64_t patience_ms)
{
	struct pollfd reader = { .fd = out->fd, .events = POLLOUT };
	int ready = poll(&reader, 1, (int)patience_ms);
	return ready > 0 || (ready < 0 && errno != EINTR);
}

static void on_alarm(int signal_number)
{
	(void)signal_number;
}

/* An alarm that we were started with is put back afterwards. */
static ssize_t write_briefly(int fd, Str bytes)
{
	const struct timeval span = { .tv_usec = LONGEST_WRITE_US };
	struct itimerval timer = { .it_value = span, .it_interval = span };
	struct sigaction action = { .sa_handler = on_alarm };
	struct itimerval old_timer;
	struct sigaction old_action;
	sigset_t alarm_only, old_mask;
	sigemptyset(&alarm_only);
	sigaddset(&alarm_only, SIGALRM);

	sigaction(SIGALRM, &action, &old_action);
	sigprocmask(SIG_UNBLOCK, &alarm_only, &old_mask);
	setitimer(ITIMER_REAL, &timer, &old_timer);
	ssize_t written = write(fd, bytes.p, bytes.n);
	int error = errno;
	setitimer(ITIMER_REAL, &old_timer, NULL);
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
	sigaction(SIGALRM, &old_action, NULL);
	errno = error;
	return written;
}

/*
 * Other processes may write to the same pipe, so a write ends where a line does: after those that
 * a pipe takes whole, or else after one longer line.
 */
static Str next_write(Str bytes)
{
	if (bytes.n <= PIPE_BUF)
		return bytes;
	bytes = str_head(bytes, LARGEST_WRITE);
	const char *line_end = memrchr(bytes.p, '\n', PIPE_BUF);
	if (!line_end)
		line_end = memchr(bytes.p, '\n', bytes.n);
	return line_end ? str_between(bytes.p, line_end + 1) : bytes;
}

/* Writes for as long as there is room, and gives what is left. */
static Str write_what_fits(Output *out, Str bytes)
{
	while (bytes.n && !out->error && has_room(out, 0)) {
		Str some = next_write(bytes);
		ssize_t written = write_briefly(out->fd, some);
		if (written < 0 && errno != EAGAIN && errno != EINTR)
			out->error = errno;
		if (written <= 0)
			break;
		out->stalled = false;
		bytes = str_skip(bytes, (size_t)written);
		if ((size_t)written < some.n)
			break;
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

static void write_to_file(Output *out, Str bytes)
{
	ssize_t written = write(out->fd, bytes.p, bytes.n);
	bool may_go_on = written >= 0 || errno == EINTR;
	if (may_go_on && file_write_all(out->fd, str_skip(bytes, (size_t)MAX(written, 0))))
		return;
	out->error = errno;
	out->is_cut = written > 0;
}

void output_add(Output *out, Str bytes)
{
	if (out->error)
		return;
	if (is_file(out)) { /* It has no reader to wait for. */
		write_to_file(out, bytes);
		return;
	}
	buf_add(&out->queue, bytes);
	send_queue(out);
}

void output_try_again(Output *out)
{
	if (out->error && is_file(out) && (!out->is_cut || file_write_all(out->fd, S("\n"))))
		out->error = 0;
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
	if (out->stalled)
		return output_flush(a, out, deadline_in(0, deadline));
	const Fault *f = output_flush(a, out, deadline);
	if (!f || !output_flush(a, out, deadline_in(GRACE_MS, DEADLINE_NEVER)))
		return NULL;
	out->stalled = true;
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
