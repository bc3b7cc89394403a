"""Write one step of a line as a command that can be run on its own, from the project's root."""

import re
import shlex
from collections.abc import Sequence

from provalume.text.shell.model import Role
from provalume.text.shell.state import Shell
from provalume.text.shell.words import Word, quote, spell_path


def spell_step(
    assignments: Sequence[Word],
    words: Sequence[Word],
    stdin: str,
    saves: tuple[tuple[str, Word], ...],
    shell: Shell,
    role: Role,
) -> str:
    """Return the command with the environments, the directory and the shells that it needs."""
    outer = shell.enclosure if role is not Role.SETUP else None
    # A redirection stays on the side of a container where it was made.
    outer_stdin = stdin if outer and stdin == outer.stdin else ""
    outer_saves = saves if outer and saves == outer.saves else ()
    pieces = [*map(_spell_assignment, assignments), *(word.raw for word in words)]
    pieces += [f"{operator} {word.raw}" for operator, word in saves if not outer_saves]
    command = " ".join([*pieces, "" if outer_stdin else stdin]).rstrip(" ")
    if role is Role.SETUP:
        return command
    text = " && ".join([*(text for _, text in shell.environments), *_move(shell), command])
    if not outer:
        return text
    opening = [*outer.launch.opening, Word(_quoted(text, expands=outer.launch.dynamic), text)]
    return spell_step(outer.assignments, opening, outer_stdin, outer_saves, outer.shell, role)


def _move(shell: Shell) -> list[str]:
    place = shell.from_start(shell.directory)
    stayed = shell.directory == (shell.enclosure.start if shell.enclosure else "")
    return [] if stayed else [f"cd {spell_path(place)}"]


def _quoted(text: str, *, expands: bool) -> str:
    if expands and "$" in text:
        return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'
    return shlex.quote(text)


def _spell_assignment(word: Word) -> str:
    name, _, value = word.value.partition("=")
    return word.raw if word.raw.startswith(f"{name}=") else f"{name}={quote(value)}"
