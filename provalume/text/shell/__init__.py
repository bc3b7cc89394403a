"""Shell lines as evidence: which work a line holds, how two runs relate, and which part failed."""

from provalume.text.shell.blame import Outcome, blame
from provalume.text.shell.compare import Comparison, Relation, compare, may_include
from provalume.text.shell.model import Line, Role, Work
from provalume.text.shell.parse import read_line

__all__ = [
    "Comparison",
    "Line",
    "Outcome",
    "Relation",
    "Role",
    "Work",
    "blame",
    "compare",
    "may_include",
    "read_line",
]
