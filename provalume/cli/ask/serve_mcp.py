"""`provalume serve-mcp`."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from provalume._project import ProjectLocation, locate
from provalume.cli.shared.exits import note
from provalume.cli.shared.options import Db, Label
from provalume.errors import ValidationError

if TYPE_CHECKING:
    from provalume.agents.mcp.service import Service

_USUAL_PORT = 8765
_NAME = re.compile(r"[\w ./@:-]{1,60}")
Root = Annotated[
    Path | None, Option(metavar="DIR", help="The project, if the client starts it elsewhere.")
]
Agent = Annotated[
    str | None,
    Option(metavar="NAME", help="Whose proposals these are. Servers with no name share one."),
]
Tools = Annotated[
    Literal["default", "fava", "0.1"],
    Option(help="Offer the tools of FAVA Trails or of Provalume 0.1, for prompts that use them."),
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


def serve_mcp(
    agent: Agent = None,
    root: Root = None,
    tools: Tools = "default",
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
    options = ServerOptions(_place(db, root), name, read_only, rate_limit, project, chosen, tools)
    service = Service(options)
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
