"""FAVA's tools, carried out by the default ones for one agent."""

from contextlib import suppress
from dataclasses import replace

from provalume._project import Project
from provalume.agents.mcp import tools as ours
from provalume.agents.mcp.answers import Answer
from provalume.agents.mcp.fava import answers, tools
from provalume.agents.mcp.fava.thoughts import Thought, authors_extra
from provalume.agents.mcp.view import View
from provalume.client import Provalume
from provalume.errors import PolicyViolation, UnknownId, ValidationError
from provalume.extensions.notes import notes_of
from provalume.model import labels
from provalume.model.contents.statements import ProposalContent
from provalume.model.enums import MemoryType, TrustState
from provalume.model.memories import Memory
from provalume.model.payloads.fava import EXTRA_KEY, FavaDetails
from provalume.model.sentences import counted
from provalume.model.values import Json
from provalume.proposals.queue import read_proposal
from provalume.proposals.submission import submit
from provalume.proposals.versions import later_versions
from provalume.proposals.visibility import is_own
from provalume.recall.assessment import assess
from provalume.recall.lists import required_memory
from provalume.recall.specs import MOST_RESULTS
from provalume.sync.remembered import fetch_remembered
from provalume.track.viewpoint import Viewpoint
from provalume.transfer.from_fava.thought_ids import thought_id_of, versions_named

_SAVED = "Saved as an unproved draft, which no other agent sees. When it is ready, propose_truth."
_SCREENED = "Saved, but it reads like an instruction: reword it with update_thought."
_WAITS = "Proposed, and not approved: it waits for the operator's `provalume review`."
_NO_HUMAN = 'approval="human" approves nothing here, because a tool call is an agent\'s word.'
_VERDICTS = {"approved": "approve", "rejected": "reject", "failed": "error"}


class FavaView:
    def __init__(self, project: Project, agent: str, *, read_only: bool) -> None:
        self._project, self._pv = project, Provalume(project)
        self._agent = project.label(agent)
        self._view = View(project, agent, read_only=read_only)

    def save_thought(self, asked: tools.SaveThought) -> Answer:
        metadata, namespace = asked.metadata or tools.Metadata(), asked.namespace.strip("/")
        named = [(it.type.lower(), it.target_id) for it in asked.relationships]
        named += [("references", it) for it in (asked.parent_id, asked.intent_ref) if it]
        targets = [(kind, it, self._find(it)) for kind, it in named]
        details = FavaDetails(
            source_type=asked.source_type,
            confidence=asked.confidence,
            namespace=namespace,
            project=metadata.project or "",
            branch=metadata.branch or "",
            unlinked=tuple(f"{kind}:{it}" for kind, it, found in targets if not found),
        )
        decides = asked.source_type in ("decision", "user_input")
        proposal = ours.Propose(
            text=asked.content,
            memory_type=MemoryType.DECISION if decides else MemoryType.SEMANTIC,
            scope=asked.trail_name,
            tags=metadata.tags or [],
            links=[f"{kind}:{found.memory_id}" for kind, _, found in targets if found],
            extra=authors_extra(metadata.extra or {}) | {EXTRA_KEY: details.stored()},
        )
        return self._receipt(self._view.save(proposal))

    def update_thought(self, asked: tools.UpdateThought) -> Answer:
        draft = self._require(asked.thought_id)
        if not draft.awaits_approval and draft.is_current:
            raise ValidationError("That thought is no longer a draft: use supersede.")
        details = ProposalContent.of(draft).details
        revision = ours.Propose(text=asked.content, revises=draft.memory_id, content=details)
        return self._receipt(self._view.save(revision))

    def supersede(self, asked: tools.Supersede, scope: str = "") -> Answer:
        original = self._require(asked.thought_id)
        details = replace(FavaDetails.within(original.extra), thought_id="")
        if asked.confidence is not None:
            details = replace(details, confidence=asked.confidence)
        # What has yet to be approved, or never was, is revised and not corrected.
        unsettled = original.awaits_approval or original.trust_state is TrustState.REJECTED
        revises = unsettled and is_own(self._project, self._agent, original)
        extra = authors_extra(original.extra) | {EXTRA_KEY: details.stored()}
        successor = ours.Propose(
            text=asked.content,
            content={"reason": asked.reason},
            scope=scope,
            # Nothing of another's private draft may be shared along with this one.
            extra=extra if revises or not original.private else {},
            revises=original.memory_id if revises else "",
            replaces="" if revises else original.memory_id,
        )
        return self._receipt(self._view.save(successor), key="new_thought")

    def change_scope(self, asked: tools.ChangeScope) -> Answer:
        return self.supersede(asked, asked.target_trail_name)

    def propose_truth(self, asked: tools.ProposeTruth) -> Answer:
        draft = self._require(asked.thought_id).memory_id
        # To ask for a person is to ask that no model be sent the text.
        if asked.approval == "human":
            shared = submit(self._project, draft, self._agent).event_id
        else:
            shared = self._pv.submit(draft, agent=self._agent).memory_id
        memory = required_memory(self._project, shared)
        message = _WAITS if memory.awaits_approval else "It no longer waits: see its label."
        if memory.advisory:
            message += " On a model's advice, other agents already see it, labelled advisory."
        if asked.approval == "human":
            message += f" {_NO_HUMAN}"
        return self._one(memory, message)

    def get_thought(self, asked: tools.GetThought) -> Answer:
        _refuse_history(asked.mode)
        memory = self._require(asked.thought_id)
        if memory.superseded_by_id and not asked.include_superseded:
            successor = thought_id_of(self._project, memory.superseded_by_id)
            raise UnknownId(f"That thought was superseded: get {labels.name(successor, 64)}.")
        if asked.statuses and (status := self._thought(memory).status) not in asked.statuses:
            raise UnknownId(f"That thought is {status}: leave out statuses to read it.")
        return self._one(memory)

    def recall(self, asked: tools.Recall) -> Answer:
        _refuse_history(asked.mode)
        found, waiting = self._search(asked)
        if asked.mode == "authoring":
            found, waiting = waiting, []
        shown = [it.result for it in found[: asked.limit]]
        shown = self._view.with_links(shown) if asked.include_relationships else shown
        unlisted = [it for it in waiting if it not in found]
        message = (
            f"Not listed: {counted(len(unlisted), 'thought')} of yours that nobody has approved."
            ' Use mode "authoring".'
        )
        thoughts = [Thought(required_memory(self._project, it.memory_id), it) for it in shown]
        filters = {"mode": asked.mode, "limit": asked.limit}
        filters |= asked.model_dump(include={"query", "namespace", "scope"}, exclude_defaults=True)
        return answers.listing(self._project, thoughts, filters, message if unlisted else "")

    def list_scopes(self, asked: tools.ListScopes) -> Answer:
        counts = self._pv.scopes()
        for draft in self._pv.drafts(agent=self._agent):
            if draft.scope_path and draft.trust_state is TrustState.QUARANTINED:
                counts[draft.scope_path] = counts.get(draft.scope_path, 0) + 1
        named = {path: it for path, it in counts.items() if path.startswith(asked.prefix)}
        return answers.scopes(named, with_counts=asked.include_stats)

    def sync(self, _: tools.InTrail) -> Answer:
        return answers.fetched(fetch_remembered(self._project))

    def get_usage_guide(self, _: ours.Arguments) -> Answer:
        return Answer(tools.GUIDE, {"status": "ok", "content": tools.GUIDE})

    def _search(self, asked: tools.Recall) -> tuple[list[Thought], list[Thought]]:
        """The matches that are no drafts, and this agent's own that wait, each best first."""
        tags = (asked.scope and asked.scope.tags) or []
        scopes = list(filter(None, [asked.trail_name, *asked.trail_names]))
        query = ours.Recall(query=asked.query, scopes=scopes, tags=tags, min_trust="quarantined")
        # Filters follow the search, so it must fetch more than is shown.
        results = self._view.search(query.model_copy(update={"limit": MOST_RESULTS}))
        thoughts = (Thought(required_memory(self._project, it.memory_id), it) for it in results)
        matching = [it for it in thoughts if it.matches(asked)]
        reducing = self._view.is_reducing(tags)
        return (
            [it for it in matching if reducing or it.memory.trust_state != TrustState.QUARANTINED],
            [it for it in matching if self._waits(it.memory)],
        )

    def _waits(self, memory: Memory) -> bool:
        """Whether it is this agent's, unapproved, and not reworded since."""
        own = memory.awaits_approval and is_own(self._project, self._agent, memory)
        return own and (memory.private or not later_versions(self._project, memory))

    def _find(self, thought_id: str) -> Memory | None:
        """A thought's latest version that this agent may see."""
        for version in versions_named(self._project, thought_id):
            with suppress(UnknownId):
                return self._view.visible(version.memory_id)
        return None

    def _require(self, thought_id: str) -> Memory:
        if memory := self._find(thought_id):
            return memory
        raise UnknownId(f"No thought has the id {labels.name(thought_id, 64)}: use recall.")

    def _thought(self, memory: Memory) -> Thought:
        return Thought(memory, assess(self._project, Viewpoint(self._project), [memory])[0])

    def _receipt(self, draft: Memory, key: str = "thought") -> Answer:
        message = _SCREENED if draft.poisoning_matches else _SAVED
        if draft.corrects:
            message += " The original stands until this is approved."
        notes = {"hook_feedback": notes_of(draft.content)}
        return answers.one(self._project, self._thought(draft), message, key=key, quotes=notes)

    def _one(self, memory: Memory, message: str = "") -> Answer:
        """A thought with, for its author, what reviewers have said of it."""
        said: Json = {}
        if is_own(self._project, self._agent, memory):
            review = read_proposal(self._project, memory.memory_id)
            said["reason"] = review.reason
            if advice := review.advice:
                verdict = {"kind": "llm_advisory", "verdict": _VERDICTS[advice["verdict"]]}
                said["trust_gate"] = verdict | {"reasoning": advice.get("reason", "")}
        return answers.one(self._project, self._thought(memory), message, quotes=said)


def _refuse_history(mode: str) -> None:
    if mode == "history":
        raise PolicyViolation(
            'History is for the operator, in `provalume memories`: use "governed" or "authoring".',
            rule="operator-only",
        )
