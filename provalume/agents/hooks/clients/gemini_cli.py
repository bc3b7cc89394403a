"""Gemini CLI: the exit status is a line of text, which a command can also print."""

import re
from pathlib import PurePath

from provalume.agents.hooks.events import (
    AfterCommand,
    AfterEdit,
    AfterRead,
    BeforeCommand,
    BeforeCompaction,
    Client,
    HookEvent,
    SessionStart,
    UserPrompt,
)
from provalume.model.values import Json, mapping, text
from provalume.text.patterns import lazy

SHELL_TOOL = "run_shell_command"
_READ = "read_file"
EDIT_TOOLS = ("replace", "write_file")
# A display that is shorter than this could be the footer's own words, printed by the command.
_TELLING_LENGTH = 100
_FOOTER_LINE = lazy(r"(Exit Code|Signal|Background PIDs|Error): (.*)")
_OPENING_TAG = lazy(r"\A<untrusted_context(?: [^>\n]{1,200})?>\n")
_LAST_LINE = lazy(r"Process Group PGID: \d+")


def read(payload: Json) -> HookEvent | None:
    event, tool = text(payload, "hook_event_name"), text(payload, "tool_name")
    given, response = mapping(payload.get("tool_input")), mapping(payload.get("tool_response"))
    if event == "SessionStart":
        return SessionStart(resumed=payload.get("source") == "resume")
    if event == "BeforeAgent":
        return UserPrompt(_persons_words(text(payload, "prompt")))
    if event == "PreCompress":
        # The automatic kind fires before every request, whether or not anything is compressed.
        return BeforeCompaction() if payload.get("trigger") == "manual" else None
    if event == "AfterTool" and tool == _READ:
        return None if response.get("error") else AfterRead((text(given, "file_path"),))
    if event == "AfterTool" and tool in EDIT_TOOLS:
        return None if response.get("error") else AfterEdit((text(given, "file_path"),))
    command, cwd = text(given, "command"), PurePath(text(payload, "cwd"), text(given, "dir_path"))
    if tool != SHELL_TOOL or not command:
        return None
    if event == "BeforeTool":
        return BeforeCommand(command, str(cwd))
    if event != "AfterTool":
        return None
    ended = (None, "") if given.get("is_background") else ending(response)
    return AfterCommand(command, str(cwd), *ended)


def _persons_words(prompt: str) -> str:
    """What hooks said at the start, our briefing among it, stands before the first prompt."""
    if prompt.startswith("<hook_context>"):
        return prompt.partition("</hook_context>")[2]
    return prompt


def ending(response: Json) -> tuple[int | None, str]:
    """The exit status and the output in a shell call's response."""
    content = _OPENING_TAG.sub("", text(response, "llmContent"))
    output, _, last = content.removesuffix("\n</untrusted_context>").rpartition("\n")
    if not output.startswith("Output: ") or not _LAST_LINE.fullmatch(last):
        return None, ""
    # What is displayed is the output alone, so whatever follows it is the client's.
    output, displayed = output.removeprefix("Output: "), _displayed(response.get("returnDisplay"))
    footer: dict[str, str] = {}
    while not _is_displayed(output, displayed):
        rest, _, last = output.rpartition("\n")
        if not (found := _FOOTER_LINE.fullmatch(last)) or found[1] in footer:
            break
        output, footer[found[1]] = rest, found[2]
    status = footer.get("Exit Code", "0")
    if footer.keys() & {"Signal", "Error"} or not re.fullmatch(r"\d{1,10}", status):
        return None, ""
    printed = "" if output == "(empty)" else output
    return None if response.get("error") and not int(status) else int(status), printed


def _displayed(shown: object) -> str:
    """What the person saw, without white space. In a terminal it is rows of styled pieces."""
    if isinstance(shown, list):
        rows = (row for row in shown if isinstance(row, list))
        shown = "".join(text(mapping(piece), "text") for row in rows for piece in row)
    return "".join(shown.split()) if isinstance(shown, str) else ""


def _is_displayed(output: str, displayed: str) -> bool:
    """A terminal wraps and pads its rows, and may keep only the last ones."""
    squeezed = "".join(output.replace("&lt;/untrusted_context&gt;", "</untrusted_context>").split())
    if squeezed == displayed:
        return True
    return len(displayed) >= _TELLING_LENGTH and squeezed.endswith(displayed)


def _deny(reason: str) -> Json:
    return {"decision": "deny", "reason": reason}


CLIENT = Client(
    "gemini-cli",
    {
        "SessionStart": None,
        "SessionEnd": None,
        "BeforeAgent": None,
        "PreCompress": "manual",
        "BeforeTool": SHELL_TOOL,
        "AfterTool": "|".join((SHELL_TOOL, _READ, *EDIT_TOOLS)),
    },
    read,
    _deny,
    hears_before=False,
)
