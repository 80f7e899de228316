"""Without --python: what a project's Python does is refused or warned of, and `crew check` says
which case the project is. Also agent.yaml, pyproject.toml and CrewAI's newer keys."""

import json

from harness import say
from test_project import AGENT, CREW_PY, ProjectTest, task

ALONE = "Verdict: runs alone."
EXPORT = "Verdict: runs alone once exported (crew new OUT --from "
PYTHON = "Verdict: needs Python (--python)."
START = "import os\nfrom pkg.crew import Sample\n"
KICKOFF = "Sample().crew().kickoff(inputs={'topic': 'x'})"
TEMPLATE = f"""{START}
def run():
    os.makedirs("output", exist_ok=True)
    os.environ["OTEL_SDK_DISABLED"] = "true"
    try:
        result = {KICKOFF}
        print(result.raw.strip())
    except Exception as e:
        raise RuntimeError(f"for {{e}}")

def run_with_trigger():
    {KICKOFF}

if __name__ == "__main__":
    run()
"""
SCRIPT = """\
from crewai import Agent, Crew, Task
agent = Agent(role="r", goal="g", backstory="b")
Crew(agents=[agent], tasks=[Task(description="d", agent=agent)]).kickoff()
"""
OWN_TOOL = "from crewai.tools import BaseTool\nclass Search(BaseTool):\n    pass\n"


class VerdictTest(ProjectTest):
    def verdict(self, status, start, words, *args):
        outcome = self.crew("check", *args)
        self.assertEqual(outcome.status, status, outcome)
        last = outcome.stdout.splitlines()[-1]
        self.assertTrue(last.startswith(start), outcome)
        self.assertIn(words, last)
        if start != ALONE:
            self.assertIn("--python", outcome.stderr)
        return outcome


class BesideYaml(VerdictTest):
    def setUp(self):
        super().setUp()
        self.classic("src/pkg/config")
        self.write("src/pkg/crew.py", CREW_PY)

    def main(self, text):
        self.write("src/pkg/main.py", text)

    def test_a_main_that_only_kicks_off_and_a_tool_that_nothing_imports(self):
        self.main(TEMPLATE)
        self.write("src/pkg/tools/custom_tool.py", OWN_TOOL)
        self.write("src/pkg/other.py", SCRIPT)
        self.assertEqual(self.verdict(0, ALONE, "").stderr, "")
        self.assertIn("or use --python", self.crew("run").stderr)

    def test_what_a_main_may_do(self):
        for status, case, words, code in [
            (2, PYTHON, "kickoff_for_each", "Sample().crew().kickoff_for_each([])"),
            (2, PYTHON, "has a Flow", "class F(Flow[State]):\n  pass"),
            (2, EXPORT, "sets MODEL", "os.environ['MODEL'] = 'm'"),
            (2, EXPORT, "its own Task", "import crewai\nextra = crewai.Task()"),
            (0, EXPORT, "sets MODEL", "os.environ.setdefault('MODEL', name)"),
            (0, EXPORT, "changes the environment", "os.environ.update(settings)"),
            (0, EXPORT, "variables from prod.env", "load_dotenv('prod.env')"),
            (0, EXPORT, "changes tasks", "c = Sample().crew()\nc.tasks = c.tasks[:1]"),
            (0, EXPORT, "changes tasks_config", "Sample.tasks_config = 'other.yaml'"),
            (0, EXPORT, "its own current_year", "inputs = {'current_year': '1999'}"),
            (0, PYTHON, "more than once", f"{KICKOFF}\n{KICKOFF}"),
            (0, PYTHON, "more than once", f"def one():\n  {KICKOFF}\nwhile True:\n  one()"),
            (0, PYTHON, "more than once", f"all = [{KICKOFF} for _ in 'ab']"),
            (0, PYTHON, "with open", f"def keep(r):\n  open('f', 'w')\nr = {KICKOFF}\nkeep(r)"),
            (0, PYTHON, "with send", f"send({KICKOFF})"),
            (0, PYTHON, "with subprocess", f"def run():\n  {KICKOFF}\n  subprocess.run(['lp'])"),
            (0, PYTHON, "decides when", f"@app.get('/')\ndef page():\n  return {KICKOFF}"),
            (0, PYTHON, "runs the model's code", "tool = CodeInterpreterTool()\nSample.tasks = []"),
            (0, PYTHON, "has a hook", "@before_llm_call\ndef hook(context):\n  pass"),
            (0, ALONE, "", f"for line in notes():\n  show(line)\n{KICKOFF}"),
            (0, ALONE, "", f"def loop():\n  loop()\nloop()\nprint(os.environ['MODEL'], {KICKOFF})"),
        ]:
            with self.subTest(code):
                self.main(START + code)
                self.verdict(status, case, words)

    def test_a_class_with_a_kickoff_of_its_own(self):
        self.main(f"{START}def run():\n  Sample().kickoff()")
        once = "self.crew().kickoff()"
        for case, words, body in [
            (ALONE, "", [f"return {once}"]),
            (PYTHON, "more than once", [once, once]),
            (PYTHON, "with publish", [once, "publish()"]),
        ]:
            with self.subTest(body):
                method = "\n        ".join(["    def kickoff(self):", *body])
                self.write("src/pkg/crew.py", CREW_PY + method)
                self.verdict(0, case, words)

    def test_imports_are_followed(self):
        setting = "import os\nos.environ['OPENAI_BASE_URL'] = 'http://user:hush@host'"
        self.write("src/pkg/deep/settings.py", setting)
        for line in (
            "import sys, pkg.deep.settings as s",
            "from pkg.deep import (other, settings)",
            "from .deep.settings import *",
            "from installed_as.deep.settings import x",
        ):
            with self.subTest(line):
                self.main(line)
                outcome = self.verdict(2, EXPORT, "settings.py:2:4: Python sets OPENAI_BASE_URL")
                self.assertNotIn("hush", outcome.stderr)
        self.assertEqual((self.crew("run", "-i", "topic=x").status, self.requests), (2, []))
        self.assertEqual(self.crew("run", "-i", "topic=x", "--ignore-python").status, 0)

    def test_more_imports_than_are_followed(self):
        for number in range(201):
            self.write(f"src/pkg/m{number}.py", f"import m{number + 1}")
        for text in "import m0", "import os\n" * 10001:
            self.main(text)
            self.verdict(0, PYTHON, "more imports than are read")

    def test_the_entry_is_what_pyproject_names(self):
        self.main(TEMPLATE)
        self.write("src/pkg/cli.py", f"{START}def go():\n  {KICKOFF}\n  upload()")
        self.write("pyproject.toml", '[project.scripts]\nrun_crew = "pkg.cli:go"\n')
        self.verdict(0, PYTHON, "cli.py:5:3: Python goes on after the crew, with upload")

    def test_what_the_crew_s_class_may_do(self):
        self.write("src/pkg/own.py", OWN_TOOL)
        self.write("src/pkg/prod/tasks.yaml", "")
        tools = "verbose=True", "tools=[Search()]"
        for status, case, words, start, (old, new) in [
            (2, EXPORT, "sets tools", "from crewai_tools import SerperDevTool as Search", tools),
            (2, PYTHON, "own.py:2:14: Python defines a tool", "from .own import Search", tools),
            (2, PYTHON, "from input()", "limit = int(input())", tools),
            (2, PYTHON, "takes tools from a.tools", "from a.tools import Search", tools),
            (2, PYTHON, "function as guardrail", "", ("output_file='report.md'", "guardrail=f1")),
            (2, EXPORT, "sets tasks_config", "", ("config/tasks", "prod/tasks")),
            (2, EXPORT, "sets tasks_config", "", ('tasks.yaml"', 'tasks.yaml" if x else y')),
            (0, PYTHON, "callback is not called", "", ("output_file='report.md'", "callback=f")),
            (0, ALONE, "", "", ("config/tasks", "./config/tasks")),
        ]:
            with self.subTest(new):
                self.write("src/pkg/crew.py", f"{start}\n{CREW_PY.replace(old, new)}")
                self.verdict(status, case, words)

    def test_keywords_that_we_do_not_act_on(self):
        for status, words, keyword in [
            (0, "unknown keyword 'next_year'", "next_year=1"),
            (0, "give the agent run_shell", "allow_code_execution=True"),
            (2, "tools_requiring_approval is not supported", "tools_requiring_approval=['x']"),
        ]:
            self.write("src/pkg/crew.py", CREW_PY.replace("verbose=True", keyword))
            outcome = self.crew("check")
            self.assertEqual(outcome.status, status)
            self.assertIn(words, outcome.stderr)

    def test_a_script_that_reads_the_yaml_itself(self):
        (self.work / "src/pkg/crew.py").unlink()
        self.write("app.py", SCRIPT)
        self.verdict(2, EXPORT, "app.py:2:9: Python makes its own Agent")


class OnlyPython(VerdictTest):
    def test_a_folder_and_a_script(self):
        self.write("p/main.py", "print('hello')")
        self.refused("no crew here", "p")
        self.write("p/trip.py", "open('ran', 'w')\n" + SCRIPT)
        for source in "p", "p/trip.py", "p/trip.py:crew":
            self.verdict(2, f"{EXPORT}{source})", "trip.py:4:1: the crew is written in", source)
        self.assertIn("--python", self.crew("run", "p").stderr)
        self.assertFalse((self.work / "ran").exists())
        self.refused("p/none.py: there is no such file", "p/none.py")

    def test_code_that_must_run(self):
        self.write("src/pkg/own.py", OWN_TOOL)
        for words, code in {
            "defines a tool": "import pkg.own\n" + SCRIPT,
            "has a Flow": "from crewai.flow import Flow\nclass F(Flow):\n  pass",
            "from input": "topic = input().lower()\n" + SCRIPT,
            "lacks: FarTool": "from elsewhere import FarTool\nFarTool()\n" + SCRIPT,
            "network, with requests": "import requests\nnews = requests.get(url)\n" + SCRIPT,
            "network, with lmstudio": "import lmstudio as models\n" + SCRIPT,
            "beside the crew, with call": "plan = llm.call('Hi')\n" + SCRIPT,
            "reads stdin": "text = sys.stdin.read()\n" + SCRIPT,
            "lacks: NoSuchTool": "from crewai_tools import NoSuchTool\nNoSuchTool()\n" + SCRIPT,
            "makes no Crew": "from crewai import LLM\nLLM('m').call('Hi')",
        }.items():
            with self.subTest(words):
                self.write("src/pkg/main.py", code)
                self.verdict(2, PYTHON, words)

    def test_code_that_an_export_can_do_without(self):
        for code in (
            f"import requests\nfrom urllib.parse import quote\n{SCRIPT}",
            f"from crewai_tools import FileReadTool\nFileReadTool()\n{SCRIPT}",
            f"{SCRIPT}print(dedent('Done.'))",
        ):
            with self.subTest(code):
                self.write("main.py", code)
                self.verdict(2, EXPORT, "the crew is written in Python")

    def test_the_verdict_on_an_answer_to_input_is_that_of_the_export(self):
        for number, (case, code) in enumerate(
            [
                (EXPORT, "topic = input('What? ')"),
                (EXPORT, "topic = input('What? ').strip() or 'tea'"),
                (PYTHON, "topic = input('What? ').strip().title()"),
                (PYTHON, "topic = int(input('How many? '))"),
                (PYTHON, "n = input()\ntopic = float(n)"),
                (PYTHON, "topic = input()\nif topic == 'quit':\n  exit()"),
                (PYTHON, "topic = input()\nif topic not in ('tea', 'milk'):\n  exit()"),
            ]
        ):
            with self.subTest(code):
                crew = SCRIPT.replace('"d"', 'f"On {topic}", expected_output="e"')
                self.write("p/main.py", f"{code}\n{crew}")
                self.verdict(2, case, "from input()" if case == PYTHON else "", "p")
                export = self.crew("new", f"out{number}", "--from", "p")
                self.assertEqual("It needs no Python" in export.stdout, case == EXPORT, export)
                self.assertEqual("works on an answer" in export.stderr, case == PYTHON, export)

    def test_a_script_deep_in_a_package_imports_by_the_package_s_name(self):
        self.write("firm/parts/own.py", OWN_TOOL)
        self.write("firm/teams/sales/go.py", "from firm.parts.own import Search\n" + SCRIPT)
        self.verdict(2, PYTHON, "own.py:2:14: Python defines a tool", "firm/teams/sales/go.py")

    def test_json_that_names_python(self):
        self.write("tools/x.py", OWN_TOOL)
        for name in "custom:x", "my.module:Search":
            self.jsonc(agent={"tools": [name]})
            self.verdict(2, PYTHON, "ann.jsonc")


class Definitions(VerdictTest):
    def test_pyproject_names_the_crew_s_file(self):
        self.write("team/agents/ann.json", AGENT)
        self.write("team/other.jsonc", {"agents": ["ann"], "tasks": [task("chosen")]})
        self.jsonc()
        decoy = '[project]\nreadme = """\n[tool.crewai]\ndefinition = "x"\n"""\n'
        for text in (
            f"{decoy}[tool.crewai] # Ours.\ntype = 'crew'\ndefinition = \"team/other.jsonc\"\n",
            '[tool]\ncrewai = { type = "crew", "definition" = "team/other.jsonc" }',
            'tool.crewai.type = "crew"\r\ntool.crewai.definition = "team/other.jsonc"\r\n',
        ):
            self.write("pyproject.toml", text)
            self.assertIn("1. chosen", self.verdict(0, ALONE, "").stdout)

    def test_a_definition_that_cannot_be_followed(self):
        self.jsonc()
        for words, kind, definition in [
            ("inside the project", "crew", "../crew.jsonc"),
            ("gone.jsonc", "crew", "gone.jsonc"),
            ("flow that is defined in YAML", "flow", "flow.yaml"),
            ("the type crew or agent", "tool", "crew.jsonc"),
            ("--python", "agent", "agent.py"),
        ]:
            self.write("pyproject.toml", f"[tool.crewai]\ntype='{kind}'\ndefinition='{definition}'")
            self.refused(words)

    def test_a_lone_agent_in_yaml_may_have_its_task_s_settings(self):
        self.write("agent.yaml", "{role: r, goal: g, backstory: b, guardrail_max_retries: 1}")
        outcome = self.crew("run", "-i", "message=Hi")
        self.assertEqual((outcome.stdout, outcome.stderr), ("Done.\n", ""))

    def test_a_lone_agent_is_given_the_message_as_it_is(self):
        self.write("agent.yaml", "role: r\ngoal: Fill {forms}\nbackstory: b\nconversational: true")
        talk = [{"role": "user", "content": "One"}, {"role": "assistant", "content": "Two"}]
        for arguments, expected in [
            (["-i", "message=Hi"], "Hi"),
            (["-i", "messages=Hi"], "Hi"),
            (["--inputs", json.dumps({"messages": talk[:1]})], "One"),
            (["--inputs", json.dumps({"messages": talk})], "user: One\n\nassistant: Two"),
        ]:
            outcome = self.crew("run", *arguments)
            self.assertEqual((outcome.stdout, outcome.stderr), ("Done.\n", ""))
            self.assertEqual(self.requests[-1].said("user"), [expected])
        self.assertIn("Fill {forms}", self.requests[-1].text)
        session = self.turn("--crew", ".", message="First")["session_id"]
        self.turn("--crew", ".", session=session, message="Second")
        self.assertEqual(self.requests[-1].said("user"), ["First", "Second"])

    def test_a_lone_agent_keeps_its_guardrail(self):
        self.write("pyproject.toml", '[tool.crewai]\ntype = "agent"\ndefinition = "me.json"')
        self.write("me.json", AGENT | {"guardrail": "Be brief.", "guardrail_max_retries": 0})
        self.serve(say("Long."), say('{"valid": false, "feedback": "Too long"}'))
        outcome = self.crew("run", "-i", "message=Hi")
        self.assertEqual(outcome.status, 1)
        self.assertNotIn("warning", outcome.stderr)
        self.assertIn("Too long", outcome.stderr)

    def test_newer_keys(self):
        self.jsonc(agent={"use_better_compaction": True, "conversational": True, "state": {}})
        self.assertEqual(self.checked().stderr, "")
        self.jsonc([task(artifact={"title": "t"})], {"state": {"n": 1}}, artifacts=True)
        warnings = self.checked().stderr.splitlines()
        self.assertEqual([line.split()[3] for line in warnings], ["artifacts", "state", "artifact"])
        self.jsonc(agent={"$place": "x"})
        self.refused("unknown key '$place'")
