"""The sync that a conversation's start and end set off, in a process that no agent waits for."""

import os
import sys

from provalume._project import ProjectLocation, locate
from provalume.config.automatic_sync import sync_settings
from provalume.conversation.traces import Traces


def start_sync(location: ProjectLocation) -> None:
    """Start one and return, if the user's own config asks for it and capture is not paused."""
    if not sync_settings().automatic or Traces(location.database).paused:
        return
    import subprocess

    location.refuse_tracked_store()
    # A client waits for a hook's pipes to close, and may kill its process group.
    subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(location.database)],
        cwd=location.root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def run_sync(location: ProjectLocation) -> None:
    """Sync once it is this process's turn, and leave the outcome for `doctor`."""
    from provalume.agents.hooks.deadline import Overdue, within
    from provalume.sync import automatic

    if not (database := location.database):
        return
    os.environ.update(automatic.NO_PROMPTS)
    with automatic.next_in_line(database) as is_next:
        # Any of these may have changed during the wait.
        settings = sync_settings()
        if not (is_next and settings.automatic and location.has_store) or Traces(database).paused:
            return
        try:
            with within(automatic.LONGEST_SECONDS):
                outcome = automatic.sync_unattended(location, fetch_only=settings.fetch_only)
        except Overdue:
            outcome = f"{automatic.FAILED}: it was stopped before it had finished."
        automatic.keep_outcome(database, outcome)


if __name__ == "__main__":
    run_sync(locate(sys.argv[1]))
