"""Playing a client's part: sending its hooks what it would send them about a command."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from provalume.agents.setup.entries import FoundHook
from provalume.git.process import kill_group
from provalume.model.events import mapping, text
from provalume.model.values import Json

_TIMEOUT_SECONDS = 10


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
        return self._fire("SessionStart", session, "startup", {"source": "startup"})

    def command(self, session: str, line: str, status: int, output: str) -> str:
        """Report a command before and after it ran. Returns the context that the hooks gave."""
        gemini = self._client == "gemini-cli"
        tool = "run_shell_command" if gemini else "Bash"
        call: Json = {"tool_name": tool, "tool_input": {"command": line}}
        call |= {} if gemini else {"tool_use_id": f"call_{next(self._calls)}"}
        before = self._fire("BeforeTool" if gemini else "PreToolUse", session, tool, call)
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
        if status:
            error = f"Exit code {status}\n{output}"
            return "PostToolUseFailure", {"error": error, "is_interrupt": False}
        response = {"stdout": output, "stderr": "", "interrupted": False}
        return "PostToolUse", {"tool_response": response}

    def _fire(self, event: str, session: str, matched: str, fields: Json) -> str:
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self._root)}
        payload |= {"transcript_path": str(self._transcript), **fields}
        return "".join(
            _context(self._run(it.hook.line, payload), event)
            for it in self._hooks
            if it.event == event and re.search(str(it.matcher or ""), matched)
        )

    def _run(self, line: str, payload: Json) -> bytes:
        shell = (shutil.which("bash") or "bash") if sys.platform == "win32" else "/bin/sh"
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [shell, "-c", line],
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


def _context(said: bytes, event: str) -> str:
    with suppress(ValueError):
        answer = mapping(mapping(json.loads(said)).get("hookSpecificOutput"))
        # Clients drop context that does not name its event.
        return text(answer, "additionalContext") if answer.get("hookEventName") == event else ""
    return ""
