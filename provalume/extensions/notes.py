"""Where extensions' notes on a proposal are kept: among its details, which a reviewer is shown."""

from collections.abc import Sequence

from provalume.model import labels
from provalume.model.contents.statements import ProposalContent
from provalume.model.events import texts
from provalume.model.payloads.proposals import ProposalPayload
from provalume.model.values import Json

_KEY = "extension_notes"
_LONGEST = 400


def with_notes(payload: Json, notes: Sequence[str]) -> Json:
    """A payload with these notes, and none that its author wrote in an extension's name."""
    details = ProposalPayload.read(payload).content
    if not notes and _KEY not in details:
        return payload
    details = {name: value for name, value in details.items() if name != _KEY}
    return payload | {"content": details | ({_KEY: list(notes)} if notes else {})}


def notes_of(content: Json) -> list[str]:
    """The notes on the memory that has this content."""
    return [labels.name(it, _LONGEST) for it in texts(ProposalContent.read(content).proposed, _KEY)]
