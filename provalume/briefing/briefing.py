"""The briefing: what a model is told as it starts, the most useful first, within a budget."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, zip_longest

from provalume._dataclass import dataclass, replace
from provalume._named_tuple import NamedTuple
from provalume._project import Project, StrPath
from provalume.briefing.command_rules import rule_item
from provalume.briefing.commands import closeness
from provalume.briefing.items import Item, ShortId, statement_item, text_of
from provalume.briefing.lessons import Lessons
from provalume.briefing.sentences import setup_item, trap_item, usual_item
from provalume.briefing.setup_steps import find_setups
from provalume.briefing.statements import find_statements
from provalume.briefing.traps import Trap, find_traps
from provalume.briefing.usual_commands import find_usual_commands
from provalume.journal.command_rules import read_rules
from provalume.journal.memory_lookup import signer_of
from provalume.model import labels
from provalume.model.sentences import counted
from provalume.model.values import Value
from provalume.store.tables import Store

_SHORTEST_ID = 6
_FROM_THE_ROOT = "\nThese commands start at the project's root, not in your folder."


@dataclass(frozen=True)
class Briefing(Value):
    """`text` is empty when nothing is known. `left_out` counts the items that did not fit."""

    text: str = ""
    items: tuple[Item, ...] = ()
    left_out: int = 0


class _Section(NamedTuple):
    items: Sequence[Item]
    # How many of its items are let in before any section's others.
    assured: int


def brief(
    project: Project,
    *,
    task: str = "",
    cwd: StrPath | None = None,
    budget: int | None = None,
    withheld: Container[str] = (),
) -> Briefing:
    """At most `budget` characters, by default the project's setting, and then help with `task`.

    `withheld` has the ids of statements, and of passes that were fixes, which may not be told.
    """
    project = project.at(cwd)
    binding = read_rules(project.store)
    with project.store.reading():
        rules = [rule_item(it, signer_of(project.store, it.memory)) for it in binding]
    ruling = {it.memory_id for it in rules}
    asked = _for_task(project, task, ruling) if task.strip() else []
    statements = find_statements(project)
    stated = filter(None, chain(*zip_longest(*statements.standing.values())))
    taken = ruling | {it.memory_id for it in asked}
    others = [it for it in stated if it.memory_id not in taken and it.memory_id not in withheld]
    room = (budget or project.settings.briefing_budget) + sum(len(it.block()) + 1 for it in asked)
    folder = project.directory(cwd)
    with project.store.reading():
        sections = [
            _Section(rules, len(rules)),
            *_from_runs(project, folder, withheld),
            _Section(asked, len(asked)),
            _Section([statement_item(project.store, memory) for memory in others], 4),
        ]
        fit = partial(_fitted, sections, short_id=_short_ids(project.store), unread=statements.more)
        if not folder:
            return fit(room)
        told = fit(room - len(_FROM_THE_ROOT))
    has_commands = any(it.runs for it in told.items)
    return replace(told, text=told.text + _FROM_THE_ROOT) if has_commands else told


def _for_task(project: Project, task: str, told: set[str]) -> list[Item]:
    from provalume.briefing.task_help import task_help

    items = task_help(project, task, lambda memory_id: memory_id in told).items
    return [replace(it, note="For this task:") for it in items]


def derived_items(project: Project) -> list[Item]:
    """All set-ups, usual commands and traps. Expects the caller's transaction."""
    return [item for section in _from_runs(project, "") for item in section.items]


def _from_runs(project: Project, folder: str, withheld: Container[str] = ()) -> Iterator[_Section]:
    lessons = Lessons(project)
    history, workspace = lessons.history, lessons.workspace
    setups = find_setups(history, workspace, folder)
    yield _Section([setup_item(it, history, workspace) for it in setups], 1)
    usual = find_usual_commands(history, workspace, folder)
    # Each purpose's first command comes before any purpose's second.
    firsts = {it.purpose: it for it in reversed(usual)}
    usual.sort(key=lambda it: (-closeness(it.work, folder), it is not firsts[it.purpose]))
    yield _Section([usual_item(it, history) for it in usual], 5)
    traps = find_traps(history, workspace)
    traps.sort(key=lambda it: (it.in_scripts and not it.way_out, not closeness(it.work, folder)))
    items = (trap_item(alike, lessons, setups[:1]) for alike in _merged(traps))
    yield _Section([it for it in items if it.evidence[-1] not in withheld], 3)


def _merged(traps: Sequence[Trap]) -> Iterator[list[Trap]]:
    """Errors with one way out are one trap, and so are the tests of one suite that keep failing."""
    groups: dict[object, list[Trap]] = defaultdict(list)
    for trap in traps:
        if trap.way_out:
            groups[trap.work.action, trap.way_out.identity].append(trap)
        else:
            groups[trap.work.family if trap.is_in_code else trap.error].append(trap)
    return iter(groups.values())


def _fitted(
    sections: Sequence[_Section], budget: int, short_id: ShortId, *, unread: bool
) -> Briefing:
    """Take from each section in turn, so that none is starved, and tell them in their order."""
    everything = [item for section in sections for item in section.items]
    if not everything:
        return Briefing()
    if len(whole := text_of(everything, short_id) + _left_out(Counter(), unread=unread)) <= budget:
        return Briefing(whole, tuple(everything))
    places = {item: place for place, item in enumerate(everything)}
    assured = chain(*zip_longest(*(it.items[: it.assured] for it in sections)))
    others = chain(*zip_longest(*(it.items[it.assured :] for it in sections)))
    shown: list[Item] = []
    body, rest = text_of(shown, short_id), _kinds(everything)
    for item in dict.fromkeys(filter(None, chain(assured, others))):
        fewer = rest - _kinds([item])
        room = budget - len(_left_out(fewer, unread=unread))
        # Most items come when it is full, and laying each out would cost more than all else.
        if len(body) + len("".join(labels.quoted(item.text))) > room:
            continue
        more = sorted([*shown, item], key=places.__getitem__)
        if len(longer := text_of(more, short_id)) <= room:
            shown, body, rest = more, longer, fewer
    taken = set(shown)
    text = body + _left_out(_kinds(it for it in everything if it not in taken), unread=unread)
    if len(text) > budget:
        return Briefing(left_out=len(everything))
    return Briefing(text, tuple(shown), len(everything) - len(shown))


def _kinds(items: Iterable[Item]) -> Counter[str]:
    return Counter(item.heading.lower() for item in items)


def _left_out(kinds: Counter[str], *, unread: bool) -> str:
    said = [counted(count, kind) for kind, count in kinds.items()]
    said += ["older records"] if unread else []
    ways = ["`provalume brief --all`"] * bool(kinds) + ["`provalume recall WORDS`"] * unread
    return f"\nLeft out: {', '.join(said)}. Ask {' or '.join(ways)}." if said else ""


def _short_ids(store: Store) -> ShortId:
    @cache
    def short_id(whole: str) -> str:
        prefixes = (whole[:size] for size in range(_SHORTEST_ID, len(whole)))
        return next((it for it in prefixes if len(store.ids_starting(it)) < 2), whole)

    return short_id
