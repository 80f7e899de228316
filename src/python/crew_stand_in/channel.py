"""Talking to crew: JSON lines both ways, with any number of requests under way on either side."""

from __future__ import annotations

import contextvars
import io
import itertools
import json
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable
from typing import IO, Any

from .errors import CrewError, stack_of

Message = dict[str, Any]
Server = Callable[[Message], Message]

STOP_SIGNAL = signal.SIGURG  # Nobody else has a use for it.


class Stopped(BaseException):
    """Ends a tool that has run out of time. `except Exception` lets it pass."""


class Request:
    """One of ours, whose thread serves crew's calls until the reply comes."""

    def __init__(self, server: Server | None) -> None:
        self.server = server
        self.inbox: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self.context = contextvars.copy_context()
        self.thread = threading.get_ident()
        self.serving = False


def take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """What the project prints then goes to standard error."""
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    empty, unused = os.pipe()
    os.dup2(empty, 0)
    os.close(empty)
    os.close(unused)
    os.dup2(2, 1)
    return streams


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self.incoming, self.outgoing = incoming, outgoing
        self.process = os.getpid()
        self.writing = threading.Lock()
        self.numbers = itertools.count(1)
        self.requests: dict[int, Request] = {}
        self.calls: dict[int, int] = {}  # Those being served, each with its thread.
        self.overdue = 0  # The call that the main thread is to leave.
        self.slots = threading.Semaphore(1)  # For requests that crew is at work on: --jobs.
        signal.signal(STOP_SIGNAL, self.leave_overdue_call)
        self.listener = threading.Thread(target=self.listen, daemon=True)

    def send(self, message: Message) -> None:
        if os.getpid() != self.process:  # A library has forked behind Python's back.
            raise CrewError("crews cannot be run from this process: use threads or multiprocessing")
        line = json.dumps(message, allow_nan=False).encode() + b"\n"
        with self.writing:
            self.outgoing.write(line)
            self.outgoing.flush()

    def ask(self, message: Message, server: Server | None = None) -> Message:
        with self.writing:
            if not self.listener.ident:  # Most forks never ask, and are better without a thread.
                self.listener.start()
        number = next(self.numbers)
        request = self.requests[number] = Request(server)
        try:
            with self.slots:
                self.send(message | {"id": number})
                while "do" in (reply := request.inbox.get()):
                    self.serve(request, reply)
        finally:
            del self.requests[number]
        if "error" in reply:
            raise CrewError(reply["error"], reply["kind"])
        return reply

    def serve(self, request: Request, call: Message) -> None:
        """The request's slot is lent meanwhile, since the project's code may make another."""
        assert request.server
        self.slots.release()
        self.calls[call["id"]] = threading.get_ident()
        try:
            reply = request.server(call)
        except Stopped:
            reply = {}
        finally:
            del self.calls[call["id"]]
            self.slots.acquire()
        if threading.get_ident() == request.thread:
            request.serving = False
        self.send(reply | {"re": call["id"]})

    # ---- The thread that listens ----

    def listen(self) -> None:
        for line in self.incoming:
            message = json.loads(line)
            request = self.requests.get(message.get("re") or message.get("for"))
            if message.get("do") == "stop":
                self.send({"re": message["id"], "stack": self.stop(message.get("call"))})
            elif request and "re" in message:
                request.inbox.put(message)
            elif request:
                self.hand_over(request, message)
            elif "do" in message:
                self.send({"re": message["id"], "error": "it was stopped", "kind": "task"})
        for request in list(self.requests.values()):
            request.inbox.put(
                {"error": "the process that started this one has ended", "kind": "task"}
            )

    def hand_over(self, request: Request, call: Message) -> None:
        """To the thread that kicked off, if it is free: some libraries work in no other."""
        if request.serving:
            work = (self.serve, request, call)
            threading.Thread(target=request.context.copy().run, args=work, daemon=True).start()
        else:
            request.serving = True
            request.inbox.put(call)

    def stop(self, call: int | None) -> str:
        """Says where that call is, or else the project. Only the main thread can be stopped."""
        frames = sys._current_frames()
        if call is None:
            idle = {r.thread for r in list(self.requests.values()) if not r.serving}
            return "".join(stack_of(frames[thread]) for thread in frames if thread not in idle)
        thread = self.calls.get(call, 0)
        stack = stack_of(frames.get(thread))
        if thread == threading.main_thread().ident:
            self.overdue = call
            signal.pthread_kill(thread, STOP_SIGNAL)
        return stack

    def leave_overdue_call(self, *_: object) -> None:
        if self.overdue in self.calls:
            raise Stopped


class StandardInput(io.TextIOBase):
    """Reads crew's, a line at a time. `input()` reads from here too."""

    encoding = "utf-8"

    def __init__(self, next_line: Callable[[], str], is_terminal: bool) -> None:
        self.next_line, self.is_terminal = next_line, is_terminal
        self.pending = ""

    def isatty(self) -> bool:
        return self.is_terminal

    def readable(self) -> bool:
        return True

    def readline(self, size: int | None = -1) -> str:  # type: ignore[override]
        line = self.pending or self.next_line()
        end = len(line) if size is None or size < 0 else size
        self.pending = line[end:]
        return line[:end]

    def read(self, size: int | None = -1) -> str:
        if size is None or size < 0:
            return "".join(iter(self.readline, ""))
        return self.readline(size)
