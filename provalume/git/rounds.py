"""Running many jobs side by side, so that git gets all their questions of a kind in one call."""

from collections.abc import Callable, Generator, Hashable, Iterable
from functools import partial
from typing import Any, Generic, TypeVar

_Key = TypeVar("_Key", bound=Hashable)
_Value = TypeVar("_Value")
_Item = TypeVar("_Item")

# It yields whenever it waits for an answer, and returns its result.
Job = Generator[None, None, _Value]


class Deferred(Exception):
    """A step needs an answer that the next round will have. Try the step again then."""


def as_job(step: Callable[[], _Value]) -> Job[_Value]:
    """A job of one step, which must be safe to repeat."""
    while True:
        try:
            return step()
        except Deferred:
            yield


class Rounds:
    """Runs each job until it waits, asks git for all of them, and goes round again."""

    def __init__(self) -> None:
        self.kinds: list[Answers[Any, Any]] = []
        self.is_collecting = False

    def together(self, jobs: Iterable[Job[_Value]]) -> list[_Value]:
        """The jobs' results, in their order."""
        waiting = dict(enumerate(jobs))
        results: dict[int, _Value] = {}
        while True:
            self.is_collecting = True
            try:
                for place, job in list(waiting.items()):
                    try:
                        next(job)
                    except StopIteration as ended:
                        results[place] = ended.value
                        del waiting[place]
            finally:
                self.is_collecting = False
            if not waiting:
                return [results[it] for it in range(len(results))]
            for answers in self.kinds:
                answers.fetch()

    def each(self, step: Callable[[_Item], _Value], items: Iterable[_Item]) -> list[_Value]:
        """As `map`, for a step that is safe to repeat."""
        return self.together(as_job(partial(step, it)) for it in items)


class Answers(Generic[_Key, _Value]):
    """Git's answers to one kind of question. Outside a round, what is missing is asked at once."""

    def __init__(
        self,
        rounds: Rounds,
        ask: Callable[[list[_Key]], Iterable[tuple[_Key, _Value]]],
        *,
        weigh: Callable[[_Value], int] = lambda _: 0,
        most: int = 0,
    ) -> None:
        """`ask` answers every question. Answers that weigh more than `most` are forgotten."""
        self._rounds, self._ask, self._weigh, self._most = rounds, ask, weigh, most
        self._known: dict[_Key, _Value] = {}
        self._needed: dict[_Key, None] = {}
        self._expected: dict[_Key, None] = {}
        self._weight = 0
        rounds.kinds.append(self)

    def __getitem__(self, key: _Key) -> _Value:
        return self._known[key] if key in self._known else self.get([key])[key]

    def get(self, keys: Iterable[_Key]) -> dict[_Key, _Value]:
        """Within a round, raises `Deferred` if any answer is missing."""
        asked = dict.fromkeys(keys)
        if not all(map(self._known.__contains__, asked)):
            self._needed |= asked
            if self._rounds.is_collecting:
                raise Deferred
            self.fetch()
        return {it: self._known[it] for it in asked}

    def expect(self, keys: Iterable[_Key]) -> None:
        """Have these asked along with the next question that cannot wait."""
        self._expected.update((it, None) for it in keys if it not in self._known)

    def fetch(self) -> None:
        if not self._needed:
            return
        if self._weight > self._most:
            self._known, self._weight = {}, 0
        asked = [it for it in self._needed | self._expected if it not in self._known]
        missing = self._needed.keys() - self._known.keys()
        self._needed, self._expected = {}, {}
        for key, answer in self._ask(asked):
            self._known[key] = answer
            self._weight += self._weigh(answer)
            missing.discard(key)
            if self._weight > self._most and not missing:
                break
