"""Taking in the ledger's segments. One that cannot be taken is named, and holds up no other."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from provalume.errors import (
    IntegrityError,
    InterchangeError,
    SchemaVersionError,
    UnknownRecordVersion,
)
from provalume.git.ledger import LedgerRef
from provalume.journal.intake import UNSCRUBBED, read_foreign_event
from provalume.journal.journal import Journal
from provalume.model.enums import PRIVATE, EventType
from provalume.model.events import Event, chain_problem
from provalume.model.index_keys import WRITERS_KEY
from provalume.model.payloads.ledger import JoinPayload
from provalume.model.policy import UNSIGNED
from provalume.model.values import Value
from provalume.store import segments
from provalume.store.tables import Store
from provalume.sync.json_lines import LONGEST_JUMP
from provalume.sync.keys import bound_key
from provalume.sync.membership import COVER
from provalume.sync.segments import LARGEST_READ, Segment, SegmentName, name_of, read_segment
from provalume.text.plain_text import clean, one_line, shorten


@dataclass(frozen=True)
class SetAside(Value):
    file: str
    reason: str

    def __str__(self) -> str:
        # The ids in a segment's name would fill the line.
        named = self.file[:42] if name_of(self.file) else repr(shorten(one_line(self.file), 80))
        return f"{clean(named)} was set aside: {self.reason}."


class _Early(InterchangeError):
    """A segment that may be taken once others have been."""


class Receiver:
    def __init__(self, journal: Journal, ledger: LedgerRef, progress: Callable[[], None]) -> None:
        self._journal, self._store = journal, journal.store
        self._ledger = ledger
        self._progress = progress
        self._waiting: list[SegmentName] = []
        self.received = 0
        self.erased = 0
        self.set_aside: dict[str, str] = {}
        # What a later release wrote, which is no fault and must not be pruned.
        self.too_new: set[str] = set()

    def receive(self, ledger_id: str) -> None:
        """Take every file of the fetched ledger that the store has not seen as it is now."""
        self.set_aside.clear()
        names = self._unseen()
        while names:
            self._waiting = []
            self._journal.in_batches(partial(self._try, name, ledger_id) for name in names)
            names = self._waiting if len(self._waiting) < len(names) else []

    def _unseen(self) -> list[SegmentName]:
        with self._store.reading():
            held, policy = segments.held_segments(self._store), self._store.policy()
        names = []
        for path, file in self._ledger.files.items():
            if path == COVER or (path in held and held[path].blob == file.blob):
                continue
            if (name := name_of(path)) is None or file.size is None:
                self.set_aside[path] = "it is not a segment"
            elif file.size > LARGEST_READ:
                self.set_aside[path] = f"it is larger than {LARGEST_READ >> 20} MiB"
            else:
                names.append(name)
        # Where two keys lay claim to one chain, a trusted one must be heard first.
        return sorted(names, key=lambda name: (name.key_id not in policy.signers, name))

    def _try(self, name: SegmentName, ledger_id: str) -> None:
        segment = None
        try:
            with self._store.attempt():
                segment = read_segment(name, self._ledger.read(name.path), ledger_id)
                self._take(name, segment)
            self.set_aside.pop(name.path, None)
        except (InterchangeError, IntegrityError, SchemaVersionError) as error:
            if segment and type(error) is IntegrityError:
                raise  # The damage is this store's, and a sound file must not be pruned for it.
            self.set_aside[name.path] = str(error).partition(": run `")[0].rstrip(".")
            if isinstance(error, _Early):
                self._waiting.append(name)
            if isinstance(error, UnknownRecordVersion | SchemaVersionError):
                self.too_new.add(name.path)

    def _take(self, name: SegmentName, segment: Segment) -> None:
        store, policy = self._store, self._store.policy()
        self._check_place(name, segment.headers)
        bound = self._check_key(name, segment)
        self._distrust_a_revoked_fork(name, segment.headers)
        # A store that was restored or copied meets its own writer's later events here.
        own = name.key_id in policy.own_keys and _is_own_chain(store, segment.headers[0])
        received = 0
        with self._journal.receiving(bound=bound) as intake:
            for line, header in zip(segment.lines, segment.headers, strict=True):
                before = intake.added
                ours = own and line.body and _may_be_own(store, name, header)
                intake.take(line.header, line.body, None if ours else name.key_id)
                received += intake.added > before and not header.private
                if header.event_type == EventType.EVENT_ERASED and intake.added > before:
                    store.set(UNSCRUBBED, "yes")  # The cache may hold what the store never did.
                self._progress()
        pairs = zip(segment.lines, segment.headers, strict=True)
        blank = tuple(it.event_id for line, it in pairs if line.body is None and not it.private)
        blob = self._ledger.files[name.path].blob
        segments.hold(store, segments.HeldSegment(name.path, segment.manifest, blob, blank))
        self.received += received
        self.erased += intake.erased

    def _distrust_a_revoked_fork(self, name: SegmentName, headers: list[Event]) -> None:
        """Whoever has a revoked key could write anew below the position up to which it counts."""
        store, policy = self._store, self._store.policy()
        signer = policy.signers.get(name.key_id)
        if not signer or signer.until is None:
            return
        reached = min(signer.until.get(name.writer, 0), (store.head(name.writer) or (0,))[0])
        rivals = (it.seq for it in headers if it.seq <= reached and not store.event(it.event_id))
        if fork := next(rivals, None):
            lowered = signer._replace(until={**signer.until, name.writer: fork - 1})
            signers = {**policy.signers, name.key_id: lowered}
            self._journal.adopt(policy._replace(signers=signers), {})

    def _check_place(self, name: SegmentName, headers: list[Event]) -> None:
        previous = headers[0].prev_event_hash
        before = self._store.event(previous) if previous else None
        if previous and before is None:
            raise _Early(f"it follows a gap: event number {name.first - 1} is missing")
        if problem := chain_problem(before, headers[0]):
            raise InterchangeError(f"its first event {problem}")
        allowed = LONGEST_JUMP * (100 if self._store.policy().trusts(name.key_id) else 1)
        if headers[-1].lamport > self._store.last_lamport() + allowed:
            raise _Early("its logical time is too far ahead")

    def _check_key(self, name: SegmentName, segment: Segment) -> bool:
        """Refuse new events from a key that is not their writer's. True if it is known to be."""
        joins = [
            JoinPayload.of(read_foreign_event(self._store, line.header, line.body, UNSIGNED)).key_id
            for line, header in zip(segment.lines, segment.headers, strict=True)
            if header.event_type == EventType.WRITER_JOINED
        ]
        bound = bound_key(self._store, name.writer)
        head = self._store.event(name.head)
        is_new = head is None or head.signed_with == UNSIGNED
        if any(it != name.key_id for it in joins) or (is_new and self._is_outranked(name, bound)):
            raise InterchangeError("it is signed by a key that is not its writer's")
        return bound == name.key_id or (bound is None and bool(joins))

    def _is_outranked(self, name: SegmentName, bound: str | None) -> bool:
        policy = self._store.policy()
        trusted = {*policy.signers, *policy.own_keys}
        if bound in (None, name.key_id):
            return False
        return bound in trusted or name.key_id not in trusted


def _is_own_chain(store: Store, event: Event) -> bool:
    starts = store.linked(WRITERS_KEY)
    return any(it.is_own and it.writer == event.writer for it in starts)


def _may_be_own(store: Store, name: SegmentName, event: Event) -> bool:
    """A thief may have signed with a revoked key, and no store shares its policy or its notes."""
    policy = store.policy()
    revoked = name.key_id in policy.signers and not policy.signer(
        name.key_id, name.writer, event.seq
    )
    return not revoked and event.event_type not in PRIVATE
