"""Where a project's store lives, and keeping it out of git's way."""

import os
from contextlib import suppress
from pathlib import Path

from provalume.errors import PathConfinementError, StoreError
from provalume.git.checkout import STORE_FOLDER, Checkout, find_checkout
from provalume.git.process import Git, Unanswered, required

DATABASE_NAME = "provalume.db"
_EXCLUDE_LINE = f"{STORE_FOLDER}/"


def default_store(start: Path, checkout: Checkout | None, *, search: bool) -> Path:
    """The main worktree's store. Outside git, the nearest one at or above `start`, if `search`."""
    if checkout:
        home = checkout.main_worktree() or checkout.common_dir
    else:
        folders = (start, *start.parents) if search else ()
        home = next((it for it in folders if os.path.isdir(it / STORE_FOLDER)), start)  # noqa: PTH112
    return home / STORE_FOLDER / DATABASE_NAME


def refuse_if_tracked(database: Path, checkout: Checkout) -> None:
    """Raise if git tracks the store.

    A store that came with a clone holds whatever trust its committer chose to write in it.
    """
    worktrees = {checkout.root, checkout.main_worktree() or checkout.root}
    for worktree in sorted(worktrees, reverse=True):
        if not database.is_relative_to(worktree) or database.is_relative_to(checkout.common_dir):
            continue
        ours = database.parent if database.parent.name == STORE_FOLDER else database
        name = ours.relative_to(worktree).as_posix()
        if not _may_be_listed(checkout, worktree, name):
            return
        # Some file systems ignore case, and git does not.
        git = Git(worktree, checkout.git().seconds_left, {"GIT_LITERAL_PATHSPECS": "0"})
        listed = git.text("ls-files", "-z", "--", f":(icase,literal){name}")
        if isinstance(listed, Unanswered):
            raise StoreError(
                f"Git cannot say whether it tracks {ours}, so the store cannot be trusted:"
                " run `git status` here, and do what it says."
            )
        # The folder itself is listed when it was committed as a link or a submodule. Any file in
        # it may be a link that we would write through, a key, or a config that git would obey.
        if tracked := set(listed.split("\0")) - {"", f"{name}/.gitignore"}:
            raise StoreError(
                f"{worktree / min(tracked)} is tracked by git, so the store cannot be trusted:"
                f" run `git rm -r --cached {name}` and delete it unless it is your own."
            )
        return


def refuse_committed_links(path: Path) -> None:
    """Raise if the way to an output leads through a committed link.

    The user says where output goes. A link that came with a clone would say otherwise.
    """
    whole = Path(os.path.expanduser(path)).absolute()  # noqa: PTH111
    for link in filter(os.path.islink, (whole, *whole.parents)):
        folder = Path(os.path.realpath(link.parent))
        if find_checkout(folder) and required(Git(folder).text("ls-files", "--", link.name)):
            raise PathConfinementError(
                f"{link} is a link that git tracks, so it is not followed: name the place itself."
            )


def _may_be_listed(checkout: Checkout, worktree: Path, name: str) -> bool:
    """False only if a worktree's index surely has no such path, which spares a call to git."""
    git_dir = checkout.git_dir if worktree == checkout.root else checkout.common_dir
    try:
        index = (git_dir / "index").read_bytes()
        # Version 4 abbreviates its paths, and a split index keeps them in another file.
        whole = index.startswith((b"DIRC\0\0\0\2", b"DIRC\0\0\0\3"))
        split = any(it.startswith("sharedindex.") for it in os.listdir(git_dir))  # noqa: PTH208
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return not whole or split or not name.isascii() or name.lower().encode() in index.lower()


def make_home(database: Path, checkout: Checkout | None) -> None:
    """Create the store's folder, unseen by `git status` and spared by `git clean -fdx`."""
    folder = database.parent
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.name == STORE_FOLDER and not os.path.lexists(folder / ".gitignore"):
            (folder / ".gitignore").write_text("*\n")
    except OSError as error:
        raise StoreError(
            f"Cannot create {folder} ({error.strerror}): name a writable place with --db."
        ) from None
    if folder.name == STORE_FOLDER and checkout and not is_sheltered(database):
        # Without the exclusion a nested repository breaks `git add -A`, so it must come first.
        # Where it cannot be written, as in a sandbox, the plain folder serves for now.
        with suppress(OSError):
            _exclude(checkout)
            _nest_repository(folder / ".git")


def is_sheltered(database: Path) -> bool:
    return (database.parent / ".git" / "HEAD").exists()


def _exclude(checkout: Checkout) -> None:
    exclude = checkout.common_dir / "info" / "exclude"
    exclude.parent.mkdir(exist_ok=True)
    existing = exclude.read_bytes() if exclude.exists() else b""
    if _EXCLUDE_LINE.encode() not in existing.split():
        with exclude.open("ab") as file:
            file.write(b"\n" * (existing[-1:] not in b"\n") + _EXCLUDE_LINE.encode() + b"\n")


def _nest_repository(git_dir: Path) -> None:
    # These three entries are all that makes a repository, and many processes can write them at
    # once, which `git init` cannot promise.
    for name in ("objects", "refs"):
        (git_dir / name).mkdir(parents=True, exist_ok=True)
    (git_dir / "HEAD").write_bytes(b"ref: refs/heads/main\n")
