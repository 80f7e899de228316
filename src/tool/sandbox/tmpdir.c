#include "tool/sandbox/tmpdir.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/env.h"
#include "base/file.h"
#include "base/process.h"
#include "base/random.h"
#include "tool/sandbox/allowed_paths.h"

#define MAX_DEPTH 128 /* Each level holds a descriptor. */
#define PATIENCE_MS 2000

static Arena memory;
static Str path;
static int claim = -1;
static pid_t cleaner;

static void remove_tree(Arena *a, int parent, const char *name, int depth)
{
	if (!unlinkat(parent, name, 0) || depth > MAX_DEPTH)
		return;
	int folder = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW);
	/* Build tools leave folders that their owner may not change. No link leads this astray. */
	chmod(str_fmt(a, "/proc/self/fd/%d", folder).p, 0700);
	DIR *listing = fdopendir(openat(folder, ".", O_RDONLY));
	close(folder);
	if (listing) {
		for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
			if (!str_among(str_c(entry->d_name), ". .."))
				remove_tree(a, dirfd(listing), entry->d_name, depth + 1);
		closedir(listing);
	}
	unlinkat(parent, name, AT_REMOVEDIR);
}

/* The pipe ends when we and every supervisor have gone, so nothing is still writing. */
static _Noreturn void tidy_up_after(int claims, const char *folder)
{
	char nothing;
	setsid();
	prctl(PR_SET_NAME, "cleaner");
	for (int fd = 0; fd < 3; fd++)
		if (fd != claims)
			close(fd);
	while (read(claims, &nothing, 1) > 0)
		;
	remove_tree(&memory, AT_FDCWD, folder, 0);
	_exit(0);
}

static Str make_folder(Arena *a)
{
	Str name = str_fmt(a, "crew-%s", str_z(a, random_word(a, 10))), real;
	Str parent = env_get("TMPDIR"), others = S("/tmp /var/tmp /dev/shm");
	do
		if (parent.n && !path_resolve(a, path_join(a, parent, name), &real) &&
		    !mkdir(path_z(a, real), 0700))
			return real;
	while (str_next(&others, ' ', &parent));
	return S("");
}

int tmpdir_claim(Arena *a)
{
	int ends[2];
	if (claim >= 0 || pipe2(ends, O_CLOEXEC))
		return claim;
	Str made = make_folder(a);
	cleaner = made.n ? process_fork(ends, 1) : -1;
	if (cleaner == 0)
		tidy_up_after(ends[0], path_z(a, made));
	if (cleaner > 0) {
		path = str_copy(&memory, made);
		claim = fcntl(ends[1], F_DUPFD_CLOEXEC, 3);
	} else {
		rmdir(path_z(a, made));
	}
	close(ends[0]);
	close(ends[1]);
	return claim;
}

Str tmpdir_path(void)
{
	return path;
}

void tmpdir_remove(void)
{
	if (claim < 0)
		return;
	file_close(&claim);
	/* A command that is still running delays the cleaner, but must not hold us. */
	for (int ms = 0; ms < PATIENCE_MS && !waitpid(cleaner, NULL, WNOHANG); ms++)
		poll(NULL, 0, 1);
	arena_free(&memory);
	path = S("");
}
