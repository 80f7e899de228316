/* Lock, sync, rename, sync: the one way in which transcripts and other files are replaced. */
#include "base/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

/* Between our opening and our locking it, its last holder may have given it another name. */
LockResult staged_file_lock(int fd, int folder, const char *name)
{
	struct stat held, named;
	if (flock(fd, LOCK_EX | LOCK_NB) || fstat(fd, &held) ||
	    fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW))
		return errno == EWOULDBLOCK || errno == ENOENT ? LOCK_BUSY : LOCK_FAILED;
	return held.st_ino == named.st_ino ? LOCK_TAKEN : LOCK_BUSY;
}

bool staged_file_commit(StagedFile *file, const char *target)
{
	if (fsync(file->fd) || renameat(file->folder, file->name, file->folder, target))
		return false;
	file_close(&file->fd);
	return folder_sync(file->folder);
}

void staged_file_close(StagedFile *file)
{
	if (file->fd >= 0)
		unlinkat(file->folder, file->name, 0);
	file_close(&file->fd);
	file_close(&file->folder);
}

bool folder_sync(int folder)
{
	return !fsync(folder) || errno == EINVAL; /* Some file systems cannot, and say so. */
}
