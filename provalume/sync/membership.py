"""Which ledger a store belongs to. One store is one project, and nothing crosses between them."""

import os
import re
from typing import Annotated, NamedTuple

from pydantic import Field

from provalume._project import Project
from provalume.errors import InterchangeError, ScopeError, ValidationError
from provalume.git.ledger import LedgerRef
from provalume.git.process import required
from provalume.git.refs import resolve
from provalume.git.remotes import Remote, find_remote
from provalume.model.events import FORMAT
from provalume.store import segments
from provalume.sync.json_lines import Strict, decode_versioned, encode_line

COVER = "ledger.json"
USUAL_NAME = "ledger"


class Cover(Strict):
    """The file that says whose ledger this is. `root` is the project's first commit, if known."""

    ledger: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
    root: Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")] | None = None

    def content(self) -> bytes:
        return encode_line({"format": FORMAT, "ledger": self.ledger, "root": self.root})


class Address(NamedTuple):
    remote: Remote
    name: str

    @property
    def ref(self) -> str:
        return f"refs/provalume/{self.name}"


def address(project: Project, remote: str | None, name: str | None) -> Address:
    """Where to sync: as given, else as last time, else the code's own remote."""
    remote = remote or last_remote(project)
    with project.store.reading():
        name = name or project.store.setting("ledger_name") or USUAL_NAME
    if not re.fullmatch(r"\w[\w-]{0,99}", name, re.ASCII):
        raise ValidationError("A ledger's name takes up to 100 letters, digits, _ and -.")
    return Address(find_remote(project.checkout, remote), name)


def last_remote(project: Project) -> str:
    with project.store.reading():
        return project.store.setting("remote") or "origin"


def remember(project: Project, at: Address) -> None:
    with project.journal.writing():
        # An address with a password in it must be given each time.
        if project.guard.safe(at.remote.where) == at.remote.where:
            project.store.set("remote", at.remote.where)
        project.store.set("ledger_name", at.name)


def own_cover(project: Project) -> Cover | None:
    with project.store.reading():
        stored = project.store.setting("ledger")
    return Cover.model_validate_json(stored) if stored else None


def root_commit(project: Project) -> str | None:
    git = project.git()
    if not git or not project.checkout or project.checkout.shallow_edge():
        return None
    trunk = required(project.trunk(git))
    tip = trunk.tip if trunk else required(resolve(git, "HEAD"))
    return git.require("rev-list", "--first-parent", "--max-parents=0", tip) if tip else None


def is_the_codes_remote(project: Project, remote: Remote) -> bool:
    git = project.git()
    if not git or not remote.is_named:
        return False
    if remote.where == "origin":
        return True
    trunk = required(project.trunk(git))
    return bool(trunk and required(resolve(git, f"refs/remotes/{remote.where}/{trunk.name}")))


def read_cover(ledger: LedgerRef) -> Cover | None:
    """Read the file that names a ledger's project. None if it is missing or damaged."""
    size = ledger.files[COVER].size if COVER in ledger.files else None
    try:
        return decode_versioned(Cover, ledger.read(COVER)) if size and size < 10_000 else None
    except InterchangeError as error:
        if type(error) is not InterchangeError:
            raise type(error)(f"{ledger.ref} cannot be read: {error}.") from None
        return None


def cover_for(project: Project, ledger: LedgerRef, at: Address, *, join: bool) -> Cover:
    """The cover of the ledger that was fetched, or the one that it should be given."""
    ours, theirs = own_cover(project), read_cover(ledger)
    if theirs is None:
        if ours is None and ledger.files:
            raise InterchangeError(
                f"{at.ref} on {at.remote} has no readable {COVER}: have a teammate sync,"
                " which restores it, or name another with --ledger."
            )
        root = None if ours else root_commit(project)
        return ours or Cover(ledger=(root or os.urandom(16).hex())[:32], root=root)
    if not join and not _is_ours(project, ours, theirs, at):
        raise ScopeError(
            f"{at.ref} on {at.remote} is not known to be this project's ledger: give this project"
            " one of its own with --ledger NAME, or use --join if it is the same project.",
            rule="another-project",
        )
    return theirs


def _is_ours(project: Project, ours: Cover | None, theirs: Cover, at: Address) -> bool:
    if ours and ours.ledger == theirs.ledger:
        return True
    with project.store.reading():
        # Two clones may each start a ledger at once. The one whose push lost has not joined any.
        if ours and any(it.blob for it in segments.held_segments(project.store).values()):
            return False
    if is_the_codes_remote(project, at.remote):
        return True
    root = root_commit(project)
    return root == theirs.root if root and theirs.root else at.name != USUAL_NAME


def join(project: Project, cover: Cover) -> None:
    with project.journal.writing():
        ours = own_cover(project)
        if ours and ours.ledger != cover.ledger:
            # Their signatures are good for the other ledger alone.
            segments.forget_all(project.store)
        project.store.set("ledger", cover.model_dump_json())
