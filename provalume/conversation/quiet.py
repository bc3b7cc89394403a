"""Telling early that a conversation would say nothing and record nothing, as it mostly does.

This loads little and only reads. It may miss a quiet moment, but never takes another for one:
at any doubt the answer is False, and `Conversation` decides.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import combinations
from pathlib import Path

from provalume._named_tuple import NamedTuple
from provalume._project import ProjectLocation
from provalume.capture.waiting_folders import WaitingFolders
from provalume.conversation.traces import Traces, compaction_note
from provalume.model.index_keys import alternative_key, cited_key, named_key
from provalume.store import listings
from provalume.store.database import Database
from provalume.text.look_ups import FILE_READERS, read_look_up
from provalume.text.plain_text import clean
from provalume.text.search.words import command_words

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

    def command(self, line: str, cwd: str, *, has_run: bool) -> bool:
        commands = read_look_up(line)
        if commands is None:
            return False
        shown = (words[1:] for words in commands if has_run and words[0] in FILE_READERS)
        paths = [os.path.join(cwd, it) for words in shown for it in words]  # noqa: PTH118
        rejections = map(alternative_key, command_words(line))
        return self._is_quiet([words[0] for words in commands], rejections, paths)

    def _is_quiet(
        self, programs: Sequence[str] = (), keys: Iterable[bytes] = (), paths: Sequence[str] = ()
    ) -> bool:
        """Whether nothing is due, no rule names a program, and no key or path lists a memory."""
        start = self.location.root / self.cwd
        typed = [start / clean(it) for it in paths[:_MOST_PATHS]]
        files = {Path(way(it)) for it in typed for way in (os.path.normpath, os.path.realpath)}
        if paths[_MOST_PATHS:] or any(len(it.parts) > _DEEPEST for it in files):
            return False
        self.location.refuse_tracked_store()
        # A project's own patterns may change a line before it is read.
        if self.location.settings().redaction_patterns or self._has_work_due():
            return False
        keys = {*keys, *(it for file in files for it in _mention_keys(file))}
        with (
            closing(Database(self.location.database, wait=_WAIT_SECONDS)) as store,
            store.snapshot(),
        ):
            if not listings.has_current_indexes(store) or listings.lists_any_memory(store, keys):
                return False
            ruled = " ".join(listings.ruled_commands(store)).translate(_QUOTING)
        return not any(it in ruled for it in programs)

    def _has_work_due(self) -> bool:
        """Whether a briefing is owed, or a record waits to be taken in."""
        owed = Traces(self.location.database).has(compaction_note(self.run_id, self.subagent))
        return owed or any(it.records() for it in WaitingFolders(self.location).all())


def _mention_keys(file: Path) -> Iterator[bytes]:
    """All that `track.mentions` could look up, whichever folder is the top of the worktree."""
    names = file.parts[1:]
    for start, end in combinations(range(len(names) + 1), 2):
        path = "/".join(names[start:end])
        yield from (
            (cited_key(path), named_key(path)) if end == len(names) else [named_key(f"{path}/")]
        )
