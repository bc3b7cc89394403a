"""Recording a rule against a command, and trying it on the commands that are on record."""

from collections import Counter

from provalume._dataclass import replace
from provalume._project import Project
from provalume.capture.context import already_recorded
from provalume.errors import ValidationError
from provalume.journal.admission import PendingEvent
from provalume.journal.command_rules import read_rules
from provalume.model.command_rules import is_broken_by, statement_of
from provalume.model.enums import RUNS, EventType, MemoryType, Source
from provalume.model.events import Event
from provalume.model.payloads.command_rules import Prohibition, RulePayload
from provalume.model.payloads.commands import CommandPayload
from provalume.model.runs import is_screened
from provalume.model.values import Json
from provalume.store.rule_events import latest_events
from provalume.text.plain_text import one_line
from provalume.text.shell.command_patterns import read_pattern
from provalume.text.shell.model import Place

LONGEST_COMMAND = 200
LONGEST_REASON = 1_000
RECENT_COMMANDS = 20_000


def validate_terms(project: Project, terms: Prohibition) -> Prohibition:
    """The terms as they will be stored, with paths from the root so that they suit every clone."""
    root = f"{project.location.root.as_posix()}/"
    command, instead = (
        it.strip().replace(f" {root}", " ./") for it in (terms.command, terms.instead)
    )
    if max(len(command), len(instead)) > LONGEST_COMMAND or len(terms.why) > LONGEST_REASON:
        raise ValidationError(
            f"A rule's commands may have {LONGEST_COMMAND} characters each, and its reason"
            f" {LONGEST_REASON:,}: name only the flags and operands that matter."
        )
    if project.guard.safe(command) != command:
        raise ValidationError("The command holds a secret or a hidden character: put * there.")
    if "\n" in command or read_pattern(command) is None:
        raise ValidationError(
            "A rule is about one command, with no chain, pipe or substitution: forbid the part"
            ' that does the harm, as in "git push --force".'
        )
    instead, why = (one_line(project.guard.safe(it)) for it in (instead, terms.why))
    terms = Prohibition(command, instead, why, terms.warn)
    if is_broken_by(terms, instead, Place()):
        raise ValidationError("The rule would forbid its own alternative: name another.")
    return terms


def rule_proposal(terms: Prohibition) -> Json:
    """The payload by which an agent proposes a rule."""
    said = {"text": statement_of(terms), "memory_type": MemoryType.DECISION, "content": {}}
    return said | RulePayload(terms).stored()


def record_rule(project: Project, pending: PendingEvent, terms: Prohibition) -> Event:
    """Record the operator's rule, in the place of any earlier one on the same command.

    It names no branch, so that nothing which becomes of a branch can lift it.
    """
    selected = f"`{terms.command}` is {'discouraged' if terms.warn else 'forbidden'} here"
    selected += f"; use `{terms.instead}` instead" if terms.instead else ""
    said = {"selected": selected, "rejected": [terms.command], "rationale": terms.why}
    pending = replace(pending, payload=said | RulePayload(terms).stored())
    with project.journal.writing():
        if event := already_recorded(project, pending):
            return event
        earlier = [it for it in read_rules(project.store) if it.terms.command == terms.command]
        if [it.terms for it in earlier] == [terms]:
            return project.store.event(earlier[0].memory.memory_id) or project.journal.append(
                pending
            )
        event = project.journal.append(pending)
        if earlier and not is_screened(event):
            named = tuple(it.memory.memory_id for it in earlier)
            successor = {"successor": event.event_id}
            project.journal.append(
                PendingEvent(EventType.FACT_SUPERSEDED, Source.HUMAN, successor, targets=named)
            )
        return event


def is_binding(project: Project, memory_id: str) -> bool:
    return any(it.memory.memory_id == memory_id for it in read_rules(project.store))


def recorded_matches(project: Project, terms: Prohibition) -> Counter[str]:
    """The lines among the latest on record that a rule would have matched, with their counts."""
    kinds = (*RUNS, EventType.COMMAND_NOTED, EventType.EDIT_NOTED)
    with project.store.reading():
        said = map(CommandPayload.of, latest_events(project.store, kinds, RECENT_COMMANDS))
        lines = Counter(" && ".join(it.work) or it.command for it in said)
    place = Place(root=project.location.root.as_posix())
    return Counter({it: count for it, count in lines.items() if is_broken_by(terms, it, place)})
