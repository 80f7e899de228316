"""The stand-in for the crewai modules, as a project's code uses it."""

import json
import threading
from pathlib import Path

from harness import call, say
from python_project import PythonTest, context_of, echo, task_of

MODEL = """
            from pydantic import BaseModel, validator
            class Pet(BaseModel):
                name: str
                legs: int = 4
                @validator("name")
                def titled(cls, name):
                    assert name.istitle(), "a name has a capital"
                    return name
            import warnings; warnings.simplefilter("ignore")
"""
QUIET = {"PYTHONWARNINGS": "ignore"}


class Crews(PythonTest):
    def setUp(self):
        super().setUp()
        self.serve(echo)

    def test_a_class_wires_its_yaml_to_its_methods_in_their_order(self):
        agents = "clerk: {role: Clerk, goal: g, backstory: b, llm: small, tools: [stamp]}"
        tasks = (
            "late: {description: 'late {x}', expected_output: e, agent: clerk, context: [early]}\n"
            "early: {description: early, expected_output: e, agent: clerk}\n"
            "unused: {description: unused, expected_output: e}\n"
        )
        self.write("config/agents.yaml", agents.encode("utf-16"))
        self.write("other.yaml", tasks)
        lines = self.printed("""
            from crewai.project import *
            from crewai.tools import tool as make_tool
            @CrewBase
            class Desk:
                tasks_config = "other.yaml"
                @llm
                def small(self): return LLM(model="openai/small", temperature=0)
                @tool
                def stamp(self): return make_tool("Rubber Stamp")(lambda: "ok")
                @agent
                def clerk(self): return Agent(config=self.agents_config["clerk"], role="Head")
                @task
                def early(self): return Task(config=self.tasks_config["early"])
                @task
                def middle(self): return Task(description="m", expected_output="e", agent=self.clerk())
                @task
                def late(self): return Task(config=self.tasks_config["late"])
                @before_kickoff
                def prepare(self, inputs): return inputs | {"x": inputs["y"] * 2}
                @after_kickoff
                def wrap_up(self, output):
                    output.raw += "!"
                    return output
                @crew
                def crew(self): return Crew(agents=self.agents, tasks=self.tasks)
            result = Desk().crew().kickoff(inputs={"y": 2})
            print(result, [(t.name, t.agent) for t in result.tasks_output][2])
        """)  # noqa: E501
        self.assertEqual(lines, ["did late 4! ('late', 'Head')"])
        self.assertEqual(self.tasks, ["early", "m", "late 4"])
        last = self.requests[2]
        self.assertEqual((context_of(last), last.tools), ("did early", ["rubber_stamp"]))
        self.assertEqual((last.json["model"], last.json["temperature"]), ("small", 0))

    def test_older_spellings(self):
        lines = self.printed("""
            from crewai_tools import BaseTool, tool
            class ChatOpenAI:
                model_name, temperature, openai_api_base = "old", 0.5, None
            first = task("a", agent=agent(llm=ChatOpenAI()))
            print("Result: " + crew(first, verbose=2).kickoff(), first.output.raw_output)
            print(task("b").execute(context="given"))
        """)
        self.assertEqual(lines, ["Result: did a did a", "did b"])
        self.assertEqual(self.requests[0].json["model"], "old")
        self.assertEqual(context_of(self.requests[1]), "given")

    def test_a_task_of_another_crew_is_context_too(self):
        self.printed("""
            a, b = task("a"), task("b")
            crew(a).kickoff()
            crew(b, task("c", context=[b, a]), task("d", context=None)).kickoff()
        """)
        contexts = [context_of(request) for request in self.requests[2:]]
        self.assertEqual(contexts, ["did b\n\n----------\n\ndid a", ""])

    def test_every_kind_of_kickoff(self):
        lines = self.printed("""
            import asyncio
            one = crew(task("{n}"))
            rows = [{"n": 1}, {"n": 2}]
            print(one.kickoff({"n": 0}), one.tasks[0].description, one.usage_metrics.successful_requests)
            print(*one.kickoff_for_each(rows), one.usage_metrics.successful_requests)
            print(asyncio.run(one.kickoff_async(inputs={"n": 3})))
            print(*asyncio.run(one.kickoff_for_each_async(rows)))
            print(agent().kickoff("{alone}").raw)
        """)  # noqa: E501
        expected = ["did 0 0 1", "did 1 did 2 2", "did 3", "did 1 did 2", "did {alone}"]
        self.assertEqual(lines, expected)

    def test_kickoffs_run_side_by_side(self):
        together = threading.Barrier(5)
        self.serve(lambda request: (together.wait(30), echo(request))[1])
        self.script("""
            import asyncio
            asyncio.run(crew(task("{n}")).kickoff_for_each_async([{"n": n} for n in range(5)]))
        """)
        self.assertEqual(self.run_ok().stdout, "did 4\n")

    def test_conditions_and_callbacks_see_outputs_and_may_change_what_follows(self):
        lines = self.printed("""
            from crewai.tasks.conditional_task import ConditionalTask
            def reword(output):
                output.raw = "changed"
                last.description = "reworded"
            def when(text, test):
                return ConditionalTask(description=text, expected_output="e", agent=agent(), condition=test)
            last = when("c", lambda output: output.raw == "")
            tasks = (task("a", callback=reword), when("b", lambda output: "did" in output.raw), last, when("d", lambda _: False))
            print(crew(*tasks, task_callback=lambda o: print(o.summary), step_callback=lambda s: print(s.output)).kickoff())
        """)  # noqa: E501
        self.assertEqual(lines, ["did a", "a...", "did reworded", "reworded...", "did reworded"])
        self.assertEqual(context_of(self.requests[1]).split()[0], "changed")

    def test_a_function_guardrail_sends_the_answer_back_and_may_replace_it(self):
        self.serve(say("long answer"), say("short"))
        code = """
            def brief(output):
                return (True, output.raw.upper()) if " " not in output.raw else (False, "one word")
            print(crew(task("t", guardrail=brief, guardrail_max_retries=1)).kickoff())
        """
        self.assertEqual(self.printed(code), ["SHORT"])
        self.assertIn("one word", self.requests[1].said("user")[-1])
        self.serve(say("long answer"))
        self.assertIn("fails its guardrail: one word", self.failure("task", code))

    def test_a_manager(self):
        delegation = call("delegate_work_to_coworker", task="sub", context="c", coworker="Clerk")
        self.serve(delegation, say("by the clerk"), say("Done."))
        self.printed("""
            crew(task("t"), process=Process.hierarchical, manager_agent=agent("Boss")).kickoff()
        """)
        self.assertIn("Boss", self.requests[0].said("system")[0])
        self.assertEqual(task_of(self.requests[1]), "sub")


class Outputs(PythonTest):
    def test_they_come_as_the_projects_classes_which_have_their_say(self):
        self.serve(say('{"name": "rex"}'), say('Here: {"name": "Rex"}'))
        code = """
            tasks = task("a", output_json=Pet, output_file="a.json"), task("b", output_pydantic=Pet, output_file="b.json")
            result = crew(*tasks).kickoff()
            print(isinstance(result.pydantic, Pet), result["legs"], result.tasks_output[0].json_dict)
        """  # noqa: E501
        lines = self.printed(MODEL + code, env=QUIET)
        self.assertEqual(lines, ["True 4 {'name': 'Rex', 'legs': 4}"])
        self.assertIn("a name has a capital", self.requests[1].said("user")[-1])
        for name in ("a.json", "b.json"):
            self.assertEqual(json.loads((self.work / name).read_text()), {"name": "Rex", "legs": 4})

    def test_a_model_can_be_called_alone(self):
        self.serve(say("plain"), say("no JSON"), say('```json\n{"name": "Rex"}\n```'))
        code = """
            import json
            said = [("system", "Be brief"), ("user", "Hi"), ("assistant", "Yes?"), ("user", "Go")]
            print(LLM("m").call([{"role": role, "content": text} for role, text in said]))
            pet = LLM("m", response_format=Pet).call("A pet")
            print(json.loads(pet)["name"], pet.legs)
        """
        self.assertEqual(self.printed(MODEL + code, env=QUIET), ["plain", "Rex 4"])
        first = self.requests[0]
        self.assertEqual((first.said("system"), first.said("user")), (["Be brief"], ["Hi", "Go"]))


class Tools(PythonTest):
    def result_of(self, reply, code, **more):
        self.serve(reply, say("Done."))
        self.lines = self.printed(code + 'crew(task("t", tools=[it])).kickoff()', **more)
        return self.requests[-1].said("result")[0]

    def test_a_class_with_fields_and_a_schema(self):
        code = """
            from pydantic import Field, PrivateAttr
            from crewai.tools import BaseTool
            class Feeder(BaseTool):
                name: str = "Feed a Pet"
                description: str = "Feeds it."
                args_schema: type = Pet
                food: str = Field(default="fish", description="What")
                bowls: int = 1
                _log: list = PrivateAttr(default_factory=list)
                def _run(self, name, legs): return {name: (legs, self.food, self.bowls, self._log)}
            it = Feeder(bowls=2)
            """
        result = self.result_of(call("feed_a_pet", name="Rex"), MODEL + code, env=QUIET)
        self.assertEqual(result, "{'Rex': (4, 'fish', 2, [])}")

    def test_a_function_is_described_by_its_signature_and_runs_where_the_crew_was_started(self):
        code = """
            import sqlite3
            from typing import List, Optional
            from crewai.tools import tool
            base = sqlite3.connect(":memory:")
            @tool("Add up")
            def it(numbers: List[int], label: Optional[str] = None):
                "Adds."
                return base.execute("select ?", [sum(numbers)]).fetchone()[0]
            """
        self.assertEqual(self.result_of(call("add_up", numbers=[1, 2]), code), "3")
        offered = self.requests[0].json["tools"][0]["function"]
        self.assertEqual(offered["description"], "Adds.")
        self.assertEqual(offered["parameters"]["required"], ["numbers"])
        self.assertIn("wrong arguments", self.result_of(call("add_up", numbers={"a": 1}), code))

    def test_an_error_goes_to_the_model_and_its_place_to_the_user(self):
        code = "from crewai.tools import tool\n@tool\nasync def it(): return 1 / 0\n"
        self.assertIn("ZeroDivisionError", self.result_of(call("it"), code))
        self.assertIn("async def it()", self.lines[-1])

    def test_but_a_tool_that_could_never_work_ends_the_run(self):
        self.serve(call("it"), say("Made up."))
        code = "from crewai.tools import tool\n@tool\ndef it(): import sprocket\n"
        self.assertIn(
            "sprocket", self.failure("config", code + "crew(task('t', tools=[it])).kickoff()")
        )

    def test_its_result_may_be_the_answer(self):
        self.serve(call("it"))
        code = "from crewai.tools import tool\n@tool(result_as_answer=True)\ndef it(): return 'x'\n"
        self.assertEqual(self.printed(code + "print(crew(task('t', tools=[it])).kickoff())"), ["x"])

    def test_agents_share_its_count_of_uses_and_the_crews_cache(self):
        self.serve(lambda request: say("Done.") if request.said("result") else call("it"))
        code = """
            from crewai.tools import tool
            @tool(max_usage_count={})
            def it(): print("ran")
            crew(*(task(n, agent=agent(n, tools=[it])) for n in "ab"), cache={}).kickoff()
        """
        for limit, cache, runs in ((None, False, 2), (1, False, 1), (None, True, 1)):
            self.assertEqual(self.printed(code.format(limit, cache)), ["ran"] * runs)

    def test_langchains_are_known_by_their_attributes(self):
        code = """
            class Search:
                name, description, args = "look", "Looks.", {"query": {"type": "string"}}
                def invoke(self, arguments): return arguments["query"][::-1]
            it = Search()
            """
        self.assertEqual(self.result_of(call("look", query="abc"), code), "cba")

    def test_stock_tools_take_their_arguments_and_can_be_called_or_extended(self):
        self.write("notes.txt", "inside")
        code = """
            from crewai_tools import FileReadTool
            print(FileReadTool().run(file_path="notes.txt"))
            it = FileReadTool(file_path="notes.txt")
            """
        self.assertEqual(self.result_of(call("read_file"), code), "inside")
        self.assertEqual(self.lines, ["inside"])
        code += """class Loud(FileReadTool):
                name = "loud"
                def _run(self): return super()._run().upper()
            it = Loud("notes.txt")
            """
        self.assertEqual(self.result_of(call("loud"), code), "INSIDE")

    def test_an_mcp_servers_come_through_the_adapter(self):
        server = Path(__file__).with_name("mcp_server.py")
        code = f"""
            import sys, types
            from crewai_tools import MCPServerAdapter
            server = types.SimpleNamespace(command=sys.executable, args=["{server}", "{{}}"])
            with MCPServerAdapter(server) as tools:
                it = tools["echo"]
            """
        self.assertIn("hello", self.result_of(call("echo", text="hello"), code))

    def test_the_adapter_waits_only_as_long_as_it_is_told(self):
        self.serve(echo)
        lines = self.printed(
            """
            from crewai_tools import MCPServerAdapter
            try: MCPServerAdapter({"command": "sleep", "args": ["999"]}, connect_timeout=0.05)
            except Exception as error: print(error)
            crew(task("t")).kickoff()
        """,
            "--tool-timeout",
            999,
        )
        self.assertRegex(lines[0], "MCP server sleep 999: .*timed out")


class Flows(PythonTest):
    IMPORT = "from crewai.flow.flow import Flow, and_, listen, or_, router, start\n"

    def flow(self, code, *options):
        self.serve(echo)
        self.script(" " * 12 + self.IMPORT + code)
        outcome = self.run_ok("--python", *options)
        return outcome.stderr.splitlines(), outcome.stdout

    def test_state_takes_inputs_and_the_last_method_gives_the_result(self):
        code = """
            from pydantic import BaseModel
            class State(BaseModel):
                topic: str = "owls"
                count: int = 1
            class Study(Flow[State]):
                @start()
                def plan(self): return self.state.count + 1
                @listen(plan)
                async def write(self, count):
                    inputs = {"topic": f"{count} {self.state.topic}", "tone": "dry"}
                    return await crew(task("{topic}, {tone}")).kickoff_async(inputs)
                @listen("write")
                def finish(self, output): return {"text": output.raw, "id": len(self.state.id)}
            Study().kickoff(inputs={"count": 2})
        """
        _, result = self.flow(code, "-i", "topic=bats", "-i", "count=4", "-i", "tone=warm")
        self.assertEqual(json.loads(result), {"text": "did 5 bats, warm", "id": 36})

    def test_routers_loops_and_joins(self):
        code = """
            class Loop(Flow):
                @start("again")
                def draft(self): self.state["n"] = self.state.get("n", 0) + 1
                @router(draft)
                def judge(self): return "again" if self.state["n"] < 3 else "good"
                @listen("good")
                def left(self): pass
                @listen("good")
                def right(self): pass
                @listen("never")
                def never(self): print("never")
                @listen(or_(never, left))
                def either(self): print("either")
                @listen(and_(either, right))
                def both(self): print("both", self.state["n"], crew(task("t")).kickoff())
        """
        self.assertEqual(self.flow(code), (["either", "both 3 did t"], "did t\n"))

    def test_a_loop_without_end_is_an_error(self):
        code = """class Loop(Flow):
                @start("again")
                def work(self): pass
                @router(work)
                def judge(self): return "again"
        """
        self.assertIn("work() has run 100 times", self.failure("task", self.IMPORT + code))
