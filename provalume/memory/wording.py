"""The sentence that states each kind of memory. Templates only: no model writes a memory."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from provalume.memory.events import mapping, number, text, texts
from provalume.memory.terms import MemoryType
from provalume.text.cleaning import one_line, shorten

Content = Mapping[str, Any]
SHOWN_CAUSES = 3
_SHOWN_FILES = 4


class Fix(StrEnum):
    """How a later pass relates to a failure."""

    CHANGE = "change"
    INSTALL = "install"
    FLAKY = "flaky"
    UNKNOWN = "unknown"
    DECLARED = "declared"
    LANDED = "landed"
    RUNNER = "runner"
    VARIANT = "variant"


# These show a way around the failure. The command that failed may well fail again.
WORKAROUNDS = (Fix.RUNNER, Fix.VARIANT)


def code(command: str) -> str:
    return f"`{shorten(one_line(command), 300)}`"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def listed(names: list[str], most: int, unlisted: int = 0) -> str:
    more = max(0, len(names) - most) + unlisted
    return ", ".join(names[:most]) + (f" and {more} more" if more else "")


def what_worked(fix: Content) -> str:
    """A fix as evidence of what happened, never as advice."""
    kind, command = text(fix, "kind"), code(text(fix, "command"))
    if not fix:
        return ""
    if kind == Fix.LANDED:
        return f"work landed as commit {text(fix, 'commit_sha')[:12]} (reported as the fix)"
    if kind in (*WORKAROUNDS, Fix.DECLARED):
        note = "reported as the fix" if kind == Fix.DECLARED else text(fix, "difference")
        passed = f"{command} passed" + (f" ({note})" if note else "")
    else:
        passed = f"{command} passed" if fix.get("broader") else "the same command passed"
    if after := _what_came_between(fix):
        return f"{passed} after {after}"
    if kind == Fix.FLAKY:
        return f"{passed} with nothing changed: it is flaky, or depends on the environment"
    if kind == Fix.UNKNOWN:
        return f"{passed} later; no change was recorded, so the failure may be flaky"
    return passed


def _what_came_between(fix: Content) -> str:
    steps = [code(install) for install in texts(fix, "installs")]
    files = listed(texts(fix, "files"), _SHOWN_FILES, number(fix, "more_files") or 0)
    if commit := text(fix, "after_commit"):
        steps.append(f"commit {commit[:12]}" + (f" (changed: {files})" if files else ""))
    elif files:
        steps.append(f"changes to {files}")
    elif fix.get("edited"):
        steps.append("an edit")
    return " and ".join(steps)


def fixes_of(content: Content) -> list[dict[str, Any]]:
    """What is known to have worked after a failure."""
    latest, around = (mapping(content.get(name)) for name in ("resolution", "workaround"))
    return [fix for fix in (latest, around if around != latest else {}) if fix]


def error_of(content: Content) -> str:
    causes = texts(content, "causes")
    shown = causes[:SHOWN_CAUSES]
    if len(causes) > SHOWN_CAUSES:
        shown.append(f"(and {len(causes) - SHOWN_CAUSES} more)")
    return "\n".join(shown) or f"exit code {content.get('exit_code')}, with no output on record"


def _gotcha(content: Content) -> str:
    if "occurrences" not in content:
        about = f" of {subject}" if (subject := text(content, "subject")) else ""
        found = " ".join([text(content, "finding"), *texts(content, "findings")]).strip()
        return f"A review{about} found: {found}"
    lines = [f"{code(content['command'])} failed {times(content['occurrences'])}:"]
    lines.append(error_of(content))
    for fix in fixes_of(content):
        branch = text(fix, "branch")
        where = f" on branch {branch}" if branch and branch != content.get("branch") else ""
        lines.append(f"What later worked{where}: {what_worked(fix)}.")
    if content.get("reopened"):
        # That branch may never have had the fix.
        own = text(content, "branch")
        apart = own and text(mapping(content.get("resolution")), "branch") not in ("", own)
        lines.append(f"It has failed again since{f', on branch {own}' if apart else ''}.")
    return "\n".join(lines)


def _procedure(content: Content) -> str:
    command, count = code(content["command"]), times(content["occurrences"])
    said = f"{command} passed {count}."
    if content.get("test"):
        said = f"The test that {command} would run passed {count}, in a test report."
    if content.get("masked"):
        said = f"{command} ran {count}, but its exit status does not show a pass."
    purpose = text(content, "purpose")
    return f"{said} Stated purpose, not itself proved: {purpose}" if purpose else said


def _fact(content: Content) -> str:
    return text(content, "statement")


def _decision(content: Content) -> str:
    parts = {
        "Question": text(content, "question"),
        "Decision": text(content, "selected"),
        "Rejected": ", ".join(texts(content, "rejected")),
        "Why": text(content, "rationale"),
        "Consequences": text(content, "consequences"),
        "Decided by": text(content, "authority"),
    }
    said = [f"{name}: {words}" for name, words in parts.items() if words]
    return " ".join(part if part[-1] in ".?!" else f"{part}." for part in said)


def _episode(content: Content) -> str:
    name = f"{text(content, 'level').capitalize() or 'Work'} {text(content, 'name')}".strip()
    task, agent = text(content, "task_id"), text(content, "agent_profile")
    name += (f" of task {task}" if task else "") + (f" by {agent}" if agent else "")
    if category := text(content, "task_category"):
        name += f" ({category})"
    said = [f"{name}: {text(content, 'outcome') or 'no outcome reported'}."]
    if content.get("passed") or content.get("failed"):
        passed, failed = content.get("passed", 0), content.get("failed", 0)
        said.append(f"Commands: {passed} passed, {failed} failed.")
    return " ".join(filter(None, [*said, text(content, "summary"), text(content, "note")]))


def _performance(content: Content) -> str:
    category = content["task_category"] or "uncategorised tasks"
    score = f"{content['successes']}/{content['attempts']}"
    return f"{content['agent_profile']} on {category}: {score} succeeded."


_TEMPLATES = {
    MemoryType.GOTCHA: _gotcha,
    MemoryType.PROCEDURAL: _procedure,
    MemoryType.SEMANTIC: _fact,
    MemoryType.DECISION: _decision,
    MemoryType.EPISODIC: _episode,
    MemoryType.PERFORMANCE: _performance,
}


def sentence(memory_type: MemoryType, content: Content) -> str:
    # A proposal is its author's own words, whatever kind it says it is.
    return text(content, "text") if "text" in content else _TEMPLATES[memory_type](content)
