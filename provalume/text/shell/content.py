"""Take out of a shell line the content that it writes to files, and every heredoc's body.

A digest stands in for each piece, so lines that differed still differ. The rest stays as typed.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator
from functools import lru_cache
from itertools import dropwhile

from provalume._named_tuple import NamedTuple
from provalume.text.patterns import lazy
from provalume.text.shell.commands import Command, Span, split_commands
from provalume.text.shell.launch import Launch
from provalume.text.shell.mask import Masker
from provalume.text.shell.model import UnreadableError
from provalume.text.shell.parse import LITERAL_MARK, LONGEST_CACHED, LONGEST_LINE, is_powershell
from provalume.text.shell.words import ASSIGNMENT, CUT, KEPT_TEXT, Word, bounded, digest

DEEPEST = 4
# How far into a command its program is sought, and into an interpreter's arguments its flag.
MOST_LEADING_WORDS = 60

_PRINTERS = ("echo", "printf")
_PATCHERS = ("apply_patch", "applypatch")
# Their first operand is a program, which holds the text that they put in.
_STREAM_EDITORS = ("sed", "gsed", "awk", "gawk", "jq", "yq")
_EDITORS = (*_STREAM_EDITORS, "sd", "ed", "ex")
_INTERPRETERS = lazy(r"(?:python|pypy|ruby|perl|php)[\d.]*|py|node|nodejs|tsx|ts-node|bun|deno")
_INLINE = lazy(r"-[A-Za-z0-9]*[ceEpr]|--eval|--print|eval")
_SHELL_FLAG = lazy(r"-[a-z]*c|--command|--run")
_JOINED_FLAG = lazy(r"--[\w-]+=")
_IN_PLACE = lazy(r"-[A-Za-z0-9]*i|--in-?place")
_WRITES = lazy(
    r"(?i)write|dump\(|append_?file|put_contents|\.save|to_csv|\bfile ?="
    r"|(?:\.open\(|\bopen(?:Sync)?\b[^\n]{0,200}?(?:, ?|mode ?= ?))\\?"
    r"""["'](?:[wax][bt+]*|r[bt]?\+b?|>[^"'\n]{0,200})\\?["']"""
)
_SINK = lazy(r">|(?:^|[\s/])(?:tee|dd|sponge|patch|apply|am|apply_patch|crontab|cp|install|ed)\b")
# Most lines have none of these, and need no closer look.
_MAY_HOLD_CONTENT = lazy(
    r"<<|>(?!&\d| ?/dev/null)|\b(?:echo|printf|g?sed|g?awk|yq|sd|ed|ex|perl|ruby|apply_?patch)\b"
    r"""|(?i:write|dump|open|append|content|save|to_csv|file)"""
)
_MAY_WRITE = lazy(
    r"<<|(?<![\d=-])>(?!&| ?(?:/dev/null|\$null))|\b(?:tee|g?sed|perl|apply_?patch)\b"
    r"|(?i:(?:Set|Add)-Content|Out-File|Tee-Object|New-Item[^\n]{0,200}-Value|write(?!-))"
)
_CONTENT_STARTS = lazy(
    r"""<<|["'\n]|(?<=echo )|(?<=printf )|(?<=sed )|(?<=-Content )|(?<=-Value )"""
)
# An answer to a prompt, a blank line and an echoed status are no content.
_TRIVIAL = lazy(r"(?i)(?:(?:y|n|yes|no)?(?:\\n)?){1,4}|[\w :=-]{0,30}\$(?:\?|\{PIPESTATUS\[\d\]\})")
_FLAG = lazy(r"--?[A-Za-z0-9][\w.-]{0,20}|--|\.\w+|inplace|")
_PATH = lazy(r"[\w./@+*?~$ {},:-]+|\$\(.*\)|;")
_VARIABLE = lazy(r"\$\{?(\w+)")
_SUBSTITUTION = lazy(r'((?:\w+=)?"?[$<>]\()(.*)(\)"?)', re.S)


class Stripped(NamedTuple):
    line: str
    content: tuple[str, ...] = ()  # what was taken out


def strip_content(command: str) -> Stripped:
    """The line as it may be stored. Stripping it again changes nothing."""
    return (_strip if len(command) > LONGEST_CACHED else _strip_cached)(command)


def _strip(command: str) -> Stripped:
    if not _MAY_HOLD_CONTENT.search(command) or LITERAL_MARK.search(command):
        return Stripped(command)
    stripper = _Stripper()
    line = stripper.line(command.encode(errors="replace").decode(), 0)
    return Stripped(line if stripper.content else command, tuple(stripper.content))


_strip_cached = lru_cache(maxsize=64)(_strip)


class _Stripper:
    def __init__(self) -> None:
        self.content: list[str] = []

    def line(self, text: str, depth: int, *, saved: bool = False) -> str:
        """`saved` says that what the text prints goes to a file."""
        try:
            if depth > DEEPEST or is_powershell(text):
                raise UnreadableError
            short = self._without_heredocs(text)
            if len(short) > LONGEST_LINE:
                raise UnreadableError
            return self._without_words(Masker(short.encode()), depth, saved=saved)
        except UnreadableError:
            return self._beginning(text) if saved or _MAY_WRITE.search(text) else text

    def _beginning(self, text: str) -> str:
        """Where content ends cannot be told, so nothing is kept from where it may begin."""
        found = _CONTENT_STARTS.search(text, 0, KEPT_TEXT)
        stop = found.start() if found else KEPT_TEXT
        self.content.append(text[stop:])
        return f"{text[:stop].rstrip()} [literal:{digest(text)}]"

    def _mark(self, content: str) -> str:
        if CUT.fullmatch(content):
            return content
        self.content.append(content)
        return f"[cut:{digest(bounded(content))}]"

    def _without_heredocs(self, text: str) -> str:
        if "<<" not in text:
            return text
        masker = Masker(text.encode())
        changes = [
            Span(start, end, self._mark(body) + "\n" * masker.source.endswith(b"\n", start, end))
            for start, end, body in masker.bodies
            if body
        ]
        return _rewritten(masker.source, changes)

    def _without_words(self, masker: Masker, depth: int, *, saved: bool) -> str:
        commands = split_commands(masker)
        changes: list[Span] = []
        for command, writes in _with_destinations(commands, saved=saved):
            changes += self._changes(command, depth, saved=writes)
        # A variable that served only to carry content is content.
        kept = _rewritten(masker.source, changes)
        carriers = {name for it in self.content for name in _VARIABLE.findall(it)}
        carriers -= set(_VARIABLE.findall(kept))
        changed = {it.start for it in changes}
        for word in (it for command in commands for it in command.words) if carriers else ():
            name, assigns, value = word.value.partition("=")
            if assigns and name in carriers and word.start not in changed and "$(" not in value:
                changes.append(word._replace(raw=f"{name}='{self._mark(value)}'"))
        return _rewritten(masker.source, changes)

    def _changes(self, command: Command, depth: int, *, saved: bool) -> Iterator[Span]:
        sinks = saved or any(_SINK.search(word.value) for word in command.words)
        content = [it for it in command.here_strings if sinks or _is_document(it.value)]
        content += _content_words(command, saved=saved)
        for word in content:
            if not _TRIVIAL.fullmatch(word.value):
                yield word._replace(raw=f"'{self._mark(word.value)}'")
        for word in set(_shell_words(command.words)) - set(content):
            if captured := _SUBSTITUTION.fullmatch(word.raw):
                inner = self.line(captured[2], depth + 1, saved=sinks and captured[1] == "<(")
                yield word._replace(raw=captured[1] + inner + captured[3])
                continue
            flag = found[0] if (found := _JOINED_FLAG.match(word.value)) else ""
            text = word.value.removeprefix(flag)
            if (inner := self.line(text, depth + 1, saved=saved)) != text:
                yield word._replace(raw=flag + shlex.quote(inner))


def _with_destinations(commands: list[Command], *, saved: bool) -> Iterator[tuple[Command, bool]]:
    """Each command, last first, with whether what it prints may end up in a file."""
    saved_from, next_takes = 0 if saved else len(commands), False
    for index, command in reversed(list(enumerate(commands))):
        writes = command.saves or index >= saved_from or (command.pipes and next_takes)
        if writes and command.group is not None:
            saved_from = min(saved_from, command.group)
        yield command, writes
        next_takes = writes or command.opens or any(_SINK.search(w.value) for w in command.words)


def _content_words(command: Command, *, saved: bool) -> list[Span]:
    """Wrappers, `xargs`, `find` and containers are many, so the writer is sought by its name."""
    for index, word in enumerate(command.words[:MOST_LEADING_WORDS]):
        name, rest = posixpath.basename(word.value), command.words[index + 1 :]
        if name in _PRINTERS:
            fed = command.pipes and any(_is_document(it.value) for it in rest)
            return _as_one([it for it in rest if it.raw not in ("-e", "-n")]) * (saved or fed)
        if name in _PATCHERS:
            return _as_one(rest)
        if name in _EDITORS and (name in _STREAM_EDITORS or not index):
            edits = name not in _STREAM_EDITORS or any(_IN_PLACE.match(it.raw) for it in rest)
            return list(_scripts(name, rest)) if saved or edits else []
        if _INTERPRETERS.fullmatch(name) and (programs := _programs(name, rest, saved=saved)):
            return programs
    return []


def _as_one(words: list[Span]) -> list[Span]:
    """Words that stand side by side become one, so that their number tells nothing."""
    runs: list[list[Span]] = []
    for word in words:
        if runs and word.start == runs[-1][-1].end + 1:
            runs[-1].append(word)
        else:
            runs.append([word])
    return [Span(run[0].start, run[-1].end, " ".join(it.raw for it in run)) for run in runs]


def _scripts(name: str, arguments: list[Span]) -> Iterator[Span]:
    """An editor's arguments, less its flags and its files."""
    due = 2 if name == "sd" else 1
    for before, word in zip((None, *arguments), arguments, strict=False):
        flag = before.raw if before else ""
        if re.fullmatch(r"-[A-Za-z]*f|--file", flag):
            due = 0
        elif _FLAG.fullmatch(word.value) and not (name in ("jq", "yq") and word.value[:1] == "."):
            continue
        elif due or re.fullmatch(r"-[A-Za-z]*e|--expression", flag):
            due = max(0, due - (flag not in ("-v", "-F")))
            yield word
        elif not _PATH.fullmatch(word.value):
            yield word


def _programs(name: str, arguments: list[Span], *, saved: bool) -> list[Span]:
    """An interpreter's inline program and what it is given, if it may write a file."""
    for index, word in enumerate(arguments[:MOST_LEADING_WORDS]):
        if _INLINE.fullmatch(word.raw) and arguments[index + 1 :]:
            rest = arguments[index + 1 :]
            if name in ("perl", "ruby") and any(_IN_PLACE.match(it.raw) for it in arguments):
                return list(_scripts(name, rest))
            return rest * bool(saved or any(_WRITES.search(it.value) for it in rest))
        if word.raw == "-m" or "." in word.raw:
            in_place = name in ("perl", "ruby") and _IN_PLACE.match(word.raw)
            if not in_place:
                break
    return []


def _is_document(text: str) -> bool:
    return "\n" in text.strip() or bool(_WRITES.search(text))


def _shell_words(words: list[Span]) -> Iterator[Span]:
    """The words that another shell may run."""
    if not any(" " in word.raw for word in words):
        return
    typed = [*dropwhile(lambda it: ASSIGNMENT.match(it.raw), (Word(w.raw, w.value) for w in words))]
    launch = Launch(typed, "") if typed else None
    handed_over, flags_count = False, not (launch and launch.inline)
    for before, word in zip((None, *words), words, strict=False):
        flagged = flags_count and before is not None and _SHELL_FLAG.fullmatch(before.raw)
        is_text = launch and launch.shell_text and word.value.endswith(launch.shell_text)
        if _SUBSTITUTION.fullmatch(word.raw) or (
            " " in word.value and (handed_over or flagged or is_text)
        ):
            yield word
        handed_over |= posixpath.basename(word.value) in ("ssh", "eval", "watch")


def _rewritten(source: bytes, changes: list[Span]) -> str:
    pieces, position = [], 0
    for start, end, raw in sorted(changes):
        pieces += [source[position:start], raw.encode()]
        position = end
    return b"".join([*pieces, source[position:]]).decode(errors="replace")
