"""scripts/demo, the README's first commands, and the checks of the host-triage example."""

import os
import re
import shutil
import signal
import subprocess
import sys

import harness
from harness import ROOT, say
from tooling import is_alive

# Stands in for llama.cpp: it notes its process and its address, and answers any GET.
SERVER = f"""#!{sys.executable}
import http.server, os, sys
host, port = (sys.argv[sys.argv.index(name) + 1] for name in ("--host", "--port"))
class Ready(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
with open("served", "w") as note:
    print(os.getpid(), host, port, file=note)
http.server.HTTPServer((host, int(port)), Ready).serve_forever()
"""


class Checkout(harness.CrewTest):
    def setUp(self):
        super().setUp()
        for name in "scripts", "examples":
            shutil.copytree(ROOT / name, self.work / name)

    def program(self, name, text):
        self.write(name, text)
        (self.work / name).chmod(0o755)

    def type_in(self, line):
        done = subprocess.run(
            line,
            shell=True,
            cwd=self.work,
            env=self.env,
            input="",
            capture_output=True,
            text=True,
            timeout=harness.HUNG_S,
        )
        self.assertEqual(done.returncode, 0, f"{line}\n{done.stdout}{done.stderr}")
        return done.stdout


class OwnRoute(Checkout):
    def setUp(self):
        super().setUp()
        (self.work / "crew").symlink_to(harness.CREW)
        self.serve(lambda request: say(f"Heard {len(request.said('user'))}."))

    def test_it_shows_a_conversation_and_the_command_that_continues_it(self):
        printed = self.type_in("scripts/demo")
        self.assertIn("You:  What is my name?\ncrew: Heard 2.\n", printed)
        self.assertIn("Heard 3.", self.type_in(f"echo More. | {printed.splitlines()[-1]}"))
        self.assertFalse(any(request.tools for request in self.requests))

    def test_the_first_commands_of_the_readme_work_in_order(self):
        block = re.search(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
        lines = block.replace("make demo", "scripts/demo").splitlines()
        printed = "".join(self.type_in(line) for line in lines)
        self.assertIn('{"result":"Heard 2.","session_id":"notes"', printed)
        self.assertTrue(any("no space left" in request.text for request in self.requests))
        self.assertIn("France", self.requests[-1].text)


class LocalModel(Checkout):
    def setUp(self):
        super().setUp()
        self.write("build/interop/SmolLM2-360M-Instruct.gguf", "")
        self.program("bin/llama-server", SERVER)
        self.env["PATH"] = f"{self.work}/bin:{self.env['PATH']}"

    def served(self):
        return (self.work / "served").read_text().split()

    def test_the_server_is_on_loopback_and_ends_with_the_command(self):
        self.program("crew", '#!/bin/sh\necho "$OPENAI_BASE_URL $*"')
        printed = self.type_in("scripts/demo chat -c")
        pid, host, port = self.served()
        self.assertEqual((host, printed), ("127.0.0.1", f"http://{host}:{port}/v1 chat -c\n"))
        self.assertFalse(is_alive(pid))

    def test_the_server_outlives_ctrl_c_but_not_the_script(self):
        self.program("crew", "#!/bin/sh\ntrap '' INT\necho ready\nread -r a\necho $a\nread -r a")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        with subprocess.Popen(
            ["scripts/demo", "chat"], cwd=self.work, env=self.env, start_new_session=True, **pipes
        ) as demo:
            self.assertEqual(demo.stdout.readline(), b"ready\n")
            os.killpg(demo.pid, signal.SIGINT)
            demo.stdin.write(b"still here\n")
            self.assertEqual(demo.stdout.readline(), b"still here\n")
            pid = self.served()[0]
            self.assertTrue(is_alive(pid))
            demo.kill()
            harness.wait_for(lambda: not is_alive(pid), "the server's end")


class HostTriage(Checkout):
    def test_the_fullest_disk_is_judged(self):
        for used, judgement in (89, "fine"), (90, "nearly full"):
            rows = f"Head\na 9 1 8 11% /\nb 9 8 1 {used}% /srv\nc 9 1 8 9% /tmp"
            self.program("bin/df", f"#!/bin/sh\necho '{rows}'")
            self.assertEqual(
                self.type_in("PATH=$PWD/bin:$PATH examples/host-triage/tools/check disks"),
                f"The disks are {judgement}: the fullest, /srv, is {used}% used.\n",
            )
