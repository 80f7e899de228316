"""The life of the process: crew says what to run, and hears how it ended."""

from __future__ import annotations

import atexit
import faulthandler
import os
import sys
import threading

from . import modules
from .channel import Channel, Message, StandardInput, take_standard_streams
from .entry import start_project
from .errors import CrewError, advice_for_streamlit
from .inputs import overrides
from .run import ending_with, run


def next_line() -> str:
    """A project that asks for its input gets the turn's message."""
    if overrides.message is not None:
        message, overrides.message = overrides.message, None
        return message + "\n"
    return str(run.ask("read_line")["line"])


def set_up(start: Message) -> None:
    run.folder = os.path.abspath(start["folder"])
    run.stock_tools = start["stock_tools"].split(", ")
    run.default_model = start["default_model"]
    run.operators_model = start.get("model", "")
    run.channel.slots = threading.Semaphore(start["jobs"])
    os.environ.update(start["keys"])
    for name, value in start.get("dotenv", {}).items():
        os.environ.setdefault(name, value or "")
    run.variables = dict(os.environ)

    overrides.values = start.get("inputs", {})
    overrides.message = start.get("message")
    overrides.operators = start.get("operators_inputs")
    if start.get("message_input"):
        overrides.name_message(start["message_input"])
    sys.stdin = StandardInput(next_line, start["terminal"])
    modules.install()
    if start.get("export"):
        from . import export

        export.prepare(start["export"], start["name"])


def conclude() -> None:
    """It runs last of all, when the project's threads have ended."""
    if run.tell_parent:  # It was forked, and the run goes on.
        return
    unused = overrides.unused()
    if run.has_failed or run.ended:
        run.end()
    elif not run.results:
        words = "FILE.py:NAME starts one of its crews or functions"
        advice = advice_for_streamlit(run.folder)
        run.end(CrewError(f"the project's code ended without a kickoff ({words}){advice}"))
    elif overrides.message is not None or overrides.message_name in unused:
        words = "use {message} in a task, or give --message-input NAME"
        run.end(CrewError(f"the project had no use for the message: {words}"))
    else:
        for name in unused:
            run.warn(f"the project has no input {{{name}}}")
        run.end()


def judge_exit(error: BaseException) -> None:
    if not isinstance(error, SystemExit):
        run.end(error)
    elif error.code:
        run.end(run.failures[-1] if run.has_failed else error)


def main() -> None:
    run.arguments = sys.argv[1:]
    serve(Channel(*take_standard_streams()))


def serve(channel: Channel) -> None:
    run.channel = channel
    faulthandler.enable()
    atexit.register(conclude)
    start = run.ask("start")
    set_up(start)
    with ending_with(judge_exit):
        start_project(start["source"], start["name"], start.get("module", ""))
