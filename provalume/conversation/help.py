"""Help with a task or a file, given once to a model that has not heard it."""

import os
from collections.abc import Iterable

from provalume._project import Project
from provalume.briefing.touched_files import MOST_FILES, TouchedFile, files_touched_by
from provalume.errors import ProvalumeError
from provalume.preflight.shown_warnings import Audience
from provalume.text.plain_text import clean


def help_with_task(project: Project, audience: Audience, task: str) -> str:
    from provalume.briefing.task_help import task_help

    def is_known(identity: str) -> bool:
        told = audience.was_told(identity) or audience.was_briefed_on(identity)
        return told or audience.knows_of(identity)

    try:
        message = task_help(project, task, is_known)
    except ProvalumeError:
        raise
    except Exception as error:
        # Errors are logged, and another library's may quote the task.
        kind = type(error).__name__
        raise ProvalumeError(f"Unexpected {kind} in a prompt: run `provalume doctor`.") from None
    return audience.help(message) if message.items else ""


def help_with_paths(
    project: Project, audience: Audience, paths: Iterable[str], cwd: str, *, edited: bool
) -> str:
    """`paths` are absolute, or start at `cwd`. The first decides which worktree is meant."""
    whole = [os.path.join(cwd, it) for it in map(clean, paths) if it][:MOST_FILES]  # noqa: PTH118
    if not whole:
        return ""
    project = project.at(whole[0])
    files = [TouchedFile(project.directory(path), edited) for path in whole]
    return _help_with_files(project, audience, files)


def help_with_command(project: Project, audience: Audience, command: str, cwd: str) -> str:
    project = project.at(cwd)
    files = files_touched_by(project, project.read_line(command, cwd))
    return _help_with_files(project, audience, files)


def _help_with_files(project: Project, audience: Audience, files: list[TouchedFile]) -> str:
    if not files:
        return ""
    from provalume.briefing.file_help import file_help

    allowed = (it for it in files if not project.settings.excludes(it.path))
    fresh = [it for it in allowed if not audience.was_told_of_file(it.path)]
    message, paths = file_help(project, fresh, audience.was_told)
    return audience.help(message, paths) if message.items else ""
