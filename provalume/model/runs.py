"""Reading the events that say a command ran."""

from collections.abc import Iterable, Sequence

from provalume.model.events import Event
from provalume.text.memo import memo
from provalume.text.shell import Line, Role, Work, read_line

LONGEST_COMMAND = 2_000
# As many as the shell reader gives for one line. Another store could list thousands.
_MOST_PARTS = 400


def main_parts(line: Line) -> tuple[Work, ...]:
    """The parts that a line is run for: not its `cd`, nor the filters around real work."""
    for minor in ((Role.SETUP, Role.PROBE, Role.EDIT), (Role.SETUP, Role.PROBE), (Role.SETUP,)):
        if parts := tuple(part for part in line.parts if part.role not in minor):
            return parts
    return line.parts


def gives_up(line: Line) -> bool:
    """Whether a line calls `exit` and runs nothing else that could be blamed for its status."""
    idle = all(part.role in (Role.PROBE, Role.SETUP) for part in line.parts)
    return idle and len(line.parts) > 1 and any(part.action == "exit" for part in line.parts)


def only_relays(part: Work, line: Line) -> bool:
    """The `exit` of `make || exit 1` passes on a failure, and has no history of its own."""
    return part.action == "exit" and len(line.parts) > 1 and not gives_up(line)


def work_texts(command: str, work: Sequence[str]) -> Sequence[str]:
    """The shell text that a result is about, which may be one part of the line that was typed."""
    return work if 0 < len(work) <= _MOST_PARTS else (command,)


def parts_of(command: str, work: Sequence[str]) -> tuple[Work, ...]:
    """The steps that a result is about, from its stored `command` and `work`."""
    if not (command or work):
        return ()  # An edit that no command made.
    shells = work_texts(command, work)
    return _main_parts_of(shells[0]) if len(shells) == 1 else sum(map(_main_parts_of, shells), ())


@memo
def _main_parts_of(shell: str) -> tuple[Work, ...]:
    return main_parts(read_line(shell))


def work_key(parts: Iterable[Work]) -> str:
    return "\n".join([part.key for part in parts])


def is_screened(event: Event) -> bool:
    return "screened" in event.context
