/*
 * A sandboxed process's call to change a file's mode, owner, times or size, which the broker makes
 * in its stead. The check and the change go through one descriptor, so no race can part them.
 */
#ifndef TOOL_FILE_CHANGE_H
#define TOOL_FILE_CHANGE_H

#include "tool/sandbox/kernel.h"
#include "tools.h"

typedef struct FileChange FileChange;

bool file_change_handles(uint32_t call, int landlock_abi);

/* These give 0, or an errno for the caller. Close every change that was opened. */
int file_change_open(Arena *a, uint32_t pid, const SystemCall *call, FileChange **opened);
int file_change_apply(Arena *a, FileChange *change, const Grants *grants); /* If it is writable. */
void file_change_close(FileChange *change);

#endif
