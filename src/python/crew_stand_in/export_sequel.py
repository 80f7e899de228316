"""What the code would do after the kickoff that it has stopped at: read, and never run.

The stack says where each function stands. From there every branch counts as taken, and calls are
followed by name alone, so this errs towards seeing more than would happen.
"""

from __future__ import annotations

import ast
import asyncio
import re
import sys
import threading
from collections.abc import Iterable, Iterator
from types import FrameType

from .effects import is_own_file
from .errors import callers, shown
from .excerpts import FUNCTIONS, name_called, syntax_of
from .export_report import give_up

KICKOFF = re.compile("a?kickoff.*|execute_(sync|async|task)")
LOOPS = (ast.For, ast.AsyncFor, ast.While)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# These show a result or end the program, as `crew run` does itself.
HARMLESS = set(
    "print pprint str repr len format join strip upper lower title replace split get items keys "
    "values type isinstance hasattr getattr int float round list dict enumerate range dumps "
    "to_dict model_dump model_dump_json exit now time perf_counter strftime info debug warning "
    "error exception print_exc resolve absolute abspath exists Path Markdown display dedent".split()
)


def live_frames() -> list[FrameType]:
    """The project's, from the innermost."""
    frames = []
    for frame, _ in callers(sys._getframe()):
        if frame.f_globals.get("__name__") == f"{__package__}.main":  # Above is what started us.
            break
        if is_own_file(frame.f_code.co_filename):
            frames.append(frame)
    return frames


def is_alone() -> bool:
    has_other_tasks = asyncio._get_running_loop() and len(asyncio.all_tasks()) > 1
    return threading.current_thread() is threading.main_thread() and not has_other_tasks


def spans(node: ast.AST, line: int) -> bool:
    return bool(getattr(node, "lineno", 0) <= line <= getattr(node, "end_lineno", -1))


def executed(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """All within them, each after its parts, but for what is only being defined."""
    for node in nodes:
        if not isinstance(node, FUNCTIONS):
            yield from executed(ast.iter_child_nodes(node))
            yield node


def blocks_of(node: ast.AST) -> list[list[ast.stmt]]:
    parts = [node, *getattr(node, "handlers", []), *getattr(node, "cases", [])]
    blocks = [getattr(part, name, []) for part in parts for name in ("body", "orelse", "finalbody")]
    return [block for block in blocks if block]


def prints_to_file(call: ast.Call) -> bool:
    return any(k.arg == "file" and "sys.std" not in ast.unparse(k.value) for k in call.keywords)


def is_waiting(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func) == "asyncio.run"


def is_under_way(part: ast.AST, callees: set[str]) -> bool:
    name = name_called(part)
    return name in callees if callees else bool(KICKOFF.fullmatch(name))


def unfinished(parts: list[ast.AST], callees: set[str]) -> list[ast.AST]:
    """Of a statement, what comes after the call that is under way; which may go by another name."""
    under_way = [is_under_way(part, callees) for part in parts]
    if not any(under_way):
        under_way = [name_called(part) not in ("", *HARMLESS) for part in parts]
    start = under_way.index(True) + 1 if any(under_way) else 0
    return [part for part in parts[start:] if not is_waiting(part)]


class Sequel:
    """`kickoff` and `loop` are places, or empty."""

    def __init__(self) -> None:
        self.kickoff = self.loop = ""
        self.effects: list[str] = []
        self.functions: dict[str, list[tuple[str, list[ast.stmt]]]] = {}
        if not is_alone():
            give_up("this kickoff is in a thread or a task, so it may be one of several")
        frames = live_frames()
        self.followed: set[str] = set()
        modules = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
        for path in {names.get("__file__") for names in modules}:
            if isinstance(path, str) and path.endswith(".py") and is_own_file(path):
                self.index_functions(path)
        callees: set[str] = set()
        for frame in frames:
            name = frame.f_code.co_name
            if name == "<module>" or not name.startswith("<"):  # Else it is part of a statement.
                self.resume(frame.f_code.co_filename, frame.f_lineno, callees)
                callees.add(name)

    def index_functions(self, path: str) -> None:
        for node in ast.walk(syntax_of(path)):
            if isinstance(node, FUNCTIONS):
                self.functions.setdefault(node.name, []).append((path, node.body))

    def resume(self, path: str, line: int, callees: set[str]) -> None:
        """Reads the rest of one function, which is in a call of those, or else of a kickoff."""
        node: ast.AST = syntax_of(path)
        later: list[ast.AST] = []
        loop = 0
        while inside := [(b, s) for b in blocks_of(node) for s in b if spans(s, line)]:
            calling = [x for x in inside if any(is_under_way(p, callees) for p in ast.walk(x[1]))]
            block, statement = (calling or inside)[0]  # A line may have several.
            if isinstance(node, FUNCTIONS):
                later, loop = [], 0
            if isinstance(node, LOOPS):
                loop = node.lineno
            if isinstance(node, ast.Try) and block is not node.finalbody:
                later[:0] = [*(node.orelse if block is node.body else []), *node.finalbody]
            later[:0] = block[block.index(statement) + 1 :]
            node = statement
        rest = unfinished(list(executed([node])), callees)
        if isinstance(node, ast.While) or any(isinstance(part, COMPREHENSIONS) for part in rest):
            loop = line
        if loop:
            self.loop = self.loop or f"{shown(path)}:{loop}"
        self.read(path, rest)
        if not isinstance(node, ast.Return):
            self.read(path, executed(later))

    def read(self, path: str, nodes: Iterable[ast.AST]) -> None:
        for call in nodes:
            if not isinstance(call, ast.Call):
                continue
            name, where = name_called(call), f"{shown(path)}:{call.lineno}"
            if KICKOFF.fullmatch(name) and isinstance(call.func, ast.Attribute):
                self.kickoff = self.kickoff or where
            elif name in self.functions and name not in self.followed:
                self.followed.add(name)
                for file, body in self.functions[name]:
                    self.read(file, executed(body))
            elif name in self.functions or name.endswith(("Error", "Exception", "Exit")):
                continue
            elif name not in HARMLESS or prints_to_file(call):
                self.effects.append(f"{name}() at {where}")
