"""Shell words and paths: quoting, known variables, bounds, and one spelling for each path."""

import posixpath
import re
import shlex
from collections.abc import Mapping

from blake3 import blake3

from provalume._named_tuple import NamedTuple
from provalume.text.patterns import lazy

LONGEST_TEXT = 1500
KEPT_TEXT = 600

ASSIGNMENT = lazy(r"[A-Za-z_][A-Za-z0-9_]*\+?=")
CUT = lazy(r"\[cut:[0-9a-f]{16}\]")

_PIECE = lazy(
    r"""\$'((?:[^'\\]|\\.)*+)'|'([^']*)'|"((?:[^"\\]|\\.)*+)"|\\(.)|([^'"\\$]+|.)""", re.S
)
_QUOTED_ESCAPE = lazy(r'\\(?:([$`"\\])|\n)')
_INERT = lazy(r"""'[^']*'|\\.|("(?:[^"\\]|\\.)*+")""", re.S)
_EXPANDS = lazy(r"\$[\w{(@*?!#$]|`|^[<>]\(")
_VARIABLE = lazy(r"\$(?:(\w+)|\{(\w+)\})")
_BARE = lazy(r"[\w@%+=:,./*?-]+")
_ANCHORED = lazy(r"[/~$`]|[A-Za-z]:/")
_TEMPORARY = lazy(
    r"(?:(?:/private)?(?:/tmp|/var/tmp|/var/folders)|/dev/shm|\$\{?(?:TMPDIR|TMP|TEMP)\}?"
    r"|.*/AppData/Local/Temp)(?:/|$)|\$\(mktemp"
)


class Word(NamedTuple):
    """A word as it is typed and as the program receives it."""

    raw: str
    value: str
    dynamic: bool = False  # it holds an expansion whose result is unknown
    localised: bool = False  # it was an absolute path


def digest(text: str) -> str:
    return blake3(text.encode()).hexdigest(8)


def bounded(text: str) -> str:
    """Cut a long text so that it stays distinct. Cutting twice changes nothing."""
    if len(text) <= LONGEST_TEXT:
        return text
    return f"{text[:KEPT_TEXT]} [cut:{digest(text)}]"


def quote(value: str) -> str:
    return value if _BARE.fullmatch(value) else shlex.quote(value)


def plain(value: str) -> Word:
    return Word(quote(value), value)


def unquote(raw: str) -> str:
    def piece(match: re.Match[str]) -> str:
        ansi, single, double, escaped, bare = match.groups()
        if ansi is not None:
            return ansi.replace("\\n", "\n").replace("\\t", "\t").replace("\\'", "'")
        if double is not None:
            return _QUOTED_ESCAPE.sub(lambda escape: escape[1] or "", double)
        return "" if escaped == "\n" else single or escaped or bare or ""

    return _PIECE.sub(piece, raw)


def expand(raw: str, known: Mapping[str, str], *, split: bool = True) -> list[Word]:
    """Read a word, filling in its variables when the line itself set every one of them."""
    if _BARE.fullmatch(raw):
        return [Word(raw, raw)]
    value = unquote(raw)
    live = _INERT.sub(lambda match: re.sub(r"\\.", "", match[1] or ""), raw)
    if not _EXPANDS.search(live):
        return [Word(raw, value)]
    names = [short or braced for short, braced in _VARIABLE.findall(live)]
    if "`" in live or len(names) != value.count("$") or not names or set(names) - known.keys():
        return [Word(raw, value, dynamic=True)]
    if sum(len(known[name]) for name in names) > LONGEST_TEXT:
        return [Word(raw, value, dynamic=True)]
    # Quotes end a name, so `"$A"b` is filled in before they are removed.
    value = _VARIABLE.sub(lambda match: known.get(match[1] or match[2], match[0]), _braced(raw))
    whole = split and _VARIABLE.fullmatch(raw)
    return [plain(item) for item in (value.split() if whole else [value])]


def _braced(raw: str) -> str:
    return unquote(_VARIABLE.sub(lambda match: f"${{{match[1] or match[2]}}}", raw))


def shorten(word: Word) -> Word:
    if len(word.value) > LONGEST_TEXT:
        return plain(bounded(word.value))
    return plain(word.value) if len(word.raw) > 2 * LONGEST_TEXT else word


def is_anchored(path: str) -> bool:
    """Tell whether a path means the same from every directory."""
    return bool(_ANCHORED.match(path))


def is_temporary(path: str) -> bool:
    return bool(_TEMPORARY.match(path))


def tidy(value: str, directory: str = "") -> str:
    """Spell a path one way, and leave alone what cannot be a path."""
    if "/" not in value or "://" in value or "\n" in value:
        return value
    if directory.startswith("/") and f"{value}/".startswith(f"{directory}/"):
        value = f".{value[len(directory) :]}"
    path, separator, member = value.partition("::")
    return posixpath.normpath(path) + separator + member if path else value


def locate(directory: str, path: str, root: str = "") -> str:
    """Follow `path` from `directory`: relative to the root when inside it, and "" for the root."""
    place = posixpath.normpath(path if is_anchored(path) else posixpath.join(directory, path))
    if root and f"{place}/".startswith("../"):
        place = posixpath.normpath(posixpath.join(root, place))
    if root and f"{place}/".startswith(f"{root}/"):
        place = place[len(root) + 1 :]
    return "" if place == "." else place


def localise(word: Word, directory: str, root: str) -> Word:
    """Make the word's paths under the root relative, so that every checkout reads the same."""
    if not root or root not in word.value or "\n" in word.value or is_anchored(directory):
        return word

    def relative(match: re.Match[str]) -> str:
        # Both are made absolute so that `relpath` never asks for the process's directory.
        return posixpath.relpath(f"/{match[0]}", f"/{root}/{directory}")

    under_root = re.compile(rf"""(?<![^=:,"']){re.escape(root)}(?:/[^:,"'$`]*)?(?![^:,"'])""")
    if word.dynamic:
        raw = under_root.sub(relative, word.raw)
        return Word(raw, unquote(raw), dynamic=True)
    if not word.value.startswith(root) and " " in word.value.replace(root, ""):
        return word
    value = under_root.sub(relative, word.value)
    return word if value == word.value else plain(value)._replace(localised=True)


def spell_path(path: str) -> str:
    """Quote a path for `cd` or `source`, leaving `~` and variables able to expand."""
    if re.fullmatch(r"[\w~$/.-]+", path):
        return f"./{path}" if path.startswith("-") else path
    return shlex.quote(f"./{path}" if path.startswith("-") else path)
