"""`crew serve` as an MCP server, on standard streams and over HTTP."""

import json
import os
import select
import signal
import subprocess
import threading
from pathlib import Path

from harness import CREW, HUNG_S, KEY, refuse, say, shell, wait_for
from serving import TOKEN, ServeTest

HANDSHAKES = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
STATELESS = "2026-07-28"
VERSION = "io.modelcontextprotocol/protocolVersion"
META = {VERSION: STATELESS, "io.modelcontextprotocol/clientCapabilities": {}}
SHELL = ("--tools", "run_shell")
MIB = 1 << 20


def request(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def tool_call(name, arguments, id=1, **more):
    return request("tools/call", id, name=name, arguments=arguments, **more)


def ask(message="Go.", id=1, **more):
    return tool_call("ask", {"message": message}, id, **more)


def cancellation(id):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}


def texts(reply):
    return [block["text"] for block in reply["result"]["content"]]


def waits_for_a_file(request):
    """A route. Asked NAME, it has a command write NAME.pid, and wait until NAME.go is there."""
    name = request.said("user")[-1]
    if request.said("result"):
        return say(f"{name} is done")
    return shell(f"echo $$ >{name}.pid; until [ -e {name}.go ]; do sleep 0.02; done")


class McpTest(ServeTest):
    def command_of(self, name):
        """Waits until the command of `waits_for_a_file` runs. Gives its folder in /proc."""
        file = self.work / f"{name}.pid"
        pid = wait_for(lambda: file.exists() and file.read_text().strip(), f"the command of {name}")
        return Path("/proc", pid)

    def assert_ends(self, command):
        wait_for(lambda: not command.exists(), "the command's end")

    def assert_error(self, reply, code, words=""):
        self.assertEqual(reply["error"]["code"], code, reply)
        self.assertIn(words, reply["error"]["message"])

    def assert_failed(self, reply, words):
        self.assertTrue(reply["result"]["isError"], reply)
        self.assertIn(words, texts(reply)[0])


class StdioTest(McpTest):
    def open(self, *options):
        self.server = self.start("serve", "--mcp", *options, stdin=subprocess.PIPE, bufsize=0)
        self.addCleanup(self.check_end, self.server)

    def check_end(self, server):
        """Unless the test has seen to its end, the server must have no more to say."""
        if server.returncode is None:
            outcome = self.finish(server)
            self.assertEqual((outcome.status, outcome.stdout), (0, ""), outcome)

    def tell(self, *messages):
        lines = [m if isinstance(m, bytes) else json.dumps(m).encode() for m in messages]
        rest = memoryview(b"".join(line + b"\n" for line in lines))
        while rest:
            rest = rest[self.server.stdin.write(rest) :]

    def hear(self):
        self.assertTrue(select.select([self.server.stdout], [], [], HUNG_S)[0], "no message came")
        line = self.server.stdout.readline() or self.fail(self.finish(self.server))
        self.assertNotIn(KEY, line.decode())
        return json.loads(line)

    def exchange(self, message):
        self.tell(message)
        return self.hear()

    def tools(self):
        return self.exchange(request("tools/list"))["result"]["tools"]


class Protocol(StdioTest):
    def setUp(self):
        super().setUp()
        self.serve(lambda request: say("Hello."))
        self.open("--request-memory", 8)

    def test_the_handshake_agrees_on_a_revision(self):
        for asked, agreed in [
            *((each, each) for each in HANDSHAKES),
            ("2031-01-01", HANDSHAKES[0]),
        ]:
            result = self.exchange(request("initialize", protocolVersion=asked))["result"]
            self.assertEqual(result["protocolVersion"], agreed)
        self.assertEqual(result["capabilities"], {"tools": {}})
        self.assertEqual(result["serverInfo"]["name"], "crew")

    def test_only_a_request_gets_a_reply_and_it_has_its_id(self):
        initialized = {"jsonrpc": "2.0", "method": "notifications/initialized"}
        self.tell(initialized, b"", b" \r", cancellation(9), cancellation([]))
        self.tell({"jsonrpc": "2.0", "id": 4, "result": {}})
        for id in (0, -1, 2**70, "", 'é"\n'):
            reply = self.exchange(request("ping", id))
            self.assertEqual(reply, {"jsonrpc": "2.0", "id": id, "result": {}})

    def test_the_stateless_revision(self):
        found = self.exchange(request("server/discover", _meta=META))["result"]
        self.assertEqual(found["supportedVersions"], [STATELESS, *HANDSHAKES])
        listed = self.exchange(request("tools/list", _meta=META))["result"]
        self.assertLessEqual({"ttlMs", "cacheScope"}, set(found) & set(listed))
        called = self.exchange(ask(_meta=META))["result"]
        for result in (found, listed, called):
            self.assertEqual(result["resultType"], "complete")
            self.assertEqual(result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "crew")
        error = self.exchange(ask(_meta=META | {VERSION: "1999-01-01"}))["error"]
        self.assertEqual((error["code"], error["data"]["requested"]), (-32022, "1999-01-01"))
        self.assertEqual(error["data"]["supported"], found["supportedVersions"])

    def test_a_bad_message_is_refused_and_the_next_is_answered(self):
        for message, code, words in (
            (b"{", -32700, "the message:1:"),
            (b'"\xff"', -32700, "the message:1:"),
            (b"[" * 200, -32700, ""),
            (b"7", -32600, "a method"),
            (b"[]", -32600, "1 to 100"),
            ([request("ping")] * 101, -32600, "1 to 100"),
            (request("ping", None), -32600, "its id"),
            (request("ping") | {"jsonrpc": "1.0"}, -32600, "2.0"),
            (request("ping") | {"params": [1]}, -32602, "an object"),
            (request("resources/list"), -32601, "resources/list"),
            (request("ping", _meta=META), -32601, "ping"),
            (request("server/discover"), -32602, VERSION),
            (request("tools/list", _meta={VERSION: STATELESS}), -32602, "clientCapabilities"),
            (request("tools/list", cursor="x"), -32602, "cursor"),
            (tool_call("other", {}), -32602, "no tool 'other' here, only ask"),
            (tool_call("ask", "Hi"), -32602, "'arguments'"),
            (ask("x" * 16 * MIB), -32600, "over the limit of 16 MiB"),
            (request("ping", junk=[[]] * MIB), -32600, "--request-memory"),
        ):
            self.assert_error(self.exchange(message), code, words)
        self.assertEqual(self.requests, [])
        self.assertEqual(texts(self.exchange(ask())), ["Hello."])

    def test_a_batch(self):
        self.tell([cancellation(9)])
        pong, answer = self.exchange([request("ping", 1), cancellation(9), ask(id=2)])
        self.assertEqual((pong["id"], answer["id"], texts(answer)), (1, 2, ["Hello."]))


class Ask(StdioTest):
    def test_an_answer_and_nothing_is_saved(self):
        self.serve(say(f"Two\nlines, {KEY}."))
        self.open()
        (tool,) = self.tools()
        schema = tool["inputSchema"]
        self.assertEqual((tool["name"], schema["required"]), ("ask", ["message"]))
        self.assertEqual(list(schema["properties"]), ["message", "session"])
        result = self.exchange(tool_call("ask", {"message": "Hi", "session": None}))["result"]
        content = [{"type": "text", "text": "Two\nlines, [key]."}]
        self.assertEqual(result, {"content": content, "isError": False})
        self.assertEqual((self.requests[0].said("user"), self.requests[0].tools), (["Hi"], []))
        self.assertFalse(self.sessions.exists())

    def test_a_session_is_the_engines(self):
        self.serve(say("One."), say("Two."), say("Three."))
        self.open()
        self.turn(session="notes", message="First")
        self.exchange(tool_call("ask", {"message": "Second", "session": "notes"}))
        self.turn(session="notes", message="Third")
        self.assertEqual(self.requests[1].said("user"), ["First", "Second"])
        self.assertEqual(self.requests[2].said("assistant"), ["One.", "Two."])

    def test_bad_arguments_are_told_to_the_clients_model(self):
        self.serve(say("No."))
        self.open()
        for arguments, words in (
            (None, "'message' is missing"),
            ({"message": " "}, "or empty"),
            ({"message": 1}, "must be a string"),
            ({"message": "Hi", "model": "other"}, "no parameter 'model'"),
            ({"message": "Hi", "session": "../x"}, "not a session id"),
        ):
            self.assert_failed(self.exchange(tool_call("ask", arguments)), words)
        self.assertEqual(self.requests, [])

    def test_a_failed_run_is_a_result(self):
        self.serve(refuse(401, f"Bad key {KEY}"), say("x" * 9 * MIB), say("Fine."))
        self.open("--request-memory", 8)
        self.assert_failed(self.exchange(ask()), "Bad key [key]")
        self.assert_failed(self.exchange(ask()), "--request-memory")
        self.assertEqual(texts(self.exchange(ask())), ["Fine."])

    def test_an_unfinished_answer_is_marked(self):
        choice = {"message": {"content": '{"a": 1}'}, "finish_reason": "length"}
        self.serve({"json": {"choices": [choice]}})
        self.open()
        reply = self.exchange(ask())
        self.assertIn("cut off", texts(reply)[1])
        self.assertEqual(reply["result"]["_meta"], {"crew/truncated": True})
        self.assertNotIn("structuredContent", reply["result"])

        self.serve(shell("true"), say("So far."))
        self.open(*SHELL, "--max-iter", 1)
        reply = self.exchange(ask())
        self.assertRegex("|".join(texts(reply)), r"^So far\.\|.*stopped before")
        self.assertEqual(reply["result"]["_meta"], {"crew/stopped": "max_iter"})

    def test_a_schema_is_promised_only_if_all_of_it_is_checked(self):
        self.serve(lambda request: say('Here:\n{"a": "b"}'))
        for rule, is_promised in (({"type": "string"}, True), ({"pattern": "^x"}, False)):
            schema = {"type": "object", "properties": {"a": rule}}
            self.open("--schema", json.dumps(schema))
            self.assertEqual(self.tools()[0].get("outputSchema"), schema if is_promised else None)
            self.assertEqual(self.exchange(ask())["result"]["structuredContent"], {"a": "b"})


class Crews(StdioTest):
    def test_each_crew_is_a_tool_that_takes_its_inputs(self):
        self.serve(say("A poem."))
        poet = self.project("poet", {"description": "{count} on {topic} for {reader}"})
        self.open(*poet, *self.project("plain", {"description": "Write"}), "-i", "reader=Ann")
        first, second = self.tools()
        self.assertEqual((first["name"], second["name"]), ("poet", "plain"))
        self.assertIn("A line", first["description"])
        self.assertCountEqual(first["inputSchema"]["properties"], ["count", "topic"])
        self.assertCountEqual(first["inputSchema"]["required"], ["count", "topic"])
        self.assertEqual(second["inputSchema"]["properties"], {})
        for arguments, words in (
            ({"count": 1, "topic": None}, "'topic' is missing"),
            ({"count": 1, "topic": "tea", "reader": "Bo"}, "takes no input 'reader'"),
        ):
            self.assert_failed(self.exchange(tool_call("poet", arguments)), words)
        reply = self.exchange(tool_call("poet", {"count": 2, "topic": "tea"}))
        self.assertEqual(texts(reply), ["A poem."])
        self.assertIn("2 on tea for Ann", self.requests[0].text)

    def test_an_input_cannot_choose_a_path(self):
        self.serve(say("Text."))
        self.open(*self.project("p", {"description": "{a}", "output_file": "out/{a}.md"}))
        for bad in ("../x", ["x"], 1.5):
            self.assert_failed(self.exchange(tool_call("p", {"a": bad})), "a file is named after")

    def test_progress_by_task_and_a_structured_result(self):
        self.serve(lambda request: say('{"a": 1}'))
        schema = {"type": "object", "required": ["a"]}
        tasks = [{"name": name, "description": name} for name in ("draft", "edit")]
        self.open(*self.project("p", tasks[0], tasks[1] | {"output_json": schema}))
        self.assertEqual(self.tools()[0]["outputSchema"], schema)
        self.tell(tool_call("p", {}, _meta={"progressToken": "t"}))
        for done, name in enumerate(("draft", "edit")):
            params = {"progressToken": "t", "progress": done, "total": 2, "message": name}
            self.assertEqual(self.hear()["params"], params)
        self.assertEqual(self.hear()["result"]["structuredContent"], {"a": 1})
        self.assertIn("result", self.exchange(tool_call("p", {})))

    def test_a_python_project_takes_the_inputs_that_its_yaml_names(self):
        self.serve(lambda request: say("Done."))
        code = """if True:
            from crewai import Agent, Crew, Task
            from crewai.project import CrewBase, agent, crew, task
            @CrewBase
            class Desk:
                @agent
                def writer(self): return Agent(config=self.agents_config["writer"])
                @task
                def draft(self): return Task(config=self.tasks_config["draft"], callback=print)
                @crew
                def crew(self): return Crew(agents=self.agents, tasks=self.tasks)
            """
        main = "from desk.crew import Desk\ndef run(): Desk().crew().kickoff({'a': 1, 'b': 2})"
        for name, text in {
            "pyproject.toml": '[project.scripts]\nrun_crew = "desk.main:run"',
            "src/desk/config/agents.yaml": "writer: {role: R, goal: G, backstory: B}",
            "src/desk/config/tasks.yaml": 'draft: {description: "On {a}, {b}", expected_output: E, '
            "agent: writer}",
            "src/desk/crew.py": code,
            "src/desk/main.py": main,
        }.items():
            self.write(f"desk/{name}", text + "\n")
        self.open("--crew", "desk", "--python")
        schema = self.tools()[0]["inputSchema"]
        self.assertEqual((sorted(schema["properties"]), schema["required"]), (["a", "b"], []))
        progress = self.exchange(tool_call("desk", {"a": "tea"}, _meta={"progressToken": 1}))
        self.assertEqual(progress["params"]["message"], "draft")
        self.assertEqual(texts(self.hear()), ["Done."])
        self.assertIn("On tea, 2", self.requests[0].text)

    def test_python_has_neither_our_input_nor_our_output(self):
        self.serve(say("Done."))
        code = """if True:
            import os
            from crewai import Agent, Crew, Task
            print("printed", os.read(0, 99).decode() or "nothing")
            os.system("echo written; cat")
            agent = Agent(role="R", goal="G", backstory="B")
            task = Task(description="On {message}", expected_output="A line", agent=agent)
            Crew(agents=[agent], tasks=[task]).kickoff()
            """
        self.open("--crew", self.write("job.py", code), "--python")
        self.assertEqual(self.tools()[0]["inputSchema"]["required"], ["message"])
        self.assertEqual(texts(self.exchange(tool_call("job", {"message": "tea"}))), ["Done."])
        self.assertIn("On tea", self.requests[0].text)
        outcome = self.finish(self.server)
        self.assertEqual(outcome.stdout, "")
        self.assertIn("printed nothing", outcome.stderr)
        self.assertIn("written", outcome.stderr)


class Lifetimes(StdioTest):
    def begin(self, *options):
        self.serve(waits_for_a_file)
        self.open(*SHELL, *options)
        self.tell(ask("a"))
        return self.command_of("a")

    def test_a_cancellation_ends_its_own_call_and_no_other(self):
        first = self.begin()
        self.tell(ask("b", id="1"))
        second = self.command_of("b")
        self.tell(cancellation(1))
        self.assert_ends(first)
        self.assertEqual(self.exchange(request("ping", 3))["id"], 3)
        self.assertTrue(second.exists())
        self.write("b.go", "")
        self.assertEqual(texts(self.hear()), ["b is done"])

    def test_the_queue_is_bounded_and_a_call_can_leave_it(self):
        self.begin("--jobs", 1)
        self.tell(*(ask("b", id) for id in range(2, 11)))
        busy = self.hear()
        self.assertEqual(busy["id"], 10)
        self.assert_error(busy, -32603, "busy")
        self.assertEqual(
            self.exchange([*map(cancellation, range(2, 10)), request("ping")])[0]["id"], 1
        )
        self.write("a.go", "")
        self.assertEqual(texts(self.hear()), ["a is done"])
        self.assertFalse((self.work / "b.pid").exists())

    def test_the_lines_that_wait_are_bounded(self):
        self.begin("--jobs", 2)
        for id in range(2, 11):
            self.tell(ask("a", id, junk="x" * 15 * MIB))
        refusal = self.hear()
        self.assertEqual(refusal["id"], 10)
        self.assert_error(refusal, -32603, "no room")
        self.tell(*map(cancellation, range(1, 10)))

    def test_a_command_has_neither_our_input_nor_our_output(self):
        self.serve(shell("cat; echo loud >/dev/stdout"), say("Done."))
        self.open(*SHELL)
        self.assertEqual(texts(self.exchange(ask())), ["Done."])
        self.assertEqual(self.requests[1].said("result")[0].strip(), "loud")

    def test_the_end_of_input_lets_calls_finish(self):
        self.serve(say("Late.", delay_s=0.2))
        outcome = self.crew("serve", "--mcp", input=json.dumps(ask()))
        self.assertEqual((outcome.status, texts(outcome.envelope)), (0, ["Late."]))

    def test_sigterm_lets_calls_finish(self):
        self.begin()
        self.server.send_signal(signal.SIGTERM)
        self.write("a.go", "")
        self.assertEqual(texts(self.hear()), ["a is done"])
        self.assertEqual(self.server.wait(HUNG_S), 0)

    def test_a_call_that_the_shutdown_cuts_short_is_told(self):
        command = self.begin("--shutdown-timeout", 0.1)
        outcome = self.finish(self.server)
        self.assert_failed(outcome.envelope, "the server's shutdown")
        self.assertEqual(outcome.status, 1)
        self.assert_ends(command)

    def test_a_client_that_goes_takes_its_calls_along(self):
        command = self.begin("--tool-timeout", 600)
        self.server.stdout.close()
        self.assertEqual(self.server.wait(HUNG_S), 1)
        self.assertIn(b"has gone", self.server.stderr.read())
        self.assert_ends(command)

    def test_a_slow_reader_loses_nothing(self):
        self.serve(say("No."))
        self.open()
        pings = [request("ping", f"{number:010000}") for number in range(400)]
        writer = threading.Thread(target=self.tell, args=pings)
        writer.start()
        writer.join(0.3)
        self.assertTrue(writer.is_alive())
        with open(os.dup(self.server.stdout.fileno()), "rb") as replies:
            for ping in pings:
                self.assertEqual(json.loads(replies.readline())["id"], ping["id"])
        writer.join()

    def test_a_client_that_does_not_read_is_not_read_either(self):
        self.serve(say("No."))
        self.open("--client-timeout", 0.5)
        with self.assertRaises(BrokenPipeError):
            self.tell(*[request("ping", "x" * 10000)] * 400)
        self.assertEqual(self.server.wait(HUNG_S), 1)
        self.assertIn(b"--client-timeout", self.server.stderr.read())

    def test_a_trace_cannot_share_the_output(self):
        self.serve(say("No."))
        outcome = self.crew("serve", "--mcp", "--trace", "/dev/stdout")
        self.assertEqual((outcome.status, outcome.stdout), (2, ""))
        self.assertIn("trace", outcome.stderr)


class Http(McpTest):
    def begin(self, message, **headers):
        usual = {"Accept": "application/json, text/event-stream"}
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return self.send(message, "/mcp", headers=usual | headers)

    def exchange(self, message, **headers):
        return self.receive(self.begin(message, **headers))

    def test_statuses(self):
        self.serve(say("Hello."))
        self.start_server()
        self.assertEqual(texts(self.exchange(ask()).json), ["Hello."])
        for message, headers, status in (
            (cancellation(1), {}, 202),
            (request("resources/list"), {}, 200),
            ("{", {}, 400),
            (ask(), {"MCP_Protocol_Version": "1999-01-01"}, 400),
            (ask(), {"Authorization": None}, 401),
            (ask(), {"Origin": "http://page.example"}, 403),
        ):
            self.assertEqual(self.exchange(message, **headers).status, status, message)
        for method in ("GET", "DELETE"):
            self.assertEqual(self.receive(self.send(None, "/mcp", method)).status, 405)
        self.assertEqual(len(self.requests), 1)

    def test_headers_must_agree_with_the_body(self):
        self.serve(say("One."), say("Two."))
        self.start_server()
        good = {"MCP_Protocol_Version": STATELESS, "Mcp_Method": "tools/call", "Mcp_Name": "ask"}
        for name in good:
            for value in (None, "other", "=?base64?*?="):
                answer = self.exchange(ask(_meta=META), **good | {name: value})
                self.assertEqual(answer.status, 400)
                self.assert_error(answer.json, -32020, name.replace("_", "-"))
        self.assert_error(self.exchange(ask(), Mcp_Method="tools/list").json, -32020)
        self.assertEqual(texts(self.exchange(ask(_meta=META), **good).json), ["One."])
        coded = good | {"Mcp_Name": "=?base64?YXNr?="}
        self.assertEqual(texts(self.exchange(ask(_meta=META), **coded).json), ["Two."])
        gone = self.exchange(request("ping", _meta=META), **good | {"Mcp_Method": "ping"})
        self.assertEqual(gone.status, 404)

    def test_progress_is_streamed_to_a_client_that_takes_streams(self):
        self.serve(lambda request: say("Done."))
        self.start_server(*self.project("p", {"description": "One"}, {"description": "Two"}))
        tools = self.exchange(request("tools/list")).json["result"]["tools"]
        self.assertEqual([tool["name"] for tool in tools], ["p"])
        message = tool_call("p", {}, _meta={"progressToken": 0})
        *news, reply = self.exchange(message).events
        self.assertEqual([event["params"]["progress"] for event in news], [0, 1])
        self.assertEqual(self.exchange(message, Accept="application/json").json, reply)

    def test_a_cancellation_reaches_only_the_callers_own(self):
        self.serve(waits_for_a_file)
        self.start_server(*SHELL)
        mine, theirs = (
            self.exchange(request("initialize")).headers["Mcp-Session-Id"] for _ in "ab"
        )
        sessions = {"a": mine, "b": theirs, "c": None}
        calls = {name: self.begin(ask(name), Mcp_Session_Id=id) for name, id in sessions.items()}
        commands = {name: self.command_of(name) for name in sessions}
        for session in (None, "", mine):
            self.assertEqual(self.exchange(cancellation(1), Mcp_Session_Id=session).status, 202)
        cancelled = self.receive(calls["a"])
        self.assertEqual(cancelled.headers["Content-Type"], "text/event-stream")
        self.assertEqual(cancelled.events, [])
        self.assert_ends(commands["a"])
        for name in "bc":
            self.write(f"{name}.go", "")
            self.assertIn(f"{name} is done", self.receive(calls[name]).text)

    def test_hanging_up_cancels(self):
        self.serve(waits_for_a_file)
        self.start_server(*SHELL, "--tool-timeout", 600)
        connection = self.begin(ask("a"))
        command = self.command_of("a")
        connection.close()
        self.assert_ends(command)

    def test_a_full_queue(self):
        self.serve(waits_for_a_file)
        self.start_server(*SHELL, "--jobs", 1)
        calls = {call.sock: call for call in (self.begin(ask("a"), Accept="") for _ in range(10))}
        answer = self.receive(calls[select.select(calls, [], [], HUNG_S)[0][0]])
        self.assertEqual((answer.status, answer.headers["Retry-After"]), (429, "1"))
        self.assert_error(answer.json, -32603, "busy")


class OwnClient(McpTest):
    def test_crew_calls_crew(self):
        self.serve(lambda request: say("A poem."))
        poet = self.project("poet", {"description": "On {topic}"})
        self.start_server(*poet)
        inner = self.requests
        servers = (
            {"command": CREW, "args": ["serve", "--mcp", *poet], "env": dict(self.env)},
            {"url": self.url + "/mcp", "headers": {"Authorization": f"Bearer {TOKEN}"}},
        )
        for server in servers:
            for pin in ({}, {"protocol": STATELESS}):
                config = self.write("mcp.json", {"mcpServers": {"inner": server | pin}})
                reply = {"call": [{"name": "poet", "arguments": {"topic": "tea"}}]}
                self.assertEqual(self.tool_result(reply, "--mcp-config", config), "A poem.")
        self.assertEqual(["On tea" in request.text for request in inner], [True] * 4)
