"""Finding the programs that we start, and never in the folder that we happen to be in."""

import os
import sys
from collections.abc import Mapping


def environment(inherited: Mapping[str, str]) -> dict[str, str]:
    """The environment in which we start programs.

    Less the relative folders on PATH, such as `.`, in which a repository could put a `git`.
    """
    folders = inherited.get("PATH", os.defpath).split(os.pathsep)
    # An empty PATH would mean the current folder again.
    kept = os.pathsep.join(filter(os.path.isabs, folders)) or os.devnull
    return {**inherited, "PATH": kept}


def program(name: str) -> str:
    """What to start with that environment. Windows tries the current folder before any PATH."""
    if sys.platform != "win32":
        return name
    folders = environment(os.environ)["PATH"].split(os.pathsep)
    files = (f"{folder}{os.sep}{name}.exe" for folder in folders)
    if found := next(filter(os.path.isfile, files), None):
        return found
    raise FileNotFoundError(name)
