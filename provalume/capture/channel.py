"""One output stream of a running command: passed on as it comes, and kept within bounds."""

import errno
import os
import select
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress

from provalume.git.programs import environment, program

# Output beyond these is passed on but not kept: the middle of it is dropped.
KEPT_HEAD = 8 << 20
KEPT_TAIL = 24 << 20
# What a pipe can hold. Anything more, once the command has ended, is from a process it left behind.
_LEFTOVER = 1 << 20


class Channel:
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
        self.write_error = ""
        self._thread = threading.Thread(target=self._copy, daemon=True)
        self._thread.start()

    def finish(self) -> None:
        os.close(self.sink)
        self._ended = True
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
            if chunk is None or allowance <= 0:
                self._hand_over()
        except BrokenPipeError:
            self.reader_left = True
        finally:
            # The command then meets a closed pipe, as it would have without us.
            os.close(self._source)

    def _hand_over(self) -> None:
        """A process that the command left running must be able to go on writing after we exit."""
        with suppress(OSError):
            relay = subprocess.Popen(
                [program("cat")],
                env=environment(os.environ),
                stdin=self._source,
                stdout=self._destination,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            threading.Thread(target=relay.wait, daemon=True).start()

    def _read(self) -> bytes | None:
        """Empty at the end. None when the command is over and another process holds the pipe."""
        while sys.platform != "win32":
            ended = self._ended
            if _ready(self._source, to_read=True):
                break
            if ended:
                return None
        try:
            return os.read(self._source, 1 << 16)
        except OSError:  # A terminal reports its end as an error.
            return b""

    def _write(self, chunk: bytes) -> None:
        while chunk:
            try:
                chunk = chunk[os.write(self._destination, chunk) :]
            except BlockingIOError:
                _ready(self._destination, to_read=False)
            except BrokenPipeError:
                raise
            except OSError as error:
                # A descriptor that was closed on purpose is no loss.
                self.write_error = "" if error.errno == errno.EBADF else error.strerror or "failed"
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


def _ready(descriptor: int, *, to_read: bool) -> bool:
    if sys.platform == "win32":
        return True  # Its pipes cannot be polled, and reading one simply waits.
    # `select` cannot take a high descriptor, and `poll` does not work on a macOS terminal.
    if sys.platform == "darwin":
        wanted = ([descriptor], []) if to_read else ([], [descriptor])
        return any(select.select(*wanted, [], 0.1))
    poll = select.poll()
    poll.register(descriptor, select.POLLIN if to_read else select.POLLOUT)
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
