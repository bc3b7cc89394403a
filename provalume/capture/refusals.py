"""Journalling the MCP calls that were refused, within a bound that no caller can renew."""

from provalume._dataclass import replace
from provalume._project import Project
from provalume.capture.context import envelope
from provalume.model import labels
from provalume.model.enums import EventType, Source
from provalume.model.payloads.bookkeeping import RefusedCallPayload

REFUSALS_AN_HOUR = 20
HOUR_SECONDS = 3_600
# A refusal is answered at once, so its record does not queue behind a writer.
_JOURNAL_WAIT = 0.5


def record_refusal(project: Project, agent: str, tool: str, rule: str) -> None:
    """The tool and the rule are kept. The arguments, which were refused, are not."""
    from provalume.store import queries

    who = {"agent_profile": agent, "adapter": "mcp"}
    pending = envelope(project, EventType.MCP_REFUSED, Source.KERNEL, who)
    said = RefusedCallPayload(labels.name(project.guard.safe(tool[:1_000])), rule).stored()
    since = project.journal.clock() - HOUR_SECONDS * 1_000
    with project.journal.writing(wait=_JOURNAL_WAIT):
        recent = queries.list_events(project.store, kinds=[pending.kind], between=(since, None))
        if len(recent) < REFUSALS_AN_HOUR:
            project.journal.append(replace(pending, payload=said))
