"""Turn whatever a tool printed into plain text that is safe to store and to show."""

import re
import unicodedata
from functools import cache

from provalume.text.file_input import as_utf8

_ELLIPSIS = "…"
_GAP = "\n[…]\n"
_JOINERS = "\u200c\u200d"

# Everything printable in ASCII, with tab and newline: text made of these needs no work.
_PLAIN = bytes([0x09, 0x0A, *range(0x20, 0x7F)])

_ESCAPES = "|".join(
    (
        r"\x1b\[[0-?]*+[ -/]*+[@-~]",
        r"\x9b[0-?]++[ -/]*+[@-~]",
        # A control string must end on its own line. One that was cut off falls through to the
        # last alternative and loses only its introducer, so the output after it survives.
        r"\x1b[\]PX^_][^\x07\x1b\x9c\n]*+(?:\x07|\x1b\\|\x9c)",
        r"\x9d[^\x07\x1b\x9c\x9d\n]*+(?:\x07|\x1b\\|\x9c)",
        r"\x1b\[[0-?]*+",
        r"\x1b[ -/]?[0-~]",
    )
)

_INVISIBLE = (
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f"  # controls
    r"\u00ad\u034f\u115f\u1160\u180e\u200b\u3164\uffa0"  # soft hyphen, fillers, zero width
    r"\u061c\u200e\u200f\u202a-\u202e\u2060-\u206f"  # direction marks, invisible operators
    r"\ud800-\udfff\ufeff\ufff9-\ufffb\ufffe\uffff"  # surrogates, BOM, annotations
    r"\U000e0000-\U000e01ef]"  # tags and the selectors that can spell a hidden message
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def clean(text: str | bytes) -> str:
    """Return the visible text: no escapes, controls or hidden characters, and only `\\n` breaks.

    Bytes are read as UTF-8, or as UTF-16 when they start with its byte order mark. Nothing is
    refused, the result always encodes as UTF-8, and cleaning it again changes nothing.
    """
    if not isinstance(text, str):
        text = as_utf8(text, "replace").decode(errors="replace")
    if text.isprintable() and text.isascii():
        return text
    if "\r" in text:
        # A terminal adds a carriage return of its own to a program's CRLF.
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if "\x1b" in text or "\x9b" in text or "\x9d" in text:
        text = _compiled(_ESCAPES).sub("", text)
    if text.isascii() and not text.encode().translate(None, _PLAIN):
        return text
    for line_break in "\v\f\x85\u2028\u2029":
        text = text.replace(line_break, "\n")
    text = _compiled(_INVISIBLE).sub("", text)
    if any(joiner in text for joiner in _JOINERS):
        text = _compiled(f"[{_JOINERS}]+").sub(_needed_joiner, text)
    return text


def _needed_joiner(run: re.Match[str]) -> str:
    """Keep one joiner where it shapes a word or an emoji; elsewhere it only hides a word."""
    before = run.string[max(run.start() - 1, 0) : run.start()]
    after = run.string[run.end() : run.end() + 1]
    if not _joins(before):
        return ""
    # Indic scripts end some words with a virama (combining class 9) and a joiner.
    return run[0][0] if _joins(after) or unicodedata.combining(before) == 9 else ""


def _joins(character: str) -> bool:
    return (
        "\u0600" <= character <= "\u109f"  # Arabic to Myanmar
        or "\u1780" <= character <= "\u18af"  # Khmer, Mongolian
        or "\u2190" <= character <= "\u2bff"  # symbols used in emoji
        or character == "\ufe0f"
        or "\U0001f000" <= character <= "\U0001faff"
    )


def one_line(text: str) -> str:
    """Fold every run of white space to one space, and drop it at both ends."""
    return " ".join(text.split())


def shorten(text: str, limit: int) -> str:
    """Keep the start of `text` in at most `limit` characters, ending in `…` when it was cut."""
    if len(text) <= limit:
        return text
    return text[: limit - 1].rstrip() + _ELLIPSIS if limit > 0 else ""


def clip(text: str, limit: int) -> str:
    """Keep the start and the end of `text` in at most `limit` characters, marking the gap.

    The end gets two thirds of the room, because tools state their verdict last. The end starts at
    a line or a word where one is near: half a word can read as something else, such as a token.
    """
    if len(text) <= limit:
        return text
    room = limit - len(_GAP) - len(_ELLIPSIS)
    if room < 3:
        return shorten(text, limit)
    head, tail = text[: room // 3], text[len(text) - (room - room // 3) :]
    return _whole_start(head) + _GAP + _whole_end(tail)


def _whole_start(head: str) -> str:
    line_end = head.rfind("\n", len(head) * 3 // 4)
    return head[:line_end] if line_end > 0 else head + _ELLIPSIS


def _whole_end(tail: str) -> str:
    for boundary in "\n ":
        position = tail.find(boundary, 0, len(tail) // 4)
        if position >= 0:
            return tail[position + 1 :]
    return _compiled(r"^[\w-]{1,80}+(?=[^\w-])").sub("", tail)
