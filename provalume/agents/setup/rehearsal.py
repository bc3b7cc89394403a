"""Playing a client's part: sending its hooks what it would send them about a command."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from provalume.agents.hooks.clients import client_named
from provalume.agents.hooks.clients.files import json_object
from provalume.agents.setup.entries import FoundHook
from provalume.agents.setup.launch import Hook
from provalume.git.process import kill_group
from provalume.model.events import mapping, text
from provalume.model.values import Json

_TIMEOUT_SECONDS = 10
# The event and the tool, where they are not Claude Code's.
_BEFORE_COMMAND = {
    "gemini-cli": ("BeforeTool", "run_shell_command"),
    "opencode": ("PreToolUse", "bash"),
    "cursor": ("preToolUse", "Shell"),
    "vscode": ("PreToolUse", "run_in_terminal"),
}


class Rehearsal:
    def __init__(self, client: str, hooks: Sequence[FoundHook], root: Path) -> None:
        self._client = client
        self._hooks = hooks
        self._root = root
        self._transcript = root.parent / "transcript.jsonl"
        self._calls = count(1)
        # What the hooks wrote to stderr, which `|| true` would otherwise leave unnoticed.
        self.complaints: list[str] = []

    def start(self, session: str) -> str:
        event = "sessionStart" if self._client == "cursor" else "SessionStart"
        return self._fire(event, session, "startup", {"source": "startup"})

    def command(self, session: str, line: str, status: int, output: str) -> str:
        """Report a command before and after it ran. Returns the context that the hooks gave."""
        first, tool = _BEFORE_COMMAND.get(self._client, ("PreToolUse", "Bash"))
        call: Json = {"tool_name": tool, "tool_input": {"command": line}}
        if self._client not in ("gemini-cli", "copilot"):
            call["tool_use_id"] = f"call_{next(self._calls)}"
        before = self._fire(first, session, tool, call)
        event, result = self._result(call, status, output)
        return before + self._fire(event, session, tool, call | result)

    def _result(self, call: Json, status: int, output: str) -> tuple[str, Json]:
        if self._client == "gemini-cli":
            footer = (f"Exit Code: {status}\n" if status else "") + "Process Group PGID: 1"
            told = f"<untrusted_context>\nOutput: {output}\n{footer}\n</untrusted_context>"
            return "AfterTool", {"tool_response": {"llmContent": told, "returnDisplay": output}}
        if self._client == "codex":
            item = {"type": "CommandExecution", "id": call["tool_use_id"], "exit_code": status}
            item |= {"status": "failed" if status else "completed", "aggregated_output": output}
            line = {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}
            with self._transcript.open("a", encoding="utf-8") as transcript:
                transcript.write(json.dumps(line) + "\n")
            return "PostToolUse", {"tool_response": output}
        if self._client == "copilot":
            told = f"{output}\n<shellId: 0 completed with exit code {status}>"
            result = {"result_type": "success", "text_result_for_llm": told}
            return "PostToolUse", {"tool_result": result}
        if self._client == "opencode":
            ended = {"output": output, "metadata": {"exit": status}}
            return "PostToolUse", {"tool_response": ended}
        if self._client == "cursor":
            told = json.dumps({"exitCode": status, "stdout": output})
            return "postToolUse", {"tool_output": told}
        if self._client == "vscode":
            return "PostToolUse", {"tool_response": output}
        if status:
            error = f"Exit code {status}\n{output}"
            return "PostToolUseFailure", {"error": error, "is_interrupt": False}
        response = {"stdout": output, "stderr": "", "interrupted": False}
        return "PostToolUse", {"tool_response": response}

    def _fire(self, event: str, session: str, matched: str, fields: Json) -> str:
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self._root)}
        payload |= {"transcript_path": str(self._transcript), **fields}
        return "".join(
            self._context(self._run(it.hook, payload), event)
            for it in self._hooks
            if it.event == event and re.search(str(it.matcher or ""), matched)
        )

    def _context(self, said: bytes, event: str) -> str:
        """The text in a reply, if the reply has the very shape that this client takes."""
        reply = json_object(said.decode(errors="replace"))
        holder = mapping(reply.get("hookSpecificOutput", reply))
        told = text(holder, "additionalContext") or text(holder, "additional_context")
        return told if reply == client_named(self._client).add_context(event, told) else ""

    def _run(self, hook: Hook, payload: Json) -> bytes:
        pipe = subprocess.PIPE
        with subprocess.Popen(
            _starting(hook),
            cwd=self._root,
            env=environment(),
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            start_new_session=True,
        ) as process:
            try:
                said, complaint = process.communicate(
                    json.dumps(payload).encode(), _TIMEOUT_SECONDS
                )
            except subprocess.TimeoutExpired:
                said, complaint = b"", b"a hook did not end in time"
            finally:
                if process.returncode is None:
                    kill_group(process)
        self.complaints += complaint.decode(errors="replace").strip().splitlines()[-1:]
        return said


def environment() -> dict[str, str]:
    """Ours, less whatever could lead a child back to the user's own project."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") and not name.endswith("_PROJECT_DIR")
    }


def _starting(hook: Hook) -> list[str]:
    """The program and the arguments with which a client would start a hook."""
    if hook.shell == "powershell":
        return [shutil.which("pwsh") or "powershell", "-NoProfile", "-Command", hook.line]
    if hook.shell == "sh":
        shell = (shutil.which("bash") or "bash") if sys.platform == "win32" else "/bin/sh"
        return [shell, "-c", hook.line]
    return shlex.split(hook.line)
