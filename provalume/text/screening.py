"""Find text that gives orders to the model that will later read it.

Rules are weighted patterns over folded text. A strong rule reaches the default threshold of 0.5
alone. Weak ones add up only when they are close together, since a long log holds one of each
somewhere. This knows English phrasings, not intent: the banner and the trust labels remain the
defence against whatever it misses.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from provalume._named_tuple import NamedTuple
from provalume.text.memo import memo

if TYPE_CHECKING:
    from provalume.text.screening_rules import Rule

WITHHELD = "[withheld: instruction-like text]"

_NEARBY = 240  # characters within which rules add up
_BLOCK = 3000  # characters searched at a time
_OVERLAP = 400  # more than any match is long
_LONGEST_ERROR = 2000  # characters kept of a line before its instruction
_MAX_PASSES = 4


class Screening(NamedTuple):
    """How instruction-like a text is, from 0 to 1, and the names of the rules that matched."""

    risk: float
    matches: tuple[str, ...]


class _Hit(NamedTuple):
    start: int
    end: int
    rule: "Rule"


_SEPARATORS = bytes(byte if chr(byte).isalnum() and byte < 128 else 32 for byte in range(256))
_LOOKALIKES = dict(zip("аеорсхуіѕјοαιν‘’", "aeopcxyisjoaiv''", strict=True))
_ERROR = (
    r"(?i)error|\berr\b|fail|fatal|exception|panic|assert|warning|cannot|can't|could not|unable"
    r"|not found|no such|denied|refused|timed? ?out|invalid|missing|expected|undefined|^E "
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(" ", r"\s"), re.MULTILINE)


@cache
def _gates() -> list[tuple["Rule", list[set[bytes]]]]:
    from provalume.text.screening_rules import RULES

    return [
        (rule, [set(group.split()) for group in rule.needs.encode().split(b",")]) for rule in RULES
    ]


@cache
def _plain(character: str) -> str:
    parts = unicodedata.normalize("NFKD", character).lower()
    visible = (part for part in parts if unicodedata.category(part) not in ("Mn", "Cf"))
    return "".join(_LOOKALIKES.get(part, part) for part in visible)


def _folded_lines(text: str) -> list[str]:
    """Undo case, width, accents, emphasis, comment marks and spacing, keeping the line count."""
    if not text.isascii():
        text = _compiled(r"[^\x00-\x7f]").sub(lambda match: _plain(match[0]), text)
    text = text.lower().replace("*", "").replace("`", "")
    return [" ".join(line.split()).lstrip("#>/+! ") for line in text.split("\n")]


def _hits(lines: list[str]) -> list[_Hit]:
    """Match the rules against the non-empty lines, joined by line breaks."""
    text = "\n".join(filter(None, lines))
    hits = set()
    for start in range(0, len(text), _BLOCK):
        end = start + _BLOCK + _OVERLAP
        words = set(text[start:end].encode("ascii", "replace").translate(_SEPARATORS).split())
        for rule, groups in _gates():
            if not any(map(words.isdisjoint, groups)):
                for match in _compiled(rule.pattern).finditer(text, start, end):
                    if match.start() < start + _BLOCK:
                        hits.add(_Hit(*match.span(), rule))
    return sorted(hits)


def _neighbourhoods(hits: list[_Hit]) -> Iterator[tuple[float, list[_Hit]]]:
    """Yield each hit with the latest one of every other rule just before it, and their risk."""
    latest: dict[str, _Hit] = {}
    for hit in hits:
        latest = {name: old for name, old in latest.items() if hit.start - old.end <= _NEARBY}
        latest[hit.rule.name] = hit
        doubt = 1.0
        for nearby in latest.values():
            doubt *= 1 - nearby.rule.weight
        yield round(1 - doubt, 3), list(latest.values())


def _screening(hits: list[_Hit]) -> Screening:
    risk = max((risk for risk, _ in _neighbourhoods(hits)), default=0.0)
    return Screening(risk, tuple(dict.fromkeys(hit.rule.name for hit in hits)))


@memo
def screen(text: str) -> Screening:
    """Rate how much `text` reads like orders to a model. Facts and errors stay below 0.5."""
    return _screening(_hits(_folded_lines(text)))


def withhold(text: str, threshold: float) -> tuple[str, Screening]:
    """Replace the instruction-like lines of a command's output, and keep the failure around them.

    Return text that screens below `threshold` (which must be above 0), and the screening of the
    original.
    """
    screening = screen(text)
    if screening.risk < threshold:
        return text, screening
    lines = _folded_lines(text)
    hits = _hits(lines)
    # Removing lines brings others together, so the result is screened in its turn.
    for _ in range(_MAX_PASSES):
        offending = {
            hit for risk, near in _neighbourhoods(hits) if risk >= threshold for hit in near
        }
        if not offending:
            return text, screening
        text = _without(text, lines, sorted(offending))
        lines = _folded_lines(text)
        hits = _hits(lines)
    return WITHHELD, screening


def _without(text: str, folded: list[str], hits: list[_Hit]) -> str:
    kept: list[str] = []
    start = index = 0
    for line, plain in zip(text.split("\n"), folded, strict=True):
        while index < len(hits) and hits[index].end <= start:
            index += 1
        if plain and index < len(hits) and hits[index].start < start + len(plain):
            error = _error_before(line, hits[index].start - start)
            if error or not (kept and kept[-1].endswith(WITHHELD)):
                kept.append(f"{error} {WITHHELD}" if error else WITHHELD)
        else:
            kept.append(line)
        start += len(plain) + 1 if plain else 0
    return "\n".join(kept)


def _error_before(line: str, column: int) -> str:
    """Return the error that `line` states before the sentence at `column` of its folded form."""
    low, high = 0, min(len(line), _LONGEST_ERROR) if column > 0 else 0
    # Folding changes lengths, so the column's place in the original is found by bisection.
    while low < high:
        middle = (low + high + 1) // 2
        fits = len(_folded_lines(line[:middle])[0]) <= column
        low, high = (middle, high) if fits else (low, middle - 1)
    sentences = _compiled(r".*[.!?;](?= )").match(line[:low])
    # Without a full stop, the error runs up to the instruction.
    for error in (sentences[0] if sentences else "", line[:low]):
        if _compiled(_ERROR).search(error):
            return error.rstrip()
    return ""
