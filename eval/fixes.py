"""Whether the fix that is named after a failure is what the agent did next."""

from typing import Any

from provalume import Provalume
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.fixes import WORKAROUNDS, Fix
from provalume.model.runs import main_parts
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
        content = GotchaContent.of(store.memory(known[0].memory_id))
    fixes = [it for it in content.fixes if it.kind in WORKAROUNDS or it.steps]
    failed = content.parts[0]
    return any(_applies(it, failed, part) for it in fixes for part in following) if fixes else None


def _applies(fix: Fix, failed: Work, step: Work) -> bool:
    """A step takes a fix that names it, or that makes the same change to the same tool."""
    if fix.kind not in WORKAROUNDS:
        named = [part for it in fix.steps for part in main_parts(read_line(it))]
        return any((it.action, it.targets) == (step.action, step.targets) for it in named)
    passed = main_parts(read_line(fix.command))[0]
    before, after, now = ({*it.flags, *it.variables} for it in (failed, passed, step))
    if step.tool != passed.tool or (before == after and step.runner != passed.runner):
        return False
    return after - before <= now and not (before - after) & now


def _next_work(steps: list[dict[str, Any]], index: int) -> list[Work]:
    """The parts of the run's next line that does more than look around."""
    for row in steps[index + 1 : index + 50]:
        if row["run"] != steps[index]["run"]:
            break
        parts = read_line(row.get("command", "")).parts
        if doing := [part for part in parts if part.role not in (Role.PROBE, Role.SETUP)]:
            return doing
    return []
