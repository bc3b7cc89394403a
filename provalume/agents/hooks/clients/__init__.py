"""One small translator for each client's hook payloads, and telling whose a payload is."""

from importlib import import_module

from provalume.agents.hooks.events import Client
from provalume.model.values import Json, text

CLIENT_NAMES = ("claude-code", "codex", "gemini-cli", "copilot", "opencode", "cursor", "vscode")


def client_named(name: str) -> Client:
    """The translator for one of `CLIENT_NAMES`. A hook loads only the one that it needs."""
    client: Client = import_module(f"{__name__}.{name.replace('-', '_')}").CLIENT
    return client


def sender_of(payload: Json, named: Client) -> Client:
    """The client that sent a payload to a hook that was written for the `named` one.

    Copilot, Cursor and VS Code run Claude Code's hooks, and Copilot and VS Code each other's.
    """
    if named.name != "claude-code" and not named.runs_others_hooks:
        return named
    keys = payload.keys()
    if keys & {"cursor_version", "conversation_id"}:
        return client_named("cursor")
    if keys & {"toolName", "tool_result"}:
        return client_named("copilot")
    if "hookEventName" in keys or text(payload, "tool_name") == "run_in_terminal":
        return client_named("vscode")
    # Claude Code dates no payload, and Copilot names no call and seldom a transcript.
    if "timestamp" not in keys or "permission_mode" in keys:
        return named
    if not keys & {"tool_use_id", "transcript_path"}:
        return client_named("copilot")
    return named if text(payload, "tool_name")[:1].isupper() else client_named("vscode")
