"""What every group of `Provalume`'s methods works on."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from provalume import checks
from provalume.errors import ValidationError
from provalume.memory.terms import EventType, Source
from provalume.project import Project

if TYPE_CHECKING:
    from provalume.memory.events import Event
    from provalume.recall.specs import RankingPolicy


class Handle:
    def __init__(
        self,
        project: Project,
        *,
        policy: RankingPolicy | None = None,
        allow_blocking_preflight: bool = False,
    ) -> None:
        self._project = project
        self._policy = policy
        if policy is not None and not hasattr(policy, "w_lex"):
            raise ValidationError("policy must be a RankingPolicy, or left out.")
        self._may_block = allow_blocking_preflight

    @property
    def project_id(self) -> str:
        return self._project.store.project_id

    @property
    def repository_id(self) -> str | None:
        return self._project.repository_id

    def _record(
        self, kind: EventType, source: Source, fields: Mapping[str, Any], /, **payload: Any
    ) -> Event:
        from provalume.recording import record_event

        return record_event(self._project, kind, source, payload, fields)


def texts(**values: object) -> dict[str, str]:
    return {name: checks.text(value, name) for name, value in values.items()}
