"""The words under which `recall` finds a memory."""

from collections.abc import Iterator

from provalume.memory.events import text, texts
from provalume.memory.memories import Memory
from provalume.memory.terms import MemoryType
from provalume.memory.wording import fixes_of
from provalume.text.words import terms


def search_text(memory: Memory) -> str:
    """The terms that `recall` matches. Counts and stock phrases are left out."""
    content = memory.content
    if "occurrences" in content and "text" not in content:
        failed = memory.memory_type is MemoryType.GOTCHA
        said = ["failed failure" if failed else "passed", *_words_of_run(memory)]
    elif memory.memory_type in (MemoryType.EPISODIC, MemoryType.PERFORMANCE):
        said = [text(content, name) for name in sorted(content)]
    else:
        said = [memory.text, text(content, "subject"), memory.scope_path, *memory.tags]
    return " ".join(terms(" ".join(said)))


def _words_of_run(memory: Memory) -> Iterator[str]:
    content = memory.content
    yield from (text(content, name) for name in ("command", "purpose", "error_kind"))
    yield from texts(content, "causes")
    yield from texts(content, "files")
    yield from (text(fix, "command") for fix in fixes_of(content))
    if memory.memory_type is MemoryType.GOTCHA:
        yield from (memory.task_id or "", memory.branch or "")
