"""The rules and decisions against a command, as `preflight` lists them."""

from collections.abc import Callable, Sequence

from provalume._project import Project
from provalume.journal.command_rules import decisions_against, rules_against
from provalume.journal.memory_lookup import signer_of
from provalume.model import labels
from provalume.model.command_rules import CommandRule, statement_of
from provalume.model.enums import Applicability, TrustState
from provalume.preflight.matcher import REJECTED_ALTERNATIVE, Hit
from provalume.preflight.results import DISCOURAGES, FORBIDS, PreflightMatch
from provalume.text.shell.model import Place


def rule_matches(
    project: Project, command: str, place: Callable[[], Place]
) -> list[tuple[PreflightMatch, str]]:
    """Each rule that a line breaks, with its label."""
    broken = rules_against(project.store, command, place)
    return [(_match(project, rule), labels.trust_label(rule.memory)) for rule in broken]


def decision_hits(
    project: Project, command: str, place: Callable[[], Place], known: Sequence[Hit]
) -> list[Hit]:
    """The decisions that rejected a command of the line, and are not among `known`."""
    found = {hit.memory.memory_id for hit in known}
    return [
        Hit(it, REJECTED_ALTERNATIVE, ("a decision rejected this",))
        for it in decisions_against(project.store, command, place)
        if it.memory_id not in found and it.trust_state is not TrustState.QUARANTINED
    ]


def _match(project: Project, rule: CommandRule) -> PreflightMatch:
    memory, terms = rule
    return PreflightMatch(
        memory_id=memory.memory_id,
        memory_type=memory.memory_type,
        failure_signature="",
        previous_attempt=terms.command,
        failure_evidence=statement_of(terms),
        what_later_worked="",
        resolution_commit_sha="",
        resolved_at=None,
        resolved=False,
        applicability=Applicability.CURRENT,
        provenance=labels.origin(memory, signer_of(project.store, memory)),
        trust_state=memory.trust_state,
        occurrences=1,
        match_reasons=(DISCOURAGES if terms.warn else FORBIDS,),
        confidence=1.0,
    )
