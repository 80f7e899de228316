/* search_files: the matching lines of a file or a tree, as "PATH:LINE:text". */
#include <errno.h>

#include <unistd.h>

#include "base/file.h"
#include "base/secret.h"
#include "base/utf8.h"
#include "tool/excerpt.h"
#include "tool/file/files.h"
#include "tool/file/lines.h"
#include "tool/file/matcher.h"

#define SHOWN 500 /* Bytes of a long line, around the match. */
#define MAX_DEPTH 100
#define WRAP_UP_MS 200 /* Stopping this early lets the model have what was found so far. */

typedef struct {
	Matcher *matcher;
	Deadline deadline;
	Arena scratch;
	Buf text; /* One buffer serves all the files. */
	Excerpt *found;
	int64_t matches, unread;
	bool late;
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

static void show(Search *s, Str path, const Lines *lines, size_t end)
{
	Arena *a = &s->scratch;
	Str known = { lines->piece.p - lines->lead, lines->lead + lines->piece.n };
	end += lines->lead;
	Str line = secret_scrub(a, text_around(known, &end));
	size_t start = line.n > SHOWN && end > SHOWN / 2 ? MIN(end - SHOWN / 2, line.n - SHOWN) : 0;
	Str from = utf8_tail(line, line.n - start), shown = utf8_head(from, SHOWN);
	bool cut = shown.n < from.n || !lines->ends_line;
	shown = utf8_from_editor(a, shown);
	excerpt_add(s->found,
	            str_fmt(a, "%.*s:%lld:%s%.*s%s\n", FMT(path), (long long)lines->number,
	                    start ? "..." : "", FMT(shown), cut ? "..." : ""));
	s->matches++;
	arena_clear(a);
}

static void search_file(Search *s, int fd, Str path)
{
	Lines lines = { fd, s->deadline, s->text };
	int64_t matched = 0;
	size_t end;
	while (lines_next(&lines))
		if (lines.number != matched &&
		    matcher_feed(s->matcher, lines.piece, lines.ends_line, &end)) {
			show(s, path, &lines, end);
			matched = lines.number;
		}
	matcher_feed(s->matcher, S(""), true, &end); /* An error may have left a line unfinished. */
	s->late |= lines.error == ETIMEDOUT;
	s->unread += lines.error && !s->late;
	s->text = lines.text;
	s->text.n = 0;
}

/* Like grep -r, it follows no link and opens no device. It also leaves git's own files alone. */
static void search_folder(Search *s, int folder, Str path, int depth)
{
	Arena a = { 0 };
	StrList names = { 0 };
	if (depth > MAX_DEPTH || fchdir(folder) || file_list(&a, S("."), &names))
		s->unread++;
	for (size_t i = 0; i < names.n && !(s->late |= deadline_passed(s->deadline)); i++) {
		bool is_folder;
		Str name = names.at[i];
		int fd = files_open_at(folder, path_z(&a, name), &is_folder);
		if (fd < 0) {
			s->unread += errno != ENXIO;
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
	Buf out = { .a = a };
	buf_add(&out, excerpt_finish(s->found, EXCERPT_ROOM));
	if (s->matches)
		buf_fmt(&out, "[%lld matching line%s]", (long long)s->matches,
		        s->matches > 1 ? "s" : "");
	else
		buf_add_c(&out, "No matches.");
	if (s->unread)
		buf_fmt(&out, "\n[Files or folders that could not be read: %lld]",
		        (long long)s->unread);
	if (s->late)
		buf_add_c(&out, "\n[The search timed out before the end, so there may be more.]");
	return buf_str(&out);
}

static const Fault *search_files(Arena *a, const FileCall *call, Str *result)
{
	int fd;
	bool is_folder;
	Pattern pattern;
	TRY(pattern_parse(a, json_text(call->arguments, "pattern"), &pattern));
	TRY(files_open(a, call, &fd, &is_folder));
	int64_t left = deadline_left(call->deadline);
	Deadline deadline = deadline_in(left - MIN(WRAP_UP_MS, left / 4), call->deadline);
	Search s = { matcher_new(a, &pattern), deadline, .text.a = a, .found = excerpt_new(a) };
	if (is_folder)
		search_folder(&s, fd, call->path, 0);
	else
		search_file(&s, fd, call->path);
	*result = report(a, &s);
	return NULL;
}

const FileTool files_search = { search_files };
