"""Whose evidence counts here, and what stands in for a review. It is journalled, never shared.

An event's origin says how it reached this store: None for its own, otherwise the id of the key
that signed for it, or UNSIGNED.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from provalume._named_tuple import NamedTuple
from provalume.model.payloads.ledger import EnrolledKey, LastCounted, PolicyPayload
from provalume.model.values import Json

UNSIGNED = "unsigned"
# Follows an origin when the text reads like an instruction and its writer did not say so.
SUSPECT = " suspect"


class Signer(NamedTuple):
    name: str
    # For a revoked key: the last sequence number that still counts, for each of its writers.
    until: Mapping[str, int] | None = None


class Policy(NamedTuple):
    reviewed_by_trailers: bool = False
    landing_is_review: bool = False
    # By key id.
    signers: Mapping[str, Signer] = MappingProxyType({})
    # The keys that this store has signed with.
    own_keys: tuple[str, ...] = ()

    def signer(self, key_id: str, writer: str, seq: int) -> Signer | None:
        """Who stands behind an event that this key signed for, if anyone trusted does."""
        signer = self.signers.get(key_id)
        counts = signer and (signer.until is None or seq <= signer.until.get(writer, 0))
        return signer if counts else None

    def trusts(self, key_id: str) -> bool:
        return key_id in self.signers and self.signers[key_id].until is None

    def holders(self, key_id: str | None) -> set[str]:
        """A key's id with the name that it is enrolled under. None stands for this store's keys."""
        keys = {*self.own_keys} if key_id is None else {key_id} - {UNSIGNED}
        return keys | {self.signers[it].name for it in keys if it in self.signers}

    def keys_changed_since(self, before: "Policy") -> set[str]:
        """The keys whose events may count otherwise than they did under an earlier policy."""

        def standing(policy: Policy, key_id: str) -> tuple[Signer | None, bool]:
            # An approval from another of the operator's own machines is no second opinion.
            return policy.signers.get(key_id), bool(policy.holders(key_id) & policy.holders(None))

        known = {*self.signers, *self.own_keys, *before.signers, *before.own_keys}
        return {it for it in known if standing(self, it) != standing(before, it)}

    def payload(self) -> Json:
        signers = tuple(
            EnrolledKey(key_id, it.name, _last_counted(it.until))
            for key_id, it in sorted(self.signers.items())
        )
        rules = self.reviewed_by_trailers, self.landing_is_review
        return PolicyPayload(*rules, signers, self.own_keys).stored()


def _last_counted(until: Mapping[str, int] | None) -> tuple[LastCounted, ...] | None:
    return None if until is None else tuple(LastCounted(it, until[it]) for it in sorted(until))


def read_policy(payload: Mapping[str, Any]) -> Policy:
    """Read a journalled policy. One that cannot be read whole grants no trust."""
    told = PolicyPayload.read(payload)
    # Reading passes over what is malformed, which would turn a revoked key into a trusted one.
    if any(payload.get(name, value) != value for name, value in told.stored().items()):
        return Policy()
    signers = {
        it.key_id: Signer(
            it.name, None if it.until is None else {p.writer: p.seq for p in it.until}
        )
        for it in told.signers
    }
    return Policy(told.reviewed_by_trailers, told.landing_is_review, signers, told.key_id)
