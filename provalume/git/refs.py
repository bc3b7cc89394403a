"""Commits and branches by name."""

from collections.abc import Iterable

from provalume._named_tuple import NamedTuple
from provalume.git.process import Git, Unanswered, if_known
from provalume.git.trees import is_object_id

USUAL_TRUNKS = ("main", "master", "trunk")


class Trunk(NamedTuple):
    """The integration branch: its short name, and the commits at its local and remote tips."""

    name: str
    local: str | None
    remote: str | None

    @property
    def tip(self) -> str:
        """The remote's side counts, since anyone here can commit to the local one."""
        return self.remote or self.local or ""


def resolve(git: Git, revision: str) -> str | Unanswered | None:
    """The full id of the commit that a revision names. None if there is no such commit here."""
    return git.text_if_any(
        "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
    )


def in_history(git: Git, commits: Iterable[str], tip: str) -> dict[str, bool]:
    """Whether each commit is in the history of `tip`, in two calls. Unknown ones are left out."""
    from provalume.git.objects import look_up

    names = [f"{it}^{{commit}}" for it in set(commits) if is_object_id(it)]
    found = if_known(look_up(git, names)) or {}
    present = {name.partition("^")[0]: entry.id for name, entry in found.items()}
    wanted = [*present.values(), f"^{tip}"]
    beyond = if_known(git.text("rev-list", "--stdin", feed=wanted)) if present else None
    outside = set((beyond or "").split())
    return {} if beyond is None else {it: full not in outside for it, full in present.items()}


def branch_names(git: Git) -> set[str]:
    """Every branch here and on any remote, by its short name."""
    listed = git.require("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
    return {ref.split("/", 2 + ref.startswith("refs/remotes/"))[-1] for ref in listed.split("\n")}


def branch_tip(git: Git, name: str) -> str | Unanswered | None:
    tips = (resolve(git, ref) for ref in _places(name))
    return next((it for it in tips if it is not None), None)


def find_trunk(git: Git, chosen: str | None = None) -> Trunk | Unanswered | None:
    """The branch that the operator chose, else the remote's default, else the usual name."""
    names = [chosen] if chosen else list(USUAL_TRUNKS)
    refs = _refs(git, "refs/remotes/*/HEAD", *(ref for name in names for ref in _places(name)))
    if isinstance(refs, Unanswered):
        return refs
    defaults = sorted(ref for ref, (_, target) in refs.items() if target)
    remote = "origin"
    if defaults:
        default = min(defaults, key=lambda ref: ref != "refs/remotes/origin/HEAD")
        remote = default.split("/")[2]
        names = names if chosen else [refs[default][1].removeprefix(f"refs/remotes/{remote}/")]
        if names[0] not in (chosen, *USUAL_TRUNKS) or remote != "origin":
            refs = _refs(git, *_places(names[0], remote))
    if isinstance(refs, Unanswered):
        return refs
    for name in names:
        local, tracking = (refs.get(ref, (None,))[0] for ref in _places(name, remote))
        if local or tracking:
            return Trunk(name, local, tracking)
    return None


def _places(name: str, remote: str = "origin") -> tuple[str, str]:
    return f"refs/heads/{name}", f"refs/remotes/{remote}/{name}"


def _refs(git: Git, *patterns: str) -> dict[str, tuple[str, str]] | Unanswered:
    listing = git.text("for-each-ref", "--format=%(refname) %(objectname) %(symref)", *patterns)
    if isinstance(listing, Unanswered):
        return listing
    rows = (line.split(" ") for line in listing.split("\n") if line)
    return {ref: (commit, target) for ref, commit, target in rows}


def merge_base(git: Git, commit: str, tip: str) -> str | Unanswered | None:
    """The last commit that both histories hold. None if they share none."""
    if commit == tip:
        return commit
    return git.text_if_any("merge-base", "--end-of-options", commit, tip)
