"""Editing JSON in place, so that every byte that is not ours stays as its owner wrote it."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Key = str | int

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|(//[^\r\n]*|/\*.*?\*/)', re.DOTALL)
_GAP = re.compile(r"[\s,:]*")
_SPACE = " \t\r\n"
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    key: Key
    start: int
    value: int
    end: int


def parse(text: str, *, comments: bool) -> Any:
    plain = _blanked(text) if comments else text
    return json.loads(plain, object_pairs_hook=_unrepeated, parse_constant=_not_json)


def put(text: str, path: Sequence[Key], value: object) -> str:
    """Set a member of an existing object or array. An index past the end appends."""
    opening = _find(text, path[:-1])
    members, closing = _members(_blanked(text), opening)
    if old := next((it for it in members if it.key == path[-1]), None):
        inline = not _starts_line(text, old.start)
        written = _spelled(text, value, None if inline else _margin(text, old.start))
        return text[: old.value] + written + text[old.end :]
    name = f"{json.dumps(path[-1])}: " if isinstance(path[-1], str) else ""
    # After any comment that trails the last member, which belongs to that member.
    at = len(text[:closing].rstrip(_SPACE))
    if members and not _starts_line(text, members[-1].start):
        at = members[-1].end
        return f"{text[:at]}, {name}{_spelled(text, value, None)}{text[at:]}"
    outer, newline = _margin(text, opening), _newline(text)
    margin = _margin(text, members[-1].start) if members else outer + _indent(text)
    added = newline + margin + name + _spelled(text, value, margin)
    if not members:
        return text[:at] + added + newline + outer + text[closing:]
    last = members[-1].end
    return f"{text[:last]},{text[last:at]}{added}{text[at:]}"


def delete(text: str, path: Sequence[Key]) -> str:
    plain, opening = _blanked(text), _find(text, path[:-1])
    members, closing = _members(plain, opening)
    index = [it.key for it in members].index(path[-1])
    gone = members[index]
    if (
        len(members) == 1
        and not (text[opening + 1 : gone.start] + text[gone.end : closing]).strip()
    ):
        return text[: opening + 1] + text[closing:]
    start = len(text[: gone.start].rstrip(_SPACE))
    if plain[start - 1] != text[start - 1] and not re.match(r",?[ \t]*\r?\n", text[gone.end :]):
        start = gone.start  # What follows would otherwise become part of a comment.
    cuts = [(start, gone.end)]
    if len(members) > 1:
        comma = plain.index(",", members[min(index, len(members) - 2)].end)
        cuts.append((comma, comma + 1))
    for first, last in sorted(cuts, reverse=True):
        text = text[:first] + text[last:]
    return text


def _blanked(text: str) -> str:
    """The text with spaces for its comments, so that positions and line numbers still hold."""
    return _STRING_OR_COMMENT.sub(lambda it: re.sub(r"\S", " ", it[0]) if it[1] else it[0], text)


def _find(text: str, path: Sequence[Key]) -> int:
    plain = _blanked(text)
    at = _skip(plain, 0)
    for key in path:
        at = next(it.value for it in _members(plain, at)[0] if it.key == key)
    return at


def _members(plain: str, opening: int) -> tuple[list[_Member], int]:
    """The members of the valid object or array that opens here, and where it closes."""
    members: list[_Member] = []
    at = _skip(plain, opening + 1)
    while plain[at] not in "]}":
        key: Key = len(members)
        value = at
        if plain[opening] == "{":
            key, after = _decode(plain, at)
            value = _skip(plain, after)
        members.append(_Member(key, at, value, _decode(plain, value)[1]))
        at = _skip(plain, members[-1].end)
    return members, at


def _skip(plain: str, at: int) -> int:
    gap = _GAP.match(plain, at)
    return gap.end() if gap else at


def _line_before(text: str, at: int) -> str:
    return text[text.rfind("\n", 0, at) + 1 : at]


def _starts_line(text: str, at: int) -> bool:
    return not _line_before(text, at).strip()


def _margin(text: str, at: int) -> str:
    before = _line_before(text, at)
    return before[: len(before) - len(before.lstrip(" \t"))]


def _indent(text: str) -> str:
    first = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    return first[0] if first else "  "


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _spelled(text: str, value: object, margin: str | None) -> str:
    """A value in the manner of `text`: on lines that start with `margin`, or else on one."""
    if margin is None:
        return json.dumps(value, ensure_ascii=False)
    lines = json.dumps(value, ensure_ascii=False, indent=_indent(text))
    return lines.replace("\n", _newline(text) + margin)


def _unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Programs disagree on which of two equal keys counts.
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return found


def _not_json(word: str) -> None:
    raise ValueError(f"{word} is no JSON value")
