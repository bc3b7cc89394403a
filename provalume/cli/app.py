"""The commands, in the order in which `--help` lists them."""

import re
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from itertools import chain, takewhile
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from provalume._version import __version__
from provalume.cli.shared.exits import OK, UNUSABLE, note
from provalume.cli.shared.usage import PlainUsageCommand

# Under each heading, modules of `cli` with the commands that they define. A module is loaded only
# when one of its commands is run.
_SECTIONS = {
    "Start": (
        ("start.project", "init demo"),
        ("start.setup", "setup"),
        ("start.project", "doctor status"),
    ),
    "Capture": (
        ("capture.records", "run record fact decide"),
        ("capture.forbid", "forbid"),
        ("capture.records", "propose submit"),
        ("capture.hooks", "hook pause resume"),
    ),
    "Ask": (
        ("ask.brief", "brief"),
        ("ask.queries", "preflight recall explain memories scopes events"),
        ("ask.report", "report"),
        ("ask.serve_mcp", "serve-mcp"),
        ("ask.vectors", "vectors"),
    ),
    "Govern": (
        ("govern.trust", "review promote invalidate supersede reject"),
        ("govern.duplicates", "duplicates"),
        ("govern.feedback", "feedback"),
        ("govern.erase", "erase"),
    ),
    "Follow git": (("follow_git", "scan verify"),),
    "Share": (("share.ledger", "sync enrol pin"), ("share.transfer", "export import replay")),
    "Check": (("audit", "audit"), ("check", "rebuild recover eval")),
}
_TAKING_TEXT = ("fact", "decide", "forbid", "propose", "preflight", "recall", "supersede")
_MODULES = {name: module for module, names in chain(*_SECTIONS.values()) for name in names.split()}
_FUNCTIONS = {"import": "import_", "eval": "evaluate", "serve-mcp": "serve_mcp"}


def _load(name: str) -> Callable[..., object]:
    module = import_module(f"provalume.cli.{_MODULES[name]}")
    command: Callable[..., object] = getattr(module, _FUNCTIONS.get(name, name))
    return command


class _Sectioned(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Each command's whole first sentence, under a heading."""
        width = max(map(len, self.commands))
        for heading, modules in _SECTIONS.items():
            names = [name for _, listed in modules for name in listed.split()]
            said = {it: re.split(r"(?<=\.)\s", _load(it).__doc__ or "")[0] for it in names}
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), it) for name, it in said.items()])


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


def build_app(names: Iterable[str] = _MODULES) -> typer.Typer:
    """The program with these commands, or with all."""
    app = typer.Typer(
        cls=_Sectioned, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
    )
    for name in names:
        # What follows the program's name in `run` is its own, even if it looks like an option.
        settings = {"allow_interspersed_args": name != "run"}
        app.command(name, cls=PlainUsageCommand, context_settings=settings)(_load(name))
    helping = {"help_option_names": ["-h", "--help"]}
    app.callback(invoke_without_command=True, context_settings=helping)(_root)
    return app


def dispatch(arguments: Sequence[str]) -> int:
    app = build_app(arguments[:1]) if arguments and arguments[0] in _MODULES else build_app()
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
        said += "" if said.endswith((".", "?")) else "."
        note(f"{said}{_quoting_hint(arguments, said)} See `{path} --help`.")
        return UNUSABLE
    return status if isinstance(status, int) else OK


def _quoting_hint(arguments: Sequence[str], refusal: str) -> str:
    """Advice for a sentence or a command that was typed as separate words."""
    words = list(takewhile(lambda it: not it.startswith("-"), arguments[1:3]))
    split = "extra argument" in refusal or (len(words) == 2 and "No such option" in refusal)
    takes_text = bool(arguments) and arguments[0] in _TAKING_TEXT
    return " Put a text of several words in quotes." if split and takes_text else ""
