"""python_runner.py SESSION MESSAGE: the kind of engine that crew replaces, on real CrewAI.

It loads the session, gives one agent the history, the message and two tools, appends the exchange
and prints the envelope.
"""

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool

SESSIONS = Path.home() / "agenttests/crewai/sessions"


@tool("get_working_folder")
def get_working_folder() -> str:
    """Return the agent's current working folder (absolute path)."""
    return os.getcwd()


@tool("run_shell")
def run_shell(command: str) -> str:
    """Run a shell command in the working folder and return its output."""
    done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=60)
    return done.stdout + done.stderr


def answer(history, message):
    agent = Agent(
        role="Conversational assistant",
        goal="Answer the user, using the prior conversation for context and tools for "
        "operational questions.",
        backstory="You keep track of everything said earlier in this session.",
        tools=[get_working_folder, run_shell],
        llm=LLM(model=os.environ["OPENAI_MODEL"], provider="openai"),
    )
    lines = "\n".join(f"{entry['role']}: {entry['content']}" for entry in history)
    task = Task(
        description="Here is the conversation so far in this session (may be empty):\n"
        f"{lines or '(no prior messages)'}\n\nNew user message: {message}\n\n"
        "Reply concisely to the new user message.",
        expected_output="A concise reply.",
        agent=agent,
    )
    return str(Crew(agents=[agent], tasks=[task]).kickoff()).strip()


def main(session, message):
    sys.stdout = sys.stderr  # CrewAI prints, even after the crew has finished.
    session = session or str(uuid.uuid4())
    path = SESSIONS / f"{session}.json"
    history = json.loads(path.read_text()) if path.exists() else []
    reply = answer(history, message)
    history += [{"role": "user", "content": message}, {"role": "assistant", "content": reply}]
    SESSIONS.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(history, indent=2))
    print(json.dumps({"result": reply, "session_id": session}), file=sys.__stdout__)


if __name__ == "__main__":
    main(*sys.argv[1:])
