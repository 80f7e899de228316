"""The HTTP client, against servers that are scripted byte by byte."""

import gzip
import random
import socket
import struct
import time
import zlib

from harness import longer_and_longer
from wire import WireTest, moved, ok

CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
GZIP = "Content-Encoding: gzip\r\n"
POST = ("--method", "POST")
FRAMINGS = {
    "length": b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nA: b\r\n\r\n" + ok(b"hello"),
    "chunks": CHUNKED + b"2;x=y\r\nhe\r\n003\r\nllo\r\n0\r\nTrailer: t\r\n\r\n",
    "close": b"HTTP/1.0 200\nServer: old\n\nhello",
    "gzip": ok(gzip.compress(b"hello"), GZIP),
}


def stall(reply):
    def script(peer):
        peer.answer(reply)
        peer.input.read()

    return script


class Responses(WireTest):
    def test_every_framing_split_at_every_byte(self):
        def split(reply, at):
            def script(peer):
                peer.answer(reply[:at])
                time.sleep(0.001)
                peer.send(reply[at:])

            return script

        for name, reply in FRAMINGS.items():
            with self.subTest(name):
                reply = reply.replace(b"200 OK\r\n", b"200 OK\r\nConnection: close\r\n")
                url = self.server(*(split(reply, at) for at in range(len(reply)))).url
                self.assertEqual(self.bodies(*[url] * len(reply)), ["hello"] * len(reply))

    def test_a_response_cut_at_any_byte_is_a_network_fault(self):
        for reply in (ok(b"hello"), CHUNKED + b"5\r\nhello\r\n0\r\n"):
            url = self.server(*([reply[:at]] for at in range(len(reply)))).url
            results = self.fetch_all(*[url] * len(reply))
            self.assertEqual({result.get("error") for result in results}, {"network"})

    def test_faulty_responses(self):
        head = b"HTTP/1.1 200 OK\r\n"
        cases = [
            (b"SSH-2.0", "route", "does not speak HTTP"),
            (b"HTTP/1.1 fine\r\n\r\n", "route", "no status code"),
            (ok(head="Content-Length: 3\r\n"), "route", "bad Content-Length"),
            (head + b"Content-Length: -1\r\n\r\n", "route", "bad Content-Length"),
            (CHUNKED + b"zz\r\n", "route", "bad size"),
            (CHUNKED + b"1" + b"0" * 16 + b"\r\n", "route", "bad size"),
            (CHUNKED + b"1\r\nab\r\n", "route", "longer than it says"),
            (ok(head="Content-Encoding: br\r\n"), "route", "compressed with br"),
            (ok(gzip.compress(b"hello")[:-8] + bytes(8), GZIP), "route", "damaged"),
            (ok(gzip.compress(b"hello")[:-3], GZIP), "network", "cut short"),
            (head + b"A: b\r\n" * 11000, "limit", "head is over the limit of 64 KiB"),
            (b"HTTP/1.1 100 More\r\n\r\n" * 4000, "limit", "64 KiB"),
            (head + b"Content-Length: 33554433\r\n\r\n", "limit", "32 MiB"),
            (CHUNKED + b"2000001\r\n", "limit", "32 MiB"),
            (head + b"\r\n" + bytes(33 << 20), "limit", "32 MiB"),
        ]
        for reply, kind, words in cases:
            with self.subTest(reply[:60]):
                self.assert_fails(kind, words, self.server(stall(reply)).url)

    def test_the_deadline_holds_in_the_head_and_in_the_body(self):
        for reply in (b"", b"HTTP/1.1 200 OK\r\n", CHUNKED + b"5\r\nhe"):
            self.assert_fails(
                "timeout", "timed out", "--timeout", 0.1, self.server(stall(reply)).url
            )


class Compression(WireTest):
    def test_what_zlib_writes_is_read_back(self):
        dice = random.Random(1)
        words = ["".join(dice.choices("abcdefgh \n", k=dice.randint(1, 300))) for _ in range(300)]
        texts = ["", "a" * 70000, "".join(dice.choices(words, k=1500))]
        replies, wanted = [], []
        for text in texts:
            for level, strategy in ((0, 0), (1, 0), (9, 0), (6, zlib.Z_FIXED)):
                for coding, bits in (("gzip", 31), ("deflate", 15), ("deflate", -15)):
                    packer = zlib.compressobj(level, zlib.DEFLATED, bits, 8, strategy)
                    packed = packer.compress(text.encode()) + packer.flush()
                    replies.append(ok(packed, f"Content-Encoding: {coding}\r\n"))
                    wanted.append(text)
        named = (
            b"\x1f\x8b\x08\x1c" + bytes(6) + b"\x02\x00xxname\0note\0" + gzip.compress(b"b")[10:]
        )
        replies += [ok(gzip.compress(b"a") + named, GZIP), ok(b"", GZIP)]
        url = self.server(replies).url
        self.assertTrue(self.bodies(*[url] * len(replies)) == [*wanted, "ab", ""])

    def test_a_compressed_stream_is_given_as_it_comes(self):
        packer = zlib.compressobj(wbits=31)
        first = packer.compress(b"data: 1\n\n") + packer.flush(zlib.Z_SYNC_FLUSH)
        url = self.server(stall(f"HTTP/1.1 200 OK\r\n{GZIP}\r\n".encode() + first)).url
        self.assertEqual(self.bodies("--pieces", 1, url), ["data: 1\n\n"])

    def test_a_bomb(self):
        url = self.server([ok(gzip.compress(bytes(33 << 20), 1), GZIP)]).url
        self.assert_fails("limit", "inflated response body is over the limit of 32 MiB", url)


class Requests(WireTest):
    def test_the_bytes_that_are_sent(self):
        server = self.server([ok()])
        url = f"http://me:pw@LocalHost:{server.port}/a/../b c?q=é#part"
        (result,) = self.fetch_all(*POST, "--header", "User-Agent: mine", "--body", "{}", url)
        self.assertEqual(result["url"], f"http://localhost:{server.port}/b%20c")
        head = f"POST /b%20c?q=%C3%A9 HTTP/1.1\r\nHost: localhost:{server.port}\r\n"
        head += "Authorization: Basic bWU6cHc=\r\nUser-Agent: mine\r\nContent-Length: 2\r\n"
        self.assertEqual((server.heads, server.bodies), ([head], [b"{}"]))

    def test_a_header_cannot_smuggle_another(self):
        server = self.server([ok()])
        for header in ("Key: sesame\r\nX: y", "Key sesame: x", "Content-Length: 1"):
            text = self.assert_fails("config", "header", "--header", header, server.url)
            self.assertNotIn("sesame", text)
        self.assertEqual(server.connections, 0)

    def test_ipv6_and_every_address_of_a_name(self):
        try:
            server = self.server([ok()], [ok()], host="::1")
        except OSError:
            self.skipTest("no IPv6 on loopback")
        self.assertEqual(self.bodies(server.url, f"http://localhost:{server.port}"), ["hi", "hi"])

    def test_an_address_that_swallows_packets_is_passed_over(self):
        try:
            server = self.server([ok()], host="::1")
        except OSError:
            self.skipTest("no IPv6 on loopback")
        for _ in range(20):  # Another test may have that port on IPv4.
            address = ("127.0.0.1", server.port)
            try:
                full = socket.create_server(address, backlog=0)
                break
            except OSError:
                server = self.server([ok()], host="::1")
        with full, socket.create_connection(address):
            self.assertEqual(self.bodies("--timeout", 8, f"http://localhost:{server.port}"), ["hi"])
            self.assert_fails(
                "timeout", "^connect 127", "--timeout", 0.1, f"http://127.0.0.1:{server.port}"
            )

    def test_answers_that_come_while_the_body_is_being_sent(self):
        refusal = b"HTTP/1.1 413 Big\r\nContent-Length: 3\r\n\r\nbig"

        def early(first, then):
            def script(peer):
                head = peer.read_head()
                peer.send(first)
                then(peer, head)

            return script

        def take_it_all(last):
            return lambda peer, head: (peer.read_body(head), peer.send(last))

        server = self.server(
            early(refusal, lambda *_: None),
            early(refusal, lambda peer, _: peer.input.read()),
            early(b"HTTP/1.1 100 Go\r\n\r\n", take_it_all(ok(head="Connection: close\r\n"))),
            early(ok()[:-2], take_it_all(b"hi")),
        )
        body = random.Random(2).randbytes(12_000_000)
        posting = (*POST, "--body-file", self.write("body", body))
        self.assertEqual(self.bodies(*posting, *[server.url] * 4), ["big", "big", "hi", "hi"])
        self.assertTrue(server.bodies == [body, body])

    def test_public_only_holds_after_a_redirect(self):
        """The first hop gets by on a connection that was opened before the guard was set."""
        inner = self.server([ok()])
        outer = self.server([ok(), moved(302, inner.url)])
        _, refused = self.fetch_all(outer.url, "--public-only", 1, outer.url)
        self.assertRegex(refused["text"], f"^redirected to {inner.url}: .* private address$")
        self.assertEqual((len(outer.heads), inner.connections), (2, 0))

    def test_public_only_sees_through_spellings(self):
        server = self.server([ok()])
        hosts = "localhost a.localhost. 127.1 0x7f.1 2130706433 0177.0.0.1 [::1] [::ffff:7f00:1]"
        urls = [f"http://{host}:{server.port}" for host in hosts.split()]
        for env in ({}, {"http_proxy": server.url}):
            for result in self.fetch_all("--public-only", 1, *urls, env=env):
                self.assertRegex(result["text"], "is a loopback, link-local or private address")
        self.assertEqual(server.connections, 0)


class Connections(WireTest):
    def test_one_connection_serves_while_the_server_allows(self):
        kept = [FRAMINGS["chunks"], b"HTTP/1.1 204 None\r\n\r\n", ok(head="Connection: close\r\n")]
        server = self.server(kept, stall(ok() + b"extra"), [ok(b"new")])
        self.assertEqual(self.bodies(*[server.url] * 5), ["hello", "", "hi", "hi", "new"])

    def test_a_dropped_connection_is_reopened(self):
        for seconds in longer_and_longer(0.3):  # For the server to hang up in.
            server = self.server([ok()], [ok(b"new")])
            bodies = self.bodies(*POST, server.url, "--sleep", seconds, server.url)
            if server.connections > 1:
                break
        self.assertEqual(bodies, ["hi", "new"])

    def test_a_request_that_the_server_took_is_not_sent_again(self):
        def reset(peer):
            peer.answer(ok())
            peer.read_head()
            peer.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

        for script in ([ok(), b""], reset):
            server = self.server(script, [ok()])
            self.assert_fails("network", "connection", *POST, server.url, server.url)
            self.assertEqual(len(server.heads), 2)

    def test_an_abandoned_body_does_not_leak_into_the_next(self):
        server = self.server(
            stall(CHUNKED + b"1\r\na\r\n"), [CHUNKED + b"1\r\nb\r\n0\r\n\r\n", ok()]
        )
        self.assertEqual(self.bodies("--pieces", 1, *[server.url] * 3), ["a", "b", "hi"])


class Redirects(WireTest):
    def test_the_key_stays_with_its_origin(self):
        replies = []
        home = self.server(replies, [ok()])
        away = self.server([moved(308, f"{home.url}/back?x")])
        replies += [moved(307, "next"), moved(307, away.url)]
        headers = ("--header", "X-Api-Key: k", "--header", "Content-Type: a/b")
        url = home.url.replace("//", "//me:pw@") + "/v1/first"
        (result,) = self.fetch_all(*POST, *headers, "--body", "b", url)
        self.assertEqual(result["url"], f"{home.url}/back")
        self.assertRegex(home.heads[1], "(?s)^POST /v1/next .*Authorization.*X-Api-Key: k")
        for head in (away.heads[0], home.heads[2]):
            self.assertNotRegex(head, "Key|Authorization")
            self.assertIn("Content-Type: a/b", head)
        self.assertEqual(home.bodies + away.bodies, [b"b"] * 4)

    def test_a_post_is_never_turned_into_a_get(self):
        url = self.server([moved(302, "/x"), ok(), moved(302, "/x")]).url
        self.assertEqual([r["status"] for r in self.fetch_all(url, *POST, url)], [200, 302])

    def test_loops_and_other_schemes(self):
        self.assert_fails("route", "10 redirects", self.server([moved(307, "/")] * 11).url)
        self.assert_fails("route", "bad URL", self.server([moved(307, "file:///x")]).url)


class Proxies(WireTest):
    def test_plain_requests_are_relayed_with_no_look_up(self):
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            proxy = self.server([ok()])
            env = {name: f"me:pw@127.0.0.1:{proxy.port}"}
            self.assertEqual(self.bodies("http://model.invalid/v1?x", env=env), ["hi"])
            self.assertRegex(proxy.heads[0], r"^GET http://model.invalid/v1\?x HTTP/1.1\r\nHost: m")
            self.assertIn("Proxy-Authorization: Basic bWU6cHc=\r\n", proxy.heads[0])

    def test_when_the_proxy_is_not_used(self):
        proxy = self.server([ok(b"proxied")])
        url = f"http://{'x' * 64}.test"  # Too long for DNS, so no name server is asked.
        for env in (
            {"HTTPS_PROXY": proxy.url},
            {"http_proxy": proxy.url, "NO_PROXY": "example.org, .test"},
            {"HTTP_PROXY": proxy.url, "REQUEST_METHOD": "GET"},
        ):
            self.assert_fails("network", "no such host", url, env=env)
        self.assertEqual(self.bodies(url, env={"http_proxy": proxy.url}), ["proxied"])

    def test_loopback_never_goes_through_a_proxy(self):
        proxy, server = self.server([ok(b"proxied")]), self.server([ok()], [ok()])
        urls = [f"http://{host}:{server.port}" for host in ("127.0.0.1", "localhost")]
        self.assertEqual(self.bodies(*urls, env={"all_proxy": proxy.url}), ["hi", "hi"])

    def test_refusals_name_the_proxy_but_not_its_password(self):
        for scheme, status, kind, words in [
            ("https", 407, "config", "refused the user and password"),
            ("http", 407, "config", "refused the user and password"),
            ("https", 403, "config", "forbids a tunnel"),
            ("https", 502, "network", "could not reach"),
        ]:
            proxy = self.server([f"HTTP/1.1 {status} No\r\n\r\n".encode()])
            env = {"all_proxy": proxy.url.replace("//", "//me:sesame@")}
            text = self.assert_fails(kind, f"all_proxy.*{words}", f"{scheme}://a.invalid", env=env)
            self.assertNotIn("sesame", text)
