"""`sync`: fetch the ledger, take in what is new, and push what it lacks."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from provalume._project import Project, ProjectLocation
from provalume.errors import ValidationError
from provalume.git.ledger import LedgerRef
from provalume.git.process import Git, Unanswered
from provalume.git.remotes import NETWORK_SECONDS, RemoteCache, find_remote
from provalume.journal.admission import secret_notice
from provalume.journal.intake import UNSCRUBBED
from provalume.journal.progress import no_progress
from provalume.model.events import Event, journal_order
from provalume.model.sentences import counted
from provalume.model.values import Value
from provalume.store import segments
from provalume.sync import cache, keys, membership, publisher
from provalume.sync.faults import ledger_faults, untrusted_writers
from provalume.sync.membership import COVER, Address, Cover
from provalume.sync.receiver import Receiver, SetAside
from provalume.sync.scrubber import scrub, taking_turns
from provalume.sync.segments import names_of
from provalume.sync.tombstones import Tombstones
from provalume.track.policy import adopt_policy, unread_policy

# Each round of a race has a winner, so this many clones can push at once.
_MOST_RACES = 40
_MOST_REFUSALS = 3


@dataclass(frozen=True)
class SyncReport(Value):
    """What a sync did. The counts are of shared events."""

    remote: str
    ref: str
    sent: int = 0
    received: int = 0
    erased: int = 0
    set_aside: tuple[SetAside, ...] = ()
    # What else is wrong with the ledger, such as a fork.
    faults: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    # On a dry run, the events that would leave.
    outgoing: tuple[Event, ...] = ()

    _derived = ("ok",)

    @property
    def ok(self) -> bool:
        return not self.set_aside and not self.faults


@dataclass(frozen=True)
class SyncRequest:
    remote: str | None = None
    ledger: str | None = None
    fetch_only: bool = False
    join: bool = False
    prune: bool = False
    dry_run: bool = False


def check_remote(location: ProjectLocation, request: SyncRequest) -> None:
    """Raise if the remote is a slip, before a store is made for the sake of syncing with it."""
    find_remote(location.checkout, request.remote or "origin")


def _preview(project: Project, request: SyncRequest) -> SyncReport:
    """What would leave. It asks no remote, and changes nothing."""
    at = membership.address(project, request.remote, request.ledger)
    with project.store.reading():
        leaving = [] if request.fetch_only else list(publisher.outgoing_events(project.store))
    leaving.sort(key=journal_order)
    noticed = publisher.refuse_secrets(project, leaving)
    notes = (secret_notice(noticed),) if noticed else ()
    return SyncReport(str(at.remote), at.ref, notes=notes, outgoing=tuple(leaving))


def sync(
    project: Project,
    request: SyncRequest,
    progress: Callable[[], None] = no_progress,
    before_new_remote: Callable[[], None] | None = None,
) -> SyncReport:
    """`before_new_remote` is called, and may raise, before anything goes to a new address."""
    if request.dry_run:
        return _preview(project, request)
    if project.store.path is None:
        raise ValidationError("A scratch store cannot sync: open one in a file.")
    if request.fetch_only and request.prune:
        raise ValidationError("--prune changes the ledger, and --fetch-only sends nothing.")
    at = membership.address(project, request.remote, request.ledger)
    if before_new_remote and at.remote.where != membership.last_remote(project):
        before_new_remote()

    def exchange(cache: RemoteCache) -> SyncReport:
        return _Exchange(project, LedgerRef(cache, at.ref), at, request, progress).run()

    with taking_turns(project):
        notes = follow_policy(project)
        try:
            report = cache.through_cache(project.store.path, at.remote, project.checkout, exchange)
        finally:
            notes += scrub(project)
    return replace(report, notes=(*notes, *report.notes))


def follow_policy(project: Project) -> list[str]:
    """Trust the keys on the integration branch, as this clone last fetched it."""
    git = project.git()
    trunk = project.trunk(git)
    if isinstance(trunk, Unanswered):
        return [unread_policy(trunk.reason)]
    if not git or not trunk:
        return []
    # A partial clone may have to fetch the files.
    return adopt_policy(project, Git(git.directory, NETWORK_SECONDS, online=True), trunk)


class _Exchange:
    def __init__(
        self,
        project: Project,
        ledger: LedgerRef,
        at: Address,
        request: SyncRequest,
        progress: Callable[[], None],
    ) -> None:
        self._project, self._store = project, project.store
        self._ledger, self._at, self._request = ledger, at, request
        self._receiver = Receiver(project.journal, ledger, progress)
        self._key = keys.signing_key(project)
        self._sent = 0
        self._notes: list[str] = []

    def run(self) -> SyncReport:
        refusals, before = 0, self._untrusted()
        self._ledger.fetch()
        for race in range(_MOST_RACES):
            cover = self._receive()
            if self._request.fetch_only or self._publish(cover):
                membership.remember(self._project, self._at)
                return self._report(newcomers=len(self._untrusted() - before))
            tip = self._ledger.tip
            time.sleep(random.uniform(0, 0.05 * min(race + 1, 20)))
            self._ledger.fetch()
            refusals = refusals + 1 if self._ledger.tip == tip else 0
            if refusals == _MOST_REFUSALS:
                break
        raise self._ledger.refused()

    def _receive(self) -> Cover:
        cover = membership.cover_for(self._project, self._ledger, self._at, join=self._request.join)
        membership.join(self._project, cover)
        self._receiver.receive(cover.ledger)
        with self._store.reading():
            signers = self._store.policy().signers.values()
        if any(it.until for it in signers):
            follow_policy(self._project)  # A revoked key counts only once its true head is here.
        with self._project.journal.writing():
            held = segments.held_segments(self._store)
            if Tombstones(self._store).outdated(held) & self._ledger.files.keys():
                self._store.set(UNSCRUBBED, "yes")  # The cache holds what was erased.
        return cover

    def _publish(self, cover: Cover) -> bool:
        """False if the push was turned down."""
        ledger, set_aside = self._ledger, self._receiver.set_aside
        self._notes = publisher.seal_own(self._project, self._key, cover.ledger)
        written, sent, restored = self._write_segments(cover)
        blobs = {it.path: it.blob for it in written}
        if (blobs or ledger.files) and membership.read_cover(ledger) != cover:
            blobs[COVER] = ledger.write(cover.content())
        junk = set_aside.keys() - blobs.keys() - self._receiver.too_new
        dropped = sorted(junk) if self._request.prune else []
        removes = dropped or blobs.keys() & ledger.files.keys() or any(it.blank for it in written)
        if blobs or dropped:
            # A store that lost what it had published, and wrote on, would fork its chain.
            self._store.flush()
            if not ledger.push(blobs, dropped, afresh=bool(removes)):
                return False
        with self._project.journal.writing():
            for segment in written:
                segments.hold(self._store, segment)
        self._sent = sent
        for path in (*blobs, *dropped):
            set_aside.pop(path, None)
        if restored:
            self._notes.append(f"Gave the ledger {counted(restored, 'file')} that it lacked.")
        if dropped:
            self._notes.append(f"Pruned {counted(len(dropped), 'file')}.")
        return True

    def _write_segments(self, cover: Cover) -> tuple[list[segments.HeldSegment], int, int]:
        """Those that the ledger lacks, with a count of new events and one of lost files."""
        files, written, sent, restored = self._ledger.files, [], 0, 0
        noticed: list[str] = []
        with self._store.reading():
            held, tombstones = segments.held_segments(self._store), Tombstones(self._store)
            lost = {
                path
                for path, it in held.items()
                if path not in files or files[path].blob != it.blob
            }
            lost -= self._receiver.too_new
            due = names_of(sorted(lost | tombstones.outdated(held)))
        for name in due:
            segment = held[name.path]
            with self._store.reading():
                file = publisher.rewrite(self._project, name, segment, tombstones, cover.ledger)
            written.append(
                segment._replace(blob=self._ledger.write(file.content), blank=file.blank)
            )
            sent += 0 if segment.blob else file.shared
            restored += bool(segment.blob and name.path in lost)
            noticed += file.noticed
        if noticed:
            self._notes.append(secret_notice(noticed))
        return written, sent, restored

    def _untrusted(self) -> set[str]:
        with self._store.reading():
            return untrusted_writers(self._store)

    def _report(self, newcomers: int) -> SyncReport:
        with self._store.reading():
            trusted = self._store.policy().trusts(self._key.id)
        if self._sent and not trusted:
            self._notes.append(
                "Teammates hold your evidence at `observed` until your key is in allowed_signers"
                " on the integration branch: `provalume enrol` adds it, and that change must land."
            )
        if newcomers:
            self._notes.append(
                f"Evidence from {counted(newcomers, 'new writer')} is held at `observed`"
                " until its key is in allowed_signers on the integration branch."
            )
        receiver = self._receiver
        return SyncReport(
            str(self._at.remote),
            self._at.ref,
            self._sent,
            receiver.received,
            receiver.erased,
            tuple(SetAside(*it) for it in sorted(receiver.set_aside.items())),
            tuple(ledger_faults(self._project)),
            tuple(self._notes),
        )
