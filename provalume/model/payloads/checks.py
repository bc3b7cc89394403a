"""The payloads of `check.*`. Each event targets the claim whose check it is."""

from provalume._dataclass import dataclass
from provalume.model.records import Payload


@dataclass(frozen=True)
class AcceptancePayload(Payload):
    """`check.accepted`: this store may run this exact line."""

    command: str


@dataclass(frozen=True)
class CheckPayload(Payload):
    """`check.passed`, `check.failed`, `check.refuted` and `check.timed_out`."""

    command: str
    # None when time ran out.
    exit_code: int | None
    # A failure's first error.
    excerpt: str | None = None
    reason: str = ""
