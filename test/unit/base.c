/* The parts of src/base: text, paths, dates, faults, keys, jobs and child processes. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/date.h"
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
	int64_t noon = date_from(2024, 3, 9, 43265);
	setenv("TZ", "UTC0", 1);
	CHECK_STR(date_format(a, noon, S("%b %B %Y-%m %-m %y%% %q %")),
	          "Mar March 2024-03 3 24% %q %");
	CHECK_STR(date_format(a, noon, S("%F %T %A %j %e %I%p")),
	          "2024-03-09 12:01:05 Saturday 069  9 12PM");
	CHECK_STR(date_text(a, -1), "1969-12-31T23:59:59Z");
}

/* Seconds east of UTC, as date_format sees it. */
static int zone_offset(Arena *a, const char *rule, int64_t date)
{
	int64_t local = 0;
	setenv("TZ", rule, 1);
	CHECK(date_parse(date_format(a, date, S("%FT%TZ")), &local));
	return (int)(local - date);
}

TEST(time_zones_change_on_the_second)
{
	static const struct {
		const char *rule, *change;
		int before, after; /* In minutes. */
	} cases[] = {
		{ "CET-1CEST,M3.5.0,M10.5.0/3", "2024-03-31T01:00:00Z", 60, 120 },
		{ "CET-1CEST,M3.5.0,M10.5.0/3", "2024-10-27T01:00:00Z", 120, 60 },
		{ "EST5EDT,M3.2.0,M11.1.0", "2025-03-09T07:00:00Z", -300, -240 },
		{ "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0", "2025-04-05T15:00:00Z", 660, 630 },
		{ "<-02>2<-01>,M3.5.0/-1,M10.5.0/0", "2025-03-30T01:00:00Z", -120, -60 },
		{ "AAA3BBB,J60/0,J300/0", "2025-03-01T03:00:00Z", -180, -120 },
		{ "IST-5:30", "2025-01-01", 330, 330 },
		{ "Nowhere/Known", "2025-01-01", 0, 0 },
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		int64_t date;
		CHECK(date_parse(str_c(cases[i].change), &date));
		CHECK_INT(zone_offset(a, cases[i].rule, date - 1), cases[i].before * 60);
		CHECK_INT(zone_offset(a, cases[i].rule, date), cases[i].after * 60);
	}
}

TEST(formats_are_printfs)
{
	CHECK_STR(str_fmt(a, "%d %lld %zu %u", -7, (long long)INT64_MIN, (size_t)3, ~0u),
	          "-7 -9223372036854775808 3 4294967295");
	CHECK_STR(str_fmt(a, "%04x %02X %o %c%%", 0xabu, 0xFFu, 8u, 'z'), "00ab FF 10 z%");
	CHECK_STR(str_fmt(a, "[%-3s][%*s][%.2s][%.*s]", "a", 3, "b", "cde", 0, "f"),
	          "[a  ][  b][cd][]");
	CHECK_STR(str_fmt(a, "%.2f %+d", 1.5, 2), "1.50 +2");
	CHECK_INT(str_fmt(a, "%1000d", 1).n, 1000);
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

TEST(a_child_that_ends_late_is_reaped_by_the_next_fork)
{
	pid_t late = process_fork(NULL, 0);
	if (late == 0)
		_exit(pause());
	process_reap_later(late);
	Str result;
	CHECK_OK(process_call(a, obey, "answer", KIB, DEADLINE_NEVER, &result));
	kill(late, SIGKILL);
	siginfo_t ended;
	CHECK(waitid(P_PID, (id_t)late, &ended, WEXITED | WNOWAIT) == 0);
	CHECK_OK(process_call(a, obey, "answer", KIB, DEADLINE_NEVER, &result));
	CHECK(waitpid(late, NULL, WNOHANG) < 0);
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
	CHECK_FAULT(process_call(a, obey, "hang", KIB, deadline_in(20, DEADLINE_NEVER), &result),
	            FAULT_TIMEOUT, "timed out");
}
