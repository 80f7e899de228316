"""Agent, Task and Crew, as a project's code sees them."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from typing import Any, ClassVar

from .channel import Message
from .errors import CrewError, Lacking, place
from .inputs import fill
from .kickoff import kick_off
from .llm import create_llm, plain_messages
from .outputs import CrewOutput, LiteAgentOutput, TaskOutput, UsageMetrics
from .run import refuse, run
from .settings import Settings, lacking
from .threads import in_thread, pool

NOT_SPECIFIED = "all earlier tasks"  # A task's context, where None means none.


class Process(str, enum.Enum):
    sequential = "sequential"
    hierarchical = "hierarchical"


class Member(Settings):
    """An agent or a task: it may take its settings from `config`, and its texts take inputs."""

    TEXTS: ClassVar[tuple[str, ...]]
    tools: list[Any]

    def __init__(self, /, config: Mapping[str, Any] | None = None, **given: Any) -> None:
        for name, value in (config or {}).items():
            if given.get(name) is None:
                given[name] = value
        self._filled: dict[str, tuple[str, str]] = {}  # By name: the template, and what it became.
        self._variables = run.changed_variables()
        super().__init__(**given)
        self.tools = list(self.tools or [])

    def is_as_filled(self, name: str) -> bool:
        return name in self._filled and self._filled[name][1] == getattr(self, name)

    def templates(self) -> dict[str, str]:
        return {
            name: self._filled[name][0] if self.is_as_filled(name) else getattr(self, name)
            for name in self.TEXTS
            if isinstance(getattr(self, name), str)
        }

    def interpolate_inputs(self, inputs: Mapping[str, Any]) -> None:
        self._filled = {k: (text, fill(text, inputs)) for k, text in self.templates().items()}
        for name, (_, text) in self._filled.items():
            setattr(self, name, text)

    def copy(self, *_: Any) -> Any:
        return self.model_copy()


class Agent(Member):
    TEXTS = ("role", "goal", "backstory")
    DEFAULTS = {
        "tools": [],
        "max_iter": None,
        "allow_delegation": False,
        "use_system_prompt": True,
        "inject_date": False,
        "verbose": False,
    } | dict.fromkeys(
        "role goal backstory llm function_calling_llm max_rpm max_execution_time date_format cache "
        "mcps memory knowledge_sources skills planning reasoning step_callback guardrail "
        "allow_code_execution".split()
    )

    def __init__(self, /, **given: Any) -> None:
        super().__init__(**given)
        if self.llm is None or isinstance(self.llm, str):
            self.llm: Any = create_llm(self.llm)

    def execute_task(self, task: Task, context: str | None = None, tools: Any = None) -> str:
        alone = task.model_copy({"output_file": None, "callback": None, "context": None})
        return alone.execute_sync(self, context, tools).raw

    def kickoff(
        self, messages: str | list[Message], response_format: Any = None, **more: Any
    ) -> LiteAgentOutput:
        *earlier, last = plain_messages(messages)
        task = Task(
            description=last["content"],
            expected_output="Your answer.",
            agent=self,
            output_pydantic=response_format,
            guardrail=self.guardrail,
            input_files=more.get("input_files"),
        )
        context = "\n".join(f"{message['role']}: {message['content']}" for message in earlier)
        task.agent = self.model_copy({"guardrail": None})
        output = kick_off(Crew(agents=[task.agent], tasks=[task]), None, context)
        return LiteAgentOutput(
            output.raw,
            pydantic=output.pydantic,
            agent_role=self.role,
            usage_metrics=output.token_usage.model_dump(),
        )

    async def kickoff_async(self, *args: Any, **kwargs: Any) -> Any:
        return await in_thread(self.kickoff, *args, **kwargs)

    akickoff = kickoff_async


class Task(Member):
    TEXTS = ("description", "expected_output", "output_file")
    DEFAULTS = {
        "tools": [],
        "context": NOT_SPECIFIED,
        "async_execution": False,
        "human_input": False,
        "markdown": False,
        "create_directory": True,
    } | dict.fromkeys(
        "name description expected_output agent output output_file output_json output_pydantic "
        "response_model guardrail guardrails guardrail_max_retries callback condition "
        "input_files".split()
    )

    agent: Agent | None
    output: TaskOutput | None

    def __init__(self, /, **given: Any) -> None:
        super().__init__(**given)
        if self.description is None:
            raise CrewError(f"{place()}: this task has no description")

    def execute_sync(
        self, agent: Agent | None = None, context: str | None = None, tools: Any = None
    ) -> TaskOutput:
        self.agent = agent or self.agent
        self.tools = list(tools or self.tools)
        output: CrewOutput = kick_off(Crew(agents=[self.agent], tasks=[self]), None, context or "")
        return output.tasks_output[0]

    def execute_async(self, *args: Any, **kwargs: Any) -> Any:
        return pool().submit(self.execute_sync, *args, **kwargs)

    def execute(self, *args: Any, **kwargs: Any) -> Any:
        return self.execute_sync(*args, **kwargs).exported_output


class ConditionalTask(Task):
    pass


class Crew(Settings):
    DEFAULTS = {
        "agents": [],
        "tasks": [],
        "process": Process.sequential,
        "before_kickoff_callbacks": [],
        "after_kickoff_callbacks": [],
        "verbose": False,
    } | dict.fromkeys(
        "name manager_llm manager_agent max_rpm cache memory knowledge_sources skills planning "
        "planning_llm embedder output_log_file step_callback task_callback stream".split()
    )
    usage_metrics: UsageMetrics | None = None
    _input_files: Mapping[str, Any] | None = None  # Of the latest kickoff, for each task.

    def __init__(self, /, **given: Any) -> None:
        """Its lists are its own, as a pydantic model's are."""
        super().__init__(**{k: list(v) if type(v) is list else v for k, v in given.items()})

    def kickoff(self, inputs: Mapping[str, Any] | None = None, **more: Any) -> Any:
        self._input_files = more.pop("input_files", None)
        for name, value in more.items():
            if value:
                refuse(Lacking(f"kickoff() with {name}"))
        if self.stream:
            refuse(Lacking("a crew with stream=True", self._place))
        return kick_off(self, dict(inputs or {}))

    async def kickoff_async(self, inputs: Mapping[str, Any] | None = None, **more: Any) -> Any:
        return await in_thread(self.kickoff, inputs, **more)

    def kickoff_for_each(self, inputs: list[Mapping[str, Any]], **more: Any) -> list[CrewOutput]:
        return self.add_up([self.copy().kickoff(each, **more) for each in inputs])

    async def kickoff_for_each_async(self, inputs: list[Mapping[str, Any]], **more: Any) -> Any:
        import asyncio

        kickoffs = [self.copy().kickoff_async(each, **more) for each in inputs]
        outputs = await asyncio.gather(*kickoffs)
        if outputs:  # The last in the list, whichever ended last.
            run.note_result(outputs[-1].raw)
        return self.add_up(outputs)

    akickoff = kickoff_async
    akickoff_for_each = kickoff_for_each_async

    def add_up(self, outputs: list[CrewOutput]) -> list[CrewOutput]:
        self.usage_metrics = UsageMetrics()
        for output in outputs:
            self.usage_metrics.add_usage_metrics(output.token_usage)
        return outputs

    def calculate_usage_metrics(self) -> UsageMetrics:
        return self.usage_metrics or UsageMetrics()

    token_usage = property(calculate_usage_metrics)

    def copy(self) -> Crew:
        """With agents and tasks of its own, which refer to each other."""
        members = [*self.agents, *self.tasks, *(task.agent for task in self.tasks)]
        twins = {member: member.copy() for member in (*members, self.manager_agent) if member}
        for task in self.tasks:
            twins[task].agent = twins.get(task.agent)
            if isinstance(task.context, list):
                twins[task].context = [twins.get(earlier, earlier) for earlier in task.context]
        changes = {
            "agents": [twins[agent] for agent in self.agents],
            "tasks": [twins[task] for task in self.tasks],
            "manager_agent": twins.get(self.manager_agent),
        }
        return self.model_copy(changes)

    train = lacking("Crew.train()")
    test = lacking("Crew.test()")
    replay = lacking("Crew.replay(), for which there is --resume,")
    reset_memories = lacking("Crew.reset_memories()")
