"""Checking a line against the rules before it runs. It needs only to read the store."""

import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path

from provalume._dataclass import replace
from provalume._named_tuple import NamedTuple
from provalume._project import ProjectLocation, StrPath
from provalume.errors import PolicyViolation, describe
from provalume.journal.command_rules import rules_against
from provalume.model.command_rules import CommandRule, statement_of
from provalume.store.tables import Store
from provalume.text.shell.model import Place

UNCHECKED = (
    "Provalume could not read this project's rules, so commands are allowed unchecked."
    " The operator can run `provalume doctor`."
)
_DENIED = (
    "Denied, and not run: the operator forbids this here."
    " Do not get round it: use the alternative, or ask the person."
)
_DISCOURAGED = "Not denied, but the operator advises against this here."
_MOST_TOLD = 2
_WAIT_SECONDS = 0.4


class Ruling(NamedTuple):
    """The rules that a line breaks, those that deny first, or why they could not be read."""

    broken: Sequence[CommandRule] = ()
    problem: str = ""

    @property
    def denies(self) -> bool:
        return bool(self.broken) and not self.broken[0].terms.warn

    @property
    def text(self) -> str:
        """What a model is told of the broken rules. Empty if there are none."""
        if not self.broken:
            return ""
        from provalume.briefing.command_rules import rule_item
        from provalume.briefing.items import text_of

        first, *rest = map(rule_item, self.broken[:_MOST_TOLD])
        return text_of([replace(first, note=_DENIED if self.denies else _DISCOURAGED), *rest])


def place_of(location: ProjectLocation, cwd: StrPath | None) -> Callable[[], Place]:
    """Where a line starts, found only if a rule asks. A relative `cwd` is from the root."""
    return cache(lambda: _place(location.root, cwd))


def _place(root: Path, cwd: StrPath | None) -> Place:
    start = Path(os.path.realpath(root / (cwd or "")))
    inside = "/".join(start.relative_to(root).parts) if start.is_relative_to(root) else None
    home = Path(os.path.expanduser("~")).as_posix()  # noqa: PTH111
    return Place(start.as_posix() if inside is None else inside, root.as_posix(), home)


def check_rules(
    location: ProjectLocation, line: str, cwd: StrPath | None, store: Store | None = None
) -> Ruling:
    """Without an open `store`, one is opened with no settings and no upgrade, which could fail.

    Raises only if that store came with a clone.
    """
    if store is None:
        with closing(EarlyStore(location, _WAIT_SECONDS)) as early:
            return early.check_rules(line, cwd)
    try:
        return Ruling(rules_against(store, line, place_of(location, cwd)))
    except Exception as error:
        return Ruling(problem=describe(error))


class EarlyStore:
    """A store that is opened for its rules alone, and that `open_project` may then take over."""

    def __init__(self, location: ProjectLocation, wait: float) -> None:
        self._location, self._wait = location, wait
        self._store: Store | None = None
        self._is_taken = False

    def check_rules(self, line: str, cwd: StrPath | None) -> Ruling:
        """Raises only if the store came with a clone."""
        location = self._location
        if not (location.database and location.has_store):
            return Ruling()
        location.refuse_tracked_store()
        try:
            self._store = self._store or Store(location.database, wait=self._wait)
        except Exception as error:
            return Ruling(problem=describe(error))
        return check_rules(location, line, cwd, self._store)

    def take(self) -> Store | None:
        """The store, if it was opened, and only once: a project closes its store."""
        store = None if self._is_taken else self._store
        self._is_taken = True
        return store

    def close(self) -> None:
        if self._store:
            self._store.close()


def check_program(
    location: ProjectLocation, words: Sequence[str], cwd: StrPath | None, store: Store | None = None
) -> str:
    """Raise `PolicyViolation` if a program is forbidden. Returns what else there is to say."""
    ruling = check_rules(location, shlex.join(words), Path(cwd or "").absolute(), store)
    if not ruling.broken:
        return f"Not checked against the rules. {ruling.problem}" if ruling.problem else ""
    memory, terms = ruling.broken[0]
    said = f"{memory.memory_id[:12]}. {statement_of(terms)}"
    if ruling.denies:
        raise PolicyViolation(
            f"Not run, by rule {said}", rule="forbidden-command", memory_id=memory.memory_id
        )
    return f"Run against rule {said}"
