"""Runs the real binary as a host would, in a home and a working folder of its own."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from dataclasses import dataclass
from pathlib import Path

from dialects import wire_fault
from route import Route

ROOT = Path(__file__).resolve().parents[2]
CREW = os.environ.get("CREW_BIN", str(ROOT / "crew"))
PROBES = Path(os.environ.get("CREW_PROBES", ROOT / "build/sanitized/probe"))
SANITIZED = bool(os.environ.get("CREW_SANITIZED"))
ENGINE_ONLY = Path(CREW).name == "crew-engine"
# Each run is alone in a root that holds the binary and the test's home: no shell, /dev or /proc.
CHROOTED = bool(os.environ.get("CREW_CHROOT"))
KEY = "sk-test-5f1c0d9a7b3e"
MODEL = "local|test-model"
HUNG_S = 60  # Only to end a hang: no test measures speed.

NEEDS_FULL_BUILD = unittest.skipIf(ENGINE_ONLY, "crew-engine lacks this")
NEEDS_HOST = unittest.skipIf(CHROOTED, "needs the host's files")


def say(text, **more):
    return {"say": text, **more}


def call(name, /, **arguments):
    return {"call": [{"name": name, "arguments": arguments}]}


def shell(command):
    return call("run_shell", command=command)


def refuse(status, message, headers=None, **fields):
    body = {"error": {"message": message, **fields}}
    return {
        "status": status,
        "json": body,
        "headers": {"retry-after-ms": 1} if headers is None else headers,
    }


def can_unshare(*command):
    return shutil.which(command[0]) and not subprocess.run(command, capture_output=True).returncode


def wait_for(condition, what="the condition"):
    end = time.monotonic() + HUNG_S
    while not (value := condition()):
        if time.monotonic() > end:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.01)
    return value


def longer_and_longer(seconds):
    """Limits for a test where one step must run into the limit and another must beat it. The test
    takes the next only if that other step was late, and then asserts on its last try."""
    while seconds < HUNG_S:
        yield seconds
        seconds = round(3 * seconds, 3)


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def envelope(self):
        assert self.stdout.count("\n") == 1 and self.stdout.endswith("\n"), f"not one line: {self}"
        return json.loads(self.stdout)

    @property
    def result(self):
        return self.envelope["result"]


class CrewTest(unittest.TestCase):
    """Every run is also checked for a printed key and a sanitizer's report, and every request for
    what a strict route would refuse."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="crew-test-")
        self.addCleanup(folder.cleanup)
        self.home = Path(folder.name).resolve()
        self.launcher = self.make_root() if CHROOTED else None
        self.requests = []
        self.work = self.home / "work"
        self.work.mkdir()
        self.sessions = self.home / ".local/state/crew/sessions"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home)}
        for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "LLVM_PROFILE_FILE", "GCOV_PREFIX"):
            if name in os.environ:
                self.env[name] = os.environ[name]

    def make_root(self):
        """Moves the home into a new root, where it has the same path as outside. Gives the command
        that runs the binary in there."""
        root, self.home = self.home / "root", self.home / "home"
        inside = root / self.home.relative_to("/")
        inside.mkdir(parents=True)
        self.home.symlink_to(inside)
        binary = "/" + Path(shutil.copy(CREW, root)).name
        unshare = [shutil.which("unshare") or "unshare", *(["-r"] if os.geteuid() else [])]
        if not can_unshare(*unshare, "--root=/", "true"):
            self.skipTest("this user cannot change root")
        return lambda folder: [*unshare, f"--root={root}", f"--wd={folder}", binary]

    def listen(self, script, tls=None):
        """Starts a route, and leaves the environment alone."""
        route = Route(script, tls)
        self.addCleanup(self.check_requests, route)
        self.addCleanup(route.close)
        return route

    def serve(self, *script, api="openai", tls=None):
        """Starts a route with these replies, or one function, and points the environment at it."""
        self.route = route = self.listen(script[0] if callable(script[0]) else script, tls)
        prefix, url = ("ANTHROPIC", route.origin) if api == "anthropic" else ("OPENAI", route.url)
        self.env |= {f"{prefix}_BASE_URL": url, f"{prefix}_API_KEY": KEY, f"{prefix}_MODEL": MODEL}
        self.env["CREW_API"] = api
        self.requests = route.requests
        return route

    def check_requests(self, route):
        for number, request in enumerate(route.requests, 1):
            if request.dialect:
                self.assertIsNone(wire_fault(request), f"request {number}")

    def need_sandbox(self):
        """Skips only for what the kernel lacks: a sandbox that is broken must fail its tests."""
        route = ("--base-url", self.listen([say("Hi.")]).url, "--model", MODEL)
        outcome = self.crew(*route, "--sandbox", "read-only", "--no-save", "--", "", "Go.")
        if "the sandbox cannot be enforced" in outcome.stdout:
            self.skipTest("this kernel has no sandbox")

    def write(self, name, content):
        """Makes a file in the working folder from text, bytes or a value for JSON."""
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content if isinstance(content, (str, bytes)) else json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def start(self, *args, env=None, wrapper=(), **popen):
        """Standard input is left open and silent. In `env`, None removes a variable."""
        merged = {k: str(v) for k, v in (self.env | (env or {})).items() if v is not None}
        if "stdin" not in popen:
            popen["stdin"], held_open = os.pipe()
            self.addCleanup(os.close, popen["stdin"])
            self.addCleanup(os.close, held_open)
        popen = {"cwd": self.work, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | popen
        program = self.launcher(popen["cwd"]) if self.launcher else [CREW]
        argv = [*wrapper, *program, *(a if isinstance(a, bytes) else str(a) for a in args)]
        child = subprocess.Popen(argv, env=merged, start_new_session=True, **popen)
        self.addCleanup(self.end, child)
        return child

    @staticmethod
    def end(child):
        if child.poll() is None:
            os.killpg(child.pid, signal.SIGKILL)
        child.__exit__(None, None, None)

    def finish(self, child, stdin=None):
        out, err = child.communicate(stdin, timeout=HUNG_S)
        outcome = Outcome(
            child.returncode, (out or b"").decode(), (err or b"").decode(errors="replace")
        )
        self.assertNotIn(KEY, outcome.stdout + outcome.stderr)
        self.assertNotRegex(outcome.stderr, "Sanitizer|runtime error:")
        if CHROOTED and any(b"has no shell" in request.raw for request in self.requests):
            self.skipTest("needs a shell")
        return outcome

    def crew(self, *args, input=None, **options):
        if input is None:
            return self.finish(self.start(*args, **options))
        child = self.start(*args, stdin=subprocess.PIPE, **options)
        return self.finish(child, input.encode() if isinstance(input, str) else input)

    def turn(self, *options, session="", message="Go.", **more):
        """An engine turn that must succeed. Gives the envelope."""
        outcome = self.crew(*options, "--", session, message, **more)
        self.assertEqual((outcome.status, outcome.envelope["is_error"]), (0, False), outcome)
        return outcome.envelope

    def failed_turn(self, kind, words, *options, session="", message="Go.", **more):
        """An engine turn that must fail with this `error`, and these words in its result."""
        outcome = self.crew(*options, "--", session, message, **more)
        envelope = outcome.envelope
        self.assertEqual((envelope["is_error"], envelope.get("error")), (True, kind), outcome)
        self.assertIn(words, envelope["result"])
        self.assertEqual(outcome.status, 2 if kind in ("usage", "config") else 1)
        return envelope

    def tool_result(self, reply, *options, **more):
        """Has the model make the calls in `reply`, and gives what it was told of the first."""
        self.serve(reply, say("Done."))
        self.turn(*options, **more)
        return self.requests[-1].said("result")[0]
