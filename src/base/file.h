/* Whole files and paths. Faults are FAULT_CONFIG (or FAULT_LIMIT) and name the path. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include <sys/types.h>

#include "base/clock.h"
#include "base/fault.h"

/* Reads to the end of a file, pipe or terminal. `name` is for faults. */
MUST_CHECK const Fault *file_read_fd(Arena *a, int fd, Str name, size_t limit, Deadline deadline,
                                     Str *bytes);
MUST_CHECK const Fault *file_read(Arena *a, Str path, size_t limit,
                                  Str *bytes); /* A pipe has 30 s. */
/* A file that a person wrote, as clean UTF-8 (see utf8_from_editor). */
MUST_CHECK const Fault *file_read_text(Arena *a, Str path, size_t limit, Source *source);

void file_close(int *fd);               /* Unless it is -1, which it then becomes. */
bool file_write_all(int fd, Str bytes); /* Blocks, until a signal. On false, see errno. */
/* Durably and atomically, through a temporary file beside it. The umask applies to `mode`. */
MUST_CHECK const Fault *file_replace(Arena *a, Str path, Str bytes, mode_t mode);
MUST_CHECK const Fault *file_sync_folder(Arena *a, Str folder); /* Makes a rename in it durable. */
MUST_CHECK const Fault *file_make_folders(Arena *a, Str folder, mode_t mode); /* mkdir -p */
MUST_CHECK const Fault *file_list(Arena *a, Str folder, StrList *names); /* Sorted; no . or .. */
bool file_exists(Arena *a, Str path);
bool file_is_folder(Arena *a, Str path);

/* An open folder's names, unsorted and in constant memory: `Listing listing = { fd };`. */
typedef struct {
	int fd;
	long at, end; /* After the last name, `end` is 0; or -1 if reading failed. */
	char entries[2048];
} Listing;

const char *listing_next(Listing *listing); /* NULL at the end. No . or .. */

const char *path_z(Arena *a, Str path); /* For a system call. With a NUL inside it names nothing. */
Str path_join(Arena *a, Str folder, Str name); /* An absolute name stands alone. */
Str path_folder(Str path);                     /* "." if it has none. */
Str path_name(Str path);
Str path_absolute(Arena *a, Str path); /* Links are not followed. "." is the working folder. */

#endif
