"""A scripted route on loopback, in all three dialects. test/cases/README.md describes replies."""

import gzip
import json
import sys
import threading
import time
from dataclasses import dataclass
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import dialects


@dataclass
class Request:
    path: str
    headers: dict
    raw: bytes
    peer_port: int
    time: float

    @property
    def dialect(self):
        return dialects.dialect_of(self.path)

    @cached_property
    def text(self):
        return self.raw.decode("utf-8")

    @cached_property
    def json(self):
        return json.loads(self.text)

    @cached_property
    def steps(self):
        return list(dialects.steps(self.dialect, self.json))

    def said(self, kind):
        """The texts of one role, or of the tool results."""
        return [step[-1] for step in self.steps if step[0] == kind]

    @property
    def tools(self):
        return [tool.get("function", tool)["name"] for tool in self.json.get("tools", [])]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def log_message(self, *_):
        pass

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, raw, self.client_address[1], time.monotonic())
        serial, reply = self.server.answer(request)
        self.server.closing.wait(reply.get("delay_s", 0))
        if reply.get("drop"):
            self.close_connection = True
            return
        if "say" in reply or "call" in reply:
            reply = {**reply, **dialects.expand(reply, serial, request)}
        self.send(reply)

    def send(self, reply):
        headers = {"content-type": "text/event-stream" if "sse" in reply else "application/json"}
        headers |= {name.lower(): str(value) for name, value in reply.get("headers", {}).items()}
        if "sse" in reply:
            text = "".join(f"{event}\n\n" for event in reply["sse"])
        else:
            text = json.dumps(reply["json"]) if "json" in reply else reply.get("body", "")
        body = text.encode("utf-8", "surrogatepass")
        if reply.get("gzip"):
            body, headers["content-encoding"] = gzip.compress(body), "gzip"
        if "sse" in reply:
            pieces = [body[i : i + 37] for i in range(0, len(body), 37)] + [b""]
            body = b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces)
            headers["transfer-encoding"] = "chunked"
        else:
            headers.setdefault("content-length", str(len(body)))
        self.send_response(reply.get("status", 200))
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


class Route(ThreadingHTTPServer):
    """Answers request N with reply N (the last repeats), or with what a function of it returns."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, script, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.origin = f"{'https://localhost' if tls else 'http://127.0.0.1'}:{self.server_port}"
        self.url = self.origin + "/v1"
        self.script = script
        self.requests = []
        self.lock = threading.Lock()
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, request):
        with self.lock:
            self.requests.append(request)
            serial = len(self.requests)
        if callable(self.script):
            return serial, self.script(request)
        return serial, self.script[min(serial, len(self.script)) - 1]

    def handle_error(self, request, client_address):
        """A client that hangs up, even in mid-request, is part of many tests. Any other error is a
        script's, and is shown: to the client it only looks like a dropped connection."""
        if not isinstance(sys.exc_info()[1], (OSError, json.JSONDecodeError, UnicodeDecodeError)):
            super().handle_error(request, client_address)

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def __exit__(self, *_):
        self.close()
