"""Telling a project's own commands from a run's experiments, and spelling them for the next run."""

import posixpath
import re

from provalume.text.patterns import lazy
from provalume.text.shell import Role, Work
from provalume.text.shell.purposes import Purpose, purpose_of
from provalume.text.shell.words import is_anchored, is_temporary, locate, spell_path, tidy, unquote

TARGET = "<target>"

_WORD = lazy(r"""(?:'[^']*+'|"(?:\\.|[^"\\])*+"|\\.|\S)+""")
_EVERYTHING = (".", "...", "./...", "discover")
_CHECKS = (Purpose.TEST, Purpose.LINT, Purpose.TYPES, Purpose.FORMAT)


def script_path(work: Work) -> str:
    """The file that a command runs, from the project's top. Empty for an installed tool."""
    if work.action != "./script":
        return ""
    return locate(work.directory, unquote(work.family.rpartition("&& ")[2]))


def is_experiment(work: Work) -> bool:
    """Whether a command runs an inline program, or a script that is not named like a runner."""
    if work.role is Role.SCRIPT or work.cut or "\n" in work.text or is_temporary(work.directory):
        return True
    return work.action == "./script" and purpose_of(work) is None


def is_housekeeping(work: Work) -> bool:
    minor = work.role in (Role.PROBE, Role.SETUP, Role.EDIT)
    return minor or work.routine or work.tool in ("git", "gh", "xargs", "find")


def is_one_test(work: Work) -> bool:
    named = any(
        re.search(r"::|:\d+$|\.test_\w+\.test_|\.[A-Z]\w+\.test", it) for it in work.targets
    )
    return named or bool(work.filters)


def is_whole(work: Work) -> bool:
    """Whether a command names no part of the project to work on."""
    return not work.filters and all(target in _EVERYTHING for target in work.targets)


def generalise(work: Work) -> str:
    """A check with a placeholder for the files and tests that it was run on. Others are kept."""
    if is_whole(work) or purpose_of(work) not in _CHECKS:
        return work.text
    names = {unquote(it.partition(" ")[2]) for it in work.filters}
    lead, joint, call = work.text.rpartition("&& ") if "&&" not in "".join(names) else ("", "", "")
    words: list[str] = []
    for word in _WORD.findall(call or work.text):
        value = unquote(word)
        flag, equals, given = value.partition("=")
        if words and tidy(value, work.directory) in work.targets:
            words += [] if words[-1] == TARGET else [TARGET]
        elif value in names or (equals and given in names):
            words.append("<name>" if value in names else f"{flag}=<name>")
        else:
            words.append(word)
    return lead + joint + " ".join(words)


def spelt_beside(work: Work, failed: Work) -> str:
    """An absolute `cd` to where a failure was met is only how that run reached its checkout."""
    said = generalise(work)
    moved = f"cd {spell_path(failed.directory)} && "
    return said.replace(moved, "") if is_anchored(failed.directory) else said


def step_identity(work: Work) -> str:
    """An install is one step, from whichever folder and with whichever flags it names a package."""
    if work.role is not Role.INSTALL:
        return work.key
    local = not work.targets or work.scope or any(it.startswith(".") for it in work.targets)
    return " ".join([work.directory if local else "", work.action, *work.scope, *work.targets])


def closeness(work: Work, folder: str) -> int:
    """2 for a command of the package that holds `folder`, 1 for one at the top, and else 0."""
    if folder and not is_anchored(folder):
        places = [work.directory, *(locate(work.directory, it) for it in work.targets[:5])]
        places = [it.removesuffix("...").rstrip("/") for it in places]
        named = {posixpath.basename(re.sub(r"^\S+ ", "", it).strip("'.")) for it in work.scope}
        if any(it and (is_within(folder, it) or is_within(it, folder)) for it in places):
            return 2
        if named & set(folder.split("/")):
            return 2
    return 0 if work.directory and not is_anchored(work.directory) else 1


def is_within(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")
