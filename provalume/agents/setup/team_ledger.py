"""What `setup` and `doctor` say of a team's ledger, and of syncing with it automatically."""

from collections.abc import Iterator
from contextlib import closing, suppress

from provalume._project import ProjectLocation, open_project
from provalume.audit.doctor import Diagnosis
from provalume.config import user_config
from provalume.config.automatic_sync import sync_settings
from provalume.errors import ProvalumeError

_PATIENCE_SECONDS = 5


def ledger_notice(location: ProjectLocation) -> str:
    """Empty unless the remote has a ledger that this store has never synced with."""
    from provalume.sync import automatic

    with suppress(ProvalumeError), closing(open_project(location)) as project:
        if automatic.has_joined(project):
            return ""
        if automatic.team_has_ledger(project, _PATIENCE_SECONDS):
            found = "Your team has a ledger: `provalume sync` fetches its memories and sends yours."
            if sync_settings().automatic:
                return f"{found} By your config, so does each conversation."
            return (
                f"{found} To sync when a conversation starts and ends, put `automatic = true`"
                f" under [sync] in {user_config.path()}."
            )
    return ""


def sync_diagnoses(location: ProjectLocation) -> Iterator[Diagnosis]:
    """Nothing unless the user has asked for automatic syncs."""
    try:
        if not (sync_settings().automatic and location.database and location.has_store):
            return
        location.refuse_tracked_store()
    except ProvalumeError as error:
        cause, _, remedy = str(error).rpartition(": ")
        yield Diagnosis("sync", f"not automatic: {cause}", remedy, False)
        return
    from provalume.sync import automatic

    when, outcome = automatic.last_outcome(location.database)
    detail = f"automatic; at {when} it {outcome}" if when else "automatic; none has ended yet"
    remedy = "mend that, and try `provalume sync`. The next conversation tries again."
    yield Diagnosis("sync", detail, remedy if outcome.startswith(automatic.FAILED) else "", False)
