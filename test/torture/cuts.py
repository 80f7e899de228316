"""A connection that is cut, or that stalls, at each byte that the route sends: plain and TLS."""

import contextlib
import select
import socket
import ssl
import subprocess
import threading

from trial import FirstTurn, demand, reply_to
from route import Route

# Dialect, whether streamed, whether over TLS.
CUT = [
    ("openai", 0, 0),
    ("openai", 1, 0),
    ("anthropic", 1, 0),
    ("responses", 0, 0),
    ("openai", 0, 1),
]
STALLED = [("openai", 0, 0), ("openai", 0, 1)]


def make_certificate(folder):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    command += " -subj /CN=localhost -addext subjectAltName=DNS:localhost -keyout key -out cert"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)


class Relay:
    """Passes on `allowance` bytes of the route's, then hangs up or stalls. Later connections are
    left alone."""

    def __init__(self, port, allowance, stall):
        self.port, self.allowance, self.stall = port, allowance, stall
        self.passed, self.struck = 0, False
        self.listener = socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        with contextlib.suppress(OSError), self.listener:
            while True:
                client = self.listener.accept()[0]
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                with contextlib.suppress(OSError), client:
                    with socket.create_connection(("127.0.0.1", self.port)) as route:
                        route.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                        self.carry(client, route)

    def carry(self, client, route):
        while data := (source := select.select([client, route], [], [])[0][0]).recv(1 << 16):
            if source is client:
                route.sendall(data)
            elif self.struck or self.passed + len(data) <= self.allowance:
                self.passed += len(data)
                client.sendall(data)
            else:
                self.struck = True
                client.sendall(data[: self.allowance - self.passed])
                while self.stall and client.recv(1 << 16):
                    pass
                return

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)


@contextlib.contextmanager
def relayed(shape, keys, allowance, stall):
    api, stream, secure = shape
    with FirstTurn() as trial:
        origin = "http://127.0.0.1"
        if secure:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(f"{keys}/cert", f"{keys}/key")
            trial.route.close()
            trial.route, origin = Route(reply_to, context), "https://localhost"
            trial.env["CREW_CA_FILE"] = f"{keys}/cert"
        with contextlib.closing(Relay(trial.route.server_port, allowance, stall)) as relay:
            url = f"{origin}:{relay.listener.getsockname()[1]}"
            trial.env |= {"CREW_API": api, "CREW_STREAM": str(stream), "CREW_BASE_URL": url}
            trial.env |= {"CREW_MODEL": "m"}
            yield trial, relay


def cut(shape, keys, allowance):
    """One cut is within the retries, so the turn must be answered, and the tool must have run."""
    with relayed(shape, keys, allowance, stall=False) as (trial, relay):
        outcome = trial.run()
        demand(not trial.check(outcome)["is_error"], f"it did not recover: {outcome}")
        demand((trial.folder / "ran").read_text(), "the tool did not run")
        return "answered" if relay.struck else None


def stall(shape, keys, allowance):
    for seconds in 0.3, 1, 5:  # On a busy machine, the deadline can come before the stall.
        with relayed(shape, keys, allowance, stall=True) as (trial, relay):
            outcome = trial.run(env={"CREW_TIMEOUT": str(seconds)})
            ending = trial.check(outcome).get("error", "answered")
            demand(ending in ("timeout", "answered"), f"not a time-out: {outcome}")
            if relay.struck:
                return ending
    return None


def each_byte(fault, shapes, keys):
    make_certificate(keys)
    for shape in shapes:
        with relayed(shape, keys, 1 << 30, stall=False) as (trial, relay):
            outcome = trial.run()
            demand(not trial.check(outcome)["is_error"], f"it fails with no fault: {outcome}")
        for allowance in range(relay.passed):
            yield fault, shape, keys, allowance
