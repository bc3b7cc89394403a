"""What later worked: which open failures a pass answers, and what came between the two."""

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from provalume.git import refs
from provalume.git.trees import Tree, changed_between, is_object_id, snapshot
from provalume.journal.admission import Draft
from provalume.memory.content import changes_of
from provalume.memory.events import Event, mapping, text, texts
from provalume.memory.lookups import fix_keys
from provalume.memory.memories import Memory
from provalume.memory.runs import work_key, work_of, work_texts
from provalume.memory.subjects import gotcha_subject, key
from provalume.memory.terms import Source, TrustState
from provalume.memory.values import Json
from provalume.memory.wording import WORKAROUNDS, Fix
from provalume.project import Project
from provalume.text.cause_verdicts import is_environmental
from provalume.text.shell import Comparison, Relation, Work, compare

# A pass closes every failure that it answers, and says what changed for the latest of them.
MOST_DESCRIBED = 25
_MOST_FILES = 10
_MOST_INSTALLS = 3
_MOST_EDITS = 100
_OUR_FILES = ("allowed_signers", "provalume.lock", "provalume.toml")
_CLOSING = (Relation.SAME, Relation.BROADER)


def tree_of(context: Json) -> Tree | None:
    """The tree that an event was recorded on, if its uncommitted changes are known."""
    changes = changes_of(context)
    if changes is None:
        return None
    return Tree(text(context, "commit_sha") or None, changes, bool(context.get("more_changes")))


def tree_changed(project: Project, since: Event) -> bool | None:
    """Whether the worktree may differ from an event's tree. None where no tree was recorded."""
    git, then = project.git(), tree_of(since.context)
    if git is None or then is None:
        return None
    now = snapshot(git, ignore=[project.place.database])
    return now is None or changed_between(git, then, now) != []


class Fixes:
    """The search for one pass's fixes, inside the transaction that records it."""

    def __init__(self, project: Project, draft: Draft) -> None:
        self._store = project.store
        self._git = project.git()
        self._context = context = draft.context
        self._imported = draft.source is Source.IMPORT
        self._source = draft.source
        self._wall_ms = draft.wall_ms
        self._newer: dict[str, bool] = {}
        self._run = project.label(text(context, "run_id"))

    def find(
        self, parts: Sequence[Work], line: Sequence[Work], declared: str = ""
    ) -> tuple[tuple[str, ...], list[Json]]:
        """The failures to name, and their fixes. `line` is a whole chain that passed, if any."""
        related = {gotcha.memory_id: (gotcha, how) for gotcha, how in self._related(parts, line)}
        newest = sorted(related.values(), key=lambda pair: -pair[0].last_ms)
        described = [self._describe(gotcha, how) for gotcha, how in newest[:MOST_DESCRIBED]]
        fixes = {fix["event_id"]: fix for fix in described if fix}
        if declared and (
            gotcha := self._store.live_memory(gotcha_subject(declared, self._source).key)
        ):
            latest = gotcha.source_event_ids[-1]
            if fixes.get(latest, {"kind": Fix.VARIANT})["kind"] in WORKAROUNDS:
                fixes[latest] = {"event_id": latest, "kind": Fix.DECLARED}
        rest = [g.source_event_ids[-1] for g, how in newest if how.relation in _CLOSING]
        return tuple(dict.fromkeys([*fixes, *rest])), list(fixes.values())

    def _related(
        self, parts: Sequence[Work], line: Sequence[Work]
    ) -> Iterator[tuple[Memory, Comparison]]:
        if len(line) > 1:
            for gotcha in self._open(key("open", work_key(line))):
                yield gotcha, Comparison(Relation.SAME)
        for part in parts:
            for gotcha in (found for place in fix_keys(part) for found in self._open(place)):
                how = compare(work_of(gotcha.content)[0], part)
                if how.relation is not Relation.UNRELATED:
                    yield gotcha, how

    def _open(self, place: bytes) -> list[Memory]:
        return [gotcha for gotcha in self._store.looked_up(place) if self._may_answer(gotcha)]

    def _may_answer(self, gotcha: Memory) -> bool:
        content, commit = gotcha.content, text(self._context, "commit_sha")
        if gotcha.trust_state is TrustState.QUARANTINED:
            return False
        if self._imported and gotcha.source is not Source.IMPORT:
            return False
        is_old = self._imported or "imported_from" in self._context
        if is_old and gotcha.last_ms > (self._wall_ms or gotcha.last_ms):
            return False
        if not content["open"] and content["branch"] != self._context.get("branch"):
            return False
        # A pass on an older commit shows when the fault came in, and mends nothing.
        failed = gotcha.commit_sha
        if (
            self._git
            and commit
            and failed
            and failed != commit
            and not self._context.get("changes")
        ):
            if failed not in self._newer:
                self._newer[failed] = (
                    is_object_id(failed) and refs.merge_base(self._git, commit, failed) == commit
                )
            return not self._newer[failed]
        return True

    def _describe(self, gotcha: Memory, how: Comparison) -> Json | None:
        failure = self._store.event(gotcha.source_event_ids[-1])
        # The first way around a failure is the one that answered it.
        answered = gotcha.content["worked_around"]
        if not gotcha.content["open"] and how.relation not in _CLOSING:
            return None
        if failure is None or (how.relation is Relation.VARIANT and answered):
            return None
        between, unchanged = self._between(failure, gotcha)
        kind = _kind(gotcha, how, between, unchanged=unchanged)
        # Another run, with its own installs, might have passed without the variation.
        elsewhere = "installs" in between and (failure.run_id or self._run) != self._run
        if kind in WORKAROUNDS and (answered or elsewhere):
            return None
        said = {"difference": how.difference, "broader": how.relation is Relation.BROADER}
        return {"event_id": failure.event_id, "kind": kind} | between | _present(said)

    def _between(self, failure: Event, gotcha: Memory) -> tuple[Json, bool]:
        """What changed since a failure, and whether it is known that nothing did."""
        installs = self._since(failure, "installs", _MOST_INSTALLS)[::-1]
        edits = self._since(failure, "edits", _MOST_EDITS)
        before, after = tree_of(failure.context), tree_of(self._context)
        files = changed_between(self._git, before, after) if before and after else None
        commit = text(self._context, "commit_sha")
        moved = bool(commit and failure.commit_sha and commit != failure.commit_sha)
        # Without trees to compare, an agent's own run is the only span that was watched.
        watched = failure.event_type.startswith("command.") and (failure.run_id or "") == self._run
        # A transcript does not show what was edited by hand.
        watched = watched and not self._imported
        unchanged = files == [] or (files is None and watched and self._idle_since(failure))
        # An edit to an ignored file leaves the tree as it was, and is a change all the same.
        named = files or sorted({path for edit in edits for path in texts(edit.payload, "files")})
        named = _likeliest_first(named, gotcha)
        between = {
            "installs": list(dict.fromkeys(" && ".join(work_texts(it.payload)) for it in installs)),
            "after_commit": commit if moved and files != [] else "",
            "files": named[:_MOST_FILES],
            "more_files": max(0, len(named) - _MOST_FILES),
            "edited": bool(edits) and not named and files is None,
        }
        return _present(between), unchanged

    def _since(self, failure: Event, listing: str, most: int) -> list[Event]:
        """The latest entries on this run's list, and on that of no run, that follow a failure."""
        found: list[Event] = []
        # What was done here today did not come between two imported events.
        for run in dict.fromkeys((self._run,) if self._imported else (self._run, "")):
            newest = self._store.linked_newest(key(listing, run))
            found += islice(takewhile(lambda it: it.lamport > failure.lamport, newest), most)
        return sorted(found, key=lambda event: -event.lamport)[:most]

    def _idle_since(self, failure: Event) -> bool:
        return not self._store.linked_since(key("activity", self._run), failure.lamport + 1)


def _likeliest_first(files: list[str], gotcha: Memory) -> list[str]:
    """Only the first few are shown: those that mended it before, and housekeeping last."""
    known = texts(mapping(gotcha.content.get("resolution")), "files")
    return sorted(files, key=lambda it: (it not in known, it.startswith(".") or it in _OUR_FILES))


def _kind(gotcha: Memory, how: Comparison, between: Json, *, unchanged: bool) -> Fix:
    if how.relation is Relation.VARIANT:
        return Fix.VARIANT
    if how.relation is Relation.RUNNER:
        # After an edit, a fault in the code that passes under another runner was simply mended.
        environmental = any(map(is_environmental, gotcha.content["causes"][:1]))
        if environmental or not between:
            return Fix.RUNNER
    if "installs" in between:
        return Fix.INSTALL
    return Fix.CHANGE if between else Fix.FLAKY if unchanged else Fix.UNKNOWN


def _present(values: Json) -> Json:
    return {name: value for name, value in values.items() if value}
