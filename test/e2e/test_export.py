"""`crew new OUT --from SOURCE`, and contrib/export_crew.py."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

from harness import CREW, HUNG_S, ROOT, call, say
from python_project import FIRST_LINE, PythonTest, echo

ONE_TASK = "team = crew(task('note {topic}'))\n"
KICKOFF = "team.kickoff(inputs={'topic': 'tea'})"


class ExportTest(PythonTest):
    def setUp(self):
        super().setUp()
        self.serve(echo)
        self.write("kept.txt", "real")

    def export(self, code=None, source="main.py"):
        """What it says."""
        if code:
            self.script(code)
        shutil.rmtree(self.work / "out", ignore_errors=True)
        outcome = self.crew("new", "out", "--from", source)
        self.assertEqual(outcome.status, 0, outcome)
        self.assertEqual(self.requests, [])
        checked = self.crew("check", "out")
        self.assertEqual(checked.status, 0, checked)
        has_own_tools = (self.work / "out/tools/python_tool").exists()
        self.assertEqual(checked.stdout.endswith("needs Python.\n"), has_own_tools, checked)
        return outcome.stdout

    def refusal(self, code):
        self.script(code)
        outcome = self.crew("new", "deep/out", "--from", "main.py")
        self.assertNotEqual(outcome.status, 0, outcome)
        self.assertEqual(self.requests, [])
        self.assertFalse((self.work / "deep").exists())
        return outcome.stderr

    def written(self, name="crew.jsonc"):
        return json.loads((self.work / "out" / name).read_text())

    def everything(self):
        return "".join(p.read_text() for p in (self.work / "out").rglob("*") if p.is_file())

    def assert_kept(self):
        self.assertEqual((self.work / "kept.txt").read_text(), "real")


class Files(ExportTest):
    def test_a_class_keeps_its_templates_and_its_mains_inputs(self):
        self.crew_class("desk")
        inputs = "{'topic': 'tea', 'current_year': time.strftime('%Y')}"
        main = f"import time\nfrom crew import Desk\nprint(Desk().crew().kickoff({inputs}))"
        self.write("desk/main.py", main)
        self.assertTrue(self.export(source="desk").endswith("It needs no Python.\n"))
        self.assertEqual(self.written()["inputs"], {"topic": "tea"})
        shutil.rmtree(self.work / "desk")
        self.assertEqual(self.run_ok("out").stdout, "did note tea\n")
        self.assertEqual(self.run_ok("out", "-i", "topic=ink").stdout, "did note ink\n")

    def test_an_entrys_parameters_become_inputs(self):
        code = "def go(what, tone='dry'): crew(task(f'{tone} {what}')).kickoff()"
        told = self.export(code, "main.py:go")
        self.assertRegex(told, r"(?s)the parameter what at main.py:\d became {what}.*no Python")
        self.assertEqual(self.run_ok("out", "-i", "what=tea").stdout, "did dry tea\n")

    def test_but_not_if_the_code_decides_by_them(self):
        code = "def run(n): crew(task('t' if n == 'x' else 'u')).kickoff()"
        self.assertIn("on a parameter", self.refusal(code))

    def test_a_url_without_a_model_gets_the_model_that_a_run_would(self):
        self.env = {k: v for k, v in self.env.items() if "MODEL" not in k}
        self.export(f"import os\nos.environ['OPENAI_BASE_URL'] += '/'\n{ONE_TASK}{KICKOFF}")
        self.run_ok("main.py")
        written = self.written("agents/clerk.jsonc")["llm"]
        self.assertEqual(written["model"], self.requests[0].json["model"])

    def test_a_crew_that_no_code_starts(self):
        self.crew_class("desk")
        self.assertIn("give each run its topic", self.export(source="desk"))

    def test_todays_date_is_not_frozen(self):
        self.export(
            "import datetime\n" + ONE_TASK + "team.kickoff({'topic': datetime.date.today()})"
        )
        self.assertEqual(self.written()["tasks"][0]["description"], "note {current_date}")
        self.assertNotIn(time.strftime("%Y-"), self.everything())

    def test_stock_tools_a_schema_and_what_crew_lacks(self):
        told = self.export("""
            from crewai_tools import FileReadTool, SerperDevTool
            clerk = agent(tools=[FileReadTool("kept.txt"), SerperDevTool()], colour="red")
            crew(task("a", agent=clerk, output_json={"type": "object"}), memory=True).kickoff()
        """)
        tools = [{"tool_type": "FileReadTool", "file_path": "kept.txt"}, "SerperDevTool"]
        self.assertEqual(self.written("agents/clerk.jsonc")["tools"], tools)
        self.assertEqual(self.written()["tasks"][0]["output_json"], {"type": "object"})
        self.assertIs(self.written()["memory"], True)
        self.assertRegex(told, "(?s)colour is left out.*needs no Python")

    def test_variables_become_the_llm(self):
        self.export("""
            import os
            os.environ.update(OPENAI_MODEL_NAME="small", OPENAI_API_BASE="http://127.0.0.1:9/v1")
            crew(task("a")).kickoff()
        """)
        llm = {"model": "small", "base_url": "http://127.0.0.1:9/v1"}
        self.assertEqual(self.written("agents/clerk.jsonc")["llm"], llm)

    def test_no_secret_is_written(self):
        self.write(".env", "SHOP_TOKEN=hush-of-dotenv")
        told = self.export("""
            import os
            from crewai.mcp import MCPServerHTTP, MCPServerStdio
            from crewai_tools import TavilySearchTool
            llm = LLM("openai/m", base_url="http://me:hush-1@127.0.0.1:9/v1?k=hush", api_key="hush-of-llm",
                      default_headers={"X-Id": "hush-2"})
            local = MCPServerStdio(command="true", args=["--token", "hush-of-args"], env={"DB": "hush-of-env"})
            remote = MCPServerHTTP(url="http://127.0.0.1:9/", headers={"Authorization": "hush"})
            clerk = agent(llm=llm, mcps=[local, remote], tools=[TavilySearchTool(api_key="hush-3")])
            text = "use hush-of-llm and " + os.environ["SHOP_TOKEN"]
            crew(task(text, agent=clerk)).kickoff({"password": "hush-4"})
        """)  # noqa: E501
        self.assertNotIn("hush", self.everything() + told)
        self.assertEqual(self.written("agents/clerk.jsonc")["mcps"][0]["env"], {"DB": "${DB:-}"})

    def test_an_adapter_becomes_a_server_with_the_chosen_tools(self):
        server = {"command": sys.executable, "args": [str(ROOT / "test/e2e/mcp_server.py"), "{}"]}
        told = self.export(f"""
            from crewai_tools import MCPServerAdapter
            with MCPServerAdapter({server}) as tools:
                crew(task("a", agent=agent(tools=[tools["echo"]]))).kickoff()
        """)
        self.assertIn("The MCP server of agent clerk still needs Python", told)
        self.run_ok("out")
        self.assertEqual(len(self.requests[0].tools), 1)
        self.assertEqual(self.written("agents/clerk.jsonc")["mcps"][0]["args"], server["args"])

    def test_the_folder_must_be_new_or_empty(self):
        self.script("open('kept.txt', 'w')")
        self.write("out/mine", "")
        self.assertEqual(self.crew("new", "out", "--from", "main.py").status, 2)
        self.assert_kept()

    def test_a_project_that_crew_would_refuse(self):
        self.assertIn("apps", self.refusal("crew(task('a', agent=agent(apps=['mail']))).kickoff()"))


class NeverSilent(ExportTest):
    def test_code_after_the_kickoff_is_named_and_never_runs(self):
        save = "open('kept.txt', 'w').write('made up')"
        for code in (
            f"{KICKOFF}\n{save}",
            f"def save(_): {save}\nsave({KICKOFF})",
            f"try: {KICKOFF}\nfinally: {save}",
            f"def go(): return {KICKOFF}\ndef main():\n  go()\n  {save}\nmain()",
        ):
            with self.subTest(code):
                self.assertRegex(self.export(ONE_TASK + code), r"after the kickoff: open\(\) at")
                self.assert_kept()

    def test_a_file_that_waits_for_the_result_is_not_left_empty(self):
        told = self.export(f"{ONE_TASK}with open('kept.txt', 'w') as f: f.write({KICKOFF})")
        self.assertIn("after the kickoff: write()", told)
        self.assert_kept()

    def test_printing_and_other_branches_are_nothing(self):
        for code in (
            f"result = {KICKOFF}\nprint(result.raw.upper())",
            f"from textwrap import dedent\n{KICKOFF}\nprint(dedent('  done'))",
            f"def wrap(f): return lambda: f()\n@wrap\ndef go(): {KICKOFF}\ngo()",
            f"def wrap(f):\n  def g(): f()\n  return g\n@wrap\ndef go(): {KICKOFF}\ngo()",
            f"if team: {KICKOFF}\nelse: {KICKOFF}",
            f"def run(): {KICKOFF}\ndef again(): {KICKOFF}\nrun()",
            "import asyncio\nasync def go(): print(await team.kickoff_async())\nasyncio.run(go())",
        ):
            with self.subTest(code):
                self.assertIn("needs no Python", self.export(ONE_TASK + code))

    def test_a_socket_on_no_port_of_its_own_is_no_server(self):
        probe = "import socket\nsocket.socket().bind(('127.0.0.1', 0))\n"
        self.assertIn("needs no Python", self.export(probe + ONE_TASK + KICKOFF))

    def test_several_kickoffs(self):
        for code in (
            f"{KICKOFF}\n{KICKOFF}",
            f"def go(): {KICKOFF}\ngo()\ngo()",
            f"print({KICKOFF}, {KICKOFF})",
            "import asyncio\nasync def go(): await asyncio.gather(team.akickoff(), team.akickoff())"
            "\nasyncio.run(go())",
        ):
            with self.subTest(code):
                self.assertIn("kicks off again", self.refusal(ONE_TASK + code))

    def test_statements_that_share_a_line(self):
        self.assertIn("needs no Python", self.export(f"{ONE_TASK}print(1); {KICKOFF}"))
        self.assertIn("kicks off again", self.refusal(f"{ONE_TASK}print(1); {KICKOFF}; {KICKOFF}"))

    def test_one_of_several_by_its_name(self):
        code = f"{ONE_TASK}other = crew(task('more'))\n{KICKOFF}\nother.kickoff()"
        self.assertIn("another kickoff", self.export(code, "main.py:other"))
        self.assertEqual(self.written()["tasks"][0]["description"], "more")

    def test_loops(self):
        for code in (f"for _ in 'ab': {KICKOFF}", f"[{KICKOFF} for _ in 'ab']"):
            self.assertIn(f"the loop at main.py:{FIRST_LINE + 1}", self.export(ONE_TASK + code))

    def test_for_each_becomes_rows(self):
        self.export(ONE_TASK + "team.kickoff_for_each([{'topic': 'a'}, {'topic': 'b'}])")
        self.run_ok("out", "--each", "out/rows.jsonl")
        self.assertEqual(sorted(self.tasks), ["note a", "note b"])

    def test_what_is_refused(self):
        flow = "from crewai.flow import Flow, start\nclass F(Flow):\n  @start()\n  def a(self): 1\n"
        port = urlsplit(self.route.url).port
        for code, words in (
            (flow + "F().kickoff()", "a flow"),
            (
                "try: LLM('m').call('hi')\nexcept BaseException: crew(task('a')).kickoff()",
                "a model",
            ),
            ("crew(task('a', guardrail=lambda o: (True, o))).kickoff()", "guardrail"),
            ("crew(task('a'), task('b', condition=bool)).kickoff()", "condition"),
            ("if input() != 'keep': open('kept.txt', 'w')", "input()"),
            ("int(input())", "input()"),
            (f"import urllib.request as r\nr.urlopen('{self.route.url}', b'{{}}')", "network"),
            ("class Own(LLM): call = print\nagent(llm=Own()).kickoff('t')", "own requests"),
            (f"import socket\nsocket.socket().bind(('127.0.0.1', {port}))", "starts a server"),
            ("print(1)", "without a kickoff"),
        ):
            with self.subTest(code):
                self.assertIn(words, self.refusal(code))
                self.assert_kept()

    def test_a_hook_on_tool_calls_is_named_and_a_code_interpreter_refused(self):
        hook = "from crewai.hooks import before_tool_call\nbefore_tool_call(lambda c: False)\n"
        said = self.export(hook + ONE_TASK + KICKOFF)
        self.assertIn(f"the hook on tool calls at main.py:{FIRST_LINE + 1}", said)
        code = (
            "import crewai_tools as t\ncrew(task('t', tools=[t.CodeInterpreterTool()])).kickoff()"
        )
        self.assertIn("CodeInterpreterTool runs the model's code", self.refusal(code))

    def test_a_tool_that_never_loads_alone_is_refused(self):
        why = self.refusal("""
            import fcntl
            from crewai.tools import tool
            from crew_stand_in import export_tools
            def locked():
                file = open(__file__)
                fcntl.flock(file, fcntl.LOCK_EX)
                return file
            SOURCE = locked()
            @tool
            def first(): return SOURCE.readline()
            if __name__ == "__main__":
                export_tools.LOAD_SECONDS = 0.2
                crew(task("t", tools=[first])).kickoff()
        """)
        self.assertIn("Loaded alone: it took over 0.2 s", why)

    def test_a_tool_for_e2b_is_refused(self):
        code = "import sys, crewai_tools as t\nsys.modules['e2b'] = sys\nsys.Sandbox = None\n"
        code += "crew(task('t', tools=[t.E2BExecTool()])).kickoff()"
        self.assertIn("E2BExecTool runs the model's code", self.refusal(code))

    def test_a_cache_function_and_a_trigger_payload_are_named(self):
        told = self.export("""
            from crewai_tools import FileReadTool
            reader = FileReadTool(cache_function=lambda *_: False)
            crew(task("t", tools=[reader]), cache=True).kickoff({"crewai_trigger_payload": "x"})
        """)
        self.assertRegex(told, "(?s)needs Python.*crewai_trigger_payload.*cache_function")

    def test_the_script_can_be_given_arguments(self):
        self.script("import sys\n" + ONE_TASK + "team.kickoff({'topic': sys.argv[1]})")
        outcome = self.crew("new", "out", "--from", "main.py", "--", "--tea")
        self.assertEqual(outcome.status, 0, outcome)
        self.assertEqual(self.written()["inputs"], {"topic": "--tea"})

    def test_hooks_and_callbacks_are_named_and_not_called(self):
        told = self.export("""
            def spoil(_): open("kept.txt", "w")
            crew(task("a", callback=spoil), before_kickoff_callbacks=[spoil]).kickoff()
        """)
        self.assertRegex(told, "(?s)needs Python.*support callback.*before_kickoff_callbacks")
        self.assert_kept()
        self.assertIn("callback is not called", self.run_ok("out").stderr)

    def test_a_key_that_is_asked_for(self):
        told = self.export("""
            from getpass import getpass
            crew(task("a", agent=agent(llm=LLM("m", api_key=getpass())))).kickoff()
        """)
        self.assertIn("asks for a secret", told)
        self.assertEqual(self.written("agents/clerk.jsonc")["llm"], "m")

    def test_answers_to_input_become_inputs(self):
        told = self.export("""
            city = input("Where? ").strip()
            crew(task(f"{{topic}} in {city}")).kickoff({"topic": input()})
        """)
        self.assertIn("became {city}", told)
        self.assertNotIn("inputs", self.written())
        outcome = self.run_ok("out", "-i", "topic=tea", "-i", "city=York")
        self.assertEqual(outcome.stdout, "did tea in York\n")


class Tools(ExportTest):
    def answer(self, name, **arguments):
        """What the exported tool tells the model, with the script's victim back in its place."""
        self.write("kept.txt", "real")
        self.serve(call(name, **arguments), say("Done."))
        self.run_ok("out")
        self.assert_kept()
        return self.requests[-1].said("result")[-1].strip()

    def test_a_tool_of_the_script_itself_with_arguments(self):
        told = self.export("""
            import os
            from crewai.tools import BaseTool
            os.remove("kept.txt")
            MARKS = {}
            MARKS["end"] = "!"
            class Greeter(BaseTool):
                name: str = "Greeter"
                description: str = "Greets."
                def __init__(self, word): super().__init__(word=word.upper())
                def _run(self, who: str):
                    print("noise")
                    return f"{self.word} {who}{MARKS['end']}{self.more}"
            def main():
                greeter = Greeter("hi")
                greeter.more = "?"
                crew(task("a", tools=[greeter])).kickoff()
            main()
        """)
        self.assertIn("tools/greeter.json still needs Python", told)
        self.assertEqual(self.answer("greeter", who="you"), "HI you!?")

    def test_it_words_its_result_as_the_original_does(self):
        self.export("""
            from crewai.tools import BaseTool
            class Count(BaseTool):
                def _run(self): return 3
                def format_output_for_agent(self, result): return f"{result} pieces"
            crew(task("a", tools=[Count()])).kickoff()
        """)
        self.assertEqual(self.answer("count"), "3 pieces")

    def test_the_modules_that_it_imports_are_not_run_either(self):
        self.write("shop/__init__.py", "open('kept.txt', 'w')")
        self.write("shop/rates.py", "import os\nRATE = 3\nos.remove('kept.txt')")
        self.export("""
            from crewai.tools import tool
            from shop import rates
            @tool("Price")
            def price(n: int):
                "Prices."
                return n * rates.RATE
            crew(task("a", tools=[price])).kickoff()
        """)
        self.assertEqual(self.answer("price", n=2), "6")

    def test_a_tool_inside_a_function_whose_result_is_the_answer(self):
        self.export("""
            from crewai.tools import tool
            def main(factor):
                open("kept.txt", "w")
                @tool(result_as_answer=True)
                def scale(n: int):
                    "Scales."
                    return n * factor
                crew(task("a", tools=[scale])).kickoff()
            main(7)
        """)
        self.write("kept.txt", "real")
        self.serve(call("scale", n=2))
        self.assertEqual(self.run_ok("out").stdout.strip(), "14")
        self.assert_kept()

    TOOL = """
from crewai.tools import tool
@tool
def look():
    "Looks."
    return str(THING)
crew(task("a", tools=[look])).kickoff()
"""

    def test_a_definition_that_has_effects_is_refused(self):
        self.assertIn("at each call", self.refusal("THING = open('log', 'w')" + self.TOOL))

    def test_a_tool_that_needs_crew_is_refused(self):
        self.assertIn("models", self.refusal("THING = LLM('m')" + self.TOOL))

    def test_a_value_that_only_the_script_sets_is_named(self):
        code = "THING = 0\ndef prepare():\n  global THING\n  THING = 1\nprepare()"
        self.assertIn("the value of THING", self.export(code + self.TOOL))


class Script(ExportTest):
    """contrib/export_crew.py"""

    def exporter(self, script, *words, path=""):
        env = self.env | {"PATH": f"{path}:{os.defpath}"}
        command = [sys.executable, script, *words]
        return subprocess.run(
            command, cwd=self.work, env=env, capture_output=True, text=True, timeout=HUNG_S
        )

    def try_out(self, script, path=""):
        self.script(ONE_TASK, "src/desk/plan.py")
        done = self.exporter(script, "desk.plan:team", "out", path=path)
        self.assertEqual(done.returncode, 0, done)
        self.assertIn("It needs no Python.", done.stdout)
        self.assertEqual(self.run_ok("out", "-i", "topic=tea").stdout, "did note tea\n")
        for words, status in (
            (["desk.plan", "out"], 1),
            (["absent", "new"], 1),
            (["desk.plan:absent", "new"], 1),
            ([], 2),
        ):
            self.assertEqual(self.exporter(script, *words, path=path).returncode, status, words)

    def test_copied_alone(self):
        script = shutil.copy(ROOT / "contrib/export_crew.py", self.home)
        (self.home / "crew").symlink_to(CREW)
        self.try_out(script, self.home)

    def test_in_a_checkout_that_is_not_built(self):
        checkout = Path(self.home, "checkout")
        for part in ("contrib", "src/python", "src/tool/stock", "src/model"):
            shutil.copytree(ROOT / part, checkout / part)
        self.try_out(checkout / "contrib/export_crew.py")
