"""A record in FAVA's terms: its status, its namespace and its fields."""

from typing import NamedTuple

from provalume._project import Project
from provalume.agents.mcp.fava.tools import Recall, Status
from provalume.model.enums import MemoryType, TrustState
from provalume.model.memories import Memory
from provalume.model.payloads.fava import EXTRA_KEY, REVIEW_KEYS, FavaDetails
from provalume.model.values import Json
from provalume.proposals.approval import is_approved
from provalume.recall.results import RecallResult
from provalume.text.plain_text import shorten
from provalume.transfer.from_fava.thought_ids import thought_id_of

_PREVIEW = 200
_NAMESPACES = {"decision": "decisions", "user_input": "preferences"}


class Thought(NamedTuple):
    memory: Memory
    # The same memory as this reader sees it: with its label and its warnings.
    result: RecallResult

    @property
    def details(self) -> FavaDetails:
        return FavaDetails.within(self.memory.extra)

    @property
    def status(self) -> Status:
        """`approved` needs someone with authority behind it. The label says the rest."""
        memory = self.memory
        if not memory.is_current:
            return "rejected" if memory.trust_state is TrustState.REJECTED else "tombstoned"
        if is_approved(memory) and not self.result.stale:
            return "approved"
        return "draft" if memory.private and memory.awaits_approval else "proposed"

    @property
    def source_type(self) -> str:
        decides = self.memory.memory_type is MemoryType.DECISION
        return self.details.source_type or ("decision" if decides else "observation")

    @property
    def namespace(self) -> str:
        if self.memory.trust_state in (TrustState.QUARANTINED, TrustState.REJECTED):
            return self.details.namespace or "drafts"
        if self.details.preference:
            return f"preferences/{self.details.preference}"
        return _NAMESPACES.get(self.source_type, "observations")

    def matches(self, asked: Recall) -> bool:
        """Whether it passes the filters that the search itself does not know."""
        filing, details, wanted = asked.scope, self.details, asked.namespace.strip("/")
        # What was saved under a namespace is still found there once it is approved.
        places = (self.namespace, details.namespace.removeprefix("drafts"))
        return (
            (not wanted or any(f"{it}/".startswith(f"{wanted}/") for it in places))
            and (not asked.statuses or self.status in asked.statuses)
            and (not filing or filing.project in (None, "", details.project))
            and (not filing or filing.branch in (None, "", details.branch))
        )


def authors_extra(extra: Json) -> Json:
    """Metadata less FAVA's verdicts, with which an author could make a draft look approved."""
    return {name: it for name, it in extra.items() if name not in (EXTRA_KEY, *REVIEW_KEYS)}


def summary(project: Project, thought: Thought) -> Json:
    """FAVA's keys, after those of ours that must be read before the text."""
    memory, result, details = thought.memory, thought.result, thought.details
    lineage = {"supersedes_id": memory.corrects, "superseded_by": memory.superseded_by_id}
    links = [(it.type, thought_id_of(project, it.target)) for it in memory.links]
    unlinked = [it.partition(":")[::2] for it in details.unlinked]
    metadata = {"project": details.project, "branch": details.branch, "tags": memory.tags}
    metadata_in_use = _in_use(metadata | {"extra": authors_extra(memory.extra)})
    return {
        "thought_id": thought_id_of(project, memory.memory_id),
        "label": result.trust_label,
        "validation_status": thought.status,
        "current_truth": result.presentable_as_current_truth,
        "warnings": result.explanation.warnings,
        "memory_id": memory.memory_id,
        "source_type": thought.source_type,
        "confidence": 0.5 if details.confidence is None else details.confidence,
        "agent_id": memory.author_agent or "",
        "created_at": memory.recorded_at,
        "source_trail": memory.scope_path,
        "content_preview": shorten(memory.text, _PREVIEW),
        **{name: thought_id_of(project, it) for name, it in lineage.items() if it},
        **_in_use(
            {
                "relationships": [
                    {"type": kind.upper(), "target_id": it} for kind, it in (*links, *unlinked)
                ],
                "metadata": metadata_in_use,
            }
        ),
    }


def _in_use(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}
