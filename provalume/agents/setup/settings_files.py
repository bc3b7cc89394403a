"""The settings files of one client in one project, as they are now."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from provalume._project import ProjectLocation
from provalume.agents.setup import entries, files, targets
from provalume.agents.setup.claude_desktop import desktop_file
from provalume.agents.setup.documents import SettingsDocument
from provalume.agents.setup.opencode_plugin import PluginDocument
from provalume.agents.setup.targets import Target
from provalume.errors import ValidationError


class SettingsFile(NamedTuple):
    target: Target
    # As the client names it, and with links followed.
    path: Path
    real: Path
    raw: bytes | None
    holds_hooks: bool
    # The name under which our server belongs in it. Empty if it holds no servers.
    server: str

    def document(self) -> SettingsDocument:
        if self.holds_hooks and self.target.hooks_layout == "plugin":
            return PluginDocument(self.path, self.raw)
        return SettingsDocument(self.path, self.raw, comments=self.target.comments)

    def hooks(self) -> list[entries.FoundHook]:
        return list(entries.our_hooks(self.document())) if self.holds_hooks else []

    def has_shared_hooks(self) -> bool:
        return any(it.hook.shared for it in self.hooks())

    def server_words(self) -> list[str]:
        return entries.our_server(self.document(), self.target, self.server) if self.server else []

    def unwired(self) -> SettingsDocument:
        document = self.document()
        if self.holds_hooks:
            entries.remove_hooks(document)
        if self.server:
            entries.remove_server(document, self.target, self.server)
        return document


def settings_files(
    location: ProjectLocation, target: Target, config: Path | None = None
) -> list[SettingsFile]:
    """`config` names the file of MCP servers, in place of the client's usual one."""
    hooks = location.root / target.hooks_file if target.hooks_file else None
    servers = location.root / target.servers_file if target.servers_file else None
    outside = config or (desktop_file() if target.name == targets.DESKTOP else None)
    servers = outside or servers
    found = []
    for path in filter(None, dict.fromkeys([hooks, servers])):
        real = files.real_path(path, None if path == outside else location.root)
        name = targets.server_name(target, location.root) if path == servers else ""
        found.append(SettingsFile(target, path, real, files.read(real), path == hooks, name))
    if len({it.real for it in found}) < len(found):
        raise ValidationError(f"{hooks} and {servers} are one file: replace the link.")
    return found


def needs_main_wired(location: ProjectLocation, target: Target) -> bool:
    """Whether hooks that are wired here would never run, for want of the main worktree's."""
    if not target.hooks_from_main or location.root == location.main_root:
        return False
    with suppress(ValidationError):
        found = settings_files(replace(location, root=location.main_root), target)
        return not any(file.hooks() for file in found)
    return True
