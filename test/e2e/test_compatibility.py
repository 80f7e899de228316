"""Files that an earlier release wrote go on being used, and no request is repeated.

test/fixtures/9ee88be/README.md says how they were made, from the constants below.
"""

import json
import re
import shutil

from harness import NEEDS_FULL_BUILD, ROOT, CrewTest, say

FIXTURES = ROOT / "test/fixtures/9ee88be"

SHORT_HISTORY = ("--history-bytes", 1000)
SUMMARY = 'Mira goes to Zürich.\nShe said "by train".'
MESSAGES = [
    f'Day {day}: café, 京都, 🚆, "quotes", a \\, a\ttab, a \x1b and a\nsecond line. ' + "." * 40
    for day in range(1, 7)
]

INPUTS = {
    "yaml": ("-i", "river=Rhône", "--inputs", '{"year": 2031, "stations": [1.50, "Sion", null]}'),
    "python": ("-i", 'bird=the "grey" heron', "-i", "day=2031-05-17"),
    "jsonc": ("--inputs", '{"season": "été", "guests": 8, "avoid": {"nuts": true}}'),
}


def task_of(request):
    """Each task's description starts with its name."""
    return re.search(r"Your task: (\w+)", request.said("user")[0])[1]


def old_output(task):
    return '{"metres": 2.50}' if task == "figures" else f'Old {task}: "é" 🌊\n\tand a \\.'


class EarlierRelease(CrewTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(FIXTURES / "sessions", self.sessions)


class Transcript(EarlierRelease):
    def setUp(self):
        super().setUp()
        self.old = (self.sessions / "trip.json").read_bytes()
        self.steps = [(entry["role"], entry["content"]) for entry in json.loads(self.old)]
        self.serve(say("Welcome back."))

    def test_it_is_replayed_and_its_bytes_stay(self):
        self.turn(session="trip", message="Hello.")
        (request,) = self.requests
        self.assertEqual(request.said("user"), [*MESSAGES, "Hello."])
        self.assertEqual(request.steps[-len(self.steps) - 1 : -1], self.steps)

        new = (self.sessions / "trip.json").read_bytes()
        kept = self.old.removesuffix(b"\n]")
        self.assertEqual(new[: len(kept)], kept)
        added = [entry["content"] for entry in json.loads(new)[len(self.steps) :]]
        self.assertEqual(added, ["Hello.", "Welcome back."])

    def test_its_summary_is_not_asked_for_again(self):
        cut = json.loads((self.sessions / "trip.summary").read_text())["cut"]
        self.turn(*SHORT_HISTORY, session="trip", message="Hello.")
        (request,) = self.requests
        self.assertIn(SUMMARY, request.said("user")[0])
        self.assertNotIn("history is missing", request.text)
        recent = [text for role, text in self.steps[cut:] if role == "assistant"]
        self.assertEqual(request.said("assistant")[-len(recent) :], recent)
        self.assertNotIn("Day 1:", request.text)


@NEEDS_FULL_BUILD
class Checkpoints(EarlierRelease):
    def resume(self, project):
        """Gives the outputs of the tasks that were reused, by name."""
        self.serve(lambda request: say(f"New {task_of(request)}."))
        shutil.copytree(FIXTURES / project, self.work / "moved")
        outcome = self.crew("run", "moved", "--resume", "--json", *INPUTS[project])
        self.assertEqual(outcome.status, 0, outcome)
        tasks = outcome.envelope["tasks"]
        return {task["name"]: task["output"] for task in tasks if task.get("resumed")}

    def assert_reused(self, project, *tasks):
        self.assertEqual(self.resume(project), {task: old_output(task) for task in tasks})

    def test_a_half_finished_yaml_project(self):
        self.assert_reused("yaml", "depth", "width", "figures")
        self.assertEqual([task_of(request) for request in self.requests], ["report", "title"])
        self.assertIn(old_output("depth"), self.requests[-1].said("user")[0])

    def test_yaml_with_a_crew_py(self):
        self.assert_reused("python", "sightings", "weather", "entry")
        self.assertEqual(self.requests, [])

    def test_jsonc(self):
        self.assert_reused("jsonc", "dishes", "wine", "figures", "card")
        self.assertEqual(self.requests, [])
