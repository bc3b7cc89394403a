"""Spelling a simple PowerShell line as Bash, so that one parser reads both."""

import shlex
from collections.abc import Sequence

from provalume.text.patterns import lazy

_LONGEST = 4_000
# Anything else, such as a variable, a block or an escape, makes a line more than simple.
_TOKEN = lazy(
    r"""[ \t]*+(?:(?P<operator>&&|\|\||[;|\n])"""
    r"""|(?P<redirect>2>&1|[12*]?>[ \t]*+\$null)(?![^\s;|&])"""
    r"""|\$env:(?P<variable>\w++)[ \t]*+=[ \t]*+(?=['"\d])"""
    r"""|(?P<word>&(?=[ \t])|(?:[^\s'"`$(){}<>;|&#@,]++|'[^']*+'(?!')|"[^"`$]*+"(?!"))++))""",
)
_QUOTED = lazy(r"""'([^']*)'|"([^"]*)\"""")
_PATH = lazy(r"(?:--?[\w-]+=)?(?:[A-Za-z]:)?[\w .\\/:-]+")
_CMDLET = lazy(
    r"[A-Z][A-Za-z]++-[A-Z]\w+|(?i:(?:get|set|new|remove|copy|move|add|out|start|invoke)-\w+"
    r"|if|for|foreach|while|try|exit|sc|%|\?|\.)"
)
_WINDOWS_PROGRAM = lazy(r"(?i)(?<=\w)\.(?:exe|cmd|bat)\Z")
_RENAMED = {
    "set-location": "cd",
    "sl": "cd",
    "push-location": "pushd",
    "pop-location": "popd",
    "get-content": "cat",
    "gc": "cat",
    "type": "cat",
    "get-childitem": "ls",
    "gci": "ls",
    "dir": "ls",
    "write-host": "echo",
    "write-output": "echo",
}
_FILTERS = ("out-string", "out-host", "out-null", "select-string", "sls", "select-object", "select")


def as_bash(line: str) -> str | None:
    """The same commands in Bash's spelling. None for a line that is more than simple.

    A simple line has programs, changes of directory, `$env:` settings and filters of output.
    """
    line = line.strip().replace("\r\n", "\n")
    if len(line) > _LONGEST:
        return None
    spelt: list[str] = []
    stage: list[str] = []
    position, variable = 0, ""
    while position < len(line):
        if not (token := _TOKEN.match(line, position)) or (token["variable"] and stage):
            return None
        position = token.end()
        if token["variable"]:
            variable = token["variable"]
        elif token["operator"]:
            spelt += [*_command(stage, piped=spelt[-1:] == ["|"]), token["operator"]]
            stage = []
        elif variable:
            stage, variable = ["export", f"{variable}={_word(token['word'] or '')}"], ""
        else:
            stage.append(_word(token["word"]) if token["word"] else _redirect(token["redirect"]))
    spelt += _command(stage, piped=spelt[-1:] == ["|"])
    return None if "" in spelt else " ".join(spelt).replace(" ;", ";")


def _word(typed: str) -> str:
    value = _QUOTED.sub(lambda it: it[1] or it[2] or "", typed)
    # In quotes, a backslash may belong to a pattern, unless the word starts as a path does.
    is_path = value == typed or value.startswith((".\\", "..\\")) or value[1:3] == ":\\"
    if is_path and _PATH.fullmatch(value):
        value = value.replace("\\", "/")
    return typed if typed == "&" else shlex.quote(value)


def _redirect(typed: str) -> str:
    return typed if typed == "2>&1" else typed.partition(">")[0].replace("*", "&") + ">/dev/null"


def _command(words: Sequence[str], *, piped: bool) -> list[str]:
    """One command's words. An empty word stands for a command that Bash has no spelling for."""
    words = words[1:] if words[:1] == ["&"] else words
    if not words:
        return []
    name, rest = words[0], words[1:]
    if "&" in rest:
        return [""]
    if piped and name.lower() in _FILTERS:
        # All that matters is that it may hide a part of the output, and the status.
        return ["tail"] if "-last" in map(str.lower, rest) else ["grep", "."]
    if renamed := _RENAMED.get(name.lower()):
        rest = [it for it in rest if it.lower() not in ("-path", "-literalpath", "-raw")]
        return [""] if any(it.startswith("-") for it in rest) else [renamed, *rest]
    return [""] if _CMDLET.fullmatch(name) else [_WINDOWS_PROGRAM.sub("", name), *rest]
