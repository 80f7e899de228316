/* Reads NUL-terminated texts from standard input. Prints for each "BAD", or the value compactly and
 * then in Python's layout, each ended by a NUL. */
#include "json.h"

#include "base/file.h"

static void judge(Arena *a, Str text)
{
	Json *value;
	JsonLayout layout = { .out.a = a };
	if (json_parse(a, (Source){ S("text"), text }, &value)) {
		buf_add(&layout.out, S("BAD\0"));
	} else {
		Str compact = json_dump(a, value);
		buf_add(&layout.out, compact);
		buf_byte(&layout.out, '\0');
		json_lay_out(&layout, &compact, SIZE_MAX);
	}
	buf_byte(&layout.out, '\0');
	file_write_all(1, buf_str(&layout.out));
}

int main(void)
{
	Arena all = { 0 }, one = { 0 };
	Str input = { 0 };
	bool failed = file_read_fd(&all, 0, S("input"), 64 * MIB, DEADLINE_NEVER, &input);
	for (Str text; str_next(&input, '\0', &text); arena_free(&one))
		judge(&one, str_copy(&one, text));
	arena_free(&all);
	return failed;
}
