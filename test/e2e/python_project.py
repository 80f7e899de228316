"""What the tests of --python share: small projects, and a route that echoes each task."""

import os
import re
import sys
import textwrap

from console import ConsoleTest
from harness import say

PRELUDE = """\
from crewai import Agent, Crew, LLM, Process, Task
def agent(role="Clerk", **more): return Agent(role=role, goal="Help", backstory="Old", **more)
def task(text, **more): return Task(description=text, expected_output="Text", **{"agent": agent()} | more)
def crew(*tasks, **more): return Crew(agents=[t.agent for t in tasks if t.agent], tasks=list(tasks), **more)
"""  # noqa: E501
FIRST_LINE = PRELUDE.count("\n") + 1

CREW_CLASS = """\
from crewai import Agent, Crew, Task
from crewai.project import CrewBase, agent, crew, task

@CrewBase
class Desk:
    @agent
    def clerk(self): return Agent(config=self.agents_config["clerk"])
    @task
    def note(self): return Task(config=self.tasks_config["note"])
    @crew
    def crew(self): return Crew(agents=self.agents, tasks=self.tasks)
"""


def task_of(request):
    return re.search(r"Your task: (.*)", request.said("user")[-1])[1]


def context_of(request):
    return request.said("user")[-1].partition("Context to work from:\n")[2]


def echo(request):
    return say(f"did {task_of(request)}")


class PythonTest(ConsoleTest):
    def setUp(self):
        super().setUp()
        self.env["CREW_PYTHON_PATH"] = os.environ.get("CREW_TEST_PYTHON", sys.executable)
        self.env["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")

    def script(self, code, name="main.py"):
        for compiled in self.work.rglob("*.pyc"):  # It would pass for one of that size and second.
            compiled.unlink()
        return self.write(name, PRELUDE + textwrap.dedent(code).lstrip("\n"))

    def crew_class(self, folder=".", code=CREW_CLASS):
        self.write(f"{folder}/crew.py", code)
        self.write(f"{folder}/config/agents.yaml", "clerk: {role: Clerk, goal: g, backstory: b}")
        note = "note: {description: 'note {topic}', expected_output: e, agent: clerk}"
        self.write(f"{folder}/config/tasks.yaml", note)

    def run_ok(self, *args, **more):
        outcome = self.crew("run", *(args or ["--python"]), **more)
        self.assertEqual(outcome.status, 0, outcome)
        return outcome

    def printed(self, code, *options, **more):
        """The lines that a script prints, in a run that succeeds."""
        self.script(code)
        return self.run_ok("--python", *options, **more).stderr.splitlines()

    def failure(self, kind, code, *options, **more):
        """Why a script fails, with this `error`."""
        self.script(code)
        outcome = self.crew("run", "--python", "--json", *options, **more)
        self.assertEqual(outcome.envelope.get("error"), kind, outcome)
        self.assertEqual(outcome.status, 2 if kind in ("config", "usage") else 1)
        return outcome.result

    @property
    def tasks(self):
        return [task_of(request) for request in self.requests]
