/* --sessions may name a folder with other files in it, so only what is plainly ours is touched. */
#include "cli/verb/session_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/date.h"
#include "base/file.h"
#include "base/staged_file.h"
#include "base/wait.h"
#include "crew/checkpoint.h"

typedef struct {
	Str folder;
	int64_t before;
	Deadline deadline;
	Pruned *pruned;
} Sweep;

const Fault *session_folder_list(Arena *a, Str folder, StrList *names)
{
	*names = (StrList){ 0 };
	return file_exists(a, folder) ? fault_as(a, FAULT_STORE, file_list(a, folder, names))
	                              : NULL;
}

Str session_folder_id_of(Arena *a, Str name)
{
	Str id = str_head(name, name.n - (sizeof ".json" - 1));
	return str_ends(name, ".json") && !store_check_id(a, id) ? id : S("");
}

static bool is_old(const Sweep *sweep, const char *path, struct stat *info)
{
	return !lstat(path, info) && S_ISREG(info->st_mode) && info->st_mtime <= sweep->before;
}

static const Fault *remove_file(Arena *a, const char *path, size_t *count)
{
	if (unlink(path))
		return fault_errno(a, FAULT_STORE, "cannot remove %s", path);
	++*count;
	return NULL;
}

/* Whoever uses a lock or a checkpoint holds it; and a turn may rename its lock at any time. */
static const Fault *remove_unheld(Arena *a, const Sweep *sweep, const char *path, size_t *count)
{
	struct stat named;
	if (!is_old(sweep, path, &named) || named.st_mode & 0177)
		return NULL;
	int fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	bool unheld =
		staged_file_lock(fd, AT_FDCWD, path) == LOCK_TAKEN && is_old(sweep, path, &named);
	const Fault *f = unheld ? remove_file(a, path, count) : NULL;
	close(fd);
	return f;
}

static bool is_transcript(Arena *a, const Sweep *sweep, Str id)
{
	Session session;
	Store store = { sweep->folder, .read_only = true };
	return !store_open(a, &store, id, false, sweep->deadline, &session) && session.messages.n;
}

static const char *file_of(Arena *a, const Sweep *sweep, Str id, const char *suffix)
{
	return path_z(a, path_join(a, sweep->folder, str_fmt(a, "%.*s%s", FMT(id), suffix)));
}

static const Fault *sweep_session(Arena *a, const Sweep *sweep, Str id, const char *path)
{
	struct stat info;
	Session session;
	if (!is_old(sweep, path, &info))
		return NULL;
	if (!is_transcript(a, sweep, id)) {
		sweep->pruned->unreadable++;
		return NULL;
	}
	/* It waits for no lock; and a turn may have ended just before it took this one. */
	const Fault *f = store_open(a, &(Store){ sweep->folder }, id, false,
	                            deadline_in(0, sweep->deadline), &session);
	if (!f && is_old(sweep, path, &info)) {
		unlink(file_of(a, sweep, id, ".summary"));
		f = remove_file(a, path, &sweep->pruned->sessions);
	}
	store_close(&session);
	return fault_is(f, FAULT_TIMEOUT) ? NULL : f;
}

static const Fault *sweep_file(Arena *a, const Sweep *sweep, Str name)
{
	const char *path = path_z(a, path_join(a, sweep->folder, name));
	Str id = session_folder_id_of(a, name);
	if (id.n)
		return sweep_session(a, sweep, id, path);
	if (str_ends(name, ".run") && str_is(path_name(sweep->folder), CHECKPOINT_FOLDER))
		return remove_unheld(a, sweep, path, &sweep->pruned->checkpoints);
	id = str_head(name, name.n - (sizeof ".summary" - 1));
	bool orphan = str_ends(name, ".summary") && access(file_of(a, sweep, id, ".json"), F_OK);
	/* The draft of another file is not held, but has a life of moments. */
	Sweep drafts = { .before = MIN(sweep->before, date_now() - 3600) };
	if (str_starts(name, ".crew-"))
		return remove_unheld(a, &drafts, path, &sweep->pruned->leftovers);
	return orphan || str_ends(name, ".lock")
	               ? remove_unheld(a, sweep, path, &sweep->pruned->leftovers)
	               : NULL;
}

static const Fault *sweep_folder(Arena *a, const Sweep *sweep)
{
	StrList names;
	TRY(session_folder_list(a, sweep->folder, &names));
	for (size_t i = 0; i < names.n; i++) {
		Arena scratch = { 0 };
		const Fault *f = fault_keep(a, sweep_file(&scratch, sweep, names.at[i]));
		arena_free(&scratch);
		TRY(f);
		TRY(wait_check(a, sweep->deadline));
	}
	return NULL;
}

const Fault *session_folder_prune(Arena *a, Str folder, int64_t before, Deadline deadline,
                                  Pruned *pruned)
{
	Sweep sweep = { folder, before, deadline, pruned };
	*pruned = (Pruned){ 0 };
	TRY(sweep_folder(a, &sweep));
	sweep.folder = path_join(a, folder, S(CHECKPOINT_FOLDER));
	return sweep_folder(a, &sweep);
}
