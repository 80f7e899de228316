"""MCP's older HTTP transport, where all replies come on one event stream."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import mcp_server
from harness import call, say
from pki import AUTHORITY, LOOPBACK, Pki
from test_mcp import TOKEN, McpTest
from tooling import together


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def status(self, code):
        self.send_response(code)
        self.send_header("Content-Length", 0)
        self.end_headers()

    def event(self, name, data):
        text = f": ping\n\nevent: {name}\ndata: {data}\n\n".encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(text), text))

    def do_GET(self):
        self.server.seen.append(("GET", self.headers))
        self.server.streams.append(self)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.event("endpoint", f"{self.server.endpoint}?id={len(self.server.streams) - 1}")
        self.rfile.read()

    def do_POST(self):
        server = self.server
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path, _, number = self.path.partition("?id=")
        if path != "/messages":
            return self.status(405)
        server.seen.append((message.get("method"), self.headers))
        stream = server.streams[int(number)]
        name = message.get("params", {}).get("name")
        if name == "echo" and server.forget:
            server.forget -= 1
            return self.status(404)
        if "method" not in message or "id" not in message:
            server.script.note(message)
            return self.status(202)
        self.status(202)

        def send(reply):
            stream.event("message", json.dumps(reply))

        if name == "die":
            return stream.wfile.write(b"0\r\n\r\n")
        return send(server.script.reply(message, send))


class SseServer(ThreadingHTTPServer):
    def __init__(self, endpoint="/messages", forget=0):
        super().__init__(("127.0.0.1", 0), Handler)
        self.endpoint, self.forget = endpoint, forget
        self.script = mcp_server.Server()
        self.seen, self.streams = [], []
        self.handle_error = lambda *_: None  # The client leaves without a word.
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class Sse(McpTest):
    def entry(self, **options):
        self.server = SseServer(**options)
        self.addCleanup(self.server.server_close)
        self.addCleanup(self.server.shutdown)
        return {"type": "sse", "url": f"http://127.0.0.1:{self.server.server_port}/sse"}

    def test_a_session_from_start_to_end(self):
        entry = self.entry() | {"headers": {"Authorization": f"Bearer {TOKEN}"}}
        self.assertEqual(self.results(entry, call("echo", a="é")), ['{"a": "\\u00e9"}'])
        self.assertEqual(
            [method for method, _ in self.server.seen],
            ["GET", "initialize", "notifications/initialized", "tools/list", "tools/call"],
        )
        keys = {headers["Authorization"] for _, headers in self.server.seen}
        self.assertEqual(keys, {f"Bearer {TOKEN}"})

    def test_it_is_found_without_a_type(self):
        self.assertEqual(self.results({"url": self.entry()["url"]}, call("echo")), ["{}"])

    def test_over_tls(self):
        pki = Pki(self.addCleanup)
        root = pki.issue("Test Root", None, AUTHORITY)
        origin = self.entry()["url"].removesuffix("/sse")
        relay = f"proxy_pass {origin}; proxy_http_version 1.1; proxy_buffering off;"
        [url] = pki.nginx(pki.site(pki.issue("leaf", root, LOOPBACK), reply=relay))
        calls, options = (call("echo"), call("echo", n=1)), ("--ca-file", root.pem)
        results = self.results({"url": url + "/sse"}, *calls, options=options)
        self.assertEqual((results, len(self.server.streams)), (["{}", '{"n": 1}'], 1))

    def test_calls_overlap(self):
        calls = together(*(call("meet", who=who) for who in "abc"))
        self.assertEqual(self.results(self.entry(), calls), list("abc"))

    def test_the_server_may_ask(self):
        self.assertEqual(self.results(self.entry(), call("ask")), ["[{}, -32601]"])

    def test_a_call_that_times_out_is_cancelled_and_the_stream_goes_on(self):
        late, after = self.after_a_late_call()
        self.assertIn("timed out", late)
        self.assertEqual((after, len(self.server.streams)), ("all cancelled", 1))

    def test_a_stream_that_ends_fails_its_call_and_is_opened_again(self):
        died, after = self.results(self.entry(), call("die"), call("echo"))
        self.assertRegex(died, "^Error: .*its event stream ended")
        self.assertEqual((after, len(self.server.streams)), ("{}", 2))

    def test_a_forgotten_session_is_renewed(self):
        self.assertEqual(self.results(self.entry(forget=1), call("echo")), ["{}"])
        self.assertEqual(len(self.server.streams), 2)

    def test_messages_go_to_no_other_origin(self):
        other = self.listen([])
        self.serve(say("Unused."))
        entry = self.entry(endpoint=other.origin + "/messages")
        self.failed_turn("tool", "at another origin", *self.config(s=entry))
        self.assertEqual(other.requests, [])
