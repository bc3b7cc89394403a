"""Commands that prepare or tidy a checkout, and whose passing says nothing about the project."""

import re

from provalume.model.contents.procedures import ProcedureContent
from provalume.model.memories import Memory, is_made_of_runs
from provalume.text.shell import Role, Work
from provalume.text.shell.purposes import Purpose, purpose_of

_CHECKING = (Purpose.TEST, Purpose.LINT, Purpose.TYPES, Purpose.BUILD)
_CHORE_WORDS = frozenset(
    {"clean", "distclean", "prune", "purge", "reset", "gc", "cache", "install", "uninstall"}
    | {"update", "upgrade", "fetch", "pull", "login", "logout", "config", "init", "use", "enable"}
    | {"up", "down", "start", "stop", "restart", "kill", "rm"}
)


def is_chore(memory: Memory) -> bool:
    """Whether a memory only says that installs, formatting or housekeeping have passed."""
    return is_made_of_runs(memory) and all(map(_is_chore, ProcedureContent.of(memory).parts))


def _is_chore(work: Work) -> bool:
    if purpose := purpose_of(work):
        return purpose not in _CHECKING
    if work.role is not Role.WORK or work.routine:
        return True
    call = " ".join([work.family.rpartition("&& ")[2], *work.targets[:1]])
    # `db:reset` and `scripts/clean.sh` are chores, and `check_config.py` is not.
    return not _CHORE_WORDS.isdisjoint(re.split(r"[\s:./]+", call))
