"""Running git: with a closed stdin, no optional locks, and a deadline that calls share."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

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
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
}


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

    def call(self, *arguments: str) -> Reply:
        if self.seconds_left <= 0:
            return Reply(None)
        inherited = {name: it for name, it in os.environ.items() if name not in _REDIRECTIONS}
        started = time.monotonic()
        try:
            process = subprocess.Popen(
                ["git", "-c", "core.fsmonitor=false", *arguments],
                cwd=self.directory,
                env={**inherited, **_QUIET, **self._env},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except (OSError, ValueError):
            return Reply(None)
        with process:
            try:
                output, _ = process.communicate(timeout=self.seconds_left)
            except subprocess.TimeoutExpired:
                return Reply(None)
            finally:
                if process.returncode is None:
                    _kill(process)
                self.seconds_left -= time.monotonic() - started
        return Reply(process.returncode, output)

    def text(self, *arguments: str) -> str | None:
        """What git printed, less its final newline, or None unless it succeeded."""
        reply = self.call(*arguments)
        return os.fsdecode(reply.output).removesuffix("\n") if reply.status == 0 else None

    def holds(self, *arguments: str) -> bool | None:
        """The answer of a command that says yes with 0 and no with 1."""
        status = self.call(*arguments).status
        return status == 0 if status in (0, 1) else None


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
