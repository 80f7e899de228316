"""Servers of Chat Completions in front of the instant route, and the loads that measure them."""

import contextlib
import http.client
import json
import os
import random
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import programs  # First: it puts test/e2e on the path.
from pki import reserve_port

WORDS = "all work and no play"  # What route.c says.
TOKEN = "sk-bench-token-0123456789"
HEADERS = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
PATH = "/v1/chat/completions"
CONNECTIONS = 32
SECONDS = 3
PATIENCE_S = 180


def aichat_config(url):
    client = {"type": "openai-compatible", "name": "bench", "api_base": url}
    return {"model": "bench:m", "stream": False, "clients": [client | {"models": [{"name": "m"}]}]}


class Server:
    def __init__(self, process, port, model, log):
        self.process, self.port, self.model, self.log = process, port, model, log
        self.rates = []

    def fail(self, what):
        sys.exit(f"{self.process.args[0]} {what}:\n{self.log.read_text()[-2000:]}")

    def wait_until_it_listens(self):
        deadline = time.monotonic() + PATIENCE_S
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as knock:
                if knock.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.05)
        self.fail("did not start")

    def body(self, **more):
        messages = [{"role": "user", "content": "What did I tell you?"}]
        return json.dumps({"model": self.model, "messages": messages, **more})

    def load(self):
        """Gives the number of answers, which must all be right, and the seconds that they took."""
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}", f"--timeout={PATIENCE_S}"]
        command += [f"-H{name}: {value}" for name, value in HEADERS.items()]
        command += [
            "-s",
            Path(__file__).with_name("ask.lua"),
            f"http://127.0.0.1:{self.port}{PATH}",
        ]
        printed = subprocess.check_output([*command, "--", self.body(), WORDS], text=True)
        answers, failures, microseconds = map(int, printed.split()[-3:])
        if failures or not answers:
            self.fail(f"gave {answers} answers, with {failures} failures")
        self.ask().read()  # By now it has finished what wrk left unanswered.
        return answers, microseconds / 1e6

    def ask(self, **more):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        connection.request("POST", PATH, self.body(**more), HEADERS | {"Connection": "close"})
        response = connection.getresponse()
        if response.status != 200:
            self.fail(f"answered {response.status}: {response.read()}")
        return response

    @property
    def rate(self):
        return statistics.median(self.rates)

    def kib(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1])

    def growth(self, requests):
        """In KiB, over at least so many requests."""
        before = self.kib()
        while requests > 0:
            requests -= self.load()[0]
        return self.kib() - before

    def stream_together(self, count):
        """The route ends no stream until all are open, and each has had its first words by then."""
        with contextlib.ExitStack() as stack:
            streams = [stack.enter_context(self.ask(stream=True)) for _ in range(count)]
            for stream in streams:
                events = stream.read().decode()
                if events.count(WORDS) != 2 or not events.endswith("data: [DONE]\n\n"):
                    self.fail(f"streamed {events!r}")


def race(servers, rounds):
    """A load on each to warm up; then every round loads them all, in a new order."""
    for server in servers:
        server.load()
    shuffler = random.Random(1)
    for _ in range(rounds):
        for server in shuffler.sample(servers, len(servers)):
            answers, seconds = server.load()
            server.rates.append(answers / seconds)


class Starter:
    """Each server is one process, in a folder of its own, until the stack is closed."""

    def __init__(self, stack, folder):
        self.stack, self.folder = stack, folder

    def start(self, command, port, model, files, env=None):
        home = Path(tempfile.mkdtemp(dir=self.folder))
        for name, text in files.items():
            (home / name).write_text(text)
        env = {"PATH": os.environ["PATH"], "HOME": str(home)} | (env or {})
        with (home / "log").open("w") as log:
            process = subprocess.Popen(command, cwd=home, env=env, stdout=log, stderr=log)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        server = Server(process, port, model, home / "log")
        server.wait_until_it_listens()
        return server

    def crew(self, route, jobs=CONNECTIONS):
        port = reserve_port(self.stack.callback)
        command = [programs.CREW, "serve", f"--listen=127.0.0.1:{port}", "--token-file=token"]
        command += [f"--jobs={jobs}", "--timeout=30"]
        return self.start(command, port, "crew", {"token": TOKEN}, route)

    def nginx(self, route_port):
        """It only passes bytes on, keeps every connection alive, and logs nothing."""
        port = reserve_port(self.stack.callback)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        config = f"""daemon off; master_process off; pid pid; events {{}}
            http {{
                access_log off; keepalive_requests 1000000000;
                {" ".join(f"{kind}_temp_path .;" for kind in kinds)}
                upstream route {{
                    server 127.0.0.1:{route_port};
                    keepalive {2 * CONNECTIONS}; keepalive_requests 1000000000;
                }}
                server {{
                    listen 127.0.0.1:{port};
                    location /v1/ {{
                        proxy_pass http://route/say/200/;
                        proxy_http_version 1.1; proxy_set_header Connection "";
                    }}
                }}
            }}"""
        command = ["nginx", "-p", ".", "-e", "stderr", "-c", "nginx.conf"]
        return self.start(command, port, "m", {"nginx.conf": config})

    def aichat(self, url):
        port = reserve_port(self.stack.callback)
        files = {"config.yaml": json.dumps(aichat_config(url))}
        env = {"AICHAT_CONFIG_DIR": ".", "AICHAT_LOG_LEVEL": "off"}
        command = [programs.aichat(), "--serve", f"127.0.0.1:{port}"]
        return self.start(command, port, "bench:m", files, env)

    def litellm(self, url):
        port = reserve_port(self.stack.callback)
        route = {"model": "openai/m", "api_base": url, "api_key": "x"}
        config = {
            "model_list": [{"model_name": "m", "litellm_params": route}],
            "general_settings": {"master_key": TOKEN},
        }
        command = [programs.litellm() / "litellm", "--config=config.yaml", "--host=127.0.0.1"]
        env = programs.QUIET | {"LITELLM_LOG": "ERROR", "LITELLM_MODE": "PRODUCTION"}
        files = {"config.yaml": json.dumps(config)}
        return self.start([*command, f"--port={port}"], port, "m", files, env)
