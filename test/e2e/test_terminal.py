"""What a person at a terminal sees of `ask` and `run`, and is asked."""

import json
import os
import re
import subprocess
import threading

from console import ConsoleTest
from harness import KEY, MODEL, call, longer_and_longer, refuse, say, shell

ALLOW = "[a]lways: "
CLOSING = r"\d+ tokens in, \d+ out, \d+\.\d s\Z"


def broken_stream(text):
    return {"sse": ["data: " + json.dumps({"choices": [{"delta": {"content": text}}]})]}


class Display(ConsoleTest):
    def hold(self, *replies):
        """Serves the last reply only once the event that it gives is set."""
        gate, early = threading.Event(), list(replies[:-1])
        self.addCleanup(gate.set)
        self.serve(lambda _: early.pop(0) if early else gate.wait() and replies[-1])
        return gate

    def test_a_reply_is_streamed_once_in_each_dialect(self):
        for api in ("openai", "anthropic", "responses"):
            self.serve(say("<think>Hm.</think> Your name is Mira."), api=api)
            self.assertRegex(
                self.console("ask", "Go.").finish(), r"\AYour name is Mira.\n" + CLOSING
            )
            self.assertTrue(self.requests[0].json["stream"])

    def test_escapes_and_keys_do_not_reach_the_terminal(self):
        for options in ([], ["--no-stream"]):
            self.serve(say(f"a\x1b]0;title\x07 b\x9b2J\rc {KEY} {KEY[:9]}"))
            text = self.console("ask", *options, "Go.").finish()
            self.assertEqual(text.split("\n")[0], f"a^[]0;title^G b<U+009b>2Jc [key] {KEY[:9]}")
        self.serve(refuse(400, "no\x1b[2J\x9b"))
        self.assertIn("crew: ", self.console("ask", "Go.").finish(1))
        self.serve(say("a\x1b[2J\x9b\x7f"))
        self.assertIn("\\u009b", self.console("ask", "--json", "Go.").finish())

    def test_a_retry_and_a_tool_round_in_mid_stream(self):
        first = {**broken_stream(f"Half a {KEY[:-1]}"), "headers": {"retry-after-ms": 1}}
        self.serve(first, {**shell("echo hi"), "say": "Let me look."}, say("Whole."))
        self.assertRegex(
            self.console("ask", "--yes", "Go.").finish(),
            r"\AHalf a\n\[the reply broke off.*\nwill wait: .*\nLet me look.\n"
            r"run_shell: echo hi \(\d.\d s\)\nWhole.\n" + CLOSING,
        )

    def test_the_status_line_ticks_and_goes(self):
        gate = self.hold(refuse(429, "slow down", {"retry-after": "1"}), say("Done."))
        console = self.console("ask", "Go.")
        console.expect("retrying in 1 s")
        tick = re.compile(rf"waiting for {re.escape(MODEL)} \(([1-9]\d*) s\)")
        console.until(lambda: len(set(tick.findall(console.raw))) > 1, "second tick")
        gate.set()
        self.assertRegex(console.finish(), r"\Awill wait: .* \(1.0 s\)\nDone.\n" + CLOSING)

    def test_a_long_command_is_cut_to_one_row_and_ctrl_c_ends_it(self):
        self.serve(shell("sleep 600 # \x1b[2J" + "日本語" * 30))
        console = self.console("ask", "-y", "Go.", columns=50)
        console.answer("running run_shell: sleep 600 # ^[[2J日", "\x03")
        self.assertRegex(
            console.finish(130), r"\Arun_shell: sleep 600 .*\.\.\. \(failed, .*\ncrew: "
        )

    def test_a_usage_error_of_the_engine_form_is_also_put_plainly(self):
        envelope, line = self.console("rnu", columns=200).finish(2).split("\n")
        self.assertEqual(line, "crew: 'rnu' is not a command; did you mean 'crew run'?")
        self.assertEqual(json.loads(envelope)["result"], line)

    def test_no_color_and_a_dumb_terminal(self):
        self.serve(say("Done."))
        for env, allowed in (({"NO_COLOR": "1"}, "\x1b[K"), ({"TERM": "dumb"}, "\r\n")):
            console = self.console("ask", "Go.", env=env)
            self.assertRegex(console.finish(), r"\ADone.\n" + CLOSING)
            self.assertNotIn("\x1b", console.raw.replace(allowed, ""))

    def test_verbose_is_json_lines_and_the_answer(self):
        self.serve(say("Done."))
        console = self.console("ask", "--verbose", "Go.")
        console.finish()
        *events, answer = console.raw.splitlines()
        self.assertEqual([json.loads(line)["event"] for line in events], ["request", "reply"])
        self.assertEqual(answer, "Done.")

    def test_progress_stays_on_the_terminal_when_the_answer_is_piped(self):
        self.serve(say("Done."))
        console = self.console("ask", "Go.", stdout=subprocess.PIPE)
        self.assertRegex(console.finish(), r"\A" + CLOSING)
        self.assertEqual(console.child.stdout.read(), b"Done.\n")

    def project(self, more=""):
        self.write("agents.yaml", "bee: {role: Bee, goal: Buzz, backstory: Busy}")
        task = "{description: Go, expected_output: Words, agent: bee"
        self.write("tasks.yaml", f"first: {task}}}\nsecond: {task}{more}}}\n")

    def test_run_counts_tasks(self):
        self.project()
        gate = self.hold(say("One."), say("Two."))
        console = self.console("run")
        console.expect("task 2 of 2: waiting for")
        gate.set()
        self.assertRegex(
            console.finish(), r"\Atask 1 of 2: first .*\ntask 2 of 2: second .*\nTwo.\n" + CLOSING
        )

    def test_run_counts_rows(self):
        self.project()
        gate = self.hold(say("One."), say("Two."), say("More."))
        console = self.console(
            "run", "--each", self.write("rows", "{}\n{}\n[]\n"), "-j1", columns=999
        )
        console.expect("1 of 3 rows done, about ")
        gate.set()
        *rows, closing = console.finish(1).split("\n")
        self.assertEqual([json.loads(row)["row"] for row in rows], [1, 2, 3])
        self.assertRegex(closing, "3 of 3 rows done, 1 failed; " + CLOSING)

    def test_a_person_reviews_a_task(self):
        self.project(", human_input: true")
        self.serve(say("One."), say("Too \x1b[2Jlong."), say("Short."))
        console = self.console("run")
        console.expect("| Too ^[[2Jlong.")
        console.answer("what to change: ", "fewer words\n")
        console.answer("what to change: ", "\n")
        self.assertIn("\nShort.\n", console.finish())
        self.assertIn("fewer words", self.requests[-1].said("user")[-1])
        console = self.console("run")
        console.answer("what to change: ", "\x04")
        self.assertIn("review was ended", console.finish(1))


class Approval(ConsoleTest):
    def made(self):
        return sorted(os.listdir(self.work))

    def test_yes_no_and_always(self):
        self.serve(*(shell(f"touch {name}") for name in "abcdee"), say("Done."))
        console = self.console("ask", "Go.")
        for keys in ("y\n", "\n", "\x04", "maybe\n", "no\n", "always\n"):
            console.answer(ALLOW, keys)
        console.finish()
        self.assertEqual(self.made(), ["a", "e"])
        self.assertIn("did not allow", self.requests[-1].said("result")[1])

    def test_a_declined_call_is_told_from_one_that_failed(self):
        self.serve(shell("touch a"), call("no_such_tool"), say("Done."))
        console = self.console("ask", "Go.")
        console.answer(ALLOW, "n\n")
        self.assertRegex(console.finish(), r"touch a \(declined\)\nno_such_tool \(failed, ")

    def test_always_is_for_one_tool_and_reading_needs_no_leave(self):
        write = call("write_file", path="note", content="one\ntwo")
        self.serve(shell("true"), call("list_directory"), write, say("Done."))
        console = self.console("ask", "--tools", "run_shell,write_file,list_directory", "Go.")
        console.answer(ALLOW, "a\n")
        console.answer(ALLOW, "n\n")
        self.assertIn(
            "write_file\n  path:\n  | note\n  content:\n  | one\n  | two\nAllow", console.finish()
        )
        self.assertEqual(self.made(), [])

    def test_nothing_in_a_command_can_hide(self):
        self.serve(
            shell(f"ls\r\x1b[2K\u202e\u200b\u00a0\U000e0041 é {KEY}" + "\n" * 40 + "rm x"),
            say("Ok."),
        )
        console = self.console("ask", "Go.")
        console.answer(ALLOW, "n\n")
        text = console.finish()
        self.assertIn("  | ls^M^[[2K<U+202e><U+200b><U+00a0><U+e0041> é [key]\n", text)
        self.assertIn("  | rm x\nThis call is longer than the screen", text)

    def test_calls_side_by_side_are_asked_about_in_turn(self):
        self.serve({"call": [shell(f"touch {name}")["call"][0] for name in "abc"]}, say("Done."))
        console = self.console("ask", "Go.")
        for keys in ("y\n", "n\n", "y\n"):
            console.answer(ALLOW, keys)
        self.assertEqual(console.finish().count(ALLOW + "y\n"), 2)
        self.assertEqual(self.made(), ["a", "c"])

    def test_thinking_time_is_not_the_tools_but_is_the_turns(self):
        pair = {"call": shell("sleep 600")["call"] + shell("echo fine")["call"]}
        trace = self.home / "trace"
        for seconds in longer_and_longer(1):
            self.serve(pair, say("Done."))
            trace.unlink(missing_ok=True)
            console = self.console("ask", "--tool-timeout", seconds, "--trace", trace, "Go.")
            console.answer(ALLOW, "y\n")
            console.until(lambda: "timed out" in trace.read_text(), "end of the first call")
            console.answer(ALLOW, "y\n")
            console.finish()
            second = self.requests[-1].said("result")[1]
            if "timed out" not in second:
                break
        self.assertEqual(second.strip(), "fine")
        self.serve(shell("touch late"))
        self.assertIn("timed out", self.console("ask", "--timeout", "0.5", "Go.").finish(1))
        self.assertEqual(self.made(), [])

    def test_keys_typed_ahead_approve_nothing(self):
        gate = threading.Event()
        self.serve(
            lambda request: (
                say("Done.") if request.said("result") else gate.wait() and shell("touch a")
            )
        )
        console = self.console("ask", "Go.")
        console.answer("waiting for", "yes\n")
        console.expect("yes\r\n")
        gate.set()
        console.answer(ALLOW, "\x03")
        console.finish(130)
        self.assertEqual(self.made(), [])

    def test_with_the_message_piped_the_terminal_still_answers(self):
        self.serve(shell("touch a"), say("Done."))
        with self.write("log", "y\ny\n").open() as log:
            console = self.console("ask", "what broke?", "-", stdin=log)
        console.answer(ALLOW, "n\n")
        console.finish()
        self.assertEqual(self.made(), ["log"])

    def test_a_terminal_that_is_not_the_controlling_one(self):
        self.serve(shell("touch a"), say("Done."))
        console = self.console("ask", "Go.", wrapper=())
        console.answer(ALLOW, "y\n")
        console.finish()
        self.assertEqual(self.made(), ["a"])

    def test_an_engine_turn_and_a_hosts_runner_never_ask(self):
        self.serve(lambda request: say("Done.") if request.said("result") else shell("echo >> ran"))
        self.assertEqual(
            json.loads(self.console("--", "", "Go.", columns=999).finish())["result"], "Done."
        )
        hosted = self.console(
            "ask", "--question-file", self.write("q", "Go."), stdout=subprocess.PIPE
        )
        self.assertEqual(hosted.finish(), "")
        self.assertEqual((self.work / "ran").read_text(), "\n\n")
