"""A turn through a real tinyproxy to a real nginx, and the proxy variables beside real curl."""

import os
import subprocess

import programs  # First: it puts test/e2e on the path.
from harness import KEY, CrewTest, call, say
from pki import AUTHORITY, Pki, program, reserve_port, serve

NAME = "model.corp.test"


class Tinyproxy(CrewTest):
    def setUp(self):
        super().setUp()
        programs.need("tinyproxy", "nginx", "openssl", "curl")
        pki = Pki(self.addCleanup)
        root = pki.issue("Office Root", None, AUTHORITY)
        route = self.serve(call("get_working_folder"), say("Through."))
        reply = f"proxy_pass {route.origin}; gzip on; gzip_types *; gzip_min_length 1;"
        (self.secure,) = pki.nginx(
            pki.site(pki.issue("leaf", root, f"subjectAltName=DNS:{NAME}"), reply=reply)
        )
        self.secure = self.secure.replace("localhost", NAME)
        self.plain = route.url.replace("127.0.0.1", NAME)
        # Loopback never goes through a proxy, so the server needs another name.
        hosts = self.write("hosts", f"127.0.0.1 {NAME}\n")
        self.named = [
            "unshare",
            "-rm" if os.geteuid() else "-m",
            "sh",
            "-c",
            f'mount --bind {hosts} /etc/hosts && exec "$@"',
            "sh",
        ]
        port, self.log = reserve_port(self.addCleanup), self.write("tinyproxy.log", "")
        settings = [f"Port {port}", "Listen 127.0.0.1", f'LogFile "{self.log}"', "LogLevel Connect"]
        settings += ["BasicAuth me sesame", f"ConnectPort {self.secure.rpartition(':')[2]}"]
        config = self.write("tinyproxy.conf", "\n".join(settings) + "\n")
        serve([*self.named, program("tinyproxy"), "-d", "-c", config], port, self.addCleanup)
        self.proxy = f"http://me:sesame@127.0.0.1:{port}"
        self.env |= {"SSL_CERT_FILE": str(root.pem), "OPENAI_BASE_URL": f"{self.secure}/v1"}

    def seen(self, method):
        return self.log.read_text().count(f"): {method} ")

    def test_one_tunnel_carries_a_turn_that_nginx_compresses(self):
        gzip = ("--header", "Accept-Encoding: gzip")
        self.assertEqual(self.turn(*gzip, env={"HTTPS_PROXY": self.proxy})["result"], "Through.")
        self.assertEqual((self.seen("CONNECT"), len(self.requests)), (1, 2))
        self.assertNotIn(KEY, self.log.read_text())

    def test_plain_requests_are_relayed(self):
        env = {"HTTP_PROXY": self.proxy, "OPENAI_BASE_URL": self.plain}
        self.assertEqual(self.turn(env=env)["result"], "Through.")
        self.assertEqual(self.seen("POST"), 2)

    def test_refusals(self):
        for login, words in (("", "wants a login"), ("me:wrong@", "refused the user and password")):
            proxy = self.proxy.replace("me:sesame@", login)
            self.failed_turn("config", words, env={"HTTPS_PROXY": proxy})
        other_port = self.plain.replace("http", "https")
        env = {"HTTPS_PROXY": self.proxy, "OPENAI_BASE_URL": other_port}
        self.failed_turn("config", "forbids a tunnel", env=env)

    def test_no_proxy_agrees_with_curl(self):
        bypassing = ("*", NAME, ".CORP.test", "a, corp.test.")
        for no_proxy in (*bypassing, "orp.test", "model", "127.0.0.1"):
            env = self.env | {"https_proxy": self.proxy, "no_proxy": no_proxy}
            before = self.seen("CONNECT")
            curl = [*self.named, program("curl"), "-s", self.secure]
            subprocess.run(curl, env=env, capture_output=True, check=False)
            by_curl = self.seen("CONNECT") - before
            self.assertEqual(by_curl, 0 if no_proxy in bypassing else 1, no_proxy)
            self.turn(env=env, wrapper=self.named)
            self.assertEqual(self.seen("CONNECT") - before, 2 * by_curl, no_proxy)
