"""Projects that a module starts, as a web app's server does, and those with several processes."""

import json
import textwrap

from harness import call, say
from python_project import PythonTest, echo

METHODS = ("fork", "spawn", "forkserver")
KICK_OFF = "def work(topic): return crew(task('note {topic}')).kickoff({'topic': topic})\n"
ONE_CHILD = "child = context.Process(target=work, args=('tea',)); child.start(); child.join()"


class Modules(PythonTest):
    def test_it_runs_as_main_with_the_arguments_and_the_projects_folders(self):
        self.script("def go(text): crew(task(text)).kickoff()", "app/src/desk.py")
        launcher = """
            import sys, desk
            if __name__ == "__main__": desk.go(" ".join(sys.argv[1:]))
        """
        self.script(launcher, "app/launcher/__main__.py")
        self.serve(echo)
        outcome = self.run_ok("app", "--python", "--python-module", "launcher", "--", "run", "-x")
        self.assertEqual(outcome.stdout, "did run -x\n")

    def test_it_may_be_below_the_working_folder(self):
        self.script("crew(task('go')).kickoff()", "app/start.py")
        self.serve(echo)
        self.assertEqual(
            self.run_ok("app", "--python", "--python-module=app.start").stdout, "did go\n"
        )

    def test_a_missing_one_is_named(self):
        why = self.failure("config", "", "--python-module", "streamlet")
        self.assertIn("needs the Python module 'streamlet'", why)

    def test_it_runs_no_code_without_python_nor_beside_a_script(self):
        self.script("open('ran', 'w')")
        for words in (["."], ["main.py", "--python"]):
            outcome = self.crew("run", *words, "--python-module", "main")
            self.assertEqual(outcome.status, 2)
            self.assertIn("goes with a folder and --python", outcome.stderr)
        self.assertFalse((self.work / "ran").exists())

    def test_a_streamlit_app_that_is_run_as_a_script_is_told_how_to_start(self):
        self.write("streamlit/runtime.py", "def exists(): return False")
        advice = "crew run . --python --python-module streamlit -- run main.py"
        self.assertIn(advice, self.failure("config", "import streamlit.runtime"))
        self.assertIn(advice, self.failure("task", "import streamlit.runtime; 1 / 0"))


class Outputs(PythonTest):
    def test_a_framework_that_sends_one_finds_its_fields(self):
        self.serve(echo)
        [line] = self.printed("""
            import dataclasses, json
            print(json.dumps(dataclasses.asdict(crew(task("tea")).kickoff())))
        """)
        sent = json.loads(line)
        self.assertEqual(list(sent), "raw pydantic json_dict tasks_output token_usage".split())
        self.assertEqual((sent["raw"], sent["tasks_output"][0]["agent"]), ("did tea", "Clerk"))
        self.assertEqual(sent["token_usage"]["successful_requests"], 1)


class Processes(PythonTest):
    def code(self, method, definitions, main=ONE_CHILD):
        context = f"import multiprocessing, os\ncontext = multiprocessing.get_context({method!r})\n"
        start = "if __name__ == '__main__':\n" + textwrap.indent(textwrap.dedent(main), "    ")
        return context + textwrap.dedent(definitions) + start

    def test_a_pools_workers_kick_off(self):
        main = """
            with context.Pool(2) as pool:
                print(*(output.raw for output in pool.map(work, ["tea", "jam", "ham"])), sep=",")
        """
        for method in METHODS:
            with self.subTest(method):
                self.serve(echo)
                lines = self.printed(self.code(method, KICK_OFF, main))
                self.assertEqual(lines, ["did note tea,did note jam,did note ham"])

    def test_a_childs_result_is_the_runs_and_it_has_the_inputs(self):
        for method in METHODS:
            with self.subTest(method):
                self.serve(echo)
                self.script(self.code(method, KICK_OFF))
                outcome = self.run_ok("--python", "-i", "topic=jam")
                self.assertEqual((outcome.stdout, outcome.stderr), ("did note jam\n", ""))

    def test_the_working_folder_hides_no_module_from_a_childs_stand_in(self):
        for name in ("json", "contextvars"):
            self.write(f"{name}.py", "raise SystemExit('the wrong module')")
        for method in METHODS:
            with self.subTest(method):
                self.serve(echo)
                self.script(self.code(method, KICK_OFF), "app/main.py")
                self.assertEqual(self.run_ok("app/main.py").stdout, "did note tea\n")

    def test_a_child_that_dies_as_it_starts_holds_nobody_up(self):
        main = f"""
            import multiprocessing.resource_tracker as tracker
            tracker.ensure_running()
            context.set_executable("/bin/false")
            {ONE_CHILD}
            print(child.exitcode); work("jam")
        """
        self.serve(echo)
        self.assertEqual(self.printed(self.code("spawn", KICK_OFF, main)), ["1"])

    def test_a_child_takes_a_turns_message(self):
        self.serve(echo)
        self.script(self.code("spawn", KICK_OFF))
        self.assertEqual(
            self.crew("ask", "--crew", ".", "--python", "jam").stdout, "did note jam\n"
        )

    def test_a_grandchilds_tool_runs_in_the_grandchild(self):
        definitions = """
            from crewai.tools import tool
            @tool
            def who():
                "Says who."
                return multiprocessing.current_process().name
            def inner(): crew(task("ask", agent=agent(tools=[who]))).kickoff()
            def work(_):
                child = context.Process(target=inner, name="inner"); child.start(); child.join()
        """
        for method in METHODS:
            with self.subTest(method):
                self.serve(call("who"), say("Done."))
                self.script(self.code(method, definitions))
                self.assertEqual(self.run_ok().stdout, "Done.\n")
                self.assertEqual(self.requests[-1].said("result"), ["inner"])

    def test_what_goes_wrong_in_a_child_fails_the_run(self):
        earlier = f"crew(task('first')).kickoff()\n{ONE_CHILD}"
        for words, kind, work in (
            ("ZeroDivisionError", "task", "crew(task('t', callback=lambda _: 1 / 0)).kickoff()"),
            ("has ended", "task", "crew(task('t', callback=lambda _: os._exit(0))).kickoff()"),
            ("train() is not supported", "config", "crew(task('t')).train()"),
        ):
            with self.subTest(words):
                self.serve(echo)
                code = self.code("spawn", f"def work(_): {work}\n", earlier)
                self.assertIn(words, self.failure(kind, code))

    def test_a_workers_error_keeps_its_words(self):
        self.serve(echo)
        main = "context.Pool(1).apply(work)"
        why = self.failure(
            "config", self.code("fork", "def work(): crew(task('t')).train()\n", main)
        )
        self.assertRegex(why, r"^crew: main.py:\d+: Crew.train\(\) is not supported by crew$")

    def test_a_childs_death_is_seen_although_its_own_child_lives(self):
        definitions = """
            import time
            def work(_):
                if not os.fork():
                    time.sleep(600)
                crew(task("t", callback=lambda _: os._exit(0))).kickoff()
        """
        self.serve(echo)
        main = "os.fork() or work(0); os.wait()"
        self.assertIn("has ended", self.failure("task", self.code("fork", definitions, main)))

    def test_what_a_callback_starts_is_the_callbacks_own(self):
        """The operator's inputs are not for it, and its exit does not end the run."""
        definitions = f"""
            import sys
            {KICK_OFF}
            def after(_):
                os.fork() or sys.exit(0)
                os.wait()
                {ONE_CHILD}
        """
        main = "crew(task('first {topic}', callback=after)).kickoff()"
        for method in METHODS:
            with self.subTest(method):
                self.serve(echo)
                self.script(self.code(method, definitions, main))
                self.assertEqual(self.run_ok("--python", "-itopic=jam").stdout, "did first jam\n")
                self.assertEqual(self.tasks, ["first jam", "note tea"])

    def test_a_fork_beside_a_thread_that_kicks_off(self):
        """The thread is held while it fills its crew in."""
        main = f"""
            class Slow:
                def __str__(self):
                    if not is_filling.is_set():
                        is_filling.set(); time.sleep(0.2)
                    return "jam"
            is_filling = threading.Event()
            threading.Thread(target=work, args=(Slow(),)).start()
            is_filling.wait()
            {ONE_CHILD}
        """
        self.serve(echo)
        self.printed(self.code("fork", f"import threading, time\n{KICK_OFF}", main))
        self.assertCountEqual(self.tasks, ["note jam", "note tea"])

    def test_each_child_resumes_with_an_answer_of_its_own(self):
        definitions = "def work(_): print(crew(task('same')).kickoff())\n"
        code = self.code("fork", definitions, f"{ONE_CHILD}\n{ONE_CHILD}")
        self.serve(say("one"), say("two"))
        self.assertEqual(self.printed(code), ["one", "two"])
        self.serve(say("three"))
        self.assertEqual(self.printed(code, "--resume"), ["one", "two"])

    def test_a_fork_can_await_kickoffs_after_its_parent_has(self):
        definitions = "import asyncio\ndef work(t): asyncio.run(crew(task(t)).kickoff_async())\n"
        self.serve(echo)
        self.printed(self.code("fork", definitions, f"work('jam')\n{ONE_CHILD}"))
        self.assertEqual(self.tasks, ["jam", "tea"])

    def test_a_bare_fork_ends_without_ending_the_run(self):
        self.serve(echo)
        self.env["PYTHONWARNINGS"] = "ignore"  # Of a fork beside the channel's thread.
        lines = self.printed("""
            import os, subprocess, sys
            for status in (0, 3):
                if not os.fork():
                    sys.exit(status)
                print(os.waitstatus_to_exitcode(os.wait()[1]))
            subprocess.run(["true"], preexec_fn=os.setsid, check=True)
            crew(task("last")).kickoff()
        """)
        self.assertEqual((lines, self.tasks), (["0", "3"], ["last"]))

    def test_a_child_is_sandboxed_too(self):
        self.need_sandbox()
        definitions = """
            def work(_):
                try: open("../outside", "w")
                except PermissionError: crew(task("denied")).kickoff()
        """
        for method in ("fork", "spawn"):
            with self.subTest(method):
                self.serve(echo)
                self.printed(self.code(method, definitions), "--sandbox", "workdir")
                self.assertEqual(self.tasks, ["denied"])

    def test_an_export_refuses_a_childs_kickoff(self):
        for method in METHODS:
            with self.subTest(method):
                self.serve(echo)
                self.script(self.code(method, KICK_OFF))
                outcome = self.crew("new", "out", "--from", "main.py")
                self.assertIn("cannot be exported", outcome.stderr)
                self.assertEqual((outcome.status, self.requests), (2, []))
                self.assertFalse((self.work / "out").exists())
