"""Making `os.fork` safe, which is how `multiprocessing` starts its workers on Linux.

SQLite forbids a child to use or to close a connection that it inherits. Nor may it open another to
the same file: the library would believe that it held the parent's locks, which a fork does not pass
on. So a fork waits until no other thread is at work, and every store's connection is closed first.
Parent and child each open their own when they next need one.
"""

import os
import sys
import time
from _thread import RLock  # `threading` adds nothing to it but start-up time.
from _weakrefset import WeakSet  # Likewise `weakref`.
from functools import cached_property

# A fork goes ahead after this long, in case the thread that it waits for is waiting for it.
PATIENCE_SECONDS = 60.0
_TURN_SECONDS = 0.05


class ForkGuard:
    """A re-entrant lock that a fork waits for. A subclass says what else a fork means to it."""

    def __init__(self) -> None:
        self._lock = RLock()
        with _registry:
            _guards.add(self)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def before_fork(self) -> None:
        """Called with the lock held."""

    def after_fork_in_child(self) -> None:
        """Called with the lock free."""


_registry = RLock()
_guards: WeakSet[ForkGuard] = WeakSet()
# For each fork that is under way, the guards whose locks it holds.
_held: list[list[ForkGuard]] = []


def _hold_all() -> list[ForkGuard]:
    """Take the registry's lock and every guard's. Threads nest them in any order, so back off."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    busy: list[ForkGuard] = []
    while True:
        _registry.acquire()
        held: list[ForkGuard] = []
        late = time.monotonic() > deadline
        for guard in dict.fromkeys([*busy, *_guards]):
            if guard._lock.acquire(timeout=_TURN_SECONDS):
                held.append(guard)
            elif not late:
                busy.insert(0, guard)
                break
        else:
            return held
        _release(held)
        time.sleep(_TURN_SECONDS / 10)


def _release(held: list[ForkGuard]) -> None:
    for guard in held:
        guard._lock.release()
    _registry.release()


def _before() -> None:
    _held.append(_hold_all())
    for guard in _held[-1]:
        guard.before_fork()


def _after_in_parent() -> None:
    if _held:
        _release(_held.pop())


def _after_in_child() -> None:
    held = _held.pop()
    _release(held)
    for guard in list(_guards):
        if guard not in held:
            guard._lock = RLock()
        guard.after_fork_in_child()
    if sys.version_info < (3, 12):
        _free_cached_properties()


def _free_cached_properties() -> None:
    """Python 3.11 gives each a lock for its whole class, which another thread may have held."""
    ours = [it for name, it in list(sys.modules.items()) if name.startswith("provalume.")]
    for kind in (it for module in ours for it in vars(module).values() if isinstance(it, type)):
        for member in vars(kind).values():
            if isinstance(member, cached_property):
                vars(member)["lock"] = RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before, after_in_parent=_after_in_parent, after_in_child=_after_in_child
    )
