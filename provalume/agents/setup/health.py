"""For `doctor`: is each client wired, wholly, to a program that is still there?"""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from provalume._project import ProjectLocation
from provalume.agents.mcp import sdk
from provalume.agents.setup import backups, launch, plan, portable, targets, variables
from provalume.agents.setup.settings_files import SettingsFile, needs_main_wired, settings_files
from provalume.agents.setup.switches import has_plugin, switches_off
from provalume.agents.setup.targets import TARGETS, Target
from provalume.agents.setup.team_ledger import sync_diagnoses
from provalume.audit.doctor import Diagnosis
from provalume.conversation.traces import Traces
from provalume.errors import ProvalumeError


def setup_diagnoses(location: ProjectLocation) -> list[Diagnosis]:
    """None is fatal, and a client that the user has not wired is no cause for a warning."""
    try:
        recorded = {record.client: record.path for record in backups.all_backups(location)}
    except ProvalumeError:
        recorded = {}
    checks, unwired = [], []
    for target in TARGETS.values():
        # Settings outside the project are looked at only if setup has written to them.
        if target.servers_file or target.name in recorded:
            check = _check(location, target, recorded.get(target.name))
            if check:
                checks.append(check)
            if target.hooks_file and not check:
                unwired.append(target.name)
    if unwired:
        hint = "" if checks else "; `provalume setup CLIENT` wires one"
        checks.append(Diagnosis("clients", f"not wired: {', '.join(unwired)}{hint}", fatal=False))
    return [*checks, *sync_diagnoses(location)]


def _check(location: ProjectLocation, target: Target, written: Path | None) -> Diagnosis | None:
    again = f"run `provalume setup {target.name}`"
    try:
        found = _files_in_use(location, target, written)
        hooks = [it for file in found for it in file.hooks()]
        server = [word for file in found for word in file.server_words()]
        withheld = [it for file in found for it in _withheld_variables(file)]
    except ProvalumeError as error:
        cause, _, remedy = str(error).rpartition(": ")
        return Diagnosis(target.name, f"cannot tell: {cause}", remedy if written else "", False)
    if not hooks and target.name == "claude-code" and has_plugin(location.root):
        fault = next(_obstacles(location, target, [], searches=True), None)
        if fault:
            return Diagnosis(target.name, *fault, fatal=False)
        return _in_use(location, target, "wired (the plugin)")
    if not hooks and not server:
        return None
    shared = any(it.hook.shared for it in hooks)
    programs = [it.hook.program for it in hooks if not it.hook.shared]
    if server:
        programs.append(launch.server_program(server))
    if gone := next((it for it in programs if shutil.which(it) is None), None):
        return Diagnosis(target.name, f"wired to {gone}, which is gone", f"{again}.", False)
    if fault := next(hook_faults(location, target, found), None):
        again = f"run `provalume setup {target.name} --shared`" if shared else again
        return Diagnosis(target.name, fault[0], fault[1] or f"{again}.", False)
    if server and launch.server_program(server) == launch.program()[0] and sdk.problem():
        return Diagnosis(target.name, "its MCP server cannot start", f"{sdk.remedy()}.", False)
    named = any(file.server in file.document().table(target.servers_key) for file in found)
    if not named and not shared and not sdk.problem():
        return Diagnosis(target.name, "partly wired: no MCP server", f"{again}.", False)
    if withheld:
        detail = f"its MCP server is not passed {', '.join(withheld)}, which the reviewer needs"
        return Diagnosis(target.name, detail, f"{again}.", False)
    kind = "shared hooks" if shared else "hooks"
    parts = [f"holding {kind}" if hooks[0].hook.hold else kind] if hooks else []
    if server:
        parts.append("MCP")
    elsewhere = "" if programs[:1] in ([], launch.program()[:1]) else f" to {programs[0]}"
    return _in_use(location, target, f"wired ({' and '.join(parts)}){elsewhere}")


def _files_in_use(
    location: ProjectLocation, target: Target, written: Path | None
) -> list[SettingsFile]:
    """The client's files, with the team's hooks in place of the user's if those are absent."""
    found = settings_files(location, target, None if target.servers_file else written)
    if target.shared_hooks_file and not any(file.hooks() for file in found):
        teams = settings_files(location, targets.shared_target(target))
        if any(file.hooks() for file in teams):
            found = [*teams, *(file for file in found if not file.holds_hooks)]
    return found


def _withheld_variables(file: SettingsFile) -> list[str]:
    if not file.server_words():
        return []
    return variables.unforwarded(file.document(), file.target, file.server)


def _in_use(location: ProjectLocation, target: Target, wired: str) -> Diagnosis:
    if not location.has_store:
        remedy = f"run `provalume setup {target.name}`."
        return Diagnosis(target.name, f"{wired}, but there is no store", remedy, False)
    if needs_main_wired(location, target):
        remedy = f"run `provalume setup {target.name}` in {location.main_root}."
        return Diagnosis(target.name, "it reads only the main worktree's hooks", remedy, False)
    # A client that does not trust its hooks skips them, and Codex says nothing of it.
    if (
        target.hooks_file
        and location.database
        and not Traces(location.database).has_heard(target.name)
    ):
        wired += "; nothing captured yet: the client must trust the hooks first"
    return Diagnosis(target.name, wired, fatal=False)


def hook_faults(
    location: ProjectLocation, target: Target, found: Sequence[SettingsFile]
) -> Iterator[tuple[str, str]]:
    """Each reason why hooks would miss or repeat events, with a remedy if setup is not one."""
    for file in (it for it in found if it.holds_hooks):
        lines = [it.hook.line for it in file.hooks()]
        yield from _obstacles(location, target, lines, searches=file.has_shared_hooks())
        wired = [(it.event, it.matcher) for it in file.hooks()]
        wanted = targets.hook_events(target).items()
        if missing := [event for event, matcher in wanted if (event, matcher) not in wired]:
            yield f"partly wired: no current hook for {', '.join(missing)}", ""
        if len(wired) > len(dict(wired)):
            yield "a hook is there twice", ""


def _obstacles(
    location: ProjectLocation, target: Target, lines: Sequence[str], *, searches: bool
) -> Iterator[tuple[str, str]]:
    """What keeps well-written hooks from running. With `searches`, they look for us on PATH."""
    for setting, path in switches_off(target.name, location.root, lines):
        where = plan.display_path(location, path)
        yield "its hooks are switched off", f"take {setting} out of {where}."
    if searches and not portable.is_on_path(location):
        yield f"its wiring {portable.NOT_ON_PATH}", portable.INSTALL
