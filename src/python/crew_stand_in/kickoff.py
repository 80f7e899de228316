"""One kickoff: crew does the work, and calls back for the project's own code."""

from __future__ import annotations

import contextlib
import json
import os
import threading
from typing import TYPE_CHECKING, Any

from . import hooks
from .channel import Message, Stopped
from .describe import Description, agents_of, guardrails_of, output_model_of, without_places
from .errors import CrewError, Lacking, causes, headline, place, with_traceback
from .inputs import DATES, TRIGGER, names_in, overrides, require
from .llm import answer_with
from .outputs import AgentAction, AgentFinish, CrewOutput, OutputFormat, TaskOutput, UsageMetrics
from .run import ending_with, in_callback, nested, refuse, run
from .schemas import from_json, plain_value, rewritten_by, to_json, to_values
from .stock_tools import StockTool, twin_called
from .threads import finish
from .tools import wire_name

if TYPE_CHECKING:
    from .crews import Crew, Member, Task

CONTEXT_SEPARATOR = "\n\n----------\n\n"

filling = threading.Lock()  # Crews that run side by side may share an agent.
os.register_at_fork(
    before=filling.acquire, after_in_parent=filling.release, after_in_child=filling.release
)


def members_of(crew: Crew) -> list[Member]:
    return [member for member in (*agents_of(crew), crew.manager_agent, *crew.tasks) if member]


def input_names(crew: Crew) -> list[str]:
    return names_in([text for member in members_of(crew) for text in member.templates().values()])


def gather_inputs(crew: Crew, passed: dict[str, Any]) -> dict[str, Any]:
    """The operator's are not for a crew that another's tool or callback kicks off."""
    inputs = passed if in_callback.get() else passed | overrides.take(input_names(crew), passed)
    if not nested.get():
        inputs |= overrides.take_named([TRIGGER])
    if crew.before_kickoff_callbacks and not nested.get():  # A hook may read any of them.
        inputs |= overrides.take(list(overrides.values), passed)
    for hook in crew.before_kickoff_callbacks:
        changed = finish(hook(inputs))
        inputs = inputs if changed is None else changed
    return inputs


def fill_in(crew: Crew, inputs: dict[str, Any]) -> None:
    names = input_names(crew)
    if not inputs and names:  # CrewAI then leaves the braces in.
        run.warn(f"{place()}: kickoff() has no inputs, so {{{names[0]}}} stays as it is written")
    elif inputs:
        require([name for name in names if name not in DATES], inputs)
    for member in members_of(crew) if inputs else []:
        overrides.check_path(member.templates().get("output_file", ""), inputs)
        member.interpolate_inputs(todays_inputs() | inputs)


def todays_inputs() -> dict[str, Any]:
    import time

    return dict(zip(DATES, (time.strftime("%Y"), time.strftime("%Y-%m-%d"))))


def kick_off(crew: Crew, passed: dict[str, Any] | None, context: str = "") -> Any:
    """`passed` is None for a lone task or agent, whose texts are taken as they are."""
    with run.work():
        inputs = None if passed is None else gather_inputs(crew, passed)
        with filling:
            if inputs is not None:
                fill_in(crew, inputs)
            kickoff = Kickoff(crew, context, (inputs or {}).get(TRIGGER))
        output = kickoff.perform()
        for hook in crew.after_kickoff_callbacks:
            changed = finish(hook(output))
            output = output if changed is None else changed
    run.note_result(output.raw if isinstance(output, CrewOutput) else str(output))
    return output


def plan_of(task: Task) -> list[Any]:
    """What crew is told of a task only once, at the kickoff."""
    tools = [*(task.tools or []), *(task.agent.tools or [] if task.agent else [])]
    context = list(task.context) if isinstance(task.context, list) else task.context
    file = task.templates().get("output_file")
    return [task.agent, [id(tool) for tool in tools], context, output_model_of(task), file]


class Kickoff:
    def __init__(self, crew: Crew, context: str, payload: Any = None) -> None:
        self.crew, self.context, self.payload = crew, context, payload
        self.description = Description(crew)
        self.tasks = self.description.tasks
        self.plans = [plan_of(task) for task in self.tasks]
        self.listed = crew.tasks  # The project's own list, to which a callback may add.
        self.known = list(crew.tasks)
        self.earlier: list[TaskOutput] = []  # Of the tasks that these were added to.
        self.outputs: dict[int, TaskOutput] = {}
        self.passed: dict[int, TaskOutput] = {}  # As each task's latest guardrail has left it.
        self.begun: list[Task] = []  # Those under way.
        self.returned: dict[int, Any] = {}  # By each tool's latest call, for hooks.
        self.failure: Exception | None = None  # What a callback raised.

    def perform(self) -> CrewOutput:
        described = self.description.json
        key = run.checkpoint_key(without_places(described))
        try:
            reply = run.ask("kickoff", self.serve, crew=described, key=key)
        except CrewError:
            if self.failure:
                raise self.failure from None
            raise
        outputs, usage = self.outputs_so_far(), UsageMetrics.of(reply)
        if added := self.added_tasks():
            more = self.go_on_with(added)
            outputs = more.tasks_output
            usage.add_usage_metrics(more.token_usage)
        last = [output for output in outputs if output.raw][-1]
        self.crew.usage_metrics = usage
        return CrewOutput(
            last.raw,
            pydantic=last.pydantic,
            json_dict=last.json_dict,
            tasks_output=outputs,
            token_usage=self.crew.usage_metrics,
        )

    def outputs_so_far(self) -> list[TaskOutput]:
        return self.earlier + [self.outputs[number] for number in sorted(self.outputs)]

    def added_tasks(self) -> list[Task]:
        count = len(self.known)
        if self.listed[:count] != self.known:
            what = "changing a running crew's tasks, other than by adding to their end,"
            refuse(Lacking(what, self.crew._place))
        return list(self.listed[count:])

    def go_on_with(self, tasks: list[Task]) -> CrewOutput:
        rest = Kickoff(self.crew.model_copy({"tasks": tasks}), self.context)
        rest.listed, rest.known = self.listed, list(self.listed)
        rest.earlier = self.outputs_so_far()
        return rest.perform()

    def serve(self, call: Message) -> Message:
        services = {
            "tool": self.use_tool,
            "model": self.use_model,
            "before_tool": self.before_tool,
            "after_tool": self.after_tool,
            "before_task": self.before_task,
            "after_step": self.after_step,
            "check": self.check,
            "after_task": self.after_task,
        }
        before = nested.set(True), in_callback.set(True)
        try:
            with ending_with(run.abort, Exception, Stopped):  # sys.exit() would end only a thread.
                return services[call["do"]](call)
        except Exception as error:
            self.failure = self.failure or error
            return {"error": headline(error), "kind": "task"}
        finally:
            nested.reset(before[0])
            in_callback.reset(before[1])

    def use_tool(self, call: Message) -> Message:
        """The model hears of an error and may do better, unless the tool could never work."""
        tool = self.description.tools[call["tool"]]
        try:
            value = self.returned[call["tool"]] = tool.run(**call["arguments"])
            return {"text": str(tool.format_output_for_agent(value))}
        except Exception as error:
            if any(isinstance(cause, (Lacking, ModuleNotFoundError)) for cause in causes(error)):
                run.abort(error)
            run.warn(with_traceback(f"the tool {tool.name} raised {headline(error)}", error))
            return {"error": headline(error), "kind": "tool"}

    def use_model(self, call: Message) -> Message:
        return {"response": answer_with(self.description.models[call["model"]], call["request"])}

    # ---- Around any tool's call ----

    def agent_named(self, name: str) -> Any:
        agents = {name: agent for agent, name in self.description.agent_names.items()}
        return agents.get(name, self.crew.manager_agent)

    def hook_context(self, call: Message) -> hooks.ToolCallHookContext:
        """With CrewAI's names for a stock tool and its arguments, which a hook will look for."""
        agent, name, arguments = self.agent_named(call["agent"]), call["name"], call["arguments"]
        tasks = [task for task in self.begun if task.agent is agent] or self.begun
        tool = self.description.tools[call["tool"]] if "tool" in call else None
        if twin := twin_called(call.get("twin", ""), name, self.description.tools):
            tool, name, arguments = twin, wire_name(twin.name), twin.in_crewais_words(arguments)
        return hooks.ToolCallHookContext(name, arguments, tool, agent, tasks[-1], self.crew)

    def before_tool(self, call: Message) -> Message:
        context = self.hook_context(call)
        arguments = context.tool_input  # As in CrewAI, only changes in place count.
        is_allowed = hooks.allows(context)
        if "twin" in call and isinstance(context.tool, StockTool):
            arguments = context.tool.in_our_words(arguments)
        plain = json.loads(json.dumps(arguments, default=plain_value))
        return {"arguments": plain, "blocked": not is_allowed}

    def after_tool(self, call: Message) -> Message:
        context = self.hook_context(call)
        context.tool_result = call["result"]
        context.raw_tool_result = self.returned.pop(call.get("tool", -1), call["result"])
        hooks.rewrite_result(context)
        return {} if context.tool_result == call["result"] else {"result": str(context.tool_result)}

    # ---- Around a task ----

    def described_task(self, number: int) -> Any:
        return self.description.json["tasks"][self.description.task_names[number]]

    def output_of(self, number: int, raw: str) -> TaskOutput:
        if number in self.passed and self.passed[number].raw == raw:
            return self.passed[number]
        task, described = self.tasks[number], self.described_task(number)
        if not task.tools and not (task.agent and task.agent.tools):  # As in CrewAI.
            raw = rewritten_by(output_model_of(task), raw)
        output = TaskOutput(
            raw,
            name=task.name or described["description"],
            description=described["description"],
            expected_output=described["expected_output"],
            agent=self.performer(task),
        )
        with contextlib.suppress(ValueError):  # A guardrail may have put other text in its place.
            if task.output_pydantic:
                output.output_format = OutputFormat.PYDANTIC
                output.pydantic = from_json(task.output_pydantic, raw)
            elif task.output_json:
                output.output_format = OutputFormat.JSON
                output.json_dict = to_values(from_json(task.output_json, raw))
        return output

    def performer(self, task: Task) -> str:
        if self.crew.process != "hierarchical":
            return str(task.agent.role if task.agent else "")
        return str(self.crew.manager_agent.role if self.crew.manager_agent else "Crew Manager")

    def before_task(self, call: Message) -> Message:
        number = call["task"]
        task = self.tasks[number]
        self.added_tasks()  # To refuse any other change before more is spent.
        if plan_of(task) != self.plans[number]:
            what = "changing a task's agent, tools, context or output while its crew runs"
            refuse(Lacking(what, task._place))
        before = [self.outputs[number - 1]] if task.condition and number else self.earlier
        if task.condition and before and not finish(task.condition(before[-1])):
            self.outputs[number] = self.output_of(number, "")
            return {"skip": True}
        described = self.described_task(number)
        for name in ("description", "expected_output"):
            if not task.is_as_filled(name):  # An earlier task's callback may have reworded it.
                described[name] = getattr(task, name) or ""
        reply = {name: described[name] for name in ("description", "expected_output")}
        if self.is_given_payload(task):
            reply["description"] += f"\n\nWhat set this work off: {self.payload}"
        if (context := self.context_of(task)) is not None:
            reply["context"] = context
        self.begun.append(task)
        return reply | {"tool_hooks": bool(hooks.before.all or hooks.after.all)}

    def is_given_payload(self, task: Task) -> bool:
        wanted = getattr(task, "allow_crewai_trigger_context", None)
        if wanted is None:
            wanted = task is self.tasks[0] and self.crew.process == "sequential"
        return bool(wanted and self.payload)

    def context_of(self, task: Task) -> str | None:
        """None where crew has all of it, from the tasks that it was told of."""
        if self.context:
            return self.context
        if isinstance(task.context, (list, tuple)):
            if all(source in self.description.earlier for source in task.context):
                return None
            given = [source.output for source in task.context if source.output is not None]
        elif self.earlier and task.context and not task.async_execution:
            given = self.outputs_so_far()
        else:
            return None
        return CONTEXT_SEPARATOR.join(output.raw for output in given)

    def after_step(self, call: Message) -> Message:
        agent = self.agent_named(call["agent"])
        callback = (agent.step_callback if agent else None) or self.crew.step_callback
        text = call["text"]
        steps: list[Any] = [AgentAction(thought=text, text=text, **used) for used in call["calls"]]
        for step in (
            (steps or [AgentFinish(thought="", output=text, text=text)]) if callback else []
        ):
            finish(callback(step))
        return {}

    def check(self, call: Message) -> Message:
        """With a guardrail, or else with the output's class."""
        number, answer = call["task"], call["answer"]
        task = self.tasks[number]
        if "guardrail" not in call:
            try:
                from_json(output_model_of(task), answer)
            except ValueError as flaw:
                return {"objection": str(flaw)}
            return {}
        guardrail = guardrails_of(task)[call["guardrail"]]
        output = self.output_of(number, answer)
        self.passed.pop(number, None)
        passes, value = finish(guardrail(output))
        if not passes:
            return {"objection": str(value or "it did not pass a check")}
        if isinstance(value, str) and not isinstance(value, TaskOutput):
            return {"answer": value}
        self.passed[number] = value if isinstance(value, TaskOutput) else output
        return {"answer": self.passed[number].raw}

    def after_task(self, call: Message) -> Message:
        number = call["task"]
        task = self.tasks[number]
        self.begun.remove(task)
        task.output = self.outputs[number] = output = self.output_of(number, call["output"])
        for callback in dict.fromkeys((task.callback, self.crew.task_callback)):
            if callback:
                finish(callback(output))
        reply = {"output": output.raw}
        if task.output_file and output.json_dict:
            values = output.json_dict
            reply["file"] = json.dumps(values, indent=2, ensure_ascii=False, default=plain_value)
        elif task.output_file and output.pydantic:
            reply["file"] = to_json(output.pydantic)
        return reply
