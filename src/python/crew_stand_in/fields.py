"""The fields that a project's subclass declares, since CrewAI's classes are pydantic models.

pydantic converts and checks them. A project that has not imported it needs it only for a value
that is not of its field's type.
"""

from __future__ import annotations

import contextlib
import copy
import functools
import importlib
import sys
import typing
from typing import Any

from .errors import CrewError, Lacking, place
from .run import refuse, run
from .schemas import UNIONS, default_of, has_default, is_field

Values = dict[str, Any]


def is_of_type(value: Any, hint: Any) -> bool:
    """False if in doubt."""
    origin, parts = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in (*UNIONS, typing.Annotated):
        return any(is_of_type(value, part) for part in parts)
    if origin is typing.Literal:
        return value in parts
    with contextlib.suppress(TypeError):
        if origin is not Any and not isinstance(value, (int, float) if origin is float else origin):
            return False
        if isinstance(value, dict) and parts:
            return is_of_type(list(value.items()), list[tuple[parts]])  # type: ignore[valid-type]
        if isinstance(value, (list, set, tuple)) and parts:
            return all(map(is_of_type, value, (parts[:-1] if ... in parts else parts) * len(value)))
        return True
    return False


class Fields:
    """Those of one class, with what it inherits from others of the project's."""

    def __init__(self, kind: Any) -> None:
        self.kind = kind
        self.members: Values = {}
        self.hints: Values = {}
        self.unknown: set[str] = set()  # Those whose types cannot be found.
        for base in reversed(kind.__mro__[:-1]):
            if not base.__module__.startswith(__package__):
                self.read(base)
        self.shared = {name for name, hint in self.hints.items() if "ClassVar" in str(hint)}
        self.hints = {k: v for k, v in self.hints.items() if k[0] != "_" and k not in self.shared}
        self.hints.pop("model_config", None)
        self.rules = {
            name: member.decorator_info
            for name, member in self.members.items()
            if "Validator" in type(getattr(member, "__dict__", {}).get("decorator_info")).__name__
        }

    def read(self, base: type) -> None:
        for name, member in list(vars(base).items()):
            if name[0] == "_" and is_field(member) and not has_default(member):
                delattr(base, name)  # No object has it until it is set.
            elif not name.endswith("__"):
                self.members[name] = member
        is_inherited = sys.version_info < (3, 10) and "__annotations__" not in vars(base)
        for name, hint in ({} if is_inherited else getattr(base, "__annotations__", {})).items():
            lone = type(name, (), {"__annotations__": {name: hint}, "__module__": base.__module__})
            try:
                self.hints |= typing.get_type_hints(lone, include_extras=True)
            except (AttributeError, LookupError, NameError, TypeError):
                self.hints[name] = hint if "ClassVar" in str(hint) else Any
                self.unknown.add(name)

    def model_rules(self, mode: str) -> list[str]:
        return [k for k, v in self.rules.items() if "Model" in type(v).__name__ and v.mode == mode]

    def default(self, name: str) -> Any:
        """`...` if it has none."""
        member = self.members.get(name, ...)
        if is_field(member):
            return default_of(member) if has_default(member) else ...
        return member if isinstance(member, typing.Hashable) else copy.deepcopy(member)

    @functools.cached_property
    def model(self) -> Any:
        """With the same fields, and the validators that run before there is an object."""
        pydantic = importlib.import_module("pydantic")
        older = vars(self.members.get("Config", object))
        config = {name: value for name, value in older.items() if name[0] != "_"}
        config |= self.members.get("model_config", {})
        if config.get("validate_assignment"):
            run.warn(f"{place()}: a {self.kind.__name__} is validated only when it is made")
        for name in self.model_rules("wrap"):
            refuse(Lacking(f"the validator {self.kind.__name__}.{name}"))
        config |= {"extra": "allow", "arbitrary_types_allowed": True, "protected_namespaces": ()}

        hints = dict(self.hints)
        body: Values = {"__annotations__": hints, "model_config": config}
        body |= {"__module__": self.kind.__module__, "__qualname__": self.kind.__qualname__}
        for name, hint in hints.items():
            if is_field(member := self.members.get(name)) and hasattr(member, "metadata"):
                body[name] = member  # Version 1's has none.
            elif name in self.members:
                body[name] = self.default(name)
            elif not self.kind.NEEDS_ITS_FIELDS and typing.get_origin(hint) is not typing.Annotated:
                body[name] = pydantic.Field(default_factory=lambda: ...)
        for name, rule in self.rules.items():
            if name not in self.model_rules("after"):
                proxy, validator = self.members[name], staticmethod(getattr(self.kind, name))
                body[name] = type(proxy)(validator, rule, proxy.shim)
            for field in set(getattr(rule, "fields", ())) - {"*", *hints}:  # One of CrewAI's.
                hints[field] = Any
                body[field] = getattr(self.kind, field, self.kind.DEFAULTS.get(field))
        return type(self.kind.__name__, (pydantic.BaseModel,), body)

    def needs_pydantic(self, given: Values) -> bool:
        for name, hint in self.hints.items():
            if name in given and name in self.unknown:
                run.warn(f"{place()}: {name} is taken as it is, since its type cannot be found")
            is_optional = name in self.members or not self.kind.NEEDS_ITS_FIELDS
            if sys.modules.get("pydantic_core"):
                continue
            if is_of_type(given[name], hint) if name in given else is_optional:
                continue
            try:
                importlib.import_module("pydantic_core")
            except ImportError:
                words = "is missing or of another type, and there is no pydantic 2 to convert it"
                refuse(CrewError(f"{place()}: {self.kind.__name__}.{name} {words}"))
        return bool((self.hints or self.rules) and sys.modules.get("pydantic_core"))

    def values(self, given: Values) -> tuple[Values, set[str]]:
        """An object's attributes, and the names of those that were given."""
        own = {
            name
            for name, member in self.members.items()
            if is_field(member) or (name[0] == "_" and isinstance(member, (list, dict, set)))
        } - self.shared
        if self.needs_pydantic(given):
            made = self.model(**given)
            given, names = made.model_extra | vars(made), made.model_fields_set
            own -= given.keys()
        else:
            names = set(given)
            own = own.union(self.hints) - names
        values = {name: self.default(name) for name in own} | given
        return {name: value for name, value in values.items() if value is not ...}, names


fields_of_class = functools.lru_cache(Fields)  # An app may define its classes at each visit.
