"""The payloads that say who writes, whom a store trusts, and what was erased."""

from provalume._dataclass import dataclass
from provalume.model.records import Payload, Record


@dataclass(frozen=True)
class JoinPayload(Payload):
    """`writer.joined`: the key that signs for this writer."""

    key_id: str


@dataclass(frozen=True)
class TombstonePayload(Payload):
    """`event.erased`. It targets the events whose bodies are gone."""

    actor: str
    reason: str
    # Digests of their callers' ids, which keep them from being imported again.
    digest: tuple[str, ...] = ()


@dataclass(frozen=True)
class LastCounted(Record):
    """The last event of one writer that a revoked key still stands for."""

    writer: str
    seq: int


@dataclass(frozen=True)
class EnrolledKey(Record):
    key_id: str
    name: str
    # None unless the key is revoked.
    until: tuple[LastCounted, ...] | None


@dataclass(frozen=True)
class PolicyPayload(Payload):
    """`policy.changed`: the whole policy from here on."""

    reviewed_by_trailers: bool
    landing_is_review: bool
    signers: tuple[EnrolledKey, ...]
    # The keys that this store has signed with.
    key_id: tuple[str, ...]
