"""Starts `crew serve` for a test, and talks to it."""

import http.client
import json
import signal
import socket
import threading
from collections import defaultdict
from dataclasses import dataclass

from harness import HUNG_S, KEY, CrewTest, say, wait_for

TOKEN = "tok-7c1e94b2d0a6"
COMPLETIONS = "/v1/chat/completions"
HEALTH = b"GET /healthz HTTP/1.1\r\nHost: crew\r\n\r\n"


def user(text):
    return {"role": "user", "content": text}


def chat(text="Go.", **fields):
    return {"model": "crew", "messages": [user(text)], **fields}


def session(name):
    return {"X-Crew-Session": name}


def head(*headers, line=f"POST {COMPLETIONS} HTTP/1.1"):
    """A request's head in bytes, with the token."""
    lines = [line, "Host: crew", f"Authorization: Bearer {TOKEN}", *headers, "", ""]
    return "\r\n".join(lines).encode("latin-1")


def whole(body, *headers, **more):
    data = json.dumps(body).encode()
    return head(f"Content-Length: {len(data)}", *headers, **more) + data


def limited(*limits):
    """A wrapper that runs a command under `ulimit`, with arguments such as "-n 64"."""
    return ["sh", "-c", "".join(f"ulimit {limit} && " for limit in limits) + 'exec "$@"', "sh"]


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str
    is_cut: bool = False

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def events(self):
        """The data of a stream's events, as values, but for the closing [DONE]."""
        lines = [line[6:] for line in self.text.split("\n\n") if line.startswith("data: ")]
        return [json.loads(line) for line in lines if line != "[DONE]"]

    @property
    def content(self):
        if self.headers["content-type"] != "text/event-stream":
            return self.json["choices"][0]["message"]["content"]
        choices = [choice for event in self.events for choice in event.get("choices", [])]
        return "".join(choice["delta"].get("content", "") for choice in choices)


def read_answer(reader, has_body=True):
    """The next answer on a socket's file, and not a byte more."""
    line = reader.readline()
    assert line.startswith(b"HTTP/1.1 "), line
    headers = http.client.parse_headers(reader)
    body = b""
    if has_body and headers["transfer-encoding"]:
        while size := int(reader.readline(), 16):
            body += reader.read(size + 2)[:-2]
        reader.readline()
    elif has_body:
        body = reader.read(int(headers.get("content-length", -1)))
    return Answer(int(line.split()[1]), headers, body.decode())


class ServeTest(CrewTest):
    def echo_route(self):
        """Says each message back; one that starts with "hold" only once it is released."""
        gates = defaultdict(threading.Event)
        lock = threading.Lock()

        def gate(text):
            with lock:
                return gates[text]

        def reply(request):
            text = request.said("user")[-1]
            if text.startswith("hold"):
                gate(text).wait(HUNG_S)
            return say(text[:100])

        self.release = lambda text: gate(text).set()
        self.serve(reply)
        self.addCleanup(lambda: [event.set() for event in list(gates.values())])

    @property
    def messages(self):
        return [request.said("user")[-1] for request in list(self.requests)]

    def hold(self, text, headers=None, **fields):
        """Sends a message, and gives its connection once the route has it."""
        connection = self.send(chat(text, **fields), headers=headers)
        wait_for(lambda: text in self.messages, f"'{text}' at the route")
        return connection

    def settle(self):
        """Returns once the server has taken up all that was sent to it, if that was short."""
        for _ in range(3):
            self.assertEqual(self.get("/healthz").status, 200)

    def project(self, folder, *tasks, agent=None, **fields):
        writer = {"role": "Writer", "goal": "Write", "backstory": "Writes"}
        self.write(f"{folder}/agents/writer.jsonc", writer | (agent or {}))
        usual = {"agent": "writer", "expected_output": "A line"}
        crew = {"agents": ["writer"], "tasks": [usual | task for task in tasks], **fields}
        self.write(f"{folder}/crew.jsonc", crew)
        return ("--crew", folder)

    def start_server(self, *options, **more):
        """On a port of its own choosing. Call `serve` first, for the route."""
        where = ("--listen", "127.0.0.1:0", "--token-file", self.write("token", TOKEN + "\n"))
        self.server = self.start("serve", *where, *options, **more)
        line = self.server.stdout.readline().decode()
        if not line.startswith("listening on http://127.0.0.1:"):
            self.fail(self.finish(self.server))
        self.url = line.split()[-1]
        self.port = int(line.rsplit(":", 1)[1])
        self.addCleanup(self.check_exit, self.server)

    def check_exit(self, server):
        """Unless the test has seen to its end, the server must be alive and stop cleanly."""
        if server.returncode is None:
            self.assertEqual(self.stop_server(server).status, 0)

    def stop_server(self, server=None):
        server = server or self.server
        server.send_signal(signal.SIGTERM)
        outcome = self.finish(server)
        self.assertNotIn(TOKEN, outcome.stdout + outcome.stderr)
        return outcome

    def connect(self):
        client = socket.create_connection(("127.0.0.1", self.port), HUNG_S)
        self.addCleanup(client.close)
        return client

    def send_bytes(self, data, client=None):
        """Gives a file to read the answers from."""
        client = client or self.connect()
        client.sendall(data)
        reader = client.makefile("rb")
        self.addCleanup(reader.close)
        return reader

    def send(self, body=None, path=COMPLETIONS, method="POST", headers=None):
        """Gives the connection, whose answer is still to be read. None removes a header."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=HUNG_S)
        self.addCleanup(connection.close)
        usual = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
        headers = {k: v for k, v in (usual | (headers or {})).items() if v is not None}
        if body is not None and not isinstance(body, (str, bytes)):
            body = json.dumps(body)
        connection.request(method, path, body, headers)
        return connection

    def receive(self, connection):
        response = connection.getresponse()
        try:
            answer = Answer(response.status, response.headers, response.read().decode())
        except http.client.IncompleteRead as cut:
            answer = Answer(response.status, response.headers, cut.partial.decode(), is_cut=True)
            self.assertIn("error", answer.events[-1])
        connection.close()
        self.assertNotIn(KEY, answer.text)
        self.assertNotIn(TOKEN, answer.text)
        return answer

    def post(self, body, path=COMPLETIONS, headers=None):
        return self.receive(self.send(body, path, headers=headers))

    def get(self, path, headers=None):
        return self.receive(self.send(path=path, method="GET", headers=headers))

    def assert_refused(self, answer, status, words):
        self.assertEqual(answer.status, status, answer.text)
        self.assertEqual(set(answer.json["error"]), {"message", "type", "param", "code"})
        self.assertIn(words, answer.json["error"]["message"])
