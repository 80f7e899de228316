#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/utf8.h"
#include "base/wait.h"

static const Fault *cannot(Arena *a, const char *verb, Str path)
{
	return fault_errno(a, FAULT_CONFIG, "cannot %s %.*s", verb, FMT(path));
}

const Fault *file_read_fd(Arena *a, int fd, Str name, size_t limit, Deadline deadline, Str *bytes)
{
	struct stat info;
	if (fstat(fd, &info))
		return cannot(a, "read", name);
	bool regular = S_ISREG(info.st_mode);
	if (regular && (uint64_t)info.st_size > limit)
		return fault_limit(a, name, limit);
	Buf all = buf_new(a);
	buf_reserve(&all, regular ? (size_t)info.st_size + 1 : 4 * KIB);
	for (ssize_t got = 1; got;) {
		if (!regular)
			TRY(fault_in(a, wait_fd(a, fd, POLLIN, deadline), "reading %.*s",
			             FMT(name)));
		char *end = buf_reserve(&all, 1);
		got = read(fd, end, all.room - all.n);
		if (got < 0 && errno != EINTR && errno != EAGAIN)
			return cannot(a, "read", name);
		all.n += (size_t)MAX(got, 0);
		if (all.n > limit)
			return fault_limit(a, name, limit);
	}
	*bytes = buf_str(&all);
	return NULL;
}

const Fault *file_read(Arena *a, Str path, size_t limit, Str *bytes)
{
	int fd = open(path_z(a, path), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return cannot(a, "read", path);
	Deadline deadline = deadline_in(SECONDS(30), DEADLINE_NEVER);
	const Fault *f = file_read_fd(a, fd, path, limit, deadline, bytes);
	close(fd);
	return f;
}

const Fault *file_read_text(Arena *a, Str path, size_t limit, Source *source)
{
	Str bytes = { 0 };
	TRY(file_read(a, path, limit, &bytes));
	*source = (Source){ path, utf8_from_editor(a, bytes) };
	return NULL;
}

void file_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

bool file_write_all(int fd, Str bytes)
{
	while (bytes.n) {
		ssize_t sent = write(fd, bytes.p, bytes.n);
		if (sent < 0 && errno == EAGAIN)
			sent = MIN(poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, -1), 0);
		if (sent < 0 && (errno != EINTR || wait_signal()))
			return false;
		bytes = str_skip(bytes, (size_t)MAX(sent, 0));
	}
	return true;
}

/* Locks the file. If another has it, or it no longer has this name: EWOULDBLOCK or ENOENT. */
static bool claim(int fd, const char *path)
{
	struct stat held, named;
	errno = ENOENT;
	return !flock(fd, LOCK_EX | LOCK_NB) && !fstat(fd, &held) && !lstat(path, &named) &&
	       held.st_ino == named.st_ino;
}

/* Drafts take numbered names, so that the next writer finds the one that a kill left behind. */
static int open_temporary(Arena *a, Str folder, mode_t mode, const char **path)
{
	for (unsigned slot = 0;; slot++) {
		*path = path_z(a, str_fmt(a, "%.*s/.crew-draft-%u", FMT(folder), slot));
		int fd = open(*path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
		if (fd >= 0 && claim(fd, *path))
			unlink(*path);
		if (fd >= 0)
			close(fd);
		fd = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
		if (fd < 0 && errno == EEXIST)
			continue;
		/* Where locks do not work, nobody can take it from us either. */
		if (fd < 0 || claim(fd, *path) || (errno != EWOULDBLOCK && errno != ENOENT))
			return fd;
		close(fd);
	}
}

const Fault *file_replace(Arena *a, Str path, Str bytes, mode_t mode)
{
	Str folder = path_folder(path);
	const char *temporary, *target = path_z(a, path);
	int fd = open_temporary(a, folder, mode, &temporary);
	if (fd < 0)
		return cannot(a, "write", path);
	bool placed = file_write_all(fd, bytes) && !fsync(fd) && !rename(temporary, target);
	int error = errno;
	if (!placed)
		unlink(temporary);
	close(fd);
	errno = error;
	return placed ? file_sync_folder(a, folder) : cannot(a, "write", path);
}

const Fault *file_sync_folder(Arena *a, Str folder)
{
	int fd = open(path_z(a, folder), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	/* Some file systems cannot sync a folder, and say so with EINVAL. */
	const Fault *f =
		fd < 0 || (fsync(fd) && errno != EINVAL) ? cannot(a, "sync", folder) : NULL;
	if (fd >= 0)
		close(fd);
	return f;
}

const Fault *file_make_folders(Arena *a, Str folder, mode_t mode)
{
	if (file_is_folder(a, folder))
		return NULL;
	Str parent = path_folder(folder);
	if (errno == ENOENT && parent.n < folder.n)
		TRY(file_make_folders(a, parent, mode));
	if (mkdir(path_z(a, folder), mode) == 0)
		return file_sync_folder(a, parent);
	const Fault *f = cannot(a, "make the folder", folder);
	return file_is_folder(a, folder) ? NULL : f; /* Another process may have been first. */
}

const char *listing_next(Listing *l)
{
	for (;;) {
		if (l->at >= l->end) {
			l->at = 0;
			l->end = syscall(SYS_getdents64, l->fd, l->entries, sizeof l->entries);
			if (l->end <= 0)
				return NULL;
		}
		/* The kernel's record: inode (8), offset (8), length (2), type (1), name. */
		const char *entry = l->entries + l->at;
		uint16_t length;
		memcpy(&length, entry + 16, sizeof length);
		l->at += length;
		if (!str_among(str_c(entry + 19), ". .."))
			return entry + 19;
	}
}

const Fault *file_list(Arena *a, Str folder, StrList *names)
{
	Listing listing = { open(path_z(a, folder), O_RDONLY | O_DIRECTORY | O_CLOEXEC) };
	*names = (StrList){ 0 };
	if (listing.fd < 0)
		return cannot(a, "list", folder);
	for (const char *name; (name = listing_next(&listing));)
		str_push(a, names, str_copy(a, str_c(name)));
	const Fault *f = listing.end < 0 ? cannot(a, "list", folder) : NULL;
	close(listing.fd);
	str_sort(names);
	return f;
}

bool file_exists(Arena *a, Str path)
{
	return access(path_z(a, path), F_OK) == 0;
}

bool file_is_folder(Arena *a, Str path)
{
	struct stat info;
	errno = 0;
	return stat(path_z(a, path), &info) == 0 && S_ISDIR(info.st_mode);
}

const char *path_z(Arena *a, Str path)
{
	return str_has_nul(path) ? "" : str_z(a, path);
}

Str path_join(Arena *a, Str folder, Str name)
{
	if (str_starts(name, "/") || !folder.n || str_is(folder, "."))
		return name;
	Buf path = buf_new(a);
	buf_add(&path, folder);
	buf_join(&path, str_ends(folder, "/") ? "" : "/", name);
	return buf_str(&path);
}

static Str without_final_slashes(Str path)
{
	while (path.n > 1 && path.p[path.n - 1] == '/')
		path.n--;
	return path;
}

Str path_folder(Str path)
{
	path = without_final_slashes(path);
	path.n -= path_name(path).n;
	return str_or(without_final_slashes(path), S("."));
}

Str path_name(Str path)
{
	path = without_final_slashes(path);
	size_t start = path.n;
	while (start && path.p[start - 1] != '/')
		start--;
	return str_skip(path, start);
}

Str path_absolute(Arena *a, Str path)
{
	char here[PATH_MAX];
	/* The C library's getcwd would bring malloc with it. */
	if (str_starts(path, "/") || syscall(SYS_getcwd, here, sizeof here) < 0 || *here != '/')
		return path;
	while (str_eat(&path, "./"))
		while (str_eat(&path, "/"))
			;
	Str folder = str_copy(a, str_c(here));
	return !path.n || str_is(path, ".") ? folder : path_join(a, folder, path);
}
