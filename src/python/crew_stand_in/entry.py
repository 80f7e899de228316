"""Finding what a project starts from, and starting it as `crewai run` or `python` would."""

from __future__ import annotations

import importlib
import re
import sys
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from .crew_base import members
from .crews import Crew
from .errors import CrewError, shown
from .inputs import DATES, overrides, require
from .kickoff import input_names, todays_inputs
from .run import run
from .schemas import parameters_of
from .threads import finish

MAIN_FILES = ("main.py", "src/*/main.py", "src/main.py", "*/main.py")
USUAL_FUNCTIONS = ("run", "kickoff", "main")


def read_tables(path: Path) -> dict[str, dict[str, str]]:
    """Of a TOML file, only `name = "text"`, by table. Python 3.9 has no reader of its own."""
    tables: dict[str, dict[str, str]] = {}
    table: dict[str, str] = {}
    text = path.read_text("utf-8-sig", "replace") if path.is_file() else ""
    for line in text.splitlines():
        if heading := re.match(r"\s*\[+\s*([\w.-]+)\s*\]", line):
            table = tables.setdefault(heading[1], {})
        elif pair := re.match(r"""\s*["']?([\w.-]+)["']?\s*=\s*["']([^"']*)["']""", line):
            table[pair[1]] = pair[2]
    return tables


def project_name(tables: dict[str, dict[str, str]]) -> str:
    return tables.get("project", tables.get("tool.poetry", {})).get("name", "")


def declared_script(tables: dict[str, dict[str, str]]) -> str:
    """MODULE:FUNCTION, or nothing. Older projects named their script after themselves."""
    scripts = tables.get("tool.poetry.scripts", {}) | tables.get("project.scripts", {})
    project = project_name(tables)
    names = ["run_crew", "kickoff", project, project.replace("-", "_")]
    if tables.get("tool.crewai", {}).get("type") == "flow":
        names.insert(0, "kickoff")
    return next((scripts[name] for name in names if name in scripts), "")


def own_files(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if path.is_file())


def files_with(folder: Path, words: str) -> list[Path]:
    patterns = ("*.py", "*/*.py", "src/*/*.py", "src/*/crews/*/*.py")
    paths = [path for pattern in patterns for path in own_files(folder, pattern)]
    return [path for path in paths if words.encode() in path.read_bytes()]


def find_script(folder: Path) -> Path:
    searches = [own_files(folder, pattern) for pattern in MAIN_FILES]
    found = next(filter(None, searches), None)
    found = found or files_with(folder, "@CrewBase") or files_with(folder, ".kickoff")
    found = found or own_files(folder, "crew.py") or own_files(folder, "src/*/crew.py")
    if len(found) == 1:
        return found[0]
    if found:
        names = ", ".join(shown(str(path)) for path in found)
        raise CrewError(f"cannot tell which script starts this project: name one of {names}")
    raise CrewError(f"no crew in {shown(str(folder))}: expected main.py or a @CrewBase class")


def add_to_path(*folders: Path) -> None:
    sys.path[:0] = [str(folder) for folder in folders if str(folder) not in sys.path]


def is_projects_package(folder: Path) -> bool:
    """Installing the project makes it a package, even without an __init__.py."""
    name = project_name(read_tables(folder.parent / "pyproject.toml"))
    return bool(name) and folder.name == name.replace("-", "_")


def load_script(path: Path, as_main: bool) -> ModuleType:
    """Its imports work whether it was written to be run by its path or as part of a package."""
    root = path.parent
    while (root / "__init__.py").exists() or root.parent.name == "src":
        root = root.parent
    add_to_path(root, *([root.parent] if root.name == "src" else []))
    if top := next(filter(is_projects_package, (root, *root.parents)), None):
        root = top.parent
        sys.path.append(str(root))
    package = ".".join(path.parent.relative_to(root).parts)
    sys.argv = [str(path), *run.arguments]
    if package:  # Last, since a package's files often share their names with libraries.
        sys.path.append(str(path.parent))
    if not as_main and path.stem.isidentifier():
        return importlib.import_module(f"{package}.{path.stem}".lstrip("."))

    module = ModuleType("__main__" if as_main else path.stem)
    module.__file__, module.__package__ = str(path), package
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    return module


def is_flow(thing: Any) -> bool:
    flow = sys.modules.get(f"{__package__}.flow")
    kind = thing if isinstance(thing, type) else type(thing)
    return flow is not None and issubclass(kind, flow.Flow) and kind is not flow.Flow


def is_crew_class(thing: Any) -> bool:
    return isinstance(thing, type) and "is_crew_class" in vars(thing)


def crew_method(instance: Any) -> Any:
    methods = list(members(instance, "crew").values())
    return methods[0] if len(methods) == 1 else instance.crew


def fill_missing(names: list[str], given: dict[str, Any], where: str) -> dict[str, Any]:
    """A run has nothing to fill them with. An export puts another function here."""
    require(names, given, where)
    return given


def arguments_for(thing: Any) -> dict[str, Any]:
    """A function's parameters are inputs: the operator must give those without a default."""
    code = thing.__code__ if isinstance(thing, FunctionType) else None
    if not code or not code.co_argcount + code.co_kwonlyargcount:
        return {}
    parameters = parameters_of(thing)
    needed = [name for name, (_, default) in parameters.items() if default is ...]
    given = overrides.take(needed, {}) | overrides.take_named(parameters)
    return fill_missing(needed, given, f"{shown(code.co_filename)}:{code.co_firstlineno}")


def start(thing: Any, returns_status: bool = False) -> None:
    """A function, a crew, a flow, or the class of either."""
    if callable(thing):
        thing = finish(thing(**arguments_for(thing)))
    if returns_status and type(thing) is int and thing:
        sys.exit(thing)
    if run.has_begun():
        return
    if is_crew_class(type(thing)):
        thing = crew_method(thing)()
    if isinstance(thing, Crew):  # No code gives it inputs, so the operator must.
        names = input_names(thing)
        if not thing.before_kickoff_callbacks:
            require([name for name in names if name not in DATES], overrides.take(names, {}))
        thing.kickoff(todays_inputs())
    elif is_flow(thing):
        thing.kickoff()


def starts_itself(module: ModuleType, choices: list[str]) -> bool:
    """Such a script has chosen to do nothing, perhaps because a person said no."""
    import ast

    from .excerpts import DEFINITIONS, FUNCTIONS, name_called, syntax_of

    body = syntax_of(str(module.__file__)).body
    functions = {part.name: part for part in body if isinstance(part, FUNCTIONS)}
    reached = [part for part in body if not isinstance(part, DEFINITIONS)]
    for part in reached:  # It grows by the functions that are called.
        for call in (node for node in ast.walk(part) if isinstance(node, ast.Call)):
            name = ast.unparse(call.func)
            if "kickoff" in name_called(call) or (name in functions and name in choices):
                return True
            if name in functions:
                reached.append(functions.pop(name))
    return False


def start_what_it_defines(module: ModuleType) -> None:
    """For a script that has kicked nothing off by itself."""
    names = vars(module)
    own = {k: v for k, v in names.items() if getattr(v, "__module__", "") == module.__name__}
    choices = (
        [name for name in USUAL_FUNCTIONS if callable(own.get(name))][:1]
        or [name for name, thing in own.items() if is_flow(thing) and isinstance(thing, type)]
        or [name for name, thing in names.items() if isinstance(thing, Crew)]
        or [name for name, thing in names.items() if is_crew_class(thing)]
    )
    if not choices or (module.__name__ == "__main__" and starts_itself(module, choices)):
        return
    if len(choices) > 1:
        script = shown(str(module.__file__))
        raise CrewError(f"name the crew to run, as {script}:NAME; it has {', '.join(choices)}")
    start(names[choices[0]])


def start_in(module: ModuleType, name: str, returns_status: bool = False) -> None:
    if name and not hasattr(module, name):
        raise CrewError(f"{shown(str(module.__file__))} has no {name}")
    if name and (callable(getattr(module, name)) or not run.has_begun()):
        start(getattr(module, name), returns_status)
    elif not run.has_begun():
        start_what_it_defines(module)


def start_declared(folder: Path, script: str) -> bool:
    """False if the script is not there, as after a package was renamed by hand."""
    module, _, name = script.partition(":")
    places = [root / f"{module.replace('.', '/')}.py" for root in (folder / "src", folder)]
    path = next((path for path in places if path.is_file()), None)
    if path:
        start_in(load_script(path, as_main=False), name, returns_status=True)
    return path is not None


def start_module(name: str) -> None:
    import importlib.util
    import runpy

    add_to_path(Path.cwd())
    if not importlib.util.find_spec(name):
        raise ModuleNotFoundError(name=name)
    sys.argv = [name, *run.arguments]
    runpy.run_module(name, run_name="__main__", alter_sys=True)


def start_project(source: str, name: str, module: str) -> None:
    """`source` is a folder or a script."""
    path, folder = Path(source).resolve(), Path(run.folder).resolve()
    add_to_path(*([folder / "src"] if (folder / "src").is_dir() else []), folder)
    if module:
        return start_module(module)
    if path.is_dir():
        tables = read_tables(path / "pyproject.toml")
        definition = tables.get("tool.crewai", {}).get("definition", "")
        files = [path / file for file in (definition, "crew.jsonc", "crew.json")]
        if crew_file := next((file for file in files if file.is_file()), None):
            from .json_project import kick_off_files

            if run.arguments:
                raise CrewError(f"{crew_file.name} takes no arguments: use -i NAME=VALUE", "usage")
            return kick_off_files(crew_file)
        if not name and start_declared(path, declared_script(tables)):
            return None
        path = find_script(path)
    return start_in(load_script(path, as_main=not name), name)
