"""For tests of the HTTP client alone: the fetch probe, and servers scripted byte by byte."""

import contextlib
import json
import select
import socket
import subprocess
import threading

from harness import HUNG_S, PROBES, CrewTest


def ok(body=b"hi", head=""):
    return f"HTTP/1.1 200 OK\r\n{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


def moved(status, location):
    return f"HTTP/1.1 {status} Go\r\nLocation: {location}\r\nContent-Length: 1\r\n\r\n.".encode()


class Peer:
    """The server's end of one connection."""

    def __init__(self, connection, server):
        self.socket, self.server = connection, server
        self.input = connection.makefile("rb")
        self.send = connection.sendall

    def read_head(self):
        head = ""
        while (line := self.input.readline().decode()).strip():
            head += line
        if not head:
            raise ConnectionError
        self.server.heads.append(head)
        return head

    def read_body(self, head):
        length = int(head.partition("Content-Length: ")[2].partition("\r")[0] or 0)
        self.server.bodies.append(self.input.read(length))

    def answer(self, reply):
        self.read_body(self.read_head())
        self.send(reply)

    def tunnel(self):
        """Acts as a proxy to a port on this machine, whatever name is asked for."""
        port = int(self.read_head().split()[1].rpartition(":")[2])
        with socket.create_connection(("127.0.0.1", port)) as far:
            self.send(b"HTTP/1.0 200 Joined\r\nContent-Length: 9\r\n\r\n")
            while True:
                source = select.select([self.socket, far], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                (far if source is self.socket else self.socket).sendall(data)


class Server:
    """Plays one script for each connection: a function of a Peer, or a list of replies."""

    def __init__(self, scripts, host, tls):
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.listener = socket.create_server((host, 0), family=family)
        self.port = self.listener.getsockname()[1]
        self.url = f"http{'s' if tls else ''}://{f'[{host}]' if ':' in host else host}:{self.port}"
        self.heads, self.bodies, self.connections = [], [], 0
        threading.Thread(target=self.run, args=(scripts, tls), daemon=True).start()

    def run(self, scripts, tls):
        for script in scripts:
            with contextlib.suppress(OSError):
                plain = self.listener.accept()[0]
                self.connections += 1
                plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                with tls.wrap_socket(plain, server_side=True) if tls else plain as connection:
                    self.play(script, Peer(connection, self))

    @staticmethod
    def play(script, peer):
        with peer.input:
            if callable(script):
                script(peer)
            else:
                for reply in script:
                    peer.answer(reply)


class WireTest(CrewTest):
    def server(self, *scripts, host="127.0.0.1", tls=None):
        server = Server(scripts, host, tls)
        self.addCleanup(server.listener.close)
        return server

    def fetch_all(self, *args, env=None, **options):
        command = [PROBES / "fetch", *map(str, args)]
        env = self.env | {name: str(value) for name, value in (env or {}).items()}
        done = subprocess.run(
            command, env=env, capture_output=True, timeout=HUNG_S, check=False, **options
        )
        self.assertEqual((done.returncode, done.stderr.decode()), (0, ""))
        return [json.loads(line) for line in done.stdout.splitlines()]

    def bodies(self, *args, **options):
        return [result.get("body", result) for result in self.fetch_all(*args, **options)]

    def assert_fails(self, kind, words, *args, **options):
        result = self.fetch_all(*args, **options)[-1]
        self.assertEqual(result.get("error"), kind, result)
        self.assertRegex(result["text"], words)
        return result["text"]
