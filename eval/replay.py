"""Replay recorded runs through conversations, and print all that the model is told, as JSON lines.

It runs under whichever `provalume` this interpreter has. The commands are never executed.
"""

import gzip
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from provalume import Provalume

Row = dict[str, Any]


class Hooks:
    """Release 0.2.0 has no `pv.conversation`, so the object behind its hooks stands in for one."""

    def __init__(self, pv: Provalume, run: str) -> None:
        from provalume.agents import clients, conversation, moments, traces

        project, self._moments = pv._project, moments
        self._root = str(project.place.root)
        given = {"session_id": run, "cwd": self._root}
        notes = traces.Traces(project.place.database)
        self._talk = lambda: conversation.Conversation(
            project, clients.CLIENTS["claude-code"], given, notes
        )

    def briefing(self) -> str:
        return self._talk().respond(self._moments.Opening(), hold=False)

    def before(self, command: str, *, cwd: str | None) -> str:
        return self._talk().respond(self._moments.About(command, cwd or self._root), hold=False)

    def after(self, command: str, *, exit_code: int, output: str, cwd: str | None) -> str:
        ran = self._moments.Ran(command, cwd or self._root, exit_code, output)
        return self._talk().respond(ran, hold=False)

    def edited(self, *paths: str) -> str:
        return self._talk().respond(self._moments.Edited(paths), hold=False)


def read(path: str) -> list[Row]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def replay(rows: list[Row]) -> Iterator[Row]:
    """Each row again, with `briefing` on a run's first, and `warning` and `offer` on a command."""
    with tempfile.TemporaryDirectory() as folder:
        root = os.path.realpath(folder)
        with Provalume.open(root=root, use_git=False) as pv:
            for run, steps in groupby(rows, lambda row: row["run"]):
                talk = pv.conversation(run) if hasattr(pv, "conversation") else Hooks(pv, run)
                told = {"briefing": talk.briefing()}
                for row in steps:
                    told |= _step(talk, _moved(row, root))
                    yield row | {name: it.replace(root, "/repo") for name, it in told.items()}
                    told = {}


def _moved(row: Row, root: str) -> Row:
    """The teams' checkout was at /repo."""
    texts = {name: it for name, it in row.items() if isinstance(it, str)}
    return row | {name: re.sub(r"(?<![\w.])/repo\b", root, it) for name, it in texts.items()}


def _step(talk: Any, row: Row) -> dict[str, str]:
    if "command" not in row:
        talk.edited(*([row["path"]] if "path" in row else []))
        return {}
    command, cwd = row["command"], row.get("cwd")
    warning = talk.before(command, cwd=cwd)
    offer = talk.after(command, exit_code=row["exit_code"], output=row["output"], cwd=cwd)
    return {"warning": str(warning), "offer": str(offer)}


def main(*paths: str) -> None:
    only = os.environ.get("PROJECTS", "").split()
    rows = sorted((row for path in paths for row in read(path)), key=_store_of)
    for (source, project), steps in groupby(rows, _store_of):
        if not only or project in only or f"{source}/{project}" in only:
            for row in replay(list(steps)):
                print(json.dumps(row))


def _store_of(row: Row) -> tuple[str, str]:
    return row["source"], row["project"]


if __name__ == "__main__":
    main(*sys.argv[1:])
