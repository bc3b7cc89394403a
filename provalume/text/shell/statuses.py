"""Follow what `$?`, `PIPESTATUS` and the variables that save them stand for along a line."""

from collections.abc import Sequence

from provalume.text.patterns import lazy
from provalume.text.shell.model import Status
from provalume.text.shell.nodes import Node
from provalume.text.shell.words import Word

# The groups are a stage counted from 0, as in bash, one counted from 1, as in zsh, and a name.
EXPANSION = lazy(
    r"\$(?:\?|\{\?\}|\{PIPESTATUS\[(\d)\]\}|\{?pipestatus\[([1-9])\]\}?|\{?([A-Za-z_]\w*+)\}?)"
)


class Statuses:
    def __init__(self) -> None:
        self._last: Status | None = None
        self._stages: Sequence[Status] = ()
        self._pipeline: tuple[Node | None, Sequence[Status]] = (None, ())
        self._saved: dict[str, Status | None] = {}

    def piped(self, node: Node, stages: Sequence[Status]) -> None:
        self._pipeline = (node, stages)

    def ended(self, status: Status | None, node: Node | None = None) -> None:
        """Note the status that the next command sees. None means that it cannot be told."""
        if node and node.kind == "chain" and "||" not in node.words:
            node = node.children[-1]
        pipeline, stages = self._pipeline
        self._last, self._stages = status, stages if node and node is pipeline else ()

    def assigned(self, word: Word) -> None:
        name, _, value = word.value.partition("=")
        self._saved[name] = self.spelt_by([word]) if EXPANSION.fullmatch(value) else None

    def spelt_by(self, words: Sequence[Word]) -> Status | None:
        """Give the status in a command's words, if it is the only thing that they expand."""
        text = " ".join(word.value for word in words if word.dynamic)
        found = EXPANSION.search(text) if text.count("$") == 1 and "`" not in text else None
        if not found:
            return None
        if found[3]:
            return self._saved.get(found[3])
        if not found[1] and not found[2]:
            return self._last
        stage = int(found[1]) if found[1] else int(found[2]) - 1
        return self._stages[stage] if stage < len(self._stages) else None
