"""Telling early that a conversation would say nothing and record nothing, as it mostly does.

This loads little and only reads. It may miss a quiet moment, but never takes another for one:
at any doubt the answer is False, and `Conversation` decides.
"""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from provalume._named_tuple import NamedTuple
from provalume._project import ProjectLocation
from provalume.capture.waiting_folders import WaitingFolders
from provalume.conversation.traces import Traces, compaction_note
from provalume.text.look_ups import FILE_READERS, read_look_up
from provalume.text.plain_text import clean

_WAIT_SECONDS = 0.1
_MOST_PATHS, _DEEPEST = 20, 30
_QUOTING = str.maketrans("", "", "'\"\\\n")


class QuietCheck(NamedTuple):
    """Questions about one model's conversation. They raise if the store cannot be read."""

    location: ProjectLocation
    run_id: str
    subagent: str
    # Where commands run and relative paths start.
    cwd: str

    def prompt(self, text: str) -> bool:
        from provalume.text.search.tasks import read_task

        return not any(read_task(text)) and self._is_quiet()

    def read(self, paths: Sequence[str]) -> bool:
        return self._is_quiet(paths=paths)

    def command(self, line: str, cwd: str, *, has_run: bool, was_checked: bool = False) -> bool:
        """With `was_checked`, what stands against the line was told before it ran."""
        commands = read_look_up(line)
        if commands is None:
            return False
        shown = (words[1:] for words in commands if has_run and words[0] in FILE_READERS)
        paths = [os.path.join(cwd, it) for words in shown for it in words]  # noqa: PTH118
        if was_checked:
            return self._is_quiet(paths=paths) if paths else self._has_nothing_due()
        return self._is_quiet(line, [words[0] for words in commands], paths)

    def _is_quiet(
        self, line: str = "", programs: Sequence[str] = (), paths: Sequence[str] = ()
    ) -> bool:
        """Whether nothing is due, no rule names a program, and no word or path lists a memory."""
        start = self.location.root / self.cwd
        typed = [start / clean(it) for it in paths[:_MOST_PATHS]]
        files = {Path(way(it)) for it in typed for way in (os.path.normpath, os.path.realpath)}
        if paths[_MOST_PATHS:] or any(len(it.parts) > _DEEPEST for it in files):
            return False
        if not self._has_nothing_due():
            return False
        from provalume.store import listings
        from provalume.store.database import Database

        with (
            closing(Database(self.location.database, wait=_WAIT_SECONDS)) as store,
            store.snapshot(),
        ):
            if not listings.has_current_indexes(store) or listings.names_any(store, line, files):
                return False
            ruled = " ".join(listings.ruled_commands(store)).translate(_QUOTING)
        return not any(it in ruled for it in programs)

    def _has_nothing_due(self) -> bool:
        """Whether no briefing is owed and no record waits. It does not open the store."""
        self.location.refuse_tracked_store()
        # A project's own patterns may change a line before it is read.
        if self.location.settings().redaction_patterns:
            return False
        owed = Traces(self.location.database).has(compaction_note(self.run_id, self.subagent))
        return not (owed or any(it.records() for it in WaitingFolders(self.location).all()))
