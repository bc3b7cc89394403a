"""New files that were in a tested tree and have never been committed, such as a scratch note.

Nothing shows that the run did not depend on them, so they keep its change from landing. All that
can be done is to name them.
"""

from collections.abc import Iterable
from dataclasses import replace

from provalume.git.trees import DELETED
from provalume.model import labels
from provalume.model.sentences import listed
from provalume.track.changes import Change
from provalume.track.presence import Inspector, Presence

REMEDY = "commit, remove or ignore such files, then record it again"
_MOST_NAMED = 5


def in_the_way(change: Change, inspector: Inspector, commit: str) -> list[str]:
    """The uncommitted new files that are all that a commit lacks of a change."""
    uncommitted = dict(change.tested.uncommitted)
    new = [it for it, (old, _) in change.blobs.items() if old == DELETED and it in uncommitted]
    strays = inspector.missing(new, commit)
    if not strays:
        return []
    kept = tuple(pair for pair in uncommitted.items() if pair[0] not in strays)
    blobs = {path: pair for path, pair in change.blobs.items() if path not in strays}
    rest = replace(change, tested=change.tested._replace(uncommitted=kept), blobs=blobs)
    return strays if not blobs or inspector.arrival(rest, commit) is Presence.PRESENT else []


def explain(strays: Iterable[str]) -> str:
    names = listed([labels.name(path) for path in sorted(set(strays))], _MOST_NAMED)
    return f"its tree also held {names}, never committed: {REMEDY}"
