"""`doctor`: diagnose the installation, the store, the user's config and the extensions."""

import json
import os
import platform
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from provalume._project import Project, ProjectLocation, open_project
from provalume._version import __version__
from provalume.audit import journal_audit
from provalume.config import user_config
from provalume.config.settings import SETTINGS_NAME, agent_shell
from provalume.errors import IntegrityError, ProvalumeError
from provalume.extensions.config import enabled
from provalume.git.checkout import STORE_FOLDER
from provalume.git.home import is_sheltered
from provalume.git.process import Git, Unanswered
from provalume.journal.intake import UNSCRUBBED
from provalume.journal.upgrade import UpgradeProgress
from provalume.model.sentences import counted
from provalume.model.values import Value
from provalume.proposals.model_review.questions import FIELDS
from provalume.proposals.model_review.reviewer import configured_reviewer
from provalume.store import inspection, queries
from provalume.store.writer import lost_tail
from provalume.track.scan_progress import scan_backlog

OLDEST_SQLITE = (3, 35)
OLDEST_GIT = (2, 31)
_LOCK_WAIT = 2.0
_MOST_AUDITED = 20_000
_RECOVER = "run `provalume recover`, which keeps the old file and every intact event."


@dataclass(frozen=True)
class Diagnosis(Value):
    check: str
    detail: str
    # Empty when the check passed.
    remedy: str = ""
    # Whether a failure stops Provalume from working.
    fatal: bool = True

    _derived = ("ok",)

    @property
    def ok(self) -> bool:
        return not self.remedy


def diagnose(location: ProjectLocation) -> list[Diagnosis]:
    shell = agent_shell()
    checks = [
        Diagnosis("provalume", f"{__version__}, loaded from {Path(__file__).parent.parent}"),
        Diagnosis("python", f"{platform.python_version()} on {platform.system()}"),
        _sqlite(),
        _git(location),
        Diagnosis(
            "shell", f"an agent's ({shell}): it can only propose" if shell else "an operator's"
        ),
        _settings(location),
        *_reviewer(),
        *_extensions(location),
    ]
    return (
        checks + list(_store(location)) if all(it.ok or not it.fatal for it in checks) else checks
    )


def _sqlite() -> Diagnosis:
    version, remedy = sqlite3.sqlite_version, "use a Python built with a newer SQLite."
    try:
        with closing(sqlite3.connect(":memory:")) as probe:
            probe.executescript("SELECT json('1'); CREATE VIRTUAL TABLE probe USING fts5(text)")
    except sqlite3.Error as error:
        return Diagnosis("sqlite", f"{version}: {error}", remedy)
    too_old = sqlite3.sqlite_version_info < OLDEST_SQLITE
    return Diagnosis("sqlite", version, remedy if too_old else "")


def _git(location: ProjectLocation) -> Diagnosis:
    version = Git(Path(location.root.anchor)).text("--version")
    if isinstance(version, Unanswered):
        return Diagnosis("git", "not found", "install git, so that evidence names its tree.", False)
    version = version.removeprefix("git version ")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        remedy = "install git {}.{} or later, which `scan` and `sync` need.".format(*OLDEST_GIT)
        return Diagnosis("git", f"{version} is too old", remedy, False)
    if location.checkout is None:
        return Diagnosis("git", f"{version}; this folder is not in a repository")
    if isinstance(location.checkout.git().text("rev-parse", "--git-dir"), Unanswered):
        remedy = "run `git status` here, and do what it says."
        return Diagnosis("git", f"{version} cannot read {location.root}", remedy, False)
    return Diagnosis("git", f"{version}, in {location.root}")


def _settings(location: ProjectLocation) -> Diagnosis:
    try:
        settings = location.settings()
    except ProvalumeError as error:
        return Diagnosis(
            "settings", str(error), f"correct {SETTINGS_NAME}; nothing is recorded until then."
        )
    if settings.unknown_keys:
        remedy = f"correct the spelling in {SETTINGS_NAME}, or upgrade Provalume."
        return Diagnosis("settings", f"ignoring {', '.join(settings.unknown_keys)}", remedy, False)
    return Diagnosis(
        "settings", f"redaction patterns of the project: {len(settings.redaction_patterns)}"
    )


def _reviewer() -> Iterator[Diagnosis]:
    """Nothing is sent to find this out."""
    try:
        if (reviewer := configured_reviewer()) is None:
            yield Diagnosis("reviewer", "off: no text goes to any model")
            return
        where = "loopback" if reviewer.is_loopback else "NOT loopback, so text leaves this machine"
        remedy = "use https, since anyone on the way can read it." if reviewer.is_exposed else ""
        told = f"{reviewer.model} ({reviewer.kind}) at {reviewer.endpoint}: {where}"
        yield Diagnosis("reviewer", told, remedy, False)
        yield Diagnosis(
            "reviewer is sent", f"the rubric, and a submitted draft's {', '.join(FIELDS)}"
        )
        holder = reviewer.key() and (reviewer.key_file or reviewer.key_env)
        yield Diagnosis("reviewer's key", f"from {holder}" if holder else "none")
    except ProvalumeError as error:
        cause, _, remedy = str(error).rpartition(": ")
        yield Diagnosis("reviewer", cause, remedy, False)


def _extensions(location: ProjectLocation) -> Iterator[Diagnosis]:
    try:
        if not (extensions := enabled()):
            yield Diagnosis("extensions", "none enabled")
        for extension in extensions:
            from provalume.extensions.health import examine

            sound, detail = examine(location, extension)
            remedy = "" if sound else f"mend or install it, or correct {user_config.path()}."
            yield Diagnosis(f"extension {extension.name}", detail, remedy, extension.fails_closed)
    except ProvalumeError as error:
        cause, _, remedy = str(error).rpartition(": ")
        yield Diagnosis("extensions", cause, remedy)


def _store(location: ProjectLocation) -> Iterator[Diagnosis]:
    if not location.has_store:
        yield Diagnosis("store", f"none at {location.database}", "run `provalume init`.", False)
        return
    step = "store"
    try:
        project = open_project(location, hurried=True)
        with closing(project.store):
            if progress := project.journal.found_upgrade:
                yield _upgrade(progress)
                return
            step = "integrity"
            yield from _contents(project)
            step = "writable"
            yield (writable := _writable(project))
            if writable.ok:
                yield from _unfinished(project)
    except ProvalumeError as error:
        cause, _, remedy = str(error).rpartition(": ")
        yield Diagnosis(step, cause, _RECOVER if isinstance(error, IntegrityError) else remedy)
        return
    except Exception as error:  # A damaged row may hold a value of any type.
        yield Diagnosis(
            step, f"{location.database} cannot be read ({type(error).__name__})", _RECOVER
        )
        return
    if location.checkout and location.database and location.database.parent.name == STORE_FOLDER:
        inside = location.database.is_relative_to(location.main_root)
        if inside and not is_sheltered(location.database):
            remedy = "run `provalume init` where .git/info/exclude can be written."
            yield Diagnosis("shelter", "`git clean -fdx` would delete the store", remedy, False)


def _upgrade(progress: UpgradeProgress) -> Diagnosis:
    detail = (
        f"in progress, at {progress.folded:,} of {progress.events:,} events;"
        " until it ends, hooks record and say nothing"
    )
    return Diagnosis(
        "upgrade", detail, "let the hooks finish it, or run `provalume rebuild`.", False
    )


def _contents(project: Project) -> Iterator[Diagnosis]:
    store = project.store
    with store.reading():
        newest = queries.list_events(store, ascending=False, limit=1)
        complaint = inspection.damage(store)
        altered = ", ".join(name for _, name in inspection.schema_differences(store))
        is_long = store.last_lamport() > _MOST_AUDITED
        for name in ("forks", "keys", "ledger"):
            json.loads(store.setting(name) or "{}")
    last = f"last event at {newest[0].recorded_at}" if newest else "no events yet"
    yield Diagnosis("store", f"{store.path}, {last}")
    if fault := complaint or (altered and f"missing or altered: {altered}"):
        yield Diagnosis("integrity", fault, _RECOVER)
    elif is_long:
        yield Diagnosis(
            "integrity", "hashes not checked, as the journal is long: `provalume audit`"
        )
    else:
        yield _audited(project)


def _audited(project: Project) -> Diagnosis:
    # A secret, or a body that the ledger lacks, is for `audit` to report: neither is damage here.
    errors = journal_audit.audit_journal(project, deep=True).errors
    for fault in (it for it in errors if it.check not in ("credential_scan", "missing_body")):
        cause, _, remedy = fault.message.rpartition(": ")
        derived = fault.check == "projection_consistency" and "rebuild" in remedy
        return Diagnosis("integrity", cause, "run `provalume rebuild`." if derived else _RECOVER)
    return Diagnosis("integrity", "sound: every hash matches, and the memories are the journal's")


def _unfinished(project: Project) -> Iterator[Diagnosis]:
    with project.store.writing(wait=_LOCK_WAIT):
        unscrubbed, (_, lost) = project.store.setting(UNSCRUBBED), lost_tail(project.store)
        backlog = scan_backlog(project.store)
    if backlog:
        detail = f"behind by {counted(backlog, 'event')}, so landings and reverts may be missing"
        yield Diagnosis("scan", detail, "run `provalume scan`.", False)
    if unscrubbed:
        detail = "erased text may still be in the store's files"
        yield Diagnosis("erasure", detail, "run `provalume erase --finish`.", False)
    if lost:
        detail = f"{counted(lost, 'event')} written last went missing, in a power cut or a restore"
        remedy = "run `provalume sync`, or `provalume import BACKUP --as-own`, or carry on."
        yield Diagnosis("history", detail, remedy, False)


def _writable(project: Project) -> Diagnosis:
    path = project.store.path
    if path and not all(os.access(it, os.W_OK) for it in (path, path.parent)):
        return Diagnosis(
            "writable", "no", "make the store, the files beside it and their folder writable."
        )
    with project.store.writing(wait=_LOCK_WAIT):
        return Diagnosis("writable", "yes")
