"""Processes that the project forks, or starts with multiprocessing, as a server does its workers.

Each has the stand-in too. It talks to its parent as if to crew, and the parent passes that on.
"""

from __future__ import annotations

import contextlib
import contextvars
import json
import os
import queue
import sys
import threading
from typing import TYPE_CHECKING, Any

from . import modules
from .channel import Channel, Message
from .errors import CrewError, explain
from .inputs import overrides
from .run import in_callback, nested, run
from .threads import pool

if TYPE_CHECKING:
    from socket import socket

INHERITED = "folder working_folder variables stock_tools default_model operators_model".split()
STARTER = "multiprocessing.popen_fork"  # Each way to start a process imports it.
# Without the working folder on the path, as in interpreter.c. multiprocessing then sets its own.
LOADER = """
import sys
sys.path[:] = filter(None, sys.path)
import json
FILES = json.loads(SPAWNED[0].makefile("rb").readline())
exec(FILES[0])
"""
ENDED = {"error": "the process that kicked off has ended", "kind": "task"}


# ---- In the parent ----


class Child:
    def __init__(self) -> None:
        import socket

        self.our_end, self.its_end = socket.socketpair()
        self.writing = threading.Lock()
        self.calls: dict[int, queue.SimpleQueue[Message]] = {}  # Those of crew's that it serves.
        self.has_ended = False
        self.context = contextvars.copy_context()  # What it does for a tool is for that tool.

    def begin_listening(self) -> None:
        threading.Thread(target=self.context.run, args=(self.listen,), daemon=True).start()

    def send(self, message: Message | list[str]) -> None:
        with self.writing, contextlib.suppress(OSError):  # `listen` hears of its end.
            self.our_end.sendall(json.dumps(message).encode() + b"\n")

    def listen(self) -> None:
        try:
            with self.our_end, self.our_end.makefile("rb") as lines:
                for line in lines:
                    self.take(json.loads(line))
        except (OSError, ValueError):  # It died while it wrote, or with something unread.
            pass
        except Exception as error:
            run.abort(error)
        self.has_ended = True
        for inbox in list(self.calls.values()):
            inbox.put(ENDED)

    def take(self, message: Message) -> None:
        if "re" in message:
            self.calls[message.pop("re")].put(message)
        else:  # The run does not end before this thread has.
            work = (self.answer, message.pop("id"), message)
            threading.Thread(target=self.context.copy().run, args=work, daemon=False).start()

    def pass_down(self, call: Message) -> Message:
        inbox = self.calls[call["id"]] = queue.SimpleQueue()
        self.send(call)
        reply = ENDED if self.has_ended else inbox.get()
        del self.calls[call["id"]]
        return reply

    def pass_up(self, number: int, request: Message) -> Message:
        if "key" in request:  # Another process may have asked for the same work.
            request["key"] = run.checkpoint_key(request["key"].partition("-")[0])
        return run.ask(
            request.pop("do"), lambda call: self.pass_down(call | {"for": number}), **request
        )

    def answer(self, number: int, request: Message) -> None:
        try:
            reply = take_note(request) if request["do"] == "note" else self.pass_up(number, request)
        except CrewError as error:
            reply = {"error": str(error), "kind": error.kind}
            if self.has_ended:  # Nobody else will tell of it.
                run.note_failure(error)
        self.send(reply | {"re": number})


def take_note(note: Message) -> Message:
    """What has come of a child's work counts as if it were done here."""
    if note["message_name"] and overrides.message is not None:
        overrides.name_message(note["message_name"])
    overrides.used.update(note["used"])
    if "warning" in note:
        run.warn(note["warning"])
    elif note.get("is_fatal"):
        run.abort(CrewError(*note["failure"]))
    elif "failure" in note:
        run.note_failure(CrewError(*note["failure"]), note["counts"])
    else:
        run.has_failed = False
        run.note_result(note["result"], note["rank"])
    return {}


# ---- In the child ----


def tell_parent(**note: Any) -> None:
    """It waits, or the run might end before the parent has read it."""
    if "failure" in note:
        reason = explain(note["failure"], run.folder)
        note["failure"] = [str(reason), reason.kind]
    run.ask("note", used=list(overrides.used), message_name=overrides.message_name, **note)


def join(parent: socket) -> None:
    run.channel = Channel(parent.makefile("rb"), parent.makefile("wb"))
    run.channel.slots = threading.Semaphore(sys.maxsize)  # The first process counts for all.
    run.tell_parent = tell_parent


def join_as_spawned(parent: socket, known: Message, inputs: Message, within: list[bool]) -> None:
    nested.set(within[0])
    in_callback.set(within[1])
    vars(run).update(known)
    vars(overrides).update(inputs)
    modules.install()
    join(parent)


# ---- The ways to start one ----


class Forks(threading.local):
    def before(self) -> None:
        import hashlib  # noqa: F401 (Or a kickoff may be importing it, and leave it locked.)

        self.child = Child()

    def in_parent(self) -> None:
        self.child.its_end.close()
        self.child.begin_listening()

    def in_child(self) -> None:
        self.child.our_end.close()
        with open(os.devnull, "r+b") as nothing:  # Or the parent's end would go unseen.
            for stream in (run.channel.incoming, run.channel.outgoing):
                os.dup2(nothing.fileno(), stream.fileno(), inheritable=False)
        join(self.child.its_end)
        pool.cache_clear()  # Its threads have stayed in the parent.


class Boot:
    """A spawned Python unpickles this, and so runs boot.py, before it imports any script."""

    def __init__(self, bundle: list[str]) -> None:
        self.bundle = bundle

    def __reduce__(self) -> tuple[Any, ...]:
        child = Child()
        child.begin_listening()
        # Not in the pickle: one that overfills its pipe would hang us if the child died at once.
        threading.Thread(target=child.send, args=(self.bundle,), daemon=True).start()
        self.its_end = vars(child).pop("its_end")  # It is closed when the start is over.
        known = {name: getattr(run, name) for name in INHERITED}
        spawned = (self.its_end, known, vars(overrides), [nested.get(), in_callback.get()])
        return exec, (LOADER, {"SPAWNED": spawned})


def prepare_spawning(bundle: list[str]) -> None:
    from multiprocessing import forkserver, spawn

    forkserver.set_forkserver_preload([])  # That server has no stand-in to import a script with.
    usual = spawn.get_preparation_data
    vars(spawn)["get_preparation_data"] = lambda name: usual(name) | {"crew": Boot(bundle)}


class ImportWatch:
    """multiprocessing is slow to import, so only its users pay."""

    def __init__(self, bundle: list[str]) -> None:
        self.bundle = bundle

    def find_spec(self, name: str, *_: Any) -> None:
        if name == STARTER:
            prepare_spawning(self.bundle)


def install(bundle: list[str]) -> None:
    forks = Forks()
    os.register_at_fork(
        before=forks.before, after_in_parent=forks.in_parent, after_in_child=forks.in_child
    )
    if STARTER in sys.modules:
        prepare_spawning(bundle)
    else:
        sys.meta_path.insert(0, ImportWatch(bundle))
