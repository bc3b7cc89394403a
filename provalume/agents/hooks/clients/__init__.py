"""One small translator for each client's hook payloads, and telling whose a payload is."""

from provalume.agents.hooks.clients import (
    claude_code,
    codex,
    copilot,
    cursor,
    gemini_cli,
    opencode,
    vscode,
)
from provalume.agents.hooks.events import Client
from provalume.model.values import Json, text

CLIENTS = {
    it.CLIENT.name: it.CLIENT
    for it in (claude_code, codex, gemini_cli, copilot, opencode, cursor, vscode)
}


def sender_of(payload: Json, named: Client) -> Client:
    """The client that sent a payload to a hook that was written for the `named` one.

    Copilot, Cursor and VS Code run Claude Code's hooks, and Copilot and VS Code each other's.
    """
    if named is not claude_code.CLIENT and not named.runs_others_hooks:
        return named
    keys = payload.keys()
    if keys & {"cursor_version", "conversation_id"}:
        return cursor.CLIENT
    if keys & {"toolName", "tool_result"}:
        return copilot.CLIENT
    if "hookEventName" in keys or text(payload, "tool_name") == "run_in_terminal":
        return vscode.CLIENT
    # Claude Code dates no payload, and Copilot names no call and seldom a transcript.
    if "timestamp" not in keys or "permission_mode" in keys:
        return named
    if not keys & {"tool_use_id", "transcript_path"}:
        return copilot.CLIENT
    return named if text(payload, "tool_name")[:1].isupper() else vscode.CLIENT
