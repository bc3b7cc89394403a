"""The sentence that states each kind of memory. Templates only: no model writes a memory."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from provalume.model.enums import MemoryType
from provalume.model.events import mapping, text, texts
from provalume.model.fixes import WORKAROUNDS, Fix, FixKind, fixes_of
from provalume.text.plain_text import one_line, shorten

Content = Mapping[str, Any]
SHOWN_CAUSES = 3
_SHOWN_FILES = 4
_LONGEST_CODE = 300


def code(command: str) -> str:
    return f"`{shorten(one_line(command), _LONGEST_CODE)}`"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def listed(names: list[str], most: int, unlisted: int = 0) -> str:
    more = max(0, len(names) - most) + unlisted
    return ", ".join(names[:most]) + (f" and {more} more" if more else "")


def what_worked(fix: Fix) -> str:
    """A fix as evidence of what happened, never as advice, and where to look for it."""
    return _what_happened(fix) + (f"; see {line}" if (line := show_line(fix)) else "")


def _what_happened(fix: Fix) -> str:
    if fix.kind is FixKind.APPROVED:
        return f"{fix.reviewer or 'a reviewer'} later approved the work"
    if fix.kind is FixKind.LANDED:
        changed = f"; changed: {_files(fix)}" if fix.files else ""
        return f"work landed as commit {fix.commit_sha[:12]} (reported as the fix{changed})"
    if fix.kind in (*WORKAROUNDS, FixKind.DECLARED):
        note = "reported as the fix" if fix.kind is FixKind.DECLARED else fix.difference
        passed = f"{code(fix.command) if fix.command else 'a script'} passed"
        passed += f" ({note})" if note else ""
    else:
        passed = f"{code(fix.command)} passed" if fix.broader else "the same command passed"
    if after := _what_came_between(fix):
        return f"{passed} after {after}"
    if fix.kind is FixKind.FLAKY:
        return f"{passed} with nothing changed: it is flaky, or depends on the environment"
    return f"{passed} later; what changed is unknown" if fix.kind is FixKind.UNKNOWN else passed


def _what_came_between(fix: Fix) -> str:
    steps, change = " and ".join(map(code, fix.steps)), ""
    if fix.after_commit:
        change = f"commit {fix.after_commit[:12]}"
        change += f" (changed: {_files(fix)})" if fix.files else ""
    elif fix.files:
        change = f"changes to {_files(fix)}"
    elif fix.more_files:
        return f"{steps} ({counted(fix.more_files, 'file')} changed too)".lstrip()
    elif fix.edited:
        change = "an edit"
    if fix.kind is FixKind.CHANGE:
        return ", and ".join(filter(None, (change, steps)))
    return " and ".join(filter(None, (steps, change)))


def _files(fix: Fix) -> str:
    return listed(list(fix.files), _SHOWN_FILES, fix.more_files)


def show_line(fix: Fix) -> str:
    """The `git show` line for a fix in the code, as code. Empty unless it is committed."""
    commit = fix.after_commit[:12]
    line = shlex.join(["git", "show", commit, "--", *fix.committed[:_SHOWN_FILES]])
    # Another store's fix may hold any text, and a line that was cut or joined would mislead.
    sound = commit.isalnum() and len(line) <= _LONGEST_CODE and line == one_line(line)
    return code(line) if fix.committed and sound and "`" not in line else ""


def error_of(content: Content) -> str:
    causes = texts(content, "causes")
    shown = causes[:SHOWN_CAUSES]
    if len(causes) > SHOWN_CAUSES:
        shown.append(f"(and {len(causes) - SHOWN_CAUSES} more)")
    return "\n".join(shown) or f"exit code {content.get('exit_code')}, with no output on record"


def failure_story(command: str, error: str, worked: Sequence[str], count: int = 0) -> str:
    """This failed, and this worked, as it is put everywhere. No `command` stands for a script."""
    tried = code(command) if command else "A run's own script"
    failed = f"{tried} failed {times(count)}:" if count else f"{tried} failed:"
    return "\n".join([failed, error, *map(_worked_line, worked)])


def _worked_line(said: str, branch: str = "") -> str:
    return f"What later worked{branch and f' on branch {branch}'}: {said}."


def _gotcha(content: Content) -> str:
    if "occurrences" not in content:
        about = f" of {subject}" if (subject := text(content, "subject")) else ""
        found = " ".join([text(content, "finding"), *texts(content, "findings")]).strip()
        resolved = (f"Resolved: {what_worked(fix)}." for fix in fixes_of(content))
        return "\n".join([f"A review{about} found: {found}", *resolved])
    lines = [failure_story(content["command"], error_of(content), (), content["occurrences"])]
    for fix in fixes_of(content):
        elsewhere = fix.branch not in ("", content.get("branch"))
        lines.append(_worked_line(what_worked(fix), fix.branch if elsewhere else ""))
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
    if content.get("how_read"):
        said = f"{command} passed {count}, {text(content, 'how_read').rstrip('.')}."
    elif content.get("read_passes"):
        said += f" Besides, a pass was read from its output {times(content['read_passes'])}."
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
