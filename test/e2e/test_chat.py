"""`crew chat`: from a pipe, and with its line editor on a terminal."""

import random
import signal
import subprocess
import termios
import threading
import unittest
from pathlib import Path

from console import READING, ConsoleTest
from harness import SANITIZED, CrewTest, longer_and_longer, refuse, say, shell, wait_for
from tooling import is_alive

LEFT, RIGHT, UP, DOWN, HOME, END, DELETE = (
    "\x1b[" + key for key in ("D", "C", "A", "B", "H", "F", "3~")
)


def paste(text):
    return f"\x1b[200~{text}\x1b[201~"


class Piped(CrewTest):
    def test_a_line_is_a_turn(self):
        self.serve(say("A"), say("B"), say("C"))
        outcome = self.crew("chat", input="one\r\n\n/etc\n/new\nthree\n/exit\nnever\n")
        self.assertEqual((outcome.status, outcome.stdout, outcome.stderr), (0, "A\nB\nC\n", ""))
        self.assertEqual(
            [r.said("user") for r in self.requests], [["one"], ["one", "/etc"], ["three"]]
        )
        self.crew("chat", "-c", input="four")
        self.assertEqual(self.requests[-1].said("user"), ["three", "four"])

    def test_a_script_stops_at_a_failed_turn(self):
        self.serve(say("A"), refuse(401, "bad key"), say("Never"))
        outcome = self.crew("chat", input="one\ntwo\nthree\n")
        self.assertEqual((outcome.status, outcome.stdout, len(self.requests)), (1, "A\n", 2))

    def test_no_save_remembers_in_memory(self):
        self.serve(say("Ok."))
        self.turn(session="old", message="saved")
        before = {path: path.read_bytes() for path in self.sessions.iterdir()}
        self.crew("chat", "--no-save", "-s", "old", input="one\ntwo\n/new\nthree\nfour\n")
        self.assertEqual(self.requests[2].said("user"), ["saved", "one", "two"])
        self.assertEqual(self.requests[4].said("user"), ["three", "four"])
        self.assertEqual({path: path.read_bytes() for path in self.sessions.iterdir()}, before)

    def test_no_save_summarises_no_more_often_than_saving_does(self):
        counts = []
        for save in ("--save", "--no-save"):
            self.serve(say("Ok."))
            self.crew("chat", save, "--history-bytes", "1000", input=("x" * 99 + "\n") * 30)
            counts.append(len(self.requests))
        self.assertGreater(counts[0], 30)
        self.assertEqual(counts[0], counts[1])

    @unittest.skipIf(SANITIZED, "the sanitizer keeps freed memory")
    def test_memory_grows_no_more_than_the_conversation(self):
        self.serve(say("Ok."))
        child = self.start(
            "chat", "--no-save", "--history=trim", "--history-bytes=200", stdin=subprocess.PIPE
        )

        def peak_kib_after(turns, before=b""):
            child.stdin.write(before + b"Go.\n" * turns)
            child.stdin.flush()
            self.assertEqual({child.stdout.readline() for _ in range(turns)}, {b"Ok.\n"})
            return int(Path(f"/proc/{child.pid}/status").read_text().split("VmHWM:")[1].split()[0])

        early = peak_kib_after(50)
        self.assertLess((late := peak_kib_after(500)) - early, 256)
        self.assertLess(peak_kib_after(1, b"/new\n" * 20000) - late, 256)


class Typed(ConsoleTest):
    def chat(self, *options, **more):
        console = self.console("chat", *options, **more)
        console.expect(READING)
        return console

    def sent(self, console, keys):
        console.type(keys + "\r")
        console.expect(READING)
        return self.requests[-1].said("user")[-1]

    def test_editing_keys(self):
        self.serve(say("Ok."))
        console = self.chat()
        for keys, message in [
            (f"ac{LEFT}b{RIGHT}{RIGHT}d", "abcd"),
            (f"bc{HOME}a{END}d\x01<\x05>", "<abcd>"),
            (f"日本語\x7f{LEFT}{DELETE}e\u0301x\x08\x08!", "日!"),
            ("one two three\x17\x17four", "one four"),
            ("one two three\x1bb\x1bb\x0b2", "one 2"),
            ("one two three\x01\x1bf\x1bd\x1b[1;5C!", "one three!"),
            ("gone kept\x02\x02\x02\x02\x15\x04", "ept"),
            ("one\x1b\rtwo\x1b[99;9Z\x1bOD!", "one\ntw!o"),
            (f"<>{LEFT}" + paste("a\r\n\tb\r\x03\x1b[2J\x1b[20"), "<a\n\tb\n\x03\x1b[2J\x1b[20>"),
            (f"{UP}{UP}{UP}!", "ept!"),
            (f"draft{UP}{UP}{DOWN}{DOWN}{DOWN}", "draft"),
            (UP * 99, "abcd"),
        ]:
            self.assertEqual(self.sent(console, keys), message)
        console.type("\x04")
        self.assertRegex(console.finish(), r"To go on: crew chat -s [-0-9a-f]{36}\Z")

    def two_turns_with_a_pause(self, seconds):
        """Gives what each printed before the next prompt. The pause outlasts the first's limit."""

        def reply(request):
            number = request.said("user")[-1]
            if number == "1":
                termios.tcflow(console.slave, termios.TCOOFF)
                resume = (console.slave, termios.TCOON)
                threading.Timer(seconds + 1.5, termios.tcflow, resume).start()
            return say(f"Answer {number}.")

        self.serve(reply)
        console, printed = self.chat("--timeout", seconds), []
        for number in "12":
            start = console.heard
            console.type(f"{number}\r")
            console.expect(READING)
            printed.append(console.raw[start : console.heard])
        return printed

    def test_a_terminal_that_was_paused_past_the_deadline_is_spoken_to_again(self):
        for seconds in longer_and_longer(1):
            first, second = self.two_turns_with_a_pause(seconds)
            if all("Answer" in text or "timed out" not in text for text in (first, second)):
                break
        self.assertIn("Answer 1.", first)
        self.assertIn("Answer 2.", second)

    def test_wide_characters_wrap_whole(self):
        self.serve(say("Ok."))
        console = self.chat(columns=12)
        console.type("ab日本語です🙂z")
        console.shows("\n> ab日本語\n  です🙂z", 9)
        console.type(LEFT * 5 + "c")
        console.shows("\n> ab日本c語\n  です🙂z", 9)
        console.type("\x0b")
        console.shows("turn.\n> ab日本c", 9)

    def test_random_edits_leave_the_text_on_the_screen(self):
        self.serve(say("Ok."))
        console, chance, text, at = self.chat(columns=14, height=99), random.Random(1), [], 0
        for _ in range(300):
            key = chance.choice([*"abé日🙂", "e\u0301", LEFT, LEFT, RIGHT, "\x7f", DELETE])
            console.type(key)
            console.listen(0.002)
            if key in (LEFT, RIGHT):
                at = min(max(at + (1 if key == RIGHT else -1), 0), len(text))
            elif key in ("\x7f", DELETE):
                start = max(at - (key != DELETE), 0)
                del text[start : at + (key == DELETE)]
                at = start
            else:
                text.insert(at, key)
                at += 1
        self.assertEqual(self.sent(console, ""), "".join(text))
        shown = console.picture.text.split("turn.\n> ")[1].split("\nOk.")[0]
        self.assertEqual(shown.replace("\n  ", ""), "".join(text))

    def test_a_paste_taller_than_the_screen(self):
        self.serve(say("Ok."))
        console = self.chat(height=5)
        lines = [f"line {number}" for number in range(2000)]
        console.type(paste("\r".join(lines)))
        console.shows("line 1999")
        console.type(HOME + "!")
        console.shows("> !line 0\n  line 1\n  line 2\n  line 3\n  line 4", 3)
        self.assertEqual(self.sent(console, ""), "!" + "\n".join(lines))
        self.assertEqual(console.picture.text.count("line 1999"), 1)

    def test_ctrl_c_cancels_a_turn_or_a_line_and_keeps_the_session(self):
        self.serve(
            say("A"), shell("sleep 600"), say("B", delay_s=600), refuse(401, "bad key"), say("C")
        )
        console = self.chat("--yes")
        self.sent(console, "one")
        for count, doing in ((2, "running run_shell"), (3, "waiting for")):
            console.type("cancelled\r")
            wait_for(lambda count=count: len(self.requests) == count)
            console.answer(doing, "\x03")
            console.expect("the session is as it was")
            console.expect(READING)
        self.sent(console, "refused")
        console.type("dropped\x03")
        console.answer(READING, "/exti\r")
        console.expect("/exit or Ctrl-D")
        console.expect(READING)
        self.sent(console, "two")
        self.assertEqual(self.requests[-1].said("user"), ["one", "two"])
        console.type("/exit\r")
        console.finish()

    def test_others_may_use_the_session_between_turns(self):
        self.serve(say("Ok."))
        console = self.chat("-s", "ours")
        self.sent(console, "one")
        self.turn(session="ours", message="two")
        self.sent(console, "three")
        self.assertEqual(self.requests[-1].said("user"), ["one", "two", "three"])

    def test_what_a_turn_left_running_ends_with_it(self):
        self.serve(shell("sleep 600 >/dev/null 2>&1 & echo $!"), say("Ok."))
        self.sent(self.chat("--yes"), "Go.")
        pid = int(self.requests[-1].said("result")[0])
        wait_for(lambda: not is_alive(pid), "its end")

    def test_signals_leave_the_terminal_as_it_was(self):
        self.serve(say("Never", delay_s=600))
        for number in (signal.SIGTERM, signal.SIGHUP):
            for keys, seen in (("half", "half"), ("whole\r", "waiting for")):
                console = self.chat()
                console.type(keys)
                console.expect(seen)
                console.child.send_signal(number)
                self.assertIn(f"interrupted by {number.name}", console.finish(128 + number))

    def test_a_dumb_terminal_edits_its_own_lines(self):
        self.serve(say("Ok."))
        console = self.console("chat", env={"TERM": "dumb"})
        console.answer("> ", "dropped\x03")
        console.answer("> ", "ac\n")
        console.expect("Ok.")
        console.answer("> ", "\x04")
        console.finish()
        self.assertEqual([r.said("user") for r in self.requests], [["ac"]])
        self.assertNotIn("\x1b", console.raw)
