"""The engine form: the command line, the envelope, the default agent and the route's settings."""

import json
import os
import shutil
import signal
import socket
import subprocess
import unittest
import uuid

from harness import (
    CREW,
    ENGINE_ONLY,
    HUNG_S,
    KEY,
    MODEL,
    NEEDS_HOST,
    SANITIZED,
    CrewTest,
    call,
    can_unshare,
    refuse,
    say,
    shell,
    wait_for,
)


class Turn(CrewTest):
    def test_the_envelope(self):
        self.serve(say("  Hello, Mira.\n"))
        outcome = self.crew("", "My name is Mira")
        envelope = outcome.envelope
        self.assertEqual(uuid.UUID(envelope.pop("session_id")).version, 4)
        usage = {"prompt_tokens": 11, "completion_tokens": 7, "cached_prompt_tokens": 3}
        usage |= {"total_tokens": 18, "successful_requests": 1}
        self.assertEqual(envelope, {"result": "Hello, Mira.", "is_error": False, "usage": usage})
        self.assertEqual((outcome.status, outcome.stderr), (0, ""))

    def test_the_request(self):
        self.serve(say("Hi."))
        self.turn()
        request = self.requests[0]
        self.assertEqual(request.path, "/v1/chat/completions")
        self.assertEqual(request.headers["authorization"], f"Bearer {KEY}")
        self.assertEqual(set(request.json), {"model", "stream", "tools", "messages"})
        self.assertEqual((request.json["model"], request.json["stream"]), (MODEL, False))
        self.assertEqual(request.tools, ["get_working_folder", "run_shell"])
        self.assertIn("Conversational assistant", request.said("system")[0])

    def test_each_request_extends_the_last(self):
        self.serve(say("Hello."), say("Mira."))
        session = self.crew("", "My name is Mira").envelope["session_id"]
        self.assertEqual(self.crew(session, "What is my name?").result, "Mira.")
        first, second = (request.steps for request in self.requests)
        self.assertEqual(second, [*first, ("assistant", "Hello."), ("user", "What is my name?")])

    def test_replay_as_text(self):
        self.serve(say("Hello."))
        self.turn("--replay", "text", session="s", message="one")
        self.turn("--replay=text", session="s", message="two")
        form = (
            "Here is the conversation so far in this session (may be empty):\n{}\n\n"
            "New user message: {}\n\nReply concisely to the new user message."
        )
        self.assertEqual(
            [request.said("user") for request in self.requests],
            [
                [form.format("(no prior messages)", "one")],
                [form.format("user: one\nassistant: Hello.", "two")],
            ],
        )

    def test_both_tools_on_one_connection(self):
        self.serve(call("get_working_folder"), shell("echo $((6*7))"), say("Done."))
        self.assertEqual(self.turn()["usage"]["total_tokens"], 54)
        self.assertEqual(
            [r.strip() for r in self.requests[2].said("result")], [str(self.work), "42"]
        )
        self.assertEqual(len({request.peer_port for request in self.requests}), 1)

    def test_a_retry_never_reruns_a_tool(self):
        self.serve(shell("echo ran >> log"), refuse(500, "boom"))
        envelope = self.failed_turn("route", "boom")
        self.assertIn("1 tool call had already run", envelope["result"])
        self.assertEqual(((self.work / "log").read_text(), len(self.requests)), ("ran\n", 4))

    def test_max_iter_ends_with_a_request_that_forbids_calls(self):
        self.serve(shell("true"), shell("true"), say("Enough."))
        self.assertEqual(self.turn("--max-iter", "2")["result"], "Enough.")
        self.assertEqual([r.json.get("tool_choice") for r in self.requests], [None, None, "none"])

    def test_a_call_past_max_iter_is_not_run(self):
        self.serve(shell("echo ran >> log"))
        self.failed_turn("limit", "--max-iter", "--max-iter", "1")
        self.assertEqual((self.work / "log").read_text(), "ran\n")

    def test_silence_after_a_tool_is_nudged_once(self):
        self.serve(shell("true"), say(""))
        self.failed_turn("route", "empty")
        self.assertEqual([len(request.said("user")) for request in self.requests], [1, 1, 2])

    def test_system_file_and_no_tools(self):
        self.serve(say("Arr."))
        self.write("pirate.txt", "\ufeffBe a pirate.\r\nAlways.\r\n")
        self.turn("--system", "pirate.txt", "--tools", "none")
        self.assertEqual(self.requests[0].said("system"), ["Be a pirate.\nAlways."])
        self.assertNotIn("tools", self.requests[0].json)

    def test_bad_utf8_becomes_replacement_characters(self):
        self.serve(say("Fine."))
        self.turn(message=b"a\xff\xed\xa0\xbdz")
        self.assertEqual(self.requests[0].said("user"), ["a\ufffd\ufffd\ufffd\ufffdz"])

    def test_the_key_is_scrubbed_from_replies_and_errors(self):
        self.serve(say(f"It is {KEY}."), refuse(401, f"Bad key {KEY}"))
        self.assertEqual(self.turn()["result"], "It is [key].")
        self.failed_turn("auth", f"(401 from {self.route.url}/chat/completions): Bad key [key]")


class Endings(CrewTest):
    def test_the_deadline(self):
        self.serve(say("Late.", delay_s=60))
        self.failed_turn("timeout", "--timeout is 0.2 s", "--timeout", "0.2")

    def test_signals(self):
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            self.serve(say("Late.", delay_s=60))
            child = self.start("s", "Go.")
            wait_for(lambda: self.requests)
            child.send_signal(number)
            outcome = self.finish(child)
            self.assertEqual(
                (outcome.status, outcome.envelope["error"]), (128 + number, "interrupted")
            )
            self.assertEqual((outcome.envelope["session_id"], os.listdir(self.sessions)), ("s", []))

    def test_nobody_listening(self):
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
            self.failed_turn("network", "refused", "--base-url", url, "-m", "m", "--retries", "0")

    def test_exit_zero(self):
        self.serve(refuse(401, "no"))
        for options in (["--exit-zero"], ["--bogus", "value", "--exit-zero"]):
            outcome = self.crew(*options, "--", "s", "Go.")
            self.assertEqual((outcome.status, outcome.envelope["is_error"]), (0, True))
            self.assertEqual(outcome.envelope["session_id"], "s")

    def test_closed_standard_output_cannot_reach_the_transcript(self):
        self.serve(say("Hi."))
        self.crew("s", "Go.", wrapper=["sh", "-c", '"$@" <&- >&- 2>&-', "sh"])
        self.assertEqual(len(json.loads((self.sessions / "s.json").read_text())), 2)

    @unittest.skipIf(SANITIZED, "the sanitizer reserves address space")
    def test_out_of_memory_gives_an_envelope(self):
        self.serve(say("x" * 20_000_000))
        wrapper = ["sh", "-c", 'ulimit -v 12000; exec "$@"', "sh"]
        envelope = self.failed_turn("limit", "out of memory", session="s", wrapper=wrapper)
        self.assertEqual((envelope["session_id"], os.listdir(self.sessions)), ("s", []))


class CommandLine(CrewTest):
    def test_the_message_is_taken_by_position(self):
        self.serve(say("Hi."))
        for message in ("--help", "-", "- buy milk", "--", "run"):
            self.assertEqual(self.crew("", message).status, 0)
            self.assertEqual(self.requests[-1].said("user"), [message])

    def test_after_dashes_no_word_is_a_verb(self):
        self.serve(say("Hi."))
        self.assertEqual(self.turn(session="run")["session_id"], "run")

    def test_usage_errors_start_nothing(self):
        self.serve(say("Hi."))
        for words, args in {
            "did you mean 'crew engine'": ["enigne"],
            "did you mean --timeout": ["--timeuot", "5", "--", "", "Go."],
            "SESSION MESSAGE": ["", "two", "words"],
            "--retries takes a whole number": ["--retries", "-1", "", "Go."],
            "--timeout takes a number of seconds": ["--timeout=soon", "", "Go."],
            "openai|anthropic|responses": ["--api", "gemini", "", "Go."],
            "--model needs a value": ["--model", "--", "", "Go."],
            "--resume does not go with": ["--resume", "", "Go."],
            "--jobs takes": ["-j0", "", "Go."],
            "--extra-body cannot set 'model'": ["--extra-body", '{"model":1}', "", "Go."],
            "--temperature takes": ["--temperature", "hot", "", "Go."],
            "--cert-time takes": ["--cert-time", "2031-04-31", "", "Go."],
            "no option -k;": [f"-k{KEY}", "", "Go."],
            "inputs need --crew": ["-i", "topic=bees", "", "Go."],
            "the message is empty": ["", " "],
        }.items():
            if ENGINE_ONLY and args[0] in ("--resume", "-i"):
                words = "crew-engine has no option"
            outcome = self.crew(*args)
            self.assertEqual((outcome.status, outcome.envelope["error"]), (2, "usage"), args)
            self.assertIn(words, outcome.result)
        self.assertEqual(self.requests, [])

    def test_the_value_of_an_unknown_option_is_not_taken_for_the_session(self):
        outcome = self.crew("--api-key", KEY, "notes", "Go.")
        self.assertEqual((outcome.envelope["session_id"], outcome.stderr), ("notes", ""))

    def test_a_mistyped_verb_on_a_terminal_starts_no_agent(self):
        self.serve(say("Hi."))
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        self.assertEqual(self.crew("rnu", "project", stdout=theirs).status, 2)
        self.assertIn(b"did you mean 'crew run'", os.read(ours, 999))
        self.assertEqual(self.requests, [])

    def test_reserved_verbs_and_the_version(self):
        self.assertIn("reserved", self.crew("flow", "now").stderr)
        self.assertRegex(self.crew("--version").stdout, r"^crew \d+\.\d+\.\d+\n$")

    def test_variables_lose_to_flags(self):
        self.serve(say("Hi."))
        env = {"CREW_MODEL": "by-variable", "CREW_STREAM": "1", "CREW_NO_SAVE": "1"}
        self.turn(env=env)
        self.assertFalse(self.sessions.exists())
        self.turn("--model", "by-flag", "--no-stream", "--save", env=env)
        self.assertTrue(self.sessions.exists())
        sent = [(request.json["model"], request.json["stream"]) for request in self.requests]
        self.assertEqual(sent, [("by-variable", True), ("by-flag", False)])
        self.failed_turn("usage", "CREW_STREAM takes 0 or 1", env={"CREW_STREAM": "maybe"})

    @NEEDS_HOST
    def test_the_engine_definition_runs(self):
        self.serve(say("Hi."), api="anthropic")
        self.write("system.txt", "Be brief.")
        outcome = self.crew(
            "engine", "--api=anthropic", "--system", "system.txt", "--timeout", "1.5e", "-j", "2"
        )
        self.assertEqual(outcome.status, 2)
        outcome = self.crew(
            "engine", "--api=anthropic", "--system", "system.txt", "--timeout", "90.5", "-j", "2"
        )
        definition = json.loads(outcome.stdout)
        options = [
            "--api",
            "anthropic",
            "--timeout",
            "90.5",
            "--jobs",
            "2",
            "--system",
            f"{self.work}/system.txt",
        ]
        options += ["--sessions", str(self.sessions), "--exit-zero", "--"]
        self.assertEqual(definition["argsNew"], [*options, "", "{message}"])
        self.assertEqual(definition["argsResume"], [*options, "{sessionId}", "{message}"])
        self.assertEqual(
            (definition["file"], definition["workdir"]), (os.path.realpath(CREW), str(self.work))
        )
        self.assertEqual(
            (definition["proxy"]["shape"], definition["proxy"]["keyEnv"]),
            ("anthropic", "ANTHROPIC_API_KEY"),
        )
        self.assertEqual(self.crew(*options, "", "Go.", cwd="/", env={"HOME": None}).result, "Hi.")

    def test_the_engine_definition_holds_no_key(self):
        for option in (f"--header=Authorization: Bearer {KEY}", f"--base-url=http://u:{KEY}@h/v1"):
            outcome = self.crew("engine", option)
            self.assertEqual((outcome.status, outcome.stdout), (2, ""))
        self.assertEqual(self.crew("engine", "--base-url=http://h/@cf/v1").status, 0)


class Routes(CrewTest):
    def test_nothing_set(self):
        self.failed_turn("config", "OPENAI_API_KEY and OPENAI_MODEL")
        self.failed_turn("config", "set OPENAI_MODEL", "--base-url", "http://127.0.0.1:1")

    def test_model_spellings(self):
        self.serve(say("Hi."))
        for name, written, sent in [
            ("OPENAI_MODEL", "openai/gpt-4o", "openai/gpt-4o"),
            ("OPENAI_MODEL_NAME", "eu|gpt-4o", "eu|gpt-4o"),
            ("MODEL", "openai/openai/gpt-4o", "openai/gpt-4o"),
            ("MODEL", "meta-llama/Llama-3", "meta-llama/Llama-3"),
        ]:
            self.turn(env={"OPENAI_MODEL": None, name: written})
            self.assertEqual(self.requests[-1].json["model"], sent)

    def test_the_flag_beats_a_providers_url(self):
        self.serve(say("Hi."))
        other = self.listen([say("No.")])
        env = {"OPENAI_MODEL": None, "MODEL": "groq/x", "GROQ_BASE_URL": other.url}
        self.assertEqual(self.turn("--base-url", self.route.url, env=env)["result"], "Hi.")

    def test_a_key_in_the_url_is_not_printed(self):
        self.serve(lambda request: refuse(404, request.path))
        self.failed_turn("route", "?key=[key]", "--base-url", f"{self.route.url}?key=in-the-url")

    def test_base_urls(self):
        self.serve(say("Hi."))
        self.turn(env={"OPENAI_BASE_URL": None, "OPENAI_API_BASE": f" {self.route.url}//?a=b\r\n"})
        self.assertEqual(self.requests[0].path, "/v1/chat/completions?a=b")

    def test_keys(self):
        self.serve(say("Hi."))
        self.write("key", "\ufeffsk-from-a-file\r\n")
        self.turn("--key-file", "key")
        self.turn(env={"OPENAI_API_KEY": ""})
        sent = [request.headers.get("authorization") for request in self.requests]
        self.assertEqual(sent, ["Bearer sk-from-a-file", None])
        self.failed_turn("config", "control character", env={"OPENAI_API_KEY": "sk-1\r\nX: y"})

    def test_anthropic_is_the_default_when_only_its_variables_are_set(self):
        self.serve(say("Hi."), api="anthropic")
        self.turn(env={"CREW_API": None})
        self.turn(
            env={"CREW_API": None, "ANTHROPIC_API_KEY": None, "ANTHROPIC_AUTH_TOKEN": "token-12345"}
        )
        sent = [
            (r.path, r.headers.get("x-api-key"), r.headers.get("authorization"))
            for r in self.requests
        ]
        self.assertEqual(
            sent, [("/v1/messages", KEY, None), ("/v1/messages", None, "Bearer token-12345")]
        )
        self.assertEqual(self.requests[0].headers["anthropic-version"], "2023-06-01")

    def test_azure(self):
        self.serve(say("Hi."))
        self.turn("--base-url", f"{self.route.origin}/openai/deployments/d?api-version=2024-10-21")
        request = self.requests[0]
        self.assertEqual(
            request.path, "/openai/deployments/d/chat/completions?api-version=2024-10-21"
        )
        self.assertEqual(
            (request.headers["api-key"], request.headers.get("authorization")), (KEY, None)
        )

    def test_headers_are_added_and_hidden_from_commands(self):
        self.serve(
            shell("env; cat /proc/[0-9]*/cmdline | tr -d '\\0' | grep -c 'gateway-s[e]cret'"),
            say("Hi."),
        )
        self.turn("--header", "X-Team: blue", "--header", "X-Auth: gateway-secret")
        self.assertEqual(
            (self.requests[0].headers["x-team"], self.requests[0].headers["x-auth"]),
            ("blue", "gateway-secret"),
        )
        self.assertRegex(self.requests[1].said("result")[0], r"(?m)^0$")
        self.assertNotRegex(self.requests[1].said("result")[0], r"gateway-secret|\[key\]")


class Trace(CrewTest):
    def lines(self):
        return [json.loads(line) for line in (self.work / "trace").read_text().splitlines()]

    def test_requests_and_calls(self):
        self.serve(refuse(503, "busy"), shell(f"echo {KEY}"), say("Done."))
        outcome = self.crew("--trace", "trace", "--verbose", "s", "Go.")
        lines = self.lines()
        events = [
            "request",
            "reply",
            "wait",
            "request",
            "reply",
            "tool_call",
            "tool_result",
            "request",
            "reply",
        ]
        self.assertEqual([line["event"] for line in lines], events)
        self.assertEqual(
            (lines[4]["model"], lines[4]["prompt_tokens"], lines[1]["ok"]), (MODEL, 11, False)
        )
        self.assertEqual(
            (lines[5]["arguments"], lines[5]["session_id"]), ({"command": "echo [key]"}, "s")
        )
        self.assertEqual(outcome.stderr, (self.work / "trace").read_text())

    @NEEDS_HOST
    def test_a_killed_turn_leaves_proof(self):
        self.serve(shell("touch started; sleep 60"))
        child = self.start("--trace", "trace", "", "Go.")
        wait_for((self.work / "started").exists)
        child.kill()
        self.assertEqual(self.lines()[-1]["event"], "tool_call")

    @NEEDS_HOST
    def test_no_call_runs_without_its_line(self):
        self.serve(shell("touch ran"))
        self.failed_turn("store", "trace", "--trace", "/dev/full")
        self.assertFalse((self.work / "ran").exists())


@unittest.skipIf(SANITIZED, "the sanitized binary is not static")
@NEEDS_HOST
class Alone(CrewTest):
    def isolated(self, *flags):
        command = ["unshare", *(["-r"] if os.geteuid() else []), *flags]
        if not can_unshare(*command, "true"):
            self.skipTest("namespaces are not allowed here")
        return command

    def test_in_a_root_that_holds_only_itself(self):
        self.serve(shell("ls"), say("No shell."))
        shutil.copy(CREW, self.work / "crew")
        wrapper = [
            *self.isolated(),
            f"--root={self.work}",
            "/crew",
            "--sessions",
            "/s",
            "--",
            "s",
            "Go.",
        ]
        url = self.route.url.replace("127.0.0.1", "localhost")
        env = self.env | {"OPENAI_BASE_URL": url}
        done = subprocess.run(wrapper, env=env, capture_output=True, check=True, timeout=HUNG_S)
        self.assertEqual(json.loads(done.stdout)["result"], "No shell.")
        self.assertIn("no shell", self.requests[1].said("result")[0])
        self.assertTrue((self.work / "s/s.json").exists())

    def test_as_pid_1(self):
        look = "orphan=$(true & echo $!); while [ -e /proc/$orphan ]; do sleep 0.01; done; "
        look += "cat /proc/1/environ; "
        look += "grep -l 'Z (zombie)' /proc/[0-9]*/status; echo end"
        self.serve(shell(look), say("Late.", delay_s=60))
        child = self.start("", "Go.", wrapper=self.isolated("--pid", "--fork", "--mount-proc"))
        wait_for(lambda: len(self.requests) == 2)
        [seen] = self.requests[1].said("result")
        self.assertRegex(seen, "end$")
        self.assertNotRegex(seen, r"\[key\]|/status\n")
        with open(f"/proc/{child.pid}/task/{child.pid}/children") as children:
            os.kill(int(children.read()), signal.SIGTERM)
        outcome = self.finish(child)
        self.assertEqual((outcome.status, outcome.envelope["error"]), (143, "interrupted"))
