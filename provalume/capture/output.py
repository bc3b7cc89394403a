"""What is kept of a command's output: the lines that state a cause, and a short excerpt."""

from collections.abc import Iterable
from functools import cached_property

from provalume.journal.admission import Guard
from provalume.model.payloads.commands import CommandPayload
from provalume.model.records import stored_fields
from provalume.model.values import Json
from provalume.text.patterns import lazy
from provalume.text.plain_text import clip

FAILURE_EXCERPT = 1_200
PASS_EXCERPT = 200
# What `cat -n`, `grep -n` and a diff put before a file's line.
_LINE_PREFIX = lazy(r"\A(?: *\d+\t|(?:[^\s:]+:)?\d+[:-]|\+)")


class Output:
    """Output of any size or encoding. It is redacted whole, before anything is cut from it."""

    def __init__(self, guard: Guard, raw: str | bytes) -> None:
        self._guard = guard
        self.text, self.redacted = guard.redact(raw)

    def without(self, content: Iterable[str]) -> "Output":
        """The output less the lines that repeat a file's content, as `tee` and `cat` print it."""
        written = {it for piece in content for it in piece.replace("\\n", "\n").splitlines()} - {""}
        if not written:
            return self
        lines = self.text.split("\n")
        kept = [it for it in lines if written.isdisjoint((it, _LINE_PREFIX.sub("", it)))]
        return self if len(kept) == len(lines) else self.part("\n".join(kept))

    def part(self, text: str | None) -> "Output":
        """Some of the output, such as one step's own lines. None stands for all of it."""
        if text is None:
            return self
        output = Output(self._guard, text)
        output.redacted = self.redacted
        return output

    @cached_property
    def shows_failure(self) -> bool:
        from provalume.text.output.causes.failure_signs import shows_failure

        return shows_failure(self.text)

    @cached_property
    def causes(self) -> list[str]:
        from provalume.text.output.causes.finder import find_causes

        return list(find_causes(self._withheld))

    @cached_property
    def _withheld(self) -> str:
        return self._guard.withheld(self.text).strip()

    def of_failure(self) -> Json:
        excerpt = clip(self._withheld, FAILURE_EXCERPT)
        if self.causes == [excerpt]:
            return stored_fields(CommandPayload, excerpt=excerpt)
        return stored_fields(CommandPayload, excerpt=excerpt, causes=tuple(self.causes))

    def of_pass(self) -> Json:
        text = self.text.strip()
        # Tools sum up on their last line.
        kept = text if len(text) <= PASS_EXCERPT else text.rpartition("\n")[2]
        return stored_fields(CommandPayload, excerpt=clip(kept, PASS_EXCERPT))
