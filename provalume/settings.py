"""The project's `provalume.toml`, and what the environment says about who is calling.

A repository is not trusted, so no setting here may name code to run or a place to send data.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from provalume.errors import ValidationError
from provalume.memory.policy import REVIEW_RULES, Policy

SETTINGS_NAME = "provalume.toml"
_KNOWN = {
    "redaction": {"patterns"},
    "review": set(REVIEW_RULES),
    "capture": {"exclude_commands", "exclude_paths"},
}

_AGENT_SHELLS = {
    "CLAUDECODE": "claude-code",
    "CLAUDE_CODE_SESSION_ID": "claude-code",
    "CODEX_THREAD_ID": "codex",
    "CODEX_SESSION_ID": "codex",
    "CODEX_TOOL_CALL_ID": "codex",
    "CODEX_CI": "codex",
    "GEMINI_CLI": "gemini-cli",
    "GEMINI_CLI_IN_SHELL": "gemini-cli",
    "CURSOR_AGENT": "cursor",
    "OPENCODE": "opencode",
    "AI_AGENT": "agent",
}


class Settings(NamedTuple):
    redaction_patterns: tuple[re.Pattern[str], ...] = ()
    exclude_commands: tuple[str, ...] = ()
    exclude_paths: tuple[str, ...] = ()
    # Kept for `doctor`, since they may be a later release's, or a typing error.
    unknown_keys: tuple[str, ...] = ()

    def excludes(self, path: str) -> bool:
        """As in .gitignore: a folder covers its files, and a bare name is matched at any depth."""
        if not self.exclude_paths:
            return False
        from fnmatch import fnmatchcase

        parts = path.split("/")
        places = ["/".join(parts[:end]) for end in range(1, len(parts) + 1)]
        for pattern in self.exclude_paths:
            glob = pattern.removeprefix("./").removeprefix("**/").removesuffix("/**").strip("/")
            anywhere = "/" not in glob and not pattern.startswith(("/", "./"))
            if any(fnmatchcase(it, glob) for it in (parts if anywhere else places)):
                return True
        return False


def agent_shell() -> str | None:
    """The agent client whose shell this process runs in, if any. A guard rail, not a proof."""
    return next((client for name, client in _AGENT_SHELLS.items() if os.environ.get(name)), None)


def agent_session() -> str | None:
    """The id of the conversation whose shell this is, where the client gives one."""
    return os.environ.get("CLAUDE_CODE_SESSION_ID") or os.environ.get("CODEX_SESSION_ID") or None


def load_settings(folders: Iterable[Path]) -> Settings:
    """Read each folder's settings. Patterns add up, so an old branch cannot switch one off."""
    patterns: list[re.Pattern[str]] = []
    commands: list[str] = []
    paths: list[str] = []
    unknown: list[str] = []
    for path in dict.fromkeys(folder / SETTINGS_NAME for folder in folders):
        tables = _read(path)
        patterns += _patterns(path, _listed(path, tables, "redaction", "patterns"))
        commands += _listed(path, tables, "capture", "exclude_commands")
        paths += _listed(path, tables, "capture", "exclude_paths")
        for name, table in tables.items():
            keys = (
                table.keys() - _KNOWN[name] if name in _KNOWN and isinstance(table, dict) else None
            )
            unknown += [name] if keys is None else [f"{name}.{key}" for key in sorted(keys)]
    return Settings(_once(patterns), _once(commands), _once(paths), _once(unknown))


def _once(items: list[Any]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(items))


def _read(path: Path) -> dict[str, Any]:
    try:
        raw = path.read_bytes() if path.is_file() else None
    except OSError as error:
        raise ValidationError(f"Cannot read {path} ({error.strerror}): check its owner.") from None
    return {} if raw is None else parse_toml(raw, str(path))


def parse_toml(raw: bytes, name: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(raw.decode("utf-16" if raw[:2] == b"\xff\xfe" else "utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise ValidationError(f"{name} is not valid TOML ({error}): correct it.") from None


def review_policy(raw: bytes, name: str) -> Policy:
    """The review rules in a settings file. Only the integration branch's copy may be given here."""
    table = parse_toml(raw, name).get("review", {})
    values = [table.get(it, False) if isinstance(table, dict) else None for it in REVIEW_RULES]
    if not all(isinstance(value, bool) for value in values):
        raise ValidationError(f"{name}: each setting under [review] must be true or false.")
    return Policy(bool(values[0]), bool(values[1]))


def _listed(path: Path, tables: dict[str, Any], section: str, name: str) -> list[str]:
    table = tables.get(section, {})
    listed = table.get(name, []) if isinstance(table, dict) else None
    if not isinstance(listed, list) or not all(isinstance(item, str) for item in listed):
        raise ValidationError(f"{path}: {section}.{name} must be a list of strings.")
    return listed


def _patterns(path: Path, listed: list[str]) -> list[re.Pattern[str]]:
    compiled = []
    for index, pattern in enumerate(listed, start=1):
        try:
            compiled.append(re.compile(pattern))
        except (re.error, OverflowError, RecursionError) as error:
            raise ValidationError(
                f"{path}: redaction pattern {index} is not a regular expression ({error})."
            ) from None
    return compiled
