"""Where each client keeps its settings, and what it asks of the user before it obeys them."""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Literal, NamedTuple

from provalume.agents.setup import launch
from provalume.errors import ValidationError
from provalume.model.index_keys import key

SERVER_NAME = "provalume"
DESKTOP = "claude-desktop"
OTHER = "other"
_DESKTOP_FILE = Path("Claude", "claude_desktop_config.json")
_ALIASES = {"claude": "claude-code", "gemini": "gemini-cli", "generic": OTHER}


class Target(NamedTuple):
    name: str
    trust_step: str
    # From the project's root. Empty where the client has no such file in a project.
    hooks_file: str = ""
    servers_file: str = ""
    servers_key: str = "mcpServers"
    # Hooks stop themselves well before this. It is in the client's own unit.
    timeout: int = 10
    comments: bool = False
    # Whether the client is known to start a server in the project's folder.
    starts_here: bool = True
    # Whether, in a linked worktree, the client reads the main worktree's hooks and not these.
    hooks_from_main: bool = False
    # Where a server's entry names variables, if the client passes on only a few by itself: in a
    # list, `env_vars`, or as `"NAME": "${NAME:-}"` in an object, `env`, as Copilot does.
    variables_key: Literal["", "env_vars", "env"] = ""


TARGETS = {
    target.name: target
    for target in (
        Target(
            "claude-code",
            "Start Claude Code here and accept its folder-trust dialog. It asks about the MCP"
            " server separately, and the answer defaults to no.",
            ".claude/settings.local.json",
            ".mcp.json",
        ),
        Target(
            "codex",
            "Start Codex here, trust the project, then approve each hook under /hooks. Codex"
            " silently skips a hook that is not approved, or has changed since.",
            ".codex/hooks.json",
            ".codex/config.toml",
            servers_key="mcp_servers",
            hooks_from_main=True,
            variables_key="env_vars",
        ),
        Target(
            "gemini-cli",
            "Start Gemini CLI in the project's top folder and trust it. From a subfolder, or with"
            " --skip-trust, it loads no hooks.",
            ".gemini/settings.json",
            ".gemini/settings.json",
            timeout=10_000,
            comments=True,
        ),
        Target(
            "cursor",
            "Open this folder in Cursor and enable the server in its MCP settings.",
            servers_file=".cursor/mcp.json",
            comments=True,
            starts_here=False,
        ),
        Target(DESKTOP, "Quit Claude Desktop and start it again.", starts_here=False),
        Target(OTHER, "Add this entry to your client's MCP settings.", starts_here=False),
    )
}


def target_named(name: str) -> Target:
    if target := TARGETS.get(_ALIASES.get(name.lower(), name.lower())):
        return target
    raise ValidationError(f"There is no client {name[:60]!r}: use one of {', '.join(TARGETS)}.")


def hook_events(target: Target) -> dict[str, str | None]:
    """Each event that the client's translator handles, with its matcher."""
    from provalume.agents.hooks.clients import CLIENTS

    return dict(CLIENTS[target.name].events) if target.hooks_file else {}


def server_name(target: Target, root: Path) -> str:
    if target.name != DESKTOP:
        return SERVER_NAME
    # One file serves every project, and two projects' folders may have the same name.
    slug = re.sub(r"[^a-z0-9]+", "-", root.name.lower())[:20].strip("-")
    return "-".join(filter(None, [SERVER_NAME, slug, key(str(root)).hex()[:6]]))


def server_line(target: Target, root: Path) -> list[str]:
    words = [*launch.program(), launch.SERVE]
    if target.name != OTHER:
        words += ["--agent", target.name]
    if not target.starts_here:
        words += ["--root", str(root)]
    if target.name == DESKTOP and (distribution := os.environ.get("WSL_DISTRO_NAME")):
        # With --exec no shell splits the words again.
        return ["wsl.exe", "--distribution", distribution, "--exec", *words]
    return words


def desktop_file() -> Path:
    if os.environ.get("WSL_DISTRO_NAME"):
        return _windows_app_data() / _DESKTOP_FILE
    usual = {"darwin": "Library/Application Support", "win32": "AppData/Roaming"}
    named = os.environ.get("APPDATA" if sys.platform == "win32" else "XDG_CONFIG_HOME")
    if not named or sys.platform == "darwin":
        return Path.home() / usual.get(sys.platform, ".config") / _DESKTOP_FILE
    return Path(named) / _DESKTOP_FILE


def _windows_app_data() -> Path:
    def ask(*words: str) -> bytes:
        return subprocess.run(
            words, stdin=subprocess.DEVNULL, capture_output=True, timeout=15, check=True
        ).stdout

    try:
        # /u gives UTF-16, whatever the console's code page would do to the user's name.
        listed = ask("cmd.exe", "/u", "/d", "/c", "set", "APPDATA").decode("utf-16-le")
        windows = dict(line.split("=", 1) for line in listed.splitlines())["APPDATA"]
        folder = Path(os.fsdecode(ask("wslpath", "-u", windows)).rstrip("\n"))
        if folder.is_absolute() and folder.is_dir():
            return folder
    except (OSError, ValueError, KeyError, subprocess.SubprocessError):
        pass
    raise ValidationError(
        f"Windows did not say where its APPDATA is: name {_DESKTOP_FILE.name} with --config."
    )
