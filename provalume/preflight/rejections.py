"""Reminding a model, once, that a decision rejected the command that it is about to run."""

from provalume._dataclass import replace
from provalume._project import Project
from provalume.journal.command_rules import decisions_against, read_rules
from provalume.preflight.command_rules import place_of
from provalume.preflight.shown_warnings import Audience
from provalume.text.shell import Line, Role

_LONGEST_TOLD = 400


def reminder_before(project: Project, audience: Audience, command: str, cwd: str) -> str:
    """A rejected word counts only among what is installed: elsewhere it is mostly a test's name."""
    project, store = project.at(cwd), project.store
    installs = tuple(it for it in project.read_line(command, cwd).parts if it.role is Role.INSTALL)
    with store.reading():
        found = decisions_against(store, command, place_of(project.location, cwd))
        if installs:
            from provalume.preflight.matcher import Question, by_alternative

            found += [hit.memory for hit in by_alternative(store, Question(Line(installs)))]
        rules = {it.memory.memory_id for it in read_rules(store)} if found else set()
    if not found:
        return ""
    from provalume.briefing.items import may_be_told, statement_item, text_of

    for decision in filter(may_be_told, found):
        if decision.memory_id not in rules and not audience.was_reminded_of(decision.memory_id):
            item = replace(
                statement_item(store, decision, _LONGEST_TOLD), note="It rejected this command."
            )
            return audience.remind(text_of([item]), decision.memory_id)
    return ""
