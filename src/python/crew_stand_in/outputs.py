"""What tasks, crews and agents give back, and what a step's callback is shown."""

from __future__ import annotations

import dataclasses
import enum
import json
from typing import Any

from .channel import Message
from .schemas import FieldType, to_json, to_values
from .settings import Settings

# So that FastAPI and the like send an output's fields, as they do CrewAI's.
with_fields = dataclasses.dataclass(init=False, repr=False, eq=False)


class OutputFormat(str, enum.Enum):
    JSON = "json"
    PYDANTIC = "pydantic"
    RAW = "raw"


@with_fields
class UsageMetrics(Settings):
    total_tokens: int = 0
    prompt_tokens: int = 0
    cached_prompt_tokens: int = 0
    completion_tokens: int = 0
    successful_requests: int = 0

    @classmethod
    def of(cls, usage: Message) -> UsageMetrics:
        return cls(
            total_tokens=usage["prompt"] + usage["completion"],
            prompt_tokens=usage["prompt"],
            cached_prompt_tokens=usage["cached"],
            completion_tokens=usage["completion"],
            successful_requests=usage["requests"],
        )

    def add_usage_metrics(self, more: UsageMetrics) -> None:
        for name in self.model_dump():
            setattr(self, name, getattr(self, name) + getattr(more, name))

    def model_dump(self, **_: Any) -> Message:
        return {name: getattr(self, name) for name in UsageMetrics.__annotations__}

    def __getitem__(self, name: str) -> Any:  # It was a dict once.
        return self.model_dump()[name]

    def dict(self) -> Message:
        return self.model_dump()

    def __repr__(self) -> str:
        return " ".join(f"{name}={value}" for name, value in self.model_dump().items())


@with_fields
class Output(str, FieldType):
    """It is a str as well, which is what older CrewAI gave, so that both kinds of code work."""

    raw: str
    pydantic: Any
    json_dict: Any

    def __new__(cls, raw: str = "", **_: Any) -> Any:
        return super().__new__(cls, raw)

    def __init__(self, raw: str = "", **fields: Any) -> None:
        self.raw, self.pydantic, self.json_dict = raw, None, None
        vars(self).update(fields)

    @property
    def json(self) -> str:
        if self.json_dict is None:
            raise ValueError("this output has no JSON: give its task output_json")
        return json.dumps(self.json_dict)

    def to_dict(self) -> Message:
        return dict(self.json_dict or to_values(self.pydantic) or {})

    def model_dump(self, **_: Any) -> Message:
        return {name: dump(value) for name, value in vars(self).items()}

    def dict(self, **_: Any) -> Message:
        return self.model_dump()

    def model_dump_json(self, indent: int | None = None, **_: Any) -> str:
        return json.dumps(json.loads(to_json(self.model_dump())), indent=indent, ensure_ascii=False)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return self.raw[key]
        if hasattr(self.pydantic, key):
            return getattr(self.pydantic, key)
        return (self.json_dict or {})[key]

    def __bool__(self) -> bool:
        return True

    def __str__(self) -> str:
        return str(self.pydantic or self.json_dict or self.raw)

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(raw={self.raw!r})"


def dump(value: Any) -> Any:
    if isinstance(value, list):
        return [dump(item) for item in value]
    return value.model_dump() if isinstance(value, (Output, Settings)) else to_values(value)


class Result(str):
    """Older CrewAI had a task's `result` as text, and then as a method."""

    value: Any

    def __call__(self) -> Any:
        return self.value


@with_fields
class TaskOutput(Output):
    name: str | None = None
    description: str = ""
    expected_output: str = ""
    agent: str = ""
    output_format: OutputFormat = OutputFormat.RAW
    messages: tuple[Message, ...] = ()

    @property
    def summary(self) -> str:
        return " ".join(self.description.split(" ")[:10]) + "..."

    # The spellings of older CrewAI.

    @property
    def raw_output(self) -> str:
        return self.raw

    @property
    def exported_output(self) -> Any:
        return self.pydantic or self.json_dict or self.raw

    @property
    def result(self) -> Result:
        result = Result(self.raw)
        result.value = self.exported_output
        return result


@with_fields
class CrewOutput(Output):
    tasks_output: list[TaskOutput]
    token_usage: UsageMetrics

    @property
    def usage_metrics(self) -> UsageMetrics:
        return self.token_usage


@with_fields
class LiteAgentOutput(Output):
    """Of Agent.kickoff()."""

    agent_role: str = ""
    usage_metrics: Message | None = None

    def __str__(self) -> str:
        return str(self.pydantic or self.raw)


class Step(Settings):
    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self.model_dump().items())
        return f"{type(self).__name__}({fields})"


class AgentAction(Step):
    """A call of a tool: thought, tool, tool_input, text and result."""


class AgentFinish(Step):
    """An answer: thought, output and text."""
