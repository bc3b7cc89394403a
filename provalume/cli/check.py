"""`provalume rebuild`, `recover` and `eval`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from provalume._project import locate, output_path
from provalume.audit import replay, scenarios
from provalume.cli.govern.trust import operator_only
from provalume.cli.shared.exits import FAILED, OK, note, print_json
from provalume.cli.shared.options import AsJson, Db, Label
from provalume.cli.shared.stores import open_store
from provalume.cli.shared.terminal import progress, show, show_table
from provalume.errors import ValidationError
from provalume.model.sentences import counted


def rebuild(
    check: Annotated[
        bool, Option("--check", help="Change nothing, and exit 1 if anything would change.")
    ] = False,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> int:
    """Derive the memories and indexes again from the journal.

    Example: provalume rebuild --check
    """
    with open_store(db, project, missing="refuse") as found, progress("Folding events") as tick:
        stats = replay.rebuild(found, check_only=check, progress=tick)
    if as_json:
        print_json(stats)
    else:
        changed = ", ".join(stats.differences)
        outcome = f"{'Would mend' if check else 'Mended'}: {changed}." if changed else "No change."
        kept = (
            f"{stats.memories_written:,} {'memory' if stats.memories_written == 1 else 'memories'}"
        )
        show(f"Folded {counted(stats.events_processed, 'event')} into {kept}. {outcome}")
    return FAILED if check and stats.differences else OK


def evaluate(
    names: Annotated[
        list[str] | None,
        Option("--scenario", metavar="NAME", help="Play only this one. May be repeated."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Also write the JSON here.")] = None,
    as_json: AsJson = False,
) -> int:
    """Replay the trust scenarios against this installation.

    Example: provalume eval --scenario poisoning
    """
    out = out and output_path(out)
    report = scenarios.play(names or ())
    try:
        if out:
            out.write_text(json.dumps(report, indent=2) + "\n")
    except OSError as error:
        raise ValidationError(f"Cannot write {out} ({error.strerror}): check the path.") from None
    if as_json:
        print_json(report)
    else:
        rows = []
        for played in report["scenarios"]:
            rows.append(
                ("ok" if played["passed"] else "failed", played["name"], played["description"])
            )
            rows += [("", "", f"Not so: {it}") for it, held in played["checks"].items() if not held]
        show_table(rows)
        show(report["summary"])
    return OK if report["passed"] else FAILED


def recover(db: Db = None, as_json: AsJson = False) -> int:
    """Replace a damaged store with one that holds every event that is still intact.

    Example: provalume recover
    """
    from provalume.audit import recovery

    operator_only("recover a store")
    with progress("Reading events") as tick:
        done = recovery.recover(locate(db), tick)
    if as_json:
        print_json(done)
    else:
        show(f"Recovered {counted(done.events, 'event')}. The old files are in {done.directory}.")
        for remark in done.notes:
            note(remark)
    return OK if done.complete else FAILED
