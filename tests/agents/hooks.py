"""Playing a client's side of the hook protocol, from payloads that real clients sent."""

import io
import itertools
import json
import signal
import sys
from pathlib import Path
from unittest import mock

from provalume.agents.hooks.runner import respond

PAYLOADS = Path(__file__).parent.parent / "data" / "hook-payloads"
CLIENTS = ("claude-code", "codex", "gemini-cli")
_CALLS = itertools.count()


def recorded(client, name, root):
    """A captured payload, moved to another project."""
    text = (PAYLOADS / client / f"{name}.json").read_text()
    return json.loads(text.replace("/home/dev/shop", root.as_posix()))


def send(client, payload, *, hold=False, wiring="local"):
    """Run the hook in this process, which is what `provalume hook` does after parsing."""
    stdin = io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode()))
    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGALRM)}
    try:
        with mock.patch.object(sys, "stdin", stdin):
            return respond(client, hold=hold, wiring=wiring)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def context(reply):
    return reply["hookSpecificOutput"]["additionalContext"] if reply else ""


class Agent:
    """One conversation."""

    def __init__(self, repo, session, client="claude-code", *, hold=False, subagent=None):
        self.repo, self.client, self.hold = repo, client, hold
        self.gemini = client == "gemini-cli"
        self.common = {"session_id": session, "cwd": str(repo.path)}
        self.common |= {"agent_id": subagent} if subagent else {}

    def payload(self, event, **rest):
        call = {} if self.gemini else {"tool_use_id": f"call_{next(_CALLS)}"}
        return self.common | {"hook_event_name": event} | call | rest

    def send(self, event, **rest):
        return send(self.client, self.payload(event, **rest), hold=self.hold)

    def start(self, source="startup"):
        event = "SubagentStart" if "agent_id" in self.common else "SessionStart"
        return context(self.send(event, source=source))

    def prompt(self, said):
        return context(self.send("BeforeAgent" if self.gemini else "UserPromptSubmit", prompt=said))

    def read(self, name):
        if self.client == "codex":
            return self.after(f"sed -n '1,200p' {name}")
        event, tool = ("AfterTool", "read_file") if self.gemini else ("PostToolUse", "Read")
        given = {"file_path": str(self.repo.path / name)}
        return context(self.send(event, tool_name=tool, tool_input=given))

    def before(self, command):
        return self.send("BeforeTool" if self.gemini else "PreToolUse", **self._shell(command))

    def after(self, command, status=0, output=""):
        return context(send(self.client, self.result(command, status, output), hold=self.hold))

    def result(self, command, status=0, output=""):
        shell = self._shell(command)
        if self.gemini:
            code = f"\nExit Code: {status}" if status else ""
            content = f"Output: {output or '(empty)'}{code}\nProcess Group PGID: 7"
            response = {"llmContent": content, "returnDisplay": output}
            return self.payload("AfterTool", tool_response=response, **shell)
        if self.client == "codex":
            payload = self.payload("PostToolUse", tool_response=output, **shell)
            item = {"type": "CommandExecution", "id": payload["tool_use_id"], "exit_code": status}
            item["status"] = "failed" if status else "completed"
            transcript = self.repo.path.parent / "rollout.jsonl"
            transcript.write_text(json.dumps({"payload": {"type": "item_completed", "item": item}}))
            return payload | {"transcript_path": str(transcript)}
        if status:
            error = f"Exit code {status}\n{output}"
            return self.payload("PostToolUseFailure", error=error, **shell)
        return self.payload("PostToolUse", tool_response={"stdout": output}, **shell)

    def run(self, command, status=0, output=""):
        """All that the model is told about one command."""
        return context(self.before(command)) + self.after(command, status, output)

    def edit(self, name, content="changed\n"):
        self.repo.write({name: content})
        path = {"file_path": str(self.repo.path / name)}
        event, tool, given = {
            "claude-code": ("PostToolUse", "Write", path),
            "codex": ("PostToolUse", "apply_patch", {"command": f"*** Update File: {name}\n"}),
            "gemini-cli": ("AfterTool", "write_file", path),
        }[self.client]
        return context(self.send(event, tool_name=tool, tool_input=given))

    def _shell(self, command):
        tool = "run_shell_command" if self.gemini else "Bash"
        return {"tool_name": tool, "tool_input": {"command": command}}
