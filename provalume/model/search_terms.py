"""The words under which `recall` finds a memory."""

from collections.abc import Iterator

from provalume.model.contents.gotchas import GotchaContent
from provalume.model.contents.procedures import ProcedureContent
from provalume.model.contents.statements import StatementContent
from provalume.model.enums import MemoryType
from provalume.model.events import text
from provalume.model.memories import Memory, is_made_of_runs


def search_text(memory: Memory) -> str:
    """What `recall` matches. Counts and stock phrases are left out, so it seldom changes."""
    content = memory.content
    if is_made_of_runs(memory):
        failed = memory.memory_type is MemoryType.GOTCHA
        said = [*_words_of_run(memory), "failed" if failed else "passed"]
    elif memory.memory_type in (MemoryType.EPISODIC, MemoryType.PERFORMANCE):
        said = [text(content, name) for name in sorted(content)]
    else:
        said = [memory.text, StatementContent.of(memory).subject, memory.scope_path, *memory.tags]
    return "\n".join(filter(None, said))


def _words_of_run(memory: Memory) -> Iterator[str]:
    if memory.memory_type is not MemoryType.GOTCHA:
        procedure = ProcedureContent.of(memory)
        yield from (procedure.command.replace("\n", " "), procedure.purpose)
        return
    gotcha = GotchaContent.of(memory)
    yield " ".join([gotcha.command, *gotcha.causes]).replace("\n", " ")
    yield from (gotcha.purpose, gotcha.error_kind)
    # A failure is also found by the work that met it, and by the work that ended it.
    work = [*gotcha.files, memory.task_id or "", memory.branch or "", gotcha.branch or ""]
    for fix in gotcha.fixes:
        work += [fix.command, *fix.files, *fix.steps]
    yield from (it for it in dict.fromkeys(work) if it != gotcha.command)
