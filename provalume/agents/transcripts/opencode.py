"""OpenCode's transcripts: every conversation is in one SQLite file, and a call is one row."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from provalume.agents.hooks.clients.files import json_object
from provalume.agents.hooks.clients.opencode import finished_call
from provalume.agents.transcripts.lines import LONGEST_LINE
from provalume.agents.transcripts.tool_calls import Setting, ToolCall
from provalume.model.events import mapping, number, text
from provalume.model.values import Json, iso_time

# A build of another channel than the usual one adds the channel's name.
DATABASE = "opencode*.db"
_LATEST_MS = 1 << 44
_SESSIONS = "SELECT CAST(id AS TEXT), CAST(directory AS TEXT) FROM session ORDER BY id"
_PARTS = """
    SELECT part.id, iif(length(part.data) < :longest, part.data, NULL),
        iif(json_valid(message.data), json_extract(message.data, '$.modelID'), NULL)
    FROM part LEFT JOIN message ON message.id = part.message_id
    WHERE part.session_id = :session AND part.id > :after ORDER BY part.id LIMIT 40
"""


def sessions(path: Path) -> list[tuple[str, str]]:
    """Each conversation's id and directory. May raise `OSError`."""
    return [(name, cwd) for name, cwd in _rows(path, _SESSIONS) if name and cwd]


def parts(path: Path, session: str) -> Iterator[Json | None]:
    """A conversation's parts in order, or None for a damaged one. May raise `OSError`."""
    after = ""
    while rows := _rows(path, _PARTS, session=session, after=after, longest=LONGEST_LINE):
        after = rows[-1][0]
        for _, data, model in rows:
            part = json_object(data)
            yield part | {"model": model} if part else None


def _rows(path: Path, query: str, **values: object) -> list[Any]:
    # All conversations are read at once, so none may keep the file open.
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda raw: raw.decode(errors="replace")
            return database.execute(query, values).fetchall()
    except sqlite3.Error as error:
        raise OSError(error) from None


class Reader:
    client = "opencode"

    def __init__(self, session: str, cwd: str) -> None:
        self._setting = Setting(session, cwd)

    def read(self, line: Json) -> Iterator[ToolCall]:
        state, name = mapping(line.get("state")), text(line, "callID")
        if not name or state.get("status") != "completed":
            return
        given, setting = mapping(state.get("input")), self._setting
        if moment := finished_call(text(line, "tool"), given, state, setting.cwd):
            ended = number(mapping(state.get("time")), "end") or 0
            when = iso_time(ended) if 0 < ended < _LATEST_MS else ""
            yield ToolCall(moment, name, setting._replace(model=text(line, "model")), when)
