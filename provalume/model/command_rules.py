"""Rules against commands: which claims bind, what they say, and which lines break them."""

from provalume._named_tuple import NamedTuple
from provalume.model.enums import EventType, MemoryType, Source
from provalume.model.events import Event
from provalume.model.memories import Memory
from provalume.model.payloads.command_rules import Prohibition, RulePayload
from provalume.text.shell.model import Place


class CommandRule(NamedTuple):
    """A prohibition that is in force, and the decision that it is part of."""

    memory: Memory
    terms: Prohibition


def binding_rule(claim: Event, memory: Memory | None) -> CommandRule | None:
    """The rule that a claim makes, if the operator stated it or approved it by its id."""
    terms = RulePayload.of(claim).forbids
    if not (terms and memory and memory.is_current and memory.vouched):
        return None
    stated = claim.event_type == EventType.HUMAN_DECISION and claim.source is Source.HUMAN
    # The operator approved a proposal's text, so it binds to nothing that the text does not say.
    read = memory.memory_type is MemoryType.DECISION and memory.text == statement_of(terms)
    return CommandRule(memory, terms) if stated or read else None


def statement_of(terms: Prohibition) -> str:
    """A rule in words. Stored proposals are compared with this, so the wording must stay."""
    said = [f"{'Discouraged' if terms.warn else 'Forbidden'}: `{terms.command}`."]
    said += [f"Instead: `{terms.instead}`."] if terms.instead else []
    return " ".join([*said, f"Why: {terms.why}"] if terms.why else said)


def is_broken_by(terms: Prohibition, line: str, place: Place) -> bool:
    """Whether a line runs the command, other than in the way that is given as the alternative."""
    from provalume.text.shell.command_patterns import read_pattern

    pattern = read_pattern(terms.command)
    found = pattern.find(line, place) if pattern else []
    # `uv run pytest` may be the alternative to `pytest`, though it runs that too.
    if found and pattern and pattern.find(terms.instead, place._replace(directory="")):
        allowed = read_pattern(terms.instead)
        if allowed and not allowed.find_as_spelt(terms.command, place._replace(directory="")):
            return not set(found) <= set(allowed.find_as_spelt(line, place))
    return bool(found)
