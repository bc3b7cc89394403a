"""Commands that connect an agent client."""

import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from provalume.cli.briefing import show_preview
from provalume.cli.options import AsJson, Db, Label
from provalume.cli.outcome import FAILED, OK, note, print_json
from provalume.cli.screen import show, show_table
from provalume.cli.stores import open_store
from provalume.errors import ValidationError
from provalume.project import ProjectLocation, locate

if TYPE_CHECKING:
    from provalume.agents.mcp.service import Service
    from provalume.agents.setup.command import FileReport, SetupReport

_CLIENTS = "claude-code, codex or gemini-cli; or, for MCP only, cursor, claude-desktop or other."
_DONE = {"create": "Created", "update": "Updated", "delete": "Deleted"}
_USUAL_PORT = 8765
_NAME = re.compile(r"[\w ./@:-]{1,60}")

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
Root = Annotated[
    Path | None, Option(metavar="DIR", help="The project, if the client starts it elsewhere.")
]
Agent = Annotated[
    str | None,
    Option(metavar="NAME", help="Whose proposals these are. Servers with no name share one."),
]
Port = Annotated[
    int | None,
    Option(
        min=0, max=65_535, metavar="N", help=f"With --http. {_USUAL_PORT} by default; 0 is any."
    ),
]
TokenFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="With --http. Else PROVALUME_MCP_TOKEN, else one is generated."),
]
Hosts = Annotated[
    list[str] | None,
    Option("--allow-host", metavar="NAME", help="With --http: a tunnel's name. May be repeated."),
]


def setup(
    client: Annotated[str, Argument(metavar="CLIENT", help=_CLIENTS)],
    hold: Hold = None,
    only_print: Annotated[bool, Option("--print", help="Show the changes; make none.")] = False,
    verify: Annotated[bool, Option("--verify", help="Then prove it with a round trip.")] = False,
    remove: Annotated[bool, Option("--remove", help="Undo it. The memories stay.")] = False,
    config: Config = None,
    as_json: AsJson = False,
) -> int:
    """Wire an agent client's hooks and MCP server to this project. It is safe to run again.

    Example: provalume setup claude-code --verify
    """
    from provalume.agents.setup.command import set_up, take_out
    from provalume.agents.setup.targets import target_named

    if verify and (only_print or remove):
        raise ValidationError("--verify tests what setup writes: leave out --print and --remove.")
    location, target = locate(), target_named(client)
    config = config and config.expanduser().absolute()
    if remove:
        report = take_out(location, target, config=config, write=not only_print)
    else:
        report = set_up(
            location, target, hold=hold, config=config, write=not only_print, verify=verify
        )
    if as_json:
        print_json(report)
    else:
        for file in report.files:
            _show_file(file, applied=report.applied)
        _show_removal(report) if remove else _show_wiring(report)
        if report.applied and report.ok and not remove and not report.entry:
            with open_store(None, None, missing="ignore") as project:
                show_preview(project)
    return OK if report.ok else FAILED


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


def _show_removal(report: "SetupReport") -> None:
    if all(file.action == "unchanged" for file in report.files):
        show(f"No settings of ours were found for {report.client}.")
    elif report.store:
        show(f"The memories stay in {report.store}.")


def serve_mcp(
    agent: Agent = None,
    root: Root = None,
    read_only: Annotated[bool, Option("--read-only", help="Offer no tool that writes.")] = False,
    rate_limit: Annotated[int, Option(min=1, metavar="N", help="The most calls a minute.")] = 60,
    http: Annotated[bool, Option("--http", help="Serve at a loopback URL, with a token.")] = False,
    port: Port = None,
    token_file: TokenFile = None,
    hosts: Hosts = None,
    db: Db = None,
    project: Label = None,
) -> None:
    """Serve the briefing, recall, preflight and drafts to an MCP client, on stdin and stdout.

    Example: provalume serve-mcp --agent reviewer --read-only
    """
    from provalume.agents.mcp import sdk
    from provalume.agents.mcp.service import SHARED_AGENT, ServerOptions, Service

    sdk.require()
    if not http and (port is not None or token_file or hosts):
        raise ValidationError("That option is for serving at a URL: add --http.")
    name = SHARED_AGENT if agent is None else agent.strip()
    if not _NAME.fullmatch(name):
        raise ValidationError("--agent is no usable name: give up to 60 letters, digits or ._-/@.")
    chosen = bool(root or db)
    service = Service(ServerOptions(_place(db, root), name, read_only, rate_limit, project, chosen))
    if http:
        _serve_http(service, _USUAL_PORT if port is None else port, token_file, hosts or [])
        return
    from provalume.agents.mcp.server import serve_stdio

    if sys.stdin.isatty():
        note("Waiting for an MCP client on stdin: `provalume setup CLIENT` makes one start this.")
    serve_stdio(service)


def _place(db: str | None, root: Path | None) -> ProjectLocation:
    root = root and root.expanduser()
    if root and not root.is_dir():
        raise ValidationError(f"There is no folder {root}: give the project's folder as --root.")
    return locate(db, root)


def _serve_http(service: "Service", port: int, token_file: Path | None, hosts: list[str]) -> None:
    from provalume.agents.mcp.tokens import find_token

    token = find_token(token_file and token_file.expanduser())
    from provalume.agents.mcp import http

    with http.listen(port) as listener:
        app = http.application(service, token.value, hosts)
        base = f"http://{http.LOOPBACK}:{listener.getsockname()[1]}"
        lines = [f"URL    {base}{http.MCP_PATH}", f"Ready  {base}{http.READY_PATH}"]
        if token.generated:
            lines.append(f"Token  {token.value}")
        print(*lines, sep="\n", flush=True)
        http.serve_http(app, listener)
