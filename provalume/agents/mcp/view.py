"""A project's memory as one agent may see it, and add to it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from provalume._project import Project
from provalume.agents.mcp import answers, tools
from provalume.agents.mcp.answers import Answer
from provalume.capture.metadata import read_links
from provalume.client import Provalume
from provalume.errors import UnknownId
from provalume.extensions import batches
from provalume.extensions.config import enabled
from provalume.model.memories import Memory
from provalume.proposals.visibility import Grant, recall_with_own_drafts, visible_memory
from provalume.recall.assessment import assess
from provalume.recall.lists import required_memory
from provalume.recall.results import RecallResult
from provalume.recall.search import follow_links
from provalume.recall.specs import RankingPolicy, RecallQuery
from provalume.review.feedback import count_votes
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
        results = self.search(asked)
        if asked.char_budget:
            return answers.digest(results, asked.char_budget)
        # An agent that looks around learns which scopes there are to narrow to.
        browsing = not asked.query.strip()
        return answers.listing(results, self._pv.scopes(*asked.scopes) if browsing else {})

    def preflight(self, asked: tools.Preflight) -> Answer:
        root, record = self._project.location.root, not self._read_only
        return answers.warning(self._pv.preflight(**asked.model_dump(), cwd=root, record=record))

    def explain(self, asked: tools.Explain) -> Answer:
        memory = self.visible(asked.memory_id)
        (labelled,) = assess(self._project, Viewpoint(self._project), [memory])
        if (provenance := self._pv.explain(memory.memory_id)) is None:
            raise UnknownId("That memory has just been erased: use recall.")
        return answers.explanation(provenance, labelled)

    def propose(self, asked: tools.Propose) -> Answer:
        return answers.receipt(self.save(asked))

    def save(self, asked: tools.Propose) -> Memory:
        event = self._pv.propose(
            **asked.model_dump(exclude={"links", "replaces", "revises", "agent"}),
            replaces=asked.replaces and self.visible(asked.replaces).memory_id,
            revises=asked.revises and self.visible(asked.revises).memory_id,
            links=[(kind, self.visible(it).memory_id) for kind, it in read_links(asked.links)],
            agent=self._agent,
            adapter="mcp",
        )
        return required_memory(self._project, event.event_id)

    def submit(self, asked: tools.Submit) -> Answer:
        draft = self.visible(asked.memory_id).memory_id
        return answers.submission(self._pv.submit(draft, agent=self._agent))

    def drafts(self, asked: tools.Drafts) -> Answer:
        return answers.drafts(self._pv.drafts(agent=self._agent, limit=asked.limit))

    def feedback(self, asked: tools.Feedback) -> Answer:
        identity = self.visible(asked.memory_id).memory_id
        self._pv.record_feedback(identity, helpful=asked.helpful, agent=self._agent or "agent")
        return answers.tally(identity, count_votes(self._project, identity))

    def visible(self, typed: str) -> Memory:
        """The memory that an id names, or `UnknownId` if this agent may not see it."""
        return visible_memory(self._project, self._agent, typed, self._grant())

    def _grant(self) -> Grant | None:
        return batches.is_output if batches.is_reducer(self._agent) else None

    def is_reducing(self, tags: Sequence[str]) -> bool:
        """Whether a reducer asks for mappers' outputs, which are drafts."""
        return batches.TAG in tags and self._grant() is not None

    def search(self, asked: tools.Recall) -> list[RecallResult]:
        narrowing = asked.model_dump(exclude={"char_budget"})
        narrowing["agent_profile"] = self._agent
        if "min_trust" not in asked.model_fields_set and self.is_reducing(asked.tags):
            narrowing["min_trust"] = "quarantined"
        if narrowing["min_trust"] != "quarantined":
            return self._pv.recall(**narrowing).results
        query = replace(RecallQuery(**narrowing), follow_links=False)
        search = partial(
            recall_with_own_drafts, self._project, self._agent, query, grant=self._grant()
        )
        if extensions := enabled():
            from provalume.extensions.recall_hook import arrange_results

            # Others' drafts are taken out first, so that no extension can repeat them.
            shown = arrange_results(self._project, extensions, query, search)
        else:
            shown = search(asked.limit)
        return self.with_links(shown) if asked.follow_links else shown

    def with_links(self, shown: list[RecallResult]) -> list[RecallResult]:
        """Links are followed from what this agent may see, and lead to no draft."""
        query = RecallQuery(project_id=self._pv.project_id)
        return shown + follow_links(
            self._project, Viewpoint(self._project), query, RankingPolicy(), shown
        )
