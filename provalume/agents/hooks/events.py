"""What happens in an agent's conversation, in terms that no client owns."""

from collections.abc import Callable, Mapping
from typing import Literal

from provalume._named_tuple import NamedTuple
from provalume.model.values import Json

# Where a hook is written: in a user's own settings, in a team's, or in the Claude Code plugin.
Wiring = Literal["local", "shared", "plugin"]


class SessionStart(NamedTuple):
    """A conversation or a subagent starts. When `resumed`, the model remembers what it was told."""

    resumed: bool = False


class UserPrompt(NamedTuple):
    """The person has written to the model. The text is never stored or logged."""

    text: str


class BeforeCompaction(NamedTuple):
    """The model is about to forget, at an event whose reply it will never see."""


class BeforeCommand(NamedTuple):
    """A shell line is about to be run."""

    command: str
    cwd: str


class AfterCommand(NamedTuple):
    """A shell line has ended, or has been left running. `exit_code` is None unless it is known."""

    command: str
    cwd: str
    exit_code: int | None
    output: str = ""


class AfterEdit(NamedTuple):
    paths: tuple[str, ...]


class AfterRead(NamedTuple):
    paths: tuple[str, ...]


HookEvent = (
    SessionStart
    | UserPrompt
    | BeforeCompaction
    | BeforeCommand
    | AfterCommand
    | AfterEdit
    | AfterRead
)


def with_context(event: str, text: str) -> Json:
    """The reply that gives a model some text.

    Most clients take this, and Codex drops it if there is any other key.
    """
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def denied_tool_use(reason: str) -> Json:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


class Client(NamedTuple):
    """One client's side of the hook protocol."""

    name: str
    # The events to subscribe to, each with its matcher.
    events: Mapping[str, str | None]
    read: Callable[[Json], HookEvent | None]
    deny: Callable[[str], Json]
    # Whether context that is given before a command reaches the model at all.
    hears_before: bool = True
    # Whether the directory reported after a command is the one that it ended in.
    reports_final_cwd: bool = False
    # The reply that gives the model some text, from the event's name and the text.
    add_context: Callable[[str, str], Json] = with_context
    # The payload with Claude Code's names for its session, event, directory and call.
    normalise: Callable[[Json], Json] = dict
    # Whether it also runs hooks that were written for other clients, so that an event comes twice.
    runs_others_hooks: bool = False
    # Whether its shell on Windows is PowerShell, whatever the tool is called.
    powershell_on_windows: bool = True
