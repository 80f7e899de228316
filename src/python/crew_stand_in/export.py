"""`crew new OUT --from SOURCE`: the project's code runs up to its first kickoff, and no further.

The process ends inside that call, so nothing ever acts on a made-up result.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from . import crews, entry, flow, hooks
from .crews import Agent, Crew
from .errors import CrewError, place
from .export_files import ProjectFiles
from .export_report import give_up, report
from .export_sequel import Sequel, live_frames
from .export_tools import check_tools, remember_constructions
from .export_watch import watch
from .run import run


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    """All of them, or none."""
    with contextlib.ExitStack() as undo:
        for name, content in files.items():
            path = folder / name
            for parent in reversed(path.parents):
                if not parent.is_dir():
                    parent.mkdir()
                    undo.callback(parent.rmdir)
            path.touch(0o777 if content.startswith(b"#!") else 0o666, exist_ok=False)
            undo.callback(path.unlink)
            path.write_bytes(content)
        undo.pop_all()


@contextlib.contextmanager
def on_trial(files: dict[str, bytes]) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp())
    try:
        write_files(folder, files)
        yield folder
    finally:
        shutil.rmtree(folder)


def check_project(folder: Path) -> None:
    try:
        warnings = run.ask("check", folder=str(folder))["warnings"]
    except CrewError as error:
        problems = str(error).replace(f"{folder}/", "")
        raise CrewError(f"crew could not run this project once exported:\n{problems}") from None
    for warning in warnings:
        report.note("each run will warn: " + warning.replace(f"{folder}/", ""))


class Export:
    """Its methods take the place of those that would start work."""

    def __init__(self, out: str, name: str) -> None:
        self.out, self.name = out, name
        self.folder = Path(out).absolute()

    def named_crew(self) -> Crew | None:
        """That of SOURCE:NAME, if the script kicks off while it is being imported."""
        for frame in reversed(live_frames()):
            if frame.f_code.co_name == "<module>":
                found = frame.f_globals.get(self.name)
                return found if isinstance(found, Crew) else None
        return None

    def look_ahead(self) -> None:
        sequel = Sequel()
        if sequel.kickoff and not self.named_crew():
            raise CrewError(
                f"{sequel.kickoff} kicks off again after {place()}, and a project is one crew: "
                "export each with FILE.py:NAME, or run them all with --python"
            )
        if sequel.kickoff:
            report.need(f"another kickoff, at {sequel.kickoff}")
        if sequel.loop:
            report.need(f"the loop at {sequel.loop}: the export kicks off once, or --each row")
        if sequel.effects:
            report.need(f"the code after the kickoff: {', '.join(sequel.effects[:5])}")

    def write(self, crew: Crew, inputs: dict[str, Any], rows: list[Any]) -> None:
        if run.failures:  # The code has caught one of our refusals.
            raise run.failures[0]
        self.look_ahead()
        for hook in (*hooks.before.all, *hooks.after.all):
            report.need(f"the hook on tool calls at {hook.place}")
        if self.named_crew() not in (None, crew):
            crew, inputs, rows = self.named_crew() or crew, {}, []
        project = ProjectFiles(crew, inputs, rows)
        files = {name: text.encode() for name, text in project.texts().items()}
        files |= project.copies.contents()
        with on_trial(files) as folder:
            check_project(folder)
            check_tools(folder, project.own_tools)
        try:
            write_files(self.folder, files)
        except OSError as error:
            raise CrewError(f"cannot write {error.filename}: {error.strerror}") from None

    def finish(self, crew: Crew, inputs: dict[str, Any], rows: list[Any]) -> NoReturn:
        watch.stop()
        if run.tell_parent:
            give_up("the code kicks off in another process")
        try:
            self.write(crew, inputs, rows)
        except BaseException as error:
            run.abort(error)
        run.note_result(report.text(self.out))
        run.end()
        os._exit(0)

    def kick_off(self, crew: Crew, inputs: dict[str, Any] | None, context: str = "") -> NoReturn:
        if context:
            give_up("a task or an agent is given a context by the code")
        self.finish(crew, inputs or {}, [])


def prepare(out: str, name: str) -> None:
    export = Export(out, name)

    def for_each(crew: Crew, inputs: Any, **_: Any) -> NoReturn:
        export.finish(crew, {}, list(inputs))

    def start_flow(*_: Any, **__: Any) -> NoReturn:
        give_up("a flow is code, though each of its crews can be exported with FILE.py:NAME")

    # The async forms stop where they are called, while the code that calls them is on the stack.
    replacements: list[tuple[Any, str, Any]] = [
        (crews, "kick_off", export.kick_off),
        (Crew, "kickoff_async akickoff", Crew.kickoff),
        (Crew, "kickoff_for_each kickoff_for_each_async akickoff_for_each", for_each),
        (Agent, "kickoff_async akickoff", Agent.kickoff),
        (flow.Flow, "kickoff kickoff_async akickoff", start_flow),
        (entry, "require", lambda *_: None),  # Each run of the export will be given its inputs.
        (entry, "fill_missing", watch.leave_open),
    ]
    for owner, names, replacement in replacements:
        for attribute in names.split():
            setattr(owner, attribute, replacement)
    sys.dont_write_bytecode = True
    remember_constructions()
    watch.start()
