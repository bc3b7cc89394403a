"""Facts, decisions and proposals."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from provalume import checks
from provalume.client.handle import Handle, texts
from provalume.memory.terms import EventType, MemoryType, Source, term
from provalume.project import StrPath

if TYPE_CHECKING:
    from provalume.memory.events import Event
    from provalume.memory.filing import Link
    from provalume.recall.drafts import Proposal

    Links = Iterable[str | tuple[str, str] | Mapping[str, str] | Link]


class Claims(Handle):
    def record_fact(
        self,
        *,
        statement: str,
        subject: str = "",
        changed: bool = False,
        reason: str = "",
        cite: Iterable[StrPath] = (),
        check: str = "",
        scope: str = "",
        tags: Iterable[str] = (),
        links: Links = (),
        extra: Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> Event:
        """Report a fact. With `changed`, it supersedes the earlier facts on its subject.

        `cite` takes `PATH[:LINES]` from the root. `check` is a shell line that `verify` will run.
        `scope` is a path such as `acme/shop/api`, and each link is a type and an id.
        """
        kind = EventType.FACT_CHANGED if changed else EventType.FACT_OBSERVED
        said = texts(statement=statement, subject=subject) | (
            texts(reason=reason) if reason else {}
        )
        filing = {"scope": scope, "tags": tags, "links": links, "extra": extra}
        support = {"cite": cite, "check_command": check}
        # Programs written for Provalume 0.1 read `extra`'s keys from the payload itself.
        payload = checks.mapping(extra, "extra") | said | filing | support
        return self._record(kind, Source.KERNEL, fields, **payload)

    def record_decision(
        self,
        *,
        selected: str,
        rejected: Iterable[str] = (),
        rationale: str = "",
        authority: str = "",
        question: str = "",
        consequences: str = "",
        scope: str = "",
        tags: Iterable[str] = (),
        links: Links = (),
        extra: Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> Event:
        """Record the operator's decision. It is integrated at once, on their authority."""
        said = texts(
            selected=selected,
            rationale=rationale,
            authority=authority,
            question=question,
            consequences=consequences,
        )
        alternatives = checks.text_list(rejected, "rejected")
        filing = {"scope": scope, "tags": tags, "links": links, "extra": extra}
        return self._record(
            EventType.HUMAN_DECISION, Source.HUMAN, fields, rejected=alternatives, **said, **filing
        )

    def propose(
        self,
        *,
        text: str,
        memory_type: str | None = None,
        content: Mapping[str, Any] | None = None,
        agent: str = "",
        replaces: str = "",
        revises: str = "",
        cite: Iterable[StrPath] = (),
        check: str = "",
        scope: str = "",
        tags: Iterable[str] = (),
        links: Links = (),
        extra: Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> Event:
        """Record an agent's own claim. It stays quarantined until someone else approves it.

        `replaces` names the memory that it corrects, which stands until then. `revises` names the
        author's earlier attempt. The kind defaults to that one's, or else to a fact.
        """
        author = {"agent_profile": agent or fields.get("agent_profile"), "source": Source.AGENT}
        return self._record(
            EventType.AGENT_PROPOSAL,
            Source.AGENT,
            fields | author,
            text=text,
            memory_type=None
            if memory_type is None
            else term(MemoryType, memory_type, "The memory type"),
            content=checks.mapping(content, "content"),
            cite=cite,
            check_command=check,
            scope=scope,
            tags=tags,
            links=links,
            extra=extra,
            **texts(replaces=replaces, revises=revises),
        )

    def submit(self, memory_id: str, *, agent: str | None = None) -> Proposal:
        """Share a draft with the team, and ask the user's model reviewer if there is one.

        With `agent`, it must be that author's. Its old id leads to the shared copy.
        """
        from provalume.recall.drafts import read_proposal
        from provalume.review.advice import consult
        from provalume.review.submission import submit

        author = None if agent is None else checks.text(agent, "agent")
        claim = submit(self._project, memory_id, author)
        consult(self._project, claim)
        return read_proposal(self._project, claim.event_id)

    def record_event(
        self,
        event_type: str,
        *,
        source: str = "kernel",
        payload: Mapping[str, Any] | None = None,
        project: bool = True,
        **fields: Any,
    ) -> Event:
        """Record any kind of event. It is always folded at once, whatever `project` says."""
        from provalume.outside import validate_payload

        kind, origin = term(EventType, event_type, "The event type"), term(Source, source, "source")
        return self._record(kind, origin, fields, **validate_payload(kind, payload))
