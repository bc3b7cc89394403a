"""The commands, in the order in which `--help` lists them."""

import re
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from provalume._version import __version__
from provalume.cli import (
    asking,
    briefing,
    capturing,
    checking,
    embedding,
    erase,
    feedback,
    following,
    governing,
    hooking,
    importing,
    mcp,
    merging,
    reporting,
    sharing,
    starting,
    wiring,
)
from provalume.cli.outcome import OK, UNUSABLE, note
from provalume.cli.usage import PlainUsageCommand

_SECTIONS: dict[str, tuple[Callable[..., object], ...]] = {
    "Start": (starting.init, starting.demo, wiring.setup, starting.doctor, starting.status),
    "Capture": (
        *(capturing.run, capturing.record, capturing.fact, capturing.decide),
        *(capturing.propose, capturing.submit, hooking.hook, hooking.pause, hooking.resume),
    ),
    "Ask": (
        *(briefing.brief, asking.preflight, asking.recall, asking.explain, asking.memories),
        *(asking.scopes, asking.events, reporting.report, mcp.serve_mcp, embedding.vectors),
    ),
    "Govern": (
        *(governing.review, governing.promote, governing.invalidate, governing.supersede),
        *(governing.reject, merging.duplicates, feedback.feedback, erase.erase),
    ),
    "Follow git": (following.scan, following.verify),
    "Share": (
        *(sharing.sync, sharing.enrol, sharing.pin),
        *(importing.export, importing.import_, importing.replay),
    ),
    "Check": (checking.audit, checking.rebuild, checking.recover, checking.evaluate),
}
_RENAMED = {"import_": "import", "evaluate": "eval", "serve_mcp": "serve-mcp"}


def _name(command: Callable[..., object]) -> str:
    return _RENAMED.get(command.__name__, command.__name__)


class _Sectioned(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Each command's whole first sentence, under a heading."""
        width = max(map(len, self.commands))
        for heading, commands in _SECTIONS.items():
            said = {_name(it): re.split(r"(?<=\.)\s", it.__doc__ or "")[0] for it in commands}
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), it) for name, it in said.items()])


app = typer.Typer(
    cls=_Sectioned, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)
for _command in chain(*_SECTIONS.values()):
    # What follows the program's name in `run` is the program's, even if it looks like an option.
    _settings = {"allow_interspersed_args": _command is not capturing.run}
    app.command(_name(_command), cls=PlainUsageCommand, context_settings=_settings)(_command)


@app.callback(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", "-V", help="Print the version.")] = False,
) -> None:
    """Local, git-aware memory for coding agents, in which trust comes from evidence.

    Start with `provalume demo`.
    """
    if version:
        print(f"provalume {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())
        raise typer.Exit(UNUSABLE)


def dispatch(arguments: Sequence[str]) -> int:
    try:
        status = app(args=list(arguments), prog_name="provalume", standalone_mode=False)
    except typer.Abort:
        raise KeyboardInterrupt from None
    except Exception as error:
        # Typer exports no base class for its usage errors.
        if not hasattr(error, "format_message"):
            raise
        path = getattr(getattr(error, "ctx", None), "command_path", "provalume")
        said = error.format_message().replace("Value error, ", "")
        note(f"{said}{'' if said.endswith(('.', '?')) else '.'} See `{path} --help`.")
        return UNUSABLE
    return status if isinstance(status, int) else OK
