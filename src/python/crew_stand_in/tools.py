"""A project's own tools: BaseTool, @tool, and LangChain's by their attributes."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable
from typing import Any

from .channel import Message
from .errors import Lacking
from .run import refuse
from .schemas import arguments_model, from_values, is_model_class, schema_of, to_json, to_values
from .settings import Settings
from .threads import finish, in_thread

LONGEST_NAME = 64  # What routes accept.


class BaseTool(Settings):
    DEFAULTS = {
        "name": "",
        "description": "",
        "args_schema": None,
        "result_as_answer": False,
        "max_usage_count": None,
        "cache_function": None,
    }
    NEEDS_ITS_FIELDS = True

    args_schema: Any

    def __class_getitem__(cls, _: Any) -> type:
        return cls

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no _run()")

    def run(self, *args: Any, **kwargs: Any) -> Any:
        model = arguments_of(self)
        if not args and is_model_class(model):
            kwargs = to_values(from_values(model, kwargs)) or kwargs
        return finish(self._run(*args, **kwargs))

    def format_output_for_agent(self, raw_result: Any) -> str:
        model = getattr(self, "result_schema", None)
        if is_model_class(model):
            with contextlib.suppress(ValueError):  # The model can still read it.
                return to_json(from_values(model, to_values(raw_result)))
        return str(raw_result)

    async def arun(self, *args: Any, **kwargs: Any) -> Any:
        return await in_thread(self.run, *args, **kwargs)

    def invoke(self, input: Any, *_: Any, **__: Any) -> Any:
        return self.run(**input) if isinstance(input, dict) else self.run(input)

    def to_structured_tool(self) -> BaseTool:
        return self

    def _generate_description(self) -> None:
        """Subclasses call it, to add the arguments. Here the model gets them as a schema."""


class Tool(BaseTool):
    """A function as a tool."""

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        return self.func(*args, **kwargs)

    @classmethod
    def from_function(cls, func: Callable[..., Any], name: str = "", **given: Any) -> Tool:
        import inspect

        given.setdefault("description", inspect.getdoc(func) or "")
        return cls(func=func, name=name or func.__name__, **given)

    @classmethod
    def from_langchain(cls, tool: Any) -> Tool:
        def call(**arguments: Any) -> Any:
            return tool.invoke(arguments) if hasattr(tool, "invoke") else tool.run(arguments)

        schema = getattr(tool, "args_schema", None)
        properties = getattr(tool, "args", None)
        if not schema and properties is not None:
            schema = {"type": "object", "properties": properties}
        return cls(
            func=call,
            name=tool.name,
            description=tool.description,
            args_schema=schema_of(schema or arguments_model(tool._run)),
            result_as_answer=getattr(tool, "result_as_answer", False),
            original=tool,
        )


def tool(*args: Any, **given: Any) -> Any:
    """@tool, @tool("Name") or @tool(result_as_answer=True)."""
    if args and callable(args[0]):
        return Tool.from_function(args[0], **given)
    return lambda function: Tool.from_function(function, *args, **given)


def as_tool(thing: Any) -> BaseTool:
    if isinstance(thing, BaseTool):
        return thing
    is_tool = hasattr(thing, "name") and (hasattr(thing, "invoke") or hasattr(thing, "run"))
    if isinstance(thing, type) or not is_tool:
        refuse(Lacking(f"{thing!r} as a tool"))
    return Tool.from_langchain(thing)


def arguments_of(tool: BaseTool) -> Any:
    """A class or a schema."""
    if not tool.args_schema:
        tool.args_schema = arguments_model(tool.func if isinstance(tool, Tool) else tool._run)
    return tool.args_schema


def in_ascii(text: str) -> str:
    import unicodedata

    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


def wire_name(name: str) -> str:
    """As CrewAI spells it for the model, since prompts name tools."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", in_ascii(name))
    whole = "_".join(re.findall("[a-z0-9]+", re.sub("['\"]", "", spaced.lower())))
    if len(whole) <= LONGEST_NAME:
        return whole or "tool"
    import hashlib

    suffix = "_" + hashlib.sha256(whole.encode()).hexdigest()[:8]
    return whole[: LONGEST_NAME - len(suffix)].rstrip("_") + suffix


def describe_own_tool(tool: BaseTool, number: int) -> Message:
    return {
        "python": number,
        "name": wire_name(tool.name or type(tool).__name__),
        "description": tool.description,
        "parameters": {"type": "object", "properties": {}} | schema_of(arguments_of(tool)),
        "result_as_answer": tool.result_as_answer,
        "max_usage_count": tool.max_usage_count,
        "cacheable": tool.cache_function is None,
    }
