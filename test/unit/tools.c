/* Running a batch of calls: their order, time limits, approval and arguments. */
#include "tools.h"

#include "base/jobs.h"
#include "base/wait.h"
#include "check.h"
#include "tool/arguments.h"

static const ToolPolicy policy = { .timeout_ms = SECONDS(60) };

static Run run = { .deadline.at = INT64_MAX };

static const Fault *nap(Arena *a, const ToolUse *use, Str *result)
{
	Buf *log = use->context;
	*result = json_text(use->arguments, "id");
	buf_fmt(log, "(%.*s", FMT(*result));
	TRY(wait_sleep(a, json_int(json_get(use->arguments, "ms"), 1), use->deadline));
	buf_fmt(log, "%.*s)", FMT(*result));
	return NULL;
}

static Toolset nappers(Arena *a, Buf *log)
{
	Toolset set = { 0 };
	PUSH(a, &set, (Tool){ "read", "", TOOL_NO_PARAMETERS, MAY_READ, nap, log });
	PUSH(a, &set, (Tool){ "write", "", TOOL_NO_PARAMETERS, MAY_WRITE, nap, log });
	PUSH(a, &set, (Tool){ "ask", "", TOOL_NO_PARAMETERS, NO_TOOL_TIMEOUT, nap, log });
	return set;
}

TEST(calls_overlap_unless_one_writes)
{
	for (int writes = 0; writes < 2; writes++) {
		Buf log = { .a = a };
		Toolset set = nappers(a, &log);
		ToolCall calls[] = { { .name = S("read"), S("{\"id\":\"a\",\"ms\":20}") },
			             { .name = writes ? S("write") : S("read"),
			               S("{\"id\":\"b\"}") } };
		jobs_limit(2);
		const Fault *f = tools_run(a, &run, &policy, &set, calls, 2, DEADLINE_NEVER);
		jobs_limit(1);
		CHECK_OK(f);
		CHECK(str_starts(buf_str(&log), writes ? "(aa)(bb)" : "(a(b"));
		CHECK_STR(calls[0].result, "a");
		CHECK_STR(calls[1].result, "b");
	}
}

TEST(what_goes_wrong_with_a_call_is_its_result)
{
	Buf log = { .a = a };
	Toolset set = nappers(a, &log);
	ToolCall calls[] = { { .name = S("nope"), S("{}") },
		             { .name = S("read"), S("[1]") },
		             { .name = S("read"), S("{}"), S("cut off"), true },
		             { .name = S("read"), S("{\"ms\":60000}") },
		             { .name = S("ask"), S("{\"ms\":20}") } };
	size_t before = run.tool_calls;
	CHECK_OK(tools_run(a, &run, &(ToolPolicy){ .timeout_ms = 5 }, &set, calls, 5,
	                   DEADLINE_NEVER));
	CHECK_STR(calls[0].result,
	          "Error: there is no tool named \"nope\"; the tools are: read, write, ask");
	CHECK_STR(calls[1].result, "Error: the arguments must be one JSON object");
	CHECK_STR(calls[2].result, "cut off");
	CHECK_STR(calls[3].result, "Error: timed out after 5 ms, and was stopped");
	CHECK_STR(calls[4].result, "(no output)");
	CHECK(calls[3].failed && !calls[4].failed);
	CHECK_INT(run.tool_calls - before, 2);
}

TEST(the_deadline_of_the_turn_ends_the_batch)
{
	Buf log = { .a = a };
	Toolset set = nappers(a, &log);
	ToolCall calls[] = { { .name = S("write"), S("{\"ms\":60000}") },
		             { .name = S("read"), S("{\"id\":\"b\"}") } };
	CHECK_FAULT(tools_run(a, &run, &policy, &set, calls, 2, deadline_in(20, DEADLINE_NEVER)),
	            FAULT_TIMEOUT, "timed out");
	CHECK(!str_has(buf_str(&log), "b"));
}

static const Fault *refuse(Arena *a, Run *asker, Approval *approval)
{
	(void)a, (void)asker;
	approval->granted = false;
	return NULL;
}

TEST(a_write_that_is_not_approved_does_not_run)
{
	Buf log = { .a = a };
	Toolset set = nappers(a, &log);
	ToolCall calls[] = { { .name = S("write"), S("{\"id\":\"a\"}") },
		             { .name = S("read"), S("{\"id\":\"b\"}") } };
	CHECK_OK(tools_run(a, &run, &(ToolPolicy){ .approve = refuse }, &set, calls, 2,
	                   DEADLINE_NEVER));
	CHECK_STR(calls[0].result, "Error: the user did not allow this call");
	CHECK_STR(buf_str(&log), "(bb)");
}

static Str read_as(Arena *a, const char *parameters, unsigned may, const char *given)
{
	const Json *arguments;
	const Fault *f =
		arguments_read(a, &(Tool){ "t", "", parameters, may }, str_c(given), &arguments);
	return f ? f->text : json_dump(a, arguments);
}

TEST(plain_slips_in_arguments_are_mended_and_others_named)
{
	const char *schema = "{\"type\":\"object\",\"required\":[\"s\"],\"properties\":{"
			     "\"s\":{\"type\":\"string\"},\"n\":{\"type\":\"integer\"},"
			     "\"b\":{\"type\":\"boolean\"},\"l\":{\"type\":\"array\"}}}";
	CHECK_STR(read_as(a, schema, 0, "{\"s\":7,\"n\":\"5\",\"b\":\"true\",\"l\":\"[1]\"}"),
	          "{\"s\":\"7\",\"n\":5,\"b\":true,\"l\":[1]}");
	CHECK_STR(read_as(a, schema, 0, "{\"s\":\"5\",\"n\":null,\"b\":\"\"}"), "{\"s\":\"5\"}");
	CHECK(str_starts(read_as(a, schema, 0, "{\"s\":null}"), "wrong arguments for t: $.s"));
	CHECK(str_starts(read_as(a, schema, 0, "{\"s\":[\"ls\"]}"), "wrong arguments for t: $.s"));
	CHECK(str_has(read_as(a, schema, 0, "{\"s\":\"\",\"n\":\"five\"}"), "$.n"));
	CHECK_STR(read_as(a, schema, CHECKS_OWN_ARGUMENTS, "{\"n\":\"5\"}"), "{\"n\":5}");
	CHECK_STR(
		read_as(a, "{\"type\":\"object\",\"additionalProperties\":false}", 0, "{\"x\":1}"),
		"{}");
}
