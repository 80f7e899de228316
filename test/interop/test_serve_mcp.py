"""`crew serve` against the official SDKs' clients and the conformance suite's server scenarios."""

import json
import re
import shutil
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import programs  # First: it puts test/e2e on the path.
import test_mcp
from harness import HUNG_S, refuse, say, wait_for
from image import ImageTest
from serving import TOKEN, ServeTest

HERE = programs.ROOT / "test/interop"
HANDSHAKE, STATELESS = "2025-11-25", "2026-07-28"
POEM = {"type": "object", "properties": {"poem": {"type": "string"}}, "required": ["poem"]}


def is_connected(port):
    return re.search(f": 0100007F:{port:04X} \\S+ 01 ", Path("/proc/net/tcp").read_text())


class Clients:
    """A client lists the tools, and calls one while another call is held, which it then cancels."""

    def answer(self, request):
        if "Say fail" in request.text:
            return refuse(401, "No.")
        if "Say hold" in request.text:
            self.hold(request.peer_port)
        if "Edit" in request.text:
            wait_for((self.work / "edit.seen").exists, "the progress to arrive")
        return say('{"poem": "Tea."}')

    def hold(self, port):
        """Until the server closes its connection to the route."""
        self.write("held", "")
        wait_for(lambda: not is_connected(port), "the cancellation")
        self.write("dropped", "")

    def check(self, client, mode, over_http):
        self.serve(self.answer)
        crews = self.project("echo", {"description": "Say {word}"})
        last = {"name": "edit", "description": "Edit", "output_json": POEM}
        crews += self.project("poet", {"description": "On {topic}"}, last)
        if over_http:
            self.start_server(*crews)
            plan = {"url": self.url + "/mcp", "token": TOKEN}
        else:
            program = self.launcher(self.work) if self.launcher else [programs.CREW]
            plan = {"command": [*program, "serve", "--mcp", *crews]}
        command = [*client, json.dumps(plan | {"mode": mode})]
        run = subprocess.run(
            command, env=self.env, cwd=self.work, capture_output=True, text=True, timeout=HUNG_S
        )
        complaints = re.sub("crew: warning: a call of echo failed.*\n", "", run.stderr)
        self.assertEqual((run.returncode, complaints), (0, ""))
        seen = {
            "revision": STATELESS if mode == "auto" else HANDSHAKE,
            "tools": ["echo", "poet"],
            "progress": [[0, 2], [1, 2]],
            "poem": {"poem": "Tea."},
            "failed": True,
        }
        self.assertEqual(json.loads(run.stdout), seen)

    def python(self):
        return [programs.venv("mcp-sdk", ["mcp==2.4.1"]) / "python", HERE / "mcp_sdk_client.py"]

    def node(self):
        node = shutil.which("node", path=test_mcp.node_path())
        (self.home / "node_modules").symlink_to(test_mcp.FOLDER / "node_modules")
        return [node, shutil.copy(HERE / "mcp_sdk_client.mjs", self.home)]

    def test_python_stateless_over_stdio(self):
        self.check(self.python(), "auto", over_http=False)

    def test_python_stateless_over_http(self):
        self.check(self.python(), "auto", over_http=True)

    def test_python_with_a_handshake_over_stdio(self):
        self.check(self.python(), "legacy", over_http=False)

    def test_python_with_a_handshake_over_http(self):
        self.check(self.python(), "legacy", over_http=True)

    def test_typescript_over_stdio(self):
        self.check(self.node(), "legacy", over_http=False)

    def test_typescript_over_http(self):
        self.check(self.node(), "legacy", over_http=True)


class OnTheHost(Clients, ServeTest):
    pass


class InTheImage(Clients, ImageTest):
    pass


class Relay(BaseHTTPRequestHandler):
    """Adds the token, which the suite cannot send, and changes nothing else."""

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        lines = [f"{self.command} {self.path} HTTP/1.1", f"Authorization: Bearer {TOKEN}"]
        lines += [f"{k}: {v}" for k, v in self.headers.items() if k.lower() != "connection"]
        head = "\r\n".join([*lines, "Connection: close", "", ""])
        with socket.create_connection(("127.0.0.1", self.server.target), HUNG_S) as server:
            server.sendall(head.encode("latin-1") + body)
            shutil.copyfileobj(server.makefile("rb", 0), self.wfile)

    do_GET = do_POST = do_DELETE = relay

    def log_message(self, *_):
        pass


# What a server of text tools does not have. It declares none of these capabilities.
NOT_OFFERED = {
    "resources": ("resources-", "sep-2164-"),
    "prompts, or completions of their arguments": ("prompts-", "completion-"),
    "logging": ("logging-", "tools-call-with-logging"),
    "questions to the client": (
        "elicitation-",
        "input-required-",
        "tools-call-elicitation",
        "tools-call-sampling",
    ),
    "answers but text": (
        "tools-call-image",
        "tools-call-audio",
        "tools-call-embedded-",
        "tools-call-mixed-",
    ),
    "parameters but plain strings": ("json-schema-2020-12", "http-custom-header-"),
    "streams that can be resumed": ("server-sse-polling",),
}
# In the other scenarios, these need a tool that asks or logs, or a list of prompts or resources.
CHECKS_OF_WHAT_IS_NOT_OFFERED = [
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
    "sep-2549-prompts-list-caching-hints",
    "sep-2549-resources-list-caching-hints",
    "sep-2549-resources-templates-list-caching-hints",
]


class Conformance(ServeTest):
    def start_relay(self):
        """The crews have the names of the tools that the suite calls."""
        relay = ThreadingHTTPServer(("127.0.0.1", 0), Relay)
        self.addCleanup(relay.server_close)
        origin = f"http://127.0.0.1:{relay.server_port}"
        self.serve(lambda request: refuse(401, "No.") if "Fail" in request.text else say("Text."))
        self.start_server(
            *self.project("test_simple_text", {"description": "Write"}),
            *self.project("test_error_handling", {"description": "Fail"}),
            *self.project("test_tool_with_progress", *[{"description": "Write"}] * 3),
            *("--allow-origin", origin),
        )
        relay.target = self.port
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        self.addCleanup(relay.shutdown)
        return origin + "/mcp"

    def score(self, revision, scenario_count):
        """Prints the score, and gives the id of each check that did not pass."""
        out = self.home / "results"
        which = ("--suite", "all", "--spec-version", revision)
        command = ["conformance", "server", "--url", self.start_relay(), *which, "-o", out]
        env = self.env | test_mcp.LOOPBACK | {"PATH": test_mcp.node_path()}
        run = subprocess.run(command, env=env, capture_output=True, text=True, cwd=self.work)
        left_out = sum(NOT_OFFERED.values(), ())
        scenarios = [
            json.loads(file.read_text())
            for file in out.rglob("checks.json")
            if not file.parent.name.removeprefix("server-").startswith(left_out)
        ]
        self.assertEqual(len(scenarios), scenario_count, run.stdout + run.stderr)
        checks = sum(scenarios, [])
        passed = sum(check["status"] == "SUCCESS" for check in checks)
        missed = [check["id"] for check in checks if check["status"] in ("FAILURE", "WARNING")]
        print(f"MCP server conformance, {revision}: {passed} of {passed + len(missed)} checks")
        return missed

    def test_with_a_handshake(self):
        self.assertEqual(self.score(HANDSHAKE, 9), [])

    def test_stateless(self):
        self.assertCountEqual(self.score(STATELESS, 9), CHECKS_OF_WHAT_IS_NOT_OFFERED)
