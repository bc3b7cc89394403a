"""Setting a client up, or taking it out, and the report of what that changed."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from provalume._project import ProjectLocation, open_project
from provalume.agents.mcp import sdk
from provalume.agents.setup import entries, file_changes, git_excludes, plan, targets
from provalume.agents.setup.settings_files import SettingsFile, settings_files
from provalume.agents.setup.targets import Target
from provalume.audit.doctor import Diagnosis
from provalume.errors import ValidationError
from provalume.git import home
from provalume.model.values import Json, Value
from provalume.text.plain_text import clean
from provalume.text.secrets.redaction import redact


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


def found_targets(*, removing: bool) -> list[Target]:
    """The clients that `setup` deals with when it is given none."""
    if removing:
        return [it for it in targets.TARGETS.values() if it.servers_file]
    if found := [it for it in targets.installed_targets() if it.hooks_file or not sdk.problem()]:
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
) -> SetupReport:
    """Wire a client. With `hold` None, hooks that are already there keep their mode."""
    _check_request(location, target, hold=bool(hold))
    found = settings_files(location, target, config)
    hold = plan.is_held(found) if hold is None else hold
    changes = [plan.plan_setup(location, file, hold=hold) for file in found]
    hidden, copies = plan.private_files(location, changes), {}
    if write:
        file_changes.check(changes)
        open_project(location).store.close()
        copies = file_changes.apply(location, changes, removing=False)
        git_excludes.hide(location, hidden)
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
        notes=tuple(plan.cautions(location, changes, hidden)),
        next_step=target.trust_step if target.name != targets.OTHER or not found else "",
        checks=_verify(location, target, config) if verify else (),
    )


def take_out(
    location: ProjectLocation, target: Target, *, config: Path | None = None, write: bool = True
) -> SetupReport:
    """Undo `set_up`. What has been remembered stays."""
    if location.checkout and location.database and location.has_store:
        # Backups that came with a clone would be written into the user's settings.
        home.refuse_if_tracked(location.database, location.checkout)
    changes = [
        plan.plan_removal(location, file) for file in settings_files(location, target, config)
    ]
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
    return tuple(round_trips(target, found, _server(location, target, found)))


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
        yield f"  {hooks[0].hook.line}"
    if words := file.server_words():
        yield f"MCP server {file.server}:"
        yield f"  {shlex.join(words)}"


def _safe(shown: str) -> str:
    # A line that we share with another server may hold its key.
    return redact(clean(shown))[0]
