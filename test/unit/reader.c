/* Lines from a pipe, whose bytes come in any portions and at any time. */
#include "base/reader.h"

#include <unistd.h>

#include "base/file.h"
#include "check.h"

#define LIMIT 16

/* Opens a reader on a new pipe, and gives the end to write to. */
static int open_pipe(Arena *a, Reader *r)
{
	int ends[2];
	CHECK(pipe(ends) == 0);
	CHECK_OK(reader_open(a, str_fmt(a, "/dev/fd/%d", ends[0]), LIMIT, r));
	close(ends[0]);
	return ends[1];
}

/* The next line, or what stands in for it. */
static Str line_within(Arena *a, Reader *r, int64_t ms)
{
	Str line;
	bool found;
	const Fault *f = reader_line(a, r, deadline_in(ms, DEADLINE_NEVER), &line, &found);
	if (f)
		return str_c(fault_name(f->kind));
	return found ? line : S("the end");
}

static Str next_line(Arena *a, Reader *r)
{
	return line_within(a, r, SECONDS(60));
}

TEST(a_line_from_a_pipe_comes_as_soon_as_it_is_complete)
{
	Reader r;
	int fd = open_pipe(a, &r);
	CHECK(file_write_all(fd, S("a\nb")));
	CHECK_STR(next_line(a, &r), "a");
	CHECK_STR(line_within(a, &r, 20), "timeout");
	CHECK(file_write_all(fd, S("\xE9\rc")));
	CHECK_STR(next_line(a, &r), "bé");
	close(fd);
	CHECK_STR(next_line(a, &r), "c");
	CHECK_STR(next_line(a, &r), "the end");
	reader_close(&r);
}

TEST(wide_text_may_be_split_inside_a_character)
{
	Reader r;
	int fd = open_pipe(a, &r);
	CHECK(file_write_all(fd, S("\xFF\xFEx\0\n\0\x3D\xD8\0")));
	CHECK_STR(next_line(a, &r), "x");
	CHECK(file_write_all(fd, S("\xDE\n\0")));
	CHECK_STR(next_line(a, &r), "😀");
	close(fd);
	reader_close(&r);
}

TEST(a_line_has_a_limit)
{
	Reader r;
	int fd = open_pipe(a, &r);
	CHECK(file_write_all(fd, S("sixteen bytes ok\nseventeen is more\n")));
	CHECK_STR(next_line(a, &r), "sixteen bytes ok");
	CHECK_STR(next_line(a, &r), "limit");
	close(fd);
	reader_close(&r);
}
