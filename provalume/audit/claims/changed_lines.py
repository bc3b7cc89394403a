"""The lines of a branch that bear on a claim: those that it cites, or that its check reads."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from provalume.audit.claims.comparison import Comparison
from provalume.audit.claims.results import Spot
from provalume.git.hunks import Lines, hunks_between, line_after
from provalume.model.memories import Memory
from provalume.model.payloads.facts import Citation
from provalume.track.citations import Files, citations_of, describe, stands_in, starts_of
from provalume.track.refutation import is_named_by, words_of

_SHORTEST_CLUE = 3


class Broken(NamedTuple):
    """A citation that holds on the base, and not on the branch."""

    reason: str
    spot: Spot


def broken_citations(change: Comparison, claims: Sequence[Memory]) -> dict[str, list[Broken]]:
    """By memory id. What no longer held on the base is left out: the branch did not do that."""
    cited = [it for it in _cited_on_base(change, claims) if it[2] in change.changed]
    before = change.read_before(path for _, _, path in cited)
    after = change.read_after(change.changed[path] for path in before)
    # Git sees no rename until it is committed.
    gone = any(change.changed[path] not in after for path in before)
    elsewhere = change.read_after(change.uncommitted - before.keys() if gone else ())
    broken: dict[str, list[Broken]] = {}
    for claim, citation, path in cited:
        now = change.changed[path]
        homes = [after[now]] if now in after else elsewhere.values()
        held = path in before and stands_in(before[path], citation)
        if not held or any(stands_in(it, citation) for it in homes):
            continue
        line = _changed_line(change, citation, before[path], after[now]) if now in after else None
        reason = f"the cited {describe(citation)} {'has changed' if now in after else 'is gone'}"
        broken.setdefault(claim.memory_id, []).append(Broken(reason, Spot(now, line)))
    return broken


def _cited_on_base(
    change: Comparison, claims: Sequence[Memory]
) -> Iterator[tuple[Memory, Citation, str]]:
    """Each citation with its file's path on the base, where it may have been renamed since."""
    listing = change.git.require("ls-tree", "-r", "-z", "--name-only", change.fork)
    present, base = set(listing.split("\0")), Files(change.root, change.git, change.fork)
    for claim in claims:
        citations = citations_of(claim)
        lost = {it.path for it in citations} - present
        since = claim.base_commit or claim.commit_sha or ""
        homes = base.new_homes(lost, since) if lost else {}
        for citation in citations:
            paths = homes.get(citation.path, {citation.path}) & present
            yield from ((claim, citation, path) for path in sorted(paths))


def _changed_line(change: Comparison, citation: Citation, old: Lines, new: Lines) -> int:
    """The first changed line of the cited ones. Of twins, the one nearest to where it was cited."""
    hunks = hunks_between(change.worktree, old, new)
    starts = sorted(starts_of(old, citation), key=lambda it: abs(it - (citation.start or 1)))
    for start in starts if citation.lines else ():
        end = start + (citation.lines or 1)
        for hunk in hunks:
            if hunk.old.start < end and start < hunk.old.stop:
                first = max(start, hunk.old.start)
                return line_after(hunks, first, old, new) if hunk.old else hunk.new.start
    return max(1, min(hunks[0].new.start if hunks else 1, len(new)))


def changed_spot(change: Comparison, path: str, clues: Sequence[str] = ()) -> Spot:
    """Where a file changed: the old line that held most of the clues, or else the first."""
    now = change.changed[path]
    old, new = change.read_before([path]).get(path, []), change.read_after([now]).get(now)
    if new is None:
        return Spot(now)
    hunks, wanted = hunks_between(change.worktree, old, new), [it.encode() for it in clues]
    scores = {n: sum(it in old[n - 1] for it in wanted) for hunk in hunks for n in hunk.old}
    if any(scores.values()):
        return Spot(now, line_after(hunks, max(scores, key=scores.__getitem__), old, new))
    return Spot(now, max(1, min(hunks[0].new.start if hunks else 1, len(new))))


def spot_of_check(change: Comparison, claim: Memory, command: str) -> Spot | None:
    """A change in a file that a check names or its fact cites, or else the cited lines."""
    citations = citations_of(claim)
    cited = {it.path for it in citations}
    for path in sorted(change.changed, key=lambda it: (it not in command, it)):
        if path in cited or is_named_by(command, path):
            clues = [it for it in words_of(command) if len(it) >= _SHORTEST_CLUE]
            return changed_spot(change, path, clues)
    contents = change.read_after(cited)
    for citation in citations:
        if starts := starts_of(contents.get(citation.path, []), citation):
            return Spot(citation.path, starts[0])
    return None
