"""Hooks round tool calls, CodeInterpreterTool, the tools for E2B, and RagTool."""

import ast
import textwrap

from harness import call, say
from python_project import PythonTest


class CallsTest(PythonTest):
    def calls(self, *replies):
        self.serve(*replies, say("done"))

    @property
    def results(self):
        return self.requests[-1].said("result")


class Hooks(CallsTest):
    TOOLS = """
            from crewai.hooks import *
            from crewai.tools import tool
            from crewai_tools import FileReadTool, FileWriterTool
            @tool("Add Up")
            def add(x: int):
                "Adds."
                print("ran", x)
                return 10 // x
            reader = FileReadTool()
            team = crew(task("sum", agent=agent(tools=[add, reader, FileWriterTool()])))
    """

    def hooked(self, code, *options, **more):
        return self.printed(f"{self.TOOLS}{code}team.kickoff()", *options, **more)

    def test_one_may_block_a_call_or_change_its_arguments(self):
        self.calls(*(call("add_up", x=x) for x in (1, 2, 3)))
        lines = self.hooked("""
            @before_tool_call
            def gate(c):
                if c.tool_input["x"] == 1: return False
                if c.tool_input["x"] == 2: raise HookAborted("no")
                c.tool_input["x"] = 5
                print(c.tool_name, c.tool is add, c.agent.role, c.task.description, c.crew is team)
            """)
        self.assertEqual(lines, ["add_up True Clerk sum True", "ran 5"])
        blocked = "Error: not run: the project does not allow this call"
        self.assertEqual(self.results, [blocked, blocked, "2"])

    def test_results_and_errors_are_rewritten_in_order(self):
        self.calls(call("add_up", x=5), call("add_up", x=0))
        self.hooked("""
            register_after_tool_call_hook(lambda c: c.tool_result.replace("zero", "?"))
            register_after_tool_call_hook(lambda c: None)
            register_after_tool_call_hook(lambda c: f"{c.tool_result} {c.raw_tool_result == 2}")
            """)
        self.assertEqual(self.results[0], "2 True")
        self.assertRegex(self.results[1], r"^Error: ZeroDivisionError: .* by \? False$")

    def test_stock_tools_and_their_arguments_have_crewais_names(self):
        self.write("b.txt", "bee")
        self.calls(call("read_file", path="a.txt"), call("write_file", path="c.txt", content="c"))
        self.hooked("""
            @before_tool_call(tools=[reader.name])
            def bend(c): c.tool_input["file_path"] = c.tool_input["file_path"].replace("a", "b")
            @before_tool_call(tools=["File Writer Tool"])
            def gate(c): return c.tool_input["filename"] != "c.txt"
            """)
        self.assertEqual(self.results[0], "bee")
        self.assertIn("not run", self.results[1])
        self.assertFalse((self.work / "c.txt").exists())

    def test_the_operators_rules_judge_what_a_hook_has_changed(self):
        self.calls(call("write_file", path="a.txt", content="c"))
        hook = "register_before_tool_call_hook(lambda c: c.tool_input.update(filename='b.txt'))"
        self.hooked(f"\n            {hook}\n            ", "--deny-call", "write_file(b.txt)")
        self.assertIn("Error", self.results[0])
        self.assertEqual(list(self.work.glob("*.txt")), [])

    def test_filters_methods_and_removal(self):
        self.calls(call("add_up", x=1))
        lines = self.hooked("""
            from crewai.project import CrewBase
            @before_tool_call(agents=["Other"])
            def elsewhere(c): return False
            @before_tool_call
            def gone(c): return False
            print(unregister_before_tool_call_hook(gone), unregister_before_tool_call_hook(gone))
            @CrewBase
            class Desk:
                @before_tool_call(agents=["Clerk"])
                def mine(self, c): print(type(self).__name__)
            Desk()
            """)
        self.assertEqual(lines, ["True False", "Desk", "ran 1"])

    def test_one_may_ask_a_person(self):
        self.calls(call("add_up", x=1), call("add_up", x=2))
        self.hooked(
            """
            before_tool_call(lambda c: c.request_human_input("May it?") == "yes")
            """,
            input="no\nyes\n",
        )
        self.assertIn("not run", self.results[0])
        self.assertEqual(self.results[1], "5")

    def test_one_that_raises_fails_the_run_and_the_model_hears_nothing(self):
        for moment in ("before", "after"):
            self.calls(call("read_file", path="main.py"))
            code = f"{self.TOOLS}        {moment}_tool_call(lambda c: c.nope); team.kickoff()"
            self.assertIn("AttributeError", self.failure("task", code))
            self.assertEqual(self.results, [])

    def test_hooks_on_the_model_are_refused(self):
        self.calls()
        code = "from crewai.hooks import before_llm_call\nbefore_llm_call(print)"
        self.assertIn("before_llm_call is not supported", self.failure("config", code))


class E2B(CallsTest):
    SDK = """
        from types import SimpleNamespace as Object
        class Sandbox:
            @classmethod
            def create(cls, **options):
                print("create", options)
                return cls()
            @classmethod
            def connect(cls, name, **options):
                print("connect", name, options)
                return cls()
            def __enter__(self): return self
            def __exit__(self, *_): self.kill()
            def kill(self): print("kill")
            commands = property(lambda self: self)
            def run(self, command, **options):
                if command == "false":
                    raise RuntimeError("exit code 1")
                return Object(exit_code=0, stdout=f"{command} {options}", stderr="", error=None)
            def run_code(self, code):
                error = Object(name="NameError", value=code, traceback="")
                return Object(logs=Object(stdout=["6"]), error=error, results=[Object(png="AA")])
    """

    def use(self, tool):
        for name in ("e2b", "e2b_code_interpreter"):
            self.write(f"{name}.py", textwrap.dedent(self.SDK))
        return f"import crewai_tools as t\ncrew(task('t', agent=agent(tools=[t.{tool}]))).kickoff()"

    def machines(self, tool):
        """What becomes of them over two commands, of which the second fails."""
        run = "e2b_sandbox_exec"
        self.calls(call(run, command="ls", cwd="/srv"), call(run, command="false"))
        lines = self.printed(self.use(tool))
        return [line for line in lines if line.startswith(("create", "connect", "kill"))]

    def test_each_call_has_a_machine_that_ends_even_if_it_fails(self):
        printed = self.machines("E2BExecTool(template='big', sandbox_timeout=9)")
        self.assertEqual(printed, ["create {'template': 'big', 'timeout': 9}", "kill"] * 2)
        self.assertEqual(ast.literal_eval(self.results[0])["stdout"], "ls {'cwd': '/srv'}")
        self.assertIn("exit code 1", self.results[1])

    def test_a_persistent_machine_ends_with_the_run(self):
        printed = self.machines("E2BExecTool(persistent=True)")
        self.assertEqual(printed, ["create {'timeout': 300}", "kill"])

    def test_a_named_machine_is_left_running(self):
        printed = self.machines("E2BExecTool(sandbox_id='mine', template='big')")
        self.assertEqual(printed, ["connect mine {'timeout': 300}"] * 2)

    def test_a_cell_gives_its_output_error_and_pictures(self):
        self.calls(call("e2b_sandbox_python", code="x"))
        self.printed(self.use("E2BPythonTool()"))
        cell = ast.literal_eval(self.results[0])
        found = cell["stdout"], cell["error"]["name"], cell["results"][0]["png"]
        self.assertEqual(found, (["6"], "NameError", "AA"))

    def test_a_missing_sdk_is_named_before_any_request(self):
        self.calls()
        code = self.use("E2BExecTool()")
        (self.work / "e2b.py").unlink()
        self.assertIn("needs the Python module 'e2b'", self.failure("config", code))
        self.assertEqual(self.requests, [])


class CodeInterpreter(CallsTest):
    CODE = """
        from crewai_tools import CodeInterpreterTool
        crew(task("t", agent=agent(tools=[CodeInterpreterTool({})]))).kickoff()
    """

    def runs(self, *programs):
        self.calls(*(call("code_interpreter", code=code, libraries_used=[]) for code in programs))

    def test_the_code_is_confined_although_nothing_else_is(self):
        self.need_sandbox()
        self.runs("open('in', 'w'); print(6 * 7)", "open('../outside', 'w')")
        (warning,) = self.printed(self.CODE.format(""))
        self.assertIn("in crew's sandbox, not in Docker", warning)
        self.assertEqual(self.results[0].strip(), "42")
        self.assertRegex(self.results[1], r"(?s)^Error: exit status 1.*PermissionError")
        self.assertTrue((self.work / "in").exists())
        self.assertFalse((self.work.parent / "outside").exists())

    def test_unsafe_mode_lifts_that_but_not_the_operators_sandbox(self):
        self.need_sandbox()
        for options, is_written in ((["--sandbox", "workdir"], False), ([], True)):
            self.runs("open('../outside', 'w')")
            self.printed(self.CODE.format("unsafe_mode=True"), *options)
            self.assertEqual((self.work.parent / "outside").exists(), is_written)

    def test_without_a_sandbox_nothing_runs(self):
        self.runs("open('ran', 'w')")
        why = self.failure("config", self.CODE.format(""), env={"CREW_LANDLOCK_ABI": 0})
        self.assertIn("CodeInterpreterTool", why)
        self.assertFalse((self.work / "ran").exists())

    def test_it_has_no_keys(self):
        self.runs("import os; print(dict(os.environ))")
        self.printed(self.CODE.format("unsafe_mode=True"))
        self.assertIn("'PATH'", self.results[0])
        self.assertNotIn("OPENAI_API_KEY", self.results[0])

    def test_it_has_the_tools_timeout(self):
        self.runs("import time; time.sleep(60)")
        self.printed(self.CODE.format("unsafe_mode=True"), "--tool-timeout", "0.3")
        self.assertIn("timed out", self.results[0])

    def test_dockers_settings_are_refused(self):
        self.calls()
        code = self.CODE.format("user_dockerfile_path='Dockerfile'")
        self.assertIn("with user_dockerfile_path is not", self.failure("config", code))


class Rag(CallsTest):
    CODE = """
        from crewai_tools import RagTool
        from crewai_tools.rag.data_types import DataType
        class Own(RagTool):
            def _run(self, words: str): return super()._run(query=words)
        rag = {}(name="Base")
        {}
        crew(task("t", agent=agent(tools=[rag]))).kickoff()
    """
    ADDS = """rag.add("a.txt", {"content": "Gamma"}); rag.add(path="data", data_type="directory")
        rag.add("delta.txt", data_type=DataType.TEXT)"""
    QUERY = "alpha beta gamma delta"

    def setUp(self):
        super().setUp()
        self.write("a.txt", "Alpha")
        self.write("data/b.txt", "Beta")

    def assert_found_all(self):
        for words in ("a.txt:1", "Alpha", "data/b.txt:1", "Beta", "Gamma", "delta.txt"):
            self.assertIn(words, self.results[0])

    def test_it_searches_what_was_added_also_for_a_subclass(self):
        for kind, arguments in (("RagTool", {"query": self.QUERY}), ("Own", {"words": self.QUERY})):
            with self.subTest(kind):
                self.calls(call("base", **arguments))
                self.assertEqual(self.printed(self.CODE.format(kind, self.ADDS)), [])
                self.assert_found_all()

    def test_its_export_has_copies_and_needs_no_python(self):
        self.calls(call("base", query=self.QUERY))
        self.script(self.CODE.format("RagTool", self.ADDS))
        self.assertIn("needs no Python", self.crew("new", "out", "--from", "main.py").stdout)
        (self.work / "a.txt").unlink()
        self.run_ok("out")
        self.assert_found_all()

    def test_adding_while_its_crew_runs_gets_a_warning(self):
        self.calls()
        code = self.CODE.format("RagTool", "rag.add('a.txt')")
        [warning] = self.printed(code.replace('"t",', '"t", callback=lambda _: rag.add("Late"),'))
        self.assertIn("does not search what is added now", warning)

    def test_what_it_cannot_read_is_an_error(self):
        self.calls()
        for adding, words in (
            ("rag.add('gone.pdf')", "cannot read gone.pdf"),
            ("rag.add(directory_path='gone')", "cannot read gone"),
            ("rag.add({'path': 'a.txt'})", "with such a dict is not supported"),
            ("rag.add(['a.txt'])", "with such a list is not supported"),
            ("rag.add('db', data_type=DataType.MYSQL)", "data_type mysql is not supported"),
            ("rag.add(youtube_url='x')", "with youtube_url is not supported"),
        ):
            self.assertIn(words, self.failure("config", self.CODE.format("RagTool", adding)))
