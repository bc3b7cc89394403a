"""Turning text into search terms. Stored text and queries go through the same steps."""

import re
import unicodedata

# Scripts that are written without spaces: Thai, Lao, Myanmar, Khmer, kana, Han, and Hangul,
# whose particles are joined to their words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# `\w` leaves out the vowel signs of Indic scripts, which would break their words apart.
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+(?:\+\+|#(?!\w))?")
_ANY_WORD = rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[\u0900-\u0dff])+(?:\+\+|#(?!\w))?)"
_CAMEL_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")

STOP_WORDS = frozenset(
    """a about an and any are as at be been but by can could did do does for from had has have how
    i if in into is it its me my of on or our s should so t that the their them then there these
    they this to us was we were what when where which who why will with would you your""".split()  # noqa: SIM905
)


def terms(text: str) -> list[str]:
    """Lower-case words without accents, the parts of camelCase words, and character pairs."""
    if text.isascii():
        return [term for word in _ASCII_WORD.findall(text) for term in _spelled(word)]
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    found: list[str] = []
    for run, word in re.findall(_ANY_WORD, unicodedata.normalize("NFC", unaccented)):
        found += _spelled(word) if word else [run[i : i + 2] for i in range(len(run) - 1)] or [run]
    return found


def _spelled(word: str) -> list[str]:
    whole = word.casefold().replace("++", "plusplus").replace("#", "sharp")
    if word.islower() or word.isupper() or word.istitle() or not word.isascii():
        return [whole]
    parts = _CAMEL_PART.findall(word)
    return [whole, *map(str.lower, parts)] if len(parts) > 1 else [whole]


def keywords(text: str) -> list[str]:
    """The distinct terms of a text that carry meaning."""
    return [term for term in dict.fromkeys(terms(text)) if term not in STOP_WORDS]
