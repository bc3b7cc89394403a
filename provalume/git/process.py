"""Running git: with a closed stdin, no optional locks, and a deadline that calls share."""

import os
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, TypeVar

from provalume._forks import ForkGuard
from provalume._named_tuple import NamedTuple
from provalume.errors import ValidationError
from provalume.git.programs import environment, program

if TYPE_CHECKING:
    import subprocess

DEADLINE_SECONDS = 4.0
_GLANCES, _GLANCE_SECONDS = 10, 0.000_05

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
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
}


# A partial clone would fetch what it lacks. Older gits know only the second way to stop that.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_TRANSPORTS = ("fetch", "ls-remote", "push")

_TOO_LATE = "git did not answer in time"

_Answer = TypeVar("_Answer")


class GitUnknown(ValidationError):
    """Git could not say, and nothing can be concluded without it."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"Git could not say, as {reason}: run `git status`, and do what it says.")
        self.reason = reason


class Unanswered:
    """Git is missing, ran out of time, refused the repository or lacks an object.

    That is neither yes nor no, so it has no truth value: test for it with `isinstance`.
    """

    def __init__(self, reason: str) -> None:
        self.reason = reason

    # A type checker that saw this would let `answer or ""` pass for a string.
    if not TYPE_CHECKING:

        def __bool__(self) -> NoReturn:
            raise GitUnknown(self.reason)


def required(answer: _Answer | Unanswered) -> _Answer:
    """An answer without which nothing further can be concluded. Raises `GitUnknown`."""
    if isinstance(answer, Unanswered):
        raise GitUnknown(answer.reason)
    return answer


def if_known(answer: _Answer | Unanswered) -> _Answer | None:
    """An answer, or None. Only for a caller that reads None as "unknown", and never as "no"."""
    return None if isinstance(answer, Unanswered) else answer


class Reply(NamedTuple):
    # None when git is missing or ran out of time.
    status: int | None
    output: bytes = b""


class Git:
    """Git calls in one directory. Once `seconds` of them have passed, every answer is unknown."""

    def __init__(
        self,
        directory: Path,
        seconds: float = DEADLINE_SECONDS,
        env: Mapping[str, str] = {},
        *,
        online: bool = False,
    ) -> None:
        """A partial clone fetches the objects that it lacks only if it is `online`."""
        self.directory = directory
        self.seconds_left = seconds
        self.online = online
        self._env = env
        # What the last call that ended wrote to stderr.
        self.complaint = b""

    def call(self, *arguments: str, feed: bytes | None = None) -> Reply:
        """`feed` is all that git will read. It never has our stdin."""
        # A child that was forked meanwhile would keep git's pipes open, and neither end would stop.
        with ForkGuard():
            return self._run(arguments, feed)

    def _run(self, arguments: tuple[str, ...], feed: bytes | None) -> Reply:
        import subprocess  # Most questions need no git, and this import is slow.

        if self.seconds_left <= 0:
            return Reply(None)
        inherited = {name: it for name, it in os.environ.items() if name not in _REDIRECTIONS}
        offline = {} if self.online or arguments[0] in _TRANSPORTS else _OFFLINE
        started = time.monotonic()
        try:
            process = subprocess.Popen(
                [program("git"), "-c", "core.fsmonitor=false", *arguments],
                cwd=self.directory,
                env={**environment(inherited), **_QUIET, **offline, **self._env},
                stdin=subprocess.DEVNULL if feed is None else subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except (OSError, ValueError):
            return Reply(None)
        _wait_promptly(process)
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

    def text(self, *arguments: str, feed: Iterable[str] | None = None) -> str | Unanswered:
        """What git printed, less its final newline."""
        answer = self.text_if_any(*arguments, feed=feed)
        return self.unanswered(arguments[0]) if answer is None else answer

    def text_if_any(
        self, *arguments: str, feed: Iterable[str] | None = None
    ) -> str | Unanswered | None:
        """As `text`, for a command that says "there is none" by exiting with 1. That gives None."""
        lines = None if feed is None else os.fsencode("".join(f"{line}\n" for line in feed))
        status, output = self.call(*arguments, feed=lines)
        if status == 0:
            return os.fsdecode(output).removesuffix("\n")
        return None if status == 1 else self.unanswered(arguments[0])

    def require(self, *arguments: str, feed: Iterable[str] | None = None) -> str:
        """As `text`, for a call without whose answer nothing further can be concluded."""
        return required(self.text(*arguments, feed=feed))

    def unanswered(self, command: str) -> Unanswered:
        """Why the last call, of this command, gave no answer."""
        if self.seconds_left <= 0:
            return Unanswered(_TOO_LATE)
        return Unanswered(f"`git {command}` failed")

    def check_deadline(self) -> None:
        if self.seconds_left <= 0:
            raise GitUnknown(_TOO_LATE)


def _wait_promptly(process: "subprocess.Popen[bytes]") -> None:
    """Have `communicate` notice at once that a process has ended.

    Git closes its pipes a moment before it ends. With a timeout, the standard `wait` then sleeps
    for a millisecond, which is a fifth of a short call.
    """

    def wait(timeout: float | None = None) -> int:
        for _ in range(_GLANCES if timeout else 0):
            if process.poll() is not None:
                break
            time.sleep(_GLANCE_SECONDS)
        del process.wait  # The standard one is back, and nothing keeps the process in a cycle.
        return process.wait(timeout)

    process.wait = wait  # type: ignore[method-assign]


def kill_group(process: "subprocess.Popen[bytes]") -> None:
    import signal

    with suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
