#include "base/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/utf8.h"
#include "base/wait.h"

#define READ_SIZE (16 * KIB)

const Fault *reader_open(Arena *a, Str path, size_t limit, Reader *r)
{
	struct stat info;
	bool standard = str_is(path, "-");
	int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
	                  : open(path_z(a, path), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return fault_errno(a, FAULT_CONFIG, "cannot read %.*s", FMT(path));
	*r = (Reader){ path, fd, limit, !standard && !fstat(fd, &info) && S_ISREG(info.st_mode),
		       .held.a = a };
	return NULL;
}

static const Fault *read_more(Arena *a, Reader *r, Deadline deadline)
{
	buf_drop(&r->held, r->taken);
	r->searched -= r->taken;
	r->taken = 0;
	if (r->held.n > r->limit)
		return fault_limit(a, str_fmt(a, "a line of %.*s", FMT(r->path)), r->limit);
	TRY(r->regular ? wait_check(a, deadline) : wait_fd(a, r->fd, POLLIN, deadline));
	ssize_t got = read(r->fd, buf_reserve(&r->held, READ_SIZE), READ_SIZE);
	if (got < 0 && errno != EAGAIN && errno != EINTR)
		return fault_errno(a, FAULT_CONFIG, "cannot read %.*s", FMT(r->path));
	r->held.n += (size_t)MAX(got, 0);
	r->ended = got == 0;
	return NULL;
}

/* In wide text a newline is not one byte, so such a file is converted whole. */
static const Fault *begin(Arena *a, Reader *r, Deadline deadline)
{
	r->begun = true;
	while (!r->ended && r->held.n < 4 && !str_has(buf_str(&r->held), "\n"))
		TRY(read_more(a, r, deadline));
	Str start = str_head(buf_str(&r->held), 4);
	if (!str_has_nul(start))
		return NULL;
	while (!r->ended)
		TRY(fault_in(a, read_more(a, r, deadline), "UTF-16 is read as one line"));
	Str text = str_copy(&r->scratch, utf8_from_unicode(&r->scratch, buf_str(&r->held)));
	r->held.n = 0;
	buf_add(&r->held, text);
	return NULL;
}

const Fault *reader_line(Arena *a, Reader *r, Deadline deadline, Str *line, bool *found)
{
	arena_clear(&r->scratch);
	if (!r->begun)
		TRY(begin(a, r, deadline));
	for (;;) {
		while (r->searched < r->held.n && !char_in(r->held.p[r->searched], "\n\r"))
			r->searched++;
		if (r->searched < r->held.n || r->ended)
			break;
		TRY(read_more(a, r, deadline));
	}
	*found = r->taken < r->held.n;
	*line = utf8_from_editor(&r->scratch,
	                         str_skip(str_head(buf_str(&r->held), r->searched), r->taken));
	r->taken = r->searched = MIN(r->searched + 1, r->held.n);
	return NULL;
}

void reader_rewind(Reader *r)
{
	lseek(r->fd, 0, SEEK_SET);
	r->begun = r->ended = false;
	r->held.n = r->taken = r->searched = 0;
}

void reader_close(Reader *r)
{
	close(r->fd);
	arena_free(&r->scratch);
}
