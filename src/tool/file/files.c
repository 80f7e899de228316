/*
 * read_file, write_file and list_directory, and what all the file tools share. Each call runs in a
 * process that ends with it, so descriptors are not closed here.
 */
#include "tool/file/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/reader.h"
#include "base/utf8.h"
#include "tool/excerpt.h"
#include "tool/sandbox/allowed_paths.h"
#include "tool/sandbox/sandbox.h"

#define COUNTED_BYTES (64 * MIB) /* Reading on only to count lines stops being worth it here. */
#define ALL_LINES INT64_MAX

typedef struct {
	FileCall call;
	Str bytes;
	bool make_folders;
} WriteJob;

/* By errno, in which ENXIO stands for anything that is neither a file nor a folder. */
static const Fault *cannot(Arena *a, const char *verb, Str path)
{
	if (errno == ENXIO)
		return fault(a, FAULT_TOOL, "cannot %s %.*s: not a regular file", verb, FMT(path));
	return fault_errno(a, FAULT_TOOL, "cannot %s %.*s", verb, FMT(path));
}

static const Fault *wrong_kind(Arena *a, const char *verb, Str path, bool is_folder)
{
	errno = is_folder ? EISDIR : ENXIO;
	return cannot(a, verb, path);
}

/* Merely opening a device can set it going, so look first. */
int files_open_at(int folder, const char *name, bool *is_folder)
{
	struct stat info;
	if (fstatat(folder, name, &info, AT_SYMLINK_NOFOLLOW))
		return -1;
	*is_folder = S_ISDIR(info.st_mode);
	if (*is_folder || S_ISREG(info.st_mode))
		return openat(folder, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY);
	errno = ENXIO;
	return -1;
}

/* The folder in which the last part of the path can be looked up, and that part. */
static int open_folder(Arena *a, Str real, bool make, const char **name)
{
	/* The root has no folder above it, and the one above the working folder may be barred. */
	if (str_is(real, "/") || str_eq(real, path_working_folder(a))) {
		*name = ".";
		return path_open_real(a, real, make);
	}
	*name = path_z(a, path_name(real));
	return path_open_real(a, path_folder(real), make);
}

const Fault *files_open_any(Arena *a, const FileCall *call, int *fd, bool *is_folder)
{
	const char *name;
	int folder = open_folder(a, call->real, false, &name);
	if (folder < 0)
		return cannot(a, "read", call->path);
	*fd = files_open_at(folder, name, is_folder);
	if (*fd < 0)
		return cannot(a, "read", call->path);
	return NULL;
}

const Fault *files_open(Arena *a, const FileCall *call, int *fd)
{
	bool is_folder = false;
	TRY(files_open_any(a, call, fd, &is_folder));
	if (is_folder)
		return wrong_kind(a, "read", call->path, true);
	return NULL;
}

/* A file that is replaced keeps its mode and owner. */
const Fault *files_replace(Arena *a, const FileCall *call, Str bytes, bool make_folders)
{
	const char *name;
	struct stat old;
	if (str_ends(call->path, "/"))
		return wrong_kind(a, "write", call->path, true);
	int folder = open_folder(a, call->real, make_folders, &name);
	if (folder < 0 || fchdir(folder))
		return cannot(a, "write", call->path);
	if (lstat(name, &old))
		return file_replace(a, str_c(name), bytes, 0666);
	if (!S_ISREG(old.st_mode))
		return wrong_kind(a, "write", call->path, S_ISDIR(old.st_mode));
	if (access(name, W_OK))
		return cannot(a, "write", call->path);
	umask(0);
	TRY(file_replace(a, str_c(name), bytes, old.st_mode & 0777));
	(void)!lchown(name, old.st_uid, old.st_gid); /* Only root can give a file away. */
	return NULL;
}

static const Fault *write_in_child(Arena *a, const void *context, Str *unused)
{
	const WriteJob *w = context;
	(void)unused;
	return files_replace(a, &w->call, w->bytes, w->make_folders);
}

const Fault *files_write_inside(Arena *a, Str path, Str bytes, bool make_folders, Deadline deadline)
{
	WriteJob w = { .call.path = path, .bytes = bytes, .make_folders = make_folders };
	Str nothing;
	TRY(path_resolve(a, path, &w.call.real));
	if (!path_is_under(w.call.real, path_working_folder(a)))
		return fault(a, FAULT_TOOL, "%.*s is outside the working folder", FMT(path));
	deadline = deadline_in(SECONDS(60), deadline);
	return fault_as(a, FAULT_TOOL,
	                process_call(a, write_in_child, &w, MIB, deadline, &nothing));
}

static const Fault *write_file(Arena *a, const FileCall *call, Str *result)
{
	Str content = json_text(call->arguments, "content");
	TRY(files_replace(a, call, content, true));
	*result = str_fmt(a, "Wrote %zu bytes to %.*s.", content.n, FMT(call->path));
	return NULL;
}

typedef struct {
	int64_t first, count; /* The lines that are wanted. */
	Excerpt *excerpt;
	int64_t last;    /* The number of the last line that was seen. */
	bool lost_count; /* The middle of the file was passed over, so that number is wrong. */
} Selection;

static void add_piece(Excerpt *excerpt, Arena *scratch, const LinePiece *piece)
{
	if (str_has_nul(piece->text)) /* Binary data must stay recognisable as such. */
		excerpt_add(excerpt, piece->text);
	else
		excerpt_add(excerpt, utf8_from_editor(scratch, piece->text));
	if (piece->has_line_end)
		excerpt_add(excerpt, S("\n"));
}

static const Fault *select_lines(Arena *a, Reader *reader, Deadline deadline, Selection *s)
{
	Arena scratch = { 0 }; /* It ends with the process. */
	for (;;) {
		bool found;
		TRY(reader_piece(a, reader, deadline, &found));
		if (!found)
			return NULL;
		s->last = reader->piece.number;
		if (s->last < s->first)
			continue;
		if (s->last - s->first >= s->count)
			return NULL;
		add_piece(s->excerpt, &scratch, &reader->piece);
		arena_clear(&scratch);
		if (s->count == ALL_LINES && !s->lost_count &&
		    s->excerpt->dropped > COUNTED_BYTES) {
			s->excerpt->dropped += (uint64_t)reader_skip_to_end(reader, MIB);
			s->lost_count = true;
		}
	}
}

static Str with_advice(Arena *a, Str text, const Selection *s)
{
	Buf out = buf_new(a);
	buf_add(&out, text);
	buf_add_c(&out, "\n[Use start_line and line_count to read the rest.");
	if (s->count == ALL_LINES && !s->lost_count)
		buf_fmt(&out, " The file has %lld lines.", (long long)s->last);
	buf_byte(&out, ']');
	return buf_str(&out);
}

static const Fault *read_file(Arena *a, const FileCall *call, Str *result)
{
	int64_t first = json_int(json_get(call->arguments, "start_line"), 1);
	int64_t count = json_int(json_get(call->arguments, "line_count"), 0);
	Selection s = {
		.first = MAX(first, 1),
		.count = count > 0 ? count : ALL_LINES,
		.excerpt = excerpt_new(a),
	};
	int fd = -1;
	TRY(files_open(a, call, &fd));
	Reader reader = reader_new(a);
	reader_attach(&reader, fd, call->path);
	TRY(fault_as(a, FAULT_TOOL, select_lines(a, &reader, call->deadline, &s)));
	if (!s.last) {
		*result = S("(the file is empty)");
		return NULL;
	}
	if (s.last < s.first) {
		*result = str_fmt(a, "(the file ends at line %lld)", (long long)s.last);
		return NULL;
	}
	bool cut = excerpt_overflows(s.excerpt, EXCERPT_ROOM);
	*result = excerpt_finish(s.excerpt, EXCERPT_ROOM);
	if (str_has_nul(*result) && str_has(*result, "\uFFFD"))
		return fault(a, FAULT_TOOL, "%.*s is not text", FMT(call->path));
	if (cut)
		*result = with_advice(a, *result, &s);
	return NULL;
}

/* The rest of its line in a listing. */
static Str describe(Arena *a, const char *name)
{
	struct stat info;
	char target[PATH_MAX];
	if (lstat(name, &info))
		return S("\n");
	if (S_ISREG(info.st_mode))
		return str_fmt(a, " (%lld bytes)\n", (long long)info.st_size);
	if (S_ISDIR(info.st_mode))
		return S("/\n");
	ssize_t n = readlink(name, target, sizeof target);
	if (n > 0)
		return str_fmt(a, " -> %.*s\n", (int)n, target);
	return S(" (special)\n");
}

static const Fault *list_directory(Arena *a, const FileCall *call, Str *result)
{
	int fd = -1;
	bool is_folder;
	StrList names;
	Excerpt *excerpt = excerpt_new(a);
	TRY(files_open_any(a, call, &fd, &is_folder));
	if (fchdir(fd))
		return cannot(a, "list", call->path);
	TRY(file_list(a, S("."), &names));
	for (size_t i = 0; i < names.n; i++) {
		excerpt_add(excerpt, names.at[i]);
		excerpt_add(excerpt, describe(a, path_z(a, names.at[i])));
	}
	*result = str_or(excerpt_finish(excerpt, EXCERPT_ROOM), S("(the folder is empty)"));
	return NULL;
}

const FileTool files_read = { .work = read_file };
const FileTool files_write = { .work = write_file, .writes = true };
const FileTool files_list = { .work = list_directory };

static const Fault *check_allowed(Arena *a, const Grants *grants, const FileCall *call, bool writes)
{
	if (allowed_paths_include(grants, call->real, writes))
		return NULL;
	const char *why = "outside the working folder";
	if (allowed_paths_include(grants, call->real, false))
		why = "read-only here";
	const char *option = writes ? "--allow-write" : "--allow-read";
	return fault(a, FAULT_TOOL, "%.*s is %s (see %s)", FMT(call->path), why, option);
}

static const Fault *run_in_child(Arena *a, const void *context, Str *result)
{
	const ToolUse *use = context;
	const FileTool *tool = use->context;
	FileCall call = {
		.arguments = use->arguments,
		.deadline = use->deadline,
		.path = str_or(json_text(use->arguments, "path"), S(".")),
	};
	TRY(path_resolve(a, call.path, &call.real));
	Grants grants = allowed_paths_list(a, use);
	TRY(check_allowed(a, &grants, &call, tool->writes));
	if (use->policy->sandbox != SANDBOX_OFF)
		TRY(sandbox_enter_for_files(a, &grants));
	return tool->work(a, &call, result);
}

const Fault *files_run(Arena *a, const ToolUse *use, Str *result)
{
	Str text = { 0 };
	TRY(process_call(a, run_in_child, use, MIB, use->deadline, &text));
	*result = text; /* Only now: with a fault, it would be the fault's text again. */
	return NULL;
}
