"""How far scanning has got, so that each scan goes on from there. Losing it costs only time."""

import json
from dataclasses import asdict, dataclass, field

from provalume.model.index_keys import WATCHES_KEY
from provalume.store.tables import Store

_SETTING = "scan"
# Earlier releases start over if a setting holds a field that they do not know.
_LATER_SETTINGS = {
    "scan.unfinished": ("noted_above", "goal", "followed_from", "unfinished"),
    "scan.reached": ("reached", "rewritten"),
}


@dataclass
class ScanProgress:
    """Every method that takes the store expects the caller's transaction."""

    # The event row up to which all claims have watches, and the last watch that has caught up.
    noted: int = 0
    caught_up: int = 0
    # The commit up to which all of those watches have been followed.
    tip: str = ""
    position: int = 0
    shallow: str = ""
    # The branches with watches, so that one's deletion is noticed.
    branches: list[str] = field(default_factory=list)
    # Later stretches of rows whose claims have watches, in order: each as [after, until].
    noted_above: list[list[int]] = field(default_factory=list)
    # The watches from this Lamport time on have been followed further, to the commit `goal`.
    goal: str = ""
    followed_from: int | None = None
    # The last scan stopped before it was done.
    unfinished: bool = False
    # The latest tip to which only some watches were followed, and whether after a rewrite.
    reached: str = ""
    rewritten: bool = False

    @classmethod
    def load(cls, store: Store) -> "ScanProgress":
        try:
            known = json.loads(store.setting(_SETTING) or "{}")
            for setting in _LATER_SETTINGS:
                tip, rest = json.loads(store.setting(setting) or "[null, {}]")
                # An earlier release may have scanned since.
                known |= rest if tip == known.get("tip") else {}
            progress = cls(**known)
            progress.note(0, 0)
        except (ValueError, TypeError, AttributeError):
            return cls()
        return progress

    def save(self, store: Store) -> None:
        """What another scan has noted meanwhile stays noted."""
        self.take_noted(ScanProgress.load(store))
        known = asdict(self)
        for setting, names in _LATER_SETTINGS.items():
            store.set(setting, json.dumps([self.tip, {it: known.pop(it) for it in names}]))
        store.set(_SETTING, json.dumps(known))

    def note(self, after: int, until: int) -> None:
        """Record that the claims in a stretch of rows have watches."""
        self._merge([[after, until]])

    def _merge(self, stretches: list[list[int]]) -> None:
        merged = [[0, self.noted]]
        for start, end in sorted([*self.noted_above, *stretches]):
            if start <= merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], end)
            else:
                merged.append([start, end])
        self.noted, self.noted_above = merged[0][1], merged[1:]

    def take_noted(self, other: "ScanProgress") -> None:
        self._merge([[0, other.noted], *other.noted_above])

    def has_noted_any(self, after: int, until: int) -> bool:
        return any(a < until and after < b for a, b in ([0, self.noted], *self.noted_above))

    @property
    def left_over(self) -> int:
        """A gap that ends at this row or before it was left by an earlier scan."""
        return max((after for after, _ in self.noted_above), default=0)

    def gaps(self, last_row: int) -> list[tuple[int, int]]:
        """The stretches of rows that are not noted, newest first, each as (after, until)."""
        starts = [self.noted, *(until for _, until in self.noted_above)]
        ends = [*(min(after, last_row) for after, _ in self.noted_above), last_row]
        return [it for it in zip(starts, ends, strict=True) if it[0] < it[1]][::-1]


def scan_backlog(store: Store) -> int:
    """How many events wait because a scan stopped early. Expects the caller's transaction."""
    progress = ScanProgress.load(store)
    if not (progress.unfinished or progress.noted_above):
        return 0
    unnoted = sum(until - after for after, until in progress.gaps(store.last_row()))
    behind = store.count_linked(WATCHES_KEY, after=-1 if progress.goal else progress.caught_up)
    return max(1, unnoted + behind)
