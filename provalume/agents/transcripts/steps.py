"""What a transcript says was done, in terms that no client owns."""

from typing import NamedTuple

from provalume.agents.moments import Edited, Ran


class Setting(NamedTuple):
    """Where a conversation stood. Whatever its transcript does not say is empty."""

    session: str = ""
    cwd: str = ""
    branch: str = ""
    model: str = ""


class Step(NamedTuple):
    """A tool call that has ended."""

    moment: Ran | Edited
    call: str
    setting: Setting
