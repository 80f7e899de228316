/* The tools that need no shell. They stay within what allowed_paths.h allows. */
#ifndef TOOL_FILES_H
#define TOOL_FILES_H

#include "tools.h"

/* Atomically, and never outside the working folder, even through links. FAULT_TOOL. */
MUST_CHECK const Fault *files_write_inside(Arena *a, Str path, Str bytes, bool make_folders,
                                           Deadline deadline);

/* A call whose `path` has been allowed. It has a process to itself, and may change folder. */
typedef struct {
	const Json *arguments;
	Deadline deadline;
	Str path, real; /* As the model gave it, and as allowed_paths.h judged it. */
} FileCall;

typedef struct {
	const Fault *(*work)(Arena *a, const FileCall *call, Str *result);
	bool writes;
} FileTool;

extern const FileTool files_read, files_write, files_list;
extern const FileTool files_edit;   /* edit.c */
extern const FileTool files_search; /* search.c */

const Fault *files_run(Arena *a, const ToolUse *use,
                       Str *result); /* The context is one of those. */

/* For edit.c and search.c. Only a regular file or a folder is ever opened, so nothing can hang. */
int files_open_at(int folder, const char *name, bool *is_folder); /* On -1, see errno. */
MUST_CHECK const Fault *files_open_any(Arena *a, const FileCall *call, int *fd, bool *is_folder);
MUST_CHECK const Fault *files_open(Arena *a, const FileCall *call, int *fd); /* Not a folder. */
MUST_CHECK const Fault *files_replace(Arena *a, const FileCall *call, Str bytes, bool make_folders);

#endif
