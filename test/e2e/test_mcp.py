"""The MCP client, against the scripted servers of mcp_server.py."""

import base64
import json
import signal
import socket
import sys

import mcp_server
from console import READING, ConsoleTest
from harness import KEY, call, longer_and_longer, say, shell, wait_for
from pki import AUTHORITY, LOOPBACK, Pki
from tooling import is_alive, together

TOKEN = "ticket-token-91c4e7"


def program(**options):
    return {"command": sys.executable, "args": ["-S", mcp_server.__file__, json.dumps(options)]}


def script(text, server=None):
    """A shell script, in which "$@" is the server's command line."""
    words = [server["command"], *server["args"]] if server else []
    return {"command": "sh", "args": ["-c", text, "sh", *words]}


def named(*names):
    return [{"name": name} for name in names]


class McpTest(ConsoleTest):
    def config(self, **servers):
        return "--tools", "none", "--mcp-config", self.write("mcp.json", {"mcpServers": servers})

    def results(self, server, *replies, options=()):
        """What the model is told of each call that these replies make."""
        self.serve(*replies, say("Done."))
        self.turn(*self.config(main=server), *options)
        return self.requests[-1].said("result")

    def after_a_late_call(self):
        """The results of a call that runs out of time, and of one that asks what became of it."""
        for seconds in longer_and_longer(1):
            calls, options = (call("hang"), call("cancelled")), ("--tool-timeout", seconds)
            late, after = self.results(self.entry(), *calls, options=options)
            if "timed out" not in after:
                break
        return late, after

    def http(self, *style, **options):
        self.server = mcp_server.HttpServer(*style, **options)
        self.addCleanup(self.server.stop)
        return {"url": self.server.url}

    def assert_ended(self, count=1):
        pids = (self.work / "pids").read_text().split()
        self.assertEqual(len(pids), count)
        wait_for(lambda: not any(map(is_alive, pids)), "the servers to end")


class EitherTransport:
    """What holds over stdio and over HTTP alike. `entry` makes a server."""

    def test_arguments_arrive_unchanged(self):
        arguments = {"text": 'é "q"\n', "none": None, "n": "7", "list": [1.5, {}]}
        [echoed] = self.results(self.entry(), call("echo", **arguments))
        self.assertEqual(json.loads(echoed), arguments)

    def test_failures_go_to_the_model(self):
        failed, rejected = self.results(self.entry(), together(call("fail"), call("reject")))
        self.assertRegex(failed, "^Error: .*\nno such ticket$")
        self.assertRegex(rejected, "^Error: .*-32602.*id must be positive")

    def test_calls_overlap(self):
        calls = together(*(call("meet", who=who) for who in "abc"))
        self.assertEqual(self.results(self.entry(), calls), list("abc"))

    def test_but_not_those_of_a_tool_that_says_it_writes(self):
        tools = [{"name": "put", "annotations": {"readOnlyHint": False}}]
        twice = together(call("put"), call("put"))
        self.results(self.entry(tools=tools), twice, options=("--trace", "t"))
        events = [json.loads(line)["event"] for line in (self.work / "t").read_text().splitlines()]
        self.assertEqual([e for e in events if "tool" in e], ["tool_call", "tool_result"] * 2)

    def test_large_calls_at_once(self):
        calls = together(*(call("echo", x=letter * 300_000) for letter in "ab"))
        first, second = self.results(self.entry(), calls)
        self.assertRegex(first, '(?s)^{"x": "aaa.*aaa"}$')
        self.assertRegex(second, '(?s)^{"x": "bbb.*bbb"}$')

    def test_a_late_call_is_cancelled_and_the_server_kept(self):
        late, after = self.after_a_late_call()
        self.assertIn("timed out", late)
        self.assertEqual(after, "all cancelled")

    def test_ctrl_c_in_a_chat_cancels_the_call_and_keeps_the_server(self):
        mark = self.work / "mark"
        self.serve(call("hang", mark=str(mark)), call("cancelled"), say("Done."))
        console = self.console("chat", "--yes", *self.config(s=self.entry()))
        console.answer(READING, "One.\r")
        console.until(mark.exists, "call")
        console.type("\x03")
        console.answer(READING, "Two.\r")
        console.expect("Done.")
        self.assertEqual(self.requests[-1].said("result"), ["all cancelled"])

    def test_requests_from_the_server_are_answered(self):
        self.assertEqual(self.results(self.entry(), call("ask")), ["[{}, -32601]"])

    def test_forms_are_declined(self):
        [told] = self.results(self.entry(), call("form"))
        self.assertEqual(json.loads(told), {name: {"action": "decline"} for name in ("a", 'b"')})

    def test_pages(self):
        self.results(self.entry(tools=named(*"abcde"), page=2))
        self.assertEqual(self.requests[0].tools, list("abcde"))

    def test_an_older_revision(self):
        self.assertEqual(self.results(self.entry(version="2024-11-05"), call("echo")), ["{}"])

    def test_an_unknown_revision(self):
        self.serve(say("Unused."))
        options = self.config(odd=self.entry(version="1999-01-01"))
        self.failed_turn("tool", 'MCP server odd: it speaks the unknown revision "1999', *options)

    def test_the_stateless_revision(self):
        for code in (-32022, -32601):
            results = self.results(self.entry(refuse=code), call("echo"), call("again"))
            self.assertEqual(results, ["{}", "round two"])


class Stdio(EitherTransport, McpTest):
    entry = staticmethod(program)


class HttpStream(EitherTransport, McpTest):
    def entry(self, **options):
        return self.http("stream", **options)


class Programs(McpTest):
    def test_noise_is_skipped(self):
        self.assertEqual(self.results(program(), call("noise"), call("echo")), ["heard", "{}"])

    def test_a_death_is_told_and_the_server_restarted(self):
        died, after = self.results(program(pid_file="pids"), call("die"), call("echo"))
        self.assertIn("it ended without replying; it last printed: out of cheese", died)
        self.assertEqual(after, "{}")
        self.assert_ended(2)

    def test_a_death_ends_every_call_in_flight(self):
        for result in self.results(program(), together(call("hang"), call("die"))):
            self.assertIn("it ended without replying", result)

    def test_a_death_is_noticed_though_a_helper_holds_the_pipes(self):
        server = script('sleep 100 & echo $! >pids; exec "$@"', program())
        self.assertIn("it ended without replying", self.results(server, call("die"))[0])
        self.assert_ended()

    def test_a_server_that_cannot_start(self):
        self.serve(say("Unused."))
        for server, words in (
            ({"command": "no-such-server"}, "MCP server bad: cannot run no-such-server"),
            (script("echo Usage: srv FILE"), "it last printed: Usage: srv FILE"),
            (script("exec cat /dev/zero"), "over the limit of 32 MiB"),
        ):
            self.failed_turn("tool", words, *self.config(good=program(pid_file="pids"), bad=server))
        self.assertEqual(self.requests, [])
        self.assert_ended(3)

    def test_a_server_that_only_chatters(self):
        self.serve(say("Unused."))
        options = self.config(bad=script("echo $$ >pids; exec yes loading"))
        for seconds in longer_and_longer(1):
            result = self.failed_turn("timeout", "", *options, "--timeout", seconds)["result"]
            if "it last printed: " in result:
                break
        self.assertIn("it last printed: ", result)
        self.assert_ended()

    def test_a_stubborn_server_is_killed(self):
        self.results(program(stubborn=True, pid_file="pids"))
        self.assert_ended()

    def test_no_server_outlives_a_signal(self):
        for count, number, status in (1, signal.SIGTERM, 143), (2, signal.SIGKILL, -9):
            self.serve(call("hang", mark=number.name))
            child = self.start(*self.config(s=program(stubborn=True, pid_file="pids")), "", "Go.")
            wait_for((self.work / number.name).exists)
            child.send_signal(number)
            self.assertEqual(self.finish(child).status, status)
            self.assert_ended(count)


class Files(McpTest):
    def test_servers_start_side_by_side(self):
        def after(mine, theirs):
            wait = f'touch {mine}; until test -e {theirs}; do sleep 0.01; done; exec "$@"'
            return script(wait, program(tools=named(mine)))

        self.serve(say("Done."))
        self.turn(*self.config(one=after("a", "b"), two=after("b", "a")))
        self.assertEqual(self.requests[0].tools, ["a", "b"])

    def test_environment_and_folder(self):
        folder = self.write("sub/file", "").parent
        self.env |= {"WHO": "Mira", "KEPT": "yes"}
        server = program() | {"cwd": "sub", "env": {"NAME": "${WHO}/${NONE:-x}", "PORT": 80}}
        names = ["NAME", "PORT", "KEPT", "OPENAI_API_KEY"]
        seen = json.loads(self.results(server, call("environment", names=names))[0])
        self.assertEqual([seen[name] for name in names], ["Mira/x", "80", "yes", None])
        self.assertEqual(seen["cwd"], str(folder))

    def test_a_credential_reaches_only_its_server(self):
        self.env["TICKET_TOKEN"] = TOKEN
        server = program() | {"env": {"ACCESS": "${TICKET_TOKEN}"}}
        calls = call("environment", names=["ACCESS"]), shell("echo x$TICKET_TOKEN")
        own, other = self.results(server, *calls, options=("--tools", "run_shell"))
        self.assertEqual((json.loads(own)["ACCESS"], other.strip()), ("[key]", "x"))

    def test_filters_and_disabled_servers(self):
        self.serve(say("Done."))
        filtered = {"allowedTools": ["a", "b.x", "c"], "blockedTools": ["c"]}
        self.turn(
            *self.config(
                on=program(tools=named("a", "b.x", "c", "d")) | filtered,
                off={"command": "${UNSET}", "disabled": True},
            )
        )
        self.assertEqual(self.requests[0].tools, ["a", "b_x"])

    def test_clashes(self):
        names = ["run_shell", "one_find", "one_run_shell", "x_y", "one_x_y", "my_two_find"]
        self.serve(together(*map(call, names[1:])), say("Done."))
        servers = {
            "one": program(label=1, tools=named("find", "run_shell", "x.y", "x_y")),
            "my two": program(label=2, tools=named("find")),
        }
        self.turn(*self.config(**servers), "--tools", "run_shell")
        self.assertEqual(self.requests[0].tools, names)
        self.assertEqual(
            self.requests[1].said("result"), ["1:find", "1:run_shell", "1:x.y", "1:x_y", "2:find"]
        )

    def test_only_a_read_only_tool_needs_no_approval(self):
        tools = [{"name": "look", "annotations": {"readOnlyHint": True}}, {"name": "change"}]
        self.serve(call("look"), call("change"), say("Done."))
        console = self.console("ask", *self.config(s=program(tools=tools)), "Go.")
        console.answer("Allow", "n\n")
        console.finish()
        looked, changed = self.requests[-1].said("result")
        self.assertEqual(looked, ":look")
        self.assertIn("did not allow", changed)

    def test_a_file_saved_by_an_editor(self):
        text = (
            '// Servers\r\n{"servers": {"s": ' + json.dumps(program(tools=named("a"))) + ",}}\r\n"
        )
        self.serve(say("Done."))
        self.turn("--tools", "none", "--mcp-config", self.write("m.json", text.encode("utf-16")))
        self.assertEqual(self.requests[0].tools, ["a"])

    def test_bad_files(self):
        self.serve(say("Unused."))
        for content, words in (
            ("{}", 'm.json: expected {"mcpServers"'),
            ('{"mcpServers":\n{"a": {"command": "${NOPE}"}}}', "m.json:2:19: the variable NOPE"),
            ('{"mcpServers": {"a": {"url": "ws://localhost"}}}', "MCP server a: "),
        ):
            self.write("m.json", content)
            self.failed_turn("config", words, "--mcp-config", "m.json")

    def test_a_list_without_end(self):
        self.serve(say("Unused."))
        server = self.http(tools=named("a"), page=0)
        self.failed_turn("limit", "1000 tools or pages", *self.config(s=server))

    def test_agents_of_a_crew_share_a_server(self):
        launcher = program(label="t", tools=named("getIssue", "close"), pid_file="pids")
        self.write(
            "srv.sh", f"exec {launcher['command']} {launcher['args'][1]} '{launcher['args'][2]}'"
        )
        entry = {"command": "sh", "args": ["srv.sh"]}
        only = {"tool_filter": {"type": "static", "allowed_tool_names": ["get_issue"]}}
        url = self.http(tools=named("findUser", "other"))["url"]
        for name, mcps in (("a", [entry | only]), ("b", [entry, url + "#findUser"])):
            agent = {"role": name, "goal": "g", "backstory": "b", "mcps": mcps}
            self.write(f"agents/{name}.jsonc", agent)
        tasks = [{"name": n, "description": "d", "expected_output": "e", "agent": n} for n in "ab"]
        self.write("crew.jsonc", {"name": "c", "agents": ["a", "b"], "tasks": tasks})
        self.serve(call("sh_srv_sh_get_issue"), say("Done."))
        self.assertEqual(self.crew("run").status, 0)
        self.assertEqual(self.requests[0].tools, ["sh_srv_sh_get_issue"])
        self.assertEqual(self.requests[1].said("result"), ["t:getIssue"])
        remote = f"mcp_127_0_0_1_{self.server.server_port}_mcp_find_user"
        self.assertEqual(self.requests[2].tools, ["sh_srv_sh_get_issue", "sh_srv_sh_close", remote])
        self.assert_ended()


class Http(McpTest):
    def methods(self):
        return [method for method, _ in self.server.seen]

    def test_a_session_from_start_to_end(self):
        self.env["T"] = TOKEN
        server = self.http(key=TOKEN, version="2025-06-18")
        server["headers"] = {"Authorization": "Bearer ${T}"}
        self.assertEqual(self.results(server, call("echo")), ["{}"])
        self.assertEqual(
            self.methods(),
            ["initialize", "notifications/initialized", "tools/list", "tools/call", "DELETE"],
        )
        for _, headers in self.server.seen[1:]:
            self.assertEqual(headers["Mcp-Session-Id"], "s-1")
            self.assertEqual(headers["MCP-Protocol-Version"], "2025-06-18")
            self.assertNotIn(KEY, str(headers))

    def test_a_refused_key_is_not_printed(self):
        self.serve(say("Unused."))
        server = self.http(key="another") | {"headers": {"Authorization": f"Bearer {TOKEN}"}}
        envelope = self.failed_turn("tool", "HTTP 401", *self.config(s=server))
        self.assertIn("bad key: Bearer [key]", envelope["result"])

    def test_a_forgotten_session_is_renewed_once(self):
        self.assertEqual(self.results(self.http(forget=1), call("echo")), ["{}"])
        self.assertIn("HTTP 404", self.results(self.http(forget=9), call("echo"))[0])
        self.assertEqual(self.methods().count("tools/call"), 2)

    def test_a_closed_stream_is_resumed(self):
        self.assertEqual(self.results(self.http("resumed"), call("echo", a=1)), ['{"a": 1}'])
        self.assertEqual(self.methods()[3:], ["tools/call", "GET", "DELETE"])

    def test_a_cut_call_is_not_repeated(self):
        self.assertIn("ended without a reply", self.results(self.http("cut"), call("echo"))[0])
        self.assertEqual(self.methods()[3:], ["tools/call", "DELETE"])

    def test_pings_do_not_stretch_the_deadline(self):
        [late] = self.results(self.http("nagging"), call("echo"), options=("--tool-timeout", 0.9))
        self.assertIn("timed out", late)
        self.assertLessEqual(self.methods().count(None), 1)

    def test_over_tls(self):
        pki = Pki(self.addCleanup)
        root = pki.issue("Test Root", None, AUTHORITY)
        passing = f"proxy_pass {self.http('stream', key=TOKEN)['url']}; proxy_buffering off;"
        [url] = pki.nginx(pki.site(pki.issue("leaf", root, LOOPBACK), reply=passing))
        server = {"url": url, "headers": {"Authorization": f"Bearer {TOKEN}"}}
        self.serve(say("Unused."))
        self.failed_turn("tool", 'unknown issuer "Test Root"', *self.config(main=server))
        self.assertEqual(self.methods(), [])
        trusting = ("--ca-file", root.pem)
        self.assertEqual(self.results(server, call("echo", n=1), options=trusting), ['{"n": 1}'])
        self.assertEqual(self.methods()[-2:], ["tools/call", "DELETE"])

    def test_only_the_operator_may_pass_on_the_routes_key(self):
        server = self.http() | {"headers": {"X-Any": "${ALIAS}"}}
        self.env["ALIAS"] = f"is {KEY}"
        self.write("agents/a.jsonc", {"role": "r", "goal": "g", "backstory": "b", "mcps": [server]})
        task = {"name": "t", "description": "{message}", "expected_output": "e", "agent": "a"}
        self.write("crew.jsonc", {"name": "c", "agents": ["a"], "tasks": [task]})
        self.serve(say("Unused."))
        self.failed_turn("config", "ALIAS holds a key that a project may not", "--crew", ".")
        self.assertEqual(self.methods(), [])
        self.assertEqual(self.results(server, call("echo")), ["{}"])
        self.assertEqual(self.server.seen[0][1]["X-Any"], f"is {KEY}")

    def test_a_signal_cancels_the_call(self):
        self.serve(call("hang"))
        child = self.start(*self.config(s=self.http("stream")), "", "Go.")
        wait_for(lambda: self.server.script.hanging)
        child.send_signal(signal.SIGINT)
        self.assertEqual(self.finish(child).status, 130)
        self.assertEqual(self.server.script.cancelled, self.server.script.hanging)
        self.assertEqual(self.methods()[-1], "DELETE")

    def test_marked_arguments_are_repeated_in_headers(self):
        def tool(name, **marks):
            properties = {k: {"type": t, "x-mcp-header": h} for k, (t, h) in marks.items()}
            return {"name": name, "inputSchema": {"properties": properties}}

        tools = [
            tool("ok", a=("string", "A"), b=("boolean", "B"), c=("integer", "C")),
            tool("twice", a=("string", "X"), b=("string", "x")),
            tool("injected", a=("string", "X: 1\r\nY")),
        ]
        server = self.http(refuse=-32022, tools=tools) | {"protocol": "2026-07-28"}
        self.results(server, call("ok", a="é\r\nB: 1", b=False, c=None))
        self.assertEqual(self.requests[0].tools, ["ok"])
        self.assertEqual(self.methods(), ["server/discover", "tools/list", "tools/call"])
        headers = self.server.seen[-1][1]
        encoded = base64.b64encode("é\r\nB: 1".encode()).decode()
        self.assertEqual(
            [
                headers[f"Mcp-{name}"]
                for name in ("Method", "Name", "Param-A", "Param-B", "Param-C")
            ],
            ["tools/call", "ok", f"=?base64?{encoded}?=", "false", None],
        )

    def test_an_address_that_is_no_server(self):
        self.serve(say("Unused."))
        page = self.listen([{"body": "<html>Welcome</html>"}]).origin
        self.failed_turn("tool", "no MCP reply: <html>Welcome", *self.config(s={"url": page}))
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{deaf.getsockname()[1]}/mcp"
            self.failed_turn("tool", "refused", *self.config(s={"url": url}))
