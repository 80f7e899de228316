/* Paths as text. Nothing here looks at a file. */
#ifndef BASE_PATH_H
#define BASE_PATH_H

#include "base/buf.h"

const char *path_z(Arena *a, Str path); /* For a system call. With a NUL inside it names nothing. */
Str path_join(Arena *a, Str folder, Str name); /* An absolute name stands alone. */
Str path_folder(Str path);                     /* "." if it has none. */
Str path_name(Str path);
Str path_absolute(Arena *a, Str path); /* Links are not followed. "." is the working folder. */

#endif
