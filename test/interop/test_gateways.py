"""Both builds take a turn through real gateways that plain TLS 1.2 cannot reach."""

import os
import subprocess

import programs  # First: it puts test/e2e on the path.
from harness import HUNG_S, CrewTest, call, say
from pki import AUTHORITY, LOOPBACK, Pki, reserve_port, serve

BINARIES = (programs.CREW, programs.ROOT / "crew-engine")
CADDYFILE = """{{
    admin off
    auto_https off
    log {{
        output discard
    }}
    servers {{
        protocols h1 h2
    }}
}}
https://localhost:{port} {{
    bind 127.0.0.1
    tls {leaf.pem} {leaf.key} {{
        protocols tls1.3
    }}
    reverse_proxy {origin}
}}
"""


class Gateways(CrewTest):
    def setUp(self):
        super().setUp()
        subprocess.run(["make", "-s", "-C", programs.ROOT, "crew-engine"], check=True)
        programs.need("nginx", "openssl")
        self.pki = Pki(self.addCleanup)
        self.root = self.pki.issue("Office Root", None, AUTHORITY)
        self.leaf = self.pki.issue("gateway", self.root, LOOPBACK, key="rsa")
        self.origin = self.serve(*[call("get_working_folder"), say("Through.")] * 8).origin
        self.env["SSL_CERT_FILE"] = str(self.root.pem)

    def envelopes(self, url, *options):
        for binary in BINARIES:
            command = [binary, "--base-url", f"{url}/v1", "--no-save", *options, "--", "s", "Go."]
            done = subprocess.run(
                command, env=self.env, capture_output=True, text=True, timeout=HUNG_S, check=False
            )
            yield done.stdout

    def assert_each_says(self, words, url, *options):
        for envelope in self.envelopes(url, *options):
            self.assertRegex(envelope, words)

    def assert_needs_tls_13(self, url, cause):
        self.assert_each_says(f"{cause}.*give --tls 1.3", url)
        for version in ("1.3", "any"):
            self.assert_each_says("Through.", url, "--tls", version)

    def nginx(self, extra):
        site = self.pki.site(self.leaf, extra=extra, reply=f"proxy_pass {self.origin};")
        return self.pki.nginx(site)[0]

    def test_nginx_with_tls_13_alone(self):
        self.assert_needs_tls_13(self.nginx("ssl_protocols TLSv1.3;"), "needs TLS 1.3")

    def test_nginx_with_mutual_tls(self):
        url = self.nginx(f"ssl_client_certificate {self.root.pem}; ssl_verify_client on;")
        for version in ("1.2", "1.3"):
            self.assert_each_says("give --client-cert", url, "--tls", version)
            for kind in ("p256", "rsa"):
                me = self.pki.issue("me", self.root, key=kind)
                showing = ("--client-cert", me.pem, "--client-key", me.key)
                self.assert_each_says("Through.", url, "--tls", version, *showing)

    def test_caddy_with_tls_13_alone(self):
        caddy = programs.conda("caddy", ["caddy"]) / "caddy"
        port = reserve_port(self.addCleanup)
        config = CADDYFILE.format(port=port, leaf=self.leaf, origin=self.origin)
        scratch = ["env", "-i", f"HOME={self.work}"]
        command = [*scratch, caddy, "run", "--config", self.write("Caddyfile", config)]
        serve(command, port, self.addCleanup)
        self.assert_needs_tls_13(f"https://localhost:{port}", "needs TLS 1.3")

    def test_go_in_fips_mode(self):
        gateway, port = programs.FOLDER / "go-gateway", reserve_port(self.addCleanup)
        offline = {"GOTOOLCHAIN": "local", "GOPROXY": "off", "CGO_ENABLED": "0"}
        env = os.environ | offline | {"GOCACHE": str(programs.FOLDER / "go-cache")}
        source = programs.ROOT / "test/interop/gateway.go"
        subprocess.run([programs.go(), "build", "-o", gateway, source], env=env, check=True)
        words = (f"127.0.0.1:{port}", self.leaf.pem, self.leaf.key, self.origin)
        serve(["env", "GODEBUG=fips140=on", gateway, *words], port, self.addCleanup)
        self.assert_needs_tls_13(f"https://localhost:{port}", "FIPS mode")
