"""What the authors of CrewAI projects do beyond the usual, and expect to work."""

import json

from harness import MODEL, call, say
from python_project import CREW_CLASS, PythonTest, context_of, echo


class Echoing(PythonTest):
    def setUp(self):
        super().setUp()
        self.serve(echo)


class Starting(Echoing):
    FUNCTION = """
        def run(topic, tone="dry"): crew(task(f"{tone} {topic}")).kickoff()
    """

    def test_an_entrys_parameters_are_inputs(self):
        self.assertEqual(self.printed(self.FUNCTION, "-i", "topic=tea"), [])
        self.assertEqual(self.printed(self.FUNCTION, "-i", "topic=tea", "-i", "tone=warm"), [])
        self.assertEqual(self.tasks, ["dry tea", "warm tea"])

    def test_one_without_a_value_is_named(self):
        self.assertRegex(self.failure("usage", self.FUNCTION), r"main.py:\d+: missing input: topic")

    def test_a_script_that_chose_not_to_kick_off_is_not_overruled(self):
        for code in (
            "team = crew(task('t'))\nif input() == 'yes': team.kickoff()",
            "team = crew(task('t'))\ndef ask(): input() == 'yes' and team.kickoff()\nask()",
            "go = crew(task('t')).kickoff\ndef main(): input() == 'yes' and go()\nmain()",
        ):
            with self.subTest(code):
                self.assertIn("without a kickoff", self.failure("config", code, input="no\nyes\n"))
                self.assertEqual(self.requests, [])

    def test_one_that_only_defines_its_work_is_started(self):
        self.printed("import subprocess\nsubprocess.run('true')\ndef run(): task('t').execute()")
        self.assertEqual(self.tasks, ["t"])

    def test_the_folder_that_pyproject_names_is_a_package_without_an_init(self):
        self.write("pyproject.toml", '[tool.poetry]\nname = "tea-shop"\n')
        self.write("tea_shop/menu.py", "drinks = []")
        self.write("tea_shop/jobs/beside.py", "size = 'large'")
        code = """
            import beside, tea_shop.menu
            from ..menu import drinks
            tea_shop.menu.drinks.append("oolong")
            crew(task(f"{beside.size} {drinks[0]}")).kickoff()
        """
        self.script(code, "tea_shop/jobs/order.py")
        self.assertEqual(self.run_ok("tea_shop/jobs/order.py").stdout, "did large oolong\n")

    def test_a_module_that_its_own_package_lacks_is_not_one_to_install(self):
        self.write("shop/__init__.py", "")
        said = self.failure("config", "import shop.menu")
        self.assertIn("No module named 'shop.menu'", said)
        self.assertNotIn("install", said)

    def test_the_number_that_a_declared_script_returns_is_its_status(self):
        self.write("pyproject.toml", '[project.scripts]\nrun_crew = "main:run"\n')
        code = "def run():\n  crew(task('t')).kickoff()\n  return "
        self.assertIn("SystemExit: 3", self.failure("task", code + "3"))
        self.assertEqual(self.run_ok("main.py:run").stdout, "did t\n")
        for value in ("0", "True", "'text'"):
            self.assertEqual(self.printed(code + value), [])

    def test_a_classs_crew_may_have_any_name(self):
        self.crew_class(code=CREW_CLASS.replace("def crew(", "def team("))
        self.assertEqual(self.run_ok("crew.py", "-i", "topic=tea").stdout, "did note tea\n")

    def test_a_syntax_error_says_which_python_this_is(self):
        self.assertRegex(self.failure("config", "x = ("), r"This is Python 3\.\d+.*--python-path")

    def test_an_agents_stray_context_names_no_task(self):
        self.crew_class()
        self.write("config/agents.yaml", "clerk: {role: C, goal: g, backstory: b, context: [x]}")
        outcome = self.run_ok("--python", "-i", "topic=tea")
        self.assertEqual(outcome.stdout, "did note tea\n")

    def test_yaml_beside_the_class_is_read_with_a_warning_if_config_lacks_it(self):
        self.crew_class()
        self.write("agents.yaml", "clerk: {role: Unused, goal: g, backstory: b}")
        (self.work / "config/tasks.yaml").rename(self.work / "tasks.yaml")
        outcome = self.run_ok("crew.py", "-i", "topic=tea")
        self.assertEqual(outcome.stdout, "did note tea\n")
        warning = "crew: warning: there is no file config/tasks.yaml, so tasks.yaml is read\n"
        self.assertEqual(outcome.stderr, warning)
        self.assertNotIn("Unused", self.requests[0].text)

    def test_a_file_that_is_beside_the_script_is_pointed_to(self):
        self.write("src/desk/notes.txt", "")
        self.script("open('notes.txt')", "src/desk/main.py")
        self.assertIn("src/desk: start crew there", self.crew("run", "--python").stderr)

    def test_create_llm_takes_a_name_a_model_or_nothing(self):
        self.printed("""
            from crewai.utilities.llm_utils import create_llm
            for value in ("openai/a", LLM("openai/b"), None): create_llm(value).call("Your task: t")
            crew(task("t", agent=agent(llm=create_llm(None)))).kickoff()
        """)
        models = [request.json["model"] for request in self.requests]
        self.assertEqual(models, ["a", "b", MODEL, MODEL])


class Settings(Echoing):
    def test_those_that_are_set_later_count(self):
        self.printed("""
            clerk = agent(llm="openai/m")
            clerk.llm.presence_penalty = 0.5
            crew(task("t", agent=clerk)).kickoff()
        """)
        sent = self.requests[0].json
        self.assertEqual((sent["model"], sent["presence_penalty"]), ("m", 0.5))

    def test_so_do_a_stock_tools_also_as_a_subclasss_fields(self):
        self.write("note.txt", "Hello")
        lines = self.printed("""
            from crewai_tools import FileReadTool
            class Note(FileReadTool):
                file_path: str = "note.txt"
            later = FileReadTool()
            later.file_path = "note.txt"
            print(Note().run(), later.run())
            agent().llm.call("Your task: t")
        """)
        self.assertEqual(lines, ["Hello Hello"])

    def test_a_stock_tool_drops_no_argument(self):
        code = "from crewai_tools import FileReadTool\nFileReadTool().run('main.py', 2)"
        self.assertIn("several arguments by position", self.failure("config", code))

    def test_files_follow_a_change_of_folder(self):
        self.write("note.txt", "Outer")
        self.write("inner/note.txt", "Inner")
        self.write("inner/deep/leaf", "")
        lines = self.printed("""
            import os, crewai_tools as t
            os.chdir("inner")
            print(t.FileReadTool().run("note.txt"), t.FileReadTool("note.txt").run())
            print(t.DirectoryReadTool("deep").run())
            t.FileWriterTool().run(filename="new.txt", content="New")
            crew(task("t", output_file="out.txt"), output_log_file=True).kickoff()
        """)
        self.assertEqual(lines, ["Inner Inner", "inner/deep/leaf"])
        for name in ("new.txt", "out.txt", "logs.txt"):
            self.assertTrue((self.work / "inner" / name).exists(), name)

    def test_a_method_builds_once_for_each_agent_that_it_is_given(self):
        lines = self.printed("""
            from crewai import project
            @project.CrewBase
            class Desk:
                @project.task
                def work(self, who): return task("t", agent=who)
            desk, (ann, bob) = Desk(), [agent(role) for role in ("Ann", "Bob")]
            print(desk.work(ann) is desk.work(ann), desk.work(bob).agent.role)
            desk.work(ann).execute()
        """)
        self.assertEqual(lines, ["True Bob"])


class Results(PythonTest):
    FLOW = """
            from crewai.flow import Flow, start
            class Inner(Flow):
                @start()
                def go(self): return "inner"
    """

    def test_a_flow_in_a_callback_or_another_flow_does_not_give_the_result(self):
        self.serve(echo)
        for code in (
            """
            crew(task("t", callback=lambda _: Inner().kickoff())).kickoff()
            """,
            """
            class Outer(Flow):
                @start()
                def go(self): Inner().kickoff(), crew(task("t")).kickoff()
            Outer().kickoff()
            """,
        ):
            self.script(self.FLOW + code)
            self.assertEqual(self.run_ok().stdout, "did t\n")

    def test_what_a_guardrail_does_to_the_output_stays(self):
        self.serve(say('{"legs": 3}'))
        lines = self.printed("""
            def mend(output):
                output.json_dict["legs"] += 1
                return True, output
            shape = {"type": "object"}
            work = task("t", output_json=shape, guardrails=[mend, mend], output_file="pet.json")
            print(crew(work).kickoff()["legs"])
        """)
        self.assertEqual(lines, ["5"])
        self.assertEqual(json.loads((self.work / "pet.json").read_text()), {"legs": 5})


class OlderCrewAI(Echoing):
    def test_an_async_task_waits_for_the_async_ones_in_its_context(self):
        self.printed("""
            a = task("a", async_execution=True)
            b = task("b", async_execution=True, context=[a])
            c = task("c", async_execution=True, context=[b])
            crew(a, b, c, task("d", context=[c])).kickoff()
        """)
        self.assertEqual(self.tasks, ["a", "b", "c", "d"])
        contexts = [context_of(request) for request in self.requests]
        self.assertEqual(contexts, ["", "did a", "did b", "did c"])

    def test_a_tasks_result_is_text_and_a_method(self):
        lines = self.printed("""
            def show(output): print(f"{output.result}|{output.result()}|{output.dict()['raw']}")
            crew(task("a", callback=show)).kickoff()
        """)
        self.assertEqual(lines, ["did a|did a|did a"])


class Persistence(Echoing):
    FLOW = """
        from crewai.flow.flow import Flow, FlowState, start
        from crewai.flow.persistence import SQLiteFlowPersistence, persist
        store = SQLiteFlowPersistence("states.db")
        class Order(FlowState):
            cups: int = 2
        {on_class}
        class Shop(Flow[Order]):
            @start()
            {on_method}
            def pour(self): return f"{{self.state.cups}} {{len(self.state.id)}}"
        Shop({on_flow}).kickoff({inputs})
    """

    def test_each_way_to_ask_for_it_warns_and_none_goes_on_from_an_id(self):
        blank = dict.fromkeys(("on_class", "on_method", "on_flow", "inputs"), "")
        for way in (
            {"on_class": "@persist(store)"},
            {"on_method": "@persist(store)"},
            {"on_flow": "persistence=store"},
        ):
            with self.subTest(way):
                self.script(self.FLOW.format(**blank | way))
                outcome = self.run_ok()
                self.assertEqual(outcome.stdout, "2 36\n")
                self.assertIn("keeps no state here", outcome.stderr)
                code = self.FLOW.format(**blank | way | {"inputs": "{'id': 'earlier'}"})
                self.assertIn("going on from a state", self.failure("config", code))


class Arguments(Echoing):
    CODE = "import sys\ndef run(): crew(task(ascii(sys.argv[1:]))).kickoff()"

    def test_those_after_two_dashes_are_the_scripts(self):
        self.script(self.CODE)
        self.run_ok("main.py", "--", "--json", "", "a b", "--", "-c")
        self.run_ok("--python", "--", ".", "tea")
        self.run_ok("main.py:run", "--", "tea")
        self.run_ok("--", "main.py")
        expected = ["['--json', '', 'a b', '--', '-c']", "['tea']", "['tea']", "[]"]
        self.assertEqual(self.tasks, expected)

    def test_a_script_that_misses_them_is_told_where_they_go(self):
        parser = "import argparse as a; p = a.ArgumentParser(); p.add_argument('x'); p.parse_args()"
        for code in ("import sys; sys.argv[1]", parser):
            self.assertIn("crew run SOURCE -- ARG", self.failure("task", code))

    def test_they_are_refused_without_the_dashes_or_without_python(self):
        self.script(self.CODE)
        self.assertEqual(self.crew("new", "plain").status, 0)
        for words, why in ((["main.py", "x"], "after --"), (["plain", "--", "x"], "only a")):
            outcome = self.crew("run", *words)
            self.assertEqual(outcome.status, 2)
            self.assertIn(why, outcome.stderr)
        self.assertEqual(self.requests, [])


class Patches(Echoing):
    def test_one_of_a_part_that_crew_replaces_is_a_warning(self):
        lines = self.printed("""
            from crewai.mcp.tool_resolver import MCPToolResolver
            from crewai.telemetry import Telemetry
            MCPToolResolver._resolve = Telemetry.set_tracer = print
            crew(task("t")).kickoff()
        """)
        self.assertRegex(lines[0], r"main.py:\d+: changing .*MCPToolResolver has no effect")
        self.assertRegex(lines[1], r"main.py:\d+: changing .*Telemetry has no effect")

    def test_one_of_a_method_that_crew_passes_by_is_a_warning(self):
        lines = self.printed("""
            LLM.call = lambda *_: "patched"
            Agent.execute_task = lambda *_: "patched"
            crew(task("t", agent=agent(llm="openai/a"))).kickoff()
        """)
        self.assertEqual(len(lines), 2)
        self.assertRegex(lines[0], r"main.py:\d+: this patch of Agent.execute_task\(\) is not run")
        self.assertRegex(lines[1], r"main.py:\d+: this patch of LLM.call\(\) is not run")


class LangChain(Echoing):
    def test_no_setting_of_a_model_is_dropped_in_silence(self):
        (warning,) = self.printed("""
            class ChatOpenAI:
                model_name, stop, frequency_penalty, top_k, seed = "a", ["END"], 0.5, 3, object()
                model_kwargs, default_headers = {"presence_penalty": 1}, {"X-Team": "tea"}
            crew(task("t", agent=agent(llm=ChatOpenAI()))).kickoff()
        """)
        self.assertIn("top_k", warning)
        (request,) = self.requests
        sent = [request.json.get(k) for k in ("stop", "frequency_penalty", "presence_penalty")]
        self.assertEqual(sent, [["END"], 0.5, 1])
        self.assertEqual(request.headers["x-team"], "tea")
        self.assertNotIn("seed", request.json)


class OwnModels(Echoing):
    def test_one_serves_an_agent_and_its_tools_with_no_route(self):
        lines = self.printed("""
            from crewai import BaseLLM
            from crewai.tools import tool
            class Own(BaseLLM):
                def __init__(self): self.asked = []
                def call(self, messages, tools=None):
                    self.asked.append(messages)
                    if len(self.asked) == 1: return 'Action: double\\nAction Input: {"n": 21}'
                    return "It is 42" if "<42>" in messages[-1]["content"] else "No result"
            own, double = Own(), tool("double")(lambda n: f"<{2 * n}>")
            print(crew(task("t", agent=agent(llm=own, tools=[double]))).kickoff())
            print([m["role"] for m in own.asked[0]], "double" in own.asked[0][0]["content"])
        """)
        self.assertEqual(lines, ["It is 42", "['system', 'user'] True"])
        self.assertEqual(self.requests, [])

    def test_langchains_model_of_another_provider_is_invoked(self):
        lines = self.printed("""
            import types
            class ChatElsewhere:
                def invoke(self, messages): return types.SimpleNamespace(content=messages[-1]["role"])
            print(crew(task("t", agent=agent(llm=ChatElsewhere()))).kickoff())
        """)  # noqa: E501
        self.assertEqual((lines, self.requests), (["user"], []))

    WRAPPER = """
        class Loud(LLM):
            def call(self, *args, **more): return super().call(*args, **more).upper()
        crew(task("t"), process="hierarchical", manager_llm=Loud("openai/m")).kickoff()
    """

    def test_one_may_wrap_the_usual_call_unless_the_operator_names_a_model(self):
        self.script(self.WRAPPER)
        self.assertEqual(self.run_ok("--python", "--jobs", 1).stdout, "DID T\n")
        self.assertEqual(self.run_ok("--python", "--model", "other").stdout, "did t\n")
        self.assertEqual([request.json["model"] for request in self.requests], ["m", "other"])

    def test_one_that_fails_fails_the_run(self):
        for body, kind, words in (
            ("1 / 0", "task", "ZeroDivisionError"),
            ("[]", "config", "gave a list, not text"),
            ("''", "route", "empty"),
        ):
            with self.subTest(body):
                own = f"class Own(LLM):\n  def call(self, _): return {body}\n"
                self.assertIn(words, self.failure(kind, own + "agent(llm=Own()).kickoff('t')"))


class TriggerPayload(Echoing):
    FLOW = """
        from crewai.flow import Flow, start
        class Mail(Flow):
            @start()
            def read(self, crewai_trigger_payload=None): print(crewai_trigger_payload)
            @start()
            def other(self): return "done"
        Mail().kickoff(%s)
    """

    def test_a_flows_start_gets_it_if_it_asks(self):
        self.assertEqual(self.printed(self.FLOW % "{'crewai_trigger_payload': [1]}"), ["[1]"])
        self.assertEqual(self.printed(self.FLOW % "", "-i", "crewai_trigger_payload=x"), ["x"])
        self.assertEqual(self.printed(self.FLOW % ""), ["None"])

    def test_a_crews_first_task_gets_it_and_any_that_asks(self):
        code = """
            asks = task("c", allow_crewai_trigger_context=True)
            crew(task("a"), task("b"), asks).kickoff({"crewai_trigger_payload": "a letter"})
        """
        self.printed(code)
        self.printed(code, "-i", "crewai_trigger_payload=a parcel")
        told = [request.said("user")[-1] for request in self.requests]
        self.assertEqual(["a letter" in text for text in told], [1, 0, 1, 0, 0, 0])
        self.assertEqual(["a parcel" in text for text in told], [0, 0, 0, 1, 0, 1])


class ChangingARunningCrew(Echoing):
    def test_added_tasks_run_after_the_rest_with_their_context(self):
        lines = self.printed("""
            def more(_): work.tasks.append(task("d", context=[first]))
            first = task("a", callback=lambda _: work.tasks.append(task("c", callback=more)))
            work = crew(first, task("b"))
            result = work.kickoff()
            print(result, len(result.tasks_output), result.token_usage.successful_requests)
        """)
        self.assertEqual(lines, ["did d 4 4"])
        self.assertEqual(self.tasks, ["a", "b", "c", "d"])
        contexts = [context_of(request) for request in self.requests[2:]]
        self.assertEqual(contexts, ["did a\n\n----------\n\ndid b", "did a"])

    def test_the_list_that_it_was_made_from_is_not_the_crews(self):
        self.printed("""
            tasks = [task("a", callback=lambda _: tasks.append(task("b")))]
            Crew(agents=[tasks[0].agent], tasks=tasks).kickoff()
        """)
        self.assertEqual(self.tasks, ["a"])

    def test_any_other_change_is_refused_before_the_next_task(self):
        changes = {
            "work.tasks.insert(1, task('c'))": "changing a running crew's tasks",
            "setattr(later, 'agent', agent('Other'))": "changing a task's agent",
            "setattr(later, 'output_file', 'x.md')": "changing a task's agent",
        }
        for change, words in changes.items():
            code = f"""
                later = task("b")
                work = crew(task("a", callback=lambda _: {change}), later)
                work.kickoff()
            """
            self.assertIn(words, self.failure("config", code))
        self.assertEqual(self.tasks, ["a"] * len(changes))


class Tools(PythonTest):
    def test_stock_tools_can_be_told_apart_by_name(self):
        self.serve(echo)
        self.printed("""
            from crewai_tools import DirectoryReadTool, FileReadTool
            named = {tool.name: tool for tool in (FileReadTool(), DirectoryReadTool())}
            crew(task("a", tools=list(named.values()))).kickoff()
        """)
        self.assertCountEqual(self.requests[0].tools, ["read_file", "list_directory"])

    def test_a_tools_name_is_spelt_as_by_crewai(self):
        names = {
            "S3Reader": "s3reader",
            "B2B getHTTPStatus": "b2b_get_http_status",
            "Zoë's v2.1": "zoes_v2_1",
            "word " * 13 + "one": "word_" * 11 + "a7fc8915",
            "word " * 13 + "two": "word_" * 11 + "d116368b",
        }
        self.serve(echo)
        self.printed(f"""
            from crewai.tools import tool
            crew(task("a", tools=[tool(name)(lambda: 1) for name in {list(names)}])).kickoff()
        """)
        self.assertEqual(self.requests[0].tools, list(names.values()))

    def test_a_tool_may_word_its_result_for_the_model(self):
        self.serve(call("count"), say("Done"))
        self.printed("""
            from crewai.tools import BaseTool
            class Count(BaseTool):
                name = "count"
                def _run(self): return 3
                def format_output_for_agent(self, raw_result): return f"{raw_result} sheep"
            crew(task("a", tools=[Count()])).kickoff()
        """)
        self.assertEqual(self.requests[-1].said("result"), ["3 sheep"])


class Models(PythonTest):
    def test_they_may_hold_agents_and_outputs(self):
        self.serve(echo)
        lines = self.printed("""
            from crewai import CrewOutput
            from pydantic import BaseModel
            class Kept(BaseModel):
                who: Agent
                output: CrewOutput
            kept = Kept(who=agent(), output=crew(task("a")).kickoff())
            print(kept.who.role, len(kept.output.tasks_output))
        """)
        self.assertEqual(lines, ["Clerk 1"])

    def test_later_tasks_see_the_classes_defaults_unless_that_would_spoil_it(self):
        self.serve(lambda _: say('{"Name": "Rex", "name": "Rex"}'))
        code = """
            from pydantic import BaseModel, Field
            class Pet(BaseModel):
                name: str
                legs: int = 4
            class Aliased(BaseModel):
                name: str = Field(alias="Name")
            result = crew(task("a", output_pydantic=Pet), task("b", output_pydantic=Aliased)).kickoff()
            print(result.pydantic.name, result.raw)
        """  # noqa: E501
        self.assertEqual(self.printed(code), ['Rex {"Name": "Rex", "name": "Rex"}'])
        self.assertEqual(json.loads(context_of(self.requests[1])), {"name": "Rex", "legs": 4})
