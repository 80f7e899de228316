#include "tool/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "tool/reach.h"

typedef struct {
	Str path, real, bytes;
	bool make_folders;
} Writing;

static const Fault *cannot(Arena *a, const char *verb, Str path)
{
	return fault_errno(a, FAULT_TOOL, "cannot %s %.*s", verb, FMT(path));
}

static const Fault *not_a_file(Arena *a, Str path, mode_t mode)
{
	return fault(a, FAULT_TOOL, "%.*s is %s", FMT(path),
	             S_ISDIR(mode) ? "a folder, not a file" : "not a regular file");
}

/* It moves the process into the file's folder. A file that is replaced keeps its mode and owner. */
static const Fault *write_out(Arena *a, const void *context, Str *unused)
{
	const Writing *w = context;
	Str name = str_or(path_name(w->real), S("."));
	const char *z = path_z(a, name);
	struct stat old;
	(void)unused;
	if (str_ends(w->path, "/") || str_eq(w->real, path_absolute(a, S("."))))
		return not_a_file(a, w->path, S_IFDIR);
	int folder = reach_open(a, path_folder(w->real), w->make_folders);
	if (folder < 0 || fchdir(folder))
		return cannot(a, "write", w->path);
	if (lstat(z, &old))
		return file_replace(a, name, w->bytes, 0666);
	if (!S_ISREG(old.st_mode))
		return not_a_file(a, w->path, old.st_mode);
	if (access(z, W_OK))
		return cannot(a, "write", w->path);
	umask(0);
	TRY(file_replace(a, name, w->bytes, old.st_mode & 0777));
	(void)!lchown(z, old.st_uid, old.st_gid); /* Only root can give a file away. */
	return NULL;
}

const Fault *files_write_inside(Arena *a, Str path, Str bytes, bool make_folders)
{
	Writing w = { path, .bytes = bytes, .make_folders = make_folders };
	Str nothing;
	TRY(reach_resolve(a, path, &w.real));
	if (!reach_is_under(w.real, path_absolute(a, S("."))))
		return fault(a, FAULT_TOOL, "%.*s is outside the working folder", FMT(path));
	Deadline deadline = deadline_in(SECONDS(60), DEADLINE_NEVER);
	return fault_as(a, FAULT_TOOL, process_call(a, write_out, &w, MIB, deadline, &nothing));
}
