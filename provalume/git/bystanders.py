"""Untracked things that cannot be why a command passed, and so are no part of a tested tree."""

import os
import stat
from contextlib import suppress
from pathlib import Path, PurePosixPath

from provalume.git.checkout import find_checkout
from provalume.git.process import Git
from provalume.text.patterns import lazy

# On Linux, Claude Code and Codex guard a missing path by mounting over an empty file.
_MOUNT_POINT = lazy(
    r"(?:^|/)\.(?:bashrc|bash_profile|profile|zprofile|zshrc|gitconfig|gitmodules|ripgreprc"
    r"|idea|vscode|mcp\.json|codex|claude/[\w.-]+)$"
)
# A project may have a use for an empty file of these names, but would not make it read-only.
_READ_ONLY_MOUNT_POINT = lazy(r"(?:^|/)(?:HEAD|config|hooks|objects|refs|\.env(?:\.[\w.*]+)?)$")
# Tools find `conftest.py`, `.env` or `tests` by convention, though nothing names them.
_FOUND_UNNAMED = lazy(
    r"(?i)\.(?!(?:log|out|pid|sock|tmp)$)[^.]*$|file$"
    r"|^(?:_*tests?_*|specs?|src|lib|vendor|node_modules)$"
)
_MOST_LINKS = 20


def bystanders(git: Git, untracked: list[str]) -> set[str]:
    """The nested worktrees, sandboxes' mount points and unused links among untracked paths."""
    root = git.directory
    found = {it for it in untracked if _is_worktree(root, it) or _is_mount_point(root, it)}
    links = [it for it in untracked if _may_be_unused(it) and _leads_outside(root, it)]
    return found | {it for it in links[:_MOST_LINKS] if _is_never_named(git, it)}


def _is_worktree(root: Path, path: str) -> bool:
    """Another worktree of this repository. Any other nested repository may be a dependency."""
    if not path.endswith("/"):
        return False
    inner, outer = find_checkout(root / path), find_checkout(root)
    return bool(inner and outer and inner != outer and inner.common_dir == outer.common_dir)


def _is_mount_point(root: Path, path: str) -> bool:
    plain = _MOUNT_POINT.search(path)
    if plain or _READ_ONLY_MOUNT_POINT.search(path):
        with suppress(OSError):
            status = os.lstat(root / path)
            empty = stat.S_ISREG(status.st_mode) and status.st_size == 0
            # Inside the sandbox it is /dev/null.
            return stat.S_ISCHR(status.st_mode) or (
                empty and bool(plain or not status.st_mode & stat.S_IWUSR)
            )
    return False


def _may_be_unused(path: str) -> bool:
    return not path.endswith("/") and not _FOUND_UNNAMED.search(PurePosixPath(path).name)


def _leads_outside(root: Path, path: str) -> bool:
    link = f"{root}/{path}"
    return os.path.islink(link) and not Path(os.path.realpath(link)).is_relative_to(root)  # noqa: PTH114


def _is_never_named(git: Git, path: str) -> bool:
    name = PurePosixPath(path).name
    return (
        git.text_if_any("grep", "--quiet", "--fixed-strings", "--word-regexp", "-e", name) is None
    )
