"""The change that evidence was recorded on: the tested tree, less the integration branch's part."""

from collections.abc import Mapping
from dataclasses import dataclass

from provalume._named_tuple import NamedTuple
from provalume.git.tree_reader import TreeReader
from provalume.git.trees import DELETED, UNKNOWN, is_object_id
from provalume.journal.admission import Guard
from provalume.model.content import changes_of
from provalume.model.events import Event
from provalume.model.payloads.landings import WatchPayload
from provalume.model.values import Json

MOST_PATHS = 400


class Tested(NamedTuple):
    """The tree that evidence was recorded on. Claims on one tree share one change."""

    branch: str | None
    commit: str | None
    base: str | None
    uncommitted: tuple[tuple[str, str], ...]
    # Some of the uncommitted content is not known, so no commit can be shown to hold it.
    partial: bool


def tested_on(event: Event) -> Tested | None:
    """The tree that an event was recorded on, or None if the event does not say."""
    pairs = changes_of(event.context) or {}
    commit, base = (
        it if it and is_object_id(it) else None for it in (event.commit_sha, event.base_commit)
    )
    if commit is None and (event.commit_sha or not pairs):
        return None
    known = all(blob == DELETED or is_object_id(blob) for blob in pairs.values())
    partial = bool(event.context.get("more_changes")) or not known
    return Tested(event.branch, commit, base, tuple(sorted(pairs.items())), partial)


@dataclass(frozen=True)
class Change:
    tested: Tested
    # The blob before and after, by path.
    blobs: Mapping[str, tuple[str, str]]
    # Whether `blobs` is the whole change. If not, only a merge can show that it is present.
    exact: bool

    def payload(self, *, drafts: bool) -> WatchPayload:
        blobs = tuple(blob for pair in self.blobs.values() for blob in pair)
        return WatchPayload(tuple(self.blobs), blobs, self.exact, drafts)

    def context(self) -> Json:
        tested = self.tested
        told = {"branch": tested.branch, "commit_sha": tested.commit, "base_commit": tested.base}
        changes = [list(pair) for pair in tested.uncommitted]
        return {name: it for name, it in (told | {"changes": changes}).items() if it}


def read_change(watch: Event) -> Change | None:
    """The change that a `change.noted` event holds."""
    tested, said = tested_on(watch), WatchPayload.of(watch)
    pairs = zip(said.blobs[::2], said.blobs[1::2], strict=False)
    by_path = dict(zip(said.paths, pairs, strict=False))
    return Change(tested, by_path, said.exact) if tested else None


def measure(trees: TreeReader, guard: Guard, tested: Tested) -> Change | None:
    """Work out a change's paths and blobs. None if the commits that it needs are gone."""
    commit, base = tested.commit, tested.base
    if commit and not base:
        return None
    blobs = trees.diff(base, commit) if base and commit and base != commit else {}
    if blobs is None or (base and tested.uncommitted and not trees.commits[base]):
        return None
    paths = [*sorted(blobs)[:MOST_PATHS], *(path for path, _ in tested.uncommitted)]
    if commit and blobs:
        trees.expect([commit], paths)
    before = trees.entries(base, paths) if base else {}
    after = trees.entries(commit, paths) if commit and blobs else {}
    # Blob ids show neither a change of mode alone nor a submodule's new commit.
    exact = all(old != new for old, new in blobs.values())
    exact = exact and all(it.kind != "commit" for it in (*before.values(), *after.values()))
    for path, blob in tested.uncommitted:
        old = entry.id if (entry := before.get(path)) else DELETED
        blobs[path] = old, blob
        if old == blob != UNKNOWN:
            del blobs[path]
    kept = {guard.safe(path): blobs[path] for path in sorted(blobs)[:MOST_PATHS]}
    whole = kept.keys() == blobs.keys() and all(map(guard.leaves_alone, kept))
    return Change(tested, kept, exact and whole)
