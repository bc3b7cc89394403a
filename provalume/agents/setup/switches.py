"""Finding what switches our hooks off or our plugin on, in any file that a client reads."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from provalume.agents.setup import files
from provalume.agents.setup.documents import SettingsDocument
from provalume.errors import ProvalumeError


class Switch(NamedTuple):
    """A setting that keeps our hooks from running, and the file that holds it."""

    setting: str
    path: Path


def switches_off(client: str, root: Path, lines: Sequence[str] = ()) -> list[Switch]:
    """The settings in force in the project at `root`. `lines` are our hooks' commands."""
    match client:
        case "claude-code":
            found = _claude_code(root)
        case "codex":
            found = _codex(root)
        case "gemini-cli":
            found = _gemini_cli(root, lines)
        case "copilot":
            found = _copilot(root)
        case "vscode":
            found = _in_force("chat.useHooks", False, [root / ".vscode/settings.json"])
        case _:
            return []
    return list(found)


def has_plugin(root: Path) -> bool:
    """Whether our plugin is switched on for Claude Code in the project at `root`."""
    layers = [root / ".claude/settings.local.json", root / ".claude/settings.json"]
    layers.append(_folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json")
    return any(_in_force("enabledPlugins.provalume@provalume", True, layers))


def _claude_code(root: Path) -> Iterator[Switch]:
    home = _folder("CLAUDE_CONFIG_DIR", ".claude")
    system = _system_folder("claude-code", "ClaudeCode", "PROGRAMFILES", "ClaudeCode")
    managed = [
        home / "remote-settings.json",
        *sorted(system.glob("managed-settings.d/*.json"), reverse=True),
        system / "managed-settings.json",
    ]
    project = [root / ".claude/settings.local.json", root / ".claude/settings.json"]
    yield from _in_force("disableAllHooks", True, [*managed, *project, home / "settings.json"])
    yield from _in_force("allowManagedHooksOnly", True, managed)
    for path in managed:
        locked = _value(path, "strictPluginOnlyCustomization")
        if locked is True or (isinstance(locked, list) and "hooks" in locked):
            yield Switch("strictPluginOnlyCustomization", path)


def _codex(root: Path) -> Iterator[Switch]:
    system = _system_folder("codex", "", "PROGRAMDATA", "OpenAI/Codex")
    required = system / "requirements.toml"
    layers = [required, system / "managed_config.toml", root / ".codex/config.toml"]
    layers += [_folder("CODEX_HOME", ".codex") / "config.toml", system / "config.toml"]
    # The second is the first's older name.
    named = any(_value(path, "features.hooks") is not None for path in layers)
    yield from _in_force("features.hooks" if named else "features.codex_hooks", False, layers)
    yield from _in_force("allow_managed_hooks_only", True, [required])


def _gemini_cli(root: Path, lines: Sequence[str]) -> Iterator[Switch]:
    system = _system_folder("gemini-cli", "GeminiCli", "PROGRAMDATA", "gemini-cli")
    layers = [
        Path(os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or system / "settings.json"),
        root / ".gemini/settings.json",
        _folder("GEMINI_CLI_HOME", "") / ".gemini/settings.json",
        system / "system-defaults.json",
    ]
    yield from _in_force("hooksConfig.enabled", False, layers)
    for path in layers:
        listed = _value(path, "hooksConfig.disabled")
        if isinstance(listed, list) and any(line in listed for line in lines):
            yield Switch("hooksConfig.disabled", path)


def _copilot(root: Path) -> Iterator[Switch]:
    home, project = _folder("COPILOT_HOME", ".copilot"), root / ".github/copilot"
    layers = [project / "settings.local.json", project / "settings.json"]
    layers += [home / "settings.json", home / "config.json"]
    yield from _in_force("disableAllHooks", True, layers)
    yield from _in_force("disableAllHooks", True, [root / ".github/hooks/provalume.json"])


def _in_force(setting: str, off: bool, layers: Sequence[Path]) -> Iterator[Switch]:
    """The first of `layers` to hold the setting decides."""
    for path in layers:
        if (value := _value(path, setting)) is not None:
            if value is off:
                yield Switch(setting if off else f"{setting} = false", path)
            return


def _value(path: Path, setting: str) -> object:
    """None if the file does not hold the dotted setting, or cannot be read."""
    try:
        data = SettingsDocument(path, files.read(path), comments=True).data
    except ProvalumeError:
        return None
    table, _, name = setting.partition(".")
    inner = data.get(table)
    return inner.get(name) if name and isinstance(inner, dict) else data.get(setting)


def _folder(variable: str, in_home: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / in_home)


def _system_folder(in_etc: str, on_macos: str, variable: str, on_windows: str) -> Path:
    """Where an administrator keeps a client's settings."""
    if sys.platform == "win32":
        return Path(os.environ.get(variable, "C:/"), on_windows)
    if sys.platform == "darwin" and on_macos:
        return Path("/Library/Application Support", on_macos)
    return Path("/etc", in_etc)
