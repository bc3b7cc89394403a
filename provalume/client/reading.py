"""Asking what is known."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from provalume import checks
from provalume.client.handle import Handle
from provalume.project import Project

if TYPE_CHECKING:
    from datetime import datetime

    from provalume.memory.events import Event
    from provalume.memory.memories import Memory
    from provalume.recall.drafts import Proposal
    from provalume.recall.provenance import Provenance
    from provalume.recall.search import RecallResponse
    from provalume.recall.specs import EventFilter, MemoryFilter


class Reading(Handle):
    @property
    def memories(self) -> _Memories:
        """`memories.get(id)` gives one memory, or None."""
        return _Memories(self._project)

    def recall(
        self,
        query: str = "",
        *,
        branch: str | None = None,
        commit_sha: str | None = None,
        memory_types: Iterable[str] = (),
        min_trust: str = "observed",
        include_terminal: bool = False,
        limit: int = 10,
        as_of: str | datetime | None = None,
        scopes: Iterable[str] = (),
        tags: Iterable[str] = (),
        follow_links: bool = False,
        **fields: Any,
    ) -> RecallResponse:
        """Search by plain words, or with none for the most trusted. At most 200 results.

        `commit_sha` takes any revision, and answers what held there. `as_of` answers what was known
        at a time. A result must match one of the globs in `scopes`, and have all the `tags`.
        `follow_links` adds what the results link to, after them.
        """
        from provalume.extensions.config import enabled
        from provalume.recall.search import recall
        from provalume.recall.specs import RankingPolicy, RecallQuery, override_spec

        fields |= {"query": query, "branch": branch, "commit_sha": commit_sha, "as_of": as_of}
        fields |= {"min_trust": min_trust, "include_terminal": include_terminal, "limit": limit}
        fields |= {"memory_types": tuple(checks.text_list(memory_types, "memory_types"))}
        fields |= {
            "scopes": tuple(checks.text_list(scopes, "scopes")),
            "follow_links": follow_links,
        }
        fields |= {"tags": tuple(checks.text_list(tags, "tags"))}
        asked = override_spec(RecallQuery, RecallQuery(project_id=self.project_id), fields)
        policy = self._policy or RankingPolicy()
        if extensions := enabled():
            from provalume.extensions.recalling import extended_recall

            return extended_recall(self._project, extensions, asked, policy)
        return recall(self._project, asked, policy)

    def explain(self, memory_id: str) -> Provenance | None:
        """A memory's chain of evidence, by its id or that of any of its events. None if unknown."""
        from provalume.briefing.explanation import explain

        return explain(self._project, memory_id)

    def events(self, spec: EventFilter | None = None, **fields: Any) -> list[Event]:
        """Events in journal order. `fields` are those of `EventFilter`."""
        from provalume.recall import listing, specs

        return listing.events(self._project, specs.override_spec(specs.EventFilter, spec, fields))

    def memory_records(self, spec: MemoryFilter | None = None, **fields: Any) -> list[Memory]:
        """Memories, newest first. `fields` are those of `MemoryFilter`."""
        from provalume.recall import listing, specs

        return listing.memories(
            self._project, specs.override_spec(specs.MemoryFilter, spec, fields)
        )

    def drafts(self, *, agent: str | None = None, limit: int | None = None) -> list[Proposal]:
        """The operator's queue, oldest first. With `agent`, that author's, newest first."""
        from provalume.recall import drafts

        project, most = self._project, None if limit is None else checks.integer(limit, "limit", 1)
        if agent is not None:
            return drafts.of_author(project, project.label(checks.text(agent, "agent")), most)
        read = (drafts.still_waiting(project, it) for it in drafts.waiting_ids(project)[:most])
        return list(filter(None, read))

    def scopes(self, *globs: str, min_trust: str = "observed") -> dict[str, int]:
        """The scopes in use, or those that match a glob, each with its count of memories."""
        from provalume.recall.listing import scopes

        return scopes(self._project, globs, min_trust)

    def status(self) -> dict[str, Any]:
        from provalume.briefing.foretold import count_foretold
        from provalume.recall.listing import status

        return status(self._project) | {"traps": count_foretold(self._project)}


class _Memories:
    def __init__(self, project: Project) -> None:
        self._project = project

    def get(self, memory_id: str) -> Memory | None:
        from provalume.recall.listing import memory

        return memory(self._project, memory_id)
