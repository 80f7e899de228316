"""A crew as JSON, with CrewAI's keys. crew itself knows which of them it can obey."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, Any

from .channel import Message
from .errors import CrewError, Lacking
from .files import describe_files
from .llm import describe_llm, makes_own_requests, output_class
from .memory import describe_memory
from .run import refuse, run
from .schemas import schema_of
from .settings import Settings, as_data, refuse_overriding
from .sources import describe_preparation
from .stock_tools import StockTool, describe_server
from .tools import LONGEST_NAME, BaseTool, as_tool, describe_own_tool, in_ascii

if TYPE_CHECKING:
    from .crews import Agent, Crew, Task

# Settings that are served here, or are described in a form of their own.
OURS = set(
    "agent agents tasks context tools llm manager_llm manager_agent mcps output output_json "
    "output_pydantic response_model guardrails callback condition step_callback task_callback "
    "before_kickoff_callbacks after_kickoff_callbacks input_files usage_metrics".split()
)


def agents_of(crew: Crew) -> list[Agent]:
    agents = [*crew.agents, *(task.agent for task in crew.tasks)]
    return [agent for agent in dict.fromkeys(agents) if agent]


def name_for_role(role: str) -> str:
    """Checkpoints are found by it: it must never change."""
    plain = re.sub("['\"]", "", in_ascii(role))
    words = re.findall(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+", plain)
    return "_".join(words).lower()[:LONGEST_NAME] or "tool"


def unique_names(wishes: list[str]) -> list[str]:
    """Each wish, with a number if it is taken."""
    names: dict[str, None] = {}
    for place, wish in enumerate(wishes, 1):
        names[f"{wish}_{place}" if wish in names else wish] = None
    return list(names)


def guardrails_of(task: Task) -> list[Any]:
    rules = task.guardrails or task.guardrail or []
    return list(rules) if isinstance(rules, (list, tuple)) else [rules]


def output_model_of(task: Task) -> Any:
    """A class, a schema or None."""
    own = task.output_pydantic or task.output_json or task.response_model
    return own or output_class(task.agent.llm if task.agent else None)


def plain_settings(thing: Settings) -> Message:
    settings: Message = as_data({k: v for k, v in thing.chosen().items() if k not in OURS})
    return settings | describe_memory(thing) | {"$place": thing._place}


def output_path(task: Task) -> str:
    path = os.fspath(task.output_file)
    if "{" not in task.templates().get("output_file", ""):
        path = path.lstrip("/")  # As in CrewAI.
    return run.path_for_crew(path)


def without_places(value: Any) -> Any:
    """What is left when a line has moved, or a key has changed."""
    if isinstance(value, list):
        return [without_places(item) for item in value]
    if isinstance(value, dict):
        passing = ("$place", "$variables", "api_key", "verbose")
        return {k: without_places(v) for k, v in value.items() if k not in passing}
    return value


class Description:
    """`json` is for crew. The rest finds what crew's calls refer to."""

    def __init__(self, crew: Crew) -> None:
        self.tools: list[BaseTool] = []
        self.models: list[Any] = []  # Those that make their own requests.
        self.input_files = crew._input_files
        self.tasks: list[Task] = list(crew.tasks)
        members = agents_of(crew)
        roles = unique_names(["manager", *(name_for_role(agent.role or "") for agent in members)])
        self.agent_names = dict(zip(members, roles[1:]))
        titles = [task.name or f"task_{number}" for number, task in enumerate(self.tasks, 1)]
        self.task_names = unique_names(titles)
        self.earlier: dict[Task, str] = {}  # The tasks described so far, with their names.
        self.side_by_side: list[str] = []  # The async ones at their end.
        self.json = self.describe_crew(crew)

    def describe_tool(self, thing: Any) -> Any:
        if isinstance(thing, (str, dict)):  # As a JSONC project names it.
            return thing
        tool = as_tool(thing)
        if tool not in self.tools:  # Those who share a tool share its count of uses.
            self.tools.append(tool)
        if isinstance(tool, StockTool) and tool.is_unchanged():
            tool._has_twin = True
            return tool.describe() | (
                {"$id": self.tools.index(tool)} if tool.max_usage_count else {}
            )
        return describe_own_tool(tool, self.tools.index(tool))

    def describe_tools(self, tools: list[Any]) -> list[Message]:
        """Two tools of one name would hide each other."""
        described = [self.describe_tool(tool) for tool in dict(zip(map(id, tools), tools)).values()]
        own = [tool for tool in described if isinstance(tool, dict) and "python" in tool]
        for tool, name in zip(own, unique_names([tool["name"] for tool in own])):
            tool["name"] = name
        return described

    def describe_model(self, llm: Any) -> Message | None:
        if not makes_own_requests(llm):
            return describe_llm(llm)
        self.models.append(llm)
        name = getattr(llm, "model", None) or type(llm).__name__
        return {"$code": len(self.models) - 1, "model": str(name)}

    def describe_agent(self, agent: Agent) -> Message:
        from .crews import Agent

        refuse_overriding(agent, Agent, "execute_task create_agent_executor")
        described = plain_settings(agent) | {"tools": self.describe_tools(agent.tools or [])}
        described |= describe_preparation(agent)
        if agent.llm:
            described["llm"] = self.describe_model(agent.llm)
        if agent.mcps:
            described["mcps"] = [describe_server(server) for server in agent.mcps]
        return described | {"$variables": run.changed_variables() | agent._variables or None}

    def describe_task(self, task: Task, name: str) -> Message:
        from .crews import Task

        refuse_overriding(task, Task, "_execute_core prompt execute execute_sync")
        described: Message = {"expected_output": ""} | plain_settings(task) | {"name": name}
        described.pop("guardrail", None)
        described["guardrails"] = as_data(guardrails_of(task))
        described["tools"] = self.describe_tools(task.tools or [])
        if task.agent:
            described["agent"] = self.agent_names[task.agent]
        if self.input_files or task.input_files:
            described["input_files"] = describe_files(self.input_files, task.input_files)
        if task.output_file:
            described["output_file"] = output_path(task)
        if output_model_of(task):
            described["output_json"] = schema_of(output_model_of(task))
        if task.context is not Task.DEFAULTS["context"]:
            described["context"] = self.describe_context(task)
        if set(described.get("context", ())).intersection(self.side_by_side):
            described.pop("async_execution", None)  # It waits for them, as in older CrewAI.
        self.side_by_side = [*self.side_by_side, name] if described.get("async_execution") else []
        self.earlier[task] = name
        return described

    def describe_context(self, task: Task) -> list[str]:
        """The tasks of other crews are left out: kickoff.py adds what they gave."""
        from .crews import Task

        sources = task.context or []
        if not isinstance(sources, (list, tuple)) or not all(isinstance(s, Task) for s in sources):
            refuse(Lacking("a context that is not a list of tasks", task._place))
        for source in sources:
            if source not in self.earlier and source in self.tasks:
                raise CrewError(f"{task._place}: this task's context names a later task")
        return [self.earlier[source] for source in sources if source in self.earlier]

    def describe_crew(self, crew: Crew) -> Message:
        described = plain_settings(crew) | {"$variables": run.changed_variables() or None}
        described |= describe_preparation(crew)
        if crew.output_log_file and run.has_moved():
            log = crew.output_log_file
            described["output_log_file"] = run.path_for_crew("logs.txt" if log is True else log)
        if crew.manager_agent:
            described["manager_agent"] = self.describe_agent(crew.manager_agent)
        elif crew.manager_llm:
            described["manager_llm"] = self.describe_model(crew.manager_llm)
        described["agents"] = {
            name: self.describe_agent(agent) for agent, name in self.agent_names.items()
        }
        described["tasks"] = {
            name: self.describe_task(task, name) for task, name in zip(self.tasks, self.task_names)
        }
        return described
