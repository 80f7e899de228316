"""One session, continued in turn by crew and by a Python runner on real CrewAI."""

import json
import subprocess
from pathlib import Path

import programs  # First: it puts test/e2e on the path.

from harness import CrewTest, say

RUNNER = Path(__file__).with_name("python_runner.py")
EXCHANGES = [
    ("My name is Mira", "Hello, Mira."),
    ('Quote "this", \\ that\tand\na second line', "Noted: \x7f é 😀."),
    ("Ünïcödé 日本語 😀", 'One\n\n"two"'),
    ("What is my name?", "Mira."),
]


class SharedSession(CrewTest):
    def check_requests(self, route):
        """The harness's rules for a request are crew's, and half of these are CrewAI's."""

    def python(self, session, message):
        done = subprocess.run(
            [programs.crewai() / "python", RUNNER, session, message],
            env=self.env | programs.QUIET | {"OPENAI_MODEL": "test-model"},
            cwd=self.work,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def ours(self, session, message):
        return self.turn("--replay", "text", session=session, message=message)

    def test_each_continues_the_other(self):
        self.serve(*(say(reply) for _, reply in EXCHANGES))
        session, history = "", []
        for engine, (message, reply) in zip([self.python, self.ours] * 2, EXCHANGES, strict=True):
            envelope = engine(session, message)
            session = envelope["session_id"]
            self.assertEqual(envelope["result"], reply)

            lines = "\n".join(f"{entry['role']}: {entry['content']}" for entry in history)
            task = f"{lines or '(no prior messages)'}\n\nNew user message: {message}\n\n"
            self.assertIn(task, self.requests[-1].said("user")[-1])
            self.assertEqual(self.requests[-1].tools, ["get_working_folder", "run_shell"])

            history.append({"role": "user", "content": message})
            history.append({"role": "assistant", "content": reply})
            saved = self.home / f"agenttests/crewai/sessions/{session}.json"
            self.assertEqual(saved.read_text(), json.dumps(history, indent=2))
        self.assertEqual(len(self.requests), len(EXCHANGES))
