"""The files and folders that a fact, a decision or a how-to is about."""

from collections.abc import Iterator

from provalume.model.contents.statements import StatementContent
from provalume.model.contexts import is_capped
from provalume.model.enums import MemoryType, rung
from provalume.model.index_keys import cited_key, named_key
from provalume.model.memories import Memory, is_made_of_runs
from provalume.text.patterns import lazy

# Only this much of a text is shown unasked, so a path further on would seem to come from nowhere.
_OPENING = 450
_MOST_NAMED = 10
_WORD = lazy(r"[\w.@+/\\*-]+")
_FILE = lazy(r"(?:.*/)?(?:[^/]*\.[A-Za-z]\w{0,11}|[A-Z]\w*file)|.+/[\w-]+")
_TIME_BITS = 48


def is_statement(memory: Memory) -> bool:
    """Whether someone wrote it, as opposed to its being a count of runs."""
    lasting = memory.memory_type not in (MemoryType.EPISODIC, MemoryType.PERFORMANCE)
    return lasting and not is_made_of_runs(memory)


def mention_keys(memory: Memory) -> Iterator[tuple[bytes, int]]:
    """The keys of what a statement cites and names, ranked by trust and then by recency."""
    if memory.memory_type is MemoryType.GOTCHA or not is_statement(memory):
        return
    cited = (it.path for it in StatementContent.of(memory).citations)
    keys = [*map(cited_key, filter(None, cited)), *map(named_key, named_paths(memory.text))]
    standing = 0 if is_capped(memory) else max(0, rung(memory.trust_state))
    rank = standing << _TIME_BITS | memory.lamport % (1 << _TIME_BITS)
    yield from ((it, rank) for it in keys)


def named_paths(said: str) -> list[str]:
    """What may be paths in a text's opening. A word such as `Node.js` just matches no file."""
    words = (it for it in said[:_OPENING].split() if not it.isalpha() or it.endswith("file"))
    found = []
    for word in _WORD.findall(" ".join(words)):
        path = word.replace("\\", "/").rstrip(".").removeprefix("./")
        folder, glob, _ = path.partition("/*")
        if glob or path.endswith("/"):
            found.append(f"{folder.rstrip('/')}/")
        elif _FILE.fullmatch(path):
            found.append(path)
    return list(dict.fromkeys(found))[:_MOST_NAMED]
