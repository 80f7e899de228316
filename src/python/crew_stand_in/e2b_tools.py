"""The tools that run a model's commands and code at E2B, through the project's copy of its SDK."""

from __future__ import annotations

import atexit
import contextlib
import importlib
import threading
from collections.abc import Iterator
from typing import Any

from .settings import as_data
from .tools import BaseTool

TEXT = {"type": "string"}
OF_ANY_CALL = {
    "envs": {"type": "object", "additionalProperties": TEXT},
    "timeout": {"type": "number", "description": "Seconds"},
}


def parameters(required: str, optional: str) -> dict[str, Any]:
    properties = {required: TEXT, optional: TEXT} | OF_ANY_CALL
    return {"type": "object", "properties": properties, "required": [required]}


def attributes(thing: Any, names: str) -> dict[str, Any]:
    return {name: getattr(thing, name, None) for name in names.split()}


def without_none(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


class E2BTool(BaseTool):
    """Each call gets a machine of its own, unless the tool is `persistent` or names one."""

    SDK = "e2b"
    api_key = domain = template = sandbox_id = envs = metadata = None
    persistent = False
    sandbox_timeout = 300

    def __init__(self, /, **given: Any) -> None:
        super().__init__(**given)
        self._sandboxes = importlib.import_module(self.SDK).Sandbox
        self._lock = threading.Lock()
        self._kept: Any = None

    def _options(self, names: str) -> dict[str, Any]:
        return without_none(as_data(attributes(self, names)) | {"timeout": self.sandbox_timeout})

    def _create(self) -> Any:
        return self._sandboxes.create(**self._options("api_key domain template envs metadata"))

    @contextlib.contextmanager
    def _sandbox(self) -> Iterator[Any]:
        if self.sandbox_id:
            yield self._sandboxes.connect(self.sandbox_id, **self._options("api_key domain"))
        elif self.persistent:
            with self._lock:
                if not self._kept:
                    self._kept = self._create()
                    atexit.register(self.close)
            yield self._kept
        else:
            with self._create() as sandbox:
                yield sandbox

    def close(self) -> None:
        kept, self._kept = self._kept, None
        if kept:
            kept.kill()


class E2BExecTool(E2BTool):
    name = "E2B Sandbox Exec"
    description = "Run a shell command on a remote machine, and return its status and output."
    args_schema = parameters("command", "cwd")

    def _run(self, command: str, **options: Any) -> Any:
        with self._sandbox() as sandbox:
            result = sandbox.commands.run(command, **without_none(options))
        return attributes(result, "exit_code stdout stderr error")


class E2BPythonTool(E2BTool):
    SDK = "e2b_code_interpreter"
    name = "E2B Sandbox Python"
    description = "Run a notebook's cell on a remote machine, and return its value and output."
    args_schema = parameters("code", "language")

    def _run(self, code: str, **options: Any) -> Any:
        with self._sandbox() as sandbox:
            cell = sandbox.run_code(code, **without_none(options))
        forms = "text html markdown svg png jpeg pdf latex json javascript data extra"
        return {
            **attributes(cell, "text execution_count"),
            **attributes(cell.logs, "stdout stderr"),
            "error": cell.error and attributes(cell.error, "name value traceback"),
            "results": [attributes(result, f"{forms} is_main_result") for result in cell.results],
        }
