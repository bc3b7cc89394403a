"""`provalume duplicates`."""

from typing import Annotated

from typer import Option

from provalume.cli.govern.trust import operator_only
from provalume.cli.shared.exits import FAILED, OK, print_json
from provalume.cli.shared.options import OPERATOR, Actor, AsJson, Db, Label
from provalume.cli.shared.stores import open_store
from provalume.cli.shared.terminal import ask, is_interactive, show
from provalume.client import Provalume
from provalume.errors import ValidationError
from provalume.model import labels
from provalume.model.sentences import counted
from provalume.review.duplicates import Duplicate, DuplicatePlan, outdated_plan_error


def duplicates(
    merge: Annotated[bool, Option("--merge", help="Supersede the copies. Asks first.")] = False,
    near: Annotated[bool, Option("--near", help="Plan to merge near duplicates too.")] = False,
    plan_id: Annotated[
        str, Option("--plan", metavar="ID", help="Refuse unless this is still the plan.")
    ] = "",
    yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False,
    actor: Actor = OPERATOR,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> int:
    """Report facts, decisions and drafts that say the same thing, and merge them.

    Example: provalume duplicates --merge
    """
    if (plan_id or yes) and not merge:
        raise ValidationError("That option is for merging: add --merge.")
    if merge:
        operator_only("merge duplicates")
    with open_store(db, project, missing="refuse" if merge else "empty") as found:
        pv = Provalume(found)
        plan = pv.duplicates(near=near)
        if plan_id and plan_id != plan.plan_id:
            raise outdated_plan_error()
        if not as_json:
            _show_plan(plan, near=near, merging=merge)
        if merge and plan.merges and not yes and not _confirmed(plan, as_json=as_json):
            show("Nothing was merged.")
            return FAILED
        merged = len(pv.merge_duplicates(plan, actor=actor)) if merge else 0
    if as_json:
        print_json(plan.as_dict() | {"merged": merged})
    elif merged:
        show(f"Merged {counted(merged, 'duplicate')}.")
    return OK


def _confirmed(plan: DuplicatePlan, *, as_json: bool) -> bool:
    if as_json or not is_interactive():
        raise ValidationError("Merging cannot be undone: run this in a terminal, or add --yes.")
    answer = ask(f"Supersede {counted(len(plan.merges), 'record')}, for good? [y/N] ")
    return (answer or "").lower() in ("y", "yes")


def _show_plan(plan: DuplicatePlan, *, near: bool, merging: bool) -> None:
    if not plan.duplicates:
        show("No duplicates.")
        return
    groups: dict[str, list[Duplicate]] = {}
    for duplicate in plan.duplicates:
        groups.setdefault(duplicate.kept_id, []).append(duplicate)
    summary = f"Plan {plan.plan_id} merges {len(plan.merges):,} of {len(plan.duplicates):,}."
    if plan.merges and not merging:
        options = f"--merge{' --near' if near else ''} --plan {plan.plan_id}"
        summary += f" Next: provalume duplicates {options}"
    if not near and not all(it.exact for it in plan.duplicates):
        summary += "\nRead the near duplicates before adding --near: one word can change a meaning."
    show("\n\n".join([labels.DIGEST_BANNER, *map(_group, groups.values()), summary]))


def _group(copies: list[Duplicate]) -> str:
    first = copies[0]
    lines = [f"[{first.kept_label}] {first.kept_id[:12]} stays", *labels.quoted(first.kept_text)]
    for it in copies:
        kind = "an exact" if it.exact else "a near"
        fate = f"left, as {it.left_because}" if it.left_because else "to be merged"
        lines.append(f"[{it.trust_label}] {it.memory_id[:12]} is {kind} duplicate: {fate}")
        if not it.exact:
            lines += labels.quoted(it.text)
    return "\n".join(lines)
