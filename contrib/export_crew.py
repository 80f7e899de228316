#!/usr/bin/env python3
"""Writes a CrewAI crew out as a project that `crew` runs.

Run it once, with the Python that runs the crew today:

    python export_crew.py SOURCE FOLDER

SOURCE is a project's folder, a file or a module, with :NAME to choose a Crew, a CrewBase class or
a function that builds one. The code is imported but the crew is never kicked off: a call of
kickoff() ends the import, and its inputs become the project's defaults. No key is written.
"""

import argparse
import contextlib
import importlib
import importlib.util
import inspect
import json
import os
import re
import runpy
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlsplit

Settings = dict[str, Any]

BUILT_IN = {
    "DirectoryReadTool",
    "FileReadTool",
    "FileWriterTool",
    "ScrapeWebsiteTool",
    "SerperDevTool",
}
AGENT_KEYS = (
    "max_iter max_rpm max_execution_time allow_delegation use_system_prompt inject_date date_format"
)
TASK_KEYS = (
    "async_execution human_input markdown output_file create_directory guardrail_max_retries"
)
LLM_KEYS = (
    "temperature top_p seed stop frequency_penalty presence_penalty max_tokens "
    "max_completion_tokens reasoning_effort api_version response_format"
)
# What `crew` does not do. These are written too, so that each run warns of them or refuses.
AGENT_GAPS = (
    "memory knowledge_sources planning_config skills step_callback multimodal system_template "
    "prompt_template response_template apps a2a"
)
TASK_GAPS = "callback condition input_files"
CREW_GAPS = (
    "memory knowledge_sources planning skills step_callback task_callback "
    "before_kickoff_callbacks after_kickoff_callbacks"
)
SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
MADE_BY_DEFAULT: list[Any] = []  # The models of agents that named none.


class ExportError(Exception):
    """Something that the user can mend."""


class Kickoff(BaseException):
    """Ends the user's code where it would start the crew. `except Exception` lets it pass."""


# ---- Loading the crew ----


def disarm() -> Any:
    """Imports CrewAI, silent and unable to start a crew, and gives its Crew class."""
    os.environ.setdefault("CREWAI_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("CREWAI_TRACING_ENABLED", "false")
    try:
        crew_class = importlib.import_module("crewai").Crew
    except ImportError as error:
        raise ExportError(f"{error}: use the Python that runs your crew") from error

    def kickoff(crew: Any, inputs: Any = None, *_: Any, **__: Any) -> NoReturn:
        raise Kickoff(crew, inputs if isinstance(inputs, dict) else {})

    for name in dir(crew_class):
        if re.match("a?kickoff", name):
            setattr(crew_class, name, kickoff)

    models: Any = importlib.import_module("crewai.utilities.llm_utils")
    make_default = models._llm_via_environment_or_fallback

    def remember_default() -> Any:
        MADE_BY_DEFAULT.append(make_default())
        return MADE_BY_DEFAULT[-1]

    models._llm_via_environment_or_fallback = remember_default
    return crew_class


def module_of(place: str) -> str:
    """The name to import a file or a project's folder by, with sys.path made ready for it."""
    path = Path(place).resolve()
    sys.path[:0] = [str(Path.cwd()), str(Path.cwd() / "src")]
    if path.is_dir():
        found = [*path.glob("crew.py"), *path.glob("src/*/crew.py")]
        if len(found) != 1:
            raise ExportError(f"expected one crew.py in {place} or its src/*: name the file")
        path = found[0]
    if not path.is_file():
        if not re.fullmatch(r"\w[\w.]*", place) or not importlib.util.find_spec(
            place.split(".")[0]
        ):
            raise ExportError(f"there is no folder, file or module {place}")
        return place
    root = path.parent
    while (root / "__init__.py").exists() or root.parent.name == "src":
        root = root.parent
    sys.path[:0] = [str(root)]
    sys.path.append(str(path.parent))
    return ".".join(path.relative_to(root).with_suffix("").parts)


def crews_in(names: Settings, crew_class: Any) -> list[str]:
    built = [name for name, value in names.items() if isinstance(value, crew_class)]
    return built or [
        name
        for name, value in names.items()
        if isinstance(value, type) and getattr(value, "is_crew_class", False)
    ]


def build(module: str, name: str, crew_class: Any) -> Any:
    names = vars(importlib.import_module(module))
    if not name and not crews_in(names, crew_class):
        names = runpy.run_module(module, run_name="__main__")
    choices = [name] if name else crews_in(names, crew_class)
    if len(choices) != 1 or choices[0] not in names:
        found = ", ".join(crews_in(names, crew_class)) or "none"
        raise ExportError(f"choose a crew of {module} with :NAME (found: {found})")
    thing = names[choices[0]]
    if callable(thing):
        thing = thing()
    if getattr(thing, "is_crew_class", False):
        thing = thing.crew()
    if not isinstance(thing, crew_class):
        raise ExportError(f"{choices[0]} gives no Crew")
    return thing


def load(source: str) -> tuple[Any, Settings]:
    """The crew, and the inputs that its own code would have started it with."""
    place, name = re.findall(r"^(.*?)(?::(\w+))?$", source)[0]
    sys.argv = [place]
    crew_class = disarm()
    try:
        return build(module_of(place), name, crew_class), {}
    except Kickoff as stopped:
        return stopped.args[0], stopped.args[1]


def agents_of(crew: Any) -> list[Any]:
    agents = [*crew.agents, *(task.agent for task in crew.tasks if task.agent)]
    return list({id(agent): agent for agent in agents}.values())


def slug(text: str) -> str:
    """As CrewAI spells a tool's name for the model."""
    spell = importlib.import_module("crewai.utilities.string_utils").sanitize_tool_name
    return str(spell(text))


def unique_names(things: list[Any], wishes: list[str]) -> dict[int, str]:
    """A name for each thing, by its id: the wish, with a number if that is taken."""
    names: dict[int, str] = {}
    for thing, wish in zip(things, wishes, strict=True):
        name, number = wish, 1
        while id(thing) not in names and name in names.values():
            number += 1
            name = f"{wish}_{number}"
        names.setdefault(id(thing), name)
    return names


def python_tools(crew: Any) -> dict[str, Any]:
    """The tools that have no built-in twin, by the names of their files."""
    owners = [*agents_of(crew), *crew.tasks]
    tools = [tool for owner in owners for tool in owner.tools or [] if not is_built_in(tool)]
    names = unique_names(tools, [slug(tool.name) or "tool" for tool in tools])
    return {names[id(tool)]: tool for tool in tools}


def is_built_in(tool: Any) -> bool:
    """A tool that was given settings, such as a fixed file, does more than its twin."""
    kind = type(tool)
    if kind.__name__ not in BUILT_IN or not kind.__module__.startswith("crewai_tools"):
        return False
    fields = set(kind.model_fields) - {"args_schema"}
    plain = kind()
    return all(getattr(tool, field) == getattr(plain, field) for field in fields)


# ---- Writing the project ----


def changed(thing: Any, keys: str) -> Settings:
    """Those of the settings that are not at their defaults."""
    fields = getattr(type(thing), "model_fields", {})
    values = {key: getattr(thing, key, None) for key in keys.split()}
    return {
        key: value
        for key, value in values.items()
        if value not in (None, []) and value != getattr(fields.get(key), "default", None)
    }


def users_own(value: Any) -> Any:
    """Of a list, the first item that is not a hook which CrewBase adds to every crew."""
    if not isinstance(value, list):
        return value
    for item in value:
        hook = (
            inspect.getclosurevars(item).nonlocals.get("hook", item)
            if inspect.isfunction(item)
            else item
        )
        if not getattr(hook, "__module__", "").startswith("crewai.project.crew_base"):
            return hook
    return None


def python_reference(value: Any) -> Settings:
    named = value if hasattr(value, "__qualname__") else type(value)
    return {"python": f"{named.__module__}.{named.__qualname__}"}


class Export:
    """The files of a project, and what its owner should know of them."""

    def __init__(self, crew: Any) -> None:
        self.crew = crew
        self.notes: list[str] = []
        self.secrets = {value for name, value in os.environ.items() if SECRET_NAME.search(name)}
        self.tools = python_tools(crew)
        self.tool_names = {id(tool): name for name, tool in self.tools.items()}
        self.agents = agents_of(crew) + ([crew.manager_agent] if crew.manager_agent else [])
        roles = [slug(agent.role) or "agent" for agent in self.agents]
        self.agent_names = unique_names(self.agents, roles)
        titles = [task.name or f"task_{i}" for i, task in enumerate(crew.tasks, 1)]
        self.task_names = unique_names(crew.tasks, titles)

    def gaps(self, thing: Any, keys: str, owner: str) -> Settings:
        found = {key: value for key in keys.split() if (value := users_own(vars(thing).get(key)))}
        self.notes += [f"{owner}: crew does not support {key}" for key in found]
        return {
            key: value if isinstance(value, bool | str) else python_reference(value)
            for key, value in found.items()
        }

    def address(self, url: str, owner: str) -> str:
        parts = urlsplit(url)
        if parts.query or parts.username:
            self.notes.append(f"{owner}: the query and credentials of its URL are left out")
        return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()

    def llm(self, llm: Any, owner: str) -> Settings | str:
        if isinstance(llm, str):
            return llm
        self.secrets.add(str(getattr(llm, "api_key", "")))
        prefix = "" if getattr(llm, "is_litellm", False) else f"{llm.provider}/"
        settings = {"model": prefix + llm.model, **changed(llm, LLM_KEYS)}
        if not isinstance(settings.get("response_format", {}), dict):
            del settings["response_format"]
            self.notes.append(f"{owner}: response_format is left out: give the task output_json")
        if getattr(llm, "api", None) == "responses":
            settings["api"] = "responses"
        url = next(iter(changed(llm, "base_url api_base endpoint").values()), "")
        if url and url.rstrip("/").removesuffix("/v1") not in usual_addresses():
            settings["base_url"] = self.address(url, owner)
            self.notes.append(f"{owner}: has its own base_url, so its key must be in .env")
        if getattr(llm, "default_headers", None) and llm.provider != "openrouter":
            self.notes.append(f"{owner}: default_headers are left out, as they may hold keys")
        if not type(llm).__module__.startswith("crewai."):
            self.notes.append(f"{owner}: its model is the class {type(llm).__name__}: check llm")
        return settings if len(settings) > 1 else str(settings["model"])

    def mcp(self, server: Any, owner: str) -> Settings | str:
        if isinstance(server, str):
            return self.address(server, owner)
        settings = changed(server, "command args url streamable")
        if "url" in settings:
            settings["url"] = self.address(settings["url"], owner)
        for key, values in changed(server, "env headers").items():
            self.secrets.update(v for name, v in values.items() if SECRET_NAME.search(name))
            if values:
                self.notes.append(f"{owner}: add its MCP server's {key}: {', '.join(values)}")
        lists = changed(server.tool_filter, "allowed_tool_names blocked_tool_names")
        if lists:
            settings["tool_filter"] = {"type": "static"} | {
                k: sorted(v) for k, v in lists.items() if v
            }
        elif server.tool_filter:
            self.notes.append(f"{owner}: its MCP server's Python tool_filter is left out")
        return settings

    def tool_list(self, tools: list[Any]) -> list[str]:
        names = self.tool_names
        return [f"custom:{names[id(t)]}" if id(t) in names else type(t).__name__ for t in tools]

    def tool(self, name: str) -> Settings:
        tool = self.tools[name]
        self.notes.append(f"tools/{name}.json still needs Python, until you replace its command")
        for key in changed(tool, "result_as_answer max_usage_count"):
            self.notes.append(f"tools/{name}.json: crew does not support {key}")
        return {
            "name": slug(tool.name) or name,
            "description": tool.description.rpartition("Tool Description: ")[2],
            "parameters": tool.args_schema.model_json_schema(),
            "command": ["./python_tool", name],
        }

    def agent(self, agent: Any) -> Settings:
        owner = f"agent {self.agent_names[id(agent)]}"
        settings = {"role": agent.role, "goal": agent.goal, "backstory": agent.backstory}
        if not any(agent.llm is default for default in MADE_BY_DEFAULT):
            settings["llm"] = self.llm(agent.llm, owner)
        if agent.tools:
            settings["tools"] = self.tool_list(agent.tools)
        if agent.mcps:
            settings["mcps"] = [self.mcp(server, owner) for server in agent.mcps]
        return settings | changed(agent, AGENT_KEYS) | self.gaps(agent, AGENT_GAPS, owner)

    def context(self, task: Any, owner: str) -> list[str]:
        names = [self.task_names.get(id(earlier)) for earlier in task.context or []]
        if None in names:
            self.notes.append(f"{owner}: context from a task outside the crew is left out")
        return [name for name in names if name]

    def task(self, task: Any) -> Settings:
        settings: Settings = {"name": self.task_names[id(task)]}
        owner = f"task {settings['name']}"
        settings |= {"description": task.description, "expected_output": task.expected_output}
        if task.agent:
            settings["agent"] = self.agent_names[id(task.agent)]
        if task.context is None or isinstance(task.context, list):
            settings["context"] = self.context(task, owner)
        tools = self.tool_list(task.tools or [])
        if tools and tools != self.tool_list(getattr(task.agent, "tools", None) or []):
            settings["tools"] = tools
        if model := task.output_pydantic or task.output_json or task.response_model:
            settings["output_json"] = (
                model if isinstance(model, dict) else model.model_json_schema()
            )
        rules = task.guardrails or task.guardrail or []
        rules = list(rules) if isinstance(rules, list | tuple) else [rules]
        if rules:
            settings["guardrails"] = [
                r if isinstance(r, str) else python_reference(r) for r in rules
            ]
        if not all(isinstance(rule, str) for rule in rules):
            self.notes.append(f"{owner}: put its Python guardrail into words, or crew refuses it")
        return settings | changed(task, TASK_KEYS) | self.gaps(task, TASK_GAPS, owner)

    def crew_file(self, inputs: Settings) -> Settings:
        crew, names = self.crew, self.agent_names
        settings = {
            "name": crew.name or "crew",
            "process": crew.process.value,
            "agents": [names[id(agent)] for agent in agents_of(crew)],
        }
        if crew.manager_agent:
            settings["manager_agent"] = names[id(crew.manager_agent)]
        elif crew.manager_llm:
            settings["manager_llm"] = self.llm(crew.manager_llm, "manager")
        settings |= changed(crew, "max_rpm") | self.gaps(crew, CREW_GAPS, "crew")
        settings["tasks"] = [self.task(task) for task in crew.tasks]
        # The dates are filled in by each run.
        lasting = [name for name in inputs if name not in ("current_year", "current_date")]
        self.secrets.update(
            str(inputs[name])
            for name in lasting
            if re.search("(?i)api_?key|token$|secret|password", name)
        )
        return settings | ({"inputs": {name: inputs[name] for name in lasting}} if lasting else {})

    def without_secrets(self, name: str, text: str) -> str:
        for secret in self.secrets:
            written = json.dumps(secret, ensure_ascii=False)[1:-1]
            if len(secret) >= 8 and written in text:
                text = text.replace(written, "[key]")
                self.notes.append(f"{name}: a key was replaced by [key]")
        return text

    def files(self, inputs: Settings) -> dict[str, str]:
        values = {"crew.jsonc": self.crew_file(inputs)}
        values |= {f"agents/{self.agent_names[id(a)]}.jsonc": self.agent(a) for a in self.agents}
        values |= {f"tools/{name}.json": self.tool(name) for name in self.tools}
        return {
            name: self.without_secrets(
                name, json.dumps(value, indent=2, ensure_ascii=False, default=str) + "\n"
            )
            for name, value in values.items()
        }


def usual_addresses() -> set[str]:
    """URLs that `crew` finds by itself: those in the environment, and the providers' own."""
    known = importlib.import_module("crewai.llms.providers.openai_compatible.completion")
    urls = [*os.environ.values(), *(p.base_url for p in known.OPENAI_COMPATIBLE_PROVIDERS.values())]
    return {url.rstrip("/").removesuffix("/v1") for url in urls}


def export(source: str, folder: Path) -> list[str]:
    """Writes the project, and gives the notes."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ExportError(f"{folder} is there already: name a new or empty folder")
    home = Path.cwd()
    crew, inputs = load(source)
    project = Export(crew)
    files = project.files(inputs)
    if project.tools:
        python, words = shlex.quote(sys.executable), shlex.join([source, str(home)])
        files["tools/export_crew.py"] = Path(__file__).read_text(encoding="utf-8")
        files["tools/python_tool"] = (
            "#!/bin/sh\n# Calls the named tool of the original crew, in its own Python.\n"
            f'exec {python} "${{0%/*}}/export_crew.py" --call "$1" -- {words}\n'
        )
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    if project.tools:
        (folder / "tools/python_tool").chmod(0o755)
    return project.notes


# ---- Being a command tool ----


@contextlib.contextmanager
def as_at_export(home: Path) -> Iterator[None]:
    """Building a crew may need its folder and some key, and `crew` keeps its keys from tools."""
    here = Path.cwd()
    absent = {"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"} - set(os.environ)
    os.chdir(home)
    with contextlib.suppress(ImportError):
        importlib.import_module("dotenv").load_dotenv(home / ".env")
    for name in absent:
        os.environ.setdefault(name, "none")
    yield
    os.chdir(here)


def call(source: str, home: Path, name: str) -> str:
    arguments = json.load(sys.stdin)
    with as_at_export(home):
        tools = python_tools(load(source)[0])
    if name not in tools:
        raise ExportError(f"{source} no longer has the tool {name}")
    return str(tools[name].format_output_for_agent(tools[name].run(**arguments)))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("source", metavar="SOURCE", help="FOLDER, FILE[:NAME] or MODULE[:NAME]")
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="where the project goes")
    parser.add_argument("--call", help=argparse.SUPPRESS)
    options = parser.parse_args()
    try:
        with contextlib.redirect_stdout(sys.stderr):  # What the user's code prints is no result.
            if options.call:
                lines = [call(options.source, options.folder, options.call)]
            else:
                notes = export(options.source, options.folder.resolve())
                lines = [f"Wrote {options.folder}. Next: crew check {options.folder}", *notes]
    except ExportError as error:
        sys.exit(f"export_crew: {error}")
    print("\n".join(lines))


if __name__ == "__main__":
    main()
