"""Whether this installation has the MCP SDK, found out without the seconds it takes to load."""

import shlex
import sys
from importlib import metadata, util

from provalume.errors import ValidationError

REQUIREMENT = "mcp>=2,<3"


def problem() -> str:
    """Why the server cannot start here. Empty when it can."""
    try:
        version = metadata.version("mcp")
    except metadata.PackageNotFoundError:
        return "The MCP SDK is not installed"
    return "" if version.startswith("2.") else f"The MCP SDK here is {version}, not 2.x"


def remedy() -> str:
    python = f'"{sys.executable}"' if sys.platform == "win32" else shlex.quote(sys.executable)
    step = f'run `{python} -m pip install "{REQUIREMENT}"`'
    if util.find_spec("pip") is None:
        step += f' or, as this Python has no pip, `uv pip install -p {python} "{REQUIREMENT}"`'
    return step


def require() -> None:
    if cause := problem():
        raise ValidationError(f"{cause}: {remedy()}.")
