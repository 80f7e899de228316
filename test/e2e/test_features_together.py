"""Where profiles, sessions, definitions, rules and attachments meet."""

import json
import os
import signal

from harness import KEY, call, refuse, say, shell, wait_for
from test_chat_commands import ChatTest

REMINDER = "had already run"
LOOK = call("get_working_folder")
LOG = "a line of the log\n" * 100_000


class Pruning(ChatTest):
    def prune(self, age="0s"):
        outcome = self.crew("sessions", "prune", "--older-than", age, "--json")
        self.assertEqual(outcome.status, 0, outcome)
        return sorted(path.name for path in self.sessions.glob("s*"))

    def test_attachments_go_with_their_session(self):
        self.serve(say("Read."))
        self.crew("ask", "-s", "s", "-f", self.write("log", LOG), "Go.")
        self.assertIn("s.files", self.prune("1d"))
        self.assertEqual(self.prune(), [])

    def test_attachments_that_lost_their_session_go_but_not_a_strangers_folder(self):
        self.serve(say("Read."))
        self.crew("ask", "-s", "s", "-f", self.write("log", LOG), "Go.")
        (self.sessions / "s.json").unlink()
        self.write(self.sessions / "some.files/notes", "Mine.").parent.chmod(0o700)
        self.assertIn("s.files", self.prune("1d"))
        self.assertEqual(self.prune(), ["some.files"])

    def test_a_session_that_was_undone_goes_but_not_a_strangers_list(self):
        self.serve(say("A"))
        self.chat("--tools", "none")
        self.enter("one", "/undo")
        self.leave()
        self.write(self.sessions / "some.json", "[]").chmod(0o644)
        self.assertEqual(self.prune(), ["some.json"])

    def test_a_session_with_only_calls_keeps_its_limits(self):
        self.serve(LOOK, refuse(400, "broken"))
        self.crew("ask", "-s", "s", "--tools", "get_working_folder", "Go.")
        os.utime(self.sessions / "s.options", (0, 0))
        self.assertEqual(self.prune("1d"), ["s.calls", "s.options"])
        self.assertEqual(self.prune(), [])


class GoingBack(ChatTest):
    def told(self):
        return [REMINDER in request.text for request in self.requests]

    def test_a_retry_is_told_what_ran_and_the_next_turn_is_not(self):
        self.serve(LOOK, say("A"), LOOK, say("B"), say("C"))
        self.chat()
        self.enter("one", "/retry", "two")
        self.assertEqual(self.told(), [False, False, True, True, False])
        lines = (self.sessions / "s.calls").read_text().splitlines()
        self.assertEqual({json.loads(line)["turn"] for line in lines}, {1})

    def test_the_turn_after_an_undone_first_turn_is_told(self):
        self.serve(LOOK, say("A"), say("B"), say("C"))
        self.chat()
        self.enter("one", "/undo", "two", "three")
        self.assertEqual(self.told(), [False, False, True, False])


class Limits(ChatTest):
    def test_they_outlive_a_kill_in_the_first_turn(self):
        self.serve(shell("touch begun; sleep 99"))
        child = self.start("ask", "-s", "s", "--deny-call", "run_shell(mkdir *)", "Go.")
        wait_for((self.work / "begun").exists)
        child.send_signal(signal.SIGKILL)
        self.finish(child)
        self.serve(shell("mkdir made"), say("Done."))
        self.assertEqual(self.crew("ask", "-c", "Go on.").status, 0)
        self.assertIn("denied by the rule", self.requests[1].said("result")[0])

    def test_a_denial_holds_for_the_tools_of_an_attachment(self):
        self.serve(call("search_attachments", pattern="line"), say("Done."))
        log = self.write("log", LOG)
        self.crew("ask", "-f", log, "--deny-call", "search_attachments", "Go.")
        self.assertIn("denied by the rule", self.requests[1].said("result")[0])


class Fallbacks(ChatTest):
    def test_a_profile_with_no_url_has_the_route_of_the_variables(self):
        self.serve(say("Wrong."))
        gateway, office = self.listen([say("Gateway.")]), self.listen([refuse(503, "down")])
        profiles = {"work": {"base-url": office.url, "model": "big"}, "small": {"model": "small"}}
        self.write(self.home / ".config/crew/config.jsonc", {"profiles": profiles})
        options = "-p work --fallback @small --retries 0".split()
        outcome = self.crew("ask", *options, "Go.", env={"CREW_BASE_URL": gateway.url})
        self.assertEqual((outcome.stdout, self.requests), ("Gateway.\n", []))
        self.assertNotIn(KEY, str(office.requests[0].headers))

    def test_the_schema_goes_along_in_the_other_dialect(self):
        self.serve(refuse(503, "down"))
        spare = self.listen([say('{"n": "x"}'), say('{"n": 1}')])
        env = {"ANTHROPIC_BASE_URL": spare.origin, "ANTHROPIC_API_KEY": "spare-key-123"}
        schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
        options = "--fallback anthropic/spare --retries 0 --tools none --schema".split()
        envelope = self.turn(*options, json.dumps(schema), env=env)
        self.assertEqual((json.loads(envelope["result"]), envelope["model"]), ({"n": 1}, "spare"))
        for request in spare.requests:
            self.assertEqual(request.json["output_config"]["format"]["type"], "json_schema")


class Definitions(ChatTest):
    def test_what_only_the_host_has_is_a_warning(self):
        self.write("unset.json", {"mcpServers": {"s": {"command": "${ONLY_HOST}"}}})
        self.write("down.json", {"mcpServers": {"s": {"command": "false"}}})
        self.serve(say("Never."))
        for options, words, status in (
            ("--tools web_search", "web_search needs", 2),
            ("--mcp-config unset.json", "ONLY_HOST is not set", 2),
            ("--mcp-config down.json", "MCP server s", 1),
        ):
            outcome = self.crew("engine", *options.split())
            self.assertEqual(outcome.status, 0, outcome)
            self.assertRegex(outcome.stderr, f"warning: .*{words}")
            self.assertEqual(self.crew("ask", *options.split(), "Go.").status, status)

    def test_a_trace_may_go_to_standard_error(self):
        self.assertIn("/dev/fd/2", self.crew("engine", "--trace", "/dev/fd/2").stdout)

    def test_doctor_knows_what_the_small_build_lacks(self):
        program = self.write("crew-engine", "")
        program.chmod(0o700)
        for options, lack in (
            ("--instructions Hi.", "option --instructions"),
            ("--tools read_file", "tool read_file"),
            ("--tools run_shell --deny-call run_shell", None),
        ):
            self.serve(LOOK, say("Here."))
            definition = json.loads(self.crew("engine", "-m", "r|m", *options.split()).stdout)
            path = self.write("engine.json", definition | {"file": str(program)})
            outcome = self.crew("doctor", path)
            self.assertEqual(outcome.status, 1 if lack else 0, outcome)
            if lack:
                self.assertIn(f"crew-engine has no {lack},", outcome.stdout)


class Checking(ChatTest):
    def check(self, *tasks):
        self.write("agents/a.json", {"role": "R", "goal": "G", "backstory": "B"})
        usual = {"agent": "a", "description": "D", "expected_output": "E"}
        tasks = [usual | task | {"name": f"t{i}"} for i, task in enumerate(tasks)]
        self.write("crew.jsonc", {"name": "p", "agents": ["a"], "tasks": tasks})
        outcome = self.crew("check")
        return outcome.status, "input_files.x" in outcome.stderr

    def test_a_missing_input_file(self):
        reads = {"input_files": {"x": "notes.txt"}}
        self.assertEqual(self.check(reads), (2, True))
        self.assertEqual(self.check({}, reads), (0, True))
        self.assertEqual(self.check({"output_file": "notes.txt"}, reads), (0, False))
        self.write("notes.txt", "Here.")
        self.assertEqual(self.check(reads), (0, False))
