"""What the project's settings keep out of automatic capture."""

from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from provalume._project import Project
from provalume.text.shell import Work


class Exclusions:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._settings = project.settings

    def command(self, command: str, cwd: str) -> bool:
        """Whether any part of a line is excluded, or runs in or names an excluded path."""
        if not (self._settings.exclude_commands or self._settings.exclude_paths):
            return False
        line = self._project.at(cwd).read_line(command, cwd)
        spellings = [command.strip(), *(it for part in line.parts for it in _spellings(part))]
        for pattern in self._settings.exclude_commands:
            if any(fnmatchcase(it, pattern) or fnmatchcase(it, f"{pattern} *") for it in spellings):
                return True
        paths = [it for part in line.parts for it in _paths(part)]
        paths += [it for step in line.steps for it in step.writes]
        return any(map(self.path, paths))

    def path(self, path: str) -> bool:
        return self._settings.excludes(self._project.at(path).directory(path))


def _spellings(part: Work) -> tuple[str, ...]:
    """A pattern holds whatever wraps the command, be it `sudo`, `uv run` or a `cd`."""
    words = part.text.split()
    starts = [i for i, word in enumerate(words) if PurePosixPath(word).name == part.tool]
    bare = " ".join([part.tool, *words[starts[0] + 1 :]]) if starts else part.action
    return part.text, part.text.rpartition("&& ")[2], bare


def _paths(part: Work) -> list[str]:
    values = [it.replace("=", " ").rpartition(" ")[2] for it in (*part.flags, *part.scope)]
    named = [part.program, *(it.partition("::")[0] for it in part.targets), *values]
    return [part.directory, *(str(PurePosixPath(part.directory, it)) for it in named if it)]
