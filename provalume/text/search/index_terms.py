"""The terms of the search index. Stored text and queries go through the same steps."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import repeat

from provalume._named_tuple import NamedTuple
from provalume.text.memo import memo
from provalume.text.patterns import lazy
from provalume.text.search.stems import stem
from provalume.text.search.words import STOP_WORDS, terms, unaccented

LONGEST_TERM = 64
# A text names its subject first: a title, or a command and its error. That line counts for more.
HEADLINE_WORDS, HEADLINE_WEIGHT = 24, 3

_IDENTIFIER = lazy(r"[A-Za-z0-9]+(?:(?:[-./:'’]|_+|::)[A-Za-z0-9]+)*")
# An identifier is also found by its pieces: the path, each name in it, then each dotted part.
_BOUNDARIES = ":/."
_JOINERS = lazy("[-./:'’_]")
_QUOTED = lazy('["“]([^"“”]*)["”]')
_LONGEST_PHRASE = 32
# Up to here, seeking each term in a text is quicker than splitting the text.
_FEW_TERMS = 8
_ERROR_CODE = lazy(r"\b[A-Z]{1,5}(\d{3,6})\b")
_HAN = lazy("[\u3400-\u9fff\U00020000-\U0003134f]")
# Pairs of hiragana are mostly particles and endings.
_GRAMMAR = lazy("[\u3041-\u309f]{1,2}")

# Words that turn up in a question about anything. Sharing only these shows no common subject.
_EVERYDAY = """add after again all also always am anything back bad because before best better both
    change come day does doesn don done down each error ever every fail file find first fix get give
    go going good happen help here isn issue just keep know last let like long look make many may
    mean more most much must need never new next no not now off old once one only other out over own
    pass please problem put really right run same say see set show some something still take tell
    test than thing think those time today too try two under up use very want way well while without
    won work wrong yet 什么 为什 怎么 如何 为何 我们 这个 那个 一个 没有 可以 是否 问题"""


_stem = lru_cache(4_096)(stem)


class Asked(NamedTuple):
    """One term of a query."""

    term: str
    # As it is shown to the reader.
    word: str
    # It is several words that were written as one identifier.
    whole: bool = False

    @property
    def is_phrase(self) -> bool:
        """Its `term` is several, with spaces between, that were asked for in quotation marks."""
        return " " in self.term


class TextTerms(NamedTuple):
    """A text as it is searched. Each string holds terms, with spaces between."""

    # A term for each word, in order.
    words: str
    # The other ways in which its words can be asked for.
    forms: str
    # Those of both that come from its headline.
    headline: str
    length: int


def count_terms(
    sought: Sequence[str], texts: Iterable[tuple[str, str, str]]
) -> Iterable[tuple[int, ...]]:
    """For each text's words, forms and headline: how often each of these terms counts in it."""
    repeats = HEADLINE_WEIGHT - 1
    spaced = [f" {words}  {forms} {f' {headline} ' * repeats}" for words, forms, headline in texts]
    if not 0 < len(sought) <= _FEW_TERMS:
        is_sought = set(sought).__contains__
        counted = (Counter(filter(is_sought, it.split())) for it in spaced)
        return [tuple(map(it.get, sought, repeat(0))) for it in counted]
    whole = "".join(spaced)
    # Two neighbours share a space, and would be found as one.
    if any(f" {it} {it} " in whole for it in sought):
        spaced = [it.replace(" ", "  ") for it in spaced]
    return zip(*(map(str.count, spaced, repeat(f" {it} ")) for it in sought), strict=True)


def has_phrase(words: str, phrase: str) -> bool:
    """Whether the `words` of a text's terms hold these, in order."""
    return f" {phrase} " in f" {words} "


def text_terms(text: str) -> TextTerms:
    chunks = [_stored(chunk) for chunk in text.split()]
    leading = min(HEADLINE_WORDS, len(text.partition("\n")[0].split()))
    words = [term for own, _ in chunks for term in own]
    forms = [term for _, other in chunks for term in other]
    headline = [term for own, other in chunks[:leading] for term in (*own, *other)]
    return TextTerms(" ".join(words), " ".join(forms), " ".join(headline), len(words) + len(forms))


def index_terms(text: str) -> list[str]:
    """A term for each word, in order, and for each other way in which it can be asked for."""
    return [term for chunk in text.split() for part in _stored(chunk) for term in part]


@memo
def _stored(chunk: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The terms of a chunk's words, and its other forms."""
    forms = [*_wholes(chunk)]
    if not chunk.islower():
        forms += _ERROR_CODE.findall(chunk)
    # One Han character is often a word.
    if not chunk.isascii():
        forms += _HAN.findall(chunk)
    return tuple(_stem(it[:LONGEST_TERM]) for it in terms(chunk)), tuple(forms)


def _wholes(chunk: str) -> dict[str, str]:
    """Each identifier of several words, spelled by its letters and digits alone."""
    if chunk.isalnum():
        return {}
    found = _IDENTIFIER.findall(unaccented(chunk).replace("\\", "/"))
    pieces = found = [it for it in found if not it.isalnum()]
    for boundary in _BOUNDARIES if found else "":
        if boundary in chunk or "\\" in chunk:
            pieces = [it for piece in pieces for it in piece.split(boundary) if _is_joined(it)]
            found = found + pieces
    return {stem(_JOINERS.sub("", it).lower()[:LONGEST_TERM]): it for it in dict.fromkeys(found)}


def _is_joined(piece: str) -> bool:
    return bool(piece) and not piece.isalnum()


def asked_terms(query: str) -> list[Asked]:
    """The distinct terms that carry a query's meaning, and then its quoted phrases."""
    words, chunks = terms(query), query.split()
    # A common word that is asked for by itself is meant.
    meant = [it for it in words if it not in STOP_WORDS] or (words if len(chunks) == 1 else [])
    found = [Asked(_stem(word[:LONGEST_TERM]), word) for word in meant]
    for chunk in chunks:
        wholes = _wholes(chunk).items()
        # "can't" and "it's" are grammar, unless they are all that is asked for.
        if len(chunks) == 1 or not ("'" in chunk or "’" in chunk) or len(terms(chunk)) > 2:
            found += [Asked(term, word, whole=True) for term, word in wholes]
    for quoted in _QUOTED.findall(query):
        if 1 < len(phrase := text_terms(quoted).words.split()) <= _LONGEST_PHRASE:
            found.append(Asked(" ".join(phrase), f'"{" ".join(quoted.split())}"'))
    distinct: dict[str, Asked] = {}
    return [it for it in found if distinct.setdefault(it.term, it) is it]


def is_everyday(term: str) -> bool:
    return term in _stems_of(_EVERYDAY) or _GRAMMAR.fullmatch(term) is not None


@memo
def _stems_of(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))
