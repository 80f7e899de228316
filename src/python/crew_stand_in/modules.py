"""Answers every import of crewai and crewai_tools.

CrewAI has moved its names about, so each that we have is found in any of its modules. The rest can
be imported too, and are errors only when used.
"""

from __future__ import annotations

import functools
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from . import code_tool, crew_base, crews, e2b_tools, files, hooks, llm, outputs, stock_tools, tools
from .errors import CrewError, Lacking, place
from .run import refuse, run
from .settings import Configuration

PACKAGES = ("crewai", "crewai_tools", "crewai_files")
VERSION = "1.15.17"  # The one whose behaviour we follow.

NAMES: dict[str, Any] = {
    "Agent": crews.Agent,
    "BaseAgent": crews.Agent,
    "Task": crews.Task,
    "ConditionalTask": crews.ConditionalTask,
    "Crew": crews.Crew,
    "Process": crews.Process,
    "LLM": llm.LLM,
    "BaseLLM": llm.LLM,
    "create_llm": llm.create_llm,
    "BaseTool": tools.BaseTool,
    "Tool": tools.Tool,
    "CrewStructuredTool": tools.Tool,
    "tool": tools.tool,
    "MCPServerAdapter": stock_tools.MCPServerAdapter,
    "MCPServerStdio": stock_tools.MCPServerStdio,
    "MCPServerHTTP": stock_tools.MCPServerHTTP,
    "MCPServerSSE": stock_tools.MCPServerSSE,
    "create_static_tool_filter": stock_tools.create_static_tool_filter,
    "TaskOutput": outputs.TaskOutput,
    "CrewOutput": outputs.CrewOutput,
    "LiteAgentOutput": outputs.LiteAgentOutput,
    "OutputFormat": outputs.OutputFormat,
    "UsageMetrics": outputs.UsageMetrics,
    "AgentAction": outputs.AgentAction,
    "AgentFinish": outputs.AgentFinish,
    "sanitize_tool_name": tools.wire_name,
    "LLMGuardrail": lambda description, llm=None: description,
    "CodeInterpreterTool": code_tool.CodeInterpreterTool,
    "E2BExecTool": e2b_tools.E2BExecTool,
    "E2BPythonTool": e2b_tools.E2BPythonTool,
} | hooks.NAMES
PROJECT_NAMES = crew_base.DECORATORS | {"crew": crew_base.crew, "CrewBase": crew_base.CrewBase}
FLOW_NAMES = "Flow start listen router and_ or_ persist SQLiteFlowPersistence".split()
CONFIGURATION_ENDINGS = (
    "Knowledge",
    "KnowledgeSource",
    "DoclingSource",
    "Memory",
    "Storage",
    "Config",
    "EnvVar",
)
# Parts of CrewAI that projects patch, to mend or silence them. None of their code runs here.
REPLACED_PARTS = {
    "crewai.mcp.": "crew has an MCP client of its own",
    "crewai.telemetry.": "crew has no telemetry",
}


def hear_of_patch(path: str) -> None:
    for part, why in REPLACED_PARTS.items():
        if path.startswith(part):
            return run.warn(f"{place()}: changing {path} has no effect, since {why}")
    refuse(Lacking(f"changing {path}"))


class Absent(type):
    """A name that we lack. It is a class, so that it can be a base or an annotation."""

    def __call__(cls, *_: Any, **__: Any) -> Any:
        refuse(Lacking(cls.path))

    def __getattr__(cls, name: str) -> Any:  # It may be a module, as in crewai.tools.BaseTool.
        return find(cls.path, name)

    def __setattr__(cls, name: str, value: Any) -> None:
        if not name.startswith("_") or not name.endswith("__"):
            hear_of_patch(cls.path)
        super().__setattr__(name, value)

    def __getitem__(cls, _: Any) -> type:
        return cls


@functools.cache
def made_up(name: str, path: str) -> type:
    if name.endswith(CONFIGURATION_ENDINGS):
        return type(name, (Configuration,), {})
    if name.endswith(("Error", "Exception")):  # For an `except` to name.
        return type(name, (CrewError,), {})
    return Absent(name, (), {"path": path})


def find(module: str, name: str) -> Any:
    if name == "__version__":
        return VERSION
    if name == "__all__":
        names = PROJECT_NAMES if module.startswith("crewai.project") else [*NAMES, *FLOW_NAMES]
        return [*names, *run.stock_tools]
    if name.startswith("_"):
        raise AttributeError(f"{module} has no attribute '{name}' under crew")
    if name in PROJECT_NAMES and (module.startswith("crewai.project") or name == "CrewBase"):
        return PROJECT_NAMES[name]
    if name in files.CLASSES:
        return files.File
    if name in NAMES:
        return NAMES[name]
    if name in FLOW_NAMES or name == "FlowState":
        from . import flow

        return flow.state_class() if name == "FlowState" else getattr(flow, name)
    for stock in run.stock_tools:
        if name.lower() == stock.lower():  # Exa has been EXA.
            return stock_tools.stock_class(stock)
    return made_up(name, f"{module}.{name}")


class Importer:
    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if name.partition(".")[0] not in PACKAGES:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = functools.partial(find, module.__name__)


def install() -> None:
    """Ahead of a real CrewAI, if there is one."""
    sys.meta_path.insert(0, Importer())
