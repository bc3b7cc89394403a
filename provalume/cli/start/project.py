"""`provalume init`, `demo`, `doctor` and `status`."""

from typing import Annotated

from typer import Option

from provalume._project import locate
from provalume.cli.govern.review_queue import show_awaiting
from provalume.cli.govern.trust import operator_only
from provalume.cli.shared.exits import FAILED, OK, print_json
from provalume.cli.shared.options import AsJson, Db, Label
from provalume.cli.shared.stores import has_team, open_store
from provalume.cli.shared.terminal import show, show_table
from provalume.client import Provalume
from provalume.conversation.traces import Traces
from provalume.model.enums import MemoryType, TrustState
from provalume.model.sentences import counted
from provalume.model.values import Json

_WORDS = {
    "false_positive": "wrong",
    "fixes_offered": "fixes offered",
    "digests_given": "briefings given",
    "characters_injected": "characters injected",
}
_WORDS_FOR_ONE = _WORDS | {"fixes_offered": "fix offered", "digests_given": "briefing given"}


def init(
    integration_branch: Annotated[
        str | None,
        Option(metavar="NAME", help="Where work lands. Defaults to the remote's default branch."),
    ] = None,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Create this project's store. It is safe to run again.

    Example: provalume init
    """
    if integration_branch:
        operator_only("choose the integration branch")
    existed = locate(db).has_store
    with open_store(db, project, missing="create") as found:
        found.configure(label=project, integration_branch=integration_branch)
        report = Provalume(found).status()
    if as_json:
        print_json(report)
        return
    show(f"{'Using the store at' if existed else 'Created'} {report['database']}")
    if not existed and has_team(found.location):
        show("Next: `provalume sync` fetches the team's rules and memories.", "dim")
        return
    show("Next: `provalume setup claude-code`, or `provalume run -- YOUR TEST COMMAND`", "dim")


def demo(
    keep: Annotated[bool, Option("--keep", help="Keep the demo's repository.")] = False,
    html: Annotated[
        str | None, Option(metavar="PATH", help="Also write its report, as a web page.")
    ] = None,
) -> None:
    """Watch it work, offline, in a temporary repository.

    Example: provalume demo
    """
    from provalume.cli.start.demo.story import play

    play(keep=keep, html=html)


def doctor(db: Db = None, project: Label = None, as_json: AsJson = False) -> int:
    """Check the installation and the store, with remedies.

    Example: provalume doctor
    """
    from provalume.agents.hooks.health import hook_diagnoses
    from provalume.agents.setup import setup_diagnoses
    from provalume.audit.doctor import diagnose
    from provalume.audit.project_ids import project_id_diagnoses

    location = locate(db)
    checks = [*diagnose(location), *project_id_diagnoses(location)]
    checks += [*hook_diagnoses(location), *setup_diagnoses(location)]
    ok = not any(check.fatal and not check.ok for check in checks)
    if as_json:
        print_json({"ok": ok, "checks": checks})
    else:
        rows = []
        for check in checks:
            verdict = "ok" if check.ok else "failed" if check.fatal else "warning"
            rows.append((verdict, check.check, check.detail))
            if check.remedy:
                rows.append(("", "", f"Remedy: {check.remedy}"))
        show_table(rows)
    return OK if ok else FAILED


def status(db: Db = None, project: Label = None, as_json: AsJson = False) -> None:
    """Show what the store holds.

    Example: provalume status
    """
    with open_store(db, project, missing="refuse") as found:
        report = Provalume(found).status()
        if as_json:
            print_json(report)
            return
        show_table(_status_rows(report))
        if (folded := report.get("upgrade_resumed_at")) is not None:
            show(f"Note: an upgrade was in progress, at {folded:,} events. It is now finished.")
        show_awaiting(found, report["awaiting_review"])
        if drafts := report["drafts_waiting"]:
            show(f"{counted(drafts, 'draft')} waiting: run `provalume review`.")
        if backlog := report["scan_backlog"]:
            show(f"The scan is behind by {counted(backlog, 'event')}: run `provalume scan`.")
        if found.location.database and Traces(found.location.database).paused:
            show("Note: the hooks are paused until `provalume resume`.")


def _status_rows(report: Json) -> list[tuple[str, str]]:
    def tally(counts: Json, order: list[str]) -> str:
        found = [(counts[it], it) for it in order if counts.get(it)]
        named = [f"{n:,} {(_WORDS_FOR_ONE if n == 1 else _WORDS).get(it, it)}" for n, it in found]
        return ", ".join(named) or "none"

    git = "not in use"
    if report["git_available"]:
        git = report["branch"] or "detached head"
        git += f" at {report['commit'][:12]}" if report["commit"] else ", with no commit yet"
        git += f"; the integration branch is {report['integration_branch'] or 'not known yet'}"
    head = f", chain head {report['chain_head'][:12]}" if report["chain_head"] else ""
    return [
        ("Project", report["project_id"]),
        ("Store", report["database"]),
        ("Git", git),
        ("Events", f"{report['events']:,}{head}"),
        ("Memories", tally(report["memories_by_type"], list(MemoryType))),
        ("Trust", tally(report["memories_by_trust"], list(TrustState))),
        ("Warnings", tally(report["warnings"], list(report["warnings"]))),
        ("Hooks", tally(report, ["fixes_offered", "digests_given", "characters_injected"])),
        ("Traps", _foretold(**report["traps"])),
    ]


def _foretold(foretold: int, not_met: int) -> str:
    then = f", and {not_met:,} of those then not met, for whatever reason" if foretold else ""
    return f"{foretold:,} foretold in briefings{then}"
