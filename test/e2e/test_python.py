"""--python: finding a project's entry, its inputs, and how its process lives and ends."""

import json
import os
import signal

from harness import KEY, call, longer_and_longer, refuse, say, wait_for
from python_project import CREW_CLASS, FIRST_LINE, PythonTest, echo, task_of
from tooling import is_alive

KICKOFF = 'crew(task("note {topic}")).kickoff(inputs={"topic": "owls"})\n'
MAIN = """\
from desk.crew import Desk
def run(): Desk().crew().kickoff(inputs={"topic": "owls"})
def other(): Desk().crew().kickoff(inputs={"topic": "bats"})
"""


class Entries(PythonTest):
    def setUp(self):
        super().setUp()
        self.serve(echo)

    def test_the_result_is_printed_and_what_the_code_prints_is_not(self):
        self.script(f"import os\nprint('hello')\nos.system('echo child')\n{KICKOFF}")
        outcome = self.run_ok()
        self.assertEqual((outcome.stdout, outcome.stderr), ("did note owls\n", "hello\nchild\n"))

    def test_a_folder_starts_from_what_crewai_run_would_call(self):
        self.crew_class("p/src/desk")
        self.write("p/src/desk/main.py", MAIN)
        for table, name in (("project.scripts", "run_crew"), ("tool.poetry.scripts", "desk")):
            toml = f'[project]\nname = "desk"\n[{table}]\n{name} = "desk.main:other"\n'
            self.write("p/pyproject.toml", toml)
            self.assertEqual(self.run_ok("p", "--python").stdout, "did note bats\n")

    def test_else_from_main_and_else_from_its_only_class(self):
        self.crew_class("src/desk")
        outcome = self.crew("run", "--python")
        self.assertEqual(outcome.status, 2)
        self.assertIn("missing input: topic", outcome.stderr)
        self.assertEqual(self.run_ok("--python", "-i", "topic=eels").stdout, "did note eels\n")
        self.write("src/desk/main.py", MAIN)
        self.assertEqual(self.run_ok().stdout, "did note owls\n")

    def test_a_script_needs_no_option_and_may_name_a_function_a_class_or_a_crew(self):
        self.crew_class()
        self.script('one = crew(task("one"))\ndef two(): return crew(task("two"))', "s.py")
        self.assertEqual(self.run_ok("s.py:one").stdout, "did one\n")
        self.assertEqual(self.run_ok("s.py:two").stdout, "did two\n")
        self.assertEqual(self.run_ok("crew.py:Desk", "-i", "topic=x").stdout, "did note x\n")
        self.assertIn("s.py has no three", self.crew("run", "s.py:three").stderr)

    def test_a_file_in_the_working_folder_hides_no_standard_module(self):
        self.write("json.py", "raise SystemExit('the wrong json')")
        self.script(KICKOFF, "p/main.py")
        self.run_ok("p", "--python")

    def test_no_code_runs_unless_it_is_asked_for(self):
        self.crew_class(code="open('ran', 'w')\n" + CREW_CLASS.replace('"])', '"], tools=[t])'))
        for words in (["run"], ["run", "--yes"], ["check"], ["check", "--python"]):
            outcome = self.crew(*words)
            self.assertIn("Python sets tools", outcome.stdout + outcome.stderr)
        self.assertFalse((self.work / "ran").exists())

    def test_check_accepts_a_project_with_code_once_that_may_run(self):
        self.script(KICKOFF)
        self.assertEqual([self.crew("check", *more).status for more in ([], ["--python"])], [2, 0])

    def test_a_terminal_is_asked(self):
        self.script("open('ran', 'w')\n" + KICKOFF)
        for keys, status in (("\n", 2), ("y\n", 0)):
            console = self.console("run")
            console.answer("Run the project's code?", keys)
            console.finish(status)
            self.assertEqual((self.work / "ran").exists(), status == 0)

    def test_the_interpreter_is_the_projects_own_and_its_absence_is_told(self):
        python = self.env.pop("CREW_PYTHON_PATH")
        self.write(".venv/bin/python", f'#!/bin/sh\necho own >&2\nexec {python} "$@"').chmod(0o755)
        self.assertEqual(self.printed(KICKOFF), ["own"])
        self.assertIn("--python-path", self.failure("config", KICKOFF, "--python-path", "none"))

    def test_a_project_that_is_only_files_needs_no_python_even_with_the_option(self):
        self.crew_class()
        (self.work / "crew.py").unlink()
        self.run_ok("--python", "--python-path", "none", "-i", "topic=x")

    def test_a_jsonc_project_may_name_python(self):
        self.write("tools/shout.py", "from crewai.tools import tool\n@tool\ndef up(s: str): pass")
        self.write("rules.py", "def loud(output): return True, output.raw.upper()")
        tools = ["custom:shout", "FileReadTool"]
        self.write("agents/a.jsonc", {"role": "r", "goal": "g", "backstory": "b", "tools": tools})
        task = {"description": "say {x}", "expected_output": "e", "agent": "a"}
        task["guardrail"] = {"python": "rules.loud"}
        self.write("crew.jsonc", {"agents": ["a"], "tasks": [task], "inputs": {"x": "hi"}})
        self.assertEqual(self.run_ok().stdout, "DID SAY HI\n")
        self.assertEqual(self.requests[0].tools, ["up", "read_file"])


class Inputs(PythonTest):
    def setUp(self):
        super().setUp()
        self.serve(echo)

    def test_the_operators_beat_the_codes_and_braces_in_them_stay_text(self):
        lines = self.printed(KICKOFF, "-i", "topic={topic}", "-i", "topc=x")
        self.assertEqual(self.tasks, ["note {topic}"])
        self.assertEqual(lines, ["crew: warning: the project has no input {topc}"])

    def test_one_that_is_missing_fails_before_any_request(self):
        result = self.failure("usage", 'crew(task("{a} {b}")).kickoff(inputs={"a": 1})')
        self.assertIn(f"main.py:{FIRST_LINE}: missing input: b", result)
        self.assertEqual(self.requests, [])

    def test_each_row_has_a_process_and_fails_alone(self):
        self.script('assert crew(task("{n}")).kickoff(inputs={"n": 0}).raw != "did 2"')
        self.write("rows.jsonl", "".join(f'{{"n": {n}}}\n' for n in (1, 2, 3)))
        outcome = self.crew("run", "--python", "--each", "rows.jsonl")
        rows = [json.loads(line) for line in outcome.stdout.splitlines()]
        self.assertEqual([row["is_error"] for row in rows], [False, True, False])
        self.assertEqual((rows[2]["result"], outcome.status), ("did 3", 1))

    def test_a_turns_message_fills_the_only_input_and_history_reaches_the_tasks(self):
        self.script(KICKOFF)
        for message in ("first", "second"):
            envelope = self.turn("--crew", ".", "--python", session="s", message=message)
            self.assertEqual(envelope["result"], f"did note {message}")
        self.assertEqual(self.requests[1].said("assistant"), ["did note first"])

    def test_a_message_with_no_sure_place_is_an_error(self):
        self.script('crew(task("{a} {b}")).kickoff(inputs={"a": 1, "b": 2})')
        self.failed_turn("config", "--message-input", "--crew", "main.py")
        envelope = self.turn("--crew", "main.py", "--message-input", "b")
        self.assertEqual(envelope["result"], "did 1 Go.")
        self.script('crew(task("fixed")).kickoff()')
        self.failed_turn("config", "no use for the message", "--crew", "main.py")

    def test_input_reads_a_pipe_a_turns_message_or_the_terminal(self):
        self.script('crew(task(input("Topic? "))).kickoff()')
        self.assertEqual(self.run_ok(input="owls\n").stdout, "did owls\n")
        self.assertEqual(self.turn("--crew", "main.py")["result"], "did Go.")
        self.assertIn("EOFError", self.crew("run", "main.py", input="").stderr)
        console = self.console("run", "main.py")
        console.answer("Topic? ", "bats\n")
        console.expect("did bats")
        console.finish()


class Routes(PythonTest):
    def test_variables_that_the_code_sets_choose_the_model(self):
        self.serve(echo)
        self.write(".env", "COLOUR=red\n")
        code = """
            import os
            first = task(os.environ["COLOUR"])
            os.environ["OPENAI_MODEL_NAME"] = "one"
            second = task("b")
            os.environ["OPENAI_MODEL_NAME"] = "two"
            crew(first, second, task("c", agent=agent(llm="openai/own"))).kickoff()
        """
        self.printed(code)
        self.assertEqual([r.json["model"] for r in self.requests], ["two", "one", "own"])
        self.assertEqual(self.tasks[0], "red")
        self.printed(code, "--model", "mine")
        self.assertEqual({r.json["model"] for r in self.requests[3:]}, {"mine"})

    def test_the_code_has_the_key_but_cannot_print_it_and_its_url_does_not_get_it(self):
        self.serve(echo)
        other = self.listen(echo)
        lines = self.printed(f"""
            import os
            print(os.environ["OPENAI_API_KEY"], len(os.environ["OPENAI_API_KEY"]))
            urls = ("{other.url}", os.environ["OPENAI_BASE_URL"])
            crew(*(task("t", agent=agent(llm=LLM("m", base_url=url))) for url in urls)).kickoff()
        """)
        self.assertEqual(lines[0], f"[key] {len(KEY)}")
        self.assertNotIn("authorization", other.requests[0].headers)
        self.assertEqual(self.requests[0].headers["authorization"], f"Bearer {KEY}")

    def test_a_budget_counts_over_kickoffs_and_the_trace_has_them_all(self):
        self.serve(echo)
        code = 'for n in "abc": crew(task(n, name=n)).kickoff()'
        self.assertIn("--max-total-tokens", self.failure("limit", code, "--max-total-tokens", 1))
        self.assertEqual(self.tasks, ["a"])
        envelope = self.run_ok("--python", "--json", "--trace", "trace").envelope
        self.assertEqual([task["name"] for task in envelope["tasks"]], list("abc"))
        self.assertEqual(envelope["usage"]["successful_requests"], 3)
        self.assertEqual((self.work / "trace").read_text().count('"event":"task"'), 3)

    def test_resuming_pays_for_no_crew_or_call_twice_but_equal_ones_stay_apart(self):
        self.serve(say("a"), say("b"), say("c"), refuse(400, "no"), say("d"))
        code = """
            word = LLM("m").call("Pick a word")
            said = [crew(task(word)).kickoff().raw for _ in range(3)]
            print(word, *said)
        """
        self.failure("route", code)
        self.assertEqual(
            self.printed(
                "# A line moves the rest.\n" + code.replace("            ", ""), "--resume"
            ),
            ["a b c d"],
        )
        self.assertEqual(len(self.requests), 5)


class Endings(PythonTest):
    def setUp(self):
        super().setUp()
        self.serve(echo)

    def test_an_exception_shows_the_projects_frames_alone(self):
        code = """
            def bad(output): return {}["x"]
            crew(task("t", callback=bad)).kickoff()
        """
        result = self.failure("task", code)
        self.assertIn("KeyError: 'x'", result)
        self.assertIn(f'File "main.py", line {FIRST_LINE}, in bad', result)
        self.assertNotIn("stand_in", result)

    def test_a_missing_module_is_the_projects_to_install(self):
        self.assertRegex(self.failure("config", "import sprocket"), "'sprocket'.*install it")

    def test_a_name_that_is_lacking_can_be_imported_but_not_used(self):
        code = """
            from crewai_tools import DallETool
            from crewai.utilities.events import crewai_event_bus
            import crewai
            class Painter(DallETool): pass
            assert crewai.tools.BaseTool is crewai.tools.base_tool.BaseTool
            crew(task("t")).kickoff()
        """
        self.printed(code)
        for use, name in (("Painter()", "DallETool"), ("crewai_event_bus.on(1)", "bus.on")):
            result = self.failure("config", f"{code}    {use}")
            self.assertRegex(result, f"main.py:{FIRST_LINE + 6}: .*{name} is not supported")

    def test_a_setting_that_would_change_the_result_is_refused_with_its_line(self):
        result = self.failure("config", 'crew(task("t", agent=agent(apps=["mail"]))).kickoff()')
        self.assertRegex(result, "main.py:2: apps is not supported")
        code = """
            class Own(LLM):
                def call(self, *args): return "mine"
            crew(task("t"), planning=True, planning_llm=Own("m")).kickoff()
        """
        self.assertIn("Own, with its own call(), is not", self.failure("config", code))

    def test_a_failure_that_the_code_only_prints_still_fails_the_run(self):
        self.serve(refuse(401, "bad key"))
        for handling in ("print('oops')", "raise Exception(f'wrapped: {e}')", "exit(3)"):
            code = f"try: crew(task('t')).kickoff()\nexcept Exception as e: {handling}"
            self.assertIn("bad key", self.failure("auth", code))

    def test_one_that_it_gets_over_is_a_warning(self):
        self.serve(lambda r: refuse(400, "no") if task_of(r) == "a" else echo(r))
        code = "try: crew(task('a')).kickoff()\nexcept Exception: crew(task('b')).kickoff()"
        self.assertRegex(self.printed(code)[0], "warning: the project went on after this")

    def test_code_that_kicks_nothing_off_has_not_done_the_work(self):
        self.assertIn("without a kickoff", self.failure("config", "print('usage: ...')"))

    def test_a_death_is_told_with_its_last_words(self):
        self.assertIn("status 7", self.failure("task", "import os; os._exit(7)"))
        result = self.failure("task", "import os; os.kill(os.getpid(), 11)")
        self.assertRegex(result, f'(?s)signal 11.*main.py", line {FIRST_LINE}')

    def test_a_hang_is_shown_at_the_deadline_and_nothing_is_left_running(self):
        code = """
            import os, subprocess, time
            print(os.getpid(), subprocess.Popen(["sleep", "600"]).pid, file=open("pids", "w"))
            time.sleep(600)
        """
        self.assertIn("time.sleep(600)", self.failure("timeout", code, "--timeout", 4))
        for pid in (self.work / "pids").read_text().split():
            self.assertFalse(is_alive(pid))

    def test_it_dies_with_us(self):
        self.script('import os, time\nos.mkdir(f"pid-{os.getpid()}")\ntime.sleep(600)')
        for number in (signal.SIGTERM, signal.SIGKILL):
            child = self.start("run", "--python")
            [mark] = wait_for(lambda: list(self.work.glob("pid-*")))
            os.kill(child.pid, number)
            self.finish(child)
            wait_for(lambda mark=mark: not is_alive(mark.name[4:]))
            mark.rmdir()

    def test_files_left_open_and_threads_still_at_work_are_finished(self):
        self.printed("""
            import threading
            out = open("out", "w")
            threading.Thread(target=lambda: out.write(crew(task("late")).kickoff())).start()
        """)
        self.assertEqual((self.work / "out").read_text(), "did late")


class Confined(PythonTest):
    def setUp(self):
        super().setUp()
        self.need_sandbox()
        self.serve(echo)

    def test_the_sandbox_binds_the_python_and_keeps_the_key_from_it(self):
        (self.home / "secret").write_text("x")
        code = f"""
            import os, socket
            for deed in (lambda: open("../secret"), lambda: open("../new", "w"), socket.socket):
                try: deed()
                except OSError: print("refused")
            print(len(os.environ["OPENAI_API_KEY"]) == {len(KEY)})
            llm = LLM("m", api_key=os.environ["OPENAI_API_KEY"])
            crew(task("t", agent=agent(llm=llm), output_file="out")).kickoff()
        """
        self.assertEqual(self.printed(code, "--sandbox", "workdir"), ["refused"] * 3 + ["False"])
        self.assertEqual(self.requests[0].headers["authorization"], f"Bearer {KEY}")

    def test_it_cannot_have_us_do_what_it_may_not(self):
        code = 'crew(task("t", output_file="out")).kickoff()'
        self.assertIn("--allow-write", self.failure("config", code, "--sandbox", "read-only"))
        code = 'crew(task("t", agent=agent(mcps=[{"command": "touch", "args": ["x"]}]))).kickoff()'
        self.assertIn("MCP server", self.failure("config", code, "--sandbox", "workdir"))
        self.assertFalse((self.work / "x").exists())

    def test_a_sandbox_that_cannot_be_had_starts_nothing(self):
        options = ("--sandbox", "workdir")
        self.failure("config", "open('ran', 'w')", *options, env={"CREW_LANDLOCK_ABI": 0})
        self.assertFalse((self.work / "ran").exists())


class SlowTools(PythonTest):
    CODE = """
        import time
        from crewai.tools import tool
        @tool
        def slow(): {body}
        {kickoff}(crew(task("t", tools=[slow])).kickoff)
    """

    def overrun(self, kickoff):
        """A run whose tool had begun its long sleep when its time ran out."""
        self.script(self.CODE.format(body="time.sleep(600)", kickoff=kickoff))
        for seconds in longer_and_longer(0.3):
            self.serve(call("slow"), say("Done."))
            outcome = self.crew("run", "--python", "--json", "--tool-timeout", seconds)
            if "time.sleep(600)" in outcome.stdout + outcome.stderr:
                break
        return outcome

    def test_one_that_overruns_is_stopped_and_the_model_is_told(self):
        outcome = self.overrun("(lambda start: start())")
        self.assertEqual(outcome.status, 0, outcome)
        self.assertIn("time.sleep(600)", outcome.stderr.splitlines()[-1])
        self.assertIn("timed out", self.requests[1].said("result")[0])

    def test_one_that_cannot_be_stopped_ends_the_run(self):
        kickoff = "import threading; (lambda start: threading.Thread(target=start).start())"
        outcome = self.overrun(kickoff)
        self.assertEqual((outcome.status, outcome.envelope.get("error")), (1, "timeout"), outcome)
        self.assertRegex(outcome.result, r"(?s)slow ran out of time.*time.sleep\(600\)")

    def test_one_that_kicks_off_a_crew_has_that_time_too_even_with_one_job(self):
        body = 'return crew(task("inner")).kickoff().raw'
        self.script(self.CODE.format(body=body, kickoff="(lambda start: start())"))
        for seconds in longer_and_longer(1):
            self.serve(call("slow"), say("inner", delay_s=seconds + 1.5), say("Done."))
            outcome = self.crew("run", "--python", "--tool-timeout", seconds, "--jobs", 1)
            if self.requests[-1].said("result") == ["inner"]:
                break
        self.assertEqual(outcome.status, 0, outcome)
        self.assertEqual(self.requests[2].said("result"), ["inner"])
