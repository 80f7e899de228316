"""Projects with Python of their own, under real CrewAI and under `crew run --python`.

Each is a main.py that leaves its last output in `result`. What its code sees along the way it
writes to a file with note(), so that is compared too. test_crewai.py explains the marks.
"""

import textwrap

import programs
import test_crewai
from test_crewai import REPORT, delegate

LIBRARIES = ["langchain-openai==0.3.35", "mcp==1.28.1", "mcpadapt==0.1.19", "pydantic==2.12.5"]
AS_MAIN = """
import pathlib, runpy, sys
script, libraries = sys.argv[1:]
sys.path += [str(pathlib.Path(script).parent), libraries]
result = runpy.run_path(script, run_name="__main__")["result"]
pathlib.Path("../result").write_text(getattr(result, "raw", result))
"""
HEAD = """
import asyncio, os, sys
from crewai import LLM, Agent, Crew, Process, Task
from pydantic import BaseModel, Field, field_validator

def note(*things):
    with open("notes", "a") as file:
        print(*things, file=file)

def agent(name="ann", **more):
    return Agent(role=f"@{name}", goal="A goal.", backstory="A past.", **more)

def task(name, text="", **more):
    more = {"agent": agent()} | more
    return Task(description=f"#{name}# {text}", expected_output="A result.", **more)

def crew(*tasks, **more):
    return Crew(**{"agents": [t.agent for t in tasks], "tasks": list(tasks)} | more)

class Item(BaseModel):
    id: int
    note: str | None = None

class Report(BaseModel):
    title: str
    items: list[Item]
"""
SERVER = '''
from mcp.server.fastmcp import FastMCP
server = FastMCP("sums", log_level="ERROR")

@server.tool()
def double(n: int) -> str:
    """Doubles."""
    return f"<double{2 * n}>"

@server.tool()
def halve(n: int) -> str:
    """Halves."""
    return f"<half{n // 2}>"

server.run()
'''


class StandIn(test_crewai.Comparison):
    def both(self, code, script=None, files=None, together=()):
        """What the two runs agree on. The Python of ours has no CrewAI."""
        environment = programs.venv("project-libraries", LIBRARIES).parent
        (libraries,) = environment.glob("lib/*/site-packages")
        main = self.root / "project/main.py"
        for name, text in {"main.py": HEAD + textwrap.dedent(code), **(files or {})}.items():
            (main.parent / name).parent.mkdir(parents=True, exist_ok=True)
            (main.parent / name).write_text(text)
        theirs = [self.python, "-c", AS_MAIN, main, libraries]
        ours = [programs.CREW, "run", main, "--json", "--python-path", environment / "bin/python"]
        want = self.observe("crewai", theirs, script or {}, together)
        got = self.observe("crew", ours, script or {}, together)
        self.assertEqual(got, want)
        self.tasks = [request["task"] for request in got["requests"] if "task" in request]
        self.notes = got["files"].get("notes", "").splitlines()
        return got

    def test_a_class_with_its_decorators_and_hooks(self):
        files = {
            "config/agents.yaml": "ann: {role: '@ann «{topic}»', goal: g, backstory: b, "
            "llm: small, tools: [stamp]}\nbob: {role: '@bob', goal: g, backstory: b}",
            "config/tasks.yaml": "middle: {description: '#middle#', expected_output: e, "
            "agent: bob}\nfirst: {description: '#first# «{added}»', expected_output: e, "
            "agent: ann}\nlast: {description: '#last#', expected_output: e, agent: bob, "
            "context: [first], output_file: 'out/{topic}.json'}\n"
            "unused: {description: '#unused#', expected_output: e, agent: bob}",
        }
        code = '''
            from crewai import project, tools
            @project.CrewBase
            class Desk:
                @project.before_kickoff
                def prepare(self, inputs): return inputs | {"added": [1, True]}
                @project.after_kickoff
                def finish(self, output):
                    note([(t.name, t.agent) for t in output.tasks_output], output["title"])
                    return output
                @project.llm
                def small(self): return LLM(model="openai/gpt-4o", temperature=0.25, seed=7)
                @project.tool
                def stamp(self):
                    @tools.tool("Rubber Stamp")
                    def stamp(word: str) -> str:
                        """Stamps."""
                        return f"<stamped_{word}>"
                    return stamp
                @project.agent
                def ann(self): return Agent(config=self.agents_config["ann"])
                @project.agent
                def bob(self): return Agent(config=self.agents_config["bob"], role="@robert")
                @project.task
                def first(self): return Task(config=self.tasks_config["first"])
                @project.task
                def middle(self): return Task(config=self.tasks_config["middle"])
                @project.task
                def last(self):
                    return Task(config=self.tasks_config["last"], output_pydantic=Report)
                @project.crew
                def crew(self): return Crew(agents=self.agents, tasks=self.tasks)
            result = Desk().crew().kickoff(inputs={"topic": "bees"})
            note(repr(result.pydantic), result.to_dict(), result)
        '''
        got = self.both(code, {"first": [("rubber_stamp", {"word": "x"})], "last": [REPORT]}, files)
        self.assertEqual(self.tasks, ["first", "first", "middle", "last"])
        self.assertIn("out/bees.json", got["files"])

    def test_tools_of_every_kind(self):
        code = '''
            from crewai.tools import BaseTool, tool
            from crewai.tools.base_tool import Tool
            from crewai_tools import FileReadTool, MCPServerAdapter
            from langchain_core.tools import tool as langchain_tool
            from mcp import StdioServerParameters

            class Greeting(BaseModel):
                who: str = Field(description="A name.")
                times: int = 2
                @field_validator("who")
                @classmethod
                def lower(cls, who): return who.lower()
            class Greeter(BaseTool):
                name: str = "Say HelloTo"
                description: str = "Greets."
                args_schema: type[BaseModel] = Greeting
                word: str
                said: list = Field(default_factory=list)
                def _run(self, who, times=0):
                    self.said.append(who)
                    return f"<{self.word}_{who}_{times}>"
            @tool
            async def wait(seconds: float = 0) -> dict:
                """Waits."""
                await asyncio.sleep(seconds)
                return {"state": "<waited>"}
            @tool("Fail")
            def fail() -> str:
                """Fails."""
                raise ValueError("<broken>")
            @tool("Decide", result_as_answer=True)
            def decide(word: str) -> str:
                """Decides."""
                return f"<decided_{word}>"
            @langchain_tool
            def shout(word: str) -> str:
                """Shouts."""
                return f"<{word.upper()}>"

            greeter = Greeter(word="hi")
            note(greeter.run(who="Me"), decide.run(word="here"), greeter.name)
            script = os.path.join(os.path.dirname(__file__), "server.py")
            server = StdioServerParameters(command=sys.executable, args=[script])
            with MCPServerAdapter(server, "double") as served:
                note([each.name for each in served], served["double"].run(n=2))
                result = crew(
                    task("own", agent=agent(tools=[greeter, wait, fail])),
                    task("stock", tools=[FileReadTool(file_path="note.txt")]),
                    task("others", tools=[*served, Tool.from_langchain(shout)]),
                    task("final", agent=agent(tools=[greeter]), tools=[decide]),
                ).kickoff()
            note(greeter.said)
        '''
        script = {
            "own": [("say_hello_to", {"who": "You"}), ("wait", {}), ("fail", {})],
            "stock": [{"read_file": {}, "read_a_files_content": {}}],
            "others": [("double", {"n": 21}), ("shout", {"word": "hey"})],
            "final": [("decide", {"word": "so"})],
        }
        got = self.both(code, script, {"server.py": SERVER})
        self.assertEqual(got["result"], "<decided_so>")
        self.assertEqual(got["requests"][-2]["results"], [["<double42>"], ["<HEY>"]])

    def test_a_subclasses_fields_and_the_usual_model(self):
        code = """
            from typing import ClassVar
            from crewai.tools import BaseTool
            from pydantic import PrivateAttr, ValidationError, model_validator

            class Reader(BaseTool):
                name: str = "read"
                description: str = "Reads."
                limit: int
                item: Item | None = Field(None, alias="Item")
                pages: dict = {"read": []}
                shared: ClassVar[list] = []
                _client: str = PrivateAttr()
                @field_validator("limit", mode="before")
                @classmethod
                def tenfold(cls, limit): return limit + "0"
                @model_validator(mode="after")
                def whole(self): note("after"); return self
                def model_post_init(self, _): note("post", hasattr(self, "_client"))
                def _run(self): return f"<read{self.limit + self.item.id}>"
            reader = Reader(limit="5", Item={"id": "1"})
            reader.pages["read"].append(1); reader.shared.append(1)
            note(Reader(limit="1").pages, Reader.shared)
            for given in ({}, {"limit": "many"}):
                try: Reader(**given)
                except ValidationError as error: note(error.errors()[0]["type"])
            result = crew(task("t", tools=[reader])).kickoff()
            os.environ["MODEL"] = "gpt-4o"
            note(agent().llm.model)
        """
        got = self.both(code, {"t": [("read", {})]})
        self.assertEqual(got["requests"][-1]["results"], [["<read51>"]])
        self.assertEqual(self.notes[-3:], ["missing", "int_parsing", "gpt-4o"])

    def test_hooks_on_tool_calls(self):
        code = '''
            from crewai.hooks import after_tool_call, before_tool_call
            from crewai.tools import tool
            from crewai_tools import FileReadTool

            @tool("Say It")
            def say(word: str) -> str:
                """Says."""
                note("ran", word)
                return f"<{word}>"
            reader = FileReadTool()

            @before_tool_call(tools=["Say It"])
            def gate(context):
                if context.tool_input["word"] == "no": return False
                context.tool_input["word"] += "_please"
            @before_tool_call(tools=[reader.name])
            def watch(context):
                note(context.tool_name, context.tool_input["file_path"], context.agent.role)
                return False
            @after_tool_call(agents=["@ann"])
            def louder(context):
                note(context.tool_name, context.task.description)
                return context.tool_result.replace("please", "now")

            result = crew(task("t", agent=agent(tools=[say, reader]))).kickoff()
        '''
        path = {"file_path": "note.txt", "start_line": 1, "line_count": 9}
        read = {"read_file": path, "read_a_files_content": path}
        got = self.both(code, {"t": [("say_it", {"word": "no"}), ("say_it", {"word": "go"}), read]})
        self.assertIn(["<go_now>"], got["requests"][-1]["results"])

    def test_guardrails_callbacks_conditions_and_outputs(self):
        code = """
            from crewai.tasks.conditional_task import ConditionalTask
            def no_drafts(output):
                note("checks", output.raw)
                return (False, "Mend it.") if "draft" in output.raw else (True, output)
            def reword(output): return True, output.raw.replace("first", "reworded")
            def maybe(name, condition):
                return ConditionalTask(
                    description=f"#{name}#", expected_output="e", agent=agent(), condition=condition
                )
            first = task("first", guardrails=[no_drafts, reword], callback=lambda o: note("own", o))
            data = task("data", output_json=Report, output_file="data.json", context=[first])
            work = crew(
                first,
                maybe("skipped", lambda output: "first" in output.raw),
                data,
                maybe("taken", lambda output: output.json_dict["items"]),
                task("model", output_pydantic=Report, context=[]),
                task_callback=lambda output: note("each", output.output_format.value, output),
            )
            result = work.kickoff()
            note(first.output.raw, first.output.summary, data.output.json, data.output.to_dict())
            note(type(result.pydantic) is Report, result.pydantic.items, result.json_dict)
            note([output.raw[:10] for output in result.tasks_output])
            note(result.token_usage.total_tokens, result.token_usage.successful_requests)
        """
        self.both(code, {"first": ["<draft>"], "data": [REPORT], "model": [REPORT]})
        self.assertEqual(self.tasks, ["first", "first", "data", "taken", "model"])

    def test_every_kind_of_kickoff_and_model(self):
        code = """
            from crewai.utilities.llm_utils import create_llm
            from langchain_openai import ChatOpenAI
            rows = [{"n": 1}, {"n": 2}]
            again = crew(task("again", "«{n}»"))
            note(again.kickoff(rows[0]), again.kickoff(inputs=rows[1]))
            note(*crew(task("each", "«{n}»")).kickoff_for_each(rows))
            async def later():
                note(await crew(task("threaded", "«{n}»")).kickoff_async(rows[0]))
                note(await crew(task("native", "«{n}»")).akickoff(rows[1]))
                note(*await crew(task("side", "«{n}»")).kickoff_for_each_async(rows[:1]))
                note((await agent().kickoff_async("#alone_later#")).raw)
            asyncio.run(later())
            note(agent().kickoff("#alone#").raw)
            note(repr(agent().kickoff("#shaped#", response_format=Report).pydantic))
            lone = task("lone")
            note(lone.execute_sync(context="<given>").raw)
            note(LLM(model="gpt-4o", top_p=0.5).call([{"role": "user", "content": "#direct#"}]))
            chained = agent(llm=create_llm(ChatOpenAI(model="gpt-4.1", temperature=0.5)))
            note(crew(task("chained", agent=chained, context=[lone])).kickoff())
            result = crew(
                task("managed", agent=None),
                agents=[agent("bob"), agent("cy")],
                process=Process.hierarchical,
                manager_agent=agent("boss"),
            ).kickoff()
        """
        self.both(code, {"shaped": [REPORT], "managed": [delegate("@cy", "part")]})
        self.assertEqual(self.tasks[-4:], ["chained", "managed", "part", "managed"])

    def test_a_model_of_its_own_later_settings_and_a_guardrail_that_edits(self):
        code = """
            from crewai import BaseLLM
            class Own(BaseLLM):
                def call(self, messages, *_, **__):
                    note("#own#" in messages[-1]["content"])
                    return "<mine>"
            def retitle(output):
                output.pydantic = Report(title="new", items=[])
                return True, output
            tuned = agent(llm="openai/gpt-4o")
            tuned.llm.temperature = 0.75
            result = crew(
                task("own", agent=agent(llm=Own(model="m"))),
                task("next", agent=tuned, output_pydantic=Report, guardrail=retitle),
            ).kickoff()
            note(result.pydantic.title)
        """
        got = self.both(code, {"next": [REPORT]})
        self.assertEqual(got["requests"][0]["context"], ["<mine>"])
        self.assertEqual(self.notes, ["True", "new"])

    def test_older_spellings_and_tasks_side_by_side_or_added_later(self):
        code = """
            from crewai.agent import Agent
            from crewai.crew import Crew
            from crewai.process import Process
            from crewai.task import Task
            os.environ["MODEL"] = "gpt-4-turbo"
            left, right = (task(name, async_execution=True) for name in ("left", "right"))
            def once(output): return output.raw != "<draft>", output.raw
            both = task("both", context=[right, left], guardrail=once, max_retries=1)
            work = crew(left, right, both, process="sequential")
            result = work.kickoff()
            note(left.output, str(result), work.usage_metrics.prompt_tokens)

            first = task("first", callback=lambda _: growing.tasks.append(task("added")))
            growing = crew(first, task("second"))
            result = growing.kickoff({"crewai_trigger_payload": "«a letter»"})
        """
        got = self.both(code, together=("left", "right"))
        both, first, _, added = got["requests"][2:]
        self.assertEqual(both["context"], ["<right>", "<left>"])
        self.assertEqual(first["filled"], ["a letter"])
        self.assertEqual(added["context"], ["<first>", "<second>"])

    def test_flows_with_routers_joins_and_loops(self):
        code = """
            from crewai.flow.flow import Flow, and_, listen, or_, router, start
            class Joins(Flow):
                @start()
                def begin(self, crewai_trigger_payload=None):
                    self.state["seen"] = [self.state["given"], crewai_trigger_payload]
                @listen(begin)
                def one(self): return "one"
                @listen("one")
                async def two(self, value): return value + " two"
                @listen(or_(one, two))
                def either(self, value): self.state["seen"].append(value)
                @listen(and_(either, two))
                def both(self): return sorted(self.state["seen"])
            joins = Joins()
            note(joins.kickoff({"given": "in", "crewai_trigger_payload": "go"}))
            note(sorted(joins.state))

            class State(BaseModel):
                topic: str = ""
                round: int = 0
                drafts: list[str] = []
            class Loop(Flow[State]):
                @start("again")
                def write(self):
                    self.state.round += 1
                    inputs = {"topic": self.state.topic, "round": self.state.round}
                    output = crew(task("write", "«{topic} {round}»")).kickoff(inputs)
                    self.state.drafts.append(output.raw)
                @router(write)
                def judge(self): return "again" if self.state.round < 3 else "good"
                @listen("bad")
                def never(self): note("never")
                @listen("good")
                async def publish(self):
                    last = crew(task("publish", " ".join(self.state.drafts)))
                    return (await last.kickoff_async()).raw
            loop = Loop()
            result = loop.kickoff(inputs={"topic": "bees"})
            note(loop.state.round, loop.state.drafts, len(loop.state.id))
        """
        self.both(code, {"write": ["<a>", "<b>", "<c>"]})
        self.assertEqual(self.tasks, ["write", "write", "write", "publish"])
