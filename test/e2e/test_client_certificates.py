"""Mutual TLS, in both versions: keys in each form, refusals in words, and who is shown what."""

import ssl
import subprocess
import unittest

import test_tls
from harness import call, refuse, say
from pki import AUTHORITY, LOOPBACK, program
from wire import Peer, moved, ok

NEEDED = "client certificate: give --client-cert and --client-key"


class MutualTest(test_tls.TlsTest):
    def setUp(self):
        super().setUp()
        self.staff = self.issue("Staff", None, AUTHORITY)
        self.me = self.issue("me", self.staff, "extendedKeyUsage=clientAuth")

    def showing(self, cert):
        return ("--client-cert", cert.pem, "--client-key", cert.key)

    def gateway(self, *replies, verify="on"):
        """nginx before a scripted route, which is told whose certificate was shown."""
        route = self.serve(*replies)
        extra = f"""ssl_client_certificate {self.staff.pem}; ssl_verify_client {verify};
            ssl_verify_depth 2; proxy_set_header Who $ssl_client_s_dn;"""
        site = self.site(self.leaf, extra=extra, reply=f"proxy_pass {route.origin};")
        self.env["OPENAI_BASE_URL"] = self.pki.nginx(site)[0]

    def assert_known_as(self, name, *options):
        self.assertEqual(self.turn(*options)["result"], "Hi.")
        self.assertEqual(self.requests[-1].headers["who"], f"CN={name}")

    def asking(self, mode):
        context = self.context()
        context.verify_mode = mode
        context.load_verify_locations(self.staff.pem)
        return context

    def converted(self, *words):
        path = self.pki.path("key")
        subprocess.run([program("openssl"), *words, "-out", path], check=True, capture_output=True)
        return path


class Older(MutualTest):
    def test_each_kind_of_key(self):
        kinds = ("p256", "p384", "p521", "rsa", "rsa2049")
        self.gateway(*[say("Hi.")] * len(kinds))
        for kind in kinds:
            self.assert_known_as(kind, *self.showing(self.issue(kind, self.staff, key=kind)))

    def test_one_file_with_the_key_and_an_intermediate_in_any_order(self):
        self.gateway(say("Hi."))
        team = self.issue("Team", self.staff, AUTHORITY)
        member = self.issue("member", team)
        text = "".join(path.read_text() for path in (team.pem, member.key, member.pem))
        self.assert_known_as("member", "--client-cert", self.write("all.pem", text))

    def test_a_refusal_by_a_page_of_html(self):
        self.gateway(say("Hi."))
        self.failed_turn("tls", NEEDED)
        self.failed_turn("tls", "refused the client cert", *self.showing(self.issue("x", None)))
        self.assertRegex(self.crew("doctor").stdout, f"FAULT tls .*{NEEDED}")

    def test_other_errors_of_a_server_that_only_asks_are_left_as_they_are(self):
        self.gateway(refuse(400, "No certificate of merit."), verify="optional")
        self.failed_turn("route", "No certificate of merit")

    def test_a_refusal_by_an_alert(self):
        def refuse_and_linger(peer):
            """Closing with our request unread would reset the connection, and lose the alert."""
            with self.assertRaises(ssl.SSLError):
                self.asking(ssl.CERT_REQUIRED).wrap_socket(peer.socket.dup(), server_side=True)
            peer.socket.setblocking(True)
            peer.input.read()

        url = self.server(*[refuse_and_linger] * 2).url.replace("http", "https")
        self.env |= {"OPENAI_BASE_URL": url, "OPENAI_MODEL": "m"}
        self.failed_turn("tls", NEEDED)
        stranger = self.issue("x", self.issue("Others", None, AUTHORITY))
        self.failed_turn("tls", "does not know the issuer", *self.showing(stranger))

    def test_it_is_shown_to_the_route_alone(self):
        shown = {}

        def noting(name, script):
            def play(peer):
                shown.setdefault(name, set()).add(bool(peer.socket.getpeercert()))
                script(peer)

            return self.server(play, play, tls=self.asking(ssl.CERT_OPTIONAL))

        self.leaf = self.issue("x", self.root, f"{LOOPBACK},DNS:model.test")
        page = noting("page", lambda peer: peer.answer(ok()))
        last = self.serve(call("fetch_url", url=page.url), say("Hi."))
        site = self.site(self.leaf, reply=f"proxy_pass {last.origin};")
        end = f"{self.pki.nginx(site)[0]}/chat/completions"
        other = noting("other", lambda peer: peer.answer(moved(307, end)))
        route = noting("route", lambda peer: peer.answer(moved(307, other.url)))
        proxy = noting("proxy", Peer.tunnel)
        far = {"OPENAI_BASE_URL": f"https://model.test:{route.port}", "HTTPS_PROXY": proxy.url}
        options = (*self.showing(self.me), "--tools", "fetch_url", "--allow-private")
        self.assertEqual(self.turn(*options, env=far)["result"], "Hi.")
        expected = {"proxy": {False}, "route": {True}, "other": {False}, "page": {False}}
        self.assertEqual(shown, expected)


class Newer(Older):
    version = "1.3"


class Files(MutualTest):
    def test_each_form_of_key(self):
        self.gateway(*[say("Hi.")] * 6)
        for cert in (self.me, self.issue("me", self.staff, key="rsa")):
            der = self.write("me.der", ssl.PEM_cert_to_DER_cert(cert.pem.read_text()))
            for words in (
                ("pkey", "-traditional"),
                ("pkey", "-outform", "DER"),
                ("pkcs8", "-topk8", "-nocrypt", "-outform", "DER"),
            ):
                key = self.converted(*words, "-in", cert.key)
                self.assert_known_as("me", "--client-cert", der, "--client-key", key)

    def test_files_that_are_of_no_use(self):
        self.serve(say("Hi."))
        pem, key = self.me.pem, self.me.key
        locked = ("pkey", "-in", key, "-aes128", "-passout", "pass:word")
        bundle = ("pkcs12", "-export", "-in", pem, "-inkey", key, "-passout", "pass:")
        for cert_file, key_file, words in [
            ("none.pem", key, "--client-cert: cannot read none.pem"),
            (pem, "none.key", "--client-key: cannot read none.key"),
            (key, key, "holds no PEM or DER certificate"),
            (self.converted(*bundle), key, "PKCS #12"),
            (pem, pem, "no readable private key"),
            (pem, self.write("cut", key.read_text()[:99]), "no readable private key"),
            (pem, self.staff.key, "not that of the certificate"),
            (pem, self.converted(*locked), "encrypted"),
            (pem, self.converted(*locked, "-traditional"), "encrypted"),
            (pem, self.issue("x", None, key="ed25519").key, "must be plain RSA"),
            (pem, self.issue("x", None, key="rsa1024").key, "2048 to 4096"),
        ]:
            with self.subTest(words):
                given = ("--client-cert", cert_file, "--client-key", key_file)
                self.failed_turn("config", words, *given)
        self.failed_turn("usage", "needs --client-cert", "--client-key", key)

    def test_the_key_is_masked_if_a_tool_prints_it(self):
        self.gateway(call("run_shell", command=f"cat {self.me.key}"), say("Hi."))
        self.assert_known_as("me", *self.showing(self.me))
        (printed,) = self.requests[-1].said("result")
        self.assertIn("BEGIN PRIVATE KEY", printed)
        self.assertNotIn(self.me.key.read_text().splitlines()[1], printed)


if __name__ == "__main__":
    unittest.main()
