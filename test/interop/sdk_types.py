"""Reads [[dialect, request body], ...] and prints, for each, how it departs from its SDK's types.

The SDKs do not check requests at run time, and pydantic lets unknown fields by and leaves an
Iterable unread, so this walks the annotations itself.
"""

import collections.abc
import functools
import json
import sys
import types
import typing

import typing_extensions
from anthropic.types.message_create_params import MessageCreateParams
from openai.types.chat.completion_create_params import CompletionCreateParams
from openai.types.responses.response_create_params import ResponseCreateParams

REQUESTS = {
    "openai": CompletionCreateParams,
    "anthropic": MessageCreateParams,
    "responses": ResponseCreateParams,
}


@functools.cache
def fields_of(kind):
    return typing_extensions.get_type_hints(kind, include_extras=True)


def field_faults(value, kind, where):
    fields = fields_of(kind)
    required = [n for n, t in fields.items() if typing.get_origin(t) is typing_extensions.Required]
    yield from (f"{where}.{name} is missing" for name in required if name not in value)
    for name, item in value.items():
        if name in fields:
            yield from faults(item, fields[name], f"{where}.{name}")
        else:
            yield f"{where}.{name} is unknown"


def faults(value, kind, where):
    origin, arguments = typing.get_origin(kind) or kind, typing.get_args(kind)
    if origin in (typing_extensions.Required, typing.Annotated):
        yield from faults(value, arguments[0], where)
    elif isinstance(kind, typing_extensions.TypeAliasType):
        yield from faults(value, kind.__value__, where)
    elif origin in (typing.Union, types.UnionType):
        attempts = [list(faults(value, choice, where)) for choice in arguments]
        if all(attempts):
            yield from min(
                attempts, key=lambda found: (found[0].startswith(where + " "), len(found))
            )
    elif origin in (typing.Literal, typing_extensions.Literal):
        if not any(type(value) is type(choice) and value == choice for choice in arguments):
            yield f"{where} is none of {arguments}"
    elif typing_extensions.is_typeddict(kind):
        is_object = isinstance(value, dict)
        yield from field_faults(value, kind, where) if is_object else [f"{where} is no object"]
    elif origin is dict and isinstance(value, dict):
        for name, item in value.items():
            yield from faults(item, arguments[1], f"{where}.{name}")
    elif origin in (list, collections.abc.Iterable, collections.abc.Sequence):
        if not isinstance(value, list):
            yield f"{where} is no list"
            return
        for index, item in enumerate(value):
            yield from faults(item, arguments[0], f"{where}[{index}]")
    elif origin is not object and type(value) not in ((int, float) if kind is float else (origin,)):
        yield f"{where} is no {kind}"


if __name__ == "__main__":
    requests = json.load(sys.stdin)
    print(json.dumps([list(faults(body, REQUESTS[api], "body")) for api, body in requests]))
