"""The words under which `recall` finds a memory."""

from collections.abc import Iterator

from provalume.model.enums import MemoryType
from provalume.model.events import text, texts
from provalume.model.fixes import fixes_of
from provalume.model.memories import Memory


def search_text(memory: Memory) -> str:
    """What `recall` matches. Counts and stock phrases are left out, so it seldom changes."""
    content = memory.content
    if "occurrences" in content and "text" not in content:
        failed = memory.memory_type is MemoryType.GOTCHA
        said = [*_words_of_run(memory), "failed" if failed else "passed"]
    elif memory.memory_type in (MemoryType.EPISODIC, MemoryType.PERFORMANCE):
        said = [text(content, name) for name in sorted(content)]
    else:
        said = [memory.text, text(content, "subject"), memory.scope_path, *memory.tags]
    return "\n".join(filter(None, said))


def _words_of_run(memory: Memory) -> Iterator[str]:
    content = memory.content
    yield " ".join([text(content, "command"), *texts(content, "causes")]).replace("\n", " ")
    yield from (text(content, name) for name in ("purpose", "error_kind"))
    if memory.memory_type is not MemoryType.GOTCHA:
        yield from texts(content, "files")
        return
    # A failure is also found by the work that met it, and by the work that ended it.
    work = [*texts(content, "files"), memory.task_id or "", memory.branch or ""]
    work.append(text(content, "branch"))
    for fix in fixes_of(content):
        work += [fix.command, *fix.files, *fix.steps]
    yield from (it for it in dict.fromkeys(work) if it != content.get("command"))
