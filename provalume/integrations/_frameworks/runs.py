"""An agent's runs, each a conversation that is told of tool calls and answers in text."""

import logging
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any, Generic, TypedDict, TypeVar

from provalume import DIGEST_BANNER, Conversation, Provalume, ValidationError
from provalume.integrations._frameworks.tool_calls import FileCall, ShellCall, ToolCall, Tools
from provalume.integrations._frameworks.tool_results import Outcome, is_error, read_outcome

_MOST_KEPT = 1000
_Value = TypeVar("_Value")


class Options(TypedDict, total=False):
    """What every adapter takes. docs/reference/frameworks.md describes them."""

    pv: Provalume
    cwd: str | Path
    name: str
    hold: bool
    shells: Mapping[str, str | None]
    editors: Mapping[str, str | None]
    status: Callable[[Any], int | None]


@contextmanager
def guarded() -> Iterator[None]:
    """Log an error of the memory's, and go on. Never put the user's tool inside this."""
    try:
        yield
    except Exception as error:
        # Only our own errors are quoted: another's text may hold a prompt or a secret.
        ours = type(error).__module__.startswith("provalume.")
        problem = str(error) if ours else f"Unexpected {type(error).__name__}."
        logging.getLogger("provalume").warning("The agent goes on without memory: %s", problem)


def joined(*texts: str) -> str:
    """The texts that are not empty, as paragraphs."""
    return "\n\n".join(filter(None, texts))


def under_one_banner(messages: Iterable[str]) -> str:
    first, *rest = [*filter(None, messages)] or [""]
    return joined(first, *(it.removeprefix(DIGEST_BANNER).lstrip() for it in rest))


class AgentMemory:
    """One adapter's options and its store, which is opened when the first run starts."""

    def __init__(self, framework: str, options: Options) -> None:
        _check(options)
        self.tools = Tools(options.get("shells", {}), options.get("editors", {}))
        self._options, self._name = options, options.get("name") or framework
        self._pv, self._lock = options.get("pv"), Lock()
        # Now, since the host may change its directory. A given store's default is its own root.
        named = options.get("cwd")
        self.cwd = Path(named or "").expanduser().resolve() if named or not self._pv else None

    def conversation(
        self, run_id: str | None = None, *, cwd: str = "", may_hold: bool = True
    ) -> Conversation | None:
        """None if the store cannot be opened. The next run tries again."""
        with guarded():
            hold = may_hold and self._options.get("hold", False)
            pv = self._opened()
            return pv.conversation(run_id, agent=self._name, cwd=cwd or self.cwd, hold=hold)
        return None

    def start(self, run_id: str | None = None, *, cwd: str = "", may_hold: bool = True) -> "Run":
        return self.run_in(self.conversation(run_id, cwd=cwd, may_hold=may_hold))

    def run_in(self, talk: Conversation | None) -> "Run":
        return Run(talk, self._options.get("status"))

    def _opened(self) -> Provalume:
        with self._lock:
            if self._pv is None:
                # Outside git, only the current directory is searched upwards for a store.
                self._pv = Provalume.open(root=None if self.cwd == Path.cwd() else self.cwd)
                weakref.finalize(self, self._pv.close)
            return self._pv


def _check(options: Options) -> None:
    """A mistake in the options is raised at once, and not logged at every call."""
    given: Mapping[str, object] = options
    kinds: dict[str, Any] = {"pv": Provalume, "cwd": str | Path, "name": str, "hold": bool}
    kinds |= {"shells": Mapping, "editors": Mapping, "status": Callable}
    for name, value in given.items():
        if name not in kinds:
            raise ValidationError(f"There is no option {name!r}: use {', '.join(kinds)}.")
        if kinds[name] is Mapping and not isinstance(value, Mapping):
            raise ValidationError(f"{name} must map a tool's name to the name of its argument.")
        if not isinstance(value, kinds[name]):
            raise ValidationError(f"{name} cannot be a {type(value).__name__}: see the manual.")
    if "cwd" in options and not Path(options["cwd"]).expanduser().is_dir():
        raise ValidationError(f"{options['cwd']} is not a folder: give cwd the agent's folder.")


class Run:
    """One conversation, in terms of tool calls. No method raises; all of them may block."""

    def __init__(
        self, talk: Conversation | None, status: Callable[[Any], int | None] | None
    ) -> None:
        self._talk, self._status = talk, status
        self._unsaid: list[str] = []
        self._lock = Lock()

    def briefing(self, task: str, *, resumed: bool = False) -> str:
        return self._talk.briefing(task, resumed=resumed) if self._talk else ""

    def denial(self, call: ToolCall) -> str:
        """Why the call must not be made, or "". A mere warning is kept for `advice`."""
        if self._talk is None or isinstance(call, FileCall):
            return ""
        answers = [self._talk.before(it, cwd=call.cwd or None) for it in call.commands]
        self.keep(*(it.text for it in answers if not it.deny))
        return under_one_banner(it.text for it in answers if it.deny)

    def record(self, call: ToolCall, result: object, call_id: str = "") -> None:
        """Record what the tool returned, or the exception that it raised."""
        if self._talk is None:
            return
        with guarded():
            if isinstance(call, ShellCall):
                self._record_commands(self._talk, call, result, call_id)
            elif not call.edits:
                self.keep(self._talk.read(*call.paths).text)
            elif not is_error(result):
                self.keep(self._talk.edited(*call.paths, call_id=call_id).text)

    def keep(self, *texts: str) -> None:
        with self._lock:
            self._unsaid += filter(None, texts)

    def advice(self) -> str:
        """All that the model has yet to hear. What could not go with one result goes with this."""
        with self._lock:
            unsaid, self._unsaid = self._unsaid, []
        return under_one_banner(unsaid)

    def _record_commands(
        self, talk: Conversation, call: ShellCall, result: object, call_id: str
    ) -> None:
        # One result for several lines does not say which of them it is about.
        known = len(call.commands) == 1 and not call.background
        status, output = self._outcome(result, call.commands[0]) if known else Outcome()
        for command in call.commands:
            said = talk.after(
                command,
                exit_code=status,
                output=output,
                cwd=call.cwd or None,
                call_id=call_id if known else "",
            )
            self.keep(said.text)

    def _outcome(self, result: object, command: str) -> Outcome:
        outcome = read_outcome(result, command)
        if self._status is None or isinstance(result, Outcome | BaseException):
            return outcome
        with guarded():
            stated = self._status(result)
            return outcome._replace(exit_code=stated if type(stated) is int else None)
        return outcome._replace(exit_code=None)


class Recent(Generic[_Value]):
    """Values by key, for frameworks that do not say when a run is over. The stalest are dropped."""

    def __init__(self) -> None:
        self._values: OrderedDict[object, _Value] = OrderedDict()
        self._lock = Lock()

    def get(self, key: object, make: Callable[[], _Value]) -> _Value:
        with self._lock:
            if key not in self._values:
                self._values[key] = make()
            self._values.move_to_end(key)
            if len(self._values) > _MOST_KEPT:
                self._values.popitem(last=False)
            return self._values[key]
