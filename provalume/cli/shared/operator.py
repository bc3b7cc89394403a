"""Telling the person at an editor's terminal from the agent whose variable that terminal has."""

import os

from provalume.cli.shared.terminal import ask, is_interactive
from provalume.config.settings import EDITORS_MARKER, agent_markers, agent_shell

_QUESTION = (
    f"{EDITORS_MARKER} is set, as in an agent's shell. Are you a person typing in this terminal?"
    " [y/N] "
)


def agent_shell_after_asking() -> str | None:
    """As `agent_shell`, once a person has had the chance to say that they are one.

    Only an answer at a terminal counts, and for this command alone: an agent has no terminal, and
    could copy a flag or a variable.
    """
    in_doubt = agent_markers() == [EDITORS_MARKER] and is_interactive()
    if in_doubt and (ask(_QUESTION) or "").lower() in ("y", "yes"):
        # So that what this command records is not marked as an agent's either.
        del os.environ[EDITORS_MARKER]
    return agent_shell()
