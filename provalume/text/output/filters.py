"""What the filters of a pipeline let through of the output that they are fed."""

import re
from collections.abc import Sequence

from provalume._named_tuple import NamedTuple
from provalume.text.patterns import lazy

LONGEST_PATTERN = 300
LONGEST_SEARCH_SECONDS = 0.05
NARROWEST_CUT = 80

_COUNT = lazy(r"(?:-n ?|--lines[= ]|-)(\d{1,6})")
_WIDTH = lazy(r"-c ?1?-(\d{1,6})")
_UNCOLOURS = lazy(r"(?:-[Ere] )*s/(?:\\x1[bB]|\\033|\\e|\x1b)\\\[[^/]*//g")
_GREP_SWITCHES = lazy(r"-[EFivaPsh]+|--(?:colou?r(?:=\w+)?|line-buffered|text)")
_GREP_CONTEXT = lazy(r"-[ABC]\d*")
_LONG_SWITCHES = {"--extended-regexp": "-E", "--ignore-case": "-i", "--invert-match": "-v"}


class Grep(NamedTuple):
    pattern: str
    inverted: bool

    def keeps(self, line: str) -> bool:
        """Tell whether it surely lets a line through."""
        import regex

        try:
            found = regex.search(self.pattern, line, timeout=LONGEST_SEARCH_SECONDS)
        except (regex.error, TimeoutError):
            return False
        return bool(found) != self.inverted


class View(NamedTuple):
    """The effect of some filters. With none, all of the output is shown."""

    head: int | None = None  # no more lines than this were taken from the start
    tail: int | None = None  # or from the end
    greps: tuple[Grep, ...] = ()
    thinned: bool = False  # lines were dropped after `head`, so their count shows nothing
    opaque: bool = False  # a filter may have done anything

    def shows_end(self, most_lines: int | None) -> bool:
        """Tell whether the last line came through, given how many at most were shown."""
        if self.opaque or self.head is None:
            return not self.opaque
        return not self.thinned and self._has_room(most_lines)

    def shows_all(self, most_lines: int | None) -> bool:
        whole = self.tail is None or self._has_room(most_lines)
        return whole and not self.greps and self.shows_end(most_lines)

    def _has_room(self, lines: int | None) -> bool:
        limit = min(it for it in (self.head, self.tail) if it is not None)
        # Clients trim the blank lines around an output, which the filter had counted.
        return lines is not None and lines + 2 < limit

    def lets_through(self, samples: Sequence[str]) -> bool:
        """Tell whether every `grep` keeps all of the samples, of which there must be some."""
        return all(samples and all(map(grep.keeps, samples)) for grep in self.greps)


def filtered(view: View, tool: str, arguments: Sequence[str]) -> View:
    """Add one stage, given its arguments without the file that it reads."""
    spelt = " ".join(arguments)
    if tool in ("head", "tail"):
        found = _COUNT.fullmatch(spelt or "-10")
        if not found:
            return view._replace(opaque=True)
        count = int(found[1])
        if tool == "head":
            return view._replace(head=count if view.head is None else min(count, view.head))
        return view._replace(tail=count if view.tail is None else min(count, view.tail))
    if tool in ("grep", "egrep", "rg") and (grep := _grep(arguments, extended=tool != "grep")):
        return view._replace(greps=(*view.greps, grep), thinned=view.head is not None)
    return view if _keeps_lines(tool, spelt) else view._replace(opaque=True)


def _keeps_lines(tool: str, spelt: str) -> bool:
    if tool == "cut":
        width = _WIDTH.fullmatch(spelt)
        return width is not None and int(width[1]) >= NARROWEST_CUT
    if tool == "sed":
        return _UNCOLOURS.fullmatch(spelt) is not None
    return tool == "tee" or (tool, spelt) in (("cat", ""), ("tr", r"-d \r"))


def _grep(arguments: Sequence[str], *, extended: bool) -> Grep | None:
    switches, patterns = "E" if extended else "", []
    words = (_LONG_SWITCHES.get(word, word) for word in arguments)
    for word in words:
        if word in ("-e", "--"):
            patterns.append(next(words, ""))
        elif _GREP_CONTEXT.fullmatch(word):
            if len(word) == 2:
                next(words, "")
        elif _GREP_SWITCHES.fullmatch(word):
            switches += "" if word.startswith("--") else word
        elif word.startswith("-") or patterns:
            return None
        else:
            patterns.append(word)
    source = "|".join(_as_python(it, switches) for it in patterns)
    # A variable's value is not known, and a large count takes long even to compile.
    if not source or len(source) > LONGEST_PATTERN or re.search(r"\\[<>]|\$[\w{(]|\n|\{", source):
        return None
    return Grep(f"(?i){source}" if "i" in switches else source, "v" in switches)


def _as_python(pattern: str, switches: str) -> str:
    if "F" in switches:
        return re.escape(pattern)
    if "P" in switches:
        return pattern
    # To grep these are the bare letters.
    pattern = re.sub(r"\\(.)", lambda it: it[1] if it[1] in "tdn" else it[0], pattern)
    if "E" in switches:
        return pattern
    # A basic expression has the opposite rule for escaping these.
    return re.sub(
        r"\\([|(){}+?])|(\\.)|([|(){}+?])", lambda it: it[1] or it[2] or f"\\{it[3]}", pattern
    )
