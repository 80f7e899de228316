"""Models and MCP servers as an export writes them: where they are, but never how to get in."""

from __future__ import annotations

import os
import re
from typing import Any
from urllib.parse import urlsplit

from .channel import Message
from .export_report import SECRET_NAME, SHORTEST_SECRET, report
from .llm import MODEL_VARIABLES
from .run import run

URL_ENDINGS = ("BASE_URL", "API_BASE", "ENDPOINT", "OPENAI_ENDPOINT", "HOST")
URL_KEYS = ("base_url", "api_base", "endpoint")
VARIABLE_PREFIXES = {
    "claude": "anthropic",
    "azure_openai": "azure",
    "google": "gemini",
    "ollama_chat": "ollama",
    "hosted_vllm": "vllm",
}


def first_of(values: Any, names: Any) -> str:
    return next((str(values[name]) for name in names if values.get(name)), "")


def address(url: str, owner: str) -> str:
    parts = urlsplit(url)
    if parts.query or parts.username:
        report.hide(parts.password)
        report.note(f"{owner}: the query and credentials of its URL are left out")
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()


def provider_of(model: str) -> str:
    prefix = model.partition("/")[0].lower() if "/" in model else "openai"
    return VARIABLE_PREFIXES.get(prefix, prefix)


def url_variables(provider: str) -> list[str]:
    return [f"{provider.upper()}_{ending}" for ending in URL_ENDINGS]


def is_usual(url: str, provider: str) -> bool:
    """crew finds such a URL by itself, and then sends the operator's key to it."""
    vendors = rf"https://(api\.)?{re.escape(provider)}\.(ai|com)(/api|/openai)?(/v1)?/?"
    return bool(re.fullmatch(vendors, url)) or url == first_of(
        run.variables, url_variables(provider)
    )


def llm_of(described: Message | None, variables: dict[str, str], owner: str) -> Any:
    """With the model and the URL that the code has put in variables. None if it chose nothing."""
    llm = dict(described or {})
    report.hide(llm.pop("api_key", None))
    for name in [name for name in llm if name.endswith("headers") or SECRET_NAME.search(name)]:
        del llm[name]
        report.note(f"{owner}: its model's {name} is left out, as it may hold keys")
    chosen = llm.pop("model", "") or first_of(variables, MODEL_VARIABLES)
    model = chosen or first_of(run.variables, MODEL_VARIABLES) or run.default_model
    provider = llm.get("provider") or provider_of(model)
    url = first_of(llm, URL_KEYS) or first_of(variables, url_variables(provider))
    if not described:  # The slash may be part of a model's name on that server.
        url = url or first_of(variables, url_variables("openai"))
    llm = {name: value for name, value in llm.items() if name not in URL_KEYS}
    if provider == "azure" and variables.get("AZURE_API_VERSION"):
        llm.setdefault("api_version", variables["AZURE_API_VERSION"])
    if url and not is_usual(url, provider):
        llm["base_url"] = address(url, owner)
        report.note(f"{owner}: has its own base_url, so its key must be in .env")
    return {"model": model} | llm if llm else chosen or None


def note_variables() -> None:
    keys = [name for name in run.changed_variables() if SECRET_NAME.search(name)]
    if keys:
        report.note(f"the code sets {', '.join(keys)}: the export needs them in .env")
    if os.path.exists(os.path.join(run.folder, ".env")):
        report.note("the original's .env is not copied: the export may need its model and keys")


def by_reference(values: dict[str, Any], owner: str, prefix: str = "") -> dict[str, str]:
    """Any value that is long enough to be a key becomes ${NAME}."""
    written = {}
    for name, value in values.items():
        if SECRET_NAME.search(name):
            report.hide(value)
        elif len(str(value)) < SHORTEST_SECRET:
            written[name] = str(value)
            continue
        variable = prefix + re.sub(r"\W", "_", name).upper() if prefix else name
        written[name] = f"${{{variable}:-}}"
        report.note(f"{owner}: set {variable} for its MCP server")
    return written


def server_of(described: Any, owner: str) -> Any:
    if isinstance(described, str):
        return address(described, owner)
    server = dict(described)
    if "url" in server:
        server["url"] = address(server["url"], owner)
    words = [str(word) for word in (server.get("command", ""), *server.get("args", []))]
    for word, following in zip(words, [*words[1:], ""]):
        option, has_value, value = word.partition("=")
        if SECRET_NAME.search(option) and (has_value or option.startswith("-")):
            report.hide(value or following)
    if "python" in os.path.basename(words[0]) or any(word.endswith(".py") for word in words):
        report.programs[f"The MCP server of {owner}"] = None
    own = {k: v for k, v in server.get("env", {}).items() if run.variables.get(k) != v}
    server["env"] = by_reference(own, owner)
    server["headers"] = by_reference(server.get("headers", {}), owner, "MCP_")
    return {name: value for name, value in server.items() if value != {}}
