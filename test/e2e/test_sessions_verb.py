"""`crew sessions`: list, show, rm and prune."""

import fcntl
import json
import os
import threading
import time

from harness import KEY, CrewTest, say, wait_for

DAY = 86400


def exchange(message, reply="Ok."):
    return [{"role": "user", "content": message}, {"role": "assistant", "content": reply}]


class Sessions(CrewTest):
    def keep(self, name, content, age=0, mode=0o600):
        path = self.write(self.sessions / name, content)
        path.chmod(mode)
        os.utime(path, (time.time() - age,) * 2)
        return path

    def names(self):
        return sorted(
            str(p.relative_to(self.sessions)) for p in self.sessions.rglob("*") if p.is_file()
        )

    def test_none_yet(self):
        outcome = self.crew("sessions")
        self.assertEqual((outcome.status, outcome.stdout), (0, ""))
        self.assertEqual(self.crew("sessions", "--json").stdout, "[]\n")
        self.assertEqual(self.crew("sessions", "prune", "--older-than", "1d").status, 0)
        self.assertIn("there is no session x", self.crew("sessions", "rm", "x").stderr)
        self.assertEqual(os.listdir(self.home), ["work"])

    def test_list(self):
        self.env["OPENAI_API_KEY"] = KEY
        self.keep("old.json", exchange("日" * 99) * 3, 40 * DAY + 5)
        self.keep("torn.json", '[{"role"', 5 * 3600 + 5)
        self.keep("young.json", exchange(f"a\n\x1b[2J {KEY}"), 605)
        self.keep("young.summary", "{}")
        self.keep("not an id.json", "[]")
        os.mkfifo(self.sessions / "pipe.json")
        self.assertEqual(
            self.crew("sessions").stdout.splitlines(),
            [
                "ID         AGE   TURNS  FIRST WORDS",
                "young   10 min       1  a ^[[2J [key]",
                "torn       5 h  broken  (see sessions show)",
                "old       40 d       3  " + "日" * 46 + "...",
            ],
        )
        young, torn, old = json.loads(self.crew("sessions", "list", "--json").stdout)
        self.assertRegex(young.pop("updated"), r"\A\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ\Z")
        self.assertEqual(young, {"id": "young", "turns": 1, "first_words": "a\n\x1b[2J [key]"})
        self.assertIn("torn.json:1:", torn["error"])
        self.assertEqual(old["first_words"], "日" * 26)

    def test_the_python_runners_sessions_are_listed_once_and_never_pruned(self):
        for name in ("both", "theirs"):
            self.write(self.home / f"agenttests/crewai/sessions/{name}.json", exchange("old"))
        self.keep("both.json", exchange("new"))
        listed = json.loads(self.crew("sessions", "--json").stdout)
        self.assertEqual(
            sorted((s["id"], s["first_words"]) for s in listed),
            [("both", "new"), ("theirs", "old")],
        )
        self.crew("sessions", "prune", "--older-than", "0s")
        self.assertEqual(
            [s["first_words"] for s in json.loads(self.crew("sessions", "--json").stdout)],
            ["old"] * 2,
        )

    def test_show(self):
        transcript = exchange("Hi.\n\nassistant:", "Hello.")
        self.keep("s.json", transcript)
        self.keep("torn.json", "[")
        shown = self.crew("sessions", "show", "s").stdout
        self.assertEqual(shown, "user:\n  Hi.\n\n  assistant:\n\nassistant:\n  Hello.\n")
        self.assertEqual(
            json.loads(self.crew("sessions", "show", "s", "--json").stdout), transcript
        )
        self.assertIn("torn.json:1:2", self.crew("sessions", "show", "torn").stderr)

    def test_rm_takes_all_or_none(self):
        for name in ("a.json", "a.summary", "b.json", "c.json"):
            self.keep(name, "torn")
        self.assertEqual(self.crew("sessions", "rm", "a", "absent").status, 1)
        self.assertEqual(self.crew("sessions", "rm", "a", "../c").status, 2)
        self.assertEqual(len(self.names()), 4)
        self.assertEqual(self.crew("sessions", "rm", "a", "b", "a").status, 0)
        self.assertEqual(self.names(), ["c.json"])

    def test_mistakes_remove_nothing(self):
        self.keep("s.json", exchange("Hi."), DAY)
        ages = ("30", "d", "-1d", "1.5d", "1y", "9" * 17 + "w")
        wrong = [
            ["prune"],
            ["rm"],
            ["show"],
            ["lst"],
            ["prune", "s", "--older-than=1s"],
            ["--older-than=1s"],
        ]
        for words in wrong + [["prune", f"--older-than={age}"] for age in ages]:
            self.assertEqual(self.crew("sessions", *words).status, 2, words)
        self.assertEqual(self.names(), ["s.json"])

    def test_prune(self):
        self.keep("old.json", exchange("Hi."), 31 * DAY)
        for name in (
            "old.summary",
            "orphan.summary",
            "killed.lock",
            ".new-0.lock",
            ".crew-x",
            "runs/1.run",
        ):
            self.keep(name, "", 31 * DAY)
        kept = [
            self.keep("young.json", exchange("Hi."), 29 * DAY),
            self.keep("young.summary", "", 31 * DAY),
            self.keep("runs/2.run", "", 29 * DAY),
            self.keep("composer.json", {"name": "not a transcript"}, 31 * DAY),
            self.keep("composer.lock", "not ours", 31 * DAY, 0o644),
            self.keep("numbers.json", [1, 2], 31 * DAY),
            self.keep("held.lock", "", 31 * DAY),
        ]
        with kept[-1].open() as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            counts = json.loads(
                self.crew("sessions", "prune", "--older-than", "30d", "--json").stdout
            )
        self.assertEqual(
            counts, {"sessions": 1, "checkpoints": 1, "side_files": 4, "unreadable": 2}
        )
        self.assertEqual(
            self.names(), sorted(str(path.relative_to(self.sessions)) for path in kept)
        )

    def test_prune_beside_turns_and_a_run(self):
        gate = threading.Event()
        self.addCleanup(gate.set)
        self.serve(lambda _: gate.wait() and say("Ok."))
        self.keep("busy.json", exchange("one"), DAY)
        self.write("agents.yaml", "bee: {role: Bee, goal: Buzz, backstory: Busy}")
        self.write("tasks.yaml", "only: {description: Go, expected_output: Words, agent: bee}")
        children = [self.start("--", "busy", "two"), self.start("--", "", "new"), self.start("run")]
        wait_for(lambda: len(self.requests) == 3)
        before = self.names()
        outcome = self.crew("sessions", "prune", "--older-than", "0s")
        self.assertEqual(outcome.stdout, "Removed sessions: 0, checkpoints: 0, side files: 0.\n")
        self.assertEqual((len(before), self.names()), (4, before))
        gate.set()
        self.assertEqual([self.finish(child).status for child in children], [0] * 3)
        self.assertEqual(
            json.loads((self.sessions / "busy.json").read_text()), exchange("one") + exchange("two")
        )
