"""Setting a client up, or taking it out, and the report of what that changed."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from provalume._project import ProjectLocation, open_project
from provalume.agents.mcp import sdk
from provalume.agents.setup import (
    entries,
    file_changes,
    git_excludes,
    path_search,
    plan,
    portable,
    targets,
)
from provalume.agents.setup.settings_files import SettingsFile, settings_files
from provalume.agents.setup.targets import Target
from provalume.agents.setup.team_ledger import ledger_notice
from provalume.audit.doctor import Diagnosis
from provalume.errors import ValidationError
from provalume.git import home
from provalume.model.values import Json, Value
from provalume.text.plain_text import clean
from provalume.text.secrets.redaction import redact

_COMMIT = (
    "Commit {}. In each clone, `provalume init` then turns capture on, and `provalume setup {}`"
    " adds the MCP server."
)


@dataclass(frozen=True)
class FileReport(Value):
    path: str
    # create, update, delete or unchanged
    action: str
    # Our entries in it afterwards, a line each.
    entries: tuple[str, ...]
    diff: str
    backup: str | None


@dataclass(frozen=True)
class SetupReport(Value):
    client: str
    # False when the changes were only worked out.
    applied: bool
    store: str | None
    files: tuple[FileReport, ...]
    hooks: tuple[str, ...] = ()
    hold: bool = False
    mcp: bool = False
    # For a client whose settings we do not know: what to add to them.
    entry: Json | None = None
    notes: tuple[str, ...] = ()
    next_step: str = ""
    checks: tuple[Diagnosis, ...] = ()

    _derived = ("ok",)

    @property
    def ok(self) -> bool:
        return all(check.ok for check in self.checks)


def found_targets(*, removing: bool, shared: bool = False) -> list[Target]:
    """The clients that `setup` deals with when it is given none."""
    if removing:
        return [
            it for it in targets.TARGETS.values() if (it.hooks_file if shared else it.servers_file)
        ]
    serves = not shared and not sdk.problem()
    if found := [it for it in targets.installed_targets() if it.hooks_file or serves]:
        return found
    raise ValidationError(f"No agent client was found: name one of {', '.join(targets.TARGETS)}.")


def set_up(
    location: ProjectLocation,
    target: Target,
    *,
    hold: bool | None = None,
    config: Path | None = None,
    write: bool = True,
    verify: bool = False,
    shared: bool = False,
) -> SetupReport:
    """Wire a client. With `hold` None, hooks that are already there keep their mode."""
    _check_request(location, target, hold=bool(hold))
    target = targets.shared_target(target) if shared else target
    found = settings_files(location, target, config)
    hold = plan.is_held(found) if hold is None else hold
    changes = [plan.plan_setup(location, file, hold=hold) for file in found]
    hidden, copies = plan.private_files(location, changes), {}
    if write:
        file_changes.check(changes)
        open_project(location).store.close()
        copies = file_changes.apply(location, changes, removing=False)
        git_excludes.hide(location, hidden)
        git_excludes.reveal(location, [it.real for it in found if shared])
        hidden = [it for it in hidden if not git_excludes.is_visible(location, it)]
    wired = [change.file._replace(raw=change.after) for change in changes]
    server = _server(location, target, wired)
    listed = {target.servers_key: {targets.SERVER_NAME: entries.server_entry(server or [""])}}
    return SetupReport(
        client=target.name,
        applied=write,
        store=str(location.database) if location.has_store else None,
        files=_reports(location, changes, copies),
        hooks=tuple(targets.hook_events(target)),
        hold=hold,
        mcp=bool(server),
        entry=None if found else listed,
        notes=tuple(plan.cautions(location, changes, hidden, written=write)),
        next_step=_next_step(target, found),
        checks=_verify(location, target, config) if verify else (),
    )


def with_ledger_notice(location: ProjectLocation, report: SetupReport) -> SetupReport:
    """The report, with word of a team's ledger that this store has yet to sync with."""
    notice = ledger_notice(location)
    return replace(report, notes=(*report.notes, notice)) if notice else report


def take_out(
    location: ProjectLocation,
    target: Target,
    *,
    config: Path | None = None,
    write: bool = True,
    shared: bool = False,
) -> SetupReport:
    """Undo `set_up`, or with `shared` only a team's hooks. What has been remembered stays."""
    if location.checkout and location.database and location.has_store:
        # Backups that came with a clone would be written into the user's settings.
        home.refuse_if_tracked(location.database, location.checkout)
    found = [] if shared else settings_files(location, target, config)
    if shared or target.shared_hooks_file:
        teams = settings_files(location, targets.shared_target(target))
        found += [it for it in teams if it.has_shared_hooks()]
    changes = [plan.plan_removal(location, file) for file in found]
    copies = {}
    if write:
        file_changes.check(changes)
        copies = file_changes.apply(location, changes, removing=True)
        git_excludes.reveal(location, [it.file.real for it in changes])
    store = str(location.database) if location.has_store else None
    return SetupReport(target.name, write, store, _reports(location, changes, copies))


def _check_request(location: ProjectLocation, target: Target, *, hold: bool) -> None:
    if location.root == Path.home().resolve():
        # There the same file names are the user's settings for every project.
        raise ValidationError("This is your home folder: run setup in a project's folder.")
    if not target.hooks_file:
        if hold:
            raise ValidationError(f"{target.name} gets no hooks: leave out --hold.")
        sdk.require()


def _next_step(target: Target, found: Sequence[SettingsFile]) -> str:
    if target.shared:
        return _COMMIT.format(target.hooks_file, target.name)
    return target.trust_step if target.name != targets.OTHER or not found else ""


def _server(location: ProjectLocation, target: Target, found: Sequence[SettingsFile]) -> list[str]:
    if sdk.problem():
        return []
    if not found:
        return targets.server_line(target, location.root)
    return [word for file in found for word in file.server_words()]


def _verify(
    location: ProjectLocation, target: Target, config: Path | None
) -> tuple[Diagnosis, ...]:
    from provalume.agents.setup.round_trips import round_trips

    found = settings_files(location, target, config)
    server = portable.server_to_verify(location, _server(location, target, found))
    return tuple(round_trips(location, target, found, server))


def _reports(
    location: ProjectLocation, changes: Sequence[plan.FileChange], copies: Mapping[Path, Path]
) -> tuple[FileReport, ...]:
    return tuple(
        FileReport(
            plan.display_path(location, it.file.path),
            it.action,
            tuple(map(_safe, _describe(it.file._replace(raw=it.after)))),
            _safe(it.diff()),
            plan.display_path(location, copies[it.file.path]) if it.file.path in copies else None,
        )
        for it in changes
    )


def _describe(file: SettingsFile) -> Iterator[str]:
    if hooks := file.hooks():
        yield f"On {', '.join(it.event for it in hooks)}:"
        yield f"  {path_search.without_search(hooks[0].hook.line)}"
    if words := file.server_words():
        yield f"MCP server {file.server}:"
        yield f"  {shlex.join(words)}"


def _safe(shown: str) -> str:
    # A line that we share with another server may hold its key.
    return redact(clean(shown))[0]
