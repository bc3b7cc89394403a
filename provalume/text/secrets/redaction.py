"""Replace credentials by a marker, and leave the rest of a command or an error as it was.

A secret is known by its shape (`shapes`) or by the name it is given (`names`). The
audit redacts stored text again and expects to find nothing, so a marker is never a finding, and
neither is a named value that ends in `…`: it may be what is left of a harmless one.

Those two modules are the baseline: the rules by which every release fails an audit. They must
match exactly what they match in 0.2.0, whose clones scan what we write. Newer rules go in
`contexts`, `aliases` and `phrases`, and only give a notice about what is already stored.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from provalume.text.memo import memo
from provalume.text.secrets.aliases import aliased_secrets
from provalume.text.secrets.contexts import secrets_in_context
from provalume.text.secrets.names import is_secret_name, named_secrets
from provalume.text.secrets.one_line_form import Respelled, escapes, punctuation
from provalume.text.secrets.phrases import PASSWORD_WORDS, secrets_in_phrases
from provalume.text.secrets.shapes import key_endings, shaped_secrets
from provalume.text.secrets.values import Span, is_password_like

__all__ = ["MARKER", "baseline_families", "is_secret_field", "is_secret_name", "redact"]

MARKER = "[REDACTED]"
_MAX_PASSES = 8
_SHORT = 2_000
_PASSWORD_FIELDS = (
    "pw",
    "psw",
    "pswd",
    "passw",
    "psk",
    "passcode",
    "creds",
    "_pat",
    *PASSWORD_WORDS,
)
_RULES = (shaped_secrets, named_secrets, secrets_in_context, aliased_secrets, secrets_in_phrases)


def redact(text: str, extra: Sequence[re.Pattern[str]] = ()) -> tuple[str, tuple[str, ...]]:
    """Return `text` with a marker in place of each secret, and the family of each replacement.

    Names and quotes stay, so a shell line still parses. Matches of the `extra` patterns are
    replaced whole, under the family `project`. Clean the text first: an escape can split a token.
    """
    if (
        len(text) < _SHORT
        and _is_harmless(text)
        and not (extra and any(it.search(text) for it in extra))
    ):
        return text, ()
    return _replaced(text, extra, _secrets)


def is_secret_field(name: str, value: str) -> bool:
    """Tell whether a mapping's value is a credential, given the key that it stands under."""
    is_alias = name.lower().endswith(_PASSWORD_FIELDS)
    return is_secret_name(name) or (is_alias and is_password_like(value))


def baseline_families(text: str, extra: Sequence[re.Pattern[str]] = ()) -> tuple[str, ...]:
    """Return the families that `redact` would, if it had no rule newer than the baseline."""
    return _replaced(text, extra, _baseline)[1]


def _replaced(
    text: str, extra: Sequence[re.Pattern[str]], secrets: Callable[[str], Iterator[Span]]
) -> tuple[str, tuple[str, ...]]:
    families: list[str] = []
    # A marker changes what its neighbours look like, so the result is searched in its turn.
    for _ in range(_MAX_PASSES):
        spans = list(secrets(text))
        for pattern in extra:
            spans += ((*match.span(), "project") for match in pattern.finditer(text) if match[0])
        spans = _merged(text, spans) if spans else spans
        if not spans:
            return text, tuple(families)
        families += (family for _, _, family in spans)
        edges = [0, *(edge for start, end, _ in spans for edge in (start, end)), len(text)]
        text = MARKER.join(text[edges[i] : edges[i + 1]] for i in range(0, len(edges), 2))
    # Text that yields a new secret on every pass is given up, to keep the work linear.
    return MARKER, tuple(families)


@memo
def _is_harmless(text: str) -> bool:
    return next(_secrets(text), None) is None


def _baseline(text: str) -> Iterator[Span]:
    yield from key_endings(text)
    yield from _however_spelled(text, shaped_secrets, named_secrets)


def _secrets(text: str) -> Iterator[Span]:
    yield from key_endings(text)
    yield from _however_spelled(text, *_RULES)
    if cuts := list(escapes(text)):
        # The added character gives a secret at the very end a place to stop.
        plain = Respelled(f"{text}\n", cuts)
        for start, end, family in (span for rule in _RULES for span in rule(plain.text[:-1])):
            yield plain.origin(start), plain.origin(end), family


def _however_spelled(text: str, *rules: Callable[[str], Iterator[Span]]) -> Iterator[Span]:
    for rule in rules:
        yield from rule(text)
    if cuts := list(punctuation(text)):
        plain = Respelled(text, cuts)
        for start, end, family in (span for rule in rules for span in rule(plain.text)):
            yield plain.origin(start), plain.origin(end - 1) + 1, family


def _merged(text: str, spans: list[Span]) -> list[Span]:
    """Order the spans, drop those inside a marker and join those that overlap."""
    merged: list[Span] = []
    # The sort is stable, so a token keeps its provider's name when it is also assigned.
    for start, end, family in sorted(spans, key=lambda span: span[0]):
        first, last = _marker_at(text, start), _marker_at(text, end - 1)
        if first and first == last:
            continue
        start, end = first[0] if first else start, last[1] if last else end
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
        else:
            merged.append((start, end, family))
    return merged


def _marker_at(text: str, position: int) -> tuple[int, int] | None:
    """Find the marker, whole or cut short, that covers `position`."""
    start = text.rfind("[", max(position - len(MARKER) + 1, 0), position + 1)
    if start < 0:
        return None
    found, cut, _ = text[start : start + len(MARKER)].partition("…")
    end = start + len(found + cut)
    is_marker = MARKER.startswith(found) if cut else found == MARKER
    return (start, end) if is_marker and position < end else None
