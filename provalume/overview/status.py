"""What `provalume status` reports: the counts of a store, and what waits for a review."""

from collections import Counter

from provalume._project import Project
from provalume.git import refs
from provalume.git.process import Unanswered, if_known
from provalume.model.enums import EventType, TrustState
from provalume.model.index_keys import counted_key
from provalume.model.indexes import TELLING
from provalume.model.memories import Memory
from provalume.model.values import Json, iso_time
from provalume.proposals.queue import waiting_ids
from provalume.recall.specs import rungs_from
from provalume.store import index_view
from provalume.store.database import SCHEMA_VERSION
from provalume.store.places import LANDED, Wanted
from provalume.store.tables import Store
from provalume.store.writer import stored_writer
from provalume.track.scan_progress import scan_backlog


def awaiting_review(project: Project, most: int) -> list[Memory]:
    """The newest memories that have landed, and lack only a review."""
    store, wanted = project.store, Wanted(rungs_from(TrustState.QUARANTINED), [], [], [])
    with store.reading():
        return index_view.memories_at(
            store, index_view.IndexView(store, wanted, [LANDED]).places(LANDED, most)
        )


def _counts_by(store: Store, by: str) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for partition, count in index_view.count_partitions(store).items():
        counts[str(getattr(partition, by))] += count
    return dict(sorted(counts.items()))


def _upgrade(project: Project) -> Json:
    """Opening the store finished it."""
    found = project.journal.found_upgrade
    return {"upgrade_resumed_at": found.folded} if found else {}


def status(project: Project) -> Json:
    store, git = project.store, project.git()
    head_commit = refs.resolve(git, "HEAD") if git else None
    trunk = if_known(project.trunk(git))
    drafts = len(waiting_ids(project))
    with store.reading():
        writer = stored_writer(store)
        head = store.head(writer.id) if writer else None
        told = {kind: store.sum_notes(counted_key(kind)) for kind in TELLING}
        outcomes = ("shown", "heeded", "ignored", "false_positive")
        return {
            "project_id": store.project_id,
            "repository_id": project.repository_id,
            "database": str(store.path or ":memory:"),
            "schema_version": SCHEMA_VERSION,
            "events": store.last_row(),
            "chain_head": head[1] if head else None,
            "chain_seq": head[0] if head else 0,
            "projection_seq": sum(seq for seq, _ in store.heads().values()),
            **_upgrade(project),
            "memories_by_trust": _counts_by(store, "trust"),
            "memories_by_type": _counts_by(store, "kind"),
            "awaiting_review": sum(index_view.count_partitions(store, LANDED).values()),
            "drafts_waiting": drafts,
            "scan_backlog": scan_backlog(store),
            "warnings": {
                name: store.count_linked(counted_key(f"warning.{name}")) for name in outcomes
            },
            "fixes_offered": told[EventType.HOOK_OFFERED][0],
            "digests_given": told[EventType.HOOK_BRIEFED][0],
            "characters_injected": sum(chars for _, chars in told.values()),
            "git_available": bool(git) and not isinstance(head_commit, Unanswered),
            "branch": project.branch(),
            "commit": if_known(head_commit),
            "integration_branch": trunk.name if trunk else project.chosen_trunk(),
            "generated_at": iso_time(project.journal.clock()),
        }
