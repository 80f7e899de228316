#include "tool/sandbox/allowed_paths.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "tool/sandbox/tmpdir.h"

#define MAX_LINKS 40

static const Fault *grant_each(Arena *a, const StrList *paths, bool writable, Grants *grants)
{
	for (size_t i = 0; i < paths->n; i++) {
		Str real = { 0 };
		if (!file_exists(a, paths->at[i]))
			return fault_errno(a, FAULT_CONFIG, "--allow-%s %.*s",
			                   writable ? "write" : "read", FMT(paths->at[i]));
		TRY(fault_as(a, FAULT_CONFIG, path_resolve(a, paths->at[i], &real)));
		PUSH(a, grants, (Grant){ real, writable });
	}
	return NULL;
}

const Fault *allowed_paths_prepare(Arena *a, ToolPolicy *policy)
{
	TRY(grant_each(a, &policy->allow_read, false, &policy->grants));
	return grant_each(a, &policy->allow_write, true, &policy->grants);
}

Str path_working_folder(Arena *a)
{
	return path_absolute(a, S("."));
}

Grants allowed_paths_list(Arena *a, const ToolUse *use)
{
	const ToolPolicy *policy = use->policy;
	Grants all = { 0 };
	PUSH(a, &all, (Grant){ path_working_folder(a), policy->sandbox != SANDBOX_READ_ONLY });
	if (tmpdir_path(use->run).n)
		PUSH(a, &all, (Grant){ tmpdir_path(use->run), true });
	for (size_t i = 0; i < policy->grants.n; i++)
		PUSH(a, &all, policy->grants.at[i]);
	return all;
}

bool path_is_under(Str real, Str folder)
{
	return str_starts(folder, "/") && str_eq(str_head(real, folder.n), folder) &&
	       (real.n == folder.n || folder.n == 1 || real.p[folder.n] == '/');
}

bool allowed_paths_include(const Grants *grants, Str real, bool write)
{
	for (size_t i = 0; i < grants->n; i++)
		if ((grants->at[i].writable || !write) && path_is_under(real, grants->at[i].path))
			return true;
	return false;
}

/* From the working folder if it can be: we may have no right to pass through its ancestors. */
static Str shortest(Str real, Str here)
{
	return path_is_under(real, here) ? str_skip(real, here.n + (here.n > 1)) : real;
}

const Fault *path_resolve(Arena *a, Str path, Str *real)
{
	if (path.n >= PATH_MAX || str_has_nul(path))
		return fault(a, FAULT_TOOL, "a path must be under %d bytes, with no NUL", PATH_MAX);
	Str here = path_working_folder(a), rest = path;
	*real = str_starts(path, "/") ? S("/") : here;
	if (!str_starts(*real, "/"))
		return fault(a, FAULT_TOOL, "the working folder no longer exists");
	int links = 0;
	for (Str name; str_next(&rest, '/', &name);) {
		if (str_is(name, ".."))
			*real = path_folder(*real);
		if (!name.n || str_among(name, ". .."))
			continue;
		char bytes[PATH_MAX];
		Str next = path_join(a, *real, name);
		ssize_t n = readlink(path_z(a, shortest(next, here)), bytes, sizeof bytes);
		if (next.n >= PATH_MAX || (n > 0 && ++links > MAX_LINKS))
			return fault(a, FAULT_TOOL, "%.*s: too deep, or a loop of links",
			             FMT(path));
		if (n <= 0) {
			*real = next;
			continue;
		}
		rest = str_fmt(a, "%.*s/%.*s", (int)n, bytes, FMT(rest));
		if (bytes[0] == '/')
			*real = S("/");
	}
	return NULL;
}

int path_open_real(Arena *a, Str real, bool make)
{
	Str rest = shortest(real, path_working_folder(a));
	int fd = open(str_eat(&rest, "/") ? "/" : ".", O_PATH | O_CLOEXEC);
	for (Str name; fd >= 0 && str_next(&rest, '/', &name);) {
		const char *z = path_z(a, name);
		int folder = fd, flags = O_PATH | O_NOFOLLOW | O_CLOEXEC | (make ? O_DIRECTORY : 0);
		fd = openat(folder, z, flags);
		if (fd < 0 && make && errno == ENOENT &&
		    (!mkdirat(folder, z, 0777) || errno == EEXIST))
			fd = openat(folder, z, flags);
		close(folder);
	}
	return fd;
}
