"""`provalume scan` and `verify`."""

import sys
from functools import partial
from itertools import groupby
from typing import Annotated

import typer
from typer import Argument, Option

from provalume._project import Project
from provalume.cli.govern.review_queue import show_awaiting
from provalume.cli.govern.trust import operator_only
from provalume.cli.shared.exits import FAILED, OK, UNUSABLE, note, print_json
from provalume.cli.shared.options import AsJson, Db, Label
from provalume.cli.shared.stores import open_store
from provalume.cli.shared.terminal import show, show_table
from provalume.client import Provalume
from provalume.config.settings import agent_shell
from provalume.model import labels
from provalume.model.memories import Memory
from provalume.model.sentences import counted
from provalume.text.plain_text import one_line, shorten
from provalume.track import fact_checks
from provalume.track.report import ScanFinding, ScanReport, unpushed_trunk
from provalume.track.scan import SCAN_SECONDS

_HOW_TO_ACCEPT = 'an operator must read it, then run `provalume verify --accept "ITS TEXT"`.'
_MOST_LISTED = 10
_LONGEST_GIST = 70


def scan(
    timeout: Annotated[
        float, Option(metavar="SECONDS", help="Time allowed for git.")
    ] = SCAN_SECONDS,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> int:
    """Find what has landed, been reverted or been abandoned. Fetches nothing.

    Example: git fetch && provalume scan
    """
    with open_store(db, project, missing="refuse") as found:
        pv = Provalume(found)
        report = pv.scan(timeout=timeout)
        if as_json:
            print_json(report)
        elif report.integration_branch:
            show_scan(pv, report)
            _show_unpushed(found)
            show_awaiting(found, pv.status()["awaiting_review"] if report.landed else 0)
    if report.complete:
        return OK
    note(f"The scan is incomplete, because {report.problem}")
    return FAILED if report.integration_branch else UNUSABLE


def show_scan(pv: Provalume, report: ScanReport) -> None:
    kinds = ("landed", "reverted", "uncertain", "abandoned")
    found = {kind: getattr(report, kind) for kind in kinds if getattr(report, kind)}
    tally = ", ".join(f"{len(findings):,} {kind}" for kind, findings in found.items())
    tip = f"{report.integration_branch} at {(report.commit or '')[:12]}"
    show(f"Scanned {tip}: {tally or 'no news'}.")
    if found:
        show(labels.DIGEST_BANNER)
    for kind, findings in found.items():
        for heading, alike in groupby(findings[:_MOST_LISTED], partial(_heading, kind)):
            show(f"\n{heading}")
            memories = filter(None, (pv.memories.get(it.memory_id) for it in alike))
            show_table([("", *_gist(it)) for it in memories])
        if more := len(findings[_MOST_LISTED:]):
            show(f"  and {more:,} more, which --json lists")
    for line in report.notes:
        show(line)


def _heading(kind: str, finding: ScanFinding) -> str:
    commit = finding.commit_sha if kind != "abandoned" else None
    where = [f" from {labels.name(finding.branch)}" if finding.branch else ""]
    where += [f" at {commit[:12]}" if commit else ""]
    return f"[{kind}]{''.join(where)}: {one_line(finding.reason)}"


def _gist(memory: Memory) -> tuple[str, str, str]:
    said = labels.QUOTE + shorten(one_line(memory.text), _LONGEST_GIST)
    return memory.memory_id[:12], memory.memory_type, said


def _show_unpushed(project: Project) -> None:
    if trunk := unpushed_trunk(project):
        show(f"Note: your {labels.name(trunk)} has commits that count once they are pushed.")


def verify(
    ids: Annotated[
        list[str] | None, Argument(metavar="[ID]...", help="Only these facts.", show_default=False)
    ] = None,
    accept: Annotated[
        list[str] | None,
        Option(
            metavar="COMMAND", help="Accept the checks with exactly this text. May be repeated."
        ),
    ] = None,
    timeout: Annotated[
        float, Option(metavar="SECONDS", help="Time allowed for each check.")
    ] = fact_checks.CHECK_SECONDS,
    strict: Annotated[bool, Option("--strict", help="Fail if a check was not run, too.")] = False,
    write_checks: Annotated[
        bool,
        Option(
            "--write-checks", help="Run none: add the accepted ones to provalume.checks, for CI."
        ),
    ] = False,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> int:
    """Run the accepted checks of facts. On a terminal, asks about the others.

    Example: provalume verify --accept "grep -q TTL=3600 settings.py"
    """
    if accept:
        operator_only("accept a check")
    if write_checks:
        operator_only("list the checks that CI may run")
    with open_store(db, project, missing="refuse") as found:
        _accept(found, ids or [], accept or [], ask=not as_json and not accept)
        if write_checks:
            return _write_checks(found, ids or [], as_json=as_json)
        report = Provalume(found).verify(ids or (), timeout=timeout)
    unrun = sum(it.outcome in ("not_accepted", "skipped") for it in report.results)
    ok = report.ok and not (strict and unrun)
    if as_json:
        print_json(report.as_dict() | {"ok": ok})
    else:
        _show_checks(report)
        if report.ok and not ok:
            show(f"Failed: --strict needs every check to run, and {unrun:,} did not.", "red")
    return OK if ok else FAILED


def _write_checks(project: Project, ids: list[str], *, as_json: bool) -> int:
    from provalume.audit.claims.accepted_checks import CHECKS_NAME, write_checks

    written = write_checks(project, ids)
    if as_json:
        print_json(written)
        return OK
    added = f"Added {counted(len(written.added), 'check')} to {CHECKS_NAME}: commit and land it."
    show(added if written.added else f"There is no accepted check to add to {CHECKS_NAME}.")
    if written.not_accepted:
        show(f"{counted(written.not_accepted, 'check')} left out: {_HOW_TO_ACCEPT}")
    return OK


def _accept(project: Project, ids: list[str], given: list[str], *, ask: bool) -> None:
    facts = fact_checks.facts_with_checks(project, ids)
    if unknown := set(given) - {fact_checks.check_of(fact) for fact, _ in facts}:
        raise fact_checks.no_such_check(min(unknown))
    ask = ask and not agent_shell() and sys.stdin.isatty() and sys.stdout.isatty()
    for fact in (fact for fact, accepted in facts if not accepted):
        command = fact_checks.check_of(fact)
        if ask:
            origin = fact_checks.origin_of(project, fact)
            lines = [
                f"{labels.DIGEST_BANNER}\n",
                f"{fact.memory_id[:12]} ({origin}) says:",
                *labels.quoted(fact.text),
            ]
            show("\n".join([*lines, "Its check:", *labels.quoted(command)]))
        if command in given or (ask and typer.confirm("Does it show that, and may it run here?")):
            Provalume(project).accept_check(fact.memory_id, command=command)


def _show_checks(report: fact_checks.VerifyReport) -> None:
    if not report.results:
        show("No fact has a check. Add one with `provalume fact TEXT --check COMMAND`.")
        return
    lines = [labels.DIGEST_BANNER]
    for result in report.results:
        detail = f": {result.detail}" if result.detail else ""
        lines += ["", f"[{result.outcome.replace('_', ' ')}] {result.memory_id[:12]}{detail}"]
        lines += labels.quoted(f"{shorten(one_line(result.statement), 200)}\n$ {result.command}")
    if waiting := sum(result.outcome == "not_accepted" for result in report.results):
        lines += ["", f"{counted(waiting, 'check')} not run: {_HOW_TO_ACCEPT}"]
    show("\n".join(lines))
