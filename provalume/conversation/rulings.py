"""What a model is told of the rules at one command."""

from provalume.conversation.traces import Traces
from provalume.preflight.command_rules import UNCHECKED, Ruling


def told_of(ruling: Ruling, traces: Traces, adapter: str, run_id: str) -> str:
    """A broken rule is told every time. That the rules cannot be read is logged, and told once."""
    if not ruling.problem:
        return ruling.text
    note = f"{run_id} unchecked"
    told = traces.take(note)
    traces.keep(note, "yes")
    if told:
        return ""
    traces.failed(adapter, f"The rules could not be read. {ruling.problem}")
    return UNCHECKED
