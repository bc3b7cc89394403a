"""The digest for a model that has just started: only what is proved, and holds here, now."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, zip_longest

from provalume.memory.fixes import FixKind, fixes_of
from provalume.memory.memories import Memory
from provalume.memory.runs import work_of
from provalume.memory.terms import Applicability, MemoryType, TrustState
from provalume.project import Project
from provalume.recall.contradictions import Contradictions
from provalume.recall.digest import Digest, compose
from provalume.recall.results import RecallResult
from provalume.recall.search import judged
from provalume.recall.specs import RankingPolicy, RecallQuery
from provalume.store import postings
from provalume.store.tables import Store
from provalume.text.causes import is_environmental
from provalume.text.cleaning import shorten
from provalume.text.shell import Role, Work
from provalume.track.viewpoint import Viewpoint

BUDGET = 2_400
LONGEST_ITEM = 450
# How many of each kind may be shown. Each kind's first comes before any kind's second.
_MOST = {
    MemoryType.GOTCHA: 3,
    MemoryType.DECISION: 5,
    MemoryType.SEMANTIC: 5,
    MemoryType.PROCEDURAL: 3,
}
_CANDIDATES = 50
_HABIT = 3


def opening_digest(project: Project) -> Digest:
    viewpoint = Viewpoint(project)
    query = RecallQuery(min_trust=TrustState.VERIFIED, limit=_CANDIDATES * len(_MOST))
    with project.store.reading():
        found = [(memory, 0.0) for memory in _candidates(project.store)]
        contradictions = Contradictions(project.store, viewpoint.branch)
        rivals = [contradictions.of(memory) for memory, _ in found]
    results = judged(project, viewpoint, query, RankingPolicy(), [], found, rivals)
    standing = [replace(it, text=shorten(it.text, LONGEST_ITEM)) for it in results if _holds(it)]
    kinds = [[it for it in standing if it.memory_type is kind][:n] for kind, n in _MOST.items()]
    return compose([it for it in chain(*zip_longest(*kinds)) if it], BUDGET, False)


def _holds(result: RecallResult) -> bool:
    why = result.explanation
    # A trap of the environment is met on every branch.
    anywhere = result.memory_type is MemoryType.GOTCHA and _of_environment(result.content)
    return anywhere or (why.applicability is Applicability.CURRENT and not why.warnings)


def _candidates(store: Store) -> Iterator[Memory]:
    def leading(kind: MemoryType) -> list[Memory]:
        return postings.leading(store, kind, _CANDIDATES)

    yield from filter(_is_trap, leading(MemoryType.GOTCHA))
    yield from (*leading(MemoryType.DECISION), *leading(MemoryType.SEMANTIC))
    families = set()
    for procedure in leading(MemoryType.PROCEDURAL):
        parts = work_of(procedure.content)
        narrow = any(map(_may_be_passing_need, parts))
        useful = "test" not in procedure.content and not any(part.cut for part in parts)
        if useful and (not narrow or procedure.content["occurrences"] >= _HABIT):
            family = tuple(part.family for part in parts)
            if family not in families:
                yield procedure
            families.add(family)


def _may_be_passing_need(part: Work) -> bool:
    """One test, one script or one package concerns the next agent only once it is a habit."""
    return bool(part.targets or part.filters) or part.role is Role.INSTALL or "." in part.tool


def _is_trap(gotcha: Memory) -> bool:
    """A test that fails while someone works on it is no trap for the next agent."""
    content = gotcha.content
    if not _of_environment(content):
        return bool(content.get("worked_around"))
    installed = any(fix.kind in (FixKind.INSTALL, FixKind.STEP) for fix in fixes_of(content))
    recurs = content["occurrences"] > 1 and (content["open"] or installed)
    return bool(recurs or content["worked_around"])


def _of_environment(content: dict[str, list[str]]) -> bool:
    return any(map(is_environmental, content.get("causes", [])[:1]))
