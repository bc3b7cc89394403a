"""Working out every change to a client's files before any is made."""

import difflib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from provalume._project import ProjectLocation
from provalume.agents.hooks.events import Wiring
from provalume.agents.mcp import sdk
from provalume.agents.setup import backups, entries, git_excludes, launch, portable, variables
from provalume.agents.setup.settings_files import SettingsFile, needs_main_wired
from provalume.agents.setup.switches import switches_off


class FileChange(NamedTuple):
    file: SettingsFile
    # None when the file is to be absent.
    after: bytes | None

    @property
    def action(self) -> str:
        if self.after == self.file.raw:
            return "unchanged"
        return "create" if self.file.raw is None else "delete" if self.after is None else "update"

    def diff(self) -> str:
        """Changed lines only, since those around them may hold another server's key."""
        old, new = (
            (it or b"").decode("utf-8-sig").splitlines() for it in (self.file.raw, self.after)
        )
        lines = list(difflib.unified_diff(old, new, n=0, lineterm=""))[2:]
        return "\n".join(line for line in lines if not line.startswith("@@"))


def is_held(found: Sequence[SettingsFile]) -> bool:
    return any(it.hook.hold for file in found for it in file.hooks())


def plan_setup(location: ProjectLocation, file: SettingsFile, *, hold: bool) -> FileChange:
    target, document = file.target, file.document()
    if file.holds_hooks:
        wiring: Wiring = "shared" if portable.takes_shared_hooks(location, file) else "local"
        entries.put_hooks(document, target, entries.hook_handler(target, hold=hold, wiring=wiring))
    if _takes_server(file) and (words := portable.server_to_write(location, file)):
        entries.put_server(document, target, file.server, words)
    if _takes_server(file) and not target.shared:
        variables.forward(document, target, file.server)
    return FileChange(file, document.raw)


def _takes_server(file: SettingsFile) -> bool:
    if file.target.shared:
        # It adds none, but one that is there must lose its path.
        return bool(file.server_words())
    if not file.server or sdk.problem():
        return False
    return not entries.is_taken(file.document(), file.target, file.server)


def plan_removal(location: ProjectLocation, file: SettingsFile) -> FileChange:
    document, record = file.unwired(), backups.find_backup(location, file.real)
    if document.raw == file.raw:
        return FileChange(file, file.raw)
    if record and record.written == backups.fingerprint(file.raw):
        return FileChange(file, record.unwired)
    was_there = file.path.is_symlink() or (record is not None and record.unwired is not None)
    return FileChange(file, None if document.is_blank and not was_there else document.raw)


def private_files(location: ProjectLocation, changes: Sequence[FileChange]) -> list[Path]:
    """Those that git should stop seeing. A file that the user made is theirs to commit."""
    new = [it.file for it in changes if it.action == "create" or ".local." in it.file.path.name]
    private = [file.real for file in new if not file.target.shared]
    return [path for path in private if git_excludes.can_hide(location, path)]


def cautions(
    location: ProjectLocation,
    changes: Sequence[FileChange],
    hidden: Sequence[Path],
    *,
    written: bool,
) -> Iterator[str]:
    """What the user would otherwise find out the hard way."""
    shared = any(it.file.target.shared for it in changes)
    if not shared and (cause := sdk.problem()):
        yield f"{cause}, so only hooks are wired: {sdk.remedy()}, then run setup again."
    for change in changes:
        yield from _file_cautions(location, change, written=written)
    if names := " and ".join(display_path(location, it) for it in hidden):
        yield f"This machine's paths stay out of commits: .git/info/exclude gets {names}."
    ours = [it.file.real for it in changes if _holds_local_paths(it.file._replace(raw=it.after))]
    exposed = [it for it in ours if it not in hidden and git_excludes.is_visible(location, it)]
    if names := " and ".join(display_path(location, it) for it in exposed):
        yield (
            f"Git would commit this machine's paths in {names}: leave our entries"
            " out of your commits. An untracked file can be listed in .git/info/exclude."
        )
    if not shared and "/archive-v" in launch.program()[0]:
        yield "This copy runs from uv's cache, which gets cleared: install it, and run setup again."


def _file_cautions(
    location: ProjectLocation, change: FileChange, *, written: bool
) -> Iterator[str]:
    file, after = change
    shared = file.target.shared
    document, wired = file.document(), file._replace(raw=after)
    path = display_path(location, file.path)
    if file.server and entries.is_taken(document, file.target, file.server):
        yield (
            f"{path} has another server named {file.server}, which was"
            " left alone: rename it and run setup again to add ours."
        )
    if lines := [it.hook.line for it in wired.hooks()]:
        for setting, where in switches_off(file.target.name, location.root, lines):
            shown = display_path(location, where)
            yield f"{shown} sets {setting}: no hook of ours runs until it is gone."
    needs_path = wired.has_shared_hooks() or wired.server_words()[:1] == ["provalume"]
    if needs_path and not portable.is_on_path(location):
        yield f"{path} {portable.NOT_ON_PATH}: {portable.INSTALL}"
    if shared and wired.server_words():
        yield f"{path} also has our MCP server, which shows as failed where it is not installed."
    if (
        shared
        and written
        and location.checkout
        and not git_excludes.is_visible(location, file.real)
    ):
        yield f"Git ignores {path}: commit it with `git add --force`."
    if file.holds_hooks and needs_main_wired(location, file.target):
        main = location.main_root
        yield f"{file.target.name} reads its hooks in {main}: run setup there too."


def display_path(location: ProjectLocation, path: Path) -> str:
    return (
        path.relative_to(location.root).as_posix()
        if path.is_relative_to(location.root)
        else str(path)
    )


def _holds_local_paths(file: SettingsFile) -> bool:
    server = file.server_words()
    local_server = bool(server) and not portable.is_portable(server)
    return local_server or any(not it.hook.shared for it in file.hooks())
