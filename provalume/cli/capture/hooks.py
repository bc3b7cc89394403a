"""`provalume hook`, `pause` and `resume`."""

from typing import Annotated

from typer import Argument, Option

from provalume._project import locate
from provalume.cli import fast_path
from provalume.cli.govern.trust import operator_only
from provalume.cli.shared.options import Db
from provalume.cli.shared.terminal import show
from provalume.conversation.traces import Traces
from provalume.errors import StoreError


def hook(
    client: Annotated[str, Argument(metavar="CLIENT", help="The client, as `setup` names it.")],
    hold: Annotated[
        bool, Option("--hold", help="Hold a command that is likely to fail, once.")
    ] = False,
    shared: Annotated[bool, Option("--shared", help="The call is in a team's settings.")] = False,
    plugin: Annotated[bool, Option("--plugin", help="The call is in the plugin.")] = False,
    db: Db = None,
) -> int:
    """Handle one hook payload from stdin. `setup` writes the calls. Always exits 0.

    Example: provalume hook claude-code < payload.json
    """
    return fast_path.hook(client, hold=hold, db=db, shared=shared, plugin=plugin)


def pause(db: Db = None) -> None:
    """Make the hooks record and say nothing, until `resume`.

    Example: provalume pause
    """
    operator_only("pause capture")
    _traces(db).pause(True)
    show("Capture is paused in this project. `provalume resume` starts it again.")


def resume(db: Db = None) -> None:
    """Let the hooks record again.

    Example: provalume resume
    """
    operator_only("resume capture")
    _traces(db).pause(False)
    show("Capture is on.")


def _traces(db: str | None) -> Traces:
    location = locate(db)
    if location.database is None or not location.has_store:
        raise StoreError("There is no store here, so hooks capture nothing: see `provalume setup`.")
    location.refuse_tracked_store()
    return Traces(location.database)
