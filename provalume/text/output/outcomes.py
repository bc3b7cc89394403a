"""Give each step of a line the result that its exit status or its own output shows."""

from provalume.text.patterns import lazy
from provalume.text.shell.blame import INTERRUPTED, Outcome, blame
from provalume.text.shell.model import DOERS, Line

_MAY_BE_EMPTY = lazy(r"(?i)\bno |\b0 |skip|pending|todo|deselected|warning")


def outcomes_of(line: Line, exit_code: int | None, output: str | None) -> tuple[Outcome, ...]:
    """Give an outcome, in the line's order, for each part whose result can be shown.

    `exit_code` is None when it is not known, and `output` when it was not kept.
    """
    text = output or ""
    open_parts = [i for i, it in enumerate(line.parts) if it.role in DOERS]
    plain = exit_code == 0 and all(line.steps[i].proved for i in open_parts)
    if _failed_alone(line, exit_code) or (plain and not _MAY_BE_EMPTY.search(text)):
        return blame(line, exit_code, text, failure_shown=False)
    # The status settles most lines, and what reads an output takes long to load.
    from provalume.text.output.causes.failure_signs import shows_failure
    from provalume.text.output.printed import Printed
    from provalume.text.output.reading import Reading

    blamed = blame(line, exit_code, text, failure_shown=not plain and shows_failure(text))
    if line.literal or output is None:
        return blamed
    return Reading(line, exit_code, Printed(text), blamed).outcomes(plain=plain)


def _failed_alone(line: Line, exit_code: int | None) -> bool:
    """Whether the line is one step, whose own status says that it failed."""
    if len(line.parts) != 1 or line.opaque or line.parts[0].role not in DOERS:
        return False
    failed = exit_code is not None and exit_code > 0 and exit_code not in INTERRUPTED
    return failed and line.steps[0].decides and not line.steps[0].into
