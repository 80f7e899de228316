"""The MCP client against the reference servers, the official SDK and the conformance suite."""

import functools
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import programs  # First: it puts test/e2e on the path.
from harness import CrewTest, call, say, wait_for
from pki import reserve_port

HERE = Path(__file__).resolve().parent
FOLDER = programs.FOLDER / "mcp-npm"
PACKAGES = [
    "@modelcontextprotocol/server-everything@2026.8.31",
    "@modelcontextprotocol/server@2.6.0",
    "@modelcontextprotocol/conformance@0.2.0-alpha.12",
    "zod@4",
]
LOOPBACK = {"NODE_OPTIONS": f'--require "{HERE}/loopback.cjs"'}
OUT_OF_SCOPE = ("auth/", "elicitation-", "sep-2640-")  # OAuth, elicitation and an extension.


@functools.cache
def node_path():
    """A PATH with Node 22 and the packages' programs."""
    node = programs.conda("node", ["nodejs=22"])
    path = f"{node}:{FOLDER}/node_modules/.bin:{os.environ['PATH']}"
    with programs.locked("mcp-npm"):
        if not (FOLDER / "node_modules/.package-lock.json").exists():
            install = [node / "npm", "install", "--silent", "--prefix", FOLDER, *PACKAGES]
            subprocess.run(install, env=os.environ | {"PATH": path}, check=True)
    return path


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Servers(CrewTest):
    def setUp(self):
        super().setUp()
        self.env |= LOOPBACK | {"PATH": node_path()}

    def results(self, server, *replies, options=()):
        self.serve(*replies, say("Done."))
        config = self.write("mcp.json", {"mcpServers": {"real": server}})
        self.turn("--tools", "none", "--mcp-config", config, *options)
        return self.requests[-1].said("result")

    def listening(self, port, *command):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        server = subprocess.Popen(command, env=self.env | {"PORT": str(port)}, **quiet)
        self.addCleanup(server.wait)
        self.addCleanup(server.kill)
        wait_for(lambda: is_listening(port), "the server")
        return {"url": f"http://127.0.0.1:{port}/mcp"}

    def check_everything(self, server):
        total, image, invalid, weather, slow, late, echo = self.results(
            server,
            call("get-sum", a=2, b=40),
            call("get-tiny-image"),
            call("get-sum", a="two"),
            call("get-structured-content", location="Chicago"),
            call("trigger-long-running-operation", duration=0.2, steps=2),
            call("trigger-long-running-operation", duration=60, steps=2),
            call("echo", message="still ✓"),
            options=("--tool-timeout", 3),
        )
        self.assertIn("42", total)
        self.assertIn("[image: image/png]", image)
        self.assertRegex(invalid, "(?s)^Error: .*number")
        self.assertIn("temperature", json.loads(weather))
        self.assertIn("completed", slow)
        self.assertIn("timed out", late)
        self.assertEqual(echo, "Echo: still ✓")

    def test_everything_over_stdio(self):
        self.check_everything({"command": "mcp-server-everything", "args": ["stdio"]})

    def test_everything_over_http(self):
        command = ("mcp-server-everything", "streamableHttp")
        self.check_everything(self.listening(reserve_port(self.addCleanup), *command))

    def test_everything_over_sse(self):
        server = self.listening(reserve_port(self.addCleanup), "mcp-server-everything", "sse")
        self.check_everything({"url": server["url"].replace("/mcp", "/sse")})

    def test_time(self):
        program = programs.venv("mcp-time", ["mcp-server-time"]) / "mcp-server-time"
        converted, unknown = self.results(
            {"command": str(program), "args": ["--local-timezone", "UTC"]},
            call("convert_time", source_timezone="UTC", time="12:00", target_timezone="Asia/Tokyo"),
            call("get_current_time", timezone="Moon/Tycho"),
        )
        self.assertIn("T21:00:00+09:00", converted)
        self.assertRegex(unknown, "(?s)^Error: .*Moon/Tycho")

    def test_a_stateless_server_on_both_transports(self):
        script = shutil.copy(HERE / "mcp_stateless_server.mjs", FOLDER)  # Beside its imports.
        port = reserve_port(self.addCleanup)
        over_http = self.listening(port, "node", script, str(port))
        for server in ({"command": "node", "args": [script]}, over_http):
            self.assertEqual(self.results(server, call("greet", who="Zoë")), ["Hello, Zoë!"])


# The model is shown a schema with its references written out and a plain root, as routes demand.
REWRITTEN = [
    ("json-schema-2020-12-preservation", revision, check)
    for revision, check in (
        ("2025-11-25", "json-schema-2020-12-client-$defs-preserved"),
        ("2026-07-28", "json-schema-2020-12-client-$defs-preserved"),
        ("2026-07-28", "sep-2106-client-composition-keywords-preserved"),
        ("2026-07-28", "sep-2106-client-anchor-keyword-preserved"),
    )
]


class Conformance(unittest.TestCase):
    def suite(self, *arguments):
        env = os.environ | LOOPBACK | {"PATH": node_path()}
        command = ["conformance", *arguments]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False)

    def scenarios(self):
        """Each scenario in scope, at each of the two revisions that it applies to."""
        for name, revisions in re.findall(
            r"- (\S+) \[(.*)\]", self.suite("list", "--client").stdout
        ):
            for revision in ("2025-11-25", "2026-07-28"):
                if revision in revisions and not name.startswith(OUT_OF_SCOPE):
                    yield name, revision

    def score(self, *options):
        """Prints the score, and gives the scenario and id of each check that did not pass."""
        client = " ".join([sys.executable, str(HERE / "mcp_conformance_client.py"), *options])
        scenarios = list(self.scenarios())
        passed, missed = 0, []
        for name, revision in scenarios:
            with tempfile.TemporaryDirectory() as out:
                which = ("--scenario", name, "--spec-version", revision)
                run = self.suite("client", "--command", client, *which, "-o", out)
                checks = json.loads(next(Path(out).rglob("checks.json")).read_text())
            bad = [check["id"] for check in checks if check["status"] in ("FAILURE", "WARNING")]
            self.assertTrue(bad or run.returncode == 0, run.stdout + run.stderr)
            passed += sum(check["status"] == "SUCCESS" for check in checks)
            missed += [(name, revision, check) for check in bad]
        whole = len(scenarios) - len({miss[:2] for miss in missed})
        print(
            f"MCP conformance {' '.join(options)}: {whole} of {len(scenarios)} scenarios,",
            f"{passed} of {passed + len(missed)} checks",
        )
        self.assertEqual(len(scenarios), 12)
        return missed

    def test_negotiated(self):
        """One scenario wants the stateless envelope on the first request, which is `initialize`."""
        missed = [
            "http-client-sends-version-header",
            "client-populates-meta",
            "client-sends-client-info",
        ]
        metadata = [("request-metadata", "2026-07-28", f"sep-2575-{m}") for m in missed]
        self.assertEqual(self.score(), metadata + REWRITTEN)

    def test_pinned(self):
        self.assertEqual(self.score("--pinned"), REWRITTEN)
