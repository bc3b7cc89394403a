"""Shell lines as evidence: which work a line holds, how two runs relate, and which part failed."""

from provalume.text.shell.model import Line, Role, Work
from provalume.text.shell.parse import read_line

__all__ = ["Line", "Role", "Work", "read_line"]
