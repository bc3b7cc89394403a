"""`recover`: set a damaged store aside, and start another from every event that is provably intact.

An event is taken only if its bytes match their hashes and the event before it is there, so the new
store is one that the old one could have been.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from provalume._project import Project, ProjectLocation, open_project
from provalume.audit.chain import ChainCheck
from provalume.errors import IntegrityError, SchemaVersionError, StoreError
from provalume.git import home
from provalume.journal.intake import UNSCRUBBED, BadBody, Intake
from provalume.journal.progress import Progress, no_progress
from provalume.journal.upgrade import mark_stale
from provalume.model.aggregates import WITHDRAWALS, plain_kind
from provalume.model.enums import EventType, Source
from provalume.model.events import Event, body_hash, chain_problem, header_hash, read_event
from provalume.model.policy import SUSPECT, UNSIGNED
from provalume.model.sentences import counted, listed
from provalume.model.values import Value
from provalume.store.database import flush_path, is_open_elsewhere, mark_of
from provalume.store.remains import Row, remains_of
from provalume.store.tables import Store
from provalume.sync.scrubber import damaged_copies, turn_at
from provalume.sync.tombstones import write_tombstones

_SETTINGS = ("project_id", "integration_branch", "remote", "ledger_name", "signing_key", "keys")
_ORIGIN = re.compile(f"([0-9a-f]{{32}}|{UNSIGNED})({SUSPECT})?".encode())
# Trying every bit of a text takes time with the square of its length.
_LONGEST_MENDED = 16 << 10
_MOST_MENDED = 100
_COPY = "store"


@dataclass(frozen=True)
class Recovery(Value):
    events: int
    # False if anything is known to be missing.
    complete: bool
    # Where the old files are.
    directory: str
    notes: tuple[str, ...]


def recover(location: ProjectLocation, progress: Progress = no_progress) -> Recovery:
    """Replace a damaged store with a new one that holds every intact event.

    It reads the copies that earlier runs set aside too, so it can be run again.
    """
    database = location.database
    if database is None or not (location.has_store or damaged_copies(database).is_dir()):
        raise StoreError(f"There is no store at {database}: start one with `provalume init`.")
    location.settings()  # Faulty settings must stop this before the store has been moved.
    if location.checkout:
        home.refuse_if_tracked(database, location.checkout)
    try:
        with turn_at(database):
            if location.has_store:
                _set_aside(database)
            project = open_project(location)
            with closing(project.store):
                return _Salvage(project, progress).run(damaged_copies(database))
    except OSError as error:
        raise StoreError(
            f"Cannot copy {database} ({error.strerror}): check its folder and its disk's space."
        ) from None


def _set_aside(database: Path) -> None:
    # Any other refusal stands: a later format or another program's file is no damage.
    with suppress(IntegrityError, MemoryError):
        Store(database).close()
    if is_open_elsewhere(database):
        raise StoreError(f"Another process has {database} open: stop it, then try again.")
    copies = damaged_copies(database)
    copies.mkdir(mode=0o700, exist_ok=True)
    folder = copies / f"{max(map(int, _numbers(copies)), default=0) + 1:04d}"
    folder.mkdir()
    for suffix in ("", "-wal", "-shm", "-mark"):
        with suppress(FileNotFoundError):
            Path(f"{database}{suffix}").rename(folder / f"{_COPY}{suffix}")
    flush_path(folder)


def _numbers(copies: Path) -> list[str]:
    return sorted(it.name for it in copies.iterdir() if it.name.isdecimal())


class _Salvage:
    def __init__(self, project: Project, progress: Progress) -> None:
        self._project, self._store, self._progress = project, project.store, progress
        # Whether rows were lost with no way to tell which, and how far the chains went.
        self._unread = False
        self._heads: list[tuple[str, int, str]] = []
        self._mendings_left = _MOST_MENDED
        # The ids of what was seen or named, and not taken, with the header where it is sound.
        self._left: dict[bytes, Event | None] = {}

    def run(self, folder: Path) -> Recovery:
        copies = [folder / it / _COPY for it in _numbers(folder)]
        copies = [it for it in copies if it.is_file()]
        journal, store = self._project.journal, self._store
        with journal.receiving() as intake:
            # The newest first: it may fill a gap that an older one's events wait behind.
            for copy in reversed(copies):
                self._read(copy, intake)
        with journal.writing():
            journal.honour_tombstones()
            self._bury_again()
            store.set(UNSCRUBBED, "")  # Scrubbing now would delete the copies.
            left = [it for named, it in self._left.items() if not store.event(named.hex())]
            complete = not (left or self._unread or any(self._lacks(*it) for it in self._heads))
            notes = () if complete else tuple(self._notes(left))
        store.flush()
        return Recovery(intake.added, complete, str(folder), notes)

    def _read(self, copy: Path, intake: Intake) -> None:
        with remains_of(copy) as remains:
            for row in remains.events():
                self._progress()
                self._take(row, intake)
            heads = remains.heads()
            self._unread |= not (remains.is_whole or heads)
            self._heads += [*heads, *_marked(copy)]
            for name, value in remains.settings().items():
                known = name != "project_id" and self._store.setting(name)
                if name in _SETTINGS and not known and (name != "keys" or _is_mapping(value)):
                    self._store.set(name, value)

    def _take(self, row: Row, intake: Intake) -> None:
        identity = row.identity if isinstance(row.identity, bytes) else b""
        header = self._intact(row.header, header_hash, identity.hex()) or _text(row.header)
        try:
            event = read_event(header, None)
        except (IntegrityError, SchemaVersionError):
            self._left[identity] = None
            return
        body = row.body and self._intact(row.body, body_hash, event.payload_hash)
        before = self._store.event(event.prev_event_hash) if event.prev_event_hash else None
        named = bytes.fromhex(event.event_id)
        # It is the id's own column that is damaged if the two differ in one bit.
        sound = (int.from_bytes(named) ^ int.from_bytes(identity)).bit_count() <= 1
        if sound and (row.body is None or body) and not chain_problem(before, event):
            with suppress(BadBody):
                intake.take(header, body or None, _origin(row.origin))
                if event.event_type == EventType.POLICY_CHANGED:
                    self._store.remembered.clear()
                    mark_stale(self._store)
                return
        self._left[named if sound else identity] = event if sound else None

    def _intact(self, raw: bytes, hashed: Callable[[str], str], wanted: str) -> str | None:
        """The text with that hash, if `raw` is it or differs from it in one bit."""
        if hashed(text := _text(raw)) == wanted:
            return text
        if len(raw) > _LONGEST_MENDED or not self._mendings_left:
            return None
        self._mendings_left -= 1
        return next((it for it in map(_text, _one_bit_from(raw)) if hashed(it) == wanted), None)

    def _bury_again(self) -> None:
        """What was erased stays erased, though its tombstone is among what was lost."""
        found = ChainCheck(self._store, None).findings(no_progress)
        blank = [self._store.event(it.detail["event_id"]) for it in found]
        own = [it for it in blank if it and it.is_own and it.body is None]
        write_tombstones(self._project.journal, own, Source.KERNEL, "", "its tombstone was lost")

    def _lacks(self, writer: str, seq: int, head: str) -> bool:
        return (self._store.head(writer) or (0,))[0] < seq and not self._store.event(head)

    def _notes(self, left: list[Event | None]) -> Iterator[str]:
        more = f", {counted(len(left), 'event')} at least" if left else ""
        yield (
            f"Some history is missing{more}. `provalume sync` brings back what was published, and"
            " `provalume import BACKUP --as-own` what was exported. Then run `provalume recover`"
            " again, for the events that came after a gap."
        )
        endings = (*WITHDRAWALS, EventType.EVENT_ERASED)
        named = (target for it in left if it and plain_kind(it) in endings for target in it.targets)
        revived = sorted(
            {it.event_id[:12] for it in map(self._store.event, named) if it and it.body}
        )
        known = f", as {listed(revived, 20)} did" if revived else ""
        yield f"Until then, a memory that lost its withdrawal counts again{known}."


def _marked(copy: Path) -> list[tuple[str, int, str]]:
    with suppress(OSError, ValueError):
        writer, seq = mark_of(copy).read_text().split()
        return [(writer, int(seq), "")]
    return []


def _one_bit_from(raw: bytes) -> Iterator[bytes]:
    for at, byte in enumerate(raw):
        yield from (raw[:at] + bytes([byte ^ 1 << bit]) + raw[at + 1 :] for bit in range(8))


def _text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def _origin(raw: bytes | None) -> str | None:
    """No hash covers an origin. One that is malformed counts for nothing, until the next sync."""
    return None if raw is None else raw.decode() if _ORIGIN.fullmatch(raw) else UNSIGNED


def _is_mapping(value: str) -> bool:
    with suppress(ValueError):
        return isinstance(json.loads(value), dict)
    return False
