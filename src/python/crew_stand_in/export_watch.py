"""What the project's code does on its way to the kickoff: an export would not do it again."""

from __future__ import annotations

import builtins
import getpass
import linecache
import os
import re
import sys
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

from .channel import Message, Server, StandardInput
from .effects import acting_frame, is_own_file, is_lasting
from .errors import place, shown
from .export_report import give_up, report
from .llm import HIDDEN_KEY
from .run import run

MOST_QUESTIONS = 100
LARGEST_KEPT = 64 << 20
WORK = {
    "complete": "the code calls a model itself",
    "kickoff": "the code starts work in a way of its own",
    "use_stock_tool": "the code calls a tool itself",
    "use_server": "the code calls an MCP server's tool itself",
}


def refuse_use(*_: Any) -> NoReturn:
    give_up("the code works on an answer to input(), or on a parameter")


class Answer(str):
    """A {placeholder}, for input() or a parameter. Code may pass it on, but not decide by it."""

    def strip(self, *_: Any) -> Answer:
        return self

    def __getattribute__(self, name: str) -> Any:
        if name in vars(str) and name != "strip":
            refuse_if_own_use()
        return super().__getattribute__(name)

    def __eq__(self, other: object) -> bool:
        refuse_if_own_use()
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        refuse_if_own_use()
        return super().__ne__(other)

    def __hash__(self) -> int:
        refuse_if_own_use()
        return super().__hash__()

    __int__ = __float__ = __contains__ = __getitem__ = refuse_use


def refuse_if_own_use() -> None:
    """Libraries, and we, may look at an answer."""
    if is_own_file(sys._getframe(2).f_code.co_filename):
        refuse_use()


def withhold_secret(*_: Any, **__: Any) -> str:
    report.note(f"{place()} asks for a secret: the export needs it in the environment or in .env")
    return HIDDEN_KEY


def place_of(frame: FrameType | None) -> str:
    return f"{shown(frame.f_code.co_filename)}:{frame.f_lineno}" if frame else ""


class Watch:
    def __init__(self) -> None:
        self.is_on = False
        self.answers: dict[str, str] = {}  # Each placeholder, and what asked for it.
        self.emptied: dict[Path, bytes] = {}  # Files opened for writing, as they were.
        self.ask_crew = run.ask

    def start(self) -> None:
        self.is_on = True
        vars(run)["ask"] = self.ask
        vars(builtins)["input"] = self.answer
        vars(getpass)["getpass"] = withhold_secret
        sys.stdin = StandardInput(lambda: give_up("the code reads standard input"), False)
        sys.addaudithook(self.hear)

    def stop(self) -> None:
        """A file that was opened to take the result gets its contents back."""
        self.is_on = False
        for path, contents in self.emptied.items():
            if path.is_file() and not path.stat().st_size:
                path.write_bytes(contents)

    def keep(self, path: Path) -> None:
        if path.is_file() and path.stat().st_size <= LARGEST_KEPT:
            self.emptied.setdefault(path.absolute(), path.read_bytes())

    def ask(self, do: str, server: Server | None = None, /, **fields: Any) -> Message:
        if do in WORK:
            give_up(WORK[do])
        return self.ask_crew(do, server, **fields)

    def answer(self, prompt: object = "") -> Answer:
        """The input is named after the variable or the key that takes it, if there is one."""
        if len(self.answers) == MOST_QUESTIONS:
            refuse_use()
        caller = sys._getframe(1)
        line = linecache.getline(caller.f_code.co_filename, caller.f_lineno)
        taker = re.search(r"""([A-Za-z_]\w*)["']?\s*[=:]\s*input\(""", line, re.ASCII)
        name = taker[1] if taker else "answer"
        return self.placeholder(name, f"input() at {place()}")

    def leave_open(self, names: list[str], given: dict[str, Any], where: str) -> dict[str, Any]:
        missing = [name for name in names if name not in given]
        return given | {n: self.placeholder(n, f"the parameter {n} at {where}") for n in missing}

    def placeholder(self, name: str, asker: str) -> Answer:
        if f"{{{name}}}" in self.answers:
            name += f"_{len(self.answers) + 1}"
        self.answers[f"{{{name}}}"] = asker
        return Answer(f"{{{name}}}")

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self.is_on:
            return
        connects = event == "socket.connect" and isinstance(arguments[1], tuple)
        if connects or event == "socket.getaddrinfo":  # It might be for a model.
            if frame := acting_frame(through_libraries=True):
                give_up("the code uses the network before its kickoff", place_of(frame))
            raise ConnectionError("there is no network during an export")
        binds = event == "socket.bind" and isinstance(arguments[1], tuple)
        if binds and arguments[1][1]:  # Libraries bind port 0 to see what the host can do.
            frame = acting_frame(through_libraries=True)
            give_up("the code starts a server before its kickoff", place_of(frame))
        if is_lasting(event, arguments) and acting_frame():
            report.note(f"{place()} changes files or runs a program first: the export does not")
            if event == "open":
                self.keep(Path(os.fsdecode(arguments[0])))
        elif event == "open" and is_data(arguments[0]) and acting_frame():
            report.note(f"{place()} reads {arguments[0]}: what it took is written as it is today")
        elif event == "os.chdir" and acting_frame():
            report.note(f"{place()} changes the working folder: the export does not")


def is_data(path: Any) -> bool:
    return not isinstance(path, int) and not str(path).endswith((".py", ".yaml", ".yml", ".env"))


watch = Watch()
