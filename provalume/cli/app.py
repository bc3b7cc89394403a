"""The commands, in the order in which `--help` lists them."""

import re
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from provalume._version import __version__
from provalume.cli import audit, check, follow_git
from provalume.cli.ask import brief, queries, report, serve_mcp, vectors
from provalume.cli.capture import forbid, hooks, records
from provalume.cli.govern import duplicates, erase, feedback, trust
from provalume.cli.share import ledger, transfer
from provalume.cli.shared.exits import OK, UNUSABLE, note
from provalume.cli.shared.usage import PlainUsageCommand
from provalume.cli.start import project, setup

_SECTIONS: dict[str, tuple[Callable[..., object], ...]] = {
    "Start": (project.init, project.demo, setup.setup, project.doctor, project.status),
    "Capture": (
        *(records.run, records.record, records.fact, records.decide, forbid.forbid),
        *(records.propose, records.submit, hooks.hook, hooks.pause, hooks.resume),
    ),
    "Ask": (
        *(brief.brief, queries.preflight, queries.recall, queries.explain, queries.memories),
        *(queries.scopes, queries.events, report.report, serve_mcp.serve_mcp, vectors.vectors),
    ),
    "Govern": (
        *(trust.review, trust.promote, trust.invalidate, trust.supersede),
        *(trust.reject, duplicates.duplicates, feedback.feedback, erase.erase),
    ),
    "Follow git": (follow_git.scan, follow_git.verify),
    "Share": (
        *(ledger.sync, ledger.enrol, ledger.pin),
        *(transfer.export, transfer.import_, transfer.replay),
    ),
    "Check": (audit.audit, check.rebuild, check.recover, check.evaluate),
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
    _settings = {"allow_interspersed_args": _command is not records.run}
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
