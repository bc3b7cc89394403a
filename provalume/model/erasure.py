"""Which writers' tombstones may erase which events."""

from provalume.model.enums import AUTHORITIES, EventType
from provalume.model.events import Event
from provalume.model.policy import UNSIGNED, Policy

# These hold no one's words, and without them the store would forget whom it trusts.
INDELIBLE = frozenset({EventType.WRITER_JOINED, EventType.POLICY_CHANGED})


def may_erase(tombstone: Event, target: Event) -> bool:
    """Whether a tombstone is honoured: a trusted writer's for any shared event, any for its own."""
    if tombstone.stated_source not in AUTHORITIES or target.event_type in INDELIBLE:
        return False
    if tombstone.capped:
        return target.capped and target.signed_with == tombstone.signed_with
    return tombstone.is_own or not (target.is_own and target.private)


def team_would_erase(policy: Policy, target: Event) -> bool:
    """Whether the others would honour this store's own tombstone for an event."""
    if target.signed_with in (None, UNSIGNED, *policy.own_keys):
        return True
    return any(map(policy.trusts, policy.own_keys))
