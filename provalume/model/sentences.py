"""The sentence that states each kind of memory. Templates only: no model writes a memory."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from provalume.model.contents.gotchas import GotchaContent
from provalume.model.contents.procedures import ProcedureContent
from provalume.model.contents.statements import (
    DecisionContent,
    FactContent,
    LessonContent,
    ProposalContent,
    is_proposal,
)
from provalume.model.contents.tallies import EpisodeContent, PerformanceContent
from provalume.model.enums import MemoryType
from provalume.model.fixes import WORKAROUNDS, Fix, FixKind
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
        passed = f"{code(fix.command) if fix.command else 'a later try'} passed"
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


def error_of(gotcha: GotchaContent) -> str:
    shown = list(gotcha.causes[:SHOWN_CAUSES])
    if len(gotcha.causes) > SHOWN_CAUSES:
        shown.append(f"(and {len(gotcha.causes) - SHOWN_CAUSES} more)")
    return "\n".join(shown) or f"exit code {gotcha.exit_code}, with no output on record"


def failure_story(command: str, error: str, worked: Sequence[str], count: int = 0) -> str:
    """This failed, and this worked, as it is put everywhere. No `command` stands for a script."""
    tried = code(command) if command else "A run's own script"
    failed = f"{tried} failed {times(count)}:" if count else f"{tried} failed:"
    return "\n".join([failed, error, *map(_worked_line, worked)])


def _worked_line(said: str, branch: str = "") -> str:
    return f"What later worked{branch and f' on branch {branch}'}: {said}."


def _gotcha(content: Content) -> str:
    gotcha = GotchaContent.read(content)
    if not gotcha.occurrences:
        lesson = LessonContent.read(content)
        about = f" of {lesson.subject}" if lesson.subject else ""
        found = " ".join([lesson.finding, *lesson.findings]).strip()
        resolved = (f"Resolved: {what_worked(fix)}." for fix in gotcha.fixes)
        return "\n".join([f"A review{about} found: {found}", *resolved])
    lines = [failure_story(gotcha.command, error_of(gotcha), (), gotcha.occurrences)]
    for fix in gotcha.fixes:
        elsewhere = fix.branch not in ("", gotcha.branch)
        lines.append(_worked_line(what_worked(fix), fix.branch if elsewhere else ""))
    if gotcha.reopened:
        # That branch may never have had the fix.
        where = f", on branch {gotcha.branch}" if gotcha.was_answered_elsewhere else ""
        lines.append(f"It has failed again since{where}.")
    return "\n".join(lines)


def _procedure(content: Content) -> str:
    procedure = ProcedureContent.read(content)
    command, count = code(procedure.command), times(procedure.occurrences)
    said = f"{command} passed {count}."
    if procedure.test:
        said = f"The test that {command} would run passed {count}, in a test report."
    if procedure.how_read:
        said = f"{command} passed {count}, {procedure.how_read.rstrip('.')}."
    elif procedure.read_passes:
        said += f" Besides, a pass was read from its output {times(procedure.read_passes)}."
    if procedure.masked:
        said = f"{command} ran {count}, but its exit status does not show a pass."
    purpose = procedure.purpose
    return f"{said} Stated purpose, not itself proved: {purpose}" if purpose else said


def _fact(content: Content) -> str:
    return FactContent.read(content).statement


def _decision(content: Content) -> str:
    decision = DecisionContent.read(content)
    parts = {
        "Question": decision.question,
        "Decision": decision.selected,
        "Rejected": ", ".join(decision.rejected),
        "Why": decision.rationale,
        "Consequences": decision.consequences,
        "Decided by": decision.authority,
    }
    said = [f"{name}: {words}" for name, words in parts.items() if words]
    return " ".join(part if part[-1] in ".?!" else f"{part}." for part in said)


def _episode(content: Content) -> str:
    episode = EpisodeContent.read(content)
    name = f"{episode.level.capitalize() or 'Work'} {episode.name}".strip()
    task, agent = episode.task_id, episode.agent_profile
    name += (f" of task {task}" if task else "") + (f" by {agent}" if agent else "")
    if episode.task_category:
        name += f" ({episode.task_category})"
    said = [f"{name}: {episode.outcome or 'no outcome reported'}."]
    if episode.passed or episode.failed:
        said.append(f"Commands: {episode.passed} passed, {episode.failed} failed.")
    return " ".join(filter(None, [*said, episode.summary, episode.note]))


def _performance(content: Content) -> str:
    tally = PerformanceContent.read(content)
    category = tally.task_category or "uncategorised tasks"
    return f"{tally.agent_profile} on {category}: {tally.successes}/{tally.attempts} succeeded."


_TEMPLATES = {
    MemoryType.GOTCHA: _gotcha,
    MemoryType.PROCEDURAL: _procedure,
    MemoryType.SEMANTIC: _fact,
    MemoryType.DECISION: _decision,
    MemoryType.EPISODIC: _episode,
    MemoryType.PERFORMANCE: _performance,
}


def sentence(memory_type: MemoryType, content: Content) -> str:
    if is_proposal(content):
        return ProposalContent.read(content).text
    return _TEMPLATES[memory_type](content)
