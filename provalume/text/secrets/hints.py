"""Looking for a secret just after each of some words, in time that is linear in the text."""

from collections.abc import Callable, Iterable, Iterator

from provalume.text.secrets.values import BARE, Span, compiled

# How far past a hint a rule may read, so that hints in one huge word do not each read to its end.
WINDOW = 600
_MOST_TRIMMED = 10


def after_hints(
    text: str, hints: Iterable[str], find: Callable[[str, str, int], Span | None]
) -> Iterator[Span]:
    """Give what `find(text, hint, hint_end)` finds. Hints are lower-case, and match in any case."""
    # This is the only letter whose lower case is longer, which would shift every position.
    lowered = text.replace("İ", "i").lower()
    for hint in [it for it in hints if it in lowered]:
        position = 0
        while (hint_start := lowered.find(hint, position)) >= 0:
            position = hint_start + len(hint)
            if span := find(text, hint, position):
                start, end, family = span
                is_cut = end > position + WINDOW - _MOST_TRIMMED
                rest = is_cut and compiled(f"{BARE}++").match(text, end)
                position = rest.end() if rest else end
                yield start, position, family
