"""Whether a clone holds its whole history, and scratch repositories that borrow from one."""

import os
from pathlib import Path

from provalume.git.process import Git, required

_PARTIAL = r"^(remote\..*\.promisor|extensions\.partialclone)$"


def is_whole(git: Git) -> bool:
    """Whether a clone is neither shallow nor made with a filter."""
    shallow = git.require("rev-parse", "--is-shallow-repository") != "false"
    return not shallow and required(git.text_if_any("config", "--get-regexp", _PARTIAL)) is None


def lend_objects(lender: Git, git_dir: Path) -> None:
    """Let the repository at `git_dir` read a whole clone's objects."""
    objects = lender.directory / lender.require("rev-parse", "--git-path", "objects")
    listing = git_dir / "objects" / "info" / "alternates"
    listing.parent.mkdir(exist_ok=True)
    listing.write_bytes(os.fsencode(objects) + b"\n")


def check_out_copy(source: Git, commit: str, folder: Path) -> None:
    """Check a commit out in a new repository. `source` is only read, and no hook runs."""
    folder.mkdir(parents=True)
    copy = Git(folder, source.seconds_left)
    object_format = source.require("rev-parse", "--show-object-format")
    copy.require("init", "--quiet", "--template=", f"--object-format={object_format}")
    lend_objects(source, folder / ".git")
    copy.require("config", "core.hooksPath", os.devnull)
    copy.require("checkout", "--quiet", "--detach", commit)
