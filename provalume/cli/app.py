"""The commands, in the order in which `--help` lists them."""

from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from provalume._version import __version__
from provalume.cli import (
    asking,
    capturing,
    checking,
    feedback,
    embedding,
    following,
    governing,
    hooking,
    importing,
    merging,
    reporting,
    sharing,
    starting,
    wiring,
)
from provalume.cli.outcome import OK, UNUSABLE, note
from provalume.cli.usage import Command

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)

_COMMANDS: tuple[Callable[..., object], ...] = (
    *(starting.init, starting.demo, starting.doctor, starting.status, wiring.setup),
    *(capturing.run, capturing.record, capturing.fact, capturing.decide, capturing.propose),
    *(capturing.submit, hooking.hook, hooking.pause, hooking.resume),
    *(asking.preflight, asking.recall, asking.explain, asking.memories, asking.scopes),
    *(asking.events, reporting.report, wiring.serve_mcp),
    *(governing.review, governing.promote, governing.invalidate),
    *(governing.supersede, governing.reject, merging.duplicates, feedback.feedback),
    *(following.scan, following.verify),
    *sharing.COMMANDS,
    *(checking.audit, checking.rebuild, embedding.vectors),
)
for _command in _COMMANDS:
    # What follows the program's name in `run` is the program's, even if it looks like an option.
    app.command(
        cls=Command, context_settings={"allow_interspersed_args": _command is not capturing.run}
    )(_command)
app.command("import", cls=Command)(importing.import_)
app.command("eval", cls=Command)(checking.evaluate)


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
        note(f"{error.format_message().replace('Value error, ', '')} See `{path} --help`.")
        return UNUSABLE
    return status if isinstance(status, int) else OK
