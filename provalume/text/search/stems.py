"""Taking English endings off, so that the forms of a word meet. A stem need not be a word.

Stems are stored, and teammates' stores must agree on them, so they follow no library's releases.
"""

_VOWELS = frozenset("aeiouy")
# Tried in turn. Each with what replaces it, and the fewest letters that must stand before it.
_DERIVED = (
    ("ization", "iz", 3),
    ("isation", "iz", 3),
    ("ification", "ifi", 2),
    ("ation", "ate", 2),
    ("ate", "", 5),
    ("at", "", 5),
    ("tion", "t", 4),
    ("ssion", "ss", 4),
    ("ment", "", 5),
    ("ilure", "il", 2),
    ("ency", "ent", 4),
    ("enci", "ent", 4),
    ("ibility", "ibl", 3),
    ("ability", "abl", 3),
    ("ly", "", 5),
)
_ENDINGS = tuple(ending for ending, _, _ in _DERIVED)


def stem(word: str) -> str:
    if len(word) < 4 or not (word.isascii() and word.isalpha()):
        return word
    word = _uninflected(word)
    for ending, replacement, least in _DERIVED if word.endswith(_ENDINGS) else ():
        if word.endswith(ending) and len(word) - len(ending) >= least:
            word = word.removesuffix(ending) + replacement
    if len(word) > 3 and word[-1] == "y":
        return word[:-1] + "i"
    # `note` is not `not`, and `plane` is not `plan`.
    return word[:-1] if len(word) > 3 and word[-1] == "e" and not _is_short(word[:-1]) else word


def _uninflected(word: str) -> str:
    if word[-1] not in "sdg":
        return word
    if word.endswith(("ies", "ied")):
        return word[:-3] + ("y" if len(word) > 4 else "ie")
    if word.endswith(("xes", "sses")):
        return word[:-2]
    if word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    root = word.removesuffix("ing" if word.endswith("ing") else "ed")
    if root == word or word.endswith("eed") or len(root) < 2 or _VOWELS.isdisjoint(root):
        return word
    if len(root) > 3 and root[-1] == root[-2] and root[-1] in "bdgmnprt":
        return root[:-1]
    return root + "e" if _is_short(root) or root == "us" else root


def _is_short(root: str) -> bool:
    """One syllable that ends in a single vowel and a single consonant, as `hop` does."""
    vowels = [letter in _VOWELS for letter in root]
    return vowels[-3:] == [False, True, False] and sum(vowels) == 1 and root[-1] not in "wx"
