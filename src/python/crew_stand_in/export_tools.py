"""A project's own tools as commands: for each, an expression that lone_tool.py makes it by."""

from __future__ import annotations

import functools
import json
import os
import shlex
import subprocess
import sys
import types
from pathlib import Path, PurePath
from typing import Any

from .effects import is_own_file
from .errors import CrewError, shown
from .export_report import SECRET_NAME, give_up, report
from .lone_tool import digests, is_plain
from .run import run
from .schemas import is_model_class
from .tools import BaseTool, Tool

LOAD_SECONDS = 60
LAUNCHER = """\
#!/bin/sh
# Calls one of the original project's tools, in the Python that exported it.
exec {python} -B "${{0%/*}}/python" "$@"
"""
PROGRAM = '''\
"""Makes each tool from the original project's files, of which it runs only what defines it."""

import os
from pathlib import Path

from crew_stand_in.lone_tool import Original

original = Original(
{settings}
)
original.serve({{
{tools}
}})
'''

FIRST_PATH = list(sys.path)  # Before the project's folders were added.
# By a tool's id: the tool, its constructor's arguments, and its attributes once it was made.
constructions: dict[int, tuple[Any, tuple[Any, ...], dict[str, Any], dict[str, int]]] = {}


class Unrepeatable(Exception):
    """A value that cannot be made again."""


def remember_constructions() -> None:
    def remembering(init: Any) -> Any:
        @functools.wraps(init)
        def remember(tool: Any, /, *args: Any, **kwargs: Any) -> None:
            init(tool, *args, **kwargs)  # A subclass's ends last, so its arguments stay.
            constructions[id(tool)] = (tool, args, kwargs, digests(vars(tool)))

        return remember

    def prepare(kind: Any, /, **_: Any) -> None:
        kind.__init__ = remembering(kind.__init__)

    for kind in (BaseTool, Tool):
        prepare(kind)
    setattr(BaseTool, "__init_subclass__", classmethod(prepare))  # noqa: B010


def import_name(module: str) -> str:
    if module.startswith(f"{__package__}."):
        return "crewai"
    if module != "__main__":
        return module
    script = sys.modules[module]
    return f"{script.__package__}.{Path(str(script.__file__)).stem}".lstrip(".")


def script_name() -> str:
    return import_name("__main__") if hasattr(sys.modules["__main__"], "__file__") else ""


def call_of(function: str, args: Any, kwargs: dict[str, Any]) -> str:
    given = [*map(expression, args), *(f"{k}={argument(k, v)}" for k, v in kwargs.items())]
    return f"{function}({', '.join(given)})"


def argument(name: str, value: Any) -> str:
    if SECRET_NAME.search(name) or hasattr(type(value), "get_secret_value"):
        report.hide(value)
    return expression(value)


def by_definition(thing: Any) -> str:
    """A class or a function; or the tool that a decorator has put in a function's place."""
    defined = getattr(thing, "func", None) or thing
    if isinstance(thing, type) or not hasattr(defined, "__qualname__"):
        defined = thing
    module, name = getattr(defined, "__module__", ""), getattr(defined, "__qualname__", "<lambda>")
    if "<lambda>" in name or module not in sys.modules:
        raise Unrepeatable(thing)
    where = (import_name(module), name)
    if "<locals>" in name and not module.startswith(f"{__package__}."):
        return call_of("original.nested", where, variables_of(defined))
    found: Any = sys.modules[module]
    for part in name.split("."):
        found = getattr(found, part, None)
    if found is not thing:
        raise Unrepeatable(thing)
    return call_of("original.find", where, {})


def variables_of(defined: Any) -> dict[str, Any]:
    """Those of the enclosing function that a function, or a class's methods, use."""
    functions = vars(defined).values() if isinstance(defined, type) else [defined]
    return {
        name: cell.cell_contents
        for function in functions
        if isinstance(function, types.FunctionType) and is_own_file(function.__code__.co_filename)
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ())
        if cell.cell_contents is not defined
    }


def by_construction(thing: Any) -> str:
    if is_model_class(type(thing)):  # Such as a tool of LangChain's.
        given: Any = getattr(thing, "model_fields_set", None) or getattr(
            thing, "__fields_set__", ()
        )
        return call_of(expression(type(thing)), (), {k: getattr(thing, k) for k in sorted(given)})
    if id(thing) not in constructions:
        raise Unrepeatable(thing)
    _, args, kwargs, at_first = constructions[id(thing)]
    made = call_of(expression(type(thing)), args, kwargs)
    since = [k for k, v in digests(vars(thing)).items() if at_first.get(k) != v]
    changes = [f"{k}={argument(k, vars(thing)[k])}" for k in since if k != "args_schema"]
    return f"original.changed({made}, {', '.join(changes)})" if changes else made


def by_variable(thing: Any) -> str:
    for module_name, module in list(sys.modules.items()):
        names = getattr(module, "__dict__", {})
        if is_own_file(str(names.get("__file__") or "<none>")):
            for name in (name for name, value in names.items() if value is thing):
                return call_of("original.find", (import_name(module_name), name), {})
    raise Unrepeatable(thing)


def secret_text(text: str) -> str:
    for name, value in os.environ.items():
        if value == text:
            return f"os.environ[{name!r}]"
    return by_variable(text)


def expression(value: Any) -> str:
    if isinstance(value, str) and report.without_secrets(value) != value:
        return secret_text(value)
    if type(value) is dict:
        items = (f"{expression(k)}: {argument(str(k), v)}" for k, v in value.items())
        return f"{{{', '.join(items)}}}"
    if type(value) in (list, tuple, set):
        return f"{type(value).__name__}([{', '.join(map(expression, value))}])"
    if is_plain(value):
        return repr(value)
    if isinstance(value, PurePath):
        return f"Path({str(value)!r})"
    if isinstance(value, types.ModuleType):
        return f"original.module({value.__name__!r})"
    if isinstance(value, types.MethodType):
        return f"{expression(value.__self__)}.{value.__name__}"
    for way in (by_definition, by_construction):
        try:
            return way(value)
        except Unrepeatable:
            continue
    return by_variable(value)


def recipe(tool: BaseTool) -> str:
    try:
        return expression(vars(tool).get("original", tool))
    except (Unrepeatable, RecursionError):
        why = "is made from objects or keys that only the running script has"
        give_up(f"the tool {tool.name} {why} (a variable of the module would do)", tool._place)


def program_files(tools: dict[str, BaseTool]) -> dict[str, str]:
    settings = {
        "folder": run.folder,
        "home": os.getcwd(),
        "path": [os.path.abspath(entry) for entry in sys.path if is_own_folder(entry)],
        "script": script_name(),
        "stock_tools": run.stock_tools,
    }
    program = PROGRAM.format(
        settings="\n".join(f"    {name}={value!r}," for name, value in settings.items()),
        tools="\n".join(f"    {name!r}: lambda: {recipe(tool)}," for name, tool in tools.items()),
    )
    return {
        "tools/python_tool": LAUNCHER.format(python=shlex.quote(sys.executable)),
        "tools/python/__main__.py": program,
    }


def is_own_folder(entry: str) -> bool:
    return entry not in FIRST_PATH or entry in os.environ.get("PYTHONPATH", "").split(":")


def stand_in_files() -> dict[str, str]:
    """A copy, so that the tools stay as they are when crew changes."""
    files = {}
    for name, module in list(sys.modules.items()):
        package, _, stem = name.partition(".")
        if package == __package__ and not stem.startswith(("export", "main", "entry")):
            loader: Any = module.__loader__
            files[f"tools/python/{package}/{stem or '__init__'}.py"] = loader.get_source(name)
    return files


def load_alone(folder: Path, name: str) -> subprocess.CompletedProcess[str]:
    command = ["sh", str(folder / "tools/python_tool"), name, "--survey"]
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=LOAD_SECONDS)
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", f"it took over {LOAD_SECONDS} s")


def check_tools(folder: Path, tools: dict[str, BaseTool]) -> None:
    """Loads each as a call would, and compares what it finds with what the whole script made."""
    for name, tool in tools.items():
        done = load_alone(folder, name)
        if done.returncode:
            why = report.without_secrets(done.stderr.strip()[-2000:])
            raise CrewError(
                f"{tool._place}: the tool {tool.name} cannot be exported, so run this project "
                f"with --python. Loaded alone: {why}"
            )
        for module, alone in json.loads(done.stdout).items():
            compare(name, sys.modules.get("__main__" if module == script_name() else module), alone)


def compare(tool: str, module: Any, alone: dict[str, int]) -> None:
    whole = digests(getattr(module, "__dict__", {}))
    for name, digest in alone.items():
        if not name.startswith("__") and whole.get(name, digest) != digest:
            where = shown(module.__file__)
            report.need(f"the value of {name} in {where}: the tool {tool} alone finds another")
