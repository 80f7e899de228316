"""TLS against a real nginx, with certificates made here."""

import datetime
import os
import random
import select
import socket
import ssl
import subprocess
import time
import unittest

from harness import NEEDS_FULL_BUILD, say, wait_for
from pki import AUTHORITY, LOOPBACK, Pki, program
from wire import Peer, WireTest, moved, ok


def in_days(days):
    return (datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(days)).date()


def dates_of(cert):
    """As openssl reads them, in the form of our messages."""
    command = [program("openssl"), "x509", "-noout", "-dates", "-dateopt", "iso_8601"]
    lines = subprocess.check_output([*command, "-in", cert.pem], text=True).splitlines()
    return [line.partition("=")[2].replace(" ", "T") for line in lines]


class TlsTest(WireTest):
    version = "1.2"

    def fetch_all(self, *args, **options):
        return super().fetch_all("--tls", self.version, *args, **options)

    def setUp(self):
        super().setUp()
        self.pki = Pki(self.addCleanup)
        self.issue, self.site = self.pki.issue, self.pki.site
        self.root = self.issue("Test Root", None, AUTHORITY, days=60)
        self.leaf = self.issue("leaf", self.root, LOOPBACK)
        self.env |= {"SSL_CERT_FILE": str(self.root.pem), "CREW_TLS": self.version}

    def assert_trusted(self, *args, **options):
        results = self.fetch_all(*args, **options)
        self.assertEqual({result.get("status") for result in results}, {200}, results)

    def assert_each_refused(self, cases):
        for url, (_, words) in zip(self.pki.nginx(*(s for s, _ in cases)), cases, strict=True):
            with self.subTest(words):
                self.assert_fails("tls", words, url)

    def context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.leaf.pem, self.leaf.key)
        return context


class Accepted(TlsTest):
    def test_each_suite_and_curve(self):
        leaves = {"ECDSA": self.leaf, "RSA": self.issue("rsa", self.root, LOOPBACK, key="rsa")}
        ciphers = {
            "CHACHA20-POLY1305": "secp521r1",
            "AES128-GCM-SHA256": "secp384r1",
            "AES256-GCM-SHA384": "prime256v1",
        }
        suites = {
            f"ECDHE-{kind}-{cipher}": (leaf, curve)
            for kind, leaf in leaves.items()
            for cipher, curve in ciphers.items()
        }
        sites = [
            self.site(leaf, extra=f"ssl_ciphers {suite}; ssl_ecdh_curve {curve};")
            for suite, (leaf, curve) in suites.items()
        ]
        self.assertEqual(self.bodies(*self.pki.nginx(*sites)), [f"{s} localhost" for s in suites])

    def test_a_server_with_x25519_alone(self):
        leaf = self.issue("rsa", self.root, LOOPBACK, key="rsa")
        site = self.site(leaf, extra="ssl_ecdh_curve X25519;")
        self.assert_trusted(*self.pki.nginx(site))

    def test_an_address_is_matched_and_is_not_sent_as_a_name(self):
        (url,) = self.pki.nginx(self.site(self.leaf, reply='return 200 "[$ssl_server_name]";'))
        self.assertEqual(self.bodies(url.replace("localhost", "127.0.0.1")), ["[]"])

    def test_chains_in_any_order_and_with_strays(self):
        upper = self.issue("Upper", self.root, AUTHORITY, key="p384", signing=["-sha512"])
        lower = self.issue("Lower", upper, AUTHORITY, key="rsa", signing=["-sha384"])
        leaf = self.issue("leaf", lower, LOOPBACK, "extendedKeyUsage=clientAuth,serverAuth")
        stranger = self.issue("Stranger", None, AUTHORITY, key="p521")
        crossed = self.issue("Lower", stranger, AUTHORITY, key=lower)
        lapsed = self.issue("Lower", upper, AUTHORITY, key=lower, days=1)
        chains = [
            (lower, upper),
            (self.root, upper, leaf, lower),
            (crossed, stranger, lapsed, upper, lower),
        ]
        urls = self.pki.nginx(*(self.site(leaf, *chain) for chain in chains))
        self.assert_trusted("--cert-time", in_days(5), *urls)

    def test_a_certificate_that_is_itself_in_the_ca_file(self):
        marks = ("basicConstraints=CA:FALSE", AUTHORITY)
        own = [self.issue("self", None, LOOPBACK, mark) for mark in marks]
        own.append(self.issue("localhost", None))  # Version 1, named by its subject alone.
        urls = self.pki.nginx(*map(self.site, own))
        self.assert_trusted("--ca-file", self.pki.bundle(*own), *urls)

    def test_a_turn(self):
        route = self.serve(say("Hello over TLS."))
        (url,) = self.pki.nginx(self.site(self.leaf, reply=f"proxy_pass {route.origin};"))
        self.env |= {"OPENAI_BASE_URL": f"{url}/v1", "SSL_CERT_FILE": ""}
        self.failed_turn("tls", 'unknown issuer "Test Root"')
        trusting = ("--ca-file", self.root.pem)
        self.failed_turn("tls", "--cert-time says 2001", *trusting, "--cert-time", "2001-01-01")
        self.assertEqual(self.turn(*trusting)["result"], "Hello over TLS.")


class Refused(TlsTest):
    def test_a_server_with_no_curve_of_ours(self):
        leaf = self.issue("rsa", self.root, LOOPBACK, key="rsa")
        site = self.site(leaf, extra="ssl_ecdh_curve X448; ssl_ciphers ECDHE;")
        self.assert_each_refused([(site, "refused the handshake")])

    def test_wrong_names(self):
        named = [
            ("DNS:example.test,IP:127.0.0.2", "localhost", "example.test, IP 127.0.0.2"),
            ("DNS:127.0.0.1", "127.0.0.1", "127.0.0.1"),
            ("DNS:*.a.localhost", "a.localhost", r"\*.a.localhost"),
            ("DNS:*.a.localhost", "c.b.a.localhost", r"\*.a.localhost"),
            ("DNS:*.localhost", "a.localhost", r"\*.localhost"),
        ]
        leaves = [self.issue("localhost", self.root, f"subjectAltName={n}") for n, _, _ in named]
        urls = self.pki.nginx(*map(self.site, leaves))
        for url, (_, host, shown) in zip(urls, named, strict=True):
            wrong = f"wrong name: it is for {shown}$"
            self.assert_fails("tls", wrong, url.replace("localhost", host))
        self.assert_trusted(urls[2].replace("localhost", "B.a.localhost."))

    def test_issuers(self):
        middle = self.issue("Middle", self.root, AUTHORITY)
        impostor = self.issue("Test Root", None, AUTHORITY)
        last = self.issue("Last", self.root, f"{AUTHORITY},pathlen:0")
        beyond = self.issue("Beyond", last, AUTHORITY)
        self.assert_each_refused(
            [
                (
                    self.site(self.issue("x", middle, LOOPBACK)),
                    'unknown issuer "Middle".*--ca-file',
                ),
                (self.site(self.issue("Me", None, LOOPBACK)), r'"Me" \(self-signed\)'),
                (self.site(self.issue("x", impostor, LOOPBACK), impostor), "false signature"),
                (self.site(self.issue("Test Root", None, LOOPBACK)), "false signature"),
                (self.site(self.issue("x", self.leaf, LOOPBACK), self.leaf), "may not issue"),
                (self.site(self.issue("x", beyond, LOOPBACK), beyond, last), "may not issue"),
            ]
        )

    def test_an_issuer_is_not_taken_for_a_server_whose_own_certificate_is_unreadable(self):
        middle = self.issue("Middle", self.root, AUTHORITY)
        nameless = self.issue("x", middle, "subjectAltName=DER:3000")
        self.assert_each_refused([(self.site(nameless, middle), "no readable certificate")])

    def test_a_trusted_server_is_not_thereby_an_issuer(self):
        (url,) = self.pki.nginx(self.site(self.issue("x", self.leaf, LOOPBACK)))
        self.assert_fails("tls", "unknown issuer", "--ca-file", self.leaf.pem, url)

    def test_dates(self):
        lasting = self.issue("lasting", self.root, LOOPBACK, days=99)
        url, other = self.pki.nginx(self.site(self.leaf), self.site(lasting))
        (first, last), late = dates_of(self.leaf), in_days(40)
        dates = f"valid from {first} to {last}, .*says {late}"
        self.assert_fails("tls", f'"leaf" has expired.*{dates}', "--cert-time", late, url)
        self.assert_fails("tls", "not valid yet", "--cert-time", in_days(-2), url)
        self.assert_fails("tls", '"Test Root" has expired', "--cert-time", in_days(70), other)

    def test_weak_or_unfit_certificates(self):
        rsa = self.issue("RSA", self.root, AUTHORITY, key="rsa")
        pss = ["-sigopt", "rsa_padding_mode:pss"]

        def site(*extensions, issuer=self.root, **options):
            return self.site(self.issue("x", issuer, LOOPBACK, *extensions, **options), rsa)

        self.assert_each_refused(
            [
                (site("extendedKeyUsage=clientAuth"), "not meant for servers"),
                (site("extendedKeyUsage=critical,serverAuth"), "critical extension"),
                (site(signing=["-sha1"]), "signed with SHA-1"),
                (site(issuer=rsa, signing=pss), "RSA-PSS"),
            ]
        )

    def test_the_way_round_a_form_that_cannot_be_checked_is_named_and_works(self):
        pss = ["-sigopt", "rsa_padding_mode:pss"]
        upper = self.issue("Upper", self.root, AUTHORITY, key="rsa")
        by_pss = self.issue("By PSS", upper, AUTHORITY, signing=pss)
        strict = self.issue("Strict", upper, AUTHORITY, "extendedKeyUsage=critical,serverAuth")
        own = self.issue("Own", upper, LOOPBACK, signing=pss)
        cases = [
            ("By PSS", by_pss, self.site(self.issue("x", by_pss, LOOPBACK), by_pss, upper)),
            ("Strict", strict, self.site(self.issue("x", strict, LOOPBACK), strict, upper)),
            ("Own", own, self.site(own, upper)),
        ]
        urls = self.pki.nginx(*(site for _, _, site in cases))
        for url, (name, culprit, _) in zip(urls, cases, strict=True):
            with self.subTest(name):
                self.assert_fails("tls", f'"{name}" .*trust this .* itself, with --ca-file', url)
                self.assert_trusted("--ca-file", culprit.pem, url)

    def test_a_short_rsa_key_anywhere_in_the_chain(self):
        weak = self.issue("Weak", self.root, AUTHORITY, key="rsa1024")
        self.env["SSL_CERT_FILE"] = str(self.pki.bundle(self.root, weak))
        self.assert_each_refused(
            [
                (self.site(self.issue("x", self.root, LOOPBACK, key=weak)), '"x" .*under 2048'),
                (self.site(self.issue("x", weak, LOOPBACK)), '"Weak" .*under 2048'),
            ]
        )

    def test_name_constraints(self):
        def site(constraint):
            middle = self.issue("Bound", self.root, AUTHORITY, f"nameConstraints={constraint}")
            return self.site(self.issue("x", middle, LOOPBACK), middle)

        elsewhere, unreadable, barred, by_address = self.pki.nginx(
            site("permitted;DNS:host"),
            site(f"DER:300ca08030068204{b'host'.hex()}0000"),  # The same, with no stated length.
            site("excluded;DNS:localhost"),
            site("permitted;DNS:localhost,excluded;IP:127.0.0.0/255.0.0.0"),
        )
        for url in (elsewhere, unreadable, barred, by_address.replace("localhost", "127.0.0.1")):
            self.assert_fails("tls", '"Bound" has name constraints that forbid', url)
        self.assert_trusted(by_address)

    def test_name_constraints_must_be_read_whole(self):
        def der(tag, *parts):
            return bytes([tag, sum(map(len, parts))]) + b"".join(parts)

        def site(constraints):
            extension = f"nameConstraints=DER:{constraints.hex()}"
            middle = self.issue("Bound", self.root, AUTHORITY, extension)
            return self.site(self.issue("x", middle, LOOPBACK), middle)

        def permitting(*subtrees):
            return der(0x30, der(0xA0, *subtrees))

        def excluding(*subtrees):
            return der(0x30, der(0xA1, *subtrees))

        here, elsewhere = der(0x82, b"localhost"), der(0x82, b"example.test")
        ours = der(0x30, here)
        damaged = [
            b"\x00\x00",  # No tag.
            b"\x30\x7f",  # Longer than the list.
            der(0x31, elsewhere),
            der(0x30),
            der(0x30, b"\x82\x7f"),
            der(0x30, der(0xA2, here)),  # No kind of name.
            der(0x30, der(0x87, bytes([127, 0, 0, 1]))),  # No mask.
            der(0x30, elsewhere, ours),  # It has swallowed the next.
            der(0x30, elsewhere, der(0x80, b"\x01")),
        ]
        lists = [excluding(damaged[0], ours), *map(excluding, damaged)]
        lists += [permitting(ours, damage) for damage in damaged[:2]]
        refused = [
            (site(constraints), '"Bound" has name .* cannot be read') for constraints in lists
        ]
        cut_short = permitting(ours) + der(0xA1, ours)
        self.assert_each_refused([*refused, (site(cut_short), 'unknown issuer "Bound"')])

        others = [der(0x81, b"example.test"), der(0xA4, der(0x30)), der(0x87, bytes(32))]
        sound = [der(0x30, name) for name in (*others, here + der(0x80, b"\x00"), elsewhere)]
        self.assert_trusted(*self.pki.nginx(site(permitting(*sound))))

    def test_critical_constraints_work_only_on_the_trusted_certificate(self):
        bound = "nameConstraints=critical,excluded;IP:127.0.0.0/255.0.0.0"
        middle = self.issue("Bound", self.root, AUTHORITY, bound)
        (url,) = self.pki.nginx(self.site(self.issue("x", middle, LOOPBACK), middle))
        self.assert_fails("tls", "critical extension", url)
        self.assert_trusted("--ca-file", middle.pem, url)
        self.assert_fails(
            "tls", "forbid", "--ca-file", middle.pem, url.replace("localhost", "127.1")
        )

    def test_servers_that_want_another_protocol(self):
        offers = {
            "ssl_protocols TLSv1.3;": "this server needs TLS 1.3",
            "ssl_protocols TLSv1 TLSv1.1;": "refused the handshake",
            "ssl_ciphers ECDHE-ECDSA-AES128-SHA256;": "not ECDHE with AEAD",
        }
        self.assert_each_refused([(self.site(self.leaf, extra=o), w) for o, w in offers.items()])

    def test_servers_that_do_not_speak_tls(self):
        def plain(peer):
            peer.socket.recv(9999)
            peer.send(b"HTTP/1.1 400 Bad Request\r\n\r\n")

        server = self.server(plain, lambda peer: peer.socket.recv(9999))
        url = server.url.replace("http", "https")
        self.assert_fails("tls", "does not speak TLS", url)
        self.assert_fails("network", "closed during the handshake", url)


class KeyShares(TlsTest):
    def server_with_share(self, point):
        """Goes as far as its signed X25519 share, which no real server would let us choose."""

        def vector(size, content):
            return len(content).to_bytes(size, "big") + content

        def script(peer):
            header = peer.input.read(5)
            ours, theirs = bytes(32), peer.input.read(int.from_bytes(header[3:], "big"))[6:38]
            share = b"\x03\x00\x1d" + vector(1, point)
            sign = [program("openssl"), "dgst", "-sha256", "-sign", self.leaf.key]
            signature = subprocess.check_output(sign, input=theirs + ours + share)
            messages = {
                2: b"\x03\x03" + ours + b"\x00\xc0\x2b\x00",
                11: vector(3, vector(3, ssl.PEM_cert_to_DER_cert(self.leaf.pem.read_text()))),
                12: share + b"\x04\x03" + vector(2, signature),
                14: b"",
            }
            flight = b"".join(bytes([kind]) + vector(3, body) for kind, body in messages.items())
            peer.send(b"\x16\x03\x03" + vector(2, flight))
            peer.socket.shutdown(socket.SHUT_WR)
            peer.input.read()

        return self.server(script).url.replace("http", "https")

    def test_a_point_that_makes_the_secret_zero(self):
        zero, of_low_order, good = (
            self.server_with_share(bytes([x] + [0] * 31)) for x in (0, 1, 9)
        )
        self.assert_fails("tls", "key share that is not valid", zero)
        self.assert_fails("tls", "key share that is not valid", of_low_order)
        self.assert_fails("network", "closed during the handshake", good)


class Trust(TlsTest):
    def setUp(self):
        super().setUp()
        (self.url,) = self.pki.nginx(self.site(self.leaf))

    def test_ca_files_however_they_were_saved(self):
        other = self.issue("Other", None, AUTHORITY)
        pem = self.root.pem.read_text()
        der = ssl.PEM_cert_to_DER_cert
        all_but_a_byte_of_a_read = b"\x30\x82" + (16379).to_bytes(2, "big") + bytes(16379)
        forms = {
            "der": der(pem),
            "two in der": der(other.pem.read_text()) + der(pem),
            "der across reads": all_but_a_byte_of_a_read + der(pem),
            "windows": b"\xef\xbb\xbf" + pem.replace("\n", "\r\n").encode(),
            "utf-16": pem.encode("utf-16"),
            "indented": "  " + pem.replace("\n", "\n  ").rstrip(),
            "one line": pem.replace("\n", "\\n"),
            "among others": "0 # ä\n" + other.key.read_text() + other.pem.read_text() * 99 + pem,
            "after damage": other.pem.read_text().replace("MI", "", 1) + pem,
        }
        for name, content in forms.items():
            with self.subTest(name):
                self.assert_trusted("--ca-file", self.write("ca", content), self.url)

    def test_a_pipe_serves_every_connection(self):
        twice = ("--ca-file", "/dev/stdin", self.url, self.url.replace("localhost", "127.0.0.1"))
        self.assert_trusted(*twice, input=self.root.pem.read_bytes())

    def pipe(self):
        """Gives the reading end's descriptor, and the writing end as a file."""
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        return reading, self.enterContext(open(writing, "wb", buffering=0))

    def test_each_pipe_has_its_own_certificates(self):
        """A fall-back route may name another CA file."""
        reading, writing = self.pipe()
        with writing:
            writing.write(self.issue("Other", None, AUTHORITY).pem.read_bytes())
        first = ("--ca-file", "/dev/stdin", self.url)
        second = ("--ca-file", f"/dev/fd/{reading}", self.url.replace("localhost", "127.0.0.1"))
        given = {"input": self.root.pem.read_bytes(), "pass_fds": [reading]}
        trusted, other = self.fetch_all(*first, *second, **given)
        self.assertEqual(trusted.get("status"), 200, trusted)
        self.assertIn("unknown issuer", other.get("text", ""), other)

    @NEEDS_FULL_BUILD
    def test_rows_at_once_share_a_slow_pipe(self):
        route = self.serve(say("Hi."))
        site = self.site(self.leaf, reply=f"proxy_pass {route.origin};")
        (self.env["OPENAI_BASE_URL"],) = self.pki.nginx(site)
        self.write("config/agents.yaml", "a: {role: r, goal: g, backstory: b}")
        self.write("config/tasks.yaml", "t: {description: d, expected_output: e, agent: a}")
        reading, writing = self.pipe()
        options = ("--each", self.write("rows", "{}\n" * 4), "--ca-file", f"/dev/fd/{reading}")
        crew = self.start("run", *options, pass_fds=[reading])
        with writing:
            writing.write(b"\n")
            wait_for(lambda: not select.select([reading], [], [], 0)[0], "the first reader")
            time.sleep(0.2)  # For the other rows to come to the pipe too.
            writing.write(self.root.pem.read_bytes())
        outcome = self.finish(crew)
        self.assertEqual((outcome.status, len(self.requests)), (0, 4), outcome)

    def test_a_named_file_that_is_of_no_use(self):
        for path, words in [
            (self.work / "none", "none: cannot read it: no such file"),
            (self.work, "is a directory"),
            (self.root.key, "holds no PEM or DER certificate"),
            (self.write("empty", ""), "holds no PEM or DER certificate"),
        ]:
            self.assert_fails("config", words, "--ca-file", path, self.url)
        self.assert_fails("config", "SSL_CERT_FILE /none", self.url, env={"SSL_CERT_FILE": "/none"})

    def test_the_first_source_stands_alone(self):
        other = self.issue("Other", None, AUTHORITY).pem
        self.assert_fails("tls", f"not in {other}", "--ca-file", other, self.url)
        self.assert_trusted(self.url, env={"REQUESTS_CA_BUNDLE": other})
        self.assert_trusted(
            self.url, env={"SSL_CERT_FILE": "", "REQUESTS_CA_BUNDLE": self.root.pem}
        )
        self.assert_fails("tls", "not in (/etc/|the built-in)", self.url, env={"SSL_CERT_FILE": ""})


class Traffic(TlsTest):
    def test_large_bodies_both_ways_on_one_connection(self):
        data = random.Random(1).randbytes(400_000).hex()
        server = self.server([ok(data.encode())] * 2, tls=self.context())
        posting = ("--method", "POST", "--body-file", self.write("body", data))
        self.assertTrue(self.bodies(*posting, server.url, server.url) == [data, data])
        self.assertTrue(server.bodies == [data.encode()] * 2)

    def test_an_early_refusal_is_read(self):
        (url,) = self.pki.nginx(self.site(self.leaf, extra="client_max_body_size 1k;"))
        body = self.write("body", b"x" * 8_000_000)
        (result,) = self.fetch_all("--method", "POST", "--body-file", body, url)
        self.assertEqual(result.get("status"), 413, result)

    def test_ends_without_close_notify(self):
        replies = [b"HTTP/1.1 200 OK\r\n\r\nall"], [ok()], [ok(b"whole")[:-1]]
        url = self.server(*replies, tls=self.context()).url
        self.assertEqual(self.bodies(url, url), ["all", "hi"])
        self.assert_fails("network", "middle of the response", url)

    def test_altered_data(self):
        def forge(peer):
            peer.read_head()
            os.write(peer.socket.fileno(), b"\x17\x03\x03\x00\x40" + bytes(64))

        self.assert_fails("tls", "altered", self.server(forge, tls=self.context()).url)

    def test_a_body_is_not_redirected_out_of_tls(self):
        plain = self.server([ok()])
        url = self.server([moved(307, plain.url)], tls=self.context()).url
        self.assert_fails("route", "https to http", "--method", "POST", "--body", "private", url)
        self.assertEqual(plain.connections, 0)

    def test_tunnels_through_plain_and_secure_proxies(self):
        leaf = self.issue("x", self.root, "subjectAltName=DNS:model.test")
        url = self.pki.nginx(self.site(leaf))[0].replace("localhost", "model.test")
        for tls in (None, self.context()):
            proxy = self.server(Peer.tunnel, tls=tls)
            env = {"HTTPS_PROXY": proxy.url.replace("//", "//me:p%40ss@")}
            self.assert_trusted("--header", "Authorization: key", url, url, env=env)
            far = url.removeprefix("https://")
            credentials = "Proxy-Authorization: Basic bWU6cEBzcw==\r\n"
            self.assertEqual(
                proxy.heads, [f"CONNECT {far} HTTP/1.1\r\nHost: {far}\r\n{credentials}"]
            )


if __name__ == "__main__":
    unittest.main()
