"""Foreseeing that a tool will not start, however it is called: the trap lies in the machine."""

import re
from collections import Counter
from collections.abc import Sequence

from provalume.model.events import Event
from provalume.model.payloads.commands import CommandPayload
from provalume.model.result_lists import ResultNote, by_run, errors_in, tag, tool_key
from provalume.store.tables import Store
from provalume.text.output.causes.environment import is_environmental
from provalume.text.shell import Work

WINDOW = 5
LEAST_AGREEING = 2
LEAST_SHARE = 0.75
_MOST_READ = 100


def tool_trap(store: Store, work: Work, run_id: str) -> list[Event]:
    """The failures that say `work` will meet an error of the environment, newest first.

    Most of the latest runs must have met one error when they first used the tool. `work` must
    share whatever that error complains of, and add nothing that has got a run past it.
    """
    notes = store.notes(tool_key(work), _MOST_READ)
    firsts = [(n, ResultNote.unpacked(it)) for n, it in by_run(notes)[:WINDOW]]
    counts = Counter(error for _, note in firsts for error in note.errors[:1])
    error, met = max(counts.items(), key=lambda it: it[1], default=(b"", 0))
    if met < max(LEAST_AGREEING, LEAST_SHARE * len(firsts)) or error not in firsts[0][1].errors:
        return []
    uses = [(n, ResultNote.unpacked(it)) for n, it in notes if it]
    # Once a run has got the tool to work, or fail in its own way, it knows better than others.
    own = [note for _, note in uses if run_id and note.run == tag(run_id)]
    if any(error not in note.errors for note in own):
        return []
    failures = [store.event_at(n) for n, note in firsts if error in note.errors]
    cause = errors_in(CommandPayload.of(failures[0]).stated_causes)[error]
    failed = [part for failure in failures for part in CommandPayload.of(failure).parts]
    passed = [CommandPayload.of(store.event_at(n)).parts[0] for n in _passes(uses)]
    # An error that only one target has shown says nothing about the others.
    general = work.tool in cause or len({it.targets for it in failed}) > 1
    applies = general and is_environmental(cause) and _has_what_is_refused(work, failed, cause)
    return failures if applies and not _takes_a_way_past(work, failed, passed) else []


def _passes(uses: Sequence[tuple[int, ResultNote]]) -> list[int]:
    """One pass of each of the latest few shapes."""
    return list({note.shape: n for n, note in uses if note.passed}.values())[:WINDOW]


def _arguments(work: Work) -> set[str]:
    said = " ".join((*work.flags, *work.scope, *work.filters, *work.targets))
    return {word for word in re.findall(r"[\w./-]+", said) if len(word) > 2}


def _has_what_is_refused(work: Work, failed: Sequence[Work], cause: str) -> bool:
    """An error that names a flag or a file of the failed commands is about that alone."""
    named = set(re.findall(r"[\w./-]+", cause))
    return {word for it in failed for word in _arguments(it) & named} <= _arguments(work)


def _takes_a_way_past(work: Work, failed: Sequence[Work], passed: Sequence[Work]) -> bool:
    """With no pass on record, any new variable or flag may be the cure."""

    def manner(works: Sequence[Work]) -> set[str]:
        return {it.split("=")[0].split()[0] for w in works for it in (*w.flags, *w.variables)}

    new = manner([work]) - manner(failed)
    return bool(new & manner(passed) if passed else new)
