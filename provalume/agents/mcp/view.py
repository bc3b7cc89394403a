"""A project's memory as one agent may see it, and add to it."""

from provalume.agents.mcp import answers, tools
from provalume.agents.mcp.answers import Answer
from provalume.capture.drafts import is_by
from provalume.capture.filing import read_links
from provalume.client import Provalume
from provalume.errors import UnknownId
from provalume.journal.members import require_memory
from provalume.memory import labels
from provalume.memory.memories import Memory
from provalume.memory.terms import LADDER, TrustState
from provalume.project import Project
from provalume.recall.presenting import Scored, present
from provalume.recall.provenance import Provenance
from provalume.recall.ranking import score
from provalume.recall.results import RecallResult
from provalume.recall.search import followed
from provalume.recall.specs import MOST_RESULTS, RankingPolicy, RecallQuery
from provalume.track.viewpoint import Viewpoint


class View:
    """`agent` comes from the server's launch. Nothing that a caller sends can change it."""

    def __init__(self, project: Project, agent: str, *, read_only: bool) -> None:
        self._project = project
        self._pv = Provalume(project)
        self._agent = project.label(agent)
        self._read_only = read_only

    def recall(self, asked: tools.Recall) -> Answer:
        if asked.min_trust == "quarantined":
            results = self._with_drafts(asked)
        else:
            results = self._search(asked, asked.min_trust, asked.limit)
        if asked.char_budget:
            return answers.digest(results, asked.char_budget)
        # An agent that looks around learns which scopes there are to narrow to.
        browsing = not asked.query.strip()
        return answers.listing(results, self._pv.scopes(*asked.scopes) if browsing else {})

    def preflight(self, asked: tools.Preflight) -> Answer:
        root, record = self._project.place.root, not self._read_only
        return answers.warning(self._pv.preflight(**asked.model_dump(), cwd=root, record=record))

    def explain(self, asked: tools.Explain) -> Answer:
        provenance = self._visible(asked.memory_id)
        memory = self._memory(provenance.memory_id)
        return answers.explanation(provenance, self._labelled(memory, provenance))

    def propose(self, asked: tools.Propose) -> Answer:
        event = self._pv.propose(
            **asked.model_dump(exclude={"links", "replaces", "revises", "agent"}),
            replaces=asked.replaces and self._visible(asked.replaces).memory_id,
            revises=asked.revises and self._visible(asked.revises).memory_id,
            links=[(kind, self._visible(it).memory_id) for kind, it in read_links(asked.links)],
            agent=self._agent,
            adapter="mcp",
        )
        return answers.receipt(self._memory(event.event_id))

    def submit(self, asked: tools.Submit) -> Answer:
        draft = self._visible(asked.memory_id).memory_id
        return answers.submission(self._pv.submit(draft, agent=self._agent))

    def drafts(self, asked: tools.Drafts) -> Answer:
        return answers.drafts(self._pv.drafts(agent=self._agent, limit=asked.limit))

    def _visible(self, typed: str) -> Provenance:
        found = self._pv.explain(typed)
        if not found or not (_has_risen(found) or self._is_own(self._memory(found.memory_id))):
            # Another's draft gets the same answer as no memory at all.
            raise UnknownId(f"No memory has the id {labels.name(typed)}: use recall.")
        return found

    def _search(self, asked: tools.Recall, least: str, limit: int) -> list[RecallResult]:
        narrowing = asked.model_dump(include={"memory_types", "scopes", "tags"})
        narrowing["follow_links"] = asked.follow_links and asked.min_trust != "quarantined"
        return self._pv.recall(asked.query, min_trust=least, limit=limit, **narrowing).results

    def _with_drafts(self, asked: tools.Recall) -> list[RecallResult]:
        found = self._search(asked, TrustState.QUARANTINED, MOST_RESULTS)
        visible = {
            it.memory_id: it
            for it in found
            if it.trust_state is not TrustState.QUARANTINED
            or self._is_own(self._memory(it.memory_id))
        }
        if len(found) == MOST_RESULTS:
            # A flood of other agents' drafts must not crowd out what is proved.
            for result in self._search(asked, TrustState.OBSERVED, asked.limit):
                visible.setdefault(result.memory_id, result)
        shown = list(visible.values())[: asked.limit]
        return self._with_links(asked, shown) if asked.follow_links else shown

    def _with_links(self, asked: tools.Recall, shown: list[RecallResult]) -> list[RecallResult]:
        """Links are followed from what this agent may see, and lead to no draft."""
        query = RecallQuery(project_id=self._pv.project_id)
        return shown + followed(
            self._project, Viewpoint(self._project), query, RankingPolicy(), shown
        )

    def _is_own(self, memory: Memory) -> bool:
        # Quarantined text from anywhere else may have been planted, and reaches no model.
        with self._project.store.reading():
            return is_by(self._project.store, memory, self._agent)

    def _memory(self, identity: str) -> Memory:
        with self._project.store.reading():
            return require_memory(self._project.store, identity)

    def _labelled(self, memory: Memory, provenance: Provenance) -> RecallResult:
        """The memory with the very label and cautions that `recall` would give it."""
        rivals, applies = list(map(self._memory, provenance.contradicts)), provenance.applicability
        parts = score(
            memory,
            RankingPolicy(),
            lexical=0,
            applies=applies,
            contradicted=bool(rivals),
            now_ms=self._project.journal.clock(),
        )
        viewpoint = Viewpoint(self._project)
        viewpoint.prepare([memory])
        scored = Scored(memory, rivals, applies, parts)
        return present(self._project, viewpoint, RecallQuery(), (), [scored])[0]


def _has_risen(provenance: Provenance) -> bool:
    """Whether it ever left quarantine. A draft that was turned down is still its author's alone."""
    return any(it["allowed"] and it["to_state"] in LADDER[1:] for it in provenance.transitions)
