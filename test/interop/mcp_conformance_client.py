"""The client that the MCP conformance suite runs: crew, with a scripted model that calls each tool.

Usage: mcp_conformance_client.py [--pinned] URL. --pinned sets "protocol" for stateless scenarios.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import CREW, say
from route import Route

SAMPLES = {"string": "x", "number": 2, "integer": 2, "boolean": True}


def calls_for(request):
    context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    if "toolCalls" in context:
        return context["toolCalls"]
    tools = [tool["function"] for tool in request.json.get("tools", [])]
    schemas = {tool["name"]: tool["parameters"] for tool in tools}
    if "json_schema_echo" in schemas:
        shown = schemas["json_schema_2020_12_tool"]
        return [{"name": "json_schema_echo", "arguments": {"schema": shown}}]
    return [
        {
            "name": name,
            "arguments": {k: SAMPLES.get(v.get("type")) for k, v in schema["properties"].items()},
        }
        for name, schema in schemas.items()
    ]


def model(request):
    calls = [] if request.said("result") else calls_for(request)
    return {"call": calls} if calls else say(json.dumps(request.said("result")))


def main():
    server = {"url": sys.argv[-1]}
    if "--pinned" in sys.argv and os.environ["MCP_CONFORMANCE_PROTOCOL_VERSION"] == "2026-07-28":
        server["protocol"] = "2026-07-28"
    with Route(model) as route, tempfile.NamedTemporaryFile("w") as config:
        json.dump({"mcpServers": {"suite": server}}, config)
        config.flush()
        options = ["--no-save", "--tools", "none", "--mcp-config", config.name]
        env = {"OPENAI_BASE_URL": route.url, "OPENAI_MODEL": "scripted"}
        return subprocess.run([CREW, *options, "--", "", "Go."], env=env, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
