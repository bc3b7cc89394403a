"""Reading the rules in force, and the decisions that rejected a command. Nothing here writes."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, cast

from provalume._dataclass import replace
from provalume.errors import TrustError
from provalume.journal.upgrade import is_current
from provalume.model.command_rules import CommandRule, binding_rule, is_broken_by
from provalume.model.contents.statements import DecisionContent
from provalume.model.enums import APPROVALS, EventType
from provalume.model.events import Event
from provalume.model.index_keys import RULES_KEY, alternative_key
from provalume.model.memories import Memory
from provalume.model.payloads.command_rules import Prohibition
from provalume.store.tables import Store
from provalume.text.search.words import command_words
from provalume.text.shell.model import Place

if TYPE_CHECKING:
    from provalume.journal.admission import PendingEvent

_CLAIMS = (EventType.HUMAN_DECISION, EventType.AGENT_PROPOSAL, EventType.DRAFT_SUBMITTED)


def read_rules(store: Store) -> list[CommandRule]:
    """The rules in force, oldest first. It takes no lock, and starts no upgrade."""
    with store.snapshot():
        if "rules" not in store.remembered:
            claims = _projected(store) if is_current(store) else _folded(store)
            found = filter(None, (binding_rule(*it) for it in claims))
            store.remembered["rules"] = sorted(found, key=lambda it: it.memory.lamport)
        return cast(list[CommandRule], store.remembered["rules"])


def _projected(store: Store) -> Iterator[tuple[Event, Memory | None]]:
    return ((claim, store.memory(claim.event_id)) for claim in store.linked(RULES_KEY))


def _folded(store: Store) -> Iterator[tuple[Event, Memory]]:
    """The projections are half built, or another release's, so each rule is folded afresh."""
    from provalume.model.aggregates import WITHDRAWALS, claim_aggregate
    from provalume.model.fold import derive
    from provalume.store.rule_events import events_holding, events_naming

    claims = events_holding(store, _CLAIMS, '"forbids":')
    kinds = (*WITHDRAWALS, *APPROVALS, EventType.DRAFT_SUBMITTED)
    verdicts = events_naming(store, kinds, {it.event_id for it in claims}) if claims else []
    for claim in claims:
        if aggregate := claim_aggregate(claim):
            events = [claim, *(it for it in verdicts if claim.event_id in it.targets)]
            yield from ((claim, it) for it in derive(aggregate, events, store.policy()))


def sparing_rules(store: Store, verdict: "PendingEvent") -> "PendingEvent":
    """A host program's verdict, without the rules that it would lift: only the operator may.

    Raises TrustError if it would withdraw nothing else.
    """
    from provalume.model.aggregates import WITHDRAWALS

    if verdict.kind not in WITHDRAWALS:
        return verdict
    rules = {it.memory.memory_id for it in read_rules(store)}
    if others := tuple(it for it in verdict.targets if it not in rules):
        return replace(verdict, targets=others)
    rule = verdict.targets[0]
    raise TrustError(
        f"{rule[:12]} is a rule, which only the operator lifts, with `provalume invalidate`.",
        rule="operator-only",
        memory_id=rule,
    )


def rules_against(store: Store, line: str, place: Callable[[], Place]) -> list[CommandRule]:
    """The rules that a line breaks, those that deny first. Give the line exactly as it will run."""
    broken = (it for it in read_rules(store) if is_broken_by(it.terms, line, place()))
    return sorted(broken, key=lambda it: it.terms.warn)


def decisions_against(store: Store, line: str, place: Callable[[], Place]) -> list[Memory]:
    """The plain decisions that rejected a command of a line. Expects the caller's transaction."""
    keys = store.keys_in_use([*map(alternative_key, command_words(line))])
    listed = {it.memory_id: it for key in keys for it in store.looked_up(key)}
    for rule in read_rules(store) if listed else ():
        listed.pop(rule.memory.memory_id, None)
    return [it for it in listed.values() if _rejects(DecisionContent.of(it), line, place())]


def _rejects(decision: DecisionContent, line: str, place: Place) -> bool:
    terms = (Prohibition(it, instead=decision.selected) for it in decision.rejected)
    return any(is_broken_by(it, line, place) for it in terms)
