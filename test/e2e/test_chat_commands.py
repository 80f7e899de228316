"""`crew chat` on a terminal: its commands, the end of a resumed session, and the line history."""

import base64
import json
import signal
import stat

from console import READING, ConsoleTest
from harness import KEY, MODEL, refuse, say, shell, wait_for

UP = "\x1b[A"


def exchange(question, answer, **more):
    return [
        {"role": "user", "content": question, **more},
        {"role": "assistant", "content": answer, **more},
    ]


class ChatTest(ConsoleTest):
    def chat(self, *options, **more):
        self.screen = self.console("chat", "-s", "s", *options, **more)
        self.screen.expect(READING)

    def enter(self, *lines):
        """Gives what was printed."""
        start = self.screen.heard
        for line in lines:
            self.screen.type(line + "\r")
            self.screen.expect(READING)
        return self.screen.raw[start:]

    def leave(self):
        self.screen.type("/exit\r")
        return self.screen.finish()

    def store(self, entries):
        self.sessions.mkdir(parents=True, exist_ok=True)
        (self.sessions / "s.json").write_text(json.dumps(entries, indent=2))

    def assert_stored(self, entries):
        self.assertEqual((self.sessions / "s.json").read_text(), json.dumps(entries, indent=2))

    @property
    def asked(self):
        return self.requests[-1].said("user")


class Commands(ChatTest):
    def test_a_mistyped_command_is_not_sent_but_a_path_is(self):
        self.serve(say("Ok."))
        self.chat()
        self.assertIn("Did you mean /model?", self.enter("/modle large"))
        self.assertIn("takes nothing", self.enter("/undo 3"))
        self.enter("/", " /hlep", "/Help", "/undo.", "//retry", "/re-try now", "/hélp")
        self.assertRegex(
            self.enter("/help"), "(?s)/edit.*/file.*/model.*/retry.*/undo.*/new.*/exit"
        )
        self.assertEqual(self.requests, [])
        messages = [
            "/etc/hosts is wrong",
            "/no/such",
            "/etc, why?",
            "/a.txt",
            "/* c */",
            "/ is full",
        ]
        self.enter(*messages)
        self.assertEqual(self.asked, messages)

    def test_from_a_pipe_they_are_messages(self):
        self.serve(say("Ok."))
        self.crew("chat", input="/help\n/undo\n/new one\n")
        self.assertEqual(self.asked, ["/help", "/undo", "/new one"])
        self.assertFalse((self.sessions / ".history").exists())

    def test_model_changes_the_name_and_not_where_the_key_goes(self):
        self.serve(say("Ok."))
        other = self.listen([say("Never")])
        self.chat(env={"ANTHROPIC_BASE_URL": other.origin, "ANTHROPIC_API_KEY": "other-key-123"})
        self.assertIn(MODEL, self.enter("/model"))
        self.assertIn("one name", self.enter("/model a b"))
        self.enter("one", "/model anthropic/claude-x", "two")
        self.assertEqual([r.json["model"] for r in self.requests], [MODEL, "anthropic/claude-x"])
        self.assertEqual((self.asked, other.requests), (["one", "two"], []))

    def test_model_stays_with_a_provider_that_a_prefix_chose(self):
        self.serve(say("Never"))
        local = self.listen([say("Ok.")])
        env = {"OPENAI_MODEL": None, "MODEL": "ollama/small", "OLLAMA_HOST": local.origin}
        self.chat(env=env)
        self.enter("/model large", "one")
        self.leave()
        self.crew("ask", "-c", "two", env=env)
        self.assertEqual((local.requests[0].json["model"], len(local.requests)), ("large", 2))
        self.assertEqual(self.requests, [])

    def test_model_is_refused_where_the_url_names_it(self):
        route = self.serve(say("Ok."))
        self.chat("--base-url", route.origin + "/openai/deployments/small")
        self.assertIn("URL fixes its model", self.enter("/model large"))

    def test_edit_sends_what_the_editor_wrote(self):
        self.serve(say("Ok."))
        script = self.write("ed", 'env >seen; stat -c %a "$1" >>seen; printf "\\nmore\\n" >>"$1"')
        (self.work / "tmp").mkdir()
        self.chat(env={"EDITOR": f"sh {script}", "TMPDIR": self.work / "tmp"})
        self.enter("/edit $(draft)", UP)
        self.assertEqual(self.asked, ["$(draft)\nmore"] * 2)
        seen = (self.work / "seen").read_text()
        self.assertTrue(seen.endswith("\n600\n") and KEY not in seen)
        self.assertEqual(list((self.work / "tmp").iterdir()), [])

    def test_edit_sends_nothing_if_the_editor_fails_or_writes_nothing(self):
        self.serve(say("Never"))
        for editor, line in (("false", "/edit draft"), ("true", "/edit")):
            self.chat(env={"VISUAL": editor})
            self.assertIn("nothing was sent", self.enter(line))
            self.leave()
        self.chat(env={"VISUAL": "echo editing; exec tail -f"})
        self.screen.type("/edit\r")
        self.screen.expect("editing")
        self.screen.child.send_signal(signal.SIGTERM)
        self.screen.finish(128 + signal.SIGTERM)
        self.assertEqual(self.requests, [])


class GoingBack(ChatTest):
    def test_undo_and_retry_keep_all_else_in_the_transcript(self):
        self.serve(say("New."))
        note = {"role": "note", "content": "kept"}
        first = [note, *exchange("é", "A", at=1.5, meta={"role": "user"})]
        question, answer = exchange('t"wo', "B", at=2)
        self.store([*first, question, {"role": "tool"}, answer, *exchange("three", "C"), note])
        self.chat()
        self.assertIn("Tool calls are not undone", self.enter("/undo"))
        self.assert_stored([*first, question, {"role": "tool"}, answer, note])
        self.assertIn("Tool calls are not undone", self.enter("/retry"))
        self.assertEqual((self.asked, self.requests[0].said("assistant")), (["é", 't"wo'], ["A"]))
        self.assert_stored([*first, note, *exchange('t"wo', "New.")])
        self.enter("/undo", "/undo")
        self.assert_stored([note, note])

    def test_back_to_the_start_and_on(self):
        self.serve(say("A"), say("B"), say("C"))
        self.chat()
        self.assertEqual(self.enter("/undo", "/retry").count("no turn yet"), 2)
        self.enter("one", "/retry")
        self.assert_stored(exchange("one", "B"))
        self.enter("/undo")
        self.assert_stored([])
        self.enter("two")
        self.assert_stored(exchange("two", "C"))

    def test_a_retry_that_fails_or_is_cancelled_loses_nothing(self):
        self.serve(say("A"), refuse(401, "bad key"), say("Late", delay_s=600), say("B"))
        self.chat()
        self.assertIn("bad key", self.enter("one", "/retry"))
        self.screen.type("/retry\r")
        wait_for(lambda: len(self.requests) == 3)
        self.screen.type("\x03")
        self.screen.expect(READING)
        self.assert_stored(exchange("one", "A"))
        self.enter("/retry")
        self.assert_stored(exchange("one", "B"))

    def test_a_retrys_calls_are_recorded_under_the_turn_that_it_replaces(self):
        self.serve(say("A"), shell("true"), say("B"))
        self.chat("--yes")
        self.enter("one", "/retry")
        lines = (self.sessions / "s.calls").read_text().split("\n")
        self.assertEqual({json.loads(line)["turn"] for line in lines if line}, {1})

    def test_after_a_failed_turn_they_mean_that_turn(self):
        self.serve(say("A"), refuse(401, "no"), say("B"), refuse(401, "no"))
        self.chat()
        self.enter("one", "two", "/retry", "three", "/undo")
        self.assert_stored(exchange("one", "A") + exchange("two", "B"))

    def test_somebody_elses_turn_is_not_removed_unseen(self):
        self.serve(say("Ok."))
        self.chat()
        self.enter("mine")
        entries = exchange("mine", "Ok.")
        for command in ("/retry", "/undo"):
            self.turn(session="s", message="theirs")
            entries += exchange("theirs", "Ok.")
            self.assertRegex(self.enter(command), "(?s)theirs.*the session changed")
            self.assert_stored(entries)
        self.enter("/undo")
        self.assert_stored(entries[:-2])

    def test_undo_waits_for_the_lock(self):
        self.serve(say("Late", delay_s=600))
        self.store(exchange("one", "A"))
        self.start("--", "s", "slow")
        wait_for(lambda: self.requests)
        self.chat("--timeout", 1)
        self.assertIn("waiting for another turn", self.enter("/undo"))
        self.assert_stored(exchange("one", "A"))

    def test_no_summary_outlives_what_it_tells_of(self):
        self.serve(lambda request: say("Notes." if "You keep notes" in request.text else "Ok."))
        self.store(exchange("x" * 300, "A") + exchange("y" * 300, "B"))
        self.chat("--history-bytes", 500)
        self.enter("three", "/undo", "/undo")
        self.assertIn("Notes.", (self.sessions / "s.summary").read_text())
        self.enter("/undo")
        self.assertNotIn("Notes.", (self.sessions / "s.summary").read_text())

    def test_with_no_save_only_memory_changes(self):
        self.serve(say("A"), refuse(401, "no"), say("B"), say("C"))
        self.store(exchange("saved", "S"))
        self.chat("--no-save")
        self.enter("one", "/retry", "/retry", "two", "/undo", "three")
        self.assertEqual(self.asked, ["saved", "one", "three"])
        self.assertEqual(self.requests[-1].said("assistant"), ["S", "B"])
        self.assertEqual(self.enter(*["/undo"] * 3, "/retry").count("--no-save forbids"), 2)
        self.assert_stored(exchange("saved", "S"))
        self.assertEqual([path.name for path in self.sessions.iterdir()], ["s.json"])


class Files(ChatTest):
    PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(40))

    def images_sent(self):
        return self.requests[-1].text.count(base64.b64encode(self.PNG).decode())

    def test_files_go_with_the_next_message_that_is_answered(self):
        self.serve(refuse(401, "no"), say("Ok."))
        self.write("my notes", "alpha")
        self.write("more/b.txt", "beta")
        self.write("dropped", "gamma")
        self.write("blob", b"\x01\x02\0\xff" * 9 + b"\0\0\0")
        self.chat()
        self.enter("/file dropped", "/undo", "/file 'my notes'")
        self.assertRegex(self.enter("/file blob", "/file no", "/file"), "(?s)binary.*no: .*takes")
        self.assertIn("message: 2", self.enter("/file ~/work/more"))
        self.enter("refused", "one", "two")
        self.assertRegex(self.asked[0], r"(?s)\Aone\n.*alpha.*beta")
        self.assertEqual((self.asked[1:], "gamma" in self.asked[0]), (["two"], False))

    def test_a_retry_sends_the_image_again(self):
        self.serve(say("Ok."))
        self.write("a.png", self.PNG)
        for options in (["--no-save"], []):
            self.chat(*options)
            self.enter("/file a.png", "look", "/retry")
            self.assertEqual(self.images_sent(), 1)
            self.leave()
        before = (self.sessions / "s.json").read_text()
        self.chat()
        self.enter("/retry")
        self.assertEqual((len(self.requests), self.images_sent()), (5, 1))
        self.assertEqual((self.sessions / "s.json").read_text(), before)

    def test_the_option_attaches_to_the_first_message(self):
        self.serve(say("Ok."))
        self.crew("chat", "-f", self.write("a.txt", "alpha"), input="one\ntwo\n")
        self.assertEqual(["alpha" in text for text in self.asked], [True, False])
        self.assertEqual(self.crew("chat", "-f", "missing", input="one\n").status, 2)


class Resuming(ChatTest):
    def test_the_end_of_the_session_is_shown(self):
        self.serve(say("Ok."))
        long = "```\n" + "".join(f"# {n}\n" for n in range(99)) + "```"
        last = exchange("a\nb" * 99, f"**Done** \x1b[2J{KEY}")
        self.store(exchange("old", "A") + exchange("count", long) + last)
        self.chat(columns=40)
        shown = self.leave()
        self.assertIn("(earlier messages: 2)\n> count\n...\n# 92\n", shown)
        self.assertRegex(shown, r"```\n> a ba b.*\.\.\.\nDone \^\[\[2J\[key\]\n/help")
        self.assertEqual(self.crew("chat", "-s", "s", input="").stderr, "")

    def test_lines_are_kept_privately_and_without_keys(self):
        self.serve(say("Ok."))
        self.chat()
        self.enter("one\x1b\rtwo", f"is {KEY} right?", "MY_TOKEN=abc")
        history = self.sessions / ".history"
        self.assertEqual(history.read_text(), '"one\\ntwo"\n')
        self.assertEqual(stat.S_IMODE(history.stat().st_mode), 0o600)
        self.chat("--no-save")
        self.enter(UP + "!")
        self.assertEqual((self.asked[-1], history.read_text()), ("one\ntwo!", '"one\\ntwo"\n'))

    def test_a_long_or_damaged_history_is_cut_and_an_unusable_one_is_told_of(self):
        self.serve(say("Ok."))
        self.store([])
        history = self.sessions / ".history"
        history.write_text("".join(f'"line {n}"\n' for n in range(40000)) + '"torn\n\0\n')
        self.chat()
        self.enter(UP)
        self.assertEqual(self.asked, ["line 39999"])
        self.assertLess(history.stat().st_size, 140_000)
        history.unlink()
        history.mkdir()
        self.assertEqual(self.enter("one", "two").count("typed lines are not kept"), 1)
