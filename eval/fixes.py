"""Whether the fix that is named after a failure is what the agent did next."""

from typing import Any

from provalume import Provalume
from provalume.memory.runs import main_parts
from provalume.memory.wording import WORKAROUNDS, fixes_of
from provalume.text.shell import Role, Work, read_line


def fix_was_taken(pv: Provalume, steps: list[dict[str, Any]], index: int) -> bool | None:
    """None unless the same error has a fix that is a command, and the run goes on."""
    row = steps[index]
    warning = pv.preflight(command=row["command"], error_text=row["output"], record=False)
    known = [it for it in warning.matches if it.confidence >= 0.9 and it.what_later_worked]
    following = _next_work(steps, index)
    if not known or not following:
        return None
    store = pv._project.store
    with store.reading():
        gotcha = store.memory(known[0].memory_id)
    named = [
        command
        for fix in fixes_of(gotcha.content if gotcha else {})
        for command in ([fix["command"]] if fix["kind"] in WORKAROUNDS else fix.get("installs", []))
    ]
    wanted = {_gist(part) for command in named for part in main_parts(read_line(command))}
    return bool(wanted & set(map(_gist, following))) if wanted else None


def _gist(part: Work) -> tuple[object, ...]:
    """An install is what it installs and how. Anything else is its shape."""
    return (part.action, part.flags, part.targets) if part.role is Role.INSTALL else (part.shape,)


def _next_work(steps: list[dict[str, Any]], index: int) -> list[Work]:
    """The parts of the run's next line that does more than look around."""
    for row in steps[index + 1 : index + 50]:
        if row["run"] != steps[index]["run"]:
            break
        parts = read_line(row.get("command", "")).parts
        if doing := [part for part in parts if part.role not in (Role.PROBE, Role.SETUP)]:
            return doing
    return []
