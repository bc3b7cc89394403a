"""`provalume setup`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from provalume._project import locate
from provalume.cli.ask.brief import show_preview
from provalume.cli.shared.exits import FAILED, OK, note, print_json
from provalume.cli.shared.options import AsJson
from provalume.cli.shared.stores import open_store
from provalume.cli.shared.terminal import show, show_table
from provalume.errors import ValidationError

if TYPE_CHECKING:
    from provalume.agents.setup.command import FileReport, SetupReport
    from provalume.agents.setup.targets import Target

_CLIENTS = (
    "claude-code, codex, gemini-cli, copilot, opencode, cursor or vscode; or, for MCP only, crush,"
    " claude-desktop or other. Left out, each client that is installed."
)
_DONE = {"create": "Created", "update": "Updated", "delete": "Deleted"}

Hold = Annotated[
    bool | None,
    Option(
        "--hold/--no-hold",
        help="Pause a command that is likely to fail, once. Left out, the mode stays as it is.",
        show_default=False,
    ),
]
Config = Annotated[
    Path | None, Option(metavar="FILE", help="Register the server in this file, not the usual one.")
]


def setup(
    client: Annotated[str | None, Argument(metavar="[CLIENT]", help=_CLIENTS)] = None,
    hold: Hold = None,
    only_print: Annotated[bool, Option("--print", help="Show the changes; make none.")] = False,
    verify: Annotated[bool, Option("--verify", help="Then prove it with a round trip.")] = False,
    remove: Annotated[bool, Option("--remove", help="Undo it. The memories stay.")] = False,
    shared: Annotated[
        bool, Option("--shared", help="Write hooks with no local path, for a team to commit.")
    ] = False,
    config: Config = None,
    as_json: AsJson = False,
) -> int:
    """Wire an agent client's hooks and MCP server to this project. It is safe to run again.

    Example: provalume setup claude-code --verify
    """
    from provalume.agents.setup.command import found_targets, set_up, take_out, with_ledger_notice
    from provalume.agents.setup.targets import target_named

    if verify and (only_print or remove):
        raise ValidationError("--verify tests what setup writes: leave out --print and --remove.")
    if config and client is None:
        raise ValidationError("--config is one client's file: name the client.")
    if config and shared:
        raise ValidationError("--shared writes no MCP server: leave out --config.")
    location, config = locate(), config and config.expanduser().absolute()
    chosen = (
        found_targets(removing=remove, shared=shared) if client is None else [target_named(client)]
    )

    def carry_out(target: "Target", *, write: bool) -> "SetupReport":
        if remove:
            return take_out(location, target, config=config, write=write, shared=shared)
        held = hold if client or target.hooks_file else None
        return set_up(
            location,
            target,
            hold=held,
            config=config,
            write=write,
            verify=verify and write,
            shared=shared,
        )

    # One client's malformed file must stop setup before another's is written.
    for target in chosen[1:]:
        carry_out(target, write=False)
    reports = [carry_out(target, write=not only_print) for target in chosen]
    if not (remove or only_print):
        reports[-1] = with_ledger_notice(location, reports[-1])
    ok = all(it.ok for it in reports)
    if as_json:
        print_json(reports[0] if client else {"clients": reports, "ok": ok})
    else:
        _show(reports, removed=remove)
    return OK if ok else FAILED


def _show(reports: list["SetupReport"], *, removed: bool) -> None:
    for report in reports:
        for file in report.files:
            _show_file(file, applied=report.applied)
        if not removed:
            _show_wiring(report)
    if removed:
        _show_removal(reports)
    elif all(it.applied and it.ok and not it.entry for it in reports):
        with open_store(None, None, missing="ignore") as project:
            show_preview(project)


def _show_file(file: "FileReport", *, applied: bool) -> None:
    if file.action == "unchanged":
        return
    did = _DONE[file.action] if applied else f"Would {file.action}"
    show(f"{did} {file.path}" + (f" (backup: {file.backup})" if file.backup else ""), "bold")
    for line in [f"  {it}" for it in file.entries] if applied else [file.diff]:
        show(line, "dim")


def _show_wiring(report: "SetupReport") -> None:
    parts = ["holding hooks" if report.hold else "hooks"] if report.hooks else []
    if report.mcp:
        parts.append("MCP")
    changed = any(file.action != "unchanged" for file in report.files)
    if report.entry:
        print(json.dumps(report.entry, indent=2))
    elif parts and (report.applied or not changed):
        show(f"{report.client} is {'now' if changed else 'already'} wired: {' and '.join(parts)}.")
    rows = []
    for check in report.checks:
        rows.append(("ok" if check.ok else "failed", check.check, check.detail))
        if check.remedy:
            rows.append(("", "", f"Remedy: {check.remedy}"))
    show_table(rows)
    for caution in report.notes:
        show(f"Note: {caution}")
    if report.entry:
        note(report.next_step)
    elif report.next_step and report.applied and report.ok:
        show(f"Next: {report.next_step}")


def _show_removal(reports: list["SetupReport"]) -> None:
    if all(file.action == "unchanged" for report in reports for file in report.files):
        whose = reports[0].client if len(reports) == 1 else "any client"
        show(f"No settings of ours were found for {whose}.")
    elif store := reports[0].store:
        show(f"The memories stay in {store}.")
