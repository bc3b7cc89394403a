"""Running a command so that it behaves as it would without us, while keeping its output."""

import errno
import os
import select
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

# Output beyond these is passed on but not kept: the middle of it is dropped.
KEPT_HEAD = 8 << 20
KEPT_TAIL = 24 << 20
# What a pipe can hold. Anything more, once the command has ended, is from a process it left behind.
_LEFTOVER = 1 << 20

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
    channels = [_Channel(1)] if _same_file(1, 2) else [_Channel(1), _Channel(2)]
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
    output = b"\n".join(filter(None, (channel.kept() for channel in channels)))
    return Finished(128 - status if status < 0 else status, output, interrupted, tuple(received))


def _start(
    arguments: Sequence[str], cwd: str | None, channels: Sequence["_Channel"]
) -> "subprocess.Popen[bytes]":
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


def _not_started(program: str, error: OSError) -> Finished:
    missing = isinstance(error, FileNotFoundError)
    message = os.fsencode(f"{program}: {'command not found' if missing else error.strerror}\n")
    with suppress(OSError):
        os.write(2, message)
    return Finished(127 if missing else 126, message)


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


class _Channel:
    """Copies what a command writes to one of our descriptors, and keeps it."""

    def __init__(self, destination: int) -> None:
        self._destination = destination
        self._source, self.sink = _open_channel(destination)
        self._head = bytearray()
        self._tail: deque[bytes] = deque()
        self._tail_size = 0
        self._dropped = False
        self._ended = False
        self.reader_left = False
        self._thread = threading.Thread(target=self._copy, daemon=True)
        self._thread.start()

    def finish(self) -> None:
        self._ended = True
        os.close(self.sink)
        self._thread.join()

    def kept(self) -> bytes:
        head, tail = bytes(self._head), b"".join(self._tail)
        if not self._dropped:
            return head + tail
        # Cut between lines, so that half of a secret cannot escape redaction.
        return head.rpartition(b"\n")[0] + b"\n[...]\n" + tail.partition(b"\n")[2]

    def _copy(self) -> None:
        allowance = _LEFTOVER
        try:
            while allowance > 0 and (chunk := self._read()):
                self._keep(chunk)
                self._write(chunk)
                allowance -= len(chunk) if self._ended else 0
        except BrokenPipeError:
            self.reader_left = True
        finally:
            # The command then meets a closed pipe, as it would have without us.
            os.close(self._source)

    def _read(self) -> bytes:
        while os.name == "posix":
            ended = self._ended
            if _ready(self._source, select.POLLIN):
                break
            if ended:
                return b""
        try:
            return os.read(self._source, 1 << 16)
        except OSError:  # A terminal reports its end as an error.
            return b""

    def _write(self, chunk: bytes) -> None:
        while chunk:
            try:
                chunk = chunk[os.write(self._destination, chunk) :]
            except BlockingIOError:
                _ready(self._destination, select.POLLOUT)
            except BrokenPipeError:
                raise
            except OSError:
                return

    def _keep(self, chunk: bytes) -> None:
        if len(self._head) < KEPT_HEAD:
            self._head += chunk
            return
        self._tail.append(chunk)
        self._tail_size += len(chunk)
        while self._tail_size > KEPT_TAIL:
            self._tail_size -= len(self._tail.popleft())
            self._dropped = True


def _ready(descriptor: int, event: int) -> bool:
    # `select` cannot take a high descriptor, and `poll` does not work on a macOS terminal.
    if sys.platform == "darwin":
        wanted = ([descriptor], []) if event == select.POLLIN else ([], [descriptor])
        return any(select.select(*wanted, [], 0.1))
    poll = select.poll()
    poll.register(descriptor, event)
    return bool(poll.poll(100))


def _open_channel(destination: int) -> tuple[int, int]:
    """A pipe, or a terminal where ours is one, so that colours and line buffering stay."""
    if sys.platform != "win32" and os.isatty(destination):
        import termios

        with suppress(OSError, termios.error):
            size = termios.tcgetwinsize(destination)
            source, sink = os.openpty()
            termios.tcsetwinsize(sink, size)
            modes = termios.tcgetattr(sink)
            modes[1] &= ~termios.OPOST  # Our own terminal will translate line ends.
            termios.tcsetattr(sink, termios.TCSANOW, modes)
            return source, sink
    return os.pipe()
