"""Recording what an agent did, alike whether a conversation or a transcript tells of it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from blake3 import blake3

from provalume._named_tuple import NamedTuple
from provalume._project import Project
from provalume.conversation.exclusions import Exclusions
from provalume.model.enums import Source
from provalume.model.events import Event
from provalume.model.values import Json
from provalume.text.patterns import lazy
from provalume.text.plain_text import clip

if TYPE_CHECKING:
    from provalume.capture.observe import Keep

# Reading more output than this would not fit in a hook's deadline.
LONGEST_OUTPUT = 300_000
MOST_EDITED = 50
_RANDOM = lazy(r"[0-9A-Za-z]{20}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class CommandResult(NamedTuple):
    """A shell line that has ended, or has been left running. `exit_code` is None if unknown."""

    command: str
    cwd: str
    exit_code: int | None
    output: str | bytes = ""


def speaker(client: str, source: Source, session: str, model: str) -> Json:
    names = {"agent_profile": client, "adapter": client, "model": model}
    return {"source": source, "run_id": session, **names}


def identity(call: str, *particulars: object) -> str | None:
    """What makes a call count once: from a hook wired twice, a transcript, or a fork's copy of it.

    Some models number their calls, and then only the `particulars` tell two apart.
    """
    said = repr(call if _RANDOM.search(call) else (call, *particulars))
    return blake3(said.encode(errors="replace")).hexdigest(12) if call else None


def result(
    project: Project,
    ran: CommandResult,
    fields: Json,
    started_ns: int | None = None,
    keep: "Keep | None" = None,
) -> list[Event]:
    from provalume.capture.observe import observe
    from provalume.capture.results import append_results

    output = clip(ran.output, LONGEST_OUTPUT) if isinstance(ran.output, str) else ran.output
    return observe(
        project,
        ran.command,
        ran.exit_code,
        output,
        cwd=ran.cwd,
        fields=fields,
        started_ns=started_ns,
        keep=keep or append_results,
    )


def edits(
    project: Project, edited: Sequence[str], cwd: str, fields: Json, keep: "Keep | None" = None
) -> list[Event]:
    from provalume.capture.observe import observe_edits
    from provalume.capture.results import append_results

    paths = [str(Path(cwd, it)) for it in edited[:MOST_EDITED] if it and "\0" not in it]
    inside = [it for it in paths if not Path(project.at(it).directory(it)).is_absolute()]
    if paths and not inside:
        return []
    # An excluded file goes unnamed, but a pass after it must not be called flaky.
    named = [path for path in inside if not Exclusions(project).path(path)]
    return observe_edits(project, named, fields, keep or append_results)
