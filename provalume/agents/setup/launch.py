"""The command lines that start this installation, and telling ours from anyone else's."""

import os
import re
import shlex
import sys
import sysconfig
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from provalume.agents.hooks.events import Wiring
from provalume.agents.setup import path_search

HOLD = "--hold"
_SHARED = "--shared"
SERVE = "serve-mcp"
# A client reads some exit statuses as "block this command", and a missing program gives one.
_NEVER_FAILING = " || true"
_NEVER_FAILING_IN_POWERSHELL = "; exit 0"
# PowerShell can parse this too, and an older release's complaint is not shown.
_SILENT = " 2>/dev/null; exit 0"
_POWERSHELL_WORD = re.compile(r"'((?:[^']|'')*+)'|([^\s']+)")
_SCRIPT = re.compile(r"(?:.*[/\\])?provalume(?:\.exe)?", re.IGNORECASE | re.DOTALL)


class Hook(NamedTuple):
    """One of our hooks, as a settings file has it."""

    line: str
    program: str
    hold: bool
    # What starts it: "sh", "powershell", or "" for a program and its arguments with no shell.
    shell: str = "sh"
    # Whether it holds no path, and looks for the program on PATH.
    shared: bool = False


def program() -> list[str]:
    """This installation by its absolute path, since a client's PATH is not the user's."""
    name = "provalume.exe" if sys.platform == "win32" else "provalume"
    script = Path(sysconfig.get_path("scripts"), name)
    with suppress(OSError):
        # Another project's script has the same name.
        if os.access(script, os.X_OK) and b"from provalume.cli import main" in script.read_bytes():
            return [path_search.stable_name(script).as_posix()]
    # Without -P, a folder named provalume in the agent's directory would be run instead.
    return [Path(sys.executable).as_posix(), "-P", "-m", "provalume"]


def on_windows() -> bool:
    return sys.platform == "win32"


def hook_words(client: str, *, hold: bool, wiring: Wiring = "local") -> list[str]:
    arguments = ["hook", client, *([HOLD] if hold else [])]
    if wiring == "local":
        return [*program(), *arguments]
    return [*path_search.SHELL_WORDS, *arguments, f"--{wiring}"]


def hook_line(client: str, *, hold: bool, wiring: Wiring = "local") -> str:
    """The line for this system's shell. It exits 0 even if the program is gone."""
    words = hook_words(client, hold=hold, wiring=wiring)
    if wiring != "local":
        return shlex.join(words) + _SILENT
    if not on_windows():
        line = shlex.join(words)
        if path_search.is_versioned(words[0]):
            # A hook that starts exits 0, so the search runs only once an upgrade has removed it.
            line += f" || {path_search.search_line(words[len(program()) :])}"
        return line + _NEVER_FAILING
    # Windows PowerShell has no `||`. It takes curly quotes for straight ones.
    path = re.sub("['‘’‚‛]", r"\g<0>\g<0>", words[0])
    return f"& '{path}' {' '.join(words[1:])}{_NEVER_FAILING_IN_POWERSHELL}"


def read_handler(handler: object) -> Hook | None:
    """Our hook in an entry of a client's settings, whichever form the entry has."""
    if not isinstance(handler, dict):
        return None
    if isinstance(handler.get("args"), list):
        words = [str(it) for it in (handler.get("command"), *handler["args"])]
        bare = shlex.split(path_search.without_search(shlex.join(words)))
        return _hook_of(bare, shlex.join(words), "")
    return read_hook(handler.get("command") or handler.get("bash") or handler.get("powershell"))


def read_hook(line: object) -> Hook | None:
    """None for a foreign hook, which includes a line of the user's that does more than ours."""
    if not isinstance(line, str):
        return None
    if line.startswith("& ") and line.endswith(_NEVER_FAILING_IN_POWERSHELL):
        found = _POWERSHELL_WORD.findall(line[2:].removesuffix(_NEVER_FAILING_IN_POWERSHELL))
        words = [bare or re.sub("(['‘’‚‛])\\1", r"\1", quoted) for quoted, bare in found]
        return _hook_of(words, line, "powershell")
    bare = line.removesuffix(_NEVER_FAILING).removesuffix(_SILENT)
    try:
        return _hook_of(shlex.split(path_search.without_search(bare)), line, "sh")
    except ValueError:
        return None


def _hook_of(words: Sequence[str], line: str, shell: str) -> Hook | None:
    match _after_program(words):
        case ["hook", _, *flags] if set(flags) <= {HOLD, _SHARED}:
            return Hook(line, words[0], HOLD in flags, shell, _SHARED in flags)
    return None


def _after_program(words: Sequence[str]) -> Sequence[str]:
    match words:
        case [script, *rest] if _SCRIPT.fullmatch(script):
            return rest
        case [_, "-P", "-m", "provalume", *rest] | [_, "-m", "provalume", *rest]:
            return rest
    return ()


def server_words(entry: object) -> list[str]:
    """The command line of an MCP entry that starts our server. Empty for any other entry."""
    words: list[str]
    match entry:
        case {"command": [*words]}:
            pass
        case {"command": command, "args": [*arguments]}:
            words = [command, *arguments]
        case _:
            return []
    if not all(isinstance(word, str) for word in words) or SERVE not in words:
        return []
    return words if any(map(_SCRIPT.fullmatch, words[: words.index(SERVE)])) else []


def server_program(words: Sequence[str]) -> str:
    return words[words.index("--exec") + 1] if "--exec" in words[:-1] else words[0]


def users_options(words: Sequence[str]) -> list[str]:
    """What the user has added to the server's line, such as --read-only, which must outlive us."""
    kept: list[str] = []
    options = iter(words[words.index(SERVE) + 1 :] if words else ())
    for word in options:
        if word in ("--agent", "--root"):
            next(options, None)
        elif not word.startswith(("--agent=", "--root=")):
            kept.append(word)
    return kept
