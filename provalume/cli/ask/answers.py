"""Carrying out `recall` and `brief`, whether Typer or the quick parser has read the options."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from provalume.cli.shared.exits import OK, note, print_json
from provalume.cli.shared.stores import open_store
from provalume.cli.shared.terminal import show
from provalume.client import Provalume
from provalume.model import labels

if TYPE_CHECKING:
    from provalume.recall.results import RecallResult

NOTHING_YET = "Nothing is known yet: one run that gets the tests to pass is enough."


def brief(
    *task: str,
    budget: int | None = None,
    db: str | None = None,
    project: str | None = None,
    as_json: bool = False,
) -> int:
    with open_store(db, project, missing="empty") as found:
        briefing = Provalume(found).brief(" ".join(task), cwd=Path.cwd(), budget=budget)
    if as_json:
        print_json(briefing)
    elif briefing.text:
        show(briefing.text)
    else:
        note(NOTHING_YET)
    return OK


def recall(
    query: str = "",
    *,
    explained: bool = False,
    digest: int | None = None,
    db: str | None = None,
    project: str | None = None,
    as_json: bool = False,
    **filters: Any,
) -> int:
    """`filters` are arguments of `Provalume.recall`."""
    with open_store(db, project, missing="empty") as found:
        response = Provalume(found).recall(query, **filters)
    if digest is not None:
        shortened = response.digest(char_budget=digest, include_reasons=explained)
        print_json(shortened) if as_json else show(shortened.text)
    elif as_json:
        print_json(response.results)
    else:
        show_results(response, explained=explained)
    return OK


def show_results(results: Iterable["RecallResult"], *, explained: bool = False) -> None:
    from provalume.recall.digest import heading

    blocks = []
    for result in results:
        why = result.explanation
        lines = [heading(result), *labels.quoted(result.text)]
        lines += [f"Note: {warning}." for warning in why.warnings]
        if explained:
            lines.append(f"Why: {'; '.join(why.reasons)}.")
            rows = [row for row in why.breakdown.as_table() if row[2]]
            lines += [f"  {name:<14}{part:+.4f}" for name, _, part in rows]
            lines.append(f"  {'total':<14}{result.score: .4f}")
        blocks.append("\n".join(lines))
    show("\n\n".join([labels.DIGEST_BANNER, *blocks]) if blocks else "Nothing found.")
