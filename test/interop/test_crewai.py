"""The same projects under real CrewAI and under crew, against one scripted route.

The two word their prompts differently, so the projects' texts carry marks: @role, #task, and
<output>. The route notes the marks in each request, and the two runs must agree on those, on the
model, the tools offered, the files written and the result.
"""

import json
import os
import re
import subprocess
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import programs

EXPORTER = programs.ROOT / "contrib/export_crew.py"
OUR_TOOL_NAMES = {
    "read_a_files_content": "read_file",
    "file_writer_tool": "write_file",
    "list_files_in_directory": "list_directory",
}
KICKOFF = """
import json, runpy, sys
from pathlib import Path
project, inputs = Path(sys.argv[1]), json.loads(sys.argv[2])
if (project / "crew.jsonc").exists():
    from crewai.project.crew_loader import load_crew
    crew, defaults = load_crew(project / "crew.jsonc")
    inputs = defaults | inputs
else:
    sys.path.insert(0, str(project))
    import crew as module
    crew = module.Project().crew() if hasattr(module, "Project") else module.crew
Path("../result").write_text(crew.kickoff(inputs=inputs).raw)
"""


class Route(ThreadingHTTPServer):
    """Answers task T with "<T>", after the steps in script[T]: texts, or (tool, arguments)."""

    def __init__(self, script, together):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.together, self.seen = script, together, []
        self.barrier = threading.Barrier(len(together) or 1, timeout=20)

    def answer(self, request):
        messages = request["messages"]
        asked = "\n".join(m["content"] for m in messages if m["role"] in ("system", "user"))
        if "!rule" in asked:
            self.seen.append({"judged": re.findall(r"<[\w ]+>", asked)[-1]})
            return json.dumps({"valid": "<draft>" not in asked, "feedback": "Mend it."})
        task = re.search(r"#(\w+)#", asked)[1]
        tools = {tool["function"]["name"]: tool["function"] for tool in request.get("tools", [])}
        if request.get("tool_choice") == "none":
            tools = {}
        results = [m["content"] for m in messages if m["role"] == "tool"]
        step = sum(note.get("task") == task for note in self.seen)
        self.seen.append(
            {
                "task": task,
                "agent": re.findall(r"@\w+", messages[0]["content"])[:1],
                "filled": re.findall(r"«(.*?)»", asked),
                "context": [mark for mark in re.findall(r"<\w+>", asked) if mark != "<draft>"],
                "tools": sorted(OUR_TOOL_NAMES.get(name, name) for name in tools),
                "coworkers": sorted(set(re.findall(r"@\w+", json.dumps(tools)))),
                "results": [re.findall(r"<\w+>", result) for result in results],
                "model": request["model"],
                "settings": [request.get(key) for key in ("temperature", "top_p", "seed")],
            }
        )
        if task in self.together:
            self.barrier.wait()
        steps = self.script.get(task, [])
        reply = steps[step] if step < len(steps) else f"<{task}>"
        if isinstance(reply, dict):  # Where the two name a tool differently.
            reply = next(call for call in reply.items() if call[0] in tools)
        return reply


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        reply = self.server.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        message, reason = {"role": "assistant", "content": reply}, "stop"
        if not isinstance(reply, str):
            function = {"name": reply[0], "arguments": json.dumps(reply[1])}
            call = {"id": f"call_{len(self.server.seen)}", "type": "function", "function": function}
            message, reason = message | {"content": None, "tool_calls": [call]}, "tool_calls"
        usage = {"prompt_tokens": 2, "completion_tokens": 1, "total_tokens": 3}
        choice = {"index": 0, "message": message, "finish_reason": reason}
        body = json.dumps({"id": "1", "model": "m", "choices": [choice], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def agent(name, **keys):
    return {"role": f"@{name}", "goal": "A goal.", "backstory": "A past."} | keys


def task(name, who=None, **keys):
    settings = {"name": name, "description": f"#{name}#", "expected_output": "A result."}
    return settings | ({"agent": who} if who else {}) | keys


def jsonc(agents, tasks, **keys):
    members = [name for name in agents if name != keys.get("manager_agent")]
    files = {f"agents/{name}.jsonc": json.dumps(agent(name) | own) for name, own in agents.items()}
    return files | {
        "crew.jsonc": "// A crew.\n" + json.dumps({"agents": members, "tasks": tasks} | keys)
    }


def crew_class(agents, tasks, head="", crew=""):
    """A crew.py as CrewAI's template has it. `agents` and `tasks` give each one's arguments."""
    text = "from crewai import Agent, Crew, Process, Task\n"
    text += "from crewai.project import CrewBase, agent, crew, task\n"
    text += f"{head}\n@CrewBase\nclass Project:\n"
    for kind, entries in ("agent", agents), ("task", tasks):
        for name, more in entries.items():
            text += f"    @{kind}\n    def {name}(self):\n"
            text += f"        return {kind.title()}(config=self.{kind}s_config['{name}'], {more})\n"
    text += "    @crew\n    def crew(self):\n"
    return text + f"        return Crew(agents=self.agents, tasks=self.tasks, {crew})\n"


def delegate(to, name):
    return "delegate_work_to_coworker", {"task": f"#{name}#", "context": "<given>", "coworker": to}


YAML = {
    "config/agents.yaml": """\
ann: &ann
  role: >
    @ann «{topic}»
  goal: A goal.
  backstory: >-
    A «folded
    past».
bob:
  <<: *ann
  role: "@bob"
  stray: ignored
""",
    "config/tasks.yaml": """\
one:
  description: "#one# «{topic}»"
  expected_output: A result.
  agent: ann
two:
  description: |
    #two#
  expected_output: A result.
  agent: bob
  context: [one]
  output_file: out/{topic}.md
""",
}
PYTHON_HEAD = '''
from crewai.tools import BaseTool, tool
from pydantic import BaseModel

@tool("Add Numbers")
def add(a: int, b: int = 1) -> str:
    """Adds."""
    print("noise")
    return f"<sum{a + b}>"

class Greeter(BaseTool):
    name: str = "Greeter"
    description: str = "Greets."
    word: str
    def _run(self, who: str) -> str:
        return f"<{self.word}_{who}>"

class Item(BaseModel):
    id: int
    note: str | None = None

class Report(BaseModel):
    title: str
    items: list[Item]
'''
REPORT = json.dumps({"title": "é", "items": [{"id": 1, "note": None}]})


class Comparison(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.python = programs.crewai() / "python"
        self.env = programs.QUIET | {
            "PATH": os.environ["PATH"],
            "HOME": str(self.root),
            "OPENAI_API_KEY": "sk-only-for-this-test",
            "MODEL": "openai/gpt-4o-mini",
        }

    def execute(self, command, folder, **env):
        done = subprocess.run(
            command,
            cwd=folder,
            env=self.env | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def observe(self, side, command, script, together):
        work = self.root / side / "work"
        work.mkdir(parents=True)
        (work / "note.txt").write_text("<note>")
        with Route(script, together) as route:
            threading.Thread(target=route.serve_forever).start()
            try:
                url = f"http://127.0.0.1:{route.server_port}/v1"
                printed = self.execute(
                    command,
                    work,
                    OPENAI_BASE_URL=url,
                    DEEPSEEK_BASE_URL=url,
                    DEEPSEEK_API_KEY="sk-another-one",
                )
            finally:
                route.shutdown()
        places = [i for i, note in enumerate(route.seen) if note.get("task") in together]
        for i, note in zip(places, sorted((route.seen[i] for i in places), key=str), strict=True):
            route.seen[i] = note
        files = {str(p.relative_to(work)): p.read_text() for p in work.rglob("*") if p.is_file()}
        result = (
            json.loads(printed)["result"] if side == "crew" else (work / "../result").read_text()
        )
        if result.startswith("{"):
            result = json.loads(result)
        return {"requests": route.seen, "files": files, "result": result}

    def agree(self, files, inputs=None, script=None, together=(), export=False):
        project = ours = self.root / "project"
        for name, text in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)
        if export:
            ours = self.root / "exported"
            self.notes = self.execute([self.python, EXPORTER, project, ours], self.root)
            for file in filter(Path.is_file, ours.rglob("*")):
                self.assertNotIn("sk-only-for-this-test", file.read_text())
        given = json.dumps(inputs or {})
        want = self.observe(
            "crewai", [self.python, "-c", KICKOFF, project, given], script or {}, together
        )
        got = self.observe(
            "crew",
            [programs.CREW, "run", ours, "--json", "--inputs", given],
            script or {},
            together,
        )
        if export:  # CrewAI indents the file of an output_json, but not of an output_pydantic.
            for name, text in want["files"].items():
                if text.startswith("{"):
                    want["files"][name] = json.dumps(json.loads(text), indent=2, ensure_ascii=False)
        self.assertEqual(got, want)
        return got

    def column(self, seen, name):
        return [request.get(name) for request in seen["requests"]]


class Declared(Comparison):
    def test_classic_yaml_with_a_stock_crew_py(self):
        python = crew_class(
            {"ann": "verbose=False", "bob": ""}, {"one": "output_file='one.md'", "two": ""}
        )
        seen = self.agree(YAML | {"crew.py": python}, {"topic": "tea"})
        self.assertEqual(seen["files"].keys(), {"note.txt", "one.md", "out/tea.md"})

    def test_context_by_default_by_list_and_none(self):
        tasks = [
            task("a", "ann"),
            task("b", "bob"),
            task("c", "ann"),
            task("d", "bob", context=["c", "a"]),
            task("e", "ann", context=[]),
        ]
        seen = self.agree(jsonc({"ann": {}, "bob": {}}, tasks))
        self.assertEqual(
            self.column(seen, "context"), [[], ["<a>"], ["<a>", "<b>"], ["<c>", "<a>"], []]
        )

    def test_inputs_and_their_defaults(self):
        text = '#a# «{s}» «{n}» «{list}» «{{s}}» «{"k": 1} { s }» «{kept}»'
        files = jsonc(
            {"ann": {"goal": "«{s}»"}},
            [task("a", "ann", description=text)],
            inputs={"s": "old", "kept": True},
        )
        seen = self.agree(files, {"s": "new", "n": 2.5, "list": ["it's", {"q": None}]})
        self.assertIn("""["it's", {'q': None}]""", seen["requests"][0]["filled"])

    def test_async_tasks_run_together(self):
        tasks = [
            task("a", "ann"),
            task("b", "ann", async_execution=True),
            task("c", "bob", async_execution=True, context=["a"]),
            task("d", "ann"),
            task("e", "bob"),
        ]
        seen = self.agree(jsonc({"ann": {}, "bob": {}}, tasks), together=("b", "c"))
        self.assertEqual(seen["result"], "<e>")

    def test_each_agent_has_its_own_model(self):
        tuned = {"model": "openai/gpt-4o", "temperature": 0.25, "top_p": 0.5, "seed": 7}
        agents = {"ann": {"llm": "deepseek/deepseek-chat"}, "bob": {"llm": tuned}, "cy": {}}
        seen = self.agree(jsonc(agents, [task(name, name) for name in agents]))
        self.assertEqual(self.column(seen, "model"), ["deepseek-chat", "gpt-4o", "gpt-4o-mini"])

    def test_file_tools_and_a_task_that_replaces_them(self):
        read = {
            "read_a_files_content": {"file_path": "note.txt"},
            "read_file": {"path": "note.txt"},
        }
        write = {
            "file_writer_tool": {"filename": "new.txt", "content": "text"},
            "write_file": {"path": "new.txt", "content": "text"},
        }
        agents = {"ann": {"tools": ["FileReadTool", "DirectoryReadTool"]}}
        files = jsonc(agents, [task("a", "ann"), task("b", "ann", tools=["FileWriterTool"])])
        seen = self.agree(files, script={"a": [read], "b": [write]})
        self.assertEqual(seen["requests"][1]["results"], [["<note>"]])
        self.assertEqual(seen["files"]["new.txt"], "text")

    def test_max_iter_ends_with_a_request_without_tools(self):
        read = {
            "read_a_files_content": {"file_path": "note.txt"},
            "read_file": {"path": "note.txt"},
        }
        files = jsonc(
            {"ann": {"tools": ["FileReadTool"], "settings": {"max_iter": 2}}}, [task("a", "ann")]
        )
        seen = self.agree(files, script={"a": [read, read]})
        self.assertEqual(self.column(seen, "tools"), [["read_file"], ["read_file"], []])

    def test_a_guardrail_sends_an_answer_back(self):
        files = jsonc(
            {"ann": {}},
            [task("a", "ann", guardrail="!rule", output_file="a.txt"), task("b", "ann")],
        )
        seen = self.agree(files, script={"a": ["<draft>"]})
        self.assertEqual(self.column(seen, "judged"), [None, "<draft>", None, "<a>", None])

    def test_an_inline_schema(self):
        schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
        files = jsonc({"ann": {}}, [task("a", "ann", output_json=schema, output_file="a.json")])
        seen = self.agree(files, script={"a": ['{"n": 3}']})
        self.assertEqual(seen["files"]["a.json"], '{\n  "n": 3\n}')


class Delegating(Comparison):
    def test_an_agent_delegates_and_asks(self):
        ask = "ask_question_to_coworker", {"question": "#q#", "context": "", "coworker": '"@CY" '}
        files = jsonc({"ann": {"allow_delegation": True}, "bob": {}, "cy": {}}, [task("a", "ann")])
        seen = self.agree(files, script={"a": [delegate("@bob", "part"), ask]})
        self.assertEqual(seen["requests"][-1]["results"], [["<part>"], ["<q>"]])

    def test_a_stock_manager(self):
        agents = {"ann": {"tools": ["FileReadTool"]}, "bob": {}}
        files = jsonc(
            agents,
            [task("a"), task("b", "ann")],
            process="hierarchical",
            manager_llm="openai/gpt-4o",
        )
        seen = self.agree(
            files, script={"a": [delegate("@bob", "x")], "b": [delegate("@ann", "y")]}
        )
        self.assertEqual(self.column(seen, "coworkers")[::3], [["@ann", "@bob"], ["@ann"]])

    def test_a_manager_of_ones_own(self):
        files = jsonc(
            {"boss": {}, "ann": {}}, [task("a")], process="hierarchical", manager_agent="boss"
        )
        seen = self.agree(files, script={"a": [delegate("@ann", "x")]})
        self.assertEqual(self.column(seen, "agent"), [["@boss"], ["@ann"], ["@boss"]])


class Exported(Comparison):
    def test_custom_tools(self):
        python = crew_class(
            {"ann": "tools=[add, Greeter(word='hi')]", "bob": ""},
            {"one": "", "two": ""},
            PYTHON_HEAD,
        )
        calls = [("add_numbers", {"a": 2, "b": 3}), ("greeter", {"who": "you"})]
        seen = self.agree(YAML | {"crew.py": python}, {"topic": "tea"}, {"one": calls}, export=True)
        self.assertEqual(seen["requests"][2]["results"], [["<sum5>"], ["<hi_you>"]])
        self.assertIn("tools/greeter.json still needs Python", self.notes)

    def test_a_pydantic_output_and_wiring_in_python(self):
        tasks = {"one": "agent=self.bob()", "two": "output_pydantic=Report"}
        python = crew_class({"ann": "", "bob": "llm='openai/gpt-4o'"}, tasks, PYTHON_HEAD)
        seen = self.agree(
            YAML | {"crew.py": python}, {"topic": "tea"}, {"two": [REPORT]}, export=True
        )
        self.assertEqual(seen["result"], json.loads(REPORT))

    def test_plain_python_with_a_manager(self):
        python = """
from crewai import LLM, Agent, Crew, Process, Task
from crewai_tools import FileReadTool
def agent(role, **keys):
    return Agent(role=role, goal="A goal.", backstory="A past.", **keys)
llm = LLM("openai/gpt-4o", temperature=0, api_key="sk-only-for-this-test")
ann = agent("@ann", tools=[FileReadTool()], llm=llm)
a = Task(description="#a#", expected_output="A result.")
b = Task(description="#b#", expected_output="A result.", context=[])
team, boss = [ann, agent("@bob")], agent("@boss")
crew = Crew(agents=team, tasks=[a, b], process=Process.hierarchical, manager_agent=boss)
"""
        seen = self.agree({"crew.py": python}, script={"a": [delegate("@ann", "x")]}, export=True)
        self.assertEqual(seen["requests"][1]["tools"], ["read_file"])
        self.assertNotIn("needs Python", self.notes)

    def test_a_script_is_stopped_at_its_kickoff_and_gives_away_no_key(self):
        (self.root / "script.py").write_text("""
from crewai import LLM, Agent, Crew, Task
from crewai.mcp import MCPServerStdio
llm = LLM("openai/m", base_url="http://me:hunter2-hunter2@127.0.0.1:9/v1", api_key="sk-in-the-code")
server = MCPServerStdio(command="true", args=["sk-in-the-code"], env={"A_TOKEN": "tok-in-the-code"})
def main():
    ann = Agent(role="r", goal="g", backstory="b", llm=llm, mcps=[server])
    task = Task(description="{topic}", expected_output="e", agent=ann, callback=print)
    Crew(agents=[ann], tasks=[task]).kickoff(inputs={"topic": "tea"})
    open("kicked-off", "w")
if __name__ == "__main__":
    main()
""")
        notes = self.execute([self.python, EXPORTER, "script.py", "out"], self.root)
        written = "".join(file.read_text() for file in (self.root / "out").rglob("*.jsonc"))
        self.assertNotRegex(written + notes, "in-the-code|hunter2")
        self.assertIn('"topic": "tea"', written)
        self.assertIn("does not support callback", notes)
        self.assertFalse((self.root / "kicked-off").exists())
        self.execute([programs.CREW, "check", "out"], self.root)
