"""The few memories that clearly bear on a task. The task's text is never stored."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from provalume._project import Project
from provalume.briefing.items import Item, Message, may_be_told, render, statement_item
from provalume.model.contents.statements import StatementContent
from provalume.model.enums import LADDER, MemoryType
from provalume.model.memories import Memory
from provalume.model.mentions import is_statement
from provalume.recall.lexical import MOST_TERMS, Matches
from provalume.store.index_view import IndexView, memory_at
from provalume.store.places import EVERY, Wanted, partitions
from provalume.store.tables import Store
from provalume.text.search.index_terms import Asked
from provalume.text.search.relevance import Sentence, relevance
from provalume.text.search.tasks import read_task

BUDGET = 900
MOST_ITEMS = 3
_CANDIDATES = 20
_MOST_JUDGED = 12
# Beside the best match, one with less than this share of its relevance is a distraction.
_RIVAL_SHARE = 0.7
# A word that no more than this many statements have is rare, in a store of any size.
_RARE = 3
_KINDS = (MemoryType.SEMANTIC, MemoryType.DECISION, MemoryType.PROCEDURAL, MemoryType.GOTCHA)
_WANTED = Wanted(LADDER[1:], _KINDS)


def task_help(project: Project, task: str, was_told: Callable[[str], bool]) -> Message:
    """The way out of an error that the task quotes, then settled statements. Mostly nothing.

    `was_told` knows the ids of the memories, and of the fixes, that need not be told again.
    """
    trouble, asked = read_task(task)
    items = [*_quoted_error(project, trouble)]
    items += [statement_item(project.store, it) for it in _bearing_on(project, asked)]
    # What was told keeps its place, so that asking again does not bring up weaker matches.
    best = items[:MOST_ITEMS]
    return render(
        [it for it in best if not any(map(was_told, (it.memory_id, *it.evidence)))], BUDGET
    )


def _quoted_error(project: Project, task: str) -> list[Item]:
    if not task:
        return []
    from provalume.briefing.quoted_errors import known_error

    return [item] if (item := known_error(project, task)) else []


def _bearing_on(project: Project, asked: Sequence[Sentence]) -> list[Memory]:
    if not asked:
        return []
    with project.store.reading():
        matches = _matches(project.store, asked)
    settled = _settled(project, matches[:_MOST_JUDGED]) if matches else []
    return [memory for score, memory in settled if score >= _RIVAL_SHARE * settled[0][0]]


def _matches(store: Store, task: Sequence[Sentence]) -> list[tuple[float, Memory]]:
    """The statements that clear the bar, each with its relevance, best first."""
    terms = list(dict.fromkeys(term for sentence in task for term in sentence))
    index = IndexView(store, _WANTED, terms)
    counts = {term: count for term in terms if (count := sum(index.sizes(term).values()))}
    stated = {term: _statements_with(index, term) for term in [EVERY, *counts]}

    def weight(term: str) -> float:
        return _rarity(stated.get(term, 0), stated[EVERY])

    rarest = sorted(counts, key=counts.__getitem__)[:MOST_TERMS]
    found: dict[str, tuple[float, Memory]] = {}
    for memory in _candidates(store, rarest) if len(rarest) > 1 else ():
        shown = statement_item(store, memory).text
        said = "\n".join([shown, StatementContent.of(memory).subject, *memory.tags])
        if (score := relevance(task, said, weight)) >= 1:
            found.setdefault(shown, (score, memory))
    return sorted(found.values(), key=lambda it: (-it[0], -it[1].lamport))


def _statements_with(index: IndexView, term: str) -> int:
    """Facts and decisions only: how often commands use a word says nothing of its meaning."""
    sizes = index.sizes(term).items()
    return sum(size for partition, size in sizes if partitions()[partition].kind in _KINDS[:2])


def _rarity(holding: int, every: int) -> float:
    """1 for a rare word, and less the more statements have it."""
    return 1.0 if holding <= _RARE else math.log(1 + every / holding) / math.log(1 + every / _RARE)


def _candidates(store: Store, terms: Sequence[str]) -> Iterator[Memory]:
    """The best of each partition, so that many commands or imports crowd out no statement."""
    weights = Matches(store, _WANTED, [Asked(it, it) for it in terms], _CANDIDATES).weights
    taken: Counter[int] = Counter()
    for place in sorted(weights, key=lambda it: (-weights[it], it)):
        taken[place[0]] += 1
        if taken[place[0]] <= _CANDIDATES and not partitions()[place[0]].minor:
            memory = memory_at(store, place)
            if memory and is_statement(memory) and may_be_told(memory):
                yield memory


def _settled(
    project: Project, matches: Sequence[tuple[float, Memory]]
) -> list[tuple[float, Memory]]:
    """Those that hold here, with no reason for caution."""
    from provalume.recall.assessment import settled

    holding = settled(project, [memory for _, memory in matches])
    return [match for match in matches if match[1].memory_id in holding]
