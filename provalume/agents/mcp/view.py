"""A project's memory as one agent may see it, and add to it."""

from dataclasses import replace
from functools import partial

from provalume._project import Project
from provalume.agents.mcp import answers, tools
from provalume.agents.mcp.answers import Answer
from provalume.capture.metadata import read_links
from provalume.client import Provalume
from provalume.errors import UnknownId
from provalume.extensions.config import enabled
from provalume.journal.memory_lookup import require_memory
from provalume.model import labels
from provalume.model.enums import LADDER, TrustState
from provalume.model.memories import Memory
from provalume.proposals.drafts import is_by
from provalume.recall.presentation import Scored, present
from provalume.recall.provenance import Provenance
from provalume.recall.results import RecallResult
from provalume.recall.scores import score
from provalume.recall.search import follow_links, recall
from provalume.recall.specs import MOST_RESULTS, RankingPolicy, RecallQuery
from provalume.review.feedback import votes
from provalume.track.viewpoint import Viewpoint


class View:
    """The MCP tools, carried out for one agent.

    `agent` comes from the server's launch. Nothing that a caller sends can change it.
    """

    def __init__(self, project: Project, agent: str, *, read_only: bool) -> None:
        self._project = project
        self._pv = Provalume(project)
        self._agent = project.label(agent)
        self._read_only = read_only

    def brief(self, asked: tools.Brief) -> Answer:
        return answers.briefing(self._pv.brief(asked.task))

    def recall(self, asked: tools.Recall) -> Answer:
        results = self._results(asked)
        if asked.char_budget:
            return answers.digest(results, asked.char_budget)
        # An agent that looks around learns which scopes there are to narrow to.
        browsing = not asked.query.strip()
        return answers.listing(results, self._pv.scopes(*asked.scopes) if browsing else {})

    def preflight(self, asked: tools.Preflight) -> Answer:
        root, record = self._project.location.root, not self._read_only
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

    def feedback(self, asked: tools.Feedback) -> Answer:
        identity = self._visible(asked.memory_id).memory_id
        self._pv.record_feedback(identity, helpful=asked.helpful, agent=self._agent or "agent")
        with self._project.store.reading():
            return answers.tally(identity, votes(self._project.store, identity))

    def _visible(self, typed: str) -> Provenance:
        found = self._pv.explain(typed)
        if not found or not (_has_risen(found) or self._is_own(self._memory(found.memory_id))):
            # Another's draft gets the same answer as no memory at all.
            raise UnknownId(f"No memory has the id {labels.name(typed)}: use recall.")
        return found

    def _results(self, asked: tools.Recall) -> list[RecallResult]:
        narrowing = asked.model_dump(exclude={"char_budget"})
        narrowing["agent_profile"] = self._agent
        if asked.min_trust != "quarantined":
            return self._pv.recall(**narrowing).results
        query = replace(RecallQuery(**narrowing), follow_links=False)
        if extensions := enabled():
            from provalume.extensions.recall_hook import arrange_results

            # Others' drafts are taken out first, so that no extension can repeat them.
            shown = arrange_results(
                self._project, extensions, query, partial(self._with_drafts, query)
            )
        else:
            shown = self._with_drafts(query, asked.limit)
        return self._with_links(shown) if asked.follow_links else shown

    def _search(self, query: RecallQuery, least: str, limit: int) -> list[RecallResult]:
        widened = replace(query, min_trust=least, limit=limit)
        return recall(self._project, widened, RankingPolicy()).results

    def _with_drafts(self, query: RecallQuery, limit: int) -> list[RecallResult]:
        found = self._search(query, TrustState.QUARANTINED, MOST_RESULTS)
        visible = {
            it.memory_id: it
            for it in found
            if it.trust_state is not TrustState.QUARANTINED
            or self._is_own(self._memory(it.memory_id))
        }
        if len(found) == MOST_RESULTS:
            # A flood of other agents' drafts must not crowd out what is proved.
            for result in self._search(query, TrustState.OBSERVED, limit):
                visible.setdefault(result.memory_id, result)
        return list(visible.values())[:limit]

    def _with_links(self, shown: list[RecallResult]) -> list[RecallResult]:
        """Links are followed from what this agent may see, and lead to no draft."""
        query = RecallQuery(project_id=self._pv.project_id)
        return shown + follow_links(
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
