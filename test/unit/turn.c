/* Runs that share a process, and are cancelled apart. */
#include "engine/turn.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/jobs.h"
#include "base/wait.h"
#include "check.h"
#include "tool/builtin.h"
#include "tool/sandbox/tmpdir.h"

/* One of two turns in this process, and what became of it. */
typedef struct {
	Run run;
	Buf events; /* The id under which each was reported. */
	Str tmpdir;
	pid_t background;
	bool has_called, under_way;
	const Fault *fault;
} Turn;

typedef struct {
	Arena *a;
	TurnConfig config;
	Turn cancelled, survivor;
	bool others_ended, own_survived; /* As the survivor found things after the other's end. */
} Pair;

static const Fault *log_event(Arena *a, void *context, const Run *run, const Event *event)
{
	(void)a;
	(void)event;
	buf_join(context, " ", run->id);
	return NULL;
}

/* Leaves a process and a temporary folder behind. */
static const Fault *call_shell(Arena *a, Turn *turn)
{
	ToolPolicy policy = { 0 };
	Toolset set = { 0 };
	ToolCall call = {
		.name = S("run_shell"),
		.arguments = S("{\"command\":\"sleep 600 >&- 2>&- & echo $!\"}"),
	};
	int claim;
	TRY(tmpdir_claim(a, &turn->run, &claim));
	TRY(builtin_add(a, &turn->run, &policy, &set, call.name));
	TRY(tools_run(a, &turn->run, &policy, &set, &call, 1, turn->run.deadline));
	turn->tmpdir = str_copy(a, tmpdir_path(&turn->run));
	turn->background = (pid_t)str_take_number(&call.result, 10);
	turn->has_called = true;
	return NULL;
}

static bool leftovers_exist(Arena *a, const Turn *turn)
{
	return turn->background > 0 && kill(turn->background, 0) == 0 &&
	       file_exists(a, turn->tmpdir);
}

static bool leftovers_are_gone(Arena *a, const Turn *turn)
{
	return turn->background > 0 && kill(turn->background, 0) != 0 && turn->tmpdir.n &&
	       !file_exists(a, turn->tmpdir);
}

static const Fault *answer(Arena *a, Run *run, void *context, History *history, Message message,
                           Outcome *outcome)
{
	Pair *pair = context;
	(void)history;
	if (run == &pair->cancelled.run) {
		TRY(call_shell(a, &pair->cancelled));
		return wait_sleep(a, SECONDS(600), run->deadline);
	}
	TRY(call_shell(a, &pair->survivor));
	while (!pair->cancelled.has_called)
		TRY(wait_sleep(a, 1, run->deadline));
	run_cancel(&pair->cancelled.run, "the test");
	TRY(wait_while(a, &pair->cancelled.under_way, run->deadline));
	pair->others_ended = leftovers_are_gone(a, &pair->cancelled);
	pair->own_survived = leftovers_exist(a, &pair->survivor);
	outcome->result = message_text(a, message);
	return NULL;
}

static bool take_turn(void *context, size_t index)
{
	Pair *pair = context;
	Turn *turn = index ? &pair->survivor : &pair->cancelled;
	Outcome outcome = { 0 };
	turn->events = buf_new(pair->a);
	turn->under_way = true;
	run_begin(&turn->run, index ? S("two") : S("one"), deadline_in(SECONDS(60), DEADLINE_NEVER),
	          NULL);
	run_observe(pair->a, &turn->run, log_event, &turn->events);
	Message message = message_of_text(pair->a, ROLE_USER, S("Go."));
	turn->fault = turn_take(pair->a, &turn->run, &pair->config, false, message, &outcome);
	tools_end_run(&turn->run);
	turn->under_way = false;
	return true;
}

TEST(two_turns_share_a_process_and_one_is_cancelled_alone)
{
	char folder[] = "/tmp/crew-test-XXXXXX";
	CHECK(mkdtemp(folder));
	Pair pair = { .a = a };
	pair.config =
		(TurnConfig){ .store.folder = str_c(folder), .answer = answer, .context = &pair };
	jobs_limit(2);
	jobs_run(2, take_turn, &pair);
	jobs_limit(1);
	StrList files;
	CHECK_OK(file_list(a, str_c(folder), &files));
	for (size_t i = 0; i < files.n; i++)
		unlink(str_fmt(a, "%s/%.*s", folder, FMT(files.at[i])).p);
	rmdir(folder);

	CHECK_FAULT(pair.cancelled.fault, FAULT_INTERRUPTED, "interrupted by the test");
	CHECK_OK(pair.survivor.fault);
	CHECK_STR(str_join(a, &files, " "), "one.calls two.calls two.json");
	CHECK(pair.others_ended && pair.own_survived);
	CHECK(leftovers_are_gone(a, &pair.survivor));
	CHECK_STR(buf_str(&pair.cancelled.events), "one one");
	CHECK_STR(buf_str(&pair.survivor.events), "two two");
	CHECK_INT(pair.cancelled.run.tool_calls, 1);
	CHECK_INT(pair.survivor.run.tool_calls, 1);
}

TEST(cancelling_a_run_cancels_those_within_it_and_not_the_reverse)
{
	Run whole, first, second;
	run_begin(&whole, S("whole"), DEADLINE_NEVER, NULL);
	run_begin(&first, S("first"), whole.deadline, NULL);
	run_begin(&second, S("second"), whole.deadline, NULL);
	run_cancel(&first, "its client");
	CHECK_OK(wait_check(a, whole.deadline));
	CHECK_OK(wait_check(a, second.deadline));
	run_cancel(&whole, "the operator");
	CHECK_FAULT(wait_check(a, deadline_in(SECONDS(9), second.deadline)), FAULT_INTERRUPTED,
	            "the operator");
}
