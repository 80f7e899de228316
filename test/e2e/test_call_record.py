"""A session's record of what ran, and what the turn after a failed one is told."""

import json
import os
import signal

from console import READING, ConsoleTest
from harness import CREW, KEY, MODEL, call, refuse, say, shell, wait_for

REMINDER = "had already run"


class RecordTest(ConsoleTest):
    def lines(self, session="s"):
        return list(map(json.loads, (self.sessions / f"{session}.calls").read_text().splitlines()))

    def ran(self, *replies, session="s", message="Go.", options=()):
        self.serve(*replies, say("Done."))
        return self.turn(*options, session=session, message=message)

    def broke(self, *replies, session="s", options=()):
        self.serve(*replies, refuse(400, "broken"))
        return self.failed_turn("route", "broken", *options, session=session)

    def told(self, **how):
        self.ran(**how)
        return self.requests[0].text

    def stop_in_a_call(self, signal_number):
        self.serve(shell("echo first"), shell("touch begun; sleep 99"))
        child = self.start("--", "s", "Go.")
        wait_for((self.work / "begun").exists)
        child.send_signal(signal_number)
        self.finish(child)
        (self.work / "begun").unlink()


class Writing(RecordTest):
    def test_each_call_its_outcome_the_model_and_the_tokens(self):
        replies = shell("echo hi"), call("nothing"), shell("id")
        usage = self.ran(*replies, options=("--deny-call", "run_shell(id)"))["usage"]
        lines = self.lines()
        self.assertEqual([x["event"] for x in lines], ["tool_call", "tool_result"] * 3 + ["turn"])
        self.assertEqual([x["outcome"] for x in lines[1::2]], ["ok", "failed", "refused"])
        self.assertEqual(
            (lines[0]["arguments"], lines[0]["model"]), ({"command": "echo hi"}, MODEL)
        )
        self.assertEqual(lines[1]["result"].strip(), "hi")
        self.assertGreater(lines[0]["prompt_tokens"], 0)
        self.assertEqual(lines[-1]["prompt_tokens"], usage["prompt_tokens"])
        self.assertEqual((self.sessions / "s.calls").stat().st_mode & 0o777, 0o600)

    def test_the_line_is_there_before_the_call_starts(self):
        self.ran(shell(f"cat {self.sessions}/s.calls"))
        self.assertEqual(json.loads(self.requests[-1].said("result")[0]), self.lines()[0])

    def test_a_call_that_cannot_be_recorded_does_not_start(self):
        self.ran()
        (self.sessions / "s.calls").symlink_to(self.work / "elsewhere")
        self.serve(shell("touch x"))
        self.failed_turn("store", "cannot record a call", session="s")
        self.assertEqual(os.listdir(self.work), [])

    def test_no_call_and_no_save_write_none(self):
        self.ran(shell("true"), options=["--no-save"])
        self.assertFalse(self.sessions.exists())
        self.ran()
        self.assertEqual(os.listdir(self.sessions), ["s.json"])

    def test_keys_are_hidden_and_long_texts_cut(self):
        self.write("key", KEY)
        long = "true " + "x" * (16 * 1024 - 15) + KEY + "y" * 99
        self.ran(shell(f"cat key # {KEY}"), call(KEY, **{KEY: [KEY]}), shell(long))
        self.assertNotIn(KEY[:9], (self.sessions / "s.calls").read_text())
        self.assertEqual(self.lines()[0]["arguments"]["command"], "cat key # [key]")
        self.assertRegex(self.lines()[4]["arguments"]["command"][-40:], r"y\.\.\. \(\d+ bytes\)$")


class Reminding(RecordTest):
    def test_the_next_turn_is_told_until_one_is_saved(self):
        self.ran(shell("echo saved"))
        self.broke(shell("echo one"), shell("id"), options=("--deny-call", "run_shell(id)"))
        self.broke()
        self.broke(shell("echo two"))
        told = self.told()
        self.assertRegex(told, rf"(?s){REMINDER}.*echo one.*\(done\).*echo two")
        self.assertNotRegex(told, r'echo saved|"id\\"')
        self.assertNotIn(REMINDER, self.told())
        self.assertNotIn(REMINDER, (self.sessions / "s.json").read_text())

    def test_after_a_first_turn_that_failed(self):
        session = self.broke(shell("echo one"), session="")["session_id"]
        self.assertIn("echo one", self.told(session=session, options=("--replay", "text")))

    def test_ask_goes_on_with_a_session_that_has_only_calls(self):
        self.serve(shell("echo one"), refuse(400, "broken"), shell("id"), say("Done."))
        self.assertEqual(self.crew("ask", "--deny-call", "run_shell(id)", "Go.").status, 1)
        self.assertEqual(self.crew("ask", "-c", "Again.").stdout, "Done.\n")
        self.assertIn("echo one", self.requests[2].text)
        self.assertIn("denied by the rule", self.requests[3].said("result")[0])

    def test_after_an_interruption_and_a_kill(self):
        for number, words in (signal.SIGINT, "was stopped"), (signal.SIGKILL, "not known"):
            self.stop_in_a_call(number)
            self.assertRegex(self.told(), rf"(?s)echo first.*\(done\).*sleep 99.*{words}")

    def test_a_torn_line_spoils_no_other(self):
        self.broke(shell("echo one"))
        with open(self.sessions / "s.calls", "a") as record:
            record.write('{"time":"20')
        self.broke(shell("echo two"))
        self.assertIn("echo one", self.requests[0].text)
        self.assertIn("echo two", self.told())

    def test_a_chat_that_saves_nothing_is_told_too(self):
        self.serve(shell("echo one"), refuse(400, "broken"), say("A."), say("B."))
        console = self.console("chat", "--no-save", "--yes")
        for keys in ("a\r", "b\r", "c\r", "\x04"):
            console.answer(READING, keys)
        console.finish()
        self.assertEqual([REMINDER in r.text for r in self.requests], [False, False, True, False])
        self.assertFalse(self.sessions.exists())


class Verb(RecordTest):
    def verb(self, *args):
        outcome = self.crew("sessions", *args)
        self.assertEqual(outcome.status, 0, outcome)
        return outcome.stdout

    def found(self, *words):
        return sorted(x["id"] for x in json.loads(self.verb("search", "--json", *words)))

    def test_show(self):
        self.ran()
        self.assertEqual(self.verb("show", "s", "--calls", "--json"), "[]\n")
        self.stop_in_a_call(signal.SIGKILL)
        self.ran(shell("echo a\necho '\x1b[2J'"))
        calls = json.loads(self.verb("show", "s", "--calls", "--json"))
        self.assertEqual([x["outcome"] for x in calls], ["ok", "unknown", "ok"])
        self.assertEqual((calls[0]["turn"], calls[0]["result"].strip()), (2, "first"))
        text = self.verb("show", "s", "--calls")
        self.assertRegex(
            text, r"turn 2  run_shell  ok  \d+ ms  \(local.*, \d+ tokens in, \d+ out\)"
        )
        self.assertIn("  command: echo a\n    echo '^[[2J'\n", text)
        self.assertEqual(self.crew("sessions", "list", "--calls").status, 2)

    def test_search_finds_all_the_words_in_messages_and_calls(self):
        self.ran(shell("echo nginx"), session="a", message="Mend the Café.")
        self.ran(session="b", message="What is nginx?")
        self.broke(shell("echo nginx"), session="c")
        self.assertEqual(self.found("NGINX"), ["a", "b", "c"])
        self.assertEqual(self.found("café", "echo nginx"), ["a"])
        self.assertEqual(self.found("tool_result"), [])
        self.assertRegex(self.verb("search", "what"), r"\nb .* What is nginx")
        self.assertEqual(self.crew("sessions", "search").status, 2)

    def test_rm_and_prune_remove_it_with_or_without_a_transcript(self):
        for removal in ("rm", "a", "b"), ("prune", "--older-than", "0s"):
            self.ran(shell("true"), session="a")
            self.broke(shell("true"), session="b")
            self.assertIn("command: true", self.verb("show", "b", "--calls"))
            self.verb("prune", "--older-than", "1h")
            self.assertEqual(sorted(os.listdir(self.sessions)), ["a.calls", "a.json", "b.calls"])
            self.verb(*removal)
            self.assertEqual(os.listdir(self.sessions), [])

    def test_prune_keeps_an_old_session_with_new_calls(self):
        self.ran()
        os.utime(self.sessions / "s.json", (0, 0))
        self.broke(shell("true"))
        self.verb("prune", "--older-than", "1h")
        self.assertEqual(sorted(os.listdir(self.sessions)), ["s.calls", "s.json"])

    def test_prune_keeps_the_calls_of_a_first_turn_at_work(self):
        self.ran(shell(f"{CREW} sessions prune --older-than 0s"), session="")
        self.assertIn("side files: 0", self.requests[-1].said("result")[0])
