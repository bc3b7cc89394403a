"""The sets of tools that a server can offer: our own, or another program's in translation."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

from provalume._project import Project
from provalume.agents.mcp import answers, tools, v01
from provalume.agents.mcp.answers import Answer
from provalume.agents.mcp.fava import answers as fava_answers
from provalume.agents.mcp.fava import tools as fava_tools
from provalume.agents.mcp.fava.view import FavaView
from provalume.agents.mcp.tools import Tool
from provalume.agents.mcp.view import View


class _ViewClass(Protocol):
    def __call__(self, project: Project, agent: str, *, read_only: bool) -> object: ...


class Toolset(NamedTuple):
    instructions: str
    tools: Mapping[str, Tool]
    # Has a method for each tool, of the same name.
    view: _ViewClass
    # The answer for a message and the rule that refused, if one did.
    failure: Callable[[str, str], Answer] = answers.failure


TOOLSETS = {
    "default": Toolset(tools.INSTRUCTIONS, tools.TOOLS, View),
    "fava": Toolset(fava_tools.INSTRUCTIONS, fava_tools.TOOLS, FavaView, fava_answers.failure),
    "0.1": Toolset(v01.INSTRUCTIONS, v01.TOOLS, v01.V01View),
}
