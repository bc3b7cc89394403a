"""The project's `provalume.toml`, and what the environment says about who is calling.

A repository is not trusted, so no setting here may name code to run or a place to send data.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any, cast

from provalume._named_tuple import NamedTuple
from provalume.errors import ValidationError
from provalume.text.file_input import as_utf8, read_at_most

SETTINGS_NAME = "provalume.toml"
LARGEST_SETTINGS = 64 << 10
MOST_PATTERNS = 200
BRIEFING_BUDGET = 2_400
# Less cannot hold the banner and one item. Claude Code cuts a hook's text off after the most.
LEAST_BUDGET, MOST_BUDGET = 400, 9_000
REVIEW_RULES = ("reviewed_by_trailers", "landing_is_review")
_MOST_DOTS = 500
_KNOWN = {
    "redaction": {"patterns"},
    "review": set(REVIEW_RULES),
    "capture": {"exclude_commands", "exclude_paths"},
    "briefing": {"budget"},
}

# Claude Code's editor extensions also set this in the terminals where people type.
EDITORS_MARKER = "CLAUDECODE"
# The first that is set names the client, so the least telling come last.
_AGENT_SHELLS = {
    "CLAUDE_CODE_SESSION_ID": "claude-code",
    "CODEX_THREAD_ID": "codex",
    "CODEX_SESSION_ID": "codex",
    "CODEX_TOOL_CALL_ID": "codex",
    "CODEX_CI": "codex",
    "GEMINI_CLI": "gemini-cli",
    "GEMINI_CLI_IN_SHELL": "gemini-cli",
    "CURSOR_AGENT": "cursor",
    "OPENCODE": "opencode",
    "COPILOT_CLI": "copilot",
    "COPILOT_AGENT_SESSION_ID": "copilot",
    "COPILOT_AGENT": "vscode",
    "CRUSH": "crush",
    EDITORS_MARKER: "claude-code",
    "AI_AGENT": "agent",
}


class Settings(NamedTuple):
    redaction_patterns: tuple[re.Pattern[str], ...] = ()
    exclude_commands: tuple[str, ...] = ()
    exclude_paths: tuple[str, ...] = ()
    # Kept for `doctor`, since they may be a later release's, or a typing error.
    unknown_keys: tuple[str, ...] = ()
    briefing_budget: int = BRIEFING_BUDGET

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


def agent_markers() -> list[str]:
    """The variables that mark this process's shell as an agent's."""
    return [name for name in _AGENT_SHELLS if os.environ.get(name)]


def agent_shell() -> str | None:
    """The agent client whose shell this process runs in, if any. A guard rail, not a proof."""
    return next((_AGENT_SHELLS[name] for name in agent_markers()), None)


def agent_session() -> str | None:
    """The id of the conversation whose shell this is, where the client gives one."""
    names = ("CLAUDE_CODE_SESSION_ID", "CODEX_SESSION_ID", "COPILOT_AGENT_SESSION_ID")
    return next(filter(None, map(os.environ.get, names)), None)


def load_settings(folders: Iterable[Path]) -> Settings:
    """Read each folder's settings. Patterns add up, so an old branch cannot switch one off."""
    patterns: list[re.Pattern[str]] = []
    commands: list[str] = []
    paths: list[str] = []
    unknown: list[str] = []
    budget = 0
    for path in dict.fromkeys(folder / SETTINGS_NAME for folder in folders):
        tables = _read(path)
        patterns += _patterns(path, _listed(path, tables, "redaction", "patterns"))
        commands += _listed(path, tables, "capture", "exclude_commands")
        paths += _listed(path, tables, "capture", "exclude_paths")
        budget = budget or _budget(path, tables)
        for name, table in tables.items():
            keys = (
                table.keys() - _KNOWN[name] if name in _KNOWN and isinstance(table, dict) else None
            )
            unknown += [name] if keys is None else [f"{name}.{key}" for key in sorted(keys)]
    distinct = tuple({it.pattern: it for it in patterns}.values())
    return Settings(
        distinct, _once(commands), _once(paths), _once(unknown), budget or BRIEFING_BUDGET
    )


def _budget(path: Path, tables: dict[str, Any]) -> int:
    """0 if the file sets none."""
    table = tables.get("briefing", {})
    if isinstance(table, dict) and "budget" not in table:
        return 0
    budget = table["budget"] if isinstance(table, dict) else None
    if not isinstance(budget, int) or not LEAST_BUDGET <= budget <= MOST_BUDGET:
        raise ValidationError(
            f"{path}: briefing.budget must be a number of characters"
            f" from {LEAST_BUDGET} to {MOST_BUDGET}."
        )
    return budget


def _once(items: list[Any]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(items))


def _read(path: Path) -> dict[str, Any]:
    try:
        if not path.is_file():
            return {}
        if path.is_symlink() and not path.resolve().is_relative_to(path.parent.resolve()):
            raise ValidationError(f"{path} is a link out of the project: replace it with a file.")
        with path.open("rb") as file:
            return read_toml(file, str(path))
    except OSError as error:
        raise ValidationError(f"Cannot read {path} ({error.strerror}): check its owner.") from None


def read_toml(file: IO[bytes], name: str) -> dict[str, Any]:
    import tomllib

    refusal = ValidationError(f"{name} is over {LARGEST_SETTINGS >> 10} KiB: shorten it.")
    raw = read_at_most(file, LARGEST_SETTINGS, refusal)
    # A dotted key takes memory by the square of its length.
    if any(line.count(b".") > _MOST_DOTS for line in raw.split(b"\n")):
        raise ValidationError(f"{name} has a line with over {_MOST_DOTS} dots: split it.")
    try:
        return tomllib.loads(as_utf8(raw).decode())
    except UnicodeError:
        raise ValidationError(f"{name} is not UTF-8 text: save it as that.") from None
    except (ValueError, RecursionError) as error:
        raise ValidationError(f"{name} is not valid TOML ({error}): correct it.") from None


def _listed(path: Path, tables: dict[str, Any], section: str, name: str) -> list[str]:
    table = tables.get(section, {})
    listed = table.get(name, []) if isinstance(table, dict) else None
    if not isinstance(listed, list) or not all(isinstance(item, str) for item in listed):
        raise ValidationError(f"{path}: {section}.{name} must be a list of strings.")
    return listed


def _patterns(path: Path, listed: list[str]) -> list[re.Pattern[str]]:
    if not listed:
        return []
    if len(listed) > MOST_PATTERNS:
        raise ValidationError(f"{path} has over {MOST_PATTERNS} redaction patterns: join some.")
    from provalume.config.secret_patterns import read_pattern

    named = (read_pattern(it, f"{path}: redaction pattern {n}") for n, it in enumerate(listed, 1))
    return cast("list[re.Pattern[str]]", list(named))
