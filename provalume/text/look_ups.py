"""Recognising the plainest look-ups, such as `grep -n total cart.py | head`, without the parser.

Whatever this accepts, `shell.read_line` reads as probes that write nothing. A test holds it to
that. All else is left to the parser, which takes far longer to load.
"""

from provalume.text.patterns import lazy

# The commands that show a file. A search only shows that the file has some word.
FILE_READERS = frozenset({"cat", "tac", "nl", "bat", "less", "more", "head", "tail", "sed", "awk"})
PROGRAMS = frozenset(
    {"cat", "cut", "diff", "du", "echo", "egrep", "file", "find", "git", "grep", "head", "ls", "nl"}
    | {"pwd", "rg", "sed", "sort", "stat", "tail", "tr", "tree", "true", "uniq", "wc", "which"}
)
GIT_READS = ("blame", "diff", "grep", "log", "ls-files", "rev-parse", "show", "status")
_LONGEST, _MOST_COMMANDS = 1_000, 12
_QUOTED = r"""'[^']*+'|"(?:[^"$`\\!]|\\[^$`\\!]|\$(?="))*+\""""
_TOKEN = lazy(
    r" *+(?:(?P<joint>&&|\|\|?|;)|(?P<discard>2>(?:&1|/dev/null))(?![^ ;|&])"
    rf"|(?P<word>(?:[\w./*-][\w./*,:=+@%~-]*+)?+(?:{_QUOTED})?+)(?<=[^ ;|&])(?![^ ;|&]))"
)
# A script of `sed` that only prints: ranges of lines, each given by numbers or by patterns.
_ADDRESS = r"(?:\d+|\$|/[^/\\\[]+/)"
_PRINTS = lazy(rf"(?:{_ADDRESS}(?:,(?:{_ADDRESS}|\+\d+))?p(?:; ?|$))+")


def read_look_up(line: str) -> list[list[str]] | None:
    """The words of each command, if the line surely does nothing but read. Otherwise None."""
    line = line.strip(" \n")
    if len(line) > _LONGEST or not (line.isascii() and line.isprintable()):
        return None
    commands: list[list[str]] = [[]]
    position, is_redirected = 0, False
    while position < len(line):
        token = _TOKEN.match(line, position)
        if token is None or token.end() == position:
            return None
        position = token.end()
        if token["joint"]:
            commands.append([])
        elif word := token["word"]:
            if is_redirected or not (commands[-1] or word in PROGRAMS):
                return None
            commands[-1].append(_unquoted(word))
        is_redirected = bool(token["discard"])
    return commands if len(commands) <= _MOST_COMMANDS and all(map(_reads, commands)) else None


def _unquoted(word: str) -> str:
    if word[-1] == '"':
        return word[:-1].replace('"', "", 1).replace('\\"', '"')
    return word[:-1].replace("'", "", 1) if word[-1] == "'" else word


def _reads(words: list[str]) -> bool:
    match words:
        case ["git", subcommand, *_]:
            return subcommand in GIT_READS
        case ["find", *rest]:
            return not any(it.startswith(("-exec", "-ok", "-delete", "-f")) for it in rest)
        case ["sed", "-n", script, *files]:
            return bool(_PRINTS.fullmatch(script)) and all(it[:1] != "-" for it in files)
    return bool(words) and words[0] not in ("git", "sed")
