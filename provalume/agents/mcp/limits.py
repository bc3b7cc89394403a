"""How much one server may be asked, and how much it may say."""

import json
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping

from provalume.errors import PolicyViolation
from provalume.model import labels

LARGEST_ARGUMENT = 8 << 10
LARGEST_ANSWER = 64 << 10
LARGEST_REQUEST = 256 << 10


class Allowance:
    """At most `most` uses in any `seconds`. A refused use does not count."""

    def __init__(
        self, most: int, seconds: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.most = most
        self._seconds = seconds
        self._clock = clock
        self._uses: deque[float] = deque()
        self._lock = threading.Lock()

    def take(self) -> float:
        """Use it once and return 0, or return the seconds until it can be used."""
        with self._lock:
            now = self._clock()
            while self._uses and self._uses[0] + self._seconds <= now:
                self._uses.popleft()
            if len(self._uses) >= self.most:
                return self._uses[0] + self._seconds - now
            self._uses.append(now)
            return 0


def size_of(value: object) -> int:
    """In bytes of UTF-8."""
    spelt = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return len(spelt.encode(errors="replace"))


def check_sizes(arguments: Mapping[str, object]) -> None:
    for name, value in arguments.items():
        if size_of(value) > LARGEST_ARGUMENT:
            raise PolicyViolation(
                f"{labels.name(name)} is over {LARGEST_ARGUMENT >> 10} KiB: send less.",
                rule="too-large",
            )
