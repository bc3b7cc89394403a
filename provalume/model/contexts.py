"""The context of an event or a memory: the tree that it is about, its run, and how it came in."""

from functools import cached_property
from typing import Any, Protocol, Self

from provalume._dataclass import dataclass
from provalume.model.records import Record, read_once
from provalume.model.tree_doubts import TreeDoubt
from provalume.model.values import Json


class _HasContext(Protocol):
    @property
    def context(self) -> Json: ...


@dataclass(frozen=True)
class Context(Record):
    """The keys of a body beside its payload. `HasContext` shows users those that callers give."""

    # The tree. Whatever stands under `changes` or `tree` casts doubt, so neither is narrowed.
    branch: str = ""
    commit_sha: str = ""
    base_commit: str = ""
    changes: Any = None  # as stored: read `changed_blobs`
    more_changes: bool = False
    tree: Any = None  # a `TreeDoubt`
    dirty: bool = False  # stands for `changes` in a memory
    # The work.
    run_id: str = ""
    task_id: str = ""
    attempt_id: str = ""
    agent_profile: str = ""
    worktree: str = ""
    # How it came in.
    ran: bool = False
    test_report: bool = False
    scanned: bool = False
    agent_shell: str = ""
    external_id: str = ""
    imported_from: str = ""
    imported_file: str = ""
    capped: str = ""  # why no trusted key stands behind it. Set as it is read, never stored.

    @classmethod
    def of(cls, holder: _HasContext) -> Self:
        """The context of an event or a memory. It is read once, and kept with its holder."""
        return read_once(cls, holder, holder.context)

    @cached_property
    def changed_blobs(self) -> dict[str, str] | None:
        """The blob id of each uncommitted path in the tree that was tested. None if unknown."""
        if not isinstance(self.changes, list):
            return None
        pairs = (it for it in self.changes if isinstance(it, list) and it[1:])
        return {str(pair[0]): str(pair[1]) for pair in pairs}

    @property
    def is_tree_in_doubt(self) -> bool:
        return self.tree is not None

    @property
    def is_of_another_tree(self) -> bool:
        return bool(self.tree == TreeDoubt.OTHER)


def is_capped(holder: _HasContext) -> bool:
    """Whether it came from outside, with no trusted key behind it.

    This is asked of every memory that is ranked, so it does without reading the rest.
    """
    return "capped" in holder.context
