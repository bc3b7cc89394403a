"""Claude Code: a failure has an event of its own, and a time-out looks like a success."""

from provalume.agents.hooks.clients.files import tail
from provalume.agents.hooks.events import (
    AfterCommand,
    AfterEdit,
    AfterRead,
    BeforeCommand,
    Client,
    HookEvent,
    SessionStart,
    UserPrompt,
    denied_tool_use,
)
from provalume.model.values import Json, mapping, text
from provalume.text.patterns import lazy

SHELL_TOOLS = ("Bash", "PowerShell")
EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_KEPT_OF_PERSISTED = 200_000
_FAILURE = lazy(r"(?:Error: )?Exit code (\d{1,10})(?:\n|\Z)")
_CUT = lazy(r"\n\.\.\. \[(\d{1,9}) characters truncated\] \.\.\.\n")
# A failure's output is cut from its first so many characters, and the rest is lost.
_WINDOW = 30_000
# With any of these a "success" did not exit 0, or has not exited yet.
_UNFINISHED = ("interrupted", "backgroundTaskId", "timedOutAfterMs")
_REINTERPRETED = ("exitMeaning", "returnCodeInterpretation")


def read(payload: Json) -> HookEvent | None:
    event, tool = text(payload, "hook_event_name"), text(payload, "tool_name")
    given = mapping(payload.get("tool_input"))
    if event in ("SessionStart", "SubagentStart"):
        return SessionStart(resumed=payload.get("source") == "resume")
    if event == "UserPromptSubmit":
        # The end of a background command is also reported as a prompt.
        prompt = text(payload, "prompt")
        return None if prompt.startswith("<task-notification>") else UserPrompt(prompt)
    if event == "PostToolUse" and tool == "Read":
        return AfterRead((text(given, "file_path"),))
    if event == "PostToolUse" and tool in EDIT_TOOLS:
        return edit_event(given)
    command, cwd = text(given, "command"), text(payload, "cwd")
    if tool not in SHELL_TOOLS or not command:
        return None
    if event == "PreToolUse":
        return BeforeCommand(command, cwd)
    if event == "PostToolUse":
        response = payload.get("tool_response")
        if given.get("run_in_background") or not isinstance(response, dict):
            return AfterCommand(command, cwd, None)
        status, output = success(response)
        rest = tail(text(response, "persistedOutputPath"), _KEPT_OF_PERSISTED)
        if response.get("persistedOutputPath") and output:
            # The payload holds only the start, which must not be read as the whole.
            output += "\n[…]\n"
        return AfterCommand(command, cwd, status, rest.decode(errors="replace") or output)
    if event == "PostToolUseFailure":
        ended = (None, "") if payload.get("is_interrupt") else failure(text(payload, "error"))
        return AfterCommand(command, cwd, *ended)
    return None


def edit_event(given: Json) -> AfterEdit:
    return AfterEdit((text(given, "file_path") or text(given, "notebook_path"),))


def success(response: Json) -> tuple[int | None, str]:
    """The exit status and the output of a call that the client counts as a success."""
    if any(map(response.get, _UNFINISHED)):
        return None, ""
    output = "\n".join(filter(None, (text(response, "stdout"), text(response, "stderr"))))
    return None if any(map(response.get, _REINTERPRETED)) else 0, output


def failure(error: str) -> tuple[int | None, str]:
    """The exit status and the output in an error. One with no status is not the command's own."""
    found = _FAILURE.match(error)
    output = error[found.end() :] if found else ""
    if not found or not int(found[1]) or output.startswith("Command timed out"):
        return None, ""
    from provalume.text.output.causes.failure_signs import shows_failure

    cut = _CUT.search(output)
    # Two faults would look alike if they were known only by the chatter that came before them.
    chatter = cut and len(output) + int(cut[1]) >= _WINDOW and not shows_failure(output)
    return int(found[1]), "" if chatter else output


CLIENT = Client(
    "claude-code",
    {
        "SessionStart": None,
        "SessionEnd": None,
        "SubagentStart": None,
        "UserPromptSubmit": None,
        "PreToolUse": "|".join(SHELL_TOOLS),
        "PostToolUse": "|".join((*SHELL_TOOLS, "Read", *EDIT_TOOLS)),
        "PostToolUseFailure": "|".join(SHELL_TOOLS),
    },
    read,
    denied_tool_use,
    reports_final_cwd=True,
    powershell_on_windows=False,
)
