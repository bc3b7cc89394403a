"""What an installer reads and makes: manifests, lock files and the folder of an environment."""

from provalume._named_tuple import NamedTuple
from provalume.text.shell.model import Work
from provalume.text.shell.purposes import Purpose, is_task, purpose_of


class _Installer(NamedTuple):
    manifests: str
    makes: str = ""
    # Given a package's name, it writes that to the manifest.
    saves: bool = True


_PYTHON = "pyproject.toml setup.py setup.cfg"
_NODE = "package.json package-lock.json yarn.lock pnpm-lock.yaml pnpm-workspace.yaml bun.lock"
_INSTALLERS = {
    **dict.fromkeys(("pip", "uv pip"), _Installer(_PYTHON, saves=False)),
    **dict.fromkeys(
        ("npm", "yarn", "pnpm", "bun"), _Installer(f"{_NODE} bun.lockb", "node_modules")
    ),
    "uv": _Installer("pyproject.toml uv.lock .python-version", ".venv"),
    "poetry": _Installer("pyproject.toml poetry.lock"),
    "pdm": _Installer("pyproject.toml pdm.lock"),
    "pipenv": _Installer("Pipfile Pipfile.lock"),
    "pixi": _Installer("pixi.toml pixi.lock", ".pixi"),
    "go": _Installer("go.mod go.sum"),
    "cargo": _Installer("Cargo.toml Cargo.lock"),
    "bundle": _Installer("Gemfile Gemfile.lock"),
    "composer": _Installer("composer.json composer.lock", "vendor"),
    "mise": _Installer("mise.toml .mise.toml .tool-versions", saves=False),
    "dotnet": _Installer("Directory.Packages.props global.json"),
}
_WHOLE = ("install", "ci", "sync", "download", "fetch", "restore")
_REWRITES = (
    "add",
    "get",
    "require",
    "remove",
    "update",
    "upgrade",
    "tidy",
    "lock",
    "dedupe",
    "init",
)
_FILE_FLAGS = ("-r ", "-c ", "-f ")


def _installer(work: Work) -> _Installer | None:
    if purpose_of(work) is not Purpose.INSTALL or is_task(work):
        return None
    return _INSTALLERS.get(work.action.rpartition(" ")[0]) or _INSTALLERS.get(work.tool)


def _named_files(work: Work) -> list[str]:
    flags = (*work.scope, *work.flags)
    return [it[3:].strip("'") for it in flags if it.startswith(_FILE_FLAGS)]


def _local_folders(work: Work) -> list[str]:
    """The folders that pip is told to install, without their extras."""
    paths = [it.partition("[")[0] for it in work.targets]
    return [it for it in paths if it == "." or ("/" in it and ":" not in it)]


def installs_project(work: Work) -> bool:
    """Whether a command installs what the project declares, and not only packages by name."""
    if (installer := _installer(work)) is None:
        return purpose_of(work) is Purpose.INSTALL and (is_task(work) or work.action == "./script")
    if installer.manifests == _PYTHON:
        return bool(_named_files(work) or _local_folders(work)) or work.action.endswith(" sync")
    return work.action.endswith(_WHOLE) and not work.targets


def adds_dependency(work: Work) -> bool:
    """Whether a command rewrites the manifest, so that no later checkout needs it."""
    installer = _installer(work)
    if installer is None or not installer.saves or "-g" in work.flags or " tool " in work.action:
        return False
    by_name = installer.makes == "node_modules" and bool(work.targets)
    return by_name or work.action.endswith(_REWRITES)


def manifests_read(work: Work) -> list[str]:
    """Paths from the command's own directory. Not all of them need exist."""
    if (installer := _installer(work)) is None or not installs_project(work):
        return []
    if installer.manifests != _PYTHON:
        return installer.manifests.split()
    inside = [f"{folder}/{name}" for folder in _local_folders(work) for name in _PYTHON.split()]
    return [*_named_files(work), *inside, *(work.targets if work.action.endswith(" sync") else ())]


def environment_made(work: Work) -> str:
    """The folder that a command makes or fills, from its own directory. Empty if none is known."""
    if work.tool in ("venv", "virtualenv") or work.action == "uv venv":
        return next(iter(work.targets), ".venv")
    installer = _installer(work)
    return installer.makes if installer and installs_project(work) else ""
