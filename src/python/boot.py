"""The first code to run. `FILES` is the bundle, with this file first: see interpreter.c."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

BUNDLE = globals()["FILES"]
SOURCES = dict(file.split("\n", 1) for file in BUNDLE[1:])


class BundleImporter:
    def path_of(self, name: str) -> str:
        return name.replace(".", "/") + (".py" if "." in name else "/__init__.py")

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if self.path_of(name) not in SOURCES:
            return None
        return ModuleSpec(name, self, is_package="." not in name)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def get_source(self, name: str) -> str:
        return str(SOURCES[self.path_of(name)])

    def exec_module(self, module: ModuleType) -> None:
        path = self.path_of(module.__name__)
        module.__file__ = f"<crew>/{path}"
        exec(compile(SOURCES[path], module.__file__, "exec", dont_inherit=True), vars(module))


sys.meta_path.insert(0, BundleImporter())

from crew_stand_in import main, processes  # noqa: E402

processes.install(BUNDLE)
if "SPAWNED" in globals():
    processes.join_as_spawned(*globals()["SPAWNED"])
else:
    main.main()
