"""Which claims stand at a branch's tip, and whether a reported commit has really landed."""

from contextlib import closing
from itertools import compress
from typing import NamedTuple

from provalume._project import Project
from provalume.errors import UnknownId, ValidationError
from provalume.git import refs
from provalume.git.process import Git, GitUnknown, required
from provalume.model.aggregates import claim_aggregate
from provalume.model.events import Event
from provalume.review.coverage import claims_under, reviewable_claims
from provalume.track import untracked_files
from provalume.track.changes import Tested, measure, tested_on
from provalume.track.presence import Inspector, Presence
from provalume.track.scan import SCAN_SECONDS


class Standing(NamedTuple):
    tip: str
    claims: list[Event]
    # The files that alone keep other claims out: they were in the tested tree, and no commit.
    strays: set[str]


def claims_at_tip(project: Project, branch: str) -> Standing:
    """A branch's tip, and its claims whose trees that tip holds. A reviewer saw no others."""
    found = standing_at_tip(project, branch)
    if found.strays and not found.claims:
        raise UnknownId(
            f"Nothing was reviewed. The evidence from {project.label(branch)} is not of its tip,"
            f" because {untracked_files.explain(found.strays)}."
        )
    return found


def standing_at_tip(project: Project, branch: str) -> Standing:
    git, checkout = project.git(), project.checkout
    tip = required(refs.branch_tip(git, branch)) if git else None
    if git is None or checkout is None or tip is None:
        raise ValidationError(f"git has no branch {project.label(branch)!r} here: check its name.")
    with project.store.reading():
        trees = {
            it: tested_on(it) for it in reviewable_claims(claims_under(project, "branch", branch))
        }
    git = Git(git.directory, SCAN_SECONDS)
    reached = refs.in_history(git, (it.commit or "" for it in trees.values() if it), tip)
    in_the_way: dict[Tested | None, list[str]] = {}

    def stands(tested: Tested) -> bool:
        if tested.partial or (not tested.uncommitted and reached.get(tested.commit or "")):
            return not tested.partial
        # It was uncommitted, or the branch has been rebased since.
        change = measure(
            inspector.trees, project.guard, tested._replace(base=tested.base or tested.commit)
        )
        if not change or not change.blobs:
            return False
        if inspector.arrival(change, tip) is Presence.PRESENT:
            return True
        in_the_way[tested] = untracked_files.in_the_way(change, inspector, tip)
        return False

    try:
        with closing(Inspector(checkout, git)) as inspector:
            distinct = list(set(filter(None, trees.values())))
            standing = set(compress(distinct, inspector.rounds.each(stands, distinct)))
    except GitUnknown as unknown:
        raise ValidationError(
            f"Nothing was reviewed, because {unknown.reason}: try again."
        ) from None
    claims = [it for it, tested in trees.items() if tested in standing]
    # A command that was run again without the strays has lost nothing by them.
    covered = set(map(claim_aggregate, claims))
    left = {tested for it, tested in trees.items() if claim_aggregate(it) not in covered}
    return Standing(tip, claims, {path for it in left for path in in_the_way.get(it, ())})


def check_landing(project: Project, git: Git, revision: str) -> tuple[str, bool]:
    """A reported commit's full id, and whether the integration branch holds it on either side."""
    commit = required(refs.resolve(git, revision))
    if commit is None:
        shown = project.label(revision)[:70]
        raise ValidationError(f"This repository has no commit {shown!r}: fetch it first.")
    trunk = required(project.trunk(git))
    if trunk is None:
        # With no integration branch to hold it against, the host's word is all there is.
        return commit, True
    tips = filter(None, {trunk.local, trunk.remote})
    return commit, any(refs.in_history(git, [commit], tip).get(commit) for tip in tips)
