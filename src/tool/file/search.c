/* search_files: the matching lines of a file or a tree, as "PATH:LINE:text". */
#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/reader.h"
#include "base/secret.h"
#include "base/utf8.h"
#include "tool/excerpt.h"
#include "tool/file/files.h"
#include "tool/file/matcher.h"

#define SHOWN 500 /* Bytes of a long line, around the match. */
#define MAX_DEPTH 100
#define WRAP_UP_MS 200 /* Stopping this early lets the model have what was found so far. */

typedef struct {
	Matcher *matcher;
	Deadline deadline;
	Arena scratch;
	Reader reader; /* Its buffers serve all the files. */
	Excerpt *found;
	int64_t matches, unreadable;
	bool timed_out;
} Search;

/* Between binary data, only the run of text that holds the match. */
static Str text_around(Str piece, size_t *end)
{
	size_t start = *end;
	while (start && piece.p[start - 1])
		start--;
	piece = str_skip(piece, start);
	*end -= start;
	return str_head(piece, str_find(piece, S("\0")));
}

/* `end` is where the match ends in the piece. */
static void add_match(Search *s, Str path, const LinePiece *piece, size_t end)
{
	Arena *a = &s->scratch;
	Str known = { piece->text.p - piece->lead, piece->lead + piece->text.n };
	end += piece->lead;
	Str text = text_around(known, &end);
	Str line = secret_scrub(a, text);
	size_t start = 0;
	if (line.n > SHOWN && end > SHOWN / 2)
		start = MIN(end - SHOWN / 2, line.n - SHOWN);
	Str from_start = utf8_tail(line, line.n - start);
	Str shown = utf8_head(from_start, SHOWN);
	bool goes_on = shown.n < from_start.n || !piece->ends_line;
	shown = utf8_from_editor(a, shown);

	Buf out = buf_new(a);
	buf_fmt(&out, "%.*s:%lld:", FMT(path), (long long)piece->number);
	if (start)
		buf_add_c(&out, "...");
	buf_add(&out, shown);
	if (goes_on)
		buf_add_c(&out, "...");
	buf_byte(&out, '\n');
	excerpt_add(s->found, buf_str(&out));
	s->matches++;
	arena_clear(a);
}

static const Fault *search_lines(Search *s, Str path)
{
	const LinePiece *piece = &s->reader.piece;
	int64_t matched_line = 0;
	for (;;) {
		bool found;
		TRY(reader_piece(&s->scratch, &s->reader, s->deadline, &found));
		if (!found)
			return NULL;
		if (piece->number == matched_line)
			continue;
		size_t end;
		if (matcher_feed(s->matcher, piece->text, piece->ends_line, &end)) {
			add_match(s, path, piece, end);
			matched_line = piece->number;
		}
	}
}

static void search_file(Search *s, int fd, Str path)
{
	matcher_start_line(s->matcher); /* An error may have left the last one unfinished. */
	reader_attach(&s->reader, fd, path);
	const Fault *f = search_lines(s, path);
	if (fault_is(f, FAULT_TIMEOUT))
		s->timed_out = true;
	else if (f)
		s->unreadable++;
}

/* Like grep -r, it follows no link and opens no device. It also leaves git's own files alone. */
static void search_folder(Search *s, int folder, Str path, int depth)
{
	Arena a = { 0 };
	StrList names = { 0 };
	if (depth > MAX_DEPTH || fchdir(folder) || file_list(&a, S("."), &names))
		s->unreadable++;
	for (size_t i = 0; i < names.n; i++) {
		if (deadline_passed(s->deadline)) {
			s->timed_out = true;
			break;
		}
		bool is_folder;
		Str name = names.at[i];
		int fd = files_open_at(folder, path_z(&a, name), &is_folder);
		if (fd < 0) {
			if (errno != ENXIO) /* Links and devices are left out on purpose. */
				s->unreadable++;
			continue;
		}
		Str entry = path_join(&a, path, name);
		if (!is_folder)
			search_file(s, fd, entry);
		else if (!str_is(name, ".git"))
			search_folder(s, fd, entry, depth + 1);
		close(fd);
	}
	arena_free(&a);
}

static Str report(Arena *a, Search *s)
{
	Buf out = buf_new(a);
	buf_add(&out, excerpt_finish(s->found, EXCERPT_ROOM));
	if (s->matches > 1)
		buf_fmt(&out, "[%lld matching lines]", (long long)s->matches);
	else if (s->matches == 1)
		buf_add_c(&out, "[1 matching line]");
	else
		buf_add_c(&out, "No matches.");
	if (s->unreadable)
		buf_fmt(&out, "\n[Files or folders that could not be read: %lld]",
		        (long long)s->unreadable);
	if (s->timed_out)
		buf_add_c(&out, "\n[The search timed out before the end, so there may be more.]");
	return buf_str(&out);
}

static const Fault *search_files(Arena *a, const FileCall *call, Str *result)
{
	int fd;
	bool is_folder;
	Pattern pattern;
	TRY(pattern_parse(a, json_text(call->arguments, "pattern"), &pattern));
	TRY(files_open_any(a, call, &fd, &is_folder));
	int64_t left = deadline_left(call->deadline);
	Deadline deadline = deadline_in(left - MIN(WRAP_UP_MS, left / 4), call->deadline);
	Search s = {
		.matcher = matcher_new(a, &pattern),
		.deadline = deadline,
		.reader = reader_new(a),
		.found = excerpt_new(a),
	};
	if (is_folder)
		search_folder(&s, fd, call->path, 0);
	else
		search_file(&s, fd, call->path);
	*result = report(a, &s);
	return NULL;
}

const FileTool files_search = { .work = search_files };
