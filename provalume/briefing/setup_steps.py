"""The set-up: the steps, in order, that took a checkout to its first passing check."""

import posixpath
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice

from provalume._named_tuple import NamedTuple
from provalume.briefing.commands import closeness, is_within, step_identity
from provalume.briefing.history import RunHistory, RunStep
from provalume.briefing.workspace import Workspace
from provalume.text.remedies import FITS, MAY_FIT, Effect, effect_of, may_change, tie
from provalume.text.shell import Work
from provalume.text.shell.environments import (
    adds_dependency,
    environment_made,
    installs_project,
    manifests_read,
)
from provalume.text.shell.purposes import Purpose, purpose_of
from provalume.text.shell.words import is_anchored, is_temporary, locate

MOST_STEPS = 8
_MOST_RUNS, _MOST_EARLIER_RUNS = 12, 4

_Done = tuple[RunStep, Work]


class Setup(NamedTuple):
    steps: tuple[_Done, ...]
    # The first check that passed after them.
    check: RunStep
    runs: int = 1
    # The errors that its run had met by then.
    causes: tuple[str, ...] = ()
    # Whether the run went on to fail its tests, and never passed them.
    fell_short: bool = False

    @property
    def works(self) -> list[Work]:
        return [work for _, work in self.steps]

    @property
    def identity(self) -> frozenset[str]:
        return frozenset(step_identity(work) for work in self.works)

    @property
    def cures(self) -> set[str]:
        """The steps other than installs that its run was seen to need."""
        cured = (it for it in self.works if tie(it, self.causes) >= FITS)
        return {step_identity(it) for it in cured if effect_of(it) is not Effect.INSTALL}

    @property
    def made_its_environment(self) -> bool:
        check = self.check.parts[0].text
        return any((made := environment_made(it)) and made in check for it in self.works)

    @property
    def package(self) -> str:
        """The folder that all of it happens in. Empty for the whole project."""
        folders = [work.directory for work in self.works if not is_anchored(work.directory)]
        return posixpath.commonpath(folders) if folders else ""


def find_setups(history: RunHistory, workspace: Workspace, folder: str) -> list[Setup]:
    """One set-up for each package that has its own, that of `folder` first."""
    found = _of_latest_runs(history, workspace)
    agreeing = Counter(it.identity for it in found)
    fuller = [(it.identity, it.cures) for it in found if it.cures]

    def merit(setup: Setup) -> tuple[int, ...]:
        """A run in a checkout that was set up already shows only a part, however often."""
        whole = any(map(installs_project, setup.works))
        fullest = whole, setup.made_its_environment, not _skips_a_cure(setup, fuller)
        tested = purpose_of(setup.check.parts[0]) is Purpose.TEST
        allowed = all(map(history.may_offer, setup.works))
        return *fullest, tested, allowed, agreeing[setup.identity], -len(setup.steps)

    best: dict[str, Setup] = {}
    for setup in sorted(found, key=merit, reverse=True):
        best.setdefault(setup.package, setup._replace(runs=agreeing[setup.identity]))
    return sorted(best.values(), key=lambda it: -max(closeness(w, folder) for w in it.works))


def _of_latest_runs(history: RunHistory, workspace: Workspace) -> list[Setup]:
    """Newest first. Runs that follow a briefing do not fail, so only an earlier one shows why.

    That one counts as long as it holds all the steps of a recent set-up.
    """
    latest = [*islice(history.prepared_runs(), _MOST_RUNS)]
    earlier = (it for it in history.struggling_runs() if it not in latest)
    found: dict[str, Setup] = {}
    cures: set[str] = set()
    for run in reversed([*latest, *islice(earlier, _MOST_EARLIER_RUNS)]):
        if setup := _of_run(history, workspace, run, cures):
            found[run] = setup
            cures |= setup.cures
    recent = {found[run].identity for run in latest if run in found}
    return [it for it in reversed(found.values()) if any(map(it.identity.issuperset, recent))]


def _skips_a_cure(setup: Setup, others: Iterable[tuple[frozenset[str], set[str]]]) -> bool:
    """Whether it is another set-up less a step that was needed, and may have been done before.

    A run that started from nothing shows instead that the step is needed no longer.
    """
    identity = setup.identity
    if not any(identity < steps and cures - identity for steps, cures in others):
        return False
    lacked = any(installs_project(it) and tie(it, setup.causes) >= FITS for it in setup.works)
    return not (lacked or setup.made_its_environment)


def manifests(setup: Setup) -> list[str]:
    """The manifests and lock files that it read, from the root. Not all of them need exist."""
    return [locate(work.directory, it) for work in setup.works for it in manifests_read(work)]


def doubts(setup: Setup, workspace: Workspace) -> list[str]:
    """The manifests and lock files that it read, and that have changed since."""
    return workspace.changed_since(setup.check, manifests(setup))


def environments(setup: Setup) -> list[str]:
    """The folders that it makes, such as `.venv` and `node_modules`."""
    made = (locate(it.directory, name) for it in setup.works if (name := environment_made(it)))
    return list(dict.fromkeys(made))


def _of_run(
    history: RunHistory, workspace: Workspace, run: str, cures: Container[str]
) -> Setup | None:
    """`cures` has the steps that earlier runs needed, which a briefed run takes without failing."""
    done: list[_Done] = []
    causes: list[str] = []
    found = None
    for step in history.steps(run):
        purpose = purpose_of(step.parts[0]) if step.passed and step.parts else None
        if step.failed:
            causes += step.errors.values()
            if found and Purpose.TEST in map(purpose_of, step.parts):
                found = found._replace(fell_short=True)
        elif purpose in (None, Purpose.INSTALL) or (
            purpose is Purpose.BUILD and (causes or step_identity(step.parts[0]) in cures)
        ):
            done += [(step, it) for it in step.parts if may_change(it) or tie(it, causes) >= FITS]
        if purpose in (None, Purpose.INSTALL, Purpose.FORMAT) or not history.memory_of(step):
            continue
        steps = _needed(done, step.parts[0], causes, cures)
        usable = not any(
            history.is_withdrawn(it[0]) or workspace.is_unavailable(*it) for it in steps
        )
        usable = usable and all(
            history.may_offer(it) or history.alternative_to(it) for _, it in steps
        )
        # A linter may pass long before the tests can start, so the first passing tests end it.
        if steps and usable and (found is None or purpose is Purpose.TEST):
            found = Setup(steps, step, causes=tuple(causes))
        if purpose is Purpose.TEST:
            return found and found._replace(fell_short=False)
    return found


def _needed(
    done: Sequence[_Done], check: Work, causes: Sequence[str], cures: Container[str]
) -> tuple[_Done, ...]:
    """The steps without their dead ends. Empty if they cannot be offered as they stand."""
    # Of two tries at the same thing, the later is the one that worked.
    latest = {_aim(work): work for _, work in done}.values()
    kept = {
        work.key: (step, work)
        for step, work in done
        if work in latest and not _is_outdone(work, latest)
        if _is_setup(work, causes) or step_identity(work) in cures
    }
    steps = list(_for_environment_of(check, list(kept.values())))
    works = [work for _, work in steps]
    telling = any(installs_project(it) or tie(it, causes) >= FITS for it in works)
    telling = telling or any(
        (made := _virtual_environment(it)) and made in check.text for it in works
    )
    return tuple(steps) if telling and len(works) <= MOST_STEPS else ()


def _aim(work: Work) -> tuple[str, ...]:
    """What a step is for, whichever versions of its packages it asks for."""
    unpinned = (re.split(r"(?<=\w)[=<>~!@]", target)[0] for target in work.targets)
    return (work.action, work.directory, *unpinned, *work.scope)


def _is_outdone(work: Work, others: Iterable[Work]) -> bool:
    """Whether another step installs the same with extras, as `.[test]` does `.`."""
    if work.tool != "pip" and not work.action.startswith("uv pip"):
        return False
    aim = _aim(work)
    plain = (
        tuple(it.partition("[")[0] for it in _aim(other))
        for other in others
        if other.runner == work.runner and _aim(other) != aim
    )
    return aim in plain


def _is_setup(work: Work, causes: Sequence[str]) -> bool:
    """Adding a dependency, or clearing a cache, is part of one run's task."""
    if adds_dependency(work) or is_temporary(work.directory):
        return False
    effect = effect_of(work)
    if effect is Effect.BUILD:
        return tie(work, causes) >= MAY_FIT
    return effect is not Effect.CLEANING and not work.action.endswith(("uninstall", "remove"))


def _for_environment_of(check: Work, steps: Sequence[_Done]) -> Iterator[_Done]:
    """Leave out an environment that the check did not run in, and what was put anywhere else."""
    made = {name: work for _, work in steps if (name := _virtual_environment(work))}
    used = next((name for name in made if name in check.text), "")
    # Activated in one line, an environment is in force in the next without being named.
    activated = any(work.action in ("source", ".") for _, work in steps)
    unused = [name for name in made if name != used and not activated]
    for step, work in steps:
        outside = bool(used) and work.tool == "pip" and used not in work.text and not activated
        if not outside and not _names_any(work, unused) and _reaches(work, check):
            yield step, work


def _virtual_environment(work: Work) -> str:
    return environment_made(work) if work.tool in ("venv", "virtualenv") else ""


def _names_any(work: Work, names: Iterable[str]) -> bool:
    return any(name in work.targets or f"{name}/" in work.text for name in names)


def _reaches(work: Work, check: Work) -> bool:
    """One package's install does nothing for its sibling's check."""
    related = is_within(check.directory, work.directory) or is_within(
        work.directory, check.directory
    )
    return related or is_anchored(work.directory)
