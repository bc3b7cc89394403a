"""The commands that agents run most, without Typer, Rich or SQLAlchemy.

Typer declares the same options, and takes over for `--help` and for mistakes.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path
from typing import Any

from provalume._version import __version__
from provalume.cli.shared.exits import FAILED, OK, note, print_json
from provalume.errors import StoreError, ValidationError, describe
from provalume.text.file_input import read_at_most

_COMMON = {"--db": "db", "--project": "project", "--json": "as_json", "--run-id": "run_id"}
OPTIONS = {
    "preflight": {
        **_COMMON,
        "--command": "command",
        "-c": "command",
        "--error-file": "error_file",
        "--subsystem": "subsystem",
        "--file": "files",
        "--branch": "branch",
        "--block": "block",
    },
    "run": {**_COMMON, "--purpose": "purpose", "--task-id": "task_id", "--agent": "agent"},
}
_STORE = {"--db": "db", "--project": "project", "--json": "as_json"}
# Typer reads a line that has any other option of these commands.
USUAL_OPTIONS = {
    "audit": {**_STORE, "--strict": "strict"},
    "brief": _STORE,
    "recall": {**_STORE, "--explain": "explained", "--limit": "limit", "-n": "limit"},
}
_SWITCHES = ("as_json", "block", "explained", "strict")
_LARGEST_ERROR = 64 << 20
NOTHING_KNOWN = "Nothing is known against this."
_WAITING = "The command has ended. Waiting to record it: another process has the store locked."


def dispatch(arguments: Sequence[str]) -> int | None:
    """Carry out a quick command, or return None to leave the arguments to Typer."""
    commands: dict[str, Callable[..., int]] = {"preflight": preflight, "run": run}
    name = arguments[0] if arguments else ""
    if not arguments and os.environ.get("CLAUDE_PROJECT_DIR") and not os.isatty(0):
        # A client that runs Claude Code's hooks, but knows no `args`, starts the bare program.
        return hook("claude-code", hold=False, db=None)
    if (
        name == "hook"
        and (arguments[1:] or not os.isatty(0))
        and not {"-h", "--help"} & set(arguments)
    ):
        # A usage error would exit 2, which blocks the agent's command. So nothing is one.
        rest = list(arguments[1:])
        db = rest.pop(rest.index("--db") + 1) if "--db" in rest[:-1] else None
        client = next((word for word in rest if not word.startswith("-")), "")
        return hook(
            client,
            hold="--hold" in rest,
            db=db,
            shared="--shared" in rest,
            plugin="--plugin" in rest,
        )
    if list(arguments) in (["--version"], ["-V"]):
        print(f"provalume {__version__}")
        return OK
    if name in USUAL_OPTIONS:
        return _answer(name, list(arguments[1:]))
    parsed = _parse(list(arguments[1:]), OPTIONS[name]) if name in commands else None
    if parsed is None or bool(parsed[1]) != (name == "run"):
        return None
    options, rest = parsed
    return commands[name](*([rest] if rest else []), **options)


def _answer(name: str, words: list[str]) -> int | None:
    """A command of `USUAL_OPTIONS`, whose options may stand on either side of the words."""
    options: dict[str, Any] = {}
    operands: list[str] = []
    while words:
        if "--" in words or (parsed := _parse(words, USUAL_OPTIONS[name])) is None:
            return None
        options |= parsed[0]
        operands, words = operands + parsed[1][:1], parsed[1][1:]
    if "limit" in options:
        if not re.fullmatch("[1-9][0-9]{0,8}", options["limit"]):
            return None
        options["limit"] = int(options["limit"])
    if (name == "recall" and operands[1:]) or (name == "audit" and operands):
        return None
    if name == "audit":
        from provalume.cli.audit_answer import audit

        return audit(**options)
    from provalume.cli.ask import answers

    return (answers.recall if name == "recall" else answers.brief)(*operands, **options)


def _parse(words: list[str], known: dict[str, str]) -> tuple[dict[str, Any], list[str]] | None:
    options: dict[str, Any] = {}
    while words and words[0].startswith("-"):
        word = words.pop(0)
        if word == "--":
            break
        flag, joined, value = word.partition("=") if word.startswith("--") else (word, "", "")
        name = known.get(flag)
        if name is None or (joined if name in _SWITCHES else not (joined or words)):
            return None
        if name in _SWITCHES:
            options[name] = True
        else:
            value = value if joined else words.pop(0)
            options[name] = [*options.get(name, ()), value] if name == "files" else value
    return options, words


def hook(
    client: str, *, hold: bool, db: str | None, shared: bool = False, plugin: bool = False
) -> int:
    with suppress(Exception, KeyboardInterrupt):
        from provalume.agents.hooks.runner import respond

        if reply := respond(
            client, hold=hold, db=db, wiring="plugin" if plugin else "shared" if shared else "local"
        ):
            os.write(1, json.dumps(reply).encode() + b"\n")
    return OK


def preflight(
    *,
    command: str = "",
    error_file: str | None = None,
    subsystem: str = "",
    files: Sequence[str] = (),
    branch: str | None = None,
    run_id: str | None = None,
    block: bool = False,
    db: str | None = None,
    project: str | None = None,
    as_json: bool = False,
) -> int:
    from provalume._project import locate
    from provalume.cli.shared.stores import open_store
    from provalume.client import Provalume
    from provalume.config.settings import agent_session
    from provalume.preflight.results import PreflightResult

    if not (command.strip() or error_file or subsystem or files):
        raise ValidationError("Say what to check: --command, --error-file, --subsystem or --file.")
    error, result = _read(error_file) if error_file else b"", PreflightResult()
    # Hooks call this in projects that have no store, where it must neither fail nor make one.
    if has_store := locate(db).has_store:
        with open_store(db, project, missing="refuse") as found:
            result = Provalume(found, allow_blocking_preflight=block).preflight(
                command=command,
                error_text=error,
                subsystem=subsystem,
                files=[Path(path).absolute() for path in files],
                branch=branch,
                run_id=run_id or agent_session(),
            )
    if as_json:
        print_json(result)
    elif result.matched:
        print(result.summary)
    elif sys.stdout and sys.stdout.isatty():
        print(NOTHING_KNOWN if has_store else f"{NOTHING_KNOWN} There is no store here yet.")
    return FAILED if result.should_block else OK


def _read(name: str) -> bytes:
    refusal = ValidationError(f"{name} is over {_LARGEST_ERROR >> 20} MiB: give only its end.")
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
            return read_at_most(file, _LARGEST_ERROR, refusal)
    except OSError as error:
        raise ValidationError(f"Cannot read {name} ({error.strerror}): check the path.") from None


def _check_rules(program: Sequence[str], db: str | None) -> None:
    from provalume._project import locate
    from provalume.preflight.command_rules import check_program

    # A store that cannot be used at all is reported with the command's result.
    with suppress(StoreError, ValidationError):
        if said := check_program(locate(db), program, None):
            note(said)


def run(
    command: Sequence[str],
    *,
    purpose: str = "",
    run_id: str | None = None,
    task_id: str | None = None,
    agent: str | None = None,
    db: str | None = None,
    project: str | None = None,
    as_json: bool = False,
) -> int:
    from provalume.capture.process import execute
    from provalume.capture.run import RunResult, program_of, run
    from provalume.cli.shared.stores import open_store
    from provalume.config.settings import agent_session, agent_shell

    program = program_of(command)
    _check_rules(program, db)
    with ExitStack() as stack:
        try:
            found = stack.enter_context(open_store(db, project, missing="create", may_leave=True))
        except Exception as error:
            # A fault of ours never changes the command's result.
            result = RunResult(execute(program).exit_code, problem=describe(error))
        else:
            fields = {"run_id": run_id or agent_session(), "task_id": task_id}
            fields["agent_profile"] = agent or agent_shell()
            waiting = None if as_json else lambda: note(_WAITING)
            result = run(
                found,
                program,
                cwd=None,
                purpose=purpose,
                fields=fields,
                hosted=False,
                on_wait=waiting,
            )
    if as_json:
        print(json.dumps(result.as_dict()), file=sys.stderr)
    elif result.waiting:
        note(f"The result waits until the store can be written. {result.problem}".strip())
    elif result.problem:
        note(f"Not recorded. {result.problem}")
    return result.exit_code
