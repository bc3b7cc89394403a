"""Whether a step of a shell line changes the files that git tracks."""

import re
from enum import IntEnum

from provalume.text.patterns import lazy
from provalume.text.shell.model import Role, Work
from provalume.text.shell.parse import read_line
from provalume.text.shell.purposes import Purpose, is_task, purpose_of


class Rewrites(IntEnum):
    NEVER = 0
    PERHAPS = 1  # nothing is known of it
    LIKELY = 2  # a formatter, a generator, a one-off script
    SURELY = 3  # an edit, or a move to another revision


_MOVES = lazy(
    r"git (?:checkout|switch|restore|reset|stash|revert|merge|rebase|pull|cherry-pick|am|apply"
    r"|bisect|clean|submodule|sparse-checkout|read-tree|checkout-index)\b"
    r"|gh pr (?:checkout|merge)|jj (?:new|edit|restore|undo|abandon|rebase)"
)
_SWITCHES = lazy(r"git (?:checkout|switch|bisect)\b|gh pr (?:checkout|merge)")
_TAKES_BACK = lazy(r"git (?:checkout|switch|restore|reset|stash|revert|bisect)\b")
_FIXING_FLAG = lazy(r"(?:^| )--(?:fix|write|apply|auto-?correct|in-place|(?:snapshot-)?update)")
_CHECKING_FLAG = lazy(r"check|--diff|--verify|--dry-run|(?:^| )-[ld](?: |$)")
_FIXING_NAME = lazy(
    r"(?i)(?<![a-z])(?:fix|fmt|format|gen|generate|codegen|proto|tidy|bump)(?![a-z])"
)
_CHANGES_A_MANIFEST = lazy(r" (?:add|remove|get|update|upgrade|lock|require|mod)\b")


def rewrites(work: Work) -> Rewrites:
    if work.role in (Role.PROBE, Role.SETUP) or _keeps_content(work):
        return Rewrites.NEVER
    if work.role is Role.EDIT or _MOVES.match(work.action):
        return Rewrites.SURELY
    if work.role is Role.SCRIPT:
        return Rewrites.LIKELY if work.cut or not work.scope else Rewrites.PERHAPS
    if work.role is Role.INSTALL:
        return Rewrites.LIKELY if _CHANGES_A_MANIFEST.search(work.action) else Rewrites.NEVER
    purpose = purpose_of(work)
    named = is_task(work) or (purpose is None and not work.routine)
    call = work.family.rpartition("&& ")[2]
    fixes = purpose is Purpose.FORMAT or (named and _FIXING_NAME.search(call))
    options = " ".join((*work.flags, *work.scope))
    if _FIXING_FLAG.search(options) or work.tool == "pre-commit":
        return Rewrites.LIKELY
    if fixes:
        return Rewrites.NEVER if _CHECKING_FLAG.search(f"{call} {options}") else Rewrites.LIKELY
    return Rewrites.NEVER if purpose or work.routine else Rewrites.PERHAPS


def switches_branch(work: Work) -> bool:
    names_paths = " -- " in work.text or work.targets == (".",)
    return bool(_SWITCHES.match(work.action)) and not names_paths and not _keeps_content(work)


def deferred_steps(work: Work) -> tuple[Work, ...]:
    """The steps that a `trap` leaves for the shell to run when the line ends."""
    if work.action != "trap" or not work.targets:
        return ()
    return read_line(work.targets[0]).parts


def takes_back(work: Work) -> bool:
    """Whether a step puts another version in place of the files' present one."""
    reverses = work.action in ("git apply", "patch") and {"-R", "--reverse"} & _options(work)
    return bool(reverses or _TAKES_BACK.match(work.action)) and not _keeps_content(work)


def _keeps_content(work: Work) -> bool:
    """These change the index, the references or empty folders."""
    options = _options(work)
    if work.action in ("git checkout", "git switch"):
        creates = options & {"-b", "-B", "-c", "-C", "--create"}
        return bool(creates) and len(work.targets) == 1
    if work.action == "git reset":
        return not options & {"--hard", "--merge", "--keep"}
    if work.action == "git restore":
        return bool(options & {"--staged", "-S"}) and not options & {"--worktree", "-W"}
    if work.action in ("git rm", "git apply"):
        return bool(options & {"--cached", "--check"})
    return bool(re.fullmatch(r"git stash (?:drop|clear)|mkdir|rmdir|mktemp", work.action))


def _options(work: Work) -> set[str]:
    return {flag.partition(" ")[0] for flag in (*work.flags, *work.scope)}
