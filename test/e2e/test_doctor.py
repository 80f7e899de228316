"""crew doctor: each line is ok, or says what is wrong and what to do."""

import socket

from harness import call, refuse, say
from pki import AUTHORITY, Pki
from wire import Peer, WireTest

HEALTHY = (call("get_working_folder"), say("It is here."))


class Doctor(WireTest):
    def doctor(self, *options, **more):
        """Gives the last line on each topic, as its verdict and its text."""
        outcome = self.crew("doctor", *options, **more)
        rows = [line.split(None, 2) for line in outcome.stdout.splitlines()]
        self.assertEqual(outcome.status, int(any(row[0] == "FAULT" for row in rows)), outcome)
        return {topic: f"{verdict} {text}" for verdict, topic, text in rows}

    def assert_fault(self, topic, words, *options, **more):
        lines = self.doctor(*options, **more)
        self.assertEqual(
            [t for t, line in lines.items() if line.startswith("FAULT")], [topic], lines
        )
        self.assertRegex(lines[topic], words)
        return lines

    def test_a_healthy_machine(self):
        route = self.serve(*HEALTHY)
        lines = self.doctor("--header", "X-Pass: sesame", env={"CREW_RETRIES": 1})
        self.assertEqual(
            " ".join(lines), "options route sessions sandbox shell dns tcp proxy key model call"
        )
        self.assertEqual({line[:2] for topic, line in lines.items() if topic != "sandbox"}, {"ok"})
        self.assertIn("--header", lines["options"])
        self.assertIn("CREW_RETRIES", lines["options"])
        self.assertNotIn("sesame", str(lines))
        self.assertRegex(lines["route"], f"{route.url}.*BASE_URL.*OPENAI_MODEL.*OPENAI_API_KEY")
        self.assertEqual(self.requests[1].said("result"), [str(self.work)])
        self.assertEqual(list(self.sessions.iterdir()), [])

    def test_a_healthy_machine_gets_no_warning(self):
        self.serve(*HEALTHY)
        outcome = self.crew("doctor")
        self.assertEqual((outcome.status, outcome.stderr), (0, ""))

    def test_with_nothing_set_the_machine_is_still_examined(self):
        self.assertIn("shell", self.assert_fault("route", "OPENAI_BASE_URL"))

    def test_a_session_folder_that_cannot_be_made(self):
        self.serve(*HEALTHY)
        folder = self.write("file", "") / "under"
        lines = self.assert_fault("sessions", "--no-save", "--sessions", folder)
        self.assertEqual(lines["sessions"].count("--no-save"), 1)

    def test_a_tool_that_cannot_be_loaded(self):
        self.serve(*HEALTHY)
        self.assert_fault("tools", "none.json", "--tool", "none.json")

    def test_nothing_listens(self):
        self.serve(*HEALTHY)
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{closed.getsockname()[1]}"
            lines = self.assert_fault("tcp", "connection refused; check", "--base-url", url)
        self.assertNotIn("model", lines)

    def test_the_key_the_model_and_the_call(self):
        self.serve(refuse(401, "Who?"), refuse(404, "No such model."), say("No."), say("No."))
        self.assert_fault("key", r"Who\?")
        self.assert_fault("model", "No such model.*check")
        self.assert_fault("call", "--tool-calls text")
        self.assertNotIn("call", self.doctor("--tools", "none"))

    def test_tls_through_a_proxy(self):
        pki = Pki(self.addCleanup)
        root = pki.issue("Office Root", None, AUTHORITY)
        reply = f"proxy_pass {self.serve(*HEALTHY).origin};"
        (url,) = pki.nginx(
            pki.site(pki.issue("leaf", root, "subjectAltName=DNS:model.test"), reply=reply)
        )
        url = url.replace("localhost", "model.test")
        proxy = self.server([b"HTTP/1.1 407 Who\r\n\r\n"], *[Peer.tunnel] * 3)
        self.env |= {"OPENAI_BASE_URL": url, "HTTPS_PROXY": proxy.url.replace("//", "//me:sesame@")}
        self.assert_fault("proxy", "SOCKS", env={"HTTPS_PROXY": "socks5://localhost"})
        self.assert_fault("tunnel", "refused the user and password")
        self.assert_fault("tls", 'unknown issuer "Office Root".*--ca-file')
        lines = self.doctor("--ca-file", root.pem)
        self.assertRegex(lines["tls"], 'ok issued by "Office Root".*valid from .* clock says')
        self.assertEqual(lines["proxy"], f"ok 127.0.0.1:{proxy.port} (HTTPS_PROXY)")
        self.assertRegex(lines["call"], "^ok")
