"""Find the commands that stand inside words: `$(...)`, `<(...)` and backticks."""

from provalume.text.patterns import lazy
from provalume.text.shell.mask import Masker

_BACKTICKS = lazy(rb"`[^`]*+`")


class SubstitutionMasker(Masker):
    """Masks substitutions too, and lists the outermost ones by their offsets."""

    def __init__(self, source: bytes) -> None:
        self._spans: list[tuple[int, int]] = []
        super().__init__(source)
        self._take_backticks(0, len(source))

    def substitutions(self) -> list[tuple[int, str]]:
        """Each one's offset and shell text, in order."""
        found, reached = [], 0
        for start, end in sorted(self._spans):
            if start >= reached:
                found.append((start, self.source[start:end].decode(errors="replace")))
                reached = end
        return found

    def _nest(self, token: bytes, start: int, end: int) -> None:
        opener, opened = self._open[-1] if self._open else (b"", 0)
        before = self.source[max(opened - 1, 0) : opened]
        if token == opener == b'"':
            self._take_backticks(opened, end)
        elif token == b")" and (opener == b"$(" or (opener and before in (b"$", b"<", b">"))):
            self._take_span(opened + len(opener), start)
        elif token == b")" and opener and before == b"=":
            self._fill(opened, end)  # An array's items are no command.
        super()._nest(token, start, end)

    def _take_backticks(self, start: int, end: int) -> None:
        for found in _BACKTICKS.finditer(bytes(self.masked[start:end])):
            self._take_span(start + found.start() + 1, start + found.end() - 1)
            self._fill(start + found.start(), start + found.end())

    def _take_span(self, start: int, end: int) -> None:
        self._spans.append((start, end))
        self._fill(start, end)
        while self.heredocs and start <= next(reversed(self.heredocs)) < end:
            self.heredocs.popitem()
