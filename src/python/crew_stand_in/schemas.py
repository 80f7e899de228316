"""JSON Schema for a project's classes and functions. pydantic is used only through its objects."""

from __future__ import annotations

import collections.abc
import json
import sys
import types
import typing
from collections.abc import Callable
from typing import Any

Schema = dict[str, Any]

PLAIN_TYPES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    dict: "object",
    type(None): "null",
}
UNIONS = (typing.Union, getattr(types, "UnionType", typing.Union))
LIST_TYPES = (list, tuple, set, collections.abc.Sequence)


class FieldType:
    """A project's pydantic model may have a field of such a class, as it may of CrewAI's."""

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> Schema:
        return {"type": "any"}

    @classmethod
    def __get_validators__(cls) -> list[Callable[[Any], Any]]:  # For version 1.
        return [lambda value: value]


def is_model_class(thing: Any) -> bool:
    """Of pydantic 1 or 2."""
    return isinstance(thing, type) and hasattr(thing, "parse_obj")


def method_of(model: Any, name: str, name_in_version_1: str) -> Any:
    return getattr(model, name, None) or getattr(model, name_in_version_1)


def schema_of(model: Any) -> Schema:
    return model if isinstance(model, dict) else method_of(model, "model_json_schema", "schema")()


def fields_of(model: Any) -> list[str]:
    return list(method_of(model, "model_fields", "__fields__")) if is_model_class(model) else []


def from_values(model: Any, values: Any) -> Any:
    return method_of(model, "model_validate", "parse_obj")(values)


def from_json(model: Any, text: str) -> Any:
    """Raises ValueError. For a bare schema it gives plain values."""
    if isinstance(model, dict):
        return json.loads(text)
    return method_of(model, "model_validate_json", "parse_raw")(text)


def to_values(instance: Any) -> Any:
    if not is_model_class(type(instance)):
        return instance
    return method_of(instance, "model_dump", "dict")()


def to_json(instance: Any) -> str:
    if is_model_class(type(instance)):
        return str(method_of(instance, "model_dump_json", "json")())
    return json.dumps(instance, ensure_ascii=False, default=plain_value)


def rewritten_by(model: Any, text: str) -> str:
    """With the class's defaults filled in, unless it would then read back as something else."""
    if not is_model_class(model):
        return text
    try:
        instance = from_json(model, text)
        written = to_json(instance)
        return written if from_json(model, written) == instance else text
    except ValueError:
        return text


def plain_value(thing: Any) -> Any:
    return json.loads(to_json(thing)) if is_model_class(type(thing)) else str(thing)


def is_field(value: Any) -> bool:
    """What pydantic's Field() or PrivateAttr() gives."""
    return type(value).__name__ in ("FieldInfo", "ModelPrivateAttr")


def has_default(field: Any) -> bool:
    undefined = field.default is ... or "Undefined" in type(field.default).__name__
    return bool(field.default_factory) or not undefined


def default_of(field: Any) -> Any:
    import copy

    return field.default_factory() if field.default_factory else copy.deepcopy(field.default)


# ---- Functions ----


def schema_of_type(hint: Any) -> Schema:
    """Empty for a type that it does not know, which lets any value pass."""
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in UNIONS:
        return {"anyOf": [schema_of_type(argument) for argument in arguments]}
    if origin is typing.Literal:
        return {"enum": list(arguments)}
    if origin is typing.Annotated:
        notes = [note for note in arguments if isinstance(note, str)]
        return schema_of_type(arguments[0]) | ({"description": notes[0]} if notes else {})
    if origin in LIST_TYPES:
        return {"type": "array", "items": schema_of_type(arguments[0]) if arguments else {}}
    name = PLAIN_TYPES.get(origin) if isinstance(origin, type) else None
    return {"type": name} if name else {}


def parameters_of(function: Callable[..., Any]) -> dict[str, tuple[Any, Any]]:
    """Each named parameter's type, and its default or `...`."""
    import inspect

    try:
        hints = typing.get_type_hints(function, include_extras=True)
    except (NameError, TypeError):  # They may name what is imported only for type checkers.
        hints = {}
    return {
        name: (
            hints.get(name, Any),
            ... if parameter.default is parameter.empty else parameter.default,
        )
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }


def arguments_model(function: Callable[..., Any]) -> Any:
    """A class where the project has pydantic, whose types its parameters may use; else a schema."""
    parameters = parameters_of(function)
    pydantic = sys.modules.get("pydantic")
    if pydantic:
        try:
            return pydantic.create_model("Arguments", **parameters)
        except (NameError, RuntimeError, TypeError):  # A type or a name that it cannot take.
            pass
    return {
        "type": "object",
        "properties": {name: schema_of_type(hint) for name, (hint, _) in parameters.items()},
        "required": [name for name, (_, default) in parameters.items() if default is ...],
    }
