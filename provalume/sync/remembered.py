"""The one sync that an agent may ask for: a fetch, from where the operator last synced."""

from provalume._project import Project
from provalume.sync.sync import SyncReport, SyncRequest, sync


def fetch_remembered(project: Project) -> SyncReport | None:
    """Take in what is new, and send nothing. None if this store has never synced."""
    with project.store.reading():
        remote = project.store.setting("remote")
    return sync(project, SyncRequest(remote, fetch_only=True)) if remote else None
