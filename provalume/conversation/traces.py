"""What conversations leave in files beside the store, to be read even if the store cannot be."""

import os
import time
from contextlib import suppress
from pathlib import Path

from blake3 import blake3

from provalume.errors import StoreError
from provalume.model.values import iso_time
from provalume.text.plain_text import one_line, shorten

# The name of the note that says that a scan has more to do. See scans.py.
SCAN_NOTE = "scan"
_LARGEST_LOG = 64 << 10
_STALE_SECONDS = 86_400


class Traces:
    """With no `database`, as for a scratch store, nothing reaches the disk."""

    def __init__(self, database: Path | None) -> None:
        self._in_memory: dict[str, str] | None = None if database else {}
        self._folder = Path(f"{database}-hooks")
        self.log = self._folder / "errors.log"

    @property
    def paused(self) -> bool:
        return self._in_memory is None and (self._folder / "paused").exists()

    def pause(self, paused: bool) -> None:
        flag = self._folder / "paused"
        try:
            self._folder.mkdir(exist_ok=True)
            flag.touch() if paused else flag.unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(f"Cannot write {flag} ({error.strerror}): check its folder.") from None

    def captured(self, client: str) -> None:
        self._write("captured", f"{_now()} from {client}")
        self._write(f"heard-{client}", "yes")

    def has_heard(self, client: str) -> bool:
        return bool(self._read(f"heard-{client}"))

    def last_capture(self) -> str:
        """Its time, then its client. Empty if there has been none."""
        return self._read("captured")

    def failed(self, client: str, problem: str) -> str:
        """Log a problem as one short line without secrets, and return that line."""
        from provalume.text.secrets.redaction import redact

        problem = shorten(one_line(redact(problem)[0]), 300)
        if self._in_memory is not None:
            return problem
        with suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            with self.log.open("a", encoding="utf-8", errors="replace") as file:
                file.write(f"{_now()} {client}: {problem}\n")
            if self.log.stat().st_size > _LARGEST_LOG:
                self._write(self.log.name, "\n".join(self.errors()[-20:]) + "\n")
        return problem

    def errors(self) -> list[str]:
        """Oldest first. Each starts with its time."""
        return self._read(self.log.name).splitlines()

    def keep(self, name: str, value: str) -> None:
        """Leave a value for a later hook of the same conversation."""
        self._write(_note(name), value)

    def has(self, name: str) -> bool:
        """Whether a value was left under `name`, and has not been taken or swept."""
        return _note(name) in (self._in_memory or ()) or (self._folder / _note(name)).exists()

    def take(self, name: str) -> str:
        if self._in_memory is not None:
            return self._in_memory.pop(_note(name), "")
        if value := self._read(_note(name)):
            with suppress(OSError):
                (self._folder / _note(name)).unlink()
        return value

    def is_first(self, name: str, claimant: str) -> bool:
        """Whether no other claimant asked for `name` before. Of two at once, only one is first."""
        with suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            try:
                with (self._folder / _note(name)).open("x", encoding="utf-8") as note:
                    note.write(claimant)
            except FileExistsError:
                return self._read(_note(name)) == claimant
        return True

    def note_start(self, run_id: str, subagent: str, command: str) -> None:
        """Keep the time at which a shell line begins, to tell later what changed while it ran."""
        self.keep(f"{run_id} {subagent} started {command}", str(time.time_ns()))

    def started_at(self, run_id: str, subagent: str, command: str) -> int | None:
        """That time in nanoseconds, if it was noted."""
        kept = self._read(_note(f"{run_id} {subagent} started {command}"))
        return int(kept) if kept.isdecimal() and len(kept) < 20 else None

    def forget_start(self, run_id: str, subagent: str, command: str) -> None:
        self.take(f"{run_id} {subagent} started {command}")

    def sweep(self) -> None:
        """A command that was denied, or never ended, leaves a note that nothing takes."""
        with suppress(OSError):
            for note in self._folder.glob("note-*"):
                if time.time() - note.stat().st_mtime > _STALE_SECONDS:
                    note.unlink()

    def _write(self, name: str, value: str) -> None:
        if self._in_memory is not None:
            self._in_memory[name] = value
            return
        with suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            (self._folder / name).write_bytes(os.fsencode(value))

    def _read(self, name: str) -> str:
        if self._in_memory is not None:
            return self._in_memory.get(name, "")
        try:
            return os.fsdecode((self._folder / name).read_bytes())
        except OSError:
            return ""


def compaction_note(run_id: str, subagent: str) -> str:
    """The name of the note that says that a model is owed its briefing again."""
    return f"{run_id} {subagent} compacted"


def _note(name: str) -> str:
    return f"note-{blake3(name.encode(errors='replace')).hexdigest(12)}"


def _now() -> str:
    return iso_time(time.time_ns() // 1_000_000)
