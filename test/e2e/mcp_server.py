"""A scripted MCP server. As a program it speaks stdio; HttpServer serves the same on loopback.

Options (for the program, one JSON argument):
  version    the revision that it answers `initialize` with
  refuse     an error code for `initialize`, which makes it stateless
  tools      tool definitions in place of the usual ones; each answers "LABEL:NAME"
  label      that LABEL
  page       tools per page of the list
  stubborn   ignore the end of input and SIGTERM
  pid_file   where to write its process id
"""

import json
import os
import signal
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HUNG_S = 60
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
USUAL = "echo meet hang cancelled fail reject die noise ask environment again form".split()


def text(value, **more):
    return {"result": {"content": [{"type": "text", "text": value}], **more}}


def error(code, message):
    return {"error": {"code": code, "message": message}}


class Server:
    def __init__(self, **options):
        self.options = options
        self.tools = options.get("tools", [{"name": name, "inputSchema": {}} for name in USUAL])
        self.meeting = threading.Barrier(3)
        self.hanging = []
        self.cancelled = []
        self.answers = {}
        self.changed = threading.Condition()
        self.initialized = False

    def note(self, message):
        """Takes a notification, or the client's answer to a request of ours."""
        with self.changed:
            method = message.get("method")
            if method == "notifications/cancelled":
                self.cancelled.append(message["params"]["requestId"])
            elif method == "notifications/initialized":
                self.initialized = True
            else:
                self.answers[message["id"]] = message.get("result", message.get("error"))
            self.changed.notify_all()

    def until(self, condition):
        with self.changed:
            return self.changed.wait_for(condition, HUNG_S)

    def reply(self, request, send):
        return {"jsonrpc": "2.0", "id": request["id"], **self.outcome(request, send)}

    def outcome(self, request, send):
        method, params = request["method"], request["params"]
        if method == "initialize":
            if "refuse" in self.options:
                return error(self.options["refuse"], "no handshake here")
            version = self.options.get("version", params["protocolVersion"])
            return {"result": {"protocolVersion": version, "capabilities": {"tools": {}}}}
        if "refuse" in self.options:
            if params.get("_meta", {}).get(VERSION_KEY) != "2026-07-28":
                return error(-32602, "no envelope")
        elif not self.initialized or "_meta" in params:
            return error(-32600, "not initialized")
        if method == "server/discover":
            return {"result": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}}
        if method == "tools/list":
            start = int(params.get("cursor", 0))
            end = start + self.options.get("page", len(self.tools))
            more = {"nextCursor": str(end)} if end < len(self.tools) else {}
            return {"result": {"tools": self.tools[start:end], **more}}
        if "tools" in self.options:
            return text(f"{self.options.get('label', '')}:{params['name']}")
        return getattr(self, "tool_" + params["name"])(request, send, **params["arguments"])

    def tool_echo(self, _request, _send, **arguments):
        return text(json.dumps(arguments))

    def tool_meet(self, _request, _send, who):
        """Returns only when three calls are under way at once."""
        self.meeting.wait(HUNG_S)
        return text(who)

    def tool_hang(self, request, _send, mark=None):
        self.hanging.append(request["id"])
        if mark:
            open(mark, "w").close()
        self.until(lambda: request["id"] in self.cancelled)
        return text("too late")

    def tool_cancelled(self, _request, _send):
        all_told = self.until(lambda: self.hanging and self.hanging == self.cancelled)
        return text("all cancelled" if all_told else "not told")

    def tool_fail(self, _request, _send):
        return text("no such ticket", isError=True)

    def tool_reject(self, _request, _send):
        return error(-32602, "id must be positive")

    def tool_die(self, _request, _send):
        print("out of cheese", file=sys.stderr, flush=True)
        os._exit(3)

    def tool_noise(self, _request, send):
        os.write(2, b"log line\n" * 50_000)
        os.write(1, b"debug {oops\n\n\xff\xfe\n[1]\nno line end: ")
        send({"jsonrpc": "2.0", "method": "notifications/message", "params": {}})
        return text("heard")

    def tool_ask(self, _request, send):
        send({"jsonrpc": "2.0", "id": "p", "method": "ping"})
        send({"jsonrpc": "2.0", "id": 1, "method": "sampling/createMessage", "params": {}})
        self.until(lambda: len(self.answers) == 2)
        return text(json.dumps([self.answers["p"], self.answers[1]["code"]]))

    def tool_environment(self, _request, _send, names=()):
        found = {name: os.environ.get(name) for name in names}
        return text(json.dumps({"pid": os.getpid(), "cwd": os.getcwd(), **found}))

    def tool_again(self, request, _send):
        if "requestState" in request["params"]:
            return text(request["params"]["requestState"])
        return {"result": {"resultType": "input_required", "requestState": "round two"}}

    def tool_form(self, request, _send):
        if "inputResponses" in request["params"]:
            return text(json.dumps(request["params"]["inputResponses"]))
        return {"result": {"resultType": "input_required", "inputRequests": {"a": {}, 'b"': {}}}}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def head(self, status, kind, length=None):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        if "refuse" not in self.server.script.options:
            self.send_header("Mcp-Session-Id", self.server.session)
        self.send_header(
            *(("Connection", "close") if length is None else ("Content-Length", length))
        )
        self.end_headers()

    def whole(self, status, message=None):
        body = json.dumps(message).encode() if message else b""
        self.head(status, "application/json", len(body))
        self.wfile.write(body)

    def event(self, message):
        self.wfile.write(f"event: message\r\ndata: {json.dumps(message)}\r\n\r\n".encode())

    def do_DELETE(self):
        self.server.seen.append(("DELETE", self.headers))
        self.whole(200)

    def do_GET(self):
        self.server.seen.append(("GET", self.headers))
        self.head(200, "text/event-stream")
        self.event(self.server.held.pop(self.headers["Last-Event-ID"]))

    def do_POST(self):
        server = self.server
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        method = message.get("method")
        server.seen.append((method, self.headers))
        if server.key and self.headers["Authorization"] != f"Bearer {server.key}":
            return self.whole(401, {"error": f"bad key: {self.headers['Authorization']}"})
        if method == "tools/call" and server.forget:
            server.forget -= 1
            server.session += "x"
        in_session = method != "initialize" and "refuse" not in server.script.options
        if in_session and self.headers["Mcp-Session-Id"] != server.session:
            return self.whole(404)
        if not method and server.style == "nagging":
            return self.rfile.read()  # An answer is never acknowledged.
        if not method or "id" not in message:
            server.script.note(message)
            return self.whole(202)
        if server.style == "json":
            reply = server.script.reply(message, None)
            return self.whole(400 if "error" in reply else 200, reply)
        self.head(200, "text/event-stream")
        if server.style == "nagging" and method == "tools/call":
            return self.wfile.write(b'data: {"id": 1, "method": "ping"}\n\n' * 8)
        reply = server.script.reply(message, self.event)
        if server.style == "stream" or method != "tools/call":
            return self.event(reply)
        if server.style == "resumed":
            server.held[f"e{message['id']}"] = reply
            self.wfile.write(f"id: e{message['id']}\nretry: 60\ndata:\n\n".encode())
        return None


class HttpServer(ThreadingHTTPServer):
    """style: json, stream, resumed (a call's reply comes at a GET), cut (it never comes) or
    nagging (pings come in its place).

    key: the bearer token that it demands. forget: how many calls find their session gone.
    """

    def __init__(self, style="json", key=None, forget=0, **options):
        super().__init__(("127.0.0.1", 0), Handler)
        self.style, self.key, self.forget = style, key, forget
        self.script = Server(**options)
        self.session = "s-1"
        self.seen = []
        self.held = {}
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, client_address)

    def stop(self):
        self.shutdown()
        self.server_close()


def serve_stdio(server):
    lock = threading.Lock()

    def send(message):
        with lock:
            print(json.dumps(message), flush=True)

    if "pid_file" in server.options:
        with open(server.options["pid_file"], "a") as file:
            print(os.getpid(), file=file)
    if server.options.get("stubborn"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    for line in sys.stdin:
        message = json.loads(line)
        if "method" in message and "id" in message:
            threading.Thread(
                target=lambda request=message: send(server.reply(request, send)), daemon=True
            ).start()
        else:
            server.note(message)
    time.sleep(60 if server.options.get("stubborn") else 0)
    os._exit(0)


if __name__ == "__main__":
    serve_stdio(Server(**json.loads(sys.argv[1])))
