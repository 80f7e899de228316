/*
 * Replacing a file atomically and durably. The new content is staged in a locked file beside it,
 * which is synced and then renamed over it. The lock tells a staged file that is in use from one
 * that a killed process left behind. On failure, these leave the reason in errno.
 */
#ifndef BASE_STAGED_FILE_H
#define BASE_STAGED_FILE_H

#include <stdbool.h>

typedef struct {
	int folder; /* Open for reading; or -1. */
	int fd;     /* -1 unless the file is ours. */
	const char *name;
} StagedFile;

#define STAGED_FILE_NONE ((StagedFile){ .folder = -1, .fd = -1 })

typedef enum {
	LOCK_TAKEN,
	LOCK_BUSY, /* Another has the file, or has just renamed or removed it. */
	LOCK_FAILED,
} LockResult;

/* Locks `fd`, which was opened by this name in this folder. It does not wait. */
LockResult staged_file_lock(int fd, int folder, const char *name);

/* It allocates nothing. If only the folder's sync fails, the file has been replaced. */
bool staged_file_commit(StagedFile *file, const char *target);
void staged_file_close(StagedFile *file); /* Removes it, unless it was committed. */

bool folder_sync(int folder); /* Makes a change of its entries durable. */

#endif
