"""Turning text into search terms. Stored text and queries go through the same steps."""

import re
import unicodedata

from provalume.text.patterns import lazy

# Scripts that are written without spaces: Thai, Lao, Myanmar, Khmer, kana, Han, and Hangul,
# whose particles are joined to their words.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003134f"
)
# Accents, and the vowel points that Hebrew and Arabic are mostly written without.
_ACCENTS = "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670]"
# Unicode does not take these apart into a letter and an accent.
_STROKED = str.maketrans("øØłŁđĐħĦı", "oOlLdDhHi")
# `\w` leaves out the vowel signs of Indic and Tibetan, which would break their words apart.
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+(?:\+\+|#(?!\w))?")
_SIGNS = "\u0900-\u0963\u0966-\u0dff\u0f71-\u0fbc"
_ANY_WORD = rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[{_SIGNS}])+(?:\+\+|#(?!\w))?)"
_CAMEL_PART = lazy(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_MOST_WORDS, _LONGEST_COMMAND = 300, 20_000

STOP_WORDS = frozenset(
    """a about an and any are as at be been but by can could did do does for from had has have how
    i if in into is it its me my of on or our s should so t that the their them then there these
    they this to us was we were what when where which who why will with would you your""".split()  # noqa: SIM905
)


def terms(text: str) -> list[str]:
    """Lower-case words without accents, the parts of camelCase words, and character pairs."""
    if text.isascii():
        return [term for word in _ASCII_WORD.findall(text) for term in _spelled(word)]
    found: list[str] = []
    for run, word in re.findall(_ANY_WORD, unaccented(text)):
        found += _spelled(word) if word else [run[i : i + 2] for i in range(len(run) - 1)] or [run]
    return found


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    bare = re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_STROKED)


def _spelled(word: str) -> list[str]:
    whole = word.casefold().replace("++", "plusplus").replace("#", "sharp")
    if word.islower() or word.isupper() or word.istitle() or not word.isascii():
        return [whole]
    parts = _CAMEL_PART.findall(word)
    return [whole, *map(str.lower, parts)] if len(parts) > 1 else [whole]


def keywords(text: str) -> list[str]:
    """The distinct terms of a text that carry meaning."""
    return [term for term in dict.fromkeys(terms(text)) if term not in STOP_WORDS]


def command_words(line: str) -> list[str]:
    """The keywords of a shell line, each also without its version: `pip3` is found under `pip`."""
    words = keywords(line[:_LONGEST_COMMAND])[:_MOST_WORDS]
    return list(dict.fromkeys(it for word in words for it in (word, word.rstrip("0123456789."))))
