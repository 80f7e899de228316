"""A crew as the files of a JSONC project."""

from __future__ import annotations

import json
import re
import time
from typing import Any

from .channel import Message
from .code_tool import CodeInterpreterTool
from .e2b_tools import E2BTool
from .crews import Agent, Crew, Task
from .describe import Description, agents_of, guardrails_of, output_model_of
from .export_memory import export_memory
from .export_report import SECRET_NAME, give_up, report
from .export_routes import llm_of, note_variables, server_of
from .export_sources import Copies
from .export_tools import program_files, stand_in_files
from .export_watch import watch
from .inputs import DATES, TRIGGER, fill
from .kickoff import input_names, members_of, todays_inputs
from .llm import makes_own_requests
from .run import run
from .schemas import plain_value
from .settings import as_data
from .stock_tools import McpTool
from .tools import BaseTool, as_tool

# The keys that are written, in this order. Those that crew lacks make each run warn, or refuse it.
SHARED_KEYS = (
    " cache memory knowledge knowledge_sources knowledge_config embedder planning skills"
    " step_callback callbacks function_calling_llm tool_failure_policy"
)
AGENT_KEYS = (
    "role goal backstory llm tools mcps max_iter max_rpm max_execution_time allow_delegation "
    "use_system_prompt inject_date date_format allow_code_execution reasoning planning_config "
    "guardrail multimodal system_template prompt_template response_template knowledge_storage "
    "tools_requiring_approval apps a2a from_repository" + SHARED_KEYS
)
TASK_KEYS = (
    "name description expected_output agent context tools async_execution human_input markdown "
    "output_file create_directory output_json guardrails guardrail_max_retries max_retries "
    "callback converter_cls input_files"
)
CREW_KEYS = (
    "name process agents manager_agent manager_llm max_rpm output_log_file planning_llm "
    "task_callback before_kickoff_callbacks after_kickoff_callbacks prompt_file"
    + SHARED_KEYS
    + " tasks inputs"
)
NO_EFFECT = set(
    "$place $variables verbose max_retry_limit respect_context_window code_execution_mode "
    "max_reasoning_attempts share_crew tracing full_output chat_llm".split()
)
CALLBACKS = "callback step_callback task_callback before_kickoff_callbacks after_kickoff_callbacks"
VALIDATORS = ("field_validators", "model_validators", "validators", "root_validators")


def without_keys(value: Any, owner: str) -> Any:
    if isinstance(value, list):
        return [without_keys(item, owner) for item in value]
    if not isinstance(value, dict):
        return value
    secret = [name for name in value if SECRET_NAME.search(name) or name.endswith("headers")]
    for name in secret:
        report.hide(value[name])
        report.note(f"{owner}: {name} is left out: keys belong in the environment or in .env")
    return {k: without_keys(v, owner) for k, v in value.items() if k not in secret}


def settings_of(thing: Any, described: Message, keys: str, owner: str) -> Message:
    for name in CALLBACKS.split():
        if code := getattr(thing, name, None):
            described[name] = as_data(code)
            report.need(f"{owner}: the export does not support {name}")
    export_memory(described, owner)
    for name in ("memory", "embedder", "knowledge", "knowledge_sources", "function_calling_llm"):
        described[name] = without_keys(described.get(name), owner)
    given = {k: v for k, v in described.items() if v is not None and (v != [] or k == "context")}
    for name in sorted(set(given) - set(keys.split()) - NO_EFFECT):
        report.note(f"{owner}: {name} is left out, as crew has no use for it")
    return {name: given[name] for name in keys.split() if name in given}


class ProjectFiles(Description):
    """As a run describes the crew, but with all that refers to running code put another way."""

    def __init__(self, crew: Crew, inputs: dict[str, Any], rows: list[Any]) -> None:
        self.own_tools: dict[str, BaseTool] = {}  # By the names of their files.
        self.tool_names: dict[int, str] = {}
        self.copies = Copies()
        self.has_cache = any(owner.cache for owner in (crew, *agents_of(crew)))
        self.values: dict[str, Any] = {}  # By the files' paths.
        self.rows = [without_keys(dict(row), "rows.jsonl") for row in rows]
        self.inputs = default_inputs(crew, inputs)
        self.needed = [name for name in input_names(crew) if name not in (*self.inputs, *DATES)]
        super().__init__(crew)

    def describe_tool(self, thing: Any) -> Any:
        described = super().describe_tool(thing)
        if isinstance(described, str):
            return described
        if isinstance(thing, (CodeInterpreterTool, E2BTool)):
            give_up(f"{type(thing).__name__} runs the model's code in Python", thing._place)
        if self.has_cache and described.get("cacheable") is False:
            report.need(f"the cache_function of the tool {thing.name}: all its results are cached")
        if "python" in described:
            return self.command_tool(thing, described)
        public = {k: v for k, v in described.items() if not k.startswith("$") and k != "cacheable"}
        stock = without_keys(public, described["tool_type"])
        self.copies.take_searched(stock)
        return stock if len(stock) > 1 else stock["tool_type"]

    def command_tool(self, thing: Any, described: Message) -> Any:
        if id(thing) not in self.tool_names:
            name = described["name"]
            name += f"_{len(self.own_tools) + 1}" if name in self.own_tools else ""
            self.tool_names[id(thing)] = name
            self.own_tools[name] = as_tool(thing)
            definition = {key: described[key] for key in ("name", "description", "parameters")}
            self.values[f"tools/{name}.json"] = definition | {"command": ["./python_tool", name]}
            report.programs[f"tools/{name}.json"] = None
        entry = f"custom:{self.tool_names[id(thing)]}"
        rules = {k: described[k] for k in ("result_as_answer", "max_usage_count") if described[k]}
        return {"tool_type": entry} | rules if rules else entry

    def describe_model(self, llm: Any) -> Message | None:
        if makes_own_requests(llm):
            give_up(f"the model {type(llm).__name__} makes its own requests")
        return super().describe_model(llm)

    def describe_tools(self, tools: list[Any]) -> list[Message]:
        return super().describe_tools([tool for tool in tools if not isinstance(tool, McpTool)])

    def adapted_servers(self, agent: Agent) -> list[Message]:
        """The servers of the tools that MCPServerAdapter has given an agent, or its tasks."""
        owners = [agent, *(task for task in self.tasks if task.agent is agent)]
        tools = [tool for owner in owners for tool in owner.tools if isinstance(tool, McpTool)]
        servers = []
        for server in {id(tool.server): tool.server for tool in tools}.values():
            chosen = sorted({tool.name for tool in tools if tool.server is server})
            if len(chosen) < len(run.ask("list_tools", server=server)["tools"]):
                server = server | {"tool_filter": {"type": "static", "allowed_tool_names": chosen}}
            servers.append(server)
            report.note("MCPServerAdapter became mcps, whose tools' names start with the server's")
        return servers

    def describe_agent(self, agent: Agent) -> Message:
        name = self.agent_names.get(agent, "manager")
        owner = f"agent {name}"
        described = super().describe_agent(agent)
        described["llm"] = llm_of(described.get("llm"), described["$variables"] or {}, owner)
        servers = [*described.get("mcps", []), *self.adapted_servers(agent)]
        described["mcps"] = [server_of(server, owner) for server in servers]
        if callable(agent.guardrail):
            give_up("this agent's guardrail is a function: put it into words", agent._place)
        self.copies.take_along(described, owner)
        self.values[f"agents/{name}.jsonc"] = settings_of(agent, described, AGENT_KEYS, owner)
        return described

    def describe_task(self, task: Task, name: str) -> Message:
        owner = f"task {name}"
        described = super().describe_task(task, name)
        if task.condition:
            give_up("this task has a condition", task._place)
        if not all(isinstance(rule, str) for rule in guardrails_of(task)):
            give_up("this task has a function as a guardrail, where words would do", task._place)
        if any(isinstance(tool, McpTool) for tool in task.tools):
            if not task.agent:
                give_up("this task has MCP tools, but no agent to take them", task._place)
            report.note(f"{owner}: its MCP tools go to its agent, for all of that one's tasks")
        if isinstance(task.context, list) and len(task.context) > len(described["context"]):
            report.note(f"{owner}: context from a task outside the crew is left out")
        rules = getattr(output_model_of(task), "__pydantic_decorators__", None)
        if any(getattr(rules, kind, None) for kind in VALIDATORS):
            report.need(f"{owner}: the validators of {output_model_of(task).__name__}")
        return settings_of(task, described, TASK_KEYS, owner)

    def describe_crew(self, crew: Crew) -> Message:
        described = super().describe_crew(crew)
        described = {"name": "crew", "process": "sequential", **described}
        described["agents"] = list(self.agent_names.values())
        described["tasks"] = list(described["tasks"].values())
        described["inputs"] = self.inputs or None
        if crew.manager_agent:
            described["manager_agent"] = self.agent_names.get(crew.manager_agent, "manager")
        elif crew.manager_llm:
            variables = described["$variables"] or {}
            described["manager_llm"] = llm_of(described["manager_llm"], variables, "manager")
        self.copies.take_along(described, "crew")
        return settings_of(crew, described, CREW_KEYS, "crew")

    def note_inputs(self) -> None:
        if self.rows:
            report.note("kickoff_for_each() became rows.jsonl: run it with --each")
        elif self.needed:
            report.note(f"give each run its {', '.join(self.needed)}, with -i NAME=VALUE")
        texts = json.dumps([self.json, self.values, self.rows], default=str)
        if re.search(time.strftime(r"\b%Y\b"), texts):
            report.note("a text or an input has this year in it, which will not change")

    def texts(self) -> dict[str, str]:
        self.note_inputs()
        note_variables()
        files = {
            name: json.dumps(value, indent=2, ensure_ascii=False, default=plain_value) + "\n"
            for name, value in ({"crew.jsonc": self.json} | self.values).items()
        }
        if self.rows:
            lines = [json.dumps(row, ensure_ascii=False, default=str) for row in self.rows]
            files["rows.jsonl"] = "\n".join(lines) + "\n"
        if self.own_tools:
            files |= program_files(self.own_tools)
        for name, text in files.items():
            files[name] = report.without_secrets(text)
            if files[name] != text:
                report.note(f"{name}: a key was replaced by [key]")
        return files | (stand_in_files() if self.own_tools else {})


def default_inputs(crew: Crew, given: dict[str, Any]) -> Message:
    """An input that is made of answers to input(), or is today's date, goes into the texts."""
    today = todays_inputs()
    defaults, inlined = {}, {}
    asked = dict(watch.answers)
    for name, value in without_keys(given, "inputs").items():
        text = f"{value!s}"
        if name == TRIGGER and name not in input_names(crew):
            report.need(f"the input {TRIGGER}, of which no task is told")
        elif name in DATES:
            if not text.startswith(today[name]):
                report.note(f"{{{name}}} is no longer {text}: each run fills it in")
        elif text in watch.answers:
            report.note(f"{asked.pop(text, watch.answers[text])} became {{{name}}}")
        elif any(answer in text for answer in watch.answers):
            inlined[name] = text
        elif re.fullmatch(today["current_date"] + r"([ T][\d:.+]+)?", text):
            inlined[name] = "{current_date}"
            report.note(f"{{{name}}} was today's date, and became {{current_date}}")
        else:
            defaults[name] = value if is_json(value) else text
    for member in members_of(crew):
        for field, template in member.templates().items():
            setattr(member, field, fill(template, inlined))
    for answer, asker in asked.items():
        if answer[1:-1] in input_names(crew):
            report.note(f"{asker} became {answer}")
        else:
            report.need(f"{asker}, whose value is in none of the crew's texts")
    return defaults


def is_json(value: Any) -> bool:
    try:
        return bool(json.loads(json.dumps(value, allow_nan=False)) == value)
    except (TypeError, ValueError):
        return False
