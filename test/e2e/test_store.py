"""Transcripts."""

import json
import os
import stat

from harness import NEEDS_HOST, CrewTest, call, refuse, say, wait_for

OLD = [{"role": "user", "content": "Zoë \U0001f600"}, {"role": "assistant", "content": "a\tb"}]
NEW = [{"role": "user", "content": "Go."}, {"role": "assistant", "content": "Hi."}]
SMALL_FILES = ["sh", "-c", 'ulimit -f 1; exec "$@"', "sh"]


class Store(CrewTest):
    def setUp(self):
        super().setUp()
        self.serve(say("Hi."))
        self.file = self.sessions / "s.json"

    def put(self, content):
        self.sessions.mkdir(parents=True, exist_ok=True)
        self.file.write_bytes(content)

    def test_pythons_bytes_and_private_modes(self):
        text = 'é \U0001f600 "q" \\ / \x01 \x7f \u2028 \n end'
        self.serve(say(text))
        self.turn(session="s", message=text)
        entries = [{"role": role, "content": text} for role in ("user", "assistant")]
        self.assertEqual(self.file.read_text(), json.dumps(entries, indent=2))
        modes = [
            stat.S_IMODE(p.stat().st_mode) for p in (self.file, self.sessions, self.home / ".local")
        ]
        self.assertEqual((modes, os.listdir(self.sessions)), ([0o600, 0o700, 0o700], ["s.json"]))

    def test_files_as_editors_save_them(self):
        plain = json.dumps(OLD, indent=4, ensure_ascii=False) + "\n"
        for saved in (
            plain.encode("utf-8-sig"),
            plain.replace("\n", "\r\n").encode(),
            plain.encode("utf-16"),
            plain.encode("utf-16-be"),
            plain.encode("utf-32"),
            json.dumps(OLD, separators=(",", ":")).encode(),
        ):
            self.put(saved)
            self.turn(session="s")
            self.assertEqual(self.requests[-1].said("user"), [OLD[0]["content"], "Go."])
            self.assertEqual(self.file.read_text(), json.dumps(OLD + NEW, indent=2))

    def test_a_file_that_departs_from_our_layout_only_at_its_end(self):
        said = [{"role": "user", "content": 'a "é"\n'}, {"role": "assistant", "content": "b"}]
        text = json.dumps(said, indent=2)
        for last in '"b"', '"é"', '"\x7f"', '"\t"', ' "b"', '"b", "n": 1':
            self.serve(say("Hi."))
            self.put(text.replace('"b"', last).encode())
            before = json.loads(self.file.read_text(), strict=False)
            self.turn(session="s")
            self.assertEqual(self.file.read_text(), json.dumps(before + NEW, indent=2))
            self.assertEqual(self.requests[0].said("user"), ['a "é"\n', "Go."])
        for broken in text.replace('"b"', r'"\b\q"'), text[:-2] + ",\n]", text + "]", text[:-2]:
            self.put(broken.encode())
            self.failed_turn("store", "s.json:", session="s")

    def test_a_long_file_however_it_departs_from_our_layout(self):
        text = json.dumps(OLD * 1000, indent=2)
        endings = (text + "\n", text + " " * 999, text[:-8] + '" }]', text[:-8] + '"\n  }\n]')
        for saved in (text, "\n" + text, "\ufeff" + text, *endings):
            self.put(saved.encode())
            self.turn("--history-bytes=1000000", session="s")
            before = json.loads(saved.lstrip("\ufeff"))
            self.assertEqual(self.requests[-1].said("user"), [OLD[0]["content"]] * 1000 + ["Go."])
            self.assertEqual(self.file.read_text(), json.dumps(before + NEW, indent=2))
        self.put(text[:-2].encode())
        self.failed_turn("store", "s.json:", session="s")
        self.assertEqual(self.file.read_text(), text[:-2])

    def test_a_long_file_that_is_emptied_during_a_turn(self):
        def empty_it(request):
            self.file.write_text("")
            return say("Hi.") if request.said("result") else call("get_working_folder")

        self.put(json.dumps(OLD * 1000, indent=2).encode())
        self.serve(empty_it)
        self.turn("--history-bytes=1000000", session="s")
        self.assertEqual(self.file.read_text(), json.dumps(OLD * 1000 + NEW, indent=2))

    def test_empty_files(self):
        for saved in (b"", b"\r\n", b"\xef\xbb\xbf", b"[]", b"[ \n ]\n"):
            self.put(saved)
            self.turn(session="s")
            self.assertEqual(self.file.read_text(), json.dumps(NEW, indent=2))

    def test_what_is_unknown_is_kept_as_written(self):
        self.put(
            rb'[{"role":"system","content":"no"},7,{"role":"user","content":"\u00E9\/\ud83d",'
            rb'"n":1.50E+3,"x":{"y":[],"z":NaN}},{"role":"assistant","content":null}]'
        )
        self.turn(session="s")
        replayed = [("user", "é/\ufffd"), ("assistant", "(no reply)"), ("user", "Go.")]
        self.assertEqual(self.requests[0].steps[1:], replayed)
        for kept in (r'"\u00E9\/\ud83d"', '"n": 1.50E+3', '"y": []', '"z": NaN', "  7,", '"no"'):
            self.assertIn(kept, self.file.read_text())

    def test_a_broken_file_is_named_and_untouched(self):
        for saved, place in (
            (b'[\n  {"role" "user"}]', ":2:11"),
            (b"{}", ":1:1"),
            (b"[1,", ":1:4"),
        ):
            self.put(saved)
            self.failed_turn("store", f"{self.file}{place}", session="s")
            self.assertEqual((self.file.read_bytes(), self.requests), (saved, []))

    def test_limits(self):
        self.put(b"[" * 200)
        self.failed_turn("limit", "128 levels", session="s")
        os.truncate(self.file, 257 << 20)
        self.failed_turn("limit", "256 MiB", session="s")

    def test_a_failed_turn_changes_nothing(self):
        self.put(json.dumps(OLD).encode())
        self.serve(refuse(400, "no"))
        self.failed_turn("route", "no", session="s")
        self.assertEqual(
            (self.file.read_text(), os.listdir(self.sessions)), (json.dumps(OLD), ["s.json"])
        )

    def test_ids(self):
        for bad in ("../x", "a/b", ".x", "-x", "a b", "é", "x" * 129):
            self.failed_turn("usage", "not a session id", session=bad)
        self.assertEqual(os.listdir(self.home), ["work"])
        for good in ("_a.b@c:d+e=f-g", "x" * 128):
            self.assertEqual(self.turn(session=good)["session_id"], good)

    @NEEDS_HOST
    def test_an_unwritable_folder_costs_no_request(self):
        self.write("file", "")
        for folder in ("file", "file/below", "/proc", "/proc/none"):
            self.failed_turn("store", folder, "--sessions", folder)
        self.assertEqual(self.requests, [])

    def test_a_reply_that_cannot_be_saved_is_given(self):
        self.serve(say("x" * 5000))
        envelope = self.failed_turn("store", "too large", session="s", wrapper=SMALL_FILES)
        self.assertEqual((envelope["unsaved_reply"], os.listdir(self.sessions)), ("x" * 5000, []))

    def test_no_room_for_the_transcript_costs_no_request(self):
        for exchanges in (100, 1000):
            self.put(json.dumps(OLD * exchanges, indent=2).encode())
            self.failed_turn("store", "too large", session="s", wrapper=SMALL_FILES)
            self.assertEqual((self.requests, os.listdir(self.sessions)), ([], ["s.json"]))

    def test_folders(self):
        self.turn(session="x", env={"XDG_STATE_HOME": self.home / "state"})
        self.assertTrue((self.home / "state/crew/sessions/x.json").exists())
        self.failed_turn("config", "--sessions", env={"HOME": None})
        self.turn("--no-save", env={"HOME": None})

    def test_the_python_runners_folder(self):
        old = self.home / "agenttests/crewai/sessions/s.json"
        old.parent.mkdir(parents=True)
        old.write_text(json.dumps(OLD, indent=2))
        self.turn(session="s")
        self.turn("--sessions", "elsewhere", session="s")
        self.assertEqual((json.loads(old.read_text()), self.file.exists()), (OLD + NEW, False))

    def test_no_save_reads_the_transcript_and_leaves_it_as_it_is(self):
        self.put(json.dumps(OLD).encode())
        self.turn("--no-save", session="s")
        self.assertEqual(len(self.requests[0].said("user")), 2)
        self.assertEqual(
            (self.file.read_text(), os.listdir(self.sessions)), (json.dumps(OLD), ["s.json"])
        )


class Queue(CrewTest):
    def test_simultaneous_turns_all_count(self):
        self.serve(lambda request: say("re " + request.said("user")[-1], delay_s=0.01))
        children = [self.start("s", f"m{i}") for i in range(12)]
        self.assertEqual(
            [self.finish(child).result for child in children], [f"re m{i}" for i in range(12)]
        )
        texts = [entry["content"] for entry in json.loads((self.sessions / "s.json").read_text())]
        self.assertEqual(texts[1::2], ["re " + text for text in texts[::2]])
        self.assertEqual(
            [len(request.said("user")) for request in self.requests], list(range(1, 13))
        )

    def test_the_lock_obeys_the_deadline_and_dies_with_its_holder(self):
        self.serve(say("Late.", delay_s=60), say("Hi."))
        holder = self.start("s", "one")
        wait_for(lambda: self.requests)
        self.failed_turn("timeout", "another turn", "--timeout", "0.1", session="s")
        holder.kill()
        self.turn(session="s")
        self.assertEqual(os.listdir(self.sessions), ["s.json"])

    def test_killed_first_turns_leave_no_pile(self):
        self.serve(say("Late.", delay_s=60))
        for count in (1, 2, 3):
            child = self.start("", "Go.")
            wait_for(lambda count=count: len(self.requests) == count)
            child.kill()
            child.wait()
        self.assertEqual(len(os.listdir(self.sessions)), 1)
