"""The run that this process serves: what crew said at its start, and what has come of it so far."""

from __future__ import annotations

import collections
import contextlib
import contextvars
import json
import os
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from .channel import Channel, Message, Server
from .errors import CrewError, explain

# Of several kinds of work in one run, the highest gives the result.
MODEL_CALL, KICKOFF, FLOW = range(3)

nested = contextvars.ContextVar("nested", default=False)  # In a flow, a tool or a callback.
in_callback = contextvars.ContextVar("in_callback", default=False)  # In either of the last two.


class Run:
    channel: Channel

    def __init__(self) -> None:
        self.folder = ""  # The project's.
        self.working_folder = os.getcwd()  # crew's, whatever the project does to ours.
        self.arguments: list[str] = []  # The operator's, for its script.
        self.variables: dict[str, str] = {}  # As they were before the project's code ran.
        self.stock_tools: list[str] = []  # The classes that crew has twins of.
        self.default_model = ""  # For a project that names none.
        self.operators_model = ""  # --model.
        self.results: dict[int, str] = {}
        self.failures: list[BaseException] = []
        self.has_failed = False  # In its latest piece of work.
        self.ended = False
        self.repeats: collections.Counter[str] = collections.Counter()
        self.tell_parent: Callable[..., None] | None = (
            None  # In a process that the project started.
        )

    def ask(self, do: str, server: Server | None = None, /, **fields: Any) -> Message:
        return self.channel.ask({"do": do, **fields}, server)

    def parse(self, path: str) -> Any:
        """A YAML or JSONC file. We read it, and not crew, so that the sandbox has its say."""
        with open(path, "rb") as file:
            return self.ask("parse", path=path, hex=file.read().hex())["value"]

    def warn(self, text: str) -> None:
        if self.tell_parent:
            self.tell_parent(warning=text)
        else:
            self.channel.send({"do": "warn", "text": text})

    def changed_variables(self) -> dict[str, str]:
        """A project may choose its model, URL or key by setting a variable."""
        return {k: v for k, v in os.environ.items() if self.variables.get(k) != v}

    def checkpoint_key(self, work: Any) -> str:
        """The same in a later run, but not for the same work a second time in this one."""
        import hashlib

        digest = hashlib.sha256(json.dumps(work, sort_keys=True).encode()).hexdigest()
        self.repeats[digest] += 1
        return f"{digest}-{self.repeats[digest]}"

    @contextlib.contextmanager
    def work(self) -> Iterator[None]:
        """Notes a failure, which the project's code may well catch and only print."""
        is_outermost = not nested.get()
        try:
            yield
        except Exception as error:
            self.note_failure(error, is_outermost)
            raise
        if is_outermost:
            self.has_failed = False

    def note_result(self, text: str, rank: int = KICKOFF) -> None:
        """A flow that returns nothing leaves its last crew's result standing."""
        if in_callback.get():  # The work of a tool is for its caller.
            return
        rank = min(rank, KICKOFF) if nested.get() else rank
        if text or not self.results:
            self.results[rank] = text
        if self.tell_parent:
            self.tell_parent(result=text, rank=rank)

    def path_for_crew(self, path: str | os.PathLike[str]) -> str:
        """From crew's working folder, which the project may have left."""
        return os.path.relpath(path, self.working_folder)

    def has_moved(self) -> bool:
        return os.getcwd() != self.working_folder

    def has_begun(self) -> bool:
        return bool(self.results or self.failures)

    def note_failure(self, error: BaseException, counts: bool = True) -> None:
        if not any(error is known for known in self.failures):
            self.failures.append(error)
        self.has_failed = self.has_failed or counts
        if self.tell_parent:
            self.tell_parent(failure=error, counts=counts)

    def end(self, error: BaseException | None = None) -> None:
        if self.ended:
            return
        self.ended = True
        if error is None and self.has_failed:
            error = self.failures[-1]
        if error is not None:
            reason = explain(error, self.folder)
            self.channel.send({"do": "end", "error": str(reason), "kind": reason.kind})
            return
        for failure in self.failures:
            self.warn(f"the project went on after this: {explain(failure, self.folder)}")
        self.channel.send({"do": "end", "result": self.results[max(self.results)]})

    def abort(self, error: BaseException) -> NoReturn:
        """From any thread, and past any `except`."""
        try:
            if self.tell_parent:
                self.tell_parent(failure=error, is_fatal=True)
            else:
                self.end(error)
        finally:
            os._exit(1)


run = Run()


@contextlib.contextmanager
def ending_with(judge: Callable[[BaseException], None], *passing: type) -> Iterator[None]:
    """For what the project's code raises. If it has forked, that end is for the parent to judge."""
    process = os.getpid()
    try:
        yield
    except BaseException as error:
        if os.getpid() != process or isinstance(error, passing):
            raise
        judge(error)


def refuse(error: CrewError) -> NoReturn:
    """Raises it so that catching it cannot make the run a success."""
    run.note_failure(error)
    raise error
