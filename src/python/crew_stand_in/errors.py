"""What can go wrong, and how to tell it with only the project's part of a traceback."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from types import FrameType

OUR_FOLDER = os.path.dirname(__file__)
STANDARD_LIBRARY = os.path.dirname(os.__file__)
MOST_FRAMES = 12


class CrewError(Exception):
    """A failure with its `error` for the envelope, such as "route" or "config"."""

    def __init__(self, text: str, kind: str = "config") -> None:
        super().__init__(text)
        self.kind = kind

    def __reduce__(self) -> tuple[type, tuple[str, str]]:  # For a worker to hand it back.
        return CrewError, (str(self), self.kind)


class Lacking(CrewError):
    """The project uses a part of CrewAI that is not here."""

    def __init__(self, what: str, where: str = "") -> None:
        super().__init__(f"{where or place()}: {what} is not supported by crew")


def is_projects(filename: str) -> bool:
    is_standard = filename.startswith(STANDARD_LIBRARY) and "-packages" not in filename
    return not (is_standard or filename.startswith((OUR_FOLDER, "<")))


def shown(filename: str) -> str:
    return filename.removeprefix(os.getcwd() + os.sep)


def callers(frame: FrameType | None) -> Iterator[tuple[FrameType, int]]:
    while frame:
        yield frame, frame.f_lineno
        frame = frame.f_back


def place() -> str:
    """The file and line of the project's that has called us."""
    for frame, line in callers(sys._getframe()):
        if is_projects(frame.f_code.co_filename):
            return f"{shown(frame.f_code.co_filename)}:{line}"
    return "the project"


def list_frames(frames: Iterable[tuple[FrameType, int]]) -> str:
    import linecache

    entries = [
        f'\n  File "{shown(code.co_filename)}", line {line}, in {code.co_name}'
        f"\n    {linecache.getline(code.co_filename, line).strip()}"
        for code, line in ((frame.f_code, line) for frame, line in frames)
        if is_projects(code.co_filename)
    ]
    return "".join(entries[-MOST_FRAMES:])


def stack_of(frame: FrameType | None) -> str:
    return list_frames(reversed(list(callers(frame))))


def causes(error: BaseException | None) -> list[BaseException]:
    """The error, and each that led to it."""
    chain: list[BaseException] = []
    while error is not None and not any(error is seen for seen in chain):
        chain.append(error)
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return chain


def headline(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def with_traceback(words: str, error: BaseException) -> str:
    import traceback

    return words + list_frames(traceback.walk_tb(error.__traceback__))


def advice_for_streamlit(folder: str) -> str:
    """Its app does nothing as a plain script, or fails in some odd way."""
    runtime = sys.modules.get("streamlit.runtime")
    if not runtime or runtime.exists():
        return ""
    source, script = os.path.relpath(folder), shown(sys.argv[0])
    return (
        f"\nTo serve the app: crew run {source} --python --python-module streamlit -- run {script}"
    )


def can_be_installed(module: str) -> bool:
    """Not if it is missing from a package that is the project's own."""
    folders = getattr(sys.modules.get(module.partition(".")[0]), "__path__", [])
    return not any(is_projects(folder) and "-packages" not in folder for folder in folders)


def explain(error: BaseException, folder: str) -> CrewError:
    """Code often wraps an error in one of its own, so the causes are searched for the real one."""
    chain = causes(error)
    for cause in chain:
        if isinstance(cause, CrewError):
            return cause
        if isinstance(cause, ModuleNotFoundError) and can_be_installed(cause.name or ""):
            words = (
                f"the project needs the Python module '{cause.name}', which {sys.executable} "
                "lacks: install it there, or name another Python with --python-path. "
                "If it is the project's own, put the folder above it on PYTHONPATH"
            )
            return CrewError(with_traceback(words, cause))

    text = with_traceback(f"the project's Python raised {headline(error)}", error)
    first = chain[-1]
    if first is not error:
        text += with_traceback(f"\nThe cause was {headline(first)}", first)
    if isinstance(error, SyntaxError):
        text += f"\nThis is Python {sys.version.split()[0]}: --python-path names another."
    if "sys.argv[" in text or "parse_args(" in text:
        text += "\nA script's arguments go after two dashes: crew run SOURCE -- ARG..."
    text += advice_for_streamlit(folder)
    missing = first.filename if isinstance(first, FileNotFoundError) else None
    if isinstance(missing, str):
        homes = (folder, *map(os.path.dirname, sys.argv[:1]))
        found = [home for home in homes if os.path.exists(os.path.join(home, missing))]
        text += f"\nThat file is in {found[0]}: start crew there." if found else ""
    return CrewError(text, "config" if isinstance(error, (SyntaxError, ImportError)) else "task")
