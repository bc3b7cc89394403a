"""Running a command so that it behaves as it would without us, while keeping its output."""

import errno
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from provalume.capture.channel import Channel

_FORWARDED = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")
_STOPPING = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGKILL", "SIGPIPE")


class Finished(NamedTuple):
    # As a shell reports it: 128 plus the number for a signal, 127 for a missing program.
    exit_code: int
    output: bytes
    # Stopped from outside, so its status says nothing about the work.
    interrupted: bool = False
    # The signals that this process received meanwhile, and passed on.
    signals: tuple[int, ...] = ()


def execute(arguments: Sequence[str], cwd: str | None = None) -> Finished:
    """Run a program with our stdin, streaming its output to ours."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError, ValueError):
            stream.flush()
    # When both streams go to one place, one channel keeps their order.
    channels = [Channel(1)] if _same_file(1, 2) else [Channel(1), Channel(2)]
    received: list[int] = []
    children: list[subprocess.Popen[bytes]] = []
    try:
        with _forwarding_signals(children, received):
            children.append(_start(arguments, cwd, channels))
            for number in received[:]:
                children[0].send_signal(number)
            status = children[0].wait()
    except OSError as error:
        return _not_started(arguments[0], error)
    finally:
        for channel in channels:
            channel.finish()
    stopping = _signals(_STOPPING)
    stopped = {-status, status - 128, *received} & set(stopping)
    interrupted = bool(stopped) or (status != 0 and any(it.reader_left for it in channels))
    if status == 0 and (lost := next(filter(None, (it.write_error for it in channels)), None)):
        # Without us the command would have met this error itself, and not reported success.
        _complain(f"provalume: The output could not be written ({lost}).")
        status, interrupted = 1, True
    output = b"\n".join(filter(None, (channel.kept() for channel in channels)))
    return Finished(128 - status if status < 0 else status, output, interrupted, tuple(received))


def _start(
    arguments: Sequence[str], cwd: str | None, channels: Sequence[Channel]
) -> "subprocess.Popen[bytes]":
    # Windows itself looks only for an `.exe`, and `npm` and its like are `.cmd` files.
    if sys.platform == "win32":
        arguments = _with_extension(arguments, cwd)
    try:
        # Inherited descriptors stay open: make's job server and `<(...)` depend on them.
        return subprocess.Popen(
            arguments, cwd=cwd, stdout=channels[0].sink, stderr=channels[-1].sink, close_fds=False
        )
    except OSError as error:
        if error.errno != errno.ENOEXEC or not os.path.dirname(arguments[0]):  # noqa: PTH120
            raise
        # A shell runs a script that has no `#!` line.
        return _start(["sh", *arguments], cwd, channels)


def _with_extension(arguments: Sequence[str], cwd: str | None) -> list[str]:
    """The arguments, with the program as a Windows shell would find it."""
    import shutil

    name, *rest = arguments
    path = os.path.join(cwd or "", name) if os.path.dirname(name) else name  # noqa: PTH118, PTH120
    # A file with no extension, such as the `npm` beside `npm.cmd`, is a script for Bash.
    endings = (".com", ".exe", ".bat", ".cmd")
    tried = [path] if path.lower().endswith(endings) else [path + it for it in endings]
    program = next(filter(None, map(shutil.which, tried)), name)
    # cmd.exe reads a batch file's arguments again, and no quoting keeps these from it.
    if program.lower().endswith((".cmd", ".bat")) and re.search('["%&|<>^\\r\\n]', "".join(rest)):
        raise OSError(errno.EINVAL, 'cmd.exe would act on the " % & | < > or ^ in an argument')
    return [program, *rest]


def _not_started(program: str, error: OSError) -> Finished:
    missing = isinstance(error, FileNotFoundError)
    message = f"{program}: {'command not found' if missing else error.strerror}"
    _complain(message)
    if missing and " " in program:
        _complain("provalume: Give a command without quotes, or a shell line after `bash -c`.")
    return Finished(127 if missing else 126, os.fsencode(message))


def _complain(message: str) -> None:
    with suppress(OSError):
        os.write(2, os.fsencode(f"{message}\n"))


def _same_file(one: int, other: int) -> bool:
    try:
        return os.name == "posix" and os.path.sameopenfile(one, other)
    except OSError:
        return False


def _signals(names: Sequence[str]) -> list[int]:
    return [getattr(signal, name) for name in names if hasattr(signal, name)]


@contextmanager
def _forwarding_signals(
    children: Sequence["subprocess.Popen[bytes]"], received: list[int]
) -> Iterator[None]:
    def forward(number: int, _frame: object) -> None:
        received.append(number)
        if children and not _came_from_keyboard(number):
            children[0].send_signal(number)

    wanted = _signals(_FORWARDED) if threading.current_thread() is threading.main_thread() else []
    # A signal that is ignored, as under nohup, stays ignored for the command too.
    handled = [it for it in wanted if signal.getsignal(it) not in (signal.SIG_IGN, None)]
    previous = {number: signal.signal(number, forward) for number in handled}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _came_from_keyboard(number: int) -> bool:
    """A terminal signals its whole foreground group, so the command already has this one."""
    if number not in _signals(("SIGINT", "SIGQUIT")):
        return False
    if sys.platform == "win32":
        return True
    for descriptor in (0, 1, 2):
        with suppress(OSError):
            return os.tcgetpgrp(descriptor) == os.getpgrp()
    return False
