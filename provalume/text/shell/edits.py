"""Which files a step of a shell line writes."""

import posixpath

from provalume.text.patterns import lazy
from provalume.text.shell.model import Role, Step, Work
from provalume.text.shell.words import CUT, locate

# These write each of their operands.
_WRITERS = ("mv", "rm", "rmdir", "mkdir", "touch", "tee", "truncate", "git rm", "git mv")
_WRITERS_IN_PLACE = ("sed", "awk", "gawk", "yq", "perl", "ruby", "git restore")
_PATCHERS = ("apply_patch", "patch", "git apply", "git am")
_PATCHED = lazy(
    r"(?m)^(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |\+\+\+ (?!/dev/null)(?:b/)?)"
    r"([^\t\r\n]+)"
)
_NOT_ONE_PATH = lazy(r"[$`*?{\n]")


def written_paths(work: Work, step: Step, command: str = "") -> list[str] | None:
    """The paths that an edit writes, from the project's root. None if the line does not name all.

    A patch's paths are read from `command`, the line with its content still in it.
    """
    named = _operands_written(work, command) if work.role is Role.EDIT else []
    if named is None or (work.role is Role.EDIT and not named and not step.writes):
        return None
    paths = [*step.writes, *(locate(work.directory, it) for it in named)]
    return None if any(map(_NOT_ONE_PATH.search, paths)) else list(dict.fromkeys(paths))


def _operands_written(work: Work, command: str) -> list[str] | None:
    action, targets = work.action, [it for it in work.targets if it and not CUT.search(it)]
    if action in _PATCHERS:
        return _PATCHED.findall(command) or None
    if action in ("cp", "ln", "mv") and len(targets) > 1:
        *sources, goal = targets
        into = len(sources) > 1 or goal in (".", "..") or work.text.endswith("/")
        made = [posixpath.join(goal, posixpath.basename(it)) for it in sources] if into else [goal]
        return [*sources, *made] if action == "mv" else made
    if action in ("chmod", "chown"):
        return targets[1:] or targets
    if action in _WRITERS or (action == "git checkout" and " -- " in work.text):
        return work.text.rpartition(" -- ")[2].split() if action == "git checkout" else targets
    if action in _WRITERS_IN_PLACE and ">" not in work.text:
        return targets or None
    return [] if ">" in work.text else None
