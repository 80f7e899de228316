"""The two builds. What crew-engine lacks, it says so, names crew, and does nothing."""

import unittest

from harness import ENGINE_ONLY, CrewTest, call, say
from pki import AUTHORITY, LOOPBACK, Pki


class Both(CrewTest):
    def test_a_turn_over_https_with_a_tool(self):
        route = self.serve(call("get_working_folder"), say("Done."))
        pki = Pki(self.addCleanup)
        root = pki.issue("Root", None, AUTHORITY)
        leaf = pki.issue("localhost", root, LOOPBACK)
        [origin] = pki.nginx(pki.site(leaf, reply=f"proxy_pass {route.origin};"))
        self.env["OPENAI_BASE_URL"] = f"{origin}/v1"
        self.failed_turn("tls", "unknown issuer")
        self.write("ca.pem", root.pem.read_bytes())
        self.assertEqual(self.turn("--ca-file", "ca.pem")["result"], "Done.")
        self.assertEqual(self.requests[-1].tools, ["get_working_folder", "run_shell"])
        self.assertEqual(self.requests[-1].said("result"), [str(self.work)])


@unittest.skipUnless(ENGINE_ONLY, "crew lacks nothing")
class Lacking(CrewTest):
    def setUp(self):
        super().setUp()
        self.serve(say("Hi."))

    def tearDown(self):
        self.assertEqual(self.requests, [])
        self.assertFalse(self.sessions.exists())

    def assert_lacks(self, what, text):
        self.assertIn(f"crew-engine has no {what},", text)
        self.assertTrue(text.strip().endswith("use crew"), text)

    def test_a_verb_is_not_taken_for_a_session(self):
        for verb in ("ask", "chat", "run", "check", "new", "sessions", "doctor", "serve", "help"):
            with self.subTest(verb):
                outcome = self.crew(verb, "Go.")
                self.assertEqual((outcome.status, outcome.stdout), (2, ""))
                self.assert_lacks(f"command {verb}", outcome.stderr)
        self.assert_lacks("command help", self.crew("--help").stderr)

    def test_options(self):
        options = "--crew=x --tool=x --mcp-config=x --input=a=b --inputs={} --message-input=x"
        options += " --profile=x --config=x"
        for option in f"{options} --ignore-python --each=x --continue".split():
            with self.subTest(option):
                what = f"option {option.partition('=')[0]}"
                self.assert_lacks(what, self.failed_turn("usage", "", option)["result"])
                self.assert_lacks(what, self.crew("engine", option).stderr)

    def test_variables(self):
        envelope = self.failed_turn("usage", "", env={"CREW_MCP_CONFIG": "servers.json"})
        self.assert_lacks("option CREW_MCP_CONFIG", envelope["result"])

    def test_a_profile_as_a_fallback(self):
        self.assert_lacks("profile @x", self.failed_turn("usage", "", "--fallback=@x")["result"])

    def test_tools(self):
        envelope = self.failed_turn("usage", "", "--tools", "run_shell,read_file")
        self.assert_lacks("tool read_file", envelope["result"])
