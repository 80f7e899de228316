#include <signal.h>
#include <unistd.h>

#include "base/file.h"
#include "base/jobs.h"
#include "base/process.h"
#include "base/secret.h"
#include "base/utf8.h"
#include "base/wait.h"
#include "check.h"

TEST(numbers_are_whole_or_refused)
{
	int64_t n;
	CHECK(str_to_thousandths(S("1.5"), &n) && n == 1500);
	CHECK(str_to_thousandths(S(".0019"), &n) && n == 1);
	CHECK(!str_to_thousandths(S("."), &n) && !str_to_thousandths(S("-1"), &n));
	CHECK(!str_to_thousandths(S("1.2x"), &n) && !str_to_thousandths(S(""), &n));
	CHECK(str_to_int(S("-42"), &n) && n == -42);
	CHECK(!str_to_int(S("9999999999999999999"), &n) && !str_to_int(S("-"), &n));
}

TEST(the_stored_hash_never_changes)
{
	CHECK(str_hash(0, S("crew")) == 0x4125cb359f5e394a);
}

TEST(editors_encodings)
{
	CHECK_STR(utf8_from_editor(a, S("caf\xE9 \x93q\x94\r\nx\ry")), "café “q”\nx\ny");
	CHECK_STR(utf8_from_editor(a, S("\xFF\xFEh\0\x3D\xD8\x00\xDE")), "h😀");
	CHECK_STR(utf8_from_editor(a, S("éé\xFF")), "éé\xEF\xBF\xBD");
	CHECK_STR(utf8_head(S("aé"), 2), "a");
	CHECK_STR(utf8_tail(S("éa"), 2), "a");
}

TEST(paths)
{
	CHECK_STR(path_folder(S("/a")), "/");
	CHECK_STR(path_folder(S("a//b/")), "a");
	CHECK_STR(path_folder(S("a")), ".");
	CHECK_STR(path_join(a, S("a/"), S("b")), "a/b");
	CHECK_STR(path_join(a, S("a"), S("/b")), "/b");
	CHECK(!file_exists(a, S("/\0x")));
}

TEST(dates)
{
	int64_t date;
	CHECK(date_parse(S("2024-02-29T01:02:03Z"), &date) && date == 1709168523);
	CHECK(!date_parse(S("2023-02-29"), &date) && !date_parse(S("2024/02/01"), &date));
}

TEST(dates_in_words)
{
	int64_t noon = date_from(2024, 3, 9, 43200); /* 9 or 10 March in every time zone. */
	CHECK_STR(date_local(a, noon, S("%b %B %Y-%m %-m %y%% %q %")),
	          "Mar March 2024-03 3 24% %q %");
	Str day = date_local(a, noon, S("%F %a %j"));
	CHECK(str_is(day, "2024-03-09 Sat 069") || str_is(day, "2024-03-10 Sun 070"));
}

TEST(formats_are_printfs)
{
	CHECK_STR(str_fmt(a, "%d %lld %zu %u", -7, (long long)INT64_MIN, (size_t)3, ~0u),
	          "-7 -9223372036854775808 3 4294967295");
	CHECK_STR(str_fmt(a, "%04x %02X %o %c%%", 0xabu, 0xFFu, 8u, 'z'), "00ab FF 10 z%");
	CHECK_STR(str_fmt(a, "[%-3s][%*s][%.2s][%.*s]", "a", 3, "b", "cde", 0, "f"),
	          "[a  ][  b][cd][]");
	CHECK_STR(str_thousandths(a, 100000), "100");
	CHECK_STR(str_thousandths(a, 50), "0.05");
}

TEST(sorting)
{
	StrList list = { 0 };
	for (int i = 0; i < 101; i++)
		PUSH(a, &list, str_fmt(a, "%03d", i * 37 % 101));
	str_sort(&list);
	for (size_t i = 0; i < list.n; i++)
		CHECK(str_eq(list.at[i], str_fmt(a, "%03zu", i)));
}

TEST(a_fault_points_into_its_file_but_shows_no_key)
{
	Source file = { S("f"), S("one\n\tté wo\napi_key: x") };
	CHECK_STR(fault_at(a, file, file.text.p + 9, "bad")->text, "f:2:5: bad\n   té wo\n      ^");
	CHECK_STR(fault_at(a, file, file.text.p + 13, "bad")->text, "f:3:2: bad");
	CHECK_STR(fault_at(a, file, NULL, "bad")->text, "f: bad");
}

TEST(keys_are_scrubbed_and_held_back)
{
	secret_add(S("sk-unit-test-key"));
	CHECK_STR(secret_scrub(a, S("sk-unit-test-key, sk-unit-test-key!")), "[key], [key]!");
	CHECK_INT(secret_pending(S("it is sk-unit")), 7);
}

typedef struct {
	Arena *a;
	size_t running, most, done;
} Tally;

static bool leaf(void *context, size_t index)
{
	Tally *t = context;
	t->running++;
	t->most = MAX(t->most, t->running);
	bool slept = !wait_sleep(t->a, 2 + (int64_t)index, DEADLINE_NEVER);
	t->running--;
	t->done++;
	return slept;
}

static bool branch(void *context, size_t index)
{
	(void)index;
	jobs_run(4, leaf, context);
	return true;
}

TEST(nested_jobs_share_one_limit)
{
	for (size_t limit = 1; limit <= 5; limit += 2) {
		Tally t = { a };
		jobs_limit(limit);
		jobs_run(3, branch, &t);
		CHECK_INT(t.done, 12);
		CHECK_INT(t.most, limit);
	}
	jobs_limit(1);
}

static const Fault *obey(Arena *a, const void *order, Str *result)
{
	if (str_is(str_c(order), "hang"))
		pause();
	if (str_is(str_c(order), "die"))
		kill(getpid(), SIGKILL);
	*result = S("answer");
	return str_is(str_c(order), "fail") ? fault(a, FAULT_TLS, "as told") : NULL;
}

TEST(work_in_a_child)
{
	Str result;
	CHECK_OK(process_call(a, obey, "answer", KIB, DEADLINE_NEVER, &result));
	CHECK_STR(result, "answer");
	CHECK_FAULT(process_call(a, obey, "fail", KIB, DEADLINE_NEVER, &result), FAULT_TLS,
	            "as told");
	CHECK_FAULT(process_call(a, obey, "die", KIB, DEADLINE_NEVER, &result), FAULT_LIMIT,
	            "killed");
	CHECK_FAULT(process_call(a, obey, "hang", KIB, clock_now() + 20, &result), FAULT_TIMEOUT,
	            "timed out");
}
