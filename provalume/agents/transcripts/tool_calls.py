"""What a transcript says was done, in terms that no client owns."""

from typing import NamedTuple

from provalume.agents.hooks.events import AfterCommand, AfterEdit


class Setting(NamedTuple):
    """Where a conversation stood. Whatever its transcript does not say is empty."""

    session: str = ""
    cwd: str = ""
    branch: str = ""
    model: str = ""


class ToolCall(NamedTuple):
    """A tool call that has ended."""

    moment: AfterCommand | AfterEdit
    call: str
    setting: Setting
    # When it ended, if that is not the time of the line that tells of it.
    ended_at: str = ""
