"""The door of `crew serve`: how requests are framed, who is let in, and the sockets."""

import json
import socket
import stat

from harness import HUNG_S, call, refuse, say, shell
from serving import COMPLETIONS, HEALTH, TOKEN, ServeTest, chat, head, read_answer, session, whole

KIB, MIB = 1 << 10, 1 << 20
CHUNKED = "Transfer-Encoding: chunked"
MODELS = head(line="GET /v1/models HTTP/1.1")


def chunks(data, size, extension=b""):
    pieces = [data[i : i + size] for i in range(0, len(data), size)]
    return b"".join(b"%X%s\r\n%s\r\n" % (len(piece), extension, piece) for piece in pieces)


class Framing(ServeTest):
    def setUp(self):
        super().setUp()
        self.echo_route()
        self.start_server()

    def assert_last_refusal(self, data, status, words):
        """What follows the request on its connection must get no answer."""
        with self.subTest(data[:200]):
            reader = self.send_bytes(data + whole(chat("smuggled")))
            answer = read_answer(reader)
            self.assert_refused(answer, status, words)
            self.assertEqual((answer.headers["connection"], reader.read()), ("close", b""))
            self.assertEqual(self.requests, [])

    def test_a_length_that_could_be_read_two_ways(self):
        for headers, words in (
            (["Content-Length: 5", CHUNKED], "with a Content-Length"),
            ([CHUNKED, "Content-Length: 0"], "with a Content-Length"),
            (["Content-Length: 0", "content-length: 0"], "Content-Length twice"),
            ([CHUNKED, CHUNKED], "Transfer-Encoding twice"),
            (["Transfer-Encoding: gzip, chunked"], "other than chunked"),
            (["Transfer-Encoding: identity"], "other than chunked"),
            (["Transfer-Encoding:"], "other than chunked"),
            (["Transfer-Encoding : chunked"], "malformed"),
            (["Transfer-Encoding:", " chunked"], "folded"),
            (["X: y", "\tContent-Length: 5"], "folded"),
            (["Transfer-Encoding: \x0bchunked"], "control character"),
            (["X: y\nContent-Length: 5"], "CRLF"),
            (["X: y\rContent-Length: 5"], "control character"),
            (["X: y\0"], "control character"),
            ([": y"], "malformed"),
        ):
            self.assert_last_refusal(head(*headers) + b"0\r\n\r\n", 400, words)
        for length in ("", "+5", "-5", "0x5", "5, 5", "5 5", "5.0", "\xb5"):
            self.assert_last_refusal(head(f"Content-Length: {length}"), 400, "bad Content-Length")
        old = head(CHUNKED, line=f"POST {COMPLETIONS} HTTP/1.0")
        self.assert_last_refusal(old + b"0\r\n\r\n", 400, "HTTP/1.0")

    def test_headers_that_may_be_given_once(self):
        for name in ("Host", "Authorization", "Origin", "X-Crew-Session"):
            self.assert_last_refusal(head(f"{name}: a", f"{name}: b"), 400, f"{name} twice")

    def test_bad_first_lines(self):
        for line in ("GET", "GET /", "GET  / HTTP/1.1", " GET / HTTP/1.1", "GET /a b HTTP/1.1"):
            self.assert_last_refusal(head(line=line), 400, "bad first line")
        self.assert_last_refusal(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 505, "version")
        self.assert_last_refusal(b"GET /healthz HTTP/1.1\nHost: crew\n\n", 400, "CRLF")
        self.assert_last_refusal(b"GET /healthz HTTP/1.1\r\n\r\n", 400, "no Host")

    def test_bad_chunks(self):
        for body, words in (
            (b"\r\n", "bad size"),
            (b"0x2\r\n{}\r\n", "bad size"),
            (b"-2\r\n{}\r\n", "bad size"),
            (b"2 \r\n{}\r\n", "bad size"),
            (b"10000000000000002\r\n{}\r\n", "bad size"),
            (b"2\n{}\r\n", "CRLF"),
            (b"2;a\nb\r\n{}\r\n", "CRLF"),
            (b"2\r\n{}\n", "CRLF"),
            (b"1\r\n{}\r\n", "longer than it says"),
            (b"2;" + b"x" * KIB + b"\r\n{}\r\n", "a chunk's header"),
            (b"0\r\n" + b"X: y\r\n" * 200, "trailer"),
        ):
            self.assert_last_refusal(head(CHUNKED) + body + b"0\r\n\r\n", 400, words)

    def test_a_chunked_body_with_extensions_and_trailers(self):
        body = chunks(json.dumps(chat("in pieces")).encode(), 11, b";a=b")
        trailer = b"0\r\nX-Crew-Session: notes\r\n\r\n"
        reader = self.send_bytes(head("transfer-encoding: Chunked") + body + trailer + MODELS)
        self.assertEqual(read_answer(reader).content, "in pieces")
        self.assertEqual(read_answer(reader).json["object"], "list")
        self.assertFalse(self.sessions.exists())

    def test_requests_sent_ahead_are_answered_in_order(self):
        requests = [whole(chat(f"n{n}", stream=n % 2 == 0)) + b"\r\n" * (n % 3) for n in range(6)]
        reader = self.send_bytes(b"".join(requests) + whole(chat("last"), "Connection: close"))
        answers = [read_answer(reader).content for _ in range(7)]
        self.assertEqual(answers, ["n0", "n1", "n2", "n3", "n4", "n5", "last"])
        self.assertEqual(reader.read(), b"")

    def test_a_body_that_was_not_read_is_never_a_request(self):
        length = f"Content-Length: {len(whole(chat('smuggled')))}"
        self.assert_last_refusal(head(length, line="POST /other HTTP/1.1"), 404, "there is only")
        self.assert_last_refusal(head(length).replace(b"Bearer", b"Basic"), 401, "token")
        self.assert_last_refusal(head(length, line="PUT /v1/models HTTP/1.1"), 405, "only GET")

    def test_a_request_that_ends_too_soon_is_not_run(self):
        client = self.connect()
        body = json.dumps(chat()).encode()
        reader = self.send_bytes(head(f"Content-Length: {len(body) + 1}") + body, client)
        client.shutdown(socket.SHUT_WR)
        self.assertEqual((reader.read(), self.requests), (b"", []))

    def test_only_one_who_is_let_in_is_told_to_continue(self):
        first, _, body = whole(chat("sent"), "Expect: 100-continue").partition(b"\r\n\r\n")
        client = self.connect()
        reader = self.send_bytes(first + b"\r\n\r\n", client)
        self.assertEqual(read_answer(reader, has_body=False).status, 100)
        client.sendall(body)
        self.assertEqual(read_answer(reader).content, "sent")
        stranger = self.send_bytes(first.replace(b"Bearer ", b"Bearer x") + b"\r\n\r\n")
        self.assertEqual(read_answer(stranger).status, 401)

    def test_http_1_0_gets_no_chunks(self):
        for stream in (False, True):
            request = whole(chat("old", stream=stream), line=f"POST {COMPLETIONS} HTTP/1.0")
            reader = self.send_bytes(request.replace(b"Host: crew\r\n", b""))
            answer = read_answer(reader)
            self.assertEqual((answer.content, answer.headers["transfer-encoding"]), ("old", None))
            self.assertEqual(reader.read(), b"")

    def test_head_gets_no_body(self):
        missing = head(line="HEAD /other HTTP/1.1")
        reader = self.send_bytes(MODELS.replace(b"GET", b"HEAD") + missing + MODELS)
        first, second = read_answer(reader, has_body=False), read_answer(reader, has_body=False)
        self.assertEqual((first.status, second.status), (200, 404))
        self.assertEqual(int(first.headers["content-length"]), len(read_answer(reader).text))

    def test_a_path_is_taken_as_it_is_written(self):
        for target, status in (
            ("/v1/models?x=1", 200),
            ("http://crew/v1/models", 200),
            ("http://crew?/v1/models", 404),
            ("/healthz/../v1/models", 404),
            ("/v1/models/../../token", 404),
            ("/v1/models/\xff", 404),
        ):
            answer = read_answer(self.send_bytes(head(line=f"GET {target} HTTP/1.1")))
            self.assertEqual((answer.status, "error" in answer.json), (status, status > 200))

    def test_the_limits_of_a_head(self):
        def padded(size):
            return MODELS[:-2] + b"X: " + b"x" * (size - len(MODELS) - 5) + b"\r\n\r\n"

        def with_headers(count):
            return MODELS[:-2] + b"X: y\r\n" * (count - 2) + b"\r\n"

        self.assertEqual(read_answer(self.send_bytes(padded(32 * KIB))).status, 200)
        self.assertEqual(read_answer(self.send_bytes(with_headers(128))).status, 200)
        self.assert_last_refusal(padded(32 * KIB + 1), 431, "32 KiB")
        self.assert_last_refusal(with_headers(129), 431, "128 headers")
        self.assert_last_refusal(b"\r\n" * 32 * KIB, 431, "32 KiB")

    def test_the_limits_of_a_body(self):
        for length in (16 * MIB + 1, 2**64 + 5):
            self.assert_last_refusal(head(f"Content-Length: {length}"), 413, "16 MiB")
        largest = json.dumps(chat("large")).encode().ljust(16 * MIB)
        self.assert_last_refusal(head(CHUNKED) + chunks(largest + b" ", MIB), 413, "16 MiB")
        padding = chunks(b" " * 17 * KIB, 1, b";" + b"x" * 1000)
        self.assert_last_refusal(head(CHUNKED) + padding + b"0\r\n\r\n", 413, "framing")
        self.assertEqual(self.post(largest).content, "large")


class Token(ServeTest):
    def test_nobody_gets_in_without_it(self):
        self.echo_route()
        self.start_server()
        near = (TOKEN[:-1], TOKEN + "x", TOKEN * 2, TOKEN.upper(), "")
        for given in (None, TOKEN, f"Basic {TOKEN}", *(f"Bearer {token}" for token in near)):
            headers = {"Authorization": given, "X-Api-Key": TOKEN}
            for answer in (
                self.post(chat(), headers=headers),
                self.post({}, "/mcp", headers),
                self.get(f"/v1/models?access_token={TOKEN}", headers),
                self.get("/other", headers),
            ):
                self.assert_refused(answer, 401, "Bearer TOKEN")
                self.assertEqual(answer.headers["www-authenticate"], "Bearer")
        self.assertEqual(self.requests, [])
        self.assertEqual(
            self.post(chat(), headers={"Authorization": f"bearer {TOKEN}"}).status, 200
        )
        self.assertEqual(self.get("/healthz", {"Authorization": None}).json, {"status": "ok"})

    def test_a_port_needs_one_that_is_sound(self):
        self.echo_route()
        outcome = self.crew("serve", "--listen", "127.0.0.1:0")
        self.assertEqual((outcome.status, "needs --token-file" in outcome.stderr), (2, True))
        for text, words in (
            ("\n", "one word in ASCII"),
            (f"{TOKEN}\n{TOKEN}\n", "one word in ASCII"),
            ("hunter2", "too easy to guess"),
            ("change-me", "too easy to guess"),
        ):
            file = self.write("token", text)
            outcome = self.crew("serve", "--listen", "127.0.0.1:0", "--token-file", file)
            self.assertEqual((outcome.status, outcome.stdout), (2, ""))
            self.assertIn(words, outcome.stderr)
            self.assertNotIn(TOKEN, outcome.stderr)

    def test_it_is_in_no_log_record_or_environment(self):
        command = f"env >seen; cat /proc/$PPID/environ >>seen; cat token; echo {TOKEN}"
        self.serve(shell(command), say(f"It is {TOKEN}."), refuse(400, f"What is {TOKEN}?"))
        options = ("--tools", "run_shell", "--verbose", "--trace", self.home / "trace")
        self.start_server(*options, env={"THE_SAME": TOKEN, "OTHER": "harmless"})
        answer = self.post(chat(stream=True), headers=session("notes"))
        self.assertEqual(answer.content, "It is [key].")
        self.assertEqual(self.requests[1].said("result"), ["[key]\n[key]\n"])
        self.assert_refused(self.post(chat()), 502, "What is [key]?")
        self.assert_refused(self.get(f"/v1/models/{TOKEN}"), 404, "[key]")
        self.assertIn("run_shell", self.stop_server().stderr)
        self.assertIn("harmless", (self.work / "seen").read_text())
        kept = [self.work / "seen", self.home / "trace", *self.sessions.iterdir()]
        self.assertEqual([path for path in kept if TOKEN in path.read_text()], [])
        self.assertNotIn(TOKEN, str([request.headers for request in self.requests]))

    def test_the_file_tools_see_it_masked_and_the_operator_is_warned(self):
        self.serve(
            call("read_file", path="token"),
            call("read_file", path="token", start_column=3),
            call("search_files", pattern=TOKEN[:6]),
            say("Done."),
        )
        self.start_server("--tools", "read_file,search_files")
        self.post(chat())
        results = self.requests[-1].said("result")
        self.assertEqual((len(results), results[0].strip()), (3, "[key]"))
        self.assertNotIn(TOKEN[-6:], "".join(results))
        self.assertIn("tools can reach the token", self.stop_server().stderr)

    def test_outside_the_working_folder_they_cannot_reach_it(self):
        self.serve(call("edit_file", path="../token", old="-", new="- "), say("Done."))
        file = self.write("../token", TOKEN)
        self.start_server("--tools", "edit_file", "--token-file", file)
        self.post(chat())
        self.assertIn("outside the working folder", self.requests[-1].said("result")[0])
        self.assertEqual((file.read_text(), self.stop_server().stderr), (TOKEN, ""))


class Origins(ServeTest):
    def test_a_page_is_refused_even_with_the_token(self):
        self.echo_route()
        self.start_server("--allow-origin", "https://app.example")
        for origin in ("http://app.example", "https://app.example.org", self.url, "null", ""):
            for answer in (
                self.post(chat(), headers={"Origin": origin}),
                self.get("/healthz", {"Origin": origin}),
                self.receive(self.send(method="OPTIONS", headers={"Origin": origin})),
            ):
                self.assert_refused(answer, 403, "--allow-origin")
                self.assertIsNone(answer.headers["access-control-allow-origin"])
        self.assertEqual(self.requests, [])

    def test_none_is_allowed_unasked(self):
        self.echo_route()
        self.start_server()
        self.assertEqual(self.post(chat(), headers={"Origin": self.url}).status, 403)
        outcome = self.crew("serve", "--listen", "unix:socket", "--allow-origin", "*")
        self.assertEqual((outcome.status, "takes one origin" in outcome.stderr), (2, True))

    def test_an_allowed_page_still_needs_the_token(self):
        self.echo_route()
        page = {"Origin": "https://app.example"}
        self.start_server("--allow-origin", page["Origin"])
        asking = page | {"Authorization": None, "Access-Control-Request-Headers": "authorization"}
        answers = [
            self.receive(self.send(method="OPTIONS", headers=asking)),
            self.post(chat(), headers=asking),
            self.post(chat(), headers=page),
            self.post(chat(stream=True), headers=page),
        ]
        self.assertEqual([answer.status for answer in answers], [204, 401, 200, 200])
        self.assertEqual(answers[0].headers["access-control-allow-headers"], "authorization")
        for answer in answers:
            self.assertEqual(answer.headers["access-control-allow-origin"], page["Origin"])


class Sockets(ServeTest):
    def setUp(self):
        super().setUp()
        self.echo_route()
        self.file = self.work / "socket"

    def start_local(self, *options):
        server = self.start("serve", "--listen", "unix:socket", *options, umask=0o007)
        self.assertEqual(server.stdout.readline(), b"listening on unix:socket\n")
        self.addCleanup(self.check_exit, server)
        return server

    def ask(self, request):
        with socket.socket(socket.AF_UNIX) as client:
            client.settimeout(HUNG_S)
            client.connect(str(self.file))
            return read_answer(self.send_bytes(request, client))

    def assert_cannot_listen(self, place, words):
        outcome = self.crew("serve", "--listen", place, "--token-file", self.write("token", TOKEN))
        self.assertEqual((outcome.status, outcome.stdout), (2, ""))
        self.assertIn(words, outcome.stderr)

    def test_without_a_token_it_is_its_owners_alone(self):
        server = self.start_local()
        self.assertEqual(stat.S_IMODE(self.file.stat().st_mode), 0o600)
        self.assertEqual(self.ask(whole(chat("Hi")).replace(b"Authorization", b"X")).content, "Hi")
        self.assertEqual(self.ask(whole(chat(), "Origin: null")).status, 403)
        self.assertEqual((self.stop_server(server).status, self.file.exists()), (0, False))

    def test_with_a_token_the_umask_decides(self):
        self.start_local("--token-file", self.write("token", TOKEN))
        self.assertEqual(stat.S_IMODE(self.file.stat().st_mode), 0o770)
        self.assertEqual(self.ask(MODELS.replace(b"Authorization", b"X")).status, 401)
        self.assertEqual(self.ask(MODELS).status, 200)

    def test_only_a_dead_servers_file_is_replaced(self):
        first = self.start_local()
        self.assert_cannot_listen("unix:socket", "in use")
        self.assertEqual(self.ask(HEALTH).status, 200)
        first.kill()
        first.wait()
        (self.work / "link").symlink_to("socket")
        self.assert_cannot_listen("unix:link", "in use")
        self.start_local()
        self.assertEqual(self.ask(HEALTH).status, 200)
        notes = self.write("notes", "Mine.")
        self.assert_cannot_listen("unix:notes", "in use")
        self.assertEqual(notes.read_text(), "Mine.")

    def test_a_successors_file_is_left_alone(self):
        first = self.start_local()
        self.file.unlink()
        self.start_local()
        self.stop_server(first)
        self.assertEqual(self.ask(HEALTH).status, 200)

    def test_places_that_cannot_be_had(self):
        self.start_server()
        self.assert_cannot_listen(f"127.0.0.1:{self.port}", "in use")
        for place in ("8080", ":8080", "127.0.0.1", "127.0.0.1:65536", "crew.invalid:80"):
            self.assert_cannot_listen(place, "an address and a port")
        self.assert_cannot_listen("unix:" + "x" * 108, "107 bytes")
        self.assert_cannot_listen("unix:no/folder", "cannot listen on unix:no/folder")
