"""Read a shell line into its parts, or else take it literally."""

import re
from functools import lru_cache

from provalume.text.patterns import lazy
from provalume.text.shell.arguments import describe
from provalume.text.shell.model import Line, Role, Step, UnreadableError, Work
from provalume.text.shell.state import Shell
from provalume.text.shell.walk import walk
from provalume.text.shell.words import KEPT_TEXT, LONGEST_TEXT, digest, locate, spell_path

LONGEST_LINE = 200_000
LONGEST_CACHED = 20_000

_POWERSHELL = lazy(
    r"(?:^|[;|&({])[ \t]*+(?:(?:Get|Set|New|Remove|Select|Where|ForEach|Write|Invoke|Test|Start"
    r"|Stop|Out|Copy|Move|Add|Import|Format|Push)-[A-Z][a-z]+|\$env:\w|\.\\\w|[A-Z]:\\\w)",
    re.M,
)
_MAY_REACH_ROOT = lazy(r"""["'\\$]|\.\.|(?<![\w.-])/|:/""")
LITERAL_MARK = lazy(r" \[literal:[0-9a-f]{16}\]\Z")
_MAY_MASK = lazy(r"[|;\n!`]|(?<![&>])&(?![&>])|\b(?:Start-(?:Process|Job)|setsid)\b")
_READING_CMDLET = lazy(
    r"(?i)(?:Get|Select|Sort|Measure|Format|Where)-\w+|Test-Path|Out-(?:String|Host)"
    r"|Write-(?:Host|Output)|Set-Location|gc|gci|dir|sls|select|findstr"
)


def read_line(command: str, cwd: str = "", root: str = "") -> Line:
    """Take a shell line apart. Never raises: what cannot be read becomes one literal part.

    `cwd` is relative to the project's root, or absolute when outside it. `root` is absolute, or ""
    when it is not known.
    """
    # A result is read again without its root when it is folded, and then need not be parsed twice.
    if not cwd and root not in command and not _MAY_REACH_ROOT.search(command):
        root = ""
    reader = _read if len(command) > LONGEST_CACHED else _read_cached
    return reader(command, cwd, root)


def _read(command: str, cwd: str, root: str) -> Line:
    command, cwd, root = (text.encode(errors="replace").decode() for text in (command, cwd, root))
    root = root.replace("\\", "/").rstrip("/")
    directory = locate("", cwd, root)
    return _parsed(command, directory, root) or _literal(command, directory)


_read_cached = lru_cache(maxsize=1024)(_read)


def _parsed(command: str, directory: str, root: str) -> Line | None:
    if len(command) > LONGEST_LINE or "\0" in command or LITERAL_MARK.search(command):
        return None
    bash: str | None = command
    if is_powershell(command):
        from provalume.text.shell.powershell import as_bash

        bash = as_bash(command)
    try:
        return None if bash is None else walk(bash, Shell(directory, root))
    except UnreadableError:
        return None


def is_powershell(command: str) -> bool:
    if command.islower() and "\\" not in command and "$env:" not in command:
        return False
    # Masking first keeps a bash command that only quotes PowerShell readable.
    return bool(_POWERSHELL.search(command)) and bool(
        _POWERSHELL.search(re.sub(r"""(?s)'[^']*+'|"[^"]*+"|<<.*""", "", command))
    )


def _literal(command: str, directory: str) -> Line:
    command = command.strip()
    text = f"cd {spell_path(directory)} && {command}" if directory else command
    key = " ".join(text.split())
    marked = bool(LITERAL_MARK.search(command))
    cut = marked or len(text) > LONGEST_TEXT
    if len(text) > LONGEST_TEXT or _parsed(text, "", ""):
        # The mark keeps the stored text literal even where what is left of it would parse.
        text = key = f"{key[:KEPT_TEXT].rstrip()} [literal:{digest(key)}]".lstrip()
    tool = "".join(command[:100].split()[:1])
    role = Role.PROBE if not cut and _only_reads(command) else Role.WORK
    work = Work(text, key, key, key, tool, directory=directory, role=role, program=tool, cut=cut)
    step = Step(proved=not marked and not _MAY_MASK.search(command), decides=True)
    return Line((work,), literal=True, steps=(step,))


def _only_reads(command: str) -> bool:
    """Tell whether a PowerShell line is made of readers, with nothing nested or written."""
    if not is_powershell(command) or "$(" in command:
        return False
    code = re.sub(r"""'[^']*+'|"[^"]*+"|2>&1""", "_", command)
    stages = [stage.split() for stage in re.split(r"[|;&\n]", code)]
    return not re.search(r"""[(){}>`'"]""", code) and all(
        _READING_CMDLET.fullmatch(name) or name == "cd" or _is_reader(name)
        for name in (words[0] for words in stages if words)
    )


def _is_reader(name: str) -> bool:
    tool = describe(name)
    return tool.role is Role.PROBE and not tool.edits and not tool.starts
