"""Keeping this machine's paths out of the settings files that a team commits."""

from collections.abc import Sequence

from provalume._project import ProjectLocation
from provalume.agents.setup import launch, path_search
from provalume.agents.setup.settings_files import SettingsFile
from provalume.agents.setup.targets import server_line
from provalume.git.process import Git

# A repository may word an entry like ours around any program, so only these are left standing.
_RUNNERS = ("", "uvx", "uv run", "uv tool run", "pipx run", "poetry run")
_NAMES = (path_search.NAME, "provalume[mcp]")
_EDITORS = ("cursor", "vscode")
NOT_ON_PATH = "finds no provalume on PATH outside this project"
INSTALL = "install it with `uv tool install` or `pipx`."


def is_on_path(location: ProjectLocation) -> bool:
    return any(path_search.programs_on_path(location.root))


def takes_shared_hooks(location: ProjectLocation, file: SettingsFile) -> bool:
    """Whether it was asked for, the file has them, or local ones would enter a commit."""
    if file.target.shared or file.has_shared_hooks():
        return True
    return not launch.on_windows() and is_on_path(location) and _is_tracked(location, file)


def is_portable(server: Sequence[str]) -> bool:
    """Whether our server's command line starts it in a usual way that needs no path."""
    *runner, name = server[: server.index(launch.SERVE)] if server else [""]
    if runner[:2] == ["uvx", "--from"] and runner[2:] and runner[2] in _NAMES:
        del runner[1:3]
    return name in _NAMES and runner in [it.split() for it in _RUNNERS]


def server_to_write(location: ProjectLocation, file: SettingsFile) -> list[str]:
    """Our server's command line for this file. Empty if the team's own entry is to stay."""
    local = server_line(file.target, location.root)
    shared = file.target.shared or file.has_shared_hooks()
    if not shared and not _is_tracked(location, file):
        return local
    if is_portable(file.server_words()):
        return []
    if not shared and not is_on_path(location):
        return local
    words = [path_search.NAME, launch.SERVE, "--agent", file.target.name]
    return [*words, "--root", "${workspaceFolder}"] if file.target.name in _EDITORS else words


def server_to_verify(location: ProjectLocation, server: Sequence[str]) -> list[str]:
    """Empty for a runner's line, which may download code or run the repository's."""
    if not is_portable(server):
        return list(server)
    found = next(path_search.programs_on_path(location.root), None)
    return [str(found), *server[1:]] if found and server[0] == path_search.NAME else []


def _is_tracked(location: ProjectLocation, file: SettingsFile) -> bool:
    if location.checkout is None or file.raw is None or not file.real.is_relative_to(location.root):
        return False
    name = file.real.relative_to(location.root).as_posix()
    return bool(Git(location.root).text("ls-files", "--", name))
