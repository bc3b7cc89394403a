"""Where each client keeps its settings, and what it asks of the user before it obeys them."""

import os
import re
import shutil
from pathlib import Path
from typing import Literal, NamedTuple

from provalume.agents.setup import launch
from provalume.errors import ValidationError
from provalume.model.index_keys import key

SERVER_NAME = "provalume"
DESKTOP = "claude-desktop"
OTHER = "other"
_ALIASES = {
    "claude": "claude-code",
    "gemini": "gemini-cli",
    "copilot-cli": "copilot",
    "vs-code": "vscode",
    "generic": OTHER,
}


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
    # How an event lists its hooks: in groups that share a matcher, one by one in a file with a
    # version, or one by one at the top of our plug-in.
    hooks_layout: Literal["grouped", "flat", "plugin"] = "grouped"
    # The `type` of a server's entry, where one is needed. With "local", its `command` is a list.
    server_type: Literal["", "stdio", "local"] = ""
    # Signs that the client is installed: its programs on the PATH, and its folder in the home.
    programs: tuple[str, ...] = ()
    home_folder: str = ""
    # Where a team's hooks go, if not in the same file as one user's.
    shared_hooks_file: str = ""
    # Whether it stands for `setup --shared`.
    shared: bool = False


TARGETS = {
    target.name: target
    for target in (
        Target(
            "claude-code",
            "Start Claude Code here and accept its folder-trust dialog. It asks about the MCP"
            " server separately, and the answer defaults to no.",
            ".claude/settings.local.json",
            ".mcp.json",
            programs=("claude",),
            home_folder=".claude",
            shared_hooks_file=".claude/settings.json",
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
            programs=("codex",),
            home_folder=".codex",
        ),
        Target(
            "gemini-cli",
            "Start Gemini CLI in the project's top folder and trust it. From a subfolder, or with"
            " --skip-trust, it loads no hooks.",
            ".gemini/settings.json",
            ".gemini/settings.json",
            timeout=10_000,
            comments=True,
            programs=("gemini",),
            home_folder=".gemini",
        ),
        Target(
            "copilot",
            "Start Copilot CLI here and trust the folder.",
            ".github/hooks/provalume.json",
            ".github/mcp.json",
            variables_key="env",
            hooks_layout="flat",
            programs=("copilot",),
            home_folder=".copilot",
        ),
        Target(
            "opencode",
            "Start OpenCode here. The plug-in is for OpenCode 1.",
            ".opencode/plugins/provalume.js",
            "opencode.json",
            servers_key="mcp",
            comments=True,
            hooks_layout="plugin",
            server_type="local",
            programs=("opencode",),
            home_folder=".config/opencode",
        ),
        Target(
            "cursor",
            "Open this folder in Cursor, trust it, and enable the server in its MCP settings.",
            ".cursor/hooks.json",
            ".cursor/mcp.json",
            comments=True,
            starts_here=False,
            hooks_layout="flat",
            programs=("cursor", "cursor-agent"),
            home_folder=".cursor",
        ),
        Target(
            "vscode",
            "Open this folder in VS Code, trust it, and start the server from .vscode/mcp.json.",
            ".github/hooks/provalume-vscode.json",
            ".vscode/mcp.json",
            servers_key="servers",
            comments=True,
            starts_here=False,
            hooks_layout="flat",
            server_type="stdio",
            programs=("code", "code-insiders"),
            home_folder=".vscode",
        ),
        Target(
            "crush",
            "Start Crush here.",
            servers_file="crush.json",
            servers_key="mcp",
            starts_here=False,
            server_type="stdio",
            programs=("crush",),
            home_folder=".config/crush",
        ),
        Target(DESKTOP, "Quit Claude Desktop and start it again.", starts_here=False),
        Target(OTHER, "Add this entry to your client's MCP settings.", starts_here=False),
    )
}


def target_named(name: str) -> Target:
    if target := TARGETS.get(_ALIASES.get(name.lower(), name.lower())):
        return target
    raise ValidationError(f"There is no client {name[:60]!r}: use one of {', '.join(TARGETS)}.")


def shared_target(target: Target) -> Target:
    """The client as a team wires it: hooks only, as a missing server would show as an error."""
    if not target.hooks_file:
        raise ValidationError(f"{target.name} gets no hooks: leave out --shared.")
    return target._replace(
        shared=True,
        hooks_file=target.shared_hooks_file or target.hooks_file,
        servers_file=target.servers_file if target.servers_file == target.hooks_file else "",
    )


def installed_targets() -> list[Target]:
    """The clients on this machine that keep settings in a project."""
    return [
        target
        for target in TARGETS.values()
        if any(map(shutil.which, target.programs))
        or (target.home_folder and (Path.home() / target.home_folder).is_dir())
    ]


def hook_events(target: Target) -> dict[str, str | None]:
    """Each event that the client's translator handles, with its matcher."""
    from provalume.agents.hooks.clients import client_named

    return dict(client_named(target.name).events) if target.hooks_file else {}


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
