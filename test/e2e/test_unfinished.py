"""Unfinished work is never passed off as finished."""

import itertools
import json

from harness import NEEDS_FULL_BUILD, call, refuse, say, shell
from test_run import SEPARATOR, CrewCase, context_of, task, task_of

LOOK = call("get_working_folder")
TOLD = "You keep making the same call"


def until_forbidden(*replies):
    turns = itertools.cycle(replies)
    return lambda request: say("So far.") if "No more tool calls" in request.text else next(turns)


class Turns(CrewCase):
    def test_a_forced_answer_is_marked(self):
        self.serve(LOOK, LOOK | say("Let me look once more."))
        envelope = self.turn("--max-iter=1", "--trace=trace")
        self.assertEqual(envelope["stopped"], "max_iter")
        self.assertRegex((self.work / "trace").read_text(), '"warning".*--max-iter')
        self.serve(LOOK, say("Done."))
        self.assertNotIn("stopped", self.turn("--max-iter=2"))

    def test_a_model_that_repeats_itself_is_told_and_then_stopped(self):
        self.serve(until_forbidden(LOOK))
        self.assertEqual(self.turn()["stopped"], "repeating")
        self.assertEqual([TOLD in r.text for r in self.requests], [False] * 3 + [True] * 3)
        self.serve(LOOK)
        self.failed_turn("limit", "kept repeating one call")

    def test_one_that_polls_is_told_what_will_happen_and_how_to_go_on(self):
        poll, timed = shell("test -e ready"), shell("date +%s%N; test -e ready")
        self.serve(*[poll] * 3, *[timed] * 6, say("Done."))
        self.assertNotIn("stopped", self.turn())
        self.assertRegex(self.requests[3].text, "fifth time.*no more calls.*show the time")

    def test_one_that_goes_round_in_a_circle_is_stopped(self):
        self.serve(until_forbidden(LOOK, call("no_such_tool")))
        self.assertEqual(self.turn()["stopped"], "repeating")

    def test_one_that_listens_or_gets_somewhere_is_left_to_finish(self):
        self.serve(LOOK, LOOK, LOOK, say("Done."))
        self.assertNotIn("stopped", self.turn())
        new_results = [shell("echo >>log; wc -l <log")] * 6
        new_calls = [reply for n in range(6) for reply in (shell(f"true {n}"), LOOK)]
        self.serve(*new_results, *new_calls, say("Done."))
        self.assertNotIn("stopped", self.turn())
        self.assertNotIn(TOLD, self.requests[-1].text)


@NEEDS_FULL_BUILD
class Crews(CrewCase):
    def marks(self, envelope, field):
        return [each.get(field) for each in (envelope, *envelope["tasks"])]

    def test_a_forced_task_marks_the_run_also_when_it_is_reused(self):
        agents = {"ann": {"max_iter": 1, "tools": ["get_working_folder"]}}
        self.project(task("a"), task("b"), agents=agents)
        self.serve(LOOK, say("Half."), say("B"))
        for options in [], ["--resume"]:
            outcome = self.crew("run", "--json", *options)
            self.assertEqual(self.marks(outcome.envelope, "stopped"), ["max_iter"] * 2 + [None])
            self.assertRegex(outcome.stderr, "warning: task a .*may be unfinished")

    def test_a_coworkers_unfinished_answer_is_marked_for_all(self):
        bob = {"max_iter": 1, "tools": ["get_working_folder"]}
        self.project(task("a"), agents={"ann": {"allow_delegation": True}, "bob": bob})
        ask = call("ask_question_to_coworker", question="q", coworker="Bob Role")
        for replies, field, mark, words in (
            ([say("Half", cut=True)], "truncated", True, "cut off"),
            ([LOOK, say("Half")], "stopped", "max_iter", "was stopped"),
        ):
            self.serve(ask, *replies, say("Whole."))
            outcome = self.crew("run", "--json")
            self.assertEqual(self.marks(outcome.envelope, field), [mark, mark])
            self.assertIn("warning: coworker bob", outcome.stderr)
            self.assertIn(words, self.requests[-1].said("result")[0])

    def test_a_rows_warning_has_its_number(self):
        self.project(task("a"), agents={"ann": {"tools": ["get_working_folder"]}})
        self.serve(until_forbidden(LOOK))
        outcome = self.crew("run", "--each", "-", input="{}\n")
        self.assertIn("warning: row 1: task a was stopped for repeating", outcome.stderr)

    def test_a_context_that_overflows_is_shortened_and_every_output_has_a_share(self):
        self.project(task("a"), task("b", context=[]), task("c", context=[]), task("z"))

        def route(request):
            name = task_of(request)
            if len(request.raw) > 9000:
                return refuse(400, "prompt is too long")
            return say(f"{name} starts {'é' * (10_000 if name in 'ac' else 50)} {name} ends")

        self.serve(route)
        outcome = self.crew("run")
        self.assertEqual(outcome.status, 0, outcome)
        self.assertIn("warning: task z: its context did not fit", outcome.stderr)
        a, b, c = context_of(self.requests[-1]).split(SEPARATOR)
        self.assertRegex(
            a + c, r"(?s)\Aa starts é+\n.*elided.*é a endsc starts .*elided.* c ends\Z"
        )
        self.assertEqual(b, f"b starts {'é' * 50} b ends")

    def test_a_task_that_is_too_long_by_itself_still_fails(self):
        self.project(task("a"), task("b"))
        self.serve(say("A" * 3000), refuse(400, "prompt is too long"))
        self.failed_run("limit", "task b: the message is too long")

    def test_slips_in_delegation(self):
        self.project(task("a"), agents={"ann": {"allow_delegation": True}, "bob": {}})
        wrapped = {"description": "sub", "type": "str"}
        for arguments, context in (
            ({"task": wrapped, "context": wrapped, "coworker": "Bob Role"}, "sub"),
            ({"task": "sub", "co_worker": "['Bob Role']"}, ""),
            ({"task": "sub", "context": None, "agent": "bob"}, ""),
            ({"task": "sub", "context": {}, "coworker": "bob_role"}, "{}\n"),
        ):
            self.serve(call("delegate_work_to_coworker", **arguments), say("Bob's"), say("Ann's"))
            self.run_crew()
            bob = self.requests[1]
            self.assertEqual(
                (task_of(bob), context_of(bob)), ("sub", context), json.dumps(arguments)
            )
