"""A limit that the operator set is kept, or its loss is told."""

import json
import os
import re
import subprocess

from console import ConsoleTest
from harness import KEY, call, refuse, say, shell

LISTS = ("argsNew", "argsResume")


class LimitTest(ConsoleTest):
    def setUp(self):
        super().setUp()
        self.serve(say("Hi."))

    def ask(self, *options, **more):
        """Gives the warnings."""
        outcome = self.crew("ask", *options, "Go.", **more)
        self.assertEqual(outcome.status, 0, outcome)
        return outcome.stderr


class Continuing(LimitTest):
    def test_the_model_tools_and_instructions_go_on(self):
        self.write("system.txt", "Be terse.")
        self.write("more.txt", "In French.")
        given = "-m big --tools read_file --system system.txt --instructions @more.txt"
        self.ask("-s", "notes", *given.split())
        self.assertEqual(self.ask("-c", cwd=self.home) + self.ask("-s", "notes"), "")
        self.assertEqual(self.crew("chat", "-c", input="Go.\n").status, 0)
        self.assertEqual(len(self.requests), 4)
        for request in self.requests:
            self.assertEqual((request.json["model"], request.tools), ("big", ["read_file"]))
            self.assertRegex(request.text, "Be terse.*In French")
        self.ask()
        self.assertIn("run_shell", self.requests[-1].tools)

    def test_a_sandbox_that_can_change_the_sessions_is_warned_of(self):
        self.need_sandbox()
        self.assertIn("lift the limits", self.ask("--sandbox", "workdir", cwd=self.home))
        self.assertEqual(self.ask("--sandbox", "read-only", cwd=self.home), "")
        self.assertEqual(self.ask("--sandbox", "workdir"), "")

    def test_the_sandbox_goes_on_until_a_flag_lifts_it(self):
        self.need_sandbox()
        self.ask(env={"CREW_SANDBOX": "read-only"})
        for options, written in (((), False), (("--sandbox", "off"), True)):
            self.serve(shell("touch made"), say("Done."))
            self.ask("-c", *options)
            self.assertEqual((self.work / "made").exists(), written)

    def test_a_variable_counts_only_once_it_changes(self):
        self.env["CREW_TOOLS"] = "run_shell"
        self.ask("--tools", "none")
        self.assertEqual((self.ask("-c"), self.requests[-1].tools), ("", []))
        warnings = self.ask("-c", env={"CREW_TOOLS": "read_file"})
        self.assertIn("CREW_TOOLS (read_file) replaces the session's --tools none", warnings)
        self.assertEqual(self.requests[-1].tools, ["read_file"])

    def test_the_model_chosen_in_a_chat_goes_on(self):
        console = self.console("chat")
        console.answer("> ", "/model other\r")
        console.answer("is other", "Go.\r")
        console.answer("Hi.", "/exit\r")
        console.finish()
        self.ask("-c")
        self.assertEqual(self.requests[-1].json["model"], "other")

    def test_no_key_is_kept_and_that_is_told(self):
        url = self.route.url.replace("//", "//me:sesame@")
        self.ask("--header", "X-Pass: sesame", "--base-url", url)
        for path in self.sessions.iterdir():
            self.assertNotIn("sesame", path.read_text())
        self.assertRegex(self.ask("-c"), "(?s)had --base-url.*had --header")

    def test_a_limit_that_no_turn_has_kept_is_told(self):
        self.ask("-s", "notes")
        warning = "the session does not remember --tools (none)"
        self.assertIn(
            warning, self.crew("ask", "-c", "--tools", "none", "-f", "lost", "Go.").stderr
        )
        self.assertIn(warning, self.crew("chat", "-c", "--tools", "none", input="").stderr)
        self.assertEqual(self.ask("-c", "--tools", "none"), "")
        self.serve(refuse(400, "No."))
        outcome = self.crew("ask", "-c", "--tools", "none", "--deny-call", "run_shell", "Go.")
        self.assertEqual(re.findall("not remember (.*?) ", outcome.stderr), ["--deny-call"])
        self.assertNotIn("remember", self.crew("ask", "--tools", "none", "Go.").stderr)

    def test_a_password_in_the_url_is_a_key(self):
        for login in ("me:sesame-5d1c9", "sesame-5d1c9", "sesame-5d1c9:", "me@home:sesame-5d1c9"):
            self.serve(shell("env"), say("It is sesame-5d1c9."))
            env = {"OPENAI_BASE_URL": self.route.url.replace("//", f"//{login}@")}
            self.assertEqual(self.turn(env=env)["result"], "It is [key].")
            self.assertNotIn("sesame", self.requests[1].text)

    def test_a_password_that_is_a_word_is_masked_only_in_its_url(self):
        text = "The Administrator keeps the PASSWORD of postgres."
        self.write("notes", text)
        for login in ("me:postgres", "me:PASSWORD", "Administrator", "me:of"):
            self.serve(shell("cat notes settings; env"), say(text))
            url = self.route.url.replace("//", f"//{login}@")
            self.write("settings", url)
            self.assertEqual(self.turn(env={"OPENAI_BASE_URL": url})["result"], text)
            self.assertIn(f"{text}http://[key]/", self.requests[1].text)
            self.assertNotIn(f"{login}@", self.requests[1].text)

    def test_a_damaged_record_stops_the_turn(self):
        self.ask("-s", "notes", "--tools", "none")
        self.write(self.sessions / "notes.options", '{"opti')
        outcome = self.crew("ask", "-c", "Go.")
        self.assertEqual((outcome.status, len(self.requests)), (2, 1))
        self.assertIn("notes.options", outcome.stderr)

    def test_the_record_goes_with_its_session(self):
        for removal in ("rm notes", "prune --older-than 0s"):
            self.ask("-s", "notes", "--tools", "none")
            self.assertEqual(os.stat(self.sessions / "notes.options").st_mode & 0o777, 0o600)
            self.assertEqual(self.crew("sessions", *removal.split()).status, 0)
            self.assertEqual(list(self.sessions.glob("notes*")), [])

    def test_the_engine_form_keeps_none_and_warns_of_one(self):
        self.turn("--tools", "none", session="host")
        self.assertEqual(list(self.sessions.glob("*.options")), [])
        self.ask("-s", "notes", "--tools", "none")
        self.assertIn("session remembers", self.console("notes", "Go.", columns=200).finish())


class Variables(LimitTest):
    def test_a_misspelt_limit_stops_everything(self):
        self.env["CREW_SANBOX"] = "workdir"
        self.failed_turn("usage", "CREW_SANBOX names no option; did you mean CREW_SANDBOX?")
        for verb in ("ask Go.", "chat", "run", "check", "engine"):
            outcome = self.crew(*verb.split())
            self.assertEqual((outcome.status, outcome.stdout), (2, ""), verb)
        self.assertEqual(self.requests, [])
        outcome = self.crew("doctor", "--tools", "none")
        self.assertEqual(outcome.status, 1)
        self.assertRegex(outcome.stdout, "FAULT +options +CREW_SANBOX")

    def test_others_get_a_warning(self):
        for name, value, words in (
            ("CREW_MODLE", "x", "did you mean CREW_MODEL?"),
            ("CREW_TIME", "x", "did you mean CREW_TIMEOUT?"),
            ("CREW_READ_ONLY", "1", "CREW_READ_ONLY names no option"),
            ("CREW_SANDBOX", "", "CREW_SANDBOX is empty"),
        ):
            self.assertIn(words, self.ask(env={name: value}))
            self.assertEqual(self.crew("--", "", "Go.", env={name: value}).stderr, "")

    def test_an_empty_url(self):
        env = {"OPENAI_BASE_URL": "", "OPENAI_API_BASE": self.route.url}
        self.assertIn("OPENAI_BASE_URL is empty", self.ask(env=env))
        self.assertEqual(self.ask("--base-url", self.route.url, env=env), "")
        lost = self.crew("ask", "Go.", env={"OPENAI_BASE_URL": "", "OPENAI_API_KEY": None})
        self.assertRegex(lost.stderr, "OPENAI_BASE_URL is empty.*\n.*no route")

    def test_piped_input_that_will_not_be_read(self):
        for words, warned in ((["ask", "Why?"], True), (["ask", "Why?", "-"], False)):
            with open(self.write("log", "oops\n")) as log:
                shown = self.console(*words, stdin=log).finish()
            self.assertEqual("standard input is not read" in shown, warned)
        self.assertEqual(self.ask(input="oops"), "")

    def test_a_mistyped_verb_reaches_no_model(self):
        for words, more in (("aks why", {"stdout": subprocess.DEVNULL}), ("aks why not", {})):
            self.assertIn(
                "'crew ask'?", self.console(*words.split(), columns=200, **more).finish(2)
            )
        self.assertEqual(self.requests, [])


class Sealing(LimitTest):
    def seal(self, *options, **more):
        outcome = self.crew("engine", *options, **more)
        self.assertEqual(outcome.status, 0, outcome)
        return json.loads(outcome.stdout)

    def test_variables_are_sealed(self):
        self.need_sandbox()
        env = {"CREW_SANDBOX": "workdir", "CREW_ALLOW_READ": ".", "CREW_MAX_ITER": 2}
        sealed = " ".join(self.seal(env=env)["argsResume"])
        self.assertIn(f"--max-iter 2 --sandbox workdir --allow-read {self.work} ", sealed)

    def test_the_routes_variables_are_left_to_the_host_aloud(self):
        outcome = self.crew("engine", env={"CREW_HEADER": f"Authorization: {KEY}"})
        self.assertNotIn("--header", outcome.stdout)
        self.assertIn("CREW_HEADER is not in the definition", outcome.stderr)

    def test_what_cannot_work_is_not_sealed(self):
        self.write("file", "")
        for options in (
            "--tools run_shel",
            "--system absent",
            "--system /dev/stdin",
            "--instructions @absent",
            "--schema absent",
            "--tool absent",
            "--mcp-config absent",
            "--crew absent",
            "--allow-write absent",
            "--key-file absent",
            "--ca-file absent",
            "--base-url ftp://absent",
            "--trace absent/log",
            "--sessions file/under",
            "--fallback @absent",
            "--input a=b",
        ):
            outcome = self.crew("engine", *options.split())
            self.assertEqual((outcome.status, outcome.stdout), (2, ""), options)
            causes = "absent|run_shel|/dev/stdin|bad URL|not a folder|need --crew"
            self.assertRegex(outcome.stderr, causes, options)

    def test_sealing_needs_no_route_and_leaves_nothing(self):
        bare = {name: None for name in self.env if name.startswith("OPENAI")}
        self.seal("--trace", "log", "--key-env", "HOST_KEY", "--fallback", "groq/x", env=bare)
        self.assertEqual((os.listdir(self.home), os.listdir(self.work)), (["work"], []))

    def test_doctor_tries_a_definition(self):
        system = self.write("system.txt", "Be terse.")
        definition = self.seal("--system", system, "-m", "r|m", "--sessions", "kept")

        def doctor(**changes):
            self.serve(call("get_working_folder"), say("Here."))
            path = self.write("engine.json", definition | changes)
            return self.crew("doctor", path, cwd=self.home)

        outcome = doctor()
        self.assertEqual(outcome.status, 0, outcome)
        self.assertIn(f"{self.work}/kept is writable", outcome.stdout)
        self.assertNotIn("no-exit-zero", outcome.stdout)
        self.assertEqual(self.requests[1].json["model"], "r|m")
        self.assertEqual(self.requests[1].said("result"), [str(self.work)])
        for changes, words in (
            ({"file": "/absent"}, "no program"),
            ({"workdir": "/absent"}, "workdir /absent"),
            ({"argsResume": definition["argsResume"][2:]}, "the same options"),
            ({k: ["--exit-zero", "--odd", *definition[k]] for k in LISTS}, "no option --odd"),
            ({"proxy": self.seal()["proxy"]}, "proxy.model"),
        ):
            outcome = doctor(**changes)
            self.assertNotEqual(outcome.status, 0)
            self.assertIn(words, outcome.stdout + outcome.stderr)
        system.unlink()
        outcome = doctor()
        self.assertEqual(outcome.status, 1)
        self.assertRegex(outcome.stdout, "FAULT.*system.txt")


class Projects(LimitTest):
    def test_check_shows_what_run_will_add(self):
        self.crew("new", ".")
        env = {"CREW_TOOLS": "run_shell", "CREW_MAX_ITER": 3}
        shown = self.crew("check", env=env).stdout
        self.assertRegex(shown, "tools +run_shell")
        self.assertIn("Limits: CREW_MAX_ITER (3)", shown)
        self.assertEqual(self.crew("check", "--tools", "run_shel").status, 2)

    def test_an_export_runs_in_the_sandbox(self):
        self.need_sandbox()
        self.write(
            "old/main.py",
            "import contextlib\n"
            "from crewai import Agent, Crew, Task\n"
            "with contextlib.suppress(OSError):\n"
            f"    open('{self.work}/made', 'w')\n"
            "a = Agent(role='r', goal='g', backstory='b')\n"
            "t = Task(description='d', expected_output='e', agent=a)\n"
            "Crew(agents=[a], tasks=[t]).kickoff()\n",
        )
        env = {"CREW_SANDBOX": "read-only"}
        outcome = self.crew("new", "out", "--from", "old", env=env)
        self.assertEqual(outcome.status, 0, outcome)
        self.assertTrue((self.work / "out/crew.jsonc").exists())
        self.assertFalse((self.work / "made").exists())
