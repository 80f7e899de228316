"""Profiles: where they are found, what beats what, and whose key goes where."""

import json
import os
import subprocess

from console import ConsoleTest
from harness import KEY, MODEL, call, refuse, say, shell

WORK_KEY = "wk-93b1d07c55aa"


class ProfileTest(ConsoleTest):
    def setUp(self):
        super().setUp()
        self.config = self.home / ".config/crew/config.jsonc"
        self.local = self.listen([say("Local.")])
        self.office = self.listen([say("Office.")])
        self.env["WORK_KEY"] = WORK_KEY

    def profiles(self, local=None, work=None, path=None):
        profiles = {
            "local": {"base-url": self.local.url, "model": "small"} | (local or {}),
            "work": {"base-url": self.office.url, "model": "large", "key-env": "WORK_KEY"}
            | (work or {}),
        }
        text = json.dumps({"default": "local", "profiles": profiles}, indent=1)
        return self.write(path or self.config, "// Mine.\n" + text)

    def ask(self, *options, **more):
        outcome = self.crew("ask", *options, "Go.", **more)
        self.assertEqual(outcome.status, 0, outcome)
        return outcome.stdout.strip()

    def refused(self, words, *args, **more):
        outcome = self.crew(*args, **more)
        self.assertEqual(outcome.status, 2, outcome)
        self.assertRegex(outcome.stderr, words)
        return outcome.stderr


class Finding(ProfileTest):
    def test_the_three_places(self):
        self.profiles()
        self.profiles({"model": "xdg"}, path="xdg/crew/config.jsonc")
        self.profiles({"model": "named"}, path="named.jsonc")
        xdg = {"XDG_CONFIG_HOME": self.work / "xdg"}
        self.ask()
        self.ask(env=xdg)
        self.ask("--config", "named.jsonc", env=xdg)
        self.assertEqual([r.json["model"] for r in self.local.requests], ["small", "xdg", "named"])

    def test_never_in_the_working_folder(self):
        for name in ("config.jsonc", "crew/config.jsonc", ".config/crew/config.jsonc"):
            self.profiles(path=name)
        for env in ({}, {"XDG_CONFIG_HOME": "."}, {"HOME": "."}, {"HOME": None}):
            self.refused("no route is set", "ask", "--no-save", "Go.", env=env)

    def test_the_engine_form_reads_one_only_when_told(self):
        self.profiles()
        self.failed_turn("config", "no route is set")
        self.assertEqual(self.turn("-p", "work")["result"], "Office.")
        self.assertEqual(self.turn("--config", self.config)["result"], "Local.")

    def test_mistakes_are_named(self):
        self.refused("config.jsonc: no such file", "ask", "-p", "work", "Go.")
        self.profiles()
        self.refused("no profile 'wrok'.*local, work", "ask", "-p", "wrok", "Go.")
        for values, words in (
            ({"sanbox": "workdir"}, r"config.jsonc:\d+: .*sanbox; did you mean sandbox"),
            ({"sandbox": "on"}, r"config.jsonc:\d+.*off\|read-only"),
            ({"sandbox": None}, "sandbox takes"),
            ({"max-iter": [1]}, "a whole number"),
            ({"continue": True}, "only on the command line"),
            ({"key-env": "ABSENT"}, "ABSENT, which is not set"),
            ({"key-env": KEY}, "not a key"),
            ({"api-key": KEY}, "no option api-key"),
        ):
            self.profiles(values)
            self.refused(words, "ask", "Go.")
        for text, words in (
            ("", "config.jsonc is empty"),
            ("{", "config.jsonc:1"),
            ('{"sandbox": "workdir"}', "expected"),
            ('{"default": "a", "profiles": {"a": {"jobs": 1, "jobs": 2}}}', "twice"),
        ):
            self.write(self.config, text)
            self.refused(words, "ask", "Go.")
        self.assertEqual(self.crew("help").status, 0)
        self.assertEqual(self.local.requests, [])

    def test_values_of_every_type(self):
        self.write(self.config.parent / "rules.txt", "Be terse.")
        self.write(self.home / "key", WORK_KEY)
        self.profiles(
            {
                "system": "rules.txt",
                "key-file": "~/key",
                "tools": ["read_file", "run_shell"],
                "temperature": 0.5,
                "extra-body": {"seed": 7},
                "header": ["X-A: 1", "X-B: 2"],
                "save": False,
            }
        )
        self.ask()
        [request] = self.local.requests
        self.assertIn("Be terse.", request.text)
        self.assertEqual(request.tools, ["read_file", "run_shell"])
        self.assertEqual((request.json["temperature"], request.json["seed"]), (0.5, 7))
        self.assertEqual(request.headers["x-b"], "2")
        self.assertEqual(request.headers["authorization"], f"Bearer {WORK_KEY}")
        self.assertFalse(self.sessions.exists())


class Precedence(ProfileTest):
    def test_flag_profile_variable_default(self):
        self.profiles({"max-tokens": 1}, {"max-tokens": 3})
        variable = {"CREW_MAX_TOKENS": 2}
        self.ask()
        self.ask(env=variable)
        self.ask("-p", "work", env=variable)
        self.ask("-p", "work", "--max-tokens", 4, env=variable)
        sent = self.local.requests + self.office.requests
        self.assertEqual([request.json["max_tokens"] for request in sent], [1, 2, 3, 4])

    def test_denials_add_up_from_every_source_and_stay(self):
        names = ("profile", "variable", "flag", "free")
        calls = [{"name": "run_shell", "arguments": {"command": f"touch {n}"}} for n in names]
        self.local.script = [say("Ready."), {"call": calls}, say("Done.")]
        self.profiles({"deny-call": ["run_shell(touch profile)"]})
        variable = {"CREW_DENY_CALL": "run_shell(touch variable)"}
        flag = ("--deny-call", "run_shell(touch flag)")
        self.assertEqual(self.crew("engine", *flag, env=variable).stdout.count("--deny-call"), 6)
        self.ask(*flag, env=variable)
        self.profiles()
        self.ask("-c", "--deny-call", "run_shell(rm *)")
        self.assertEqual(os.listdir(self.work), ["free"])

    def test_a_profiles_url_gets_only_its_own_key(self):
        self.profiles()
        self.env |= {
            "OPENAI_API_KEY": KEY,
            "ANTHROPIC_API_KEY": KEY,
            "CREW_KEY_FILE": self.write("key", KEY),
            "CREW_HEADER": f"X-Other: {KEY}",
        }
        self.assertEqual([self.ask(), self.ask("-p", "work")], ["Local.", "Office."])
        self.assertNotIn("authorization", self.local.requests[0].headers)
        self.assertEqual(self.office.requests[0].headers["authorization"], f"Bearer {WORK_KEY}")
        for request in self.local.requests + self.office.requests:
            self.assertEqual(request.path, "/v1/chat/completions")
            self.assertNotIn(KEY, str(request.headers))

    def test_a_profiles_key_goes_to_no_other_url(self):
        self.profiles({"key-env": "WORK_KEY", "header": ["X-Pass: sesame"], "tools": "none"})
        other = self.serve(say("Other."))
        self.assertEqual(self.ask(), "Other.")
        self.assertEqual(self.ask("-p", "local", "--base-url", other.url), "Other.")
        self.assertEqual(self.requests[0].json["model"], MODEL)
        for request in self.requests:
            self.assertNotRegex(str(request.headers), f"{WORK_KEY}|sesame")
            self.assertEqual(request.tools, [])

    def test_a_models_variable_beats_only_the_default_profile(self):
        self.profiles()
        self.ask(env={"OPENAI_MODEL": "mine"})
        self.ask("-p", "local", env={"OPENAI_MODEL": "mine"})
        self.assertEqual([r.json["model"] for r in self.local.requests], ["mine", "small"])

    def test_commands_see_no_profiles_key(self):
        self.local.script = [shell("echo ${WORK_KEY:-unseen}"), say("Done.")]
        self.profiles()
        self.ask()
        self.assertEqual(self.local.requests[1].said("result")[0].strip(), "unseen")

    def test_the_default_profile_leaves_a_project_its_models(self):
        self.profiles()
        self.crew("new", ".")
        agent = {"role": "r", "goal": "g", "backstory": "b", "llm": "gpt-4.1-mini"}
        self.write("agents/writer.jsonc", agent)
        self.assertIn("gpt-4.1-mini", self.crew("check").stdout)
        self.assertEqual(self.crew("run").status, 0)
        self.assertEqual(self.crew("run", "-p", "work").status, 0)
        self.assertEqual(self.local.requests[0].json["model"], "gpt-4.1-mini")
        self.assertEqual(self.office.requests[0].json["model"], "large")

    def test_a_fallback_is_a_profiles_whole_route(self):
        self.office.script = [refuse(503, "Down.")]
        self.profiles(work={"header": ["X-Pass: sesame"], "fallback": ["@local"], "retries": 0})
        self.assertEqual(self.ask("-p", "work", "--max-tokens", 9), "Local.")
        [request] = self.local.requests
        self.assertEqual((request.json["model"], request.json["max_tokens"]), ("small", 9))
        self.assertNotRegex(str(request.headers), f"{WORK_KEY}|sesame")
        self.refused("no profile 'spare'", "ask", "--fallback", "@spare", "Go.")


class Sessions(ProfileTest):
    def test_a_session_keeps_its_profile(self):
        self.profiles(path="mine.jsonc")
        self.ask("--config", "mine.jsonc", "-p", "work", "-m", "huge")
        self.assertEqual([self.ask("-c", cwd=self.home), self.ask("-c")], ["Office."] * 2)
        last = self.office.requests[-1]
        self.assertEqual(last.json["model"], "huge")
        self.assertEqual(last.headers["authorization"], f"Bearer {WORK_KEY}")
        for path in self.sessions.iterdir():
            self.assertNotIn(WORK_KEY, path.read_text())

    def test_another_profile_does_not_lift_a_limit(self):
        self.profiles(work={"tools": "none"})
        self.ask("-p", "work")
        self.assertEqual(self.ask("-c", "-p", "local"), "Local.")
        self.assertEqual(self.local.requests[0].tools, [])

    def test_a_profile_may_say_where_sessions_are(self):
        self.profiles({"sessions": "~/kept"})
        self.ask("-s", "notes", "--tools", "none")
        self.ask("-c")
        self.assertEqual(self.local.requests[1].tools, [])
        self.assertIn("notes", self.crew("sessions").stdout)
        self.assertTrue((self.home / "kept/notes.json").exists())


class Verbs(ProfileTest):
    def test_a_definition_holds_the_values_and_not_the_file(self):
        self.profiles({"tools": "none"})
        default = json.loads(self.crew("engine").stdout)["argsNew"]
        self.assertEqual(default[:3], ["--tools", "none", "--sessions"])
        named = json.loads(self.crew("engine", "-p", "local").stdout)["argsNew"]
        self.config.unlink()
        self.assertEqual(self.crew(*named, env={"OPENAI_API_KEY": KEY}).result, "Local.")
        self.assertNotIn("authorization", self.local.requests[0].headers)

    def test_doctor_says_where_each_setting_came_from_and_what_is_offered(self):
        def list_models(handler):
            asked.append((handler.path, handler.headers["authorization"]))
            handler.send({"json": {"data": [{"id": "large"}, {"id": "huge"}]}})

        asked = []
        plain = self.office.RequestHandlerClass
        self.office.RequestHandlerClass = type("Listing", (plain,), {"do_GET": list_models})
        self.office.script = [call("get_working_folder"), say("Here.")]
        self.profiles(work={"max-iter": 3})
        outcome = self.crew("doctor", "-p", "work", "-j", 2, env={"CREW_RETRIES": 1})
        self.assertEqual(outcome.status, 0, outcome)
        for words in (
            f"work in {self.config}",
            "max-iter in profile work (3)",
            "CREW_RETRIES (1)",
            "--jobs (2)",
            "(from base-url in profile work)",
            "key from WORK_KEY",
            "models   huge, large",
        ):
            self.assertIn(words, outcome.stdout)
        self.assertEqual(asked, [("/v1/models", f"Bearer {WORK_KEY}")])
        unnamed = self.crew("doctor", env={"OPENAI_BASE_URL": self.office.url})
        self.assertRegex(unnamed.stdout, "no model is named.*\n.*huge, large")


class FirstRun(ProfileTest):
    def test_it_writes_a_profile_and_goes_on(self):
        console = self.console("ask", "Go.")
        console.answer("Write a profile", "y\n")
        console.answer("Base URL", "nonsense\n")
        console.answer("Base URL", f"{self.office.url}\n")
        console.answer("hold its key", "sk-pasted-by-mistake\n")
        console.answer("hold its key", "WORK_KEY\n")
        console.answer("Model", "large\n")
        self.assertIn("Office.", console.finish())
        self.assertEqual(os.stat(self.config).st_mode & 0o777, 0o600)
        self.assertNotRegex(self.config.read_text(), f"pasted|{WORK_KEY}")
        self.assertEqual(self.ask(), "Office.")

    def test_it_can_be_declined(self):
        for keys in ("\n", "\x04"):
            console = self.console("chat")
            console.answer("Write a profile", keys)
            self.assertIn("no route is set", console.finish(2))
        self.assertFalse(self.config.parent.exists())

    def test_it_is_not_offered_to_a_script_or_with_something_set(self):
        for more in ({"stdin": subprocess.DEVNULL}, {"env": {"OPENAI_MODEL": "m"}}):
            self.assertNotIn("Write a profile", self.console("ask", "Go.", **more).finish(2))
