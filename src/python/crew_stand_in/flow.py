"""Flow: methods that start, listen and route, around one state."""

from __future__ import annotations

import asyncio
import collections
import functools
import importlib
import inspect
import uuid
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .errors import CrewError, Lacking, place
from .inputs import TRIGGER, overrides
from .outputs import Output
from .run import FLOW, nested, refuse, run
from .schemas import fields_of, from_values, is_model_class, to_json, to_values
from .settings import Settings
from .threads import finish, in_thread

Method = Callable[..., Any]


class Condition:
    """All or any of several events: methods' names, routers' labels, or further conditions."""

    def __init__(self, combine: Callable[[Iterable[bool]], bool], parts: Iterable[Any]) -> None:
        self.combine = combine
        self.parts = [p if isinstance(p, Condition) else name_of_event(p) for p in parts]

    def holds(self, seen: set[str]) -> bool:
        return self.combine(p in seen if isinstance(p, str) else p.holds(seen) for p in self.parts)

    def events(self) -> set[str]:
        return set().union(*({p} if isinstance(p, str) else p.events() for p in self.parts))

    def fires_once(self) -> bool:
        return self.combine is any and len(self.parts) > 1


def name_of_event(event: Any) -> str:
    """Of a method, a label, or an Enum's member."""
    return str(getattr(event, "__name__", None) or getattr(event, "value", event))


def and_(*events: Any) -> Condition:
    return Condition(all, events)


def or_(*events: Any) -> Condition:
    return Condition(any, events)


def trigger(role: str, event: Any) -> Callable[[Method], Method]:
    def mark(method: Method) -> Method:
        triggers = vars(method).setdefault("flow_triggers", {})
        triggers[role] = event if event is None or isinstance(event, Condition) else or_(event)
        return method

    return mark


def start(condition: Any = None) -> Callable[[Method], Method]:
    return trigger("start", condition)


def listen(condition: Any) -> Callable[[Method], Method]:
    return trigger("listen", condition)


def router(condition: Any = None, **_: Any) -> Callable[[Method], Method]:
    return trigger("router", condition)


class SQLiteFlowPersistence(Settings):
    """It is only handed to @persist or to a flow, which warn that nothing is kept."""

    def __init__(self, db_path: Any = None) -> None:
        super().__init__(db_path=db_path)


@functools.cache
def state_class() -> Any:
    """FlowState, which is a pydantic model."""
    pydantic = importlib.import_module("pydantic")
    field = pydantic.Field(default_factory=lambda: str(uuid.uuid4()))
    return pydantic.create_model("FlowState", id=(str, field))


def persist(*_: Any, **__: Any) -> Callable[[Any], Any]:
    run.warn(f"{place()}: @persist keeps no state here; --resume goes on with a flow")

    def mark(thing: Any) -> Any:
        thing.is_persistent = True
        return thing

    return mark


class Execution:
    """One run of a flow, in CrewAI's order of events."""

    def __init__(self, flow: Flow, payload: Any) -> None:
        self.flow, self.payload = flow, payload
        members: dict[str, Any] = {}
        for kind in reversed(type(flow).__mro__):
            members.update(vars(kind))
        self.triggers: dict[str, dict[str, Any]] = {
            name: member.flow_triggers
            for name, member in members.items()
            if "flow_triggers" in getattr(member, "__dict__", {})
        }
        self.conditions: dict[str, Condition] = {
            name: condition
            for name, triggers in self.triggers.items()
            if (condition := triggers.get("router") or triggers.get("listen"))
        }
        self.seen: dict[str, set[str]] = collections.defaultdict(set)
        self.spent: set[str] = set()  # Listeners with an `or` that has fired.
        self.calls: collections.Counter[str] = collections.Counter()

    async def run(self) -> None:
        starts = {name: t["start"] for name, t in self.triggers.items() if "start" in t}
        if not starts:
            raise CrewError(f"the flow {type(self.flow).__name__} has no @start() method")
        first = [name for name, condition in starts.items() if condition is None] or starts
        await asyncio.gather(*(self.begin(name) for name in first))

    async def call(self, name: str, *given: Any) -> Any:
        self.calls[name] += 1
        if self.calls[name] > self.flow.max_method_calls:
            raise RecursionError(
                f"{name}() has run {self.flow.max_method_calls} times in this flow"
            )
        if self.calls[name] > 1:  # The flow has come round again.
            self.spent.clear()
        method = getattr(self.flow, name)
        parameters = inspect.signature(method).parameters
        arguments = given if parameters else ()
        if TRIGGER in parameters and not given and self.payload is not None:
            method = functools.partial(method, **{TRIGGER: self.payload})
        if inspect.iscoroutinefunction(method):
            result = await method(*arguments)
        else:
            result = await in_thread(method, *arguments)
        if inspect.iscoroutine(result):
            result = await result
        self.flow.method_outputs.append(result)
        return result

    async def begin(self, name: str) -> None:
        result = await self.call(name)
        await self.announce(name, result)
        if "router" in self.triggers[name] and result is not None:
            await self.announce(name_of_event(result), result)

    async def follow(self, name: str, given: Any) -> Any:
        result = await self.call(name, given)
        await self.announce(name, result)
        return result

    def triggered_by(self, event: str, routers: bool) -> list[str]:
        names = []
        for name, condition in self.conditions.items():
            if ("router" in self.triggers[name]) != routers or name in self.spent:
                continue
            self.seen[name].add(event)
            if condition.holds(self.seen[name]):
                names.append(name)
                self.seen[name].clear()
                if condition.fires_once() and not routers:
                    self.spent.add(name)
        return names

    async def announce(self, event: str, result: Any) -> None:
        """Routers first, one by one; then the event's listeners; then those of each label."""
        labels = []
        latest: str | None = event
        while latest and (routers := self.triggered_by(latest, routers=True)):
            for name in routers:
                label = await self.follow(name, result)
                latest = None if label is None else name_of_event(label)
                labels += [latest] if latest else []

        spent_before = set(self.spent)
        await self.tell_listeners(event, result)
        for label in labels:
            self.spent -= {n for n in spent_before if label in self.conditions[n].events()}
            await self.tell_listeners(label, label)
            for name, triggers in self.triggers.items():
                if triggers.get("start") and triggers["start"].holds({label}):
                    await self.begin(name)

    async def tell_listeners(self, event: str, result: Any) -> None:
        names = self.triggered_by(event, routers=False)
        racers = self.racers_among(names)
        work = [self.follow(name, result) for name in names if name not in racers]
        if racers:
            work.append(self.race(racers, result))
        await asyncio.gather(*work)

    def racers_among(self, names: list[str]) -> list[str]:
        """Those that one `or` waits for, and no other listener."""
        listeners = [
            c for name, c in self.conditions.items() if "router" not in self.triggers[name]
        ]
        for condition in filter(Condition.fires_once, listeners):
            others = set().union(*(c.events() for c in listeners if c is not condition))
            racers = [name for name in names if name in condition.events() - others]
            if len(racers) > 1:
                return racers
        return []

    async def race(self, names: list[str], result: Any) -> None:
        """The first to succeed cancels the rest. If none does, that is the flow's failure."""
        tasks = [asyncio.ensure_future(self.follow(name, result)) for name in names]
        errors = []
        for ending in asyncio.as_completed(tasks):
            try:
                await ending
            except Exception as error:
                run.note_failure(error, counts=False)
                errors.append(error)
            else:
                break
        for task in tasks:
            task.cancel()
        if len(errors) == len(tasks):
            raise errors[0]


def with_id(model: Any) -> Any:
    if "id" in fields_of(model):
        return model
    fields = {"__annotations__": {"id": str}, "id": "", "__module__": model.__module__}
    return type(model.__name__, (model,), fields)


def text_of(result: Any) -> str:
    if isinstance(result, str):
        return result.raw if isinstance(result, Output) else result
    is_data = isinstance(result, (dict, list)) or is_model_class(type(result))
    return to_json(result) if is_data else str(result)


class Flow(Settings):
    initial_state: Any = None
    max_method_calls = 100
    is_persistent = False

    def __class_getitem__(cls, state: Any) -> type:
        return (
            type(cls.__name__, (cls,), {"initial_state": state}) if is_model_class(state) else cls
        )

    def __init__(self, /, **given: Any) -> None:
        super().__init__(**given)
        if given.get("persistence"):
            persist()(self)
        self.method_outputs: list[Any] = []
        self._state: Any = None
        self._inputs = {k: v for k, v in given.items() if k not in ("persistence", "tracing")}

    @property
    def state(self) -> Any:
        if self._state is None:
            self._state = self.first_state({})
        return self._state

    @property
    def flow_id(self) -> str:
        return str(to_values(self.state)["id"])

    def first_state(self, inputs: Mapping[str, Any]) -> Any:
        initial = self.initial_state
        model = initial if isinstance(initial, type) else type(initial)
        values = {} if initial is model else to_values(initial) or {}
        values = {"id": str(uuid.uuid4()), **values, **self._inputs, **inputs}
        return from_values(with_id(model), values) if is_model_class(model) else values

    def take_inputs(self, passed: dict[str, Any]) -> dict[str, Any]:
        initial = self.initial_state
        names = fields_of(initial if isinstance(initial, type) else type(initial))
        names = names or [*overrides.values, *(passed or ["message"])]
        names.append(TRIGGER)
        inputs = passed | ({} if nested.get() else overrides.take_for_state(names, passed))
        parts = (self, *vars(type(self)).values())  # A method may have @persist too.
        if "id" in inputs and any(getattr(part, "is_persistent", False) for part in parts):
            refuse(Lacking("going on from a state that @persist kept"))
        if self._state is None:
            self._state = self.first_state(inputs)
        elif isinstance(self._state, dict):
            self._state.update(inputs)
        elif inputs:
            self._state = from_values(type(self._state), dict(self._state) | inputs)
        return inputs

    async def kickoff_async(self, inputs: Mapping[str, Any] | None = None, **more: Any) -> Any:
        if any(more.values()) or getattr(self, "stream", False):
            refuse(Lacking(f"a flow's kickoff with {', '.join(more) or 'stream'}"))
        with run.work():
            payload = self.take_inputs(dict(inputs or {})).get(TRIGGER)
            self.method_outputs = []
            was_nested = nested.set(True)
            try:
                await Execution(self, payload).run()
            finally:
                nested.reset(was_nested)
        result = self.method_outputs[-1]
        run.note_result("" if result is None else text_of(result), FLOW)
        return result

    akickoff = kickoff_async

    def kickoff(self, inputs: Mapping[str, Any] | None = None, **more: Any) -> Any:
        return finish(Flow.kickoff_async(self, inputs, **more))

    def plot(self, *_: Any, **__: Any) -> None:
        run.warn(f"{place()}: plot() draws nothing here")
