/* Long output cut to its two ends, with no key left in them. */
#include "tool/excerpt.h"

#include "base/secret.h"
#include "base/utf8.h"
#include "check.h"
#include "samples.h"

static Str clipped(Arena *a, Str text, size_t step)
{
	Excerpt *excerpt = excerpt_new(a);
	for (; text.n; text = str_skip(text, step))
		excerpt_add(excerpt, str_head(text, step));
	return excerpt_finish(excerpt, TOOL_MAX_RESULT);
}

TEST(text_that_fits_is_whole)
{
	Str text = repeated(a, "x", TOOL_MAX_RESULT);
	CHECK(str_eq(clipped(a, text, 1000), text));
	CHECK_STR(clipped(a, S(""), 1), "");
}

TEST(a_cut_keeps_both_ends_and_counts_the_rest)
{
	static const size_t sizes[] = { 10923, 21846, 30000, 200000 };
	for (size_t i = 0; i < COUNT(sizes); i++) {
		Str middle = repeated(a, "€", sizes[i]), start, number, end;
		Str text = str_fmt(a, "A%.*sZ", FMT(middle)), cut = clipped(a, text, 4099 << 2 * i);
		int64_t left_out;
		CHECK(cut.n <= TOOL_MAX_RESULT && str_starts(cut, "A€") && str_ends(cut, "€Z"));
		CHECK(!str_has(cut, "\uFFFD"));
		CHECK(str_cut(cut, "\n[... ", &start, &end));
		CHECK(str_cut(end, " bytes left out ...]\n", &number, &end));
		CHECK(str_to_int(number, &left_out));
		CHECK_INT(start.n + (size_t)left_out + end.n, text.n);
	}
}

TEST(bad_bytes_do_not_swell_a_result_past_its_limit)
{
	Str cut = clipped(a, repeated(a, "\xFF", 20000), 777);
	CHECK(cut.n <= TOOL_MAX_RESULT && utf8_clean(a, cut).p == cut.p);
}

TEST(no_cut_leaves_part_of_a_key)
{
	secret_add(S("QQ-clip-test-WW"));
	Str keys = repeated(a, "QQ-clip-test-WW", 20000);
	for (int shift = 0; shift < 15; shift++) {
		Str cut = clipped(a, str_fmt(a, "%*s%.*s", shift, "", FMT(keys)), 65536);
		CHECK(str_has(cut, "[key]") && !str_has(cut, "Q") && !str_has(cut, "W"));
	}
}
