"""Counting the traps that briefings foretold, and how many of them a run then did not meet."""

from itertools import islice

from provalume._project import Project
from provalume.briefing.history import RunHistory, RunStep
from provalume.model.enums import EventType
from provalume.model.index_keys import activity_key, counted_key
from provalume.model.payloads.bookkeeping import ToldPayload
from provalume.model.result_lists import tag

COUNTED_BRIEFINGS = 500


def count_foretold(project: Project) -> dict[str, int]:
    """Each trap counts once for each run that was told of it, and then ran something.

    A run may never have come near a trap, so not meeting one does not show that telling helped.
    """
    store, history = project.store, RunHistory(project.store)
    met: dict[tuple[str, frozenset[bytes]], bool] = {}
    with store.reading():
        briefings = store.linked_newest(counted_key(EventType.HOOK_BRIEFED))
        for briefing in list(islice(briefings, COUNTED_BRIEFINGS)):
            run = briefing.run_id or ""
            if not briefing.is_own or not store.linked_since(activity_key(run), briefing.lamport):
                continue
            for failure in filter(None, map(store.event, ToldPayload.of(briefing).traps)):
                errors = frozenset(RunStep.of(failure).errors)
                meetings = (it.note for error in errors for it in history.meetings(error))
                met[run, errors] = any(
                    it.run == tag(run) and it.wall_ms >= briefing.wall_ms for it in meetings
                )
    return {"foretold": len(met), "not_met": len(met) - sum(met.values())}
