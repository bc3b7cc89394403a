"""Whether a short text clearly bears on a task, judged by the words that they share.

Words that any coding task may use show nothing. Of the rest, two or more must stand in one sentence
of the task, and the longer the task is, the more it takes.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from provalume.text.memo import memo
from provalume.text.patterns import lazy
from provalume.text.search.index_terms import LONGEST_TERM, index_terms, is_everyday
from provalume.text.search.stems import stem
from provalume.text.search.words import STOP_WORDS, terms

# The index terms of a sentence's telling words, in order.
Sentence = Sequence[str]

# A rare word counts 1. So does a shared pair of neighbours, and a word in another sentence half.
_PHRASE, _ELSEWHERE = 1.0, 0.5
# The evidence needed for a task of a few telling words, and how much more for twice as many.
_LEAST, _SHORT, _PER_DOUBLING = 2.0, 4, 0.75

_SENTENCE_END = lazy(r"[.?!;]\s|[\n。？！]")
_WORD = lazy(r"[^\W_]+[+#]*|[^\x00-\x7f]")
_GENERIC = """able above actual actually against ahead allow already although another anyone
    approach around ask away bad below between big bit break broken bug build call cannot case cause
    check class code com command commit consequence continue correct create current currently
    decide decision default didn different directory edit either else empty end enough even
    everything everywhere example except exist expect explain few fine folder follow function got
    handle he hello hi however idea implement improve include inside instead internal itself js
    json large later least leave left less lib line list little ll main maybe md method might
    missing module move name nothing ok okay open option org our outside part per possible prefer
    probably project proper properly py question quick rather re read ready reject remove rename
    replace repo repository result return right second seem she short side simple since small
    someone sometimes soon sort src start step stop such support sure task thank third three
    through ts turn unless until update us used value ve whether whole within write yes"""


def sentences(task: str) -> list[Sentence]:
    """A task's sentences, each without the words that say nothing of its subject."""
    found = ([it for it in _words(said) if _is_telling(it)] for said in _SENTENCE_END.split(task))
    return [sentence for sentence in found if sentence]


def relevance(task: Sequence[Sentence], text: str, weight: Callable[[str], float]) -> float:
    """1 or more where the text clearly bears on the task. A term's `weight` is at most 1."""
    held = [term for term in index_terms(text) if _is_telling(term)]
    own = [term for term in _words(text) if _is_telling(term)]
    phrases, known = {frozenset(it) for it in pairwise(own)}, set(held)
    everywhere = known.intersection(term for sentence in task for term in sentence)
    size = len({term for sentence in task for term in sentence})
    best = 0.0
    for sentence in task:
        shared = known.intersection(sentence)
        if len(shared) < 2:
            continue
        joined = phrases.intersection(frozenset(it) for it in pairwise(sentence) if it[0] != it[1])
        evidence = sum(map(weight, shared)) + sum(map(weight, everywhere - shared)) * _ELSEWHERE
        evidence += _PHRASE * bool(joined)
        best = max(best, evidence)
    return best / (_LEAST + _PER_DOUBLING * max(0.0, math.log2(max(1, size) / _SHORT)))


def _words(said: str) -> Iterator[str]:
    """One term for each word. `GitHub` is one word, and `applyDiscount` is two."""
    for chunk in said.split():
        for word in _WORD.findall(chunk) if chunk.isascii() else [chunk]:
            found = terms(word)
            if word.isascii() and len(found) > 1:
                is_name = word[0].isupper() and len(found) <= 3
                found = found[:1] if is_name else found[1:]
            yield from (stem(it[:LONGEST_TERM]) for it in found if it not in STOP_WORDS)


def _is_telling(term: str) -> bool:
    slight = term.isascii() and len(term) < (3 if term.isdigit() else 2)
    return not (slight or term in STOP_WORDS or is_everyday(term) or term in _stems(_GENERIC))


@memo
def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))
