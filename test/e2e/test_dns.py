"""Looking names up, in namespaces where the test owns port 53 and the files in /etc."""

import sys

import dns_lab
from dns_lab import FAILING, GOOD, SILENT
from harness import CrewTest, can_unshare

ISOLATED = ["unshare", "--map-root-user", "--net", "--mount"]


class Names(CrewTest):
    def look_up(self, host, resolv_conf=f"nameserver {GOOD}", hosts="", timeout="30"):
        if not can_unshare(*ISOLATED, "true"):
            self.skipTest("namespaces are not allowed here")
        files = [self.write("hosts", hosts), self.write("resolv.conf", resolv_conf)]
        wrapper = [*ISOLATED, sys.executable, "-B", dns_lab.__file__, host, *files]
        envelope = self.crew(
            "-m", "m", "--retries=0", "--timeout", timeout, "", "Go.", wrapper=wrapper
        ).envelope
        return envelope["result"], envelope["asked"]

    def test_the_hosts_file_comes_first(self):
        hosts = "127.0.0.9 other # model\r\n::1\tModel\r\n127.0.0.1 first model\r\n"
        self.assertEqual(self.look_up("model", hosts=hosts), ("Found.", []))

    def test_the_search_list(self):
        settings = f"; comment\nsearch a.test corp.test\nnameserver {GOOD}\n"
        self.assertEqual(
            self.look_up("model", settings),
            ("Found.", [f"model.a.test {GOOD}", f"model.corp.test {GOOD}"]),
        )
        self.assertEqual(
            self.look_up("model.corp.test", settings), ("Found.", [f"model.corp.test {GOOD}"])
        )
        result, asked = self.look_up("model.corp.test", settings + "options ndots:5")
        self.assertEqual((result, len(asked)), ("Found.", 3))
        result, asked = self.look_up("model.", settings)
        self.assertEqual(
            (result, asked), ("crew: looking up model.: there is no such host", [f"model {GOOD}"])
        )

    def test_the_search_goes_on_past_a_broken_domain_but_not_a_refusal(self):
        settings = f"nameserver {GOOD}\nsearch broken.test corp.test"
        self.assertEqual(self.look_up("model", settings)[0], "Found.")
        self.assertIn("no name server gave an answer", self.look_up("absent", settings)[0])
        _, asked = self.look_up("model", settings.replace("broken", "closed"))
        self.assertNotIn(f"model.corp.test {GOOD}", asked)

    def test_only_tcp(self):
        self.assertEqual(
            self.look_up("model.corp.test", f"nameserver {GOOD}\noptions use-vc"),
            ("Found.", [f"model.corp.test {GOOD} tcp"]),
        )

    def test_variables_beat_the_file(self):
        self.env |= {"LOCALDOMAIN": "b.test corp.test", "RES_OPTIONS": "use-vc"}
        self.assertEqual(
            self.look_up("model", f"nameserver {GOOD}\nsearch a.test"),
            ("Found.", [f"model.b.test {GOOD} tcp", f"model.corp.test {GOOD} tcp"]),
        )

    def test_servers_are_asked_in_order(self):
        settings = f"nameserver 127.0.0.56\nnameserver {FAILING}\nnameserver {GOOD}"
        self.assertEqual(
            self.look_up("model.corp.test", settings),
            ("Found.", [f"model.corp.test {FAILING}", f"model.corp.test {GOOD}"]),
        )
        self.assertIn(
            "no name server gave an answer", self.look_up("x.test", f"nameserver {FAILING}")[0]
        )

    def test_a_silent_server(self):
        settings = f"nameserver {SILENT}\nnameserver {GOOD}\noptions timeout:1 attempts:5"
        self.assertEqual(self.look_up("model.corp.test", settings)[0], "Found.")
        self.assertIn(
            "looking up x.test: timed out", self.look_up("x.test", settings, timeout="0.2")[0]
        )

    def test_a_truncated_answer_is_asked_for_over_tcp(self):
        self.assertEqual(
            self.look_up("long.test"), ("Found.", [f"long.test {GOOD}", f"long.test {GOOD} tcp"])
        )

    def test_a_server_that_ignores_one_family(self):
        """Waiting for the other family would outlast the turn."""
        settings = f"nameserver {GOOD}\noptions timeout:15"
        self.assertEqual(self.look_up("no-aaaa.test", settings, timeout="12")[0], "Found.")
