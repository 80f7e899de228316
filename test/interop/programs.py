"""The real programs that the interop tests talk to, each installed on first use.

They live in $CREW_INTEROP_DIR (default build/interop). Importing this module turns their
telemetry off in os.environ; a test that builds an environment from nothing adds QUIET to it.
It also makes the modules of test/e2e importable.
"""

import contextlib
import fcntl
import importlib
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "scripts/model"), str(ROOT / "test/e2e")]

import local_model  # noqa: E402

FOLDER = Path(os.environ.get("CREW_INTEROP_DIR") or ROOT / "build/interop").resolve()
CREW = os.environ.get("CREW_BIN") or str(ROOT / "crew")
WEIGHTS = local_model.MODELS["1.7B"]
MODEL = WEIGHTS.name

QUIET = {
    "ANONYMIZED_TELEMETRY": "False",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_TRACKING": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "DO_NOT_TRACK": "1",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_TELEMETRY": "False",
    "NPM_CONFIG_UPDATE_NOTIFIER": "false",
    "OTEL_SDK_DISABLED": "true",
}
os.environ.update(QUIET)


@contextlib.contextmanager
def locked(name):
    FOLDER.mkdir(parents=True, exist_ok=True)
    with open(FOLDER / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def venv(name, packages):
    """The bin folder of a Python environment with these packages from PyPI."""
    with locked(name):
        local_model.script("venv", FOLDER / name, *packages)
    return FOLDER / name / "bin"


def conda(name, packages):
    """The bin folder of an environment with these packages from conda-forge."""
    prefix, wanted = FOLDER / name, " ".join(packages)
    done = prefix / "installed"
    with locked(name):
        if not done.exists() or done.read_text() != wanted:
            client = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
            if not client:
                raise OSError(f"{wanted} comes from conda-forge: install micromamba")
            local_model.say(f"FETCH  {wanted}")
            where = ["--prefix", prefix, "--override-channels", "-c", "conda-forge"]
            subprocess.run([client, "create", "--quiet", "--yes", *where, *packages], check=True)
            done.write_text(wanted)
    return prefix / "bin"


def need(*names):
    """Sees to it that these programs of the distribution's are on PATH."""
    os.environ["PATH"] += f":/usr/sbin:{ROOT}/build/tools/bin"
    with locked("need"):
        local_model.script("need", *names)


def crewai():
    return venv("crewai", ["crewai[tools]==1.15.17"])


def litellm():
    """LiteLLM's proxy, beside the OpenAI and Anthropic SDKs."""
    return venv("litellm", ["litellm[proxy]", "openai", "anthropic"])


def openai_sdk():
    """Imports it, from an environment that this same Python made."""
    folder = venv("openai", ["openai==3.76.1"]).parent
    sys.path.insert(0, sysconfig.get_path("purelib", "posix_prefix", {"base": str(folder)}))
    return importlib.import_module("openai")


def go():
    """New enough to have a FIPS mode."""
    return conda("go", ["go-nocgo>=1.25"]) / "go"


def aichat():
    return conda("aichat", ["aichat=0.30.0"]) / "aichat"


@contextlib.contextmanager
def llama(context=4096):
    """Serves MODEL with llama.cpp at temperature 0, and yields the base URL, which ends in /v1.

    One runs at a time, since two would starve each other of cores.
    """
    with locked("llama"), local_model.serving(FOLDER, WEIGHTS, context) as url:
        yield url
