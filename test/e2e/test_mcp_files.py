"""MCP files as editors write them, optional servers, what arguments and results go through, and
tools that share a name."""

import json
import shlex
import shutil
import sys

import mcp_server
from harness import call, say
from test_mcp import McpTest, named, program, script
from tooling import together


class Editors(McpTest):
    def environment(self, name, content, *variables):
        """What the one server of this file finds in its environment."""
        options = ("--tools", "none", "--mcp-config", self.write(name, content))
        return json.loads(self.tool_result(call("environment", names=variables), *options))

    def test_a_tilde_is_the_home_folder(self):
        shutil.copy(mcp_server.__file__, self.home / "server.py")
        entry = {"command": sys.executable, "args": ["-S", "~/server.py", "{}"], "cwd": "~"}
        entry["env"] = {"A": "~/db", "B": "x~/y"}
        seen = self.environment("m.json", {"mcpServers": {"s": entry}}, "A", "B")
        home = str(self.home)
        self.assertEqual([seen["cwd"], seen["A"], seen["B"]], [home, home + "/db", "x~/y"])

    def test_vs_code(self):
        self.env |= {"ZONE_NAME": "north", "PASS_PHRASE": "open-sesame-41"}
        self.write("app/.env", "FROM_FILE=1\nBOTH=file\n")
        wanted = {
            "${workspaceFolder}${/}db": f"{self.work}/app/db",
            "${workspaceFolderBasename} ${userHome}": f"app {self.home}",
            "${input:zone-name} ${input:port}": "north 80",
            "${input:pass-phrase}": "[key]",
        }
        env = {f"V{i}": text for i, text in enumerate(wanted)}
        content = {
            "inputs": [{"id": "port", "default": "80"}, {"id": "pass-phrase", "password": True}],
            "servers": {"s": program() | {"envFile": ".env", "env": env | {"BOTH": "entry"}}},
        }
        seen = self.environment("app/.vscode/mcp.json", content, *env, "FROM_FILE", "BOTH")
        self.assertEqual([seen[name] for name in env], list(wanted.values()))
        self.assertEqual((seen["FROM_FILE"], seen["BOTH"]), ("1", "entry"))

    def test_an_input_without_a_value_names_its_variable(self):
        self.serve(say("Unused."))
        options = self.config(s=program() | {"env": {"A": "${input:api-key}"}})
        self.failed_turn("config", "the variable API_KEY is not set", *options)

    def test_the_forms_of_other_editors(self):
        self.env["WHO"] = "Mira"
        entry = program()
        words = [entry["command"], *entry["args"]]
        zed = {"path": words[0], "args": words[1:], "env": {"A": "Mira"}}
        for content in (
            {"context_servers": {"s": {"command": zed}}},
            {"mcp": {"servers": {"s": entry | {"env": {"A": "${env:WHO}"}}}}},
            {"mcp": {"s": {"type": "local", "command": words, "environment": {"A": "{env:WHO}"}}}},
            {"mcpServers": {"s": {"command": shlex.join(words), "env": {"A": "$WHO"}}}},
        ):
            with self.subTest(content):
                self.assertEqual(self.environment("m.json", content, "A")["A"], "Mira")

    def test_a_dollar_sign_in_a_value_stays(self):
        self.env["WHO"] = "Mira"
        entry = program() | {"env": {"A": "pa$WHO", "B": "$UNSET"}}
        seen = self.environment("m.json", {"mcpServers": {"s": entry}}, "A", "B")
        self.assertEqual((seen["A"], seen["B"]), ("pa$WHO", "$UNSET"))

    def test_a_list_of_tools_is_a_filter(self):
        for tools, offered in ((["b"], ["b"]), (["*"], ["a", "b"])):
            self.serve(say("Done."))
            self.turn(*self.config(s=program(tools=named("a", "b")) | {"tools": tools}))
            self.assertEqual(self.requests[0].tools, offered)


class Optional(McpTest):
    def test_the_turn_goes_on_with_a_warning(self):
        self.serve(say("Done."))
        options = self.config(
            down=script("echo login expired >&2") | {"optional": True},
            unset={"url": "${NOWHERE}", "required": False},
            up=program(tools=named("a")),
        )
        outcome = self.crew("ask", *options, "Go.")
        self.assertEqual((outcome.status, self.requests[0].tools), (0, ["a"]))
        self.assertRegex(outcome.stderr, "without the optional MCP server down: .*login expired")
        self.assertRegex(outcome.stderr, "without the optional MCP server unset: .*NOWHERE")

    def test_the_others_are_still_required(self):
        self.serve(say("Unused."))
        options = self.config(a=script("exit") | {"optional": True}, b=script("exit"))
        self.failed_turn("tool", "MCP server b", *options)

    def test_an_option_lets_a_project_go_on_unedited(self):
        servers = [self.http(key="another")["url"], {"url": "${NOWHERE}"}]
        agent = {"role": "r", "goal": "g", "backstory": "b", "mcps": servers[:1]}
        task = {"name": "t", "description": "d", "expected_output": "e", "agent": "a"}
        self.write("agents/a.jsonc", agent)
        self.write("crew.jsonc", {"name": "c", "agents": ["a"], "tasks": [task]})
        self.serve(say("Done."))
        refused = self.crew("run")
        self.assertEqual((refused.status, self.requests), (1, []))
        self.assertRegex(refused.stderr, r"HTTP 401.*\(--mcp-optional goes on without it\)")

        self.write("agents/a.jsonc", agent | {"mcps": servers})
        self.assertEqual(self.crew("check").status, 2)
        self.assertEqual(self.crew("check", "--mcp-optional").status, 0)
        outcome = self.crew("run", "--mcp-optional")
        self.assertEqual((outcome.status, outcome.stdout), (0, "Done.\n"))
        self.assertRegex(outcome.stderr, "without the optional MCP server .*HTTP 401")
        self.assertRegex(outcome.stderr, "without the optional MCP server .*NOWHERE")


class Calls(McpTest):
    def test_slips_are_mended_and_unknown_arguments_refused(self):
        server = self.http()
        properties = {"n": {"type": "integer"}, "tags": {"type": "array"}}
        self.server.script.tools = [{"name": "echo", "inputSchema": {"properties": properties}}]
        mended, refused = self.results(server, call("echo", n="2", tags='["a"]'), call("echo", m=1))
        self.assertEqual(json.loads(mended), {"n": 2, "tags": ["a"]})
        self.assertRegex(refused, '^Error: .*no argument "m"')

    def test_structured_data_arrives_once(self):
        for texts, data, told in (
            (["2 rooms"], {"rooms": ["A", "B"]}, '2 rooms\n{"rooms":["A","B"]}'),
            (['{"a": 1, "b": 2}'], {"a": 1, "b": 2}, '{"a": 1, "b": 2}'),
            (["warm"], {"result": "warm"}, "warm"),
            (["1", "2"], {"result": [1, 2]}, "1\n2"),
            (["1", "2"], {"result": [1, 3]}, '1\n2\n{"result":[1,3]}'),
        ):
            content = [{"type": "text", "text": text} for text in texts]
            outcome = {"result": {"content": content, "structuredContent": data}}
            server = self.http()
            self.server.script.tool_echo = lambda *_, outcome=outcome: outcome
            self.assertEqual(self.results(server, call("echo")), [told])

    def test_a_stream_resumes_in_the_session_that_it_began_in(self):
        server = self.http("resumed")
        script, seen = self.server.script, self.server.seen

        def slow(_request, _send):
            """Its stream ends only once the other call has found the session gone."""
            script.until(lambda: "first round" in script.answers)
            self.server.forget = 1
            script.note({"id": "forgotten"})
            script.until(lambda: "renewed" in script.answers)
            return mcp_server.text("slow")

        def in_two_rounds(request, _send):
            if "requestState" in request["params"]:
                script.note({"id": "renewed"})
                return mcp_server.text("renewed")
            script.note({"id": "first round"})
            script.until(lambda: "forgotten" in script.answers)
            return {"result": {"resultType": "input_required", "requestState": "two"}}

        script.tool_hang, script.tool_again = slow, in_two_rounds
        both = together(call("hang"), call("again"))
        self.assertEqual(self.results(server, both), ["slow", "renewed"])
        resumed = [headers["Mcp-Session-Id"] for method, headers in seen if method == "GET"]
        self.assertEqual(sorted(resumed), ["s-1", "s-1", "s-1x"])


class Namesakes(McpTest):
    def project(self, *tools):
        for name in "ab":
            tool = {"name": "v", "description": name, "command": ["echo", name]}
            self.write(f"tools/{name}.json", tool)
        self.write("agents/ann.jsonc", {"role": "r", "goal": "g", "backstory": "b", "tools": tools})
        task = {"name": "t", "description": "d", "expected_output": "e", "agent": "ann"}
        self.write("crew.jsonc", {"agents": ["ann"], "tasks": [task]})
        self.serve(call("v"), call("v_2"), say("Done."))

    def told(self):
        return [result.strip() for result in self.requests[-1].said("result")]

    def test_in_one_project(self):
        self.project("custom:a", "custom:b")
        self.assertIn("two tools are named v", self.crew("run").stderr)
        self.assertEqual(self.told(), ["a", "b"])

    def test_the_project_has_one_and_the_operator_another(self):
        self.project("custom:a")
        self.assertEqual(self.crew("run", "--tool", "tools/b.json").status, 0)
        self.assertEqual(self.told(), ["a", "b"])
