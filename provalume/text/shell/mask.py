"""Blank out the text in a shell line that is only data, before the grammar sees it.

tree-sitter-bash misreads heredocs and here-strings beside other operators, and some quoted
text. Masking keeps every byte offset, so words are still cut from the original.
"""

import re

from provalume.text.patterns import lazy
from provalume.text.shell.model import UnreadableError
from provalume.text.shell.nodes import Heredoc

_CODE = lazy(
    rb"""\\.|\$'(?:[^'\\]|\\.)*+'|'[^']*+'|\(\([^()\n]*+\)\)|(?<![^\s;&|(])\#[^\n]*"""
    rb"""|<<<|<<-?|\[REDACTED\]|["'()\n]""",
    re.S,
)
# The grammar's scanner hands whole code points to C's `isdigit`, which crashes on high ones.
_ASCII_ONLY = bytes(range(128)) + b"." * 128
_QUOTED = lazy(rb'\\.|\$\(\([^()\n]*+\)\)|\$\(|"', re.S)
_UNFINISHED = lazy(rb"([|&;(){]|\b(do|then|else|in))$")
_DELIMITER = lazy(rb"""[ \t]*((?:'[^'\n]*'|"[^"\n]*"|[^\s;&|<>()'"])++)""")


class Masker:
    """Gives `masked`, and `heredocs` by the offset of the `<` that replaces each operator."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.masked = bytearray(source.translate(_ASCII_ONLY))
        self.heredocs: dict[int, Heredoc] = {}
        self.bodies: list[tuple[int, int, str]] = []  # where each heredoc's body is, and its text
        self._open: list[tuple[bytes, int]] = []
        self._waiting: list[tuple[int, bytes, bool]] = []
        self._line_start = 0
        position = 0
        while match := (_QUOTED if self._in_quotes() else _CODE).search(source, position):
            position = self._take(match[0], match.start(), match.end())
        if self._in_quotes():
            raise UnreadableError
        self._read_bodies(len(source))

    def _in_quotes(self) -> bool:
        return bool(self._open) and self._open[-1][0] == b'"'

    def _fill(self, start: int, end: int, filler: bytes = b"_") -> None:
        self.masked[start:end] = filler * (end - start)

    def _take(self, token: bytes, start: int, end: int) -> int:
        if token == b"\n":
            self._end_pipeline(start)
            return self._read_bodies(end)
        if token in (b"<<", b"<<-"):
            return self._announce(start, end)
        if token == b"'":
            raise UnreadableError
        if token in (b'"', b"(", b"$(", b")"):
            self._nest(token, start, end)
        elif token == b"<<<":
            self._fill(start + 1, end)
        elif token.startswith(b"#"):
            self._fill(start, end, b" ")
        elif token == b"\\\n":
            joins = self.source[start - 1 : start].strip() and self.source[end : end + 1].strip()
            self._fill(start, end, b"_" if joins else b" ")
        elif token.endswith(b"'") or token.startswith((b"\\", b"[")):
            self._fill(start, end, b".")
        return end

    def _end_pipeline(self, newline: int) -> None:
        """The grammar can run a long pipeline on into the next line, but never past a `;`."""
        text = self.masked[self._line_start : newline].rstrip()
        self._line_start = newline + 1
        if b"|" in text and not _UNFINISHED.search(text[-6:]):
            self._fill(newline, newline + 1, b";")

    def _nest(self, token: bytes, start: int, end: int) -> None:
        if token == b'"' and self._in_quotes():
            self._fill(self._open.pop()[1], end, b".")
        elif token != b")":
            self._open.append((token, start))
        elif self._open:
            self._open.pop()

    def _announce(self, start: int, end: int) -> int:
        delimiter = _DELIMITER.match(self.source, end)
        if not delimiter:
            raise UnreadableError
        self._waiting.append((start, delimiter[1], end - start == 3))
        self._fill(start + 1, delimiter.end())
        return delimiter.end()

    def _read_bodies(self, position: int) -> int:
        for operator, delimiter, indented in self._waiting:
            name = re.escape(delimiter.translate(None, b"'\"\\"))
            closing = re.compile((rb"^\t*" if indented else b"^") + name + rb"\r?$", re.M)
            # Like bash, take the rest of the text when the closing line is missing.
            found = closing.search(self.source, position)
            stop, end = found.span() if found else (len(self.source), len(self.source))
            body = self.source[position:stop].decode().strip("\n")
            if indented:
                body = re.sub(r"(?m)^\t+", "", body)
            self.heredocs[operator] = Heredoc(delimiter.decode(), body)
            start = position + self.source.startswith(b"\n", position)
            self.bodies.append((start, stop, body))
            self._fill(position, end, b" ")
            position = end
        self._waiting.clear()
        return position
