"""What a record keeps of FAVA Trails' fields, in its `extra`. None of it bears on trust."""

from typing import Self

from provalume._dataclass import dataclass
from provalume.model.events import mapping
from provalume.model.records import Record
from provalume.model.values import Json

EXTRA_KEY = "fava"
# Where FAVA keeps its verdicts in `extra`. Here a verdict is an event, and these are only words.
REVIEW_KEYS = ("trust_gate", "approval")


@dataclass(frozen=True)
class FavaDetails(Record):
    """`extra.fava`."""

    thought_id: str = ""
    source_type: str = ""
    confidence: float | None = None
    namespace: str = ""
    preference: str = ""  # `firm` or `client`
    project: str = ""
    branch: str = ""
    # Links to records that are not here, each as TYPE:ID.
    unlinked: tuple[str, ...] = ()

    @classmethod
    def within(cls, extra: Json) -> Self:
        return cls.read(mapping(extra.get(EXTRA_KEY)))
