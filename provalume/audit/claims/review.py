"""Hold a branch against the claims that this store or a trusted key stands behind."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from provalume._project import Project
from provalume.audit.base_branch import Base
from provalume.audit.claims.accepted_checks import CHECKS_NAME, committed_checks
from provalume.audit.claims.changed_lines import (
    Broken,
    broken_citations,
    changed_spot,
    spot_of_check,
)
from provalume.audit.claims.check_runs import CheckRunner, Failure
from provalume.audit.claims.comparison import Comparison
from provalume.audit.claims.results import ClaimsReport, ClaimsRequest, Doubt, Severity, Spot
from provalume.briefing.history import RunHistory
from provalume.briefing.items import may_be_told
from provalume.briefing.setup_steps import Setup, find_setups, manifests
from provalume.briefing.statements import KINDS
from provalume.briefing.workspace import Workspace
from provalume.capture.fixes import tree_of
from provalume.errors import ValidationError
from provalume.git.trees import Tree, changed_between
from provalume.model import labels
from provalume.model.contexts import Context
from provalume.model.enums import IntegrationState, MemoryType
from provalume.model.lookups import statements_key
from provalume.model.memories import Memory
from provalume.model.payloads.facts import LineagePayload
from provalume.model.sentences import counted, listed
from provalume.text.plain_text import one_line, shorten
from provalume.track.citations import citations_of
from provalume.track.fact_checks import check_of

_LONGEST_STATEMENT = 300
_SEVERITIES = ("error", "warning", "info")


def review_claims(project: Project, base: Base | None, asked: ClaimsRequest) -> ClaimsReport:
    """Raises rather than give an answer for which git could not show all that it needs."""
    if base is None:
        raise ValidationError(
            "--claims compares a git branch with its base, and found none: name one with --base."
        )
    change = Comparison(project, base)
    with project.store.reading():
        standing = _standing(project)
        history = RunHistory(project.store)
        found = find_setups(history, Workspace(project, history), "")
        setups = {history.memory_id(it.check): it for it in found if manifests(it)}
    claims = [it for it in standing if citations_of(it) or check_of(it)]
    checked = [it for it in claims if check_of(it)]
    # A check may write files, so all that reads them comes first.
    broken = broken_citations(change, claims)
    doubts = [it for name, setup in setups.items() for it in _setup_doubts(change, name, setup)]
    accepted = committed_checks(change.git, change.base.tip) if asked.run_checks else {}
    commands = [it for it in dict.fromkeys(map(check_of, checked)) if it in accepted]
    failures = _failures(project, change, commands, asked.seconds)
    replaced = _replaced_on_landing(change, standing)
    for claim in claims:
        failure, successor = failures.get(check_of(claim)), replaced.get(claim.memory_id)
        for doubt in _claim_doubts(change, claim, broken.get(claim.memory_id, []), failure):
            reason = f"{doubt.reason}, and {(successor or '')[:12]} replaces it on landing"
            doubts.append(replace(doubt, severity="info", reason=reason) if successor else doubt)
    doubts.sort(key=lambda it: (_SEVERITIES.index(it.severity), it.path, it.line or 0))
    notes = tuple(_notes(change.base, checked, accepted, asked))
    examined = len(claims) + len(setups)
    return ClaimsReport(
        change.base.name, change.fork, examined, len(commands), tuple(doubts), notes
    )


def _standing(project: Project) -> list[Memory]:
    """Whichever branch stated one, it is about the base if its lines or its check hold there."""
    return [
        it
        for kind in KINDS
        for it in project.store.ranked(statements_key(kind))
        if it.is_current and may_be_told(it)
        if it.integration_state is not IntegrationState.REVERTED and it.doubt != "abandoned"
    ]


def _replaced_on_landing(change: Comparison, standing: Sequence[Memory]) -> dict[str, str]:
    """The successor of each fact that was restated on this branch, by id."""
    return {
        earlier: it.memory_id
        for it in standing
        for earlier in LineagePayload.read(it.content).on_landing
        if (it.branch and it.branch == change.branch) or it.commit_sha in change.commits
    }


def _failures(
    project: Project, change: Comparison, commands: Sequence[str], seconds: float
) -> dict[str, Failure]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        runner = CheckRunner(project, change, Path(folder), seconds)
        return {it: failure for it in commands if (failure := runner.failure_of(it))}


def _claim_doubts(
    change: Comparison, claim: Memory, broken: Sequence[Broken], failure: Failure | None
) -> Iterator[Doubt]:
    def doubt(severity: Severity, reason: str, spot: Spot) -> Doubt:
        kind = "decision" if claim.memory_type is MemoryType.DECISION else "fact"
        statement = shorten(one_line(claim.text), _LONGEST_STATEMENT)
        return Doubt(claim.memory_id, kind, severity, reason, statement, *change.as_shown(spot))

    if failure:
        command, spot = check_of(claim), None
        # Only a failure that is the branch's doing is put on its lines.
        if failure.severity == "error" and broken:
            spot, broken = broken[0].spot, broken[1:]
        elif failure.severity == "error":
            spot = spot_of_check(change, claim, command)
        failed = doubt(failure.severity, failure.reason, spot or _listing(change, command))
        yield replace(failed, check=command, excerpt=shorten(failure.excerpt, _LONGEST_STATEMENT))
    yield from (doubt("warning", *it) for it in broken)


def _listing(change: Comparison, command: str) -> Spot:
    return Spot(CHECKS_NAME, committed_checks(change.git, change.head).get(command))


def _setup_doubts(change: Comparison, memory_id: str, setup: Setup) -> Iterator[Doubt]:
    """One for each changed manifest, unless the base's is already not the one that it read."""
    paths = [it for it in dict.fromkeys(manifests(setup)) if it in change.changed]
    then = tree_of(Context.of(setup.check.event)) if paths else None
    outdated = changed_between(change.git, then, Tree(change.fork, {})) if then else None
    steps = "\n".join(shorten(one_line(it.text), _LONGEST_STATEMENT) for it in setup.works)
    for path in (it for it in paths if it not in (outdated or ())):
        reason = f"it reads {labels.name(path, 200)}, which has changed"
        spot = change.as_shown(changed_spot(change, path))
        yield Doubt(memory_id, "set-up", "warning", reason, steps, *spot)


def _notes(
    base: Base, checked: Sequence[Memory], accepted: Mapping[str, int], asked: ClaimsRequest
) -> Iterator[str]:
    commands, file = set(map(check_of, checked)), f"{CHECKS_NAME} on {labels.name(base.name)}"
    if left := len(commands - accepted.keys()):
        remedy = f"not listed in {file}. Run `provalume verify --write-checks`, and land that file"
        why = remedy if asked.run_checks else "add --run-checks"
        yield f"{counted(left, 'check')} not run: {why}."
    if unused := [f"line {line}" for it, line in accepted.items() if it not in commands]:
        yield f"Not run from {file}: {listed(unused, 5)}. No trusted fact has exactly that check."
