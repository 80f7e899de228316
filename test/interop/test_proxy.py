"""A turn through a real tinyproxy to a real nginx, and the proxy variables beside real curl."""

import subprocess
import sys

import programs

sys.path.insert(0, str(programs.ROOT / "test/e2e"))

from harness import KEY, CrewTest, call, say
from pki import AUTHORITY, LOOPBACK, Pki, program, serve


class Tinyproxy(CrewTest):
    def setUp(self):
        super().setUp()
        programs.need("tinyproxy", "nginx", "openssl", "curl")
        pki = Pki(self.addCleanup)
        root = pki.issue("Office Root", None, AUTHORITY)
        route = self.serve(call("get_working_folder"), say("Through."))
        reply = f"proxy_pass {route.origin}; gzip on; gzip_types *; gzip_min_length 1;"
        (self.secure,) = pki.nginx(pki.site(pki.issue("leaf", root, LOOPBACK), reply=reply))
        port, self.log = programs.free_port(), self.write("tinyproxy.log", "")
        settings = [f"Port {port}", "Listen 127.0.0.1", f'LogFile "{self.log}"', "LogLevel Connect"]
        settings += ["BasicAuth me sesame", f"ConnectPort {self.secure.rpartition(':')[2]}"]
        config = self.write("tinyproxy.conf", "\n".join(settings) + "\n")
        serve([program("tinyproxy"), "-d", "-c", config], port, self.addCleanup)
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
        env = {"HTTP_PROXY": self.proxy, "OPENAI_BASE_URL": self.route.url}
        self.assertEqual(self.turn(env=env)["result"], "Through.")
        self.assertEqual(self.seen("POST"), 2)

    def test_refusals(self):
        for login, words in (("", "wants a login"), ("me:wrong@", "refused the user and password")):
            proxy = self.proxy.replace("me:sesame@", login)
            self.failed_turn("config", words, env={"HTTPS_PROXY": proxy})
        other_port = self.route.url.replace("http", "https")
        env = {"HTTPS_PROXY": self.proxy, "OPENAI_BASE_URL": other_port}
        self.failed_turn("config", "forbids a tunnel", env=env)

    def test_no_proxy_agrees_with_curl(self):
        lists = [
            "*",
            "localhost",
            ".LOCALHOST",
            "host",
            "a, localhost.",
            "127.0.0.1",
            "127.0.0.0/8",
        ]
        for url in (self.secure, self.secure.replace("localhost", "127.0.0.1")):
            for no_proxy in lists:
                env = self.env | {"https_proxy": self.proxy, "no_proxy": no_proxy}
                before = self.seen("CONNECT")
                subprocess.run(
                    [program("curl"), "-s", url], env=env, capture_output=True, check=False
                )
                by_curl = self.seen("CONNECT") - before
                self.crew("--base-url", url, "--retries", 0, "--", "", "Go.", env=env)
                self.assertEqual(self.seen("CONNECT") - before, 2 * by_curl, (url, no_proxy))
