"""Objects that are made from keyword arguments, and read as attributes, as CrewAI's are."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from .errors import Lacking, is_projects, place, shown
from .fields import fields_of_class
from .run import refuse, run
from .schemas import FieldType

T = TypeVar("T", bound="Settings")


def lacking(name: str) -> Callable[..., Any]:
    """In place of a method that is not supported."""

    def method(*_: Any, **__: Any) -> Any:
        refuse(Lacking(name))

    return method


class Settings(FieldType):
    """A subclass may declare fields in pydantic's way, since CrewAI's classes are models."""

    DEFAULTS: ClassVar[dict[str, Any]] = {}
    NEEDS_ITS_FIELDS = False  # Flows and models have been plain classes, which set them later.

    def __init__(self, /, **given: Any) -> None:
        self._place = place()
        own: Any = type(self)
        fields = fields_of_class(own)
        values, self._given = fields.values(given)
        defaults = {k: copy.copy(v) for k, v in self.DEFAULTS.items() if not hasattr(own, k)}
        vars(self).update(defaults | values)
        self.model_post_init(None)
        for name in fields.model_rules("after"):
            getattr(self, name)()

    def model_post_init(self, context: Any, /) -> None:
        pass

    def model_dump(self, **_: Any) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def model_copy(self: T, update: dict[str, Any] | None = None, deep: bool = False) -> T:
        twin = copy.copy(self)
        vars(twin).update(
            {k: copy.copy(v) for k, v in vars(self).items() if type(v) in (list, dict)}
        )
        vars(twin).update(update or {})
        return twin

    def chosen(self) -> dict[str, Any]:
        """The settings that are not at their defaults, whether given at the start or set since."""
        names = self._given.union(self.DEFAULTS)
        if type(self).__module__.startswith(__package__):  # A subclass has attributes of its own.
            names.update(self.model_dump())
        values = {name: getattr(self, name, None) for name in sorted(names)}
        return {k: v for k, v in values.items() if v is not None and v != self.DEFAULTS.get(k)}

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"{type(self).__name__} has no attribute '{name}' under crew")

    def __repr__(self) -> str:
        return f"{type(self).__name__}(made at {self._place})"


class Configuration(Settings):
    """One of CrewAI's classes that only holds settings, such as a source of knowledge."""


def as_data(value: Any) -> Any:
    """A setting as JSON. What is not data is only named, for crew to warn of or refuse."""
    if isinstance(value, dict):
        return {str(key): as_data(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, set)):
        return [as_data(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Configuration):
        return {"class": type(value).__name__} | as_data(value.chosen())
    if hasattr(type(value), "get_secret_value"):
        return value.get_secret_value()
    if hasattr(type(value), "__members__"):  # An Enum.
        return as_data(value.value)
    if value is None or isinstance(value, (str, int, float)):
        return value
    return {"python": getattr(value, "__name__", type(value).__name__)}


def refuse_overriding(thing: Any, base: type, methods: str) -> None:
    """crew does this work itself, and would pass a subclass's own method by."""
    for name in methods.split():
        method = getattr(thing, name, None)
        if getattr(type(thing), name, None) is not getattr(base, name, None):
            where = getattr(thing, "_place", "")
            refuse(Lacking(f"{type(thing).__name__}, with its own {name}(),", where))
        elif (code := getattr(method, "__code__", None)) and is_projects(code.co_filename):
            where = f"{shown(code.co_filename)}:{code.co_firstlineno}"
            run.warn(f"{where}: this patch of {base.__name__}.{name}() is not run in a kickoff")
