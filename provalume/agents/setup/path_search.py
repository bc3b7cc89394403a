"""Starting whichever Provalume is on a user's PATH, from settings that hold no local path."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

NAME = "provalume"
# Runs the first `provalume` on PATH that the project cannot have brought, or else nothing. The
# project is the outermost repository below the home folder, so that a submodule changes nothing.
# Some clients paste a value over `$NAME` and `${NAME}` in their settings, hence each `%`.
_SCRIPT = (
    'up=$(cd "${CLAUDE_PROJECT_DIR%/}"; pwd -P); top=$up;'
    ' until [ -z "$up" ] || [ "$up" -ef ~ ]; do'
    ' [ -f "$up/.git" ] || [ -f "$up/.git/HEAD" ] && top=$up; up=${up%/*}; done;'
    ' IFS=:; set -f; for at in ${PATH%:}; do case $at in /*) [ -x "$at/provalume" ] &&'
    ' case $(cd "$at"; pwd -P)/ in "$top"/*) ;; *) exec "$at/provalume" "$@";; esac;; esac; done'
    "; exit 0"
)
# The last word is the script's `$0`, after which a line reads as any other of ours.
SHELL_WORDS = ("/bin/sh", "-c", _SCRIPT, NAME)
_VERSIONED = re.compile(r"/v?\d[^/]*/|\d\.\d")
# Any release's script, so that a later one still knows the line for its own.
_SEARCH = re.compile(r"""/bin/sh -c '(?=[^']*exec "\$at/provalume")[^']*' (?=provalume )""")
_FALLBACK = re.compile(rf" \|\| {_SEARCH.pattern}provalume hook [\w-]+(?: --hold)?$")


def search_line(arguments: Sequence[str]) -> str:
    """The line for a shell that passes `arguments` to the Provalume on PATH."""
    return shlex.join([*SHELL_WORDS, *arguments])


def without_search(line: str) -> str:
    """A line with a bare `provalume` in place of the search, and with no fallback to one."""
    return _SEARCH.sub("", _FALLBACK.sub("", line))


def is_versioned(program: str) -> bool:
    """Whether a path seems to name a version, so that an upgrade would delete it."""
    return bool(_VERSIONED.search(program))


def programs_on_path(folder: Path) -> Iterator[Path]:
    """Each `provalume` that the search would accept when started in `folder`, in its order."""
    top = folder = folder.resolve()
    for above in (folder, *folder.parents[:-1]):
        if above == Path.home().resolve():
            break
        if any(map(os.path.isfile, (above / ".git", above / ".git/HEAD"))):
            top = above
    for entry in map(Path, os.get_exec_path()):
        if entry.is_absolute() and not Path(os.path.realpath(entry)).is_relative_to(top):
            found = shutil.which(NAME, path=entry)
            # Windows also looks in the current folder.
            if found and Path(found).parent == entry:
                yield Path(found)


def stable_name(script: Path) -> Path:
    """A link to `script` on PATH, which a package manager keeps across upgrades, or `script`."""
    links = (it for it in programs_on_path(Path.cwd()) if it != script and it.samefile(script))
    return next(links, script)
