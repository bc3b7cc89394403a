"""Running git: with a closed stdin, no optional locks, and a deadline that calls share."""

import os
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from provalume.git.programs import environment, program

if TYPE_CHECKING:
    import subprocess

DEADLINE_SECONDS = 4.0

# A git hook inherits these, and they would point every call at the hook's own repository.
_REDIRECTIONS = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
)
_QUIET = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
}


class GitUnknown(Exception):
    """Git could not say. Callers turn this into a labelled answer or a clear error."""


class Reply(NamedTuple):
    # None when git is missing or ran out of time.
    status: int | None
    output: bytes = b""


class Git:
    """Git calls in one directory. Once `seconds` of them have passed, every answer is unknown."""

    def __init__(
        self, directory: Path, seconds: float = DEADLINE_SECONDS, env: Mapping[str, str] = {}
    ) -> None:
        self.directory = directory
        self.seconds_left = seconds
        self._env = env
        # What the last call that ended wrote to stderr.
        self.complaint = b""

    def call(self, *arguments: str, feed: bytes | None = None) -> Reply:
        """`feed` is all that git will read. It never has our stdin."""
        import subprocess  # Most questions need no git, and this import is slow.

        if self.seconds_left <= 0:
            return Reply(None)
        inherited = {name: it for name, it in os.environ.items() if name not in _REDIRECTIONS}
        started = time.monotonic()
        try:
            process = subprocess.Popen(
                [program("git"), "-c", "core.fsmonitor=false", *arguments],
                cwd=self.directory,
                env={**environment(inherited), **_QUIET, **self._env},
                stdin=subprocess.DEVNULL if feed is None else subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except (OSError, ValueError):
            return Reply(None)
        with process:
            try:
                output, self.complaint = process.communicate(feed, timeout=self.seconds_left)
            except subprocess.TimeoutExpired:
                self.seconds_left = 0
                return Reply(None)
            finally:
                if process.returncode is None:
                    kill_group(process)
                self.seconds_left -= time.monotonic() - started
        return Reply(process.returncode, output)

    def text(self, *arguments: str, feed: Iterable[str] | None = None) -> str | None:
        """What git printed, less its final newline, or None unless it succeeded."""
        lines = None if feed is None else os.fsencode("".join(f"{line}\n" for line in feed))
        reply = self.call(*arguments, feed=lines)
        return os.fsdecode(reply.output).removesuffix("\n") if reply.status == 0 else None

    def require(self, *arguments: str, feed: Iterable[str] | None = None) -> str:
        """As `text`, for a call without whose answer nothing further can be concluded."""
        answer = self.text(*arguments, feed=feed)
        if answer is None:
            self.check_deadline()
            raise GitUnknown(f"`git {arguments[0]}` failed")
        return answer

    def check_deadline(self) -> None:
        if self.seconds_left <= 0:
            raise GitUnknown("git did not answer in time")


def kill_group(process: "subprocess.Popen[bytes]") -> None:
    import signal

    with suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
