"""Rules as an agent is told them, and the one test of whether a command may be offered."""

from provalume.briefing.items import LONGEST_STATEMENT, Item, may_be_told
from provalume.journal.command_rules import decisions_against, rules_against
from provalume.model import labels
from provalume.model.command_rules import CommandRule, statement_of
from provalume.store.tables import Store
from provalume.text.plain_text import one_line, shorten
from provalume.text.shell import Work
from provalume.text.shell.hazards import may_be_offered
from provalume.text.shell.model import Place

RULE = "Rule"


def rule_item(rule: CommandRule, signer: str = "") -> Item:
    said = shorten(one_line(statement_of(rule.terms)), LONGEST_STATEMENT)
    trust = ", ".join(filter(None, ["vouched", labels.signed(signer)]))
    return Item(RULE, trust, rule.memory.memory_id, said)


def is_ruled_out(store: Store, line: str) -> bool:
    """Whether a rule or a decision is against a stored line. Expects the caller's transaction."""
    if rules_against(store, line, Place):
        return True
    return any(map(may_be_told, decisions_against(store, line, Place)))


def may_offer(store: Store, step: Work, instead_of: Work | None = None) -> bool:
    """Whether a command is neither a hazard in any project nor ruled out in this one."""
    return may_be_offered(step, instead_of) and not is_ruled_out(store, step.text)


def alternative_to(store: Store, step: Work) -> str:
    """The alternative that a rule gives for a step. Empty for a hazard, which is no cure."""
    rules = rules_against(store, step.text, Place)
    named = (it.terms.instead for it in rules if it.terms.instead)
    instead = next((it for it in named if not is_ruled_out(store, it)), "")
    return instead if instead and may_be_offered(step, None) else ""
