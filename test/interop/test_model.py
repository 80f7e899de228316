"""Turns with a real model on llama.cpp. Its replies are printed, for reading."""

import contextlib
from urllib.parse import urlsplit

import programs  # First: it puts test/e2e on the path.

import harness
from pki import AUTHORITY, LOOPBACK, Pki

SLOW_S = 1800


class RealModel(harness.CrewTest):
    @classmethod
    def setUpClass(cls):
        harness.HUNG_S = SLOW_S
        server = contextlib.ExitStack()
        cls.addClassCleanup(server.close)
        cls.url = server.enter_context(programs.llama())

    def setUp(self):
        super().setUp()
        self.env |= {"OPENAI_BASE_URL": self.url, "OPENAI_MODEL": programs.MODEL}

    def tell(self, message, *options, session=""):
        envelope = self.turn("--timeout", SLOW_S, *options, session=session, message=message)
        print(f"  {message!r} -> {envelope['result']!r}", flush=True)
        return envelope

    def two_turns(self, *options):
        first = self.tell("My name is Mira", "--tools", "none", *options)
        second = self.tell(
            "What is my name?", "--tools", "none", *options, session=first["session_id"]
        )
        self.assertIn("Mira", second["result"])

    def test_it_remembers_over_http(self):
        self.two_turns()

    def test_it_remembers_over_https_through_nginx(self):
        pki = Pki(self.addCleanup)
        root = pki.issue("Root", None, AUTHORITY)
        proxy = f"proxy_pass http://{urlsplit(self.url).netloc}; proxy_read_timeout {SLOW_S}s;"
        (origin,) = pki.nginx(pki.site(pki.issue("localhost", root, LOOPBACK), reply=proxy))
        self.two_turns("--base-url", f"{origin}/v1", "--ca-file", root.pem)

    def test_it_asks_for_the_working_folder(self):
        envelope = self.tell("What is your working folder?", "--tools", "get_working_folder")
        self.assertIn(str(self.work), envelope["result"])

    def test_it_runs_a_command(self):
        self.write("note.txt", "The code is 4711.")
        envelope = self.tell("Run the shell command: cat note.txt", "--sandbox", "read-only")
        self.assertIn("4711", envelope["result"])
