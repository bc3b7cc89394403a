"""One program's arguments in one spelling, so that two ways of typing them compare equal."""

from functools import lru_cache
from typing import NamedTuple

from provalume.text.shell.arguments import LONGEST_CLUSTER, Arguments, describe, known_flags
from provalume.text.shell.executions import Execution
from provalume.text.shell.launchers import program_name
from provalume.text.shell.tools import TOOLS
from provalume.text.shell.tools.spellings import ABBREVIATING, CONVENTIONS, SAME_ACTIONS, SPELLINGS

# For a tool that is not known, `-rf` is a cluster and `-force` is one flag.
_LONGEST_GUESSED_CLUSTER = 4


class _Meaning(NamedTuple):
    names: tuple[str, ...]
    valued: bool = False
    kind: str = ""


@lru_cache(maxsize=256)
def _meanings(action: str) -> dict[str, _Meaning]:
    known = {
        spelling: _Meaning((it.name,), it.valued, it.kind)
        for spelling, it in known_flags(action).items()
    }
    words = action.split(" ")
    rows = [SPELLINGS.get(" ".join(words[: end + 1]), "") for end in range(len(words))]
    if words[0] == "git" and words[1:]:
        # Git's own flags end at the subcommand, which gives the same letters other meanings.
        known = {name: it for name, it in known.items() if name not in ("-c", "-C")}
        rows = rows[1:]
    assumed = [it for it in CONVENTIONS.split() if known.keys().isdisjoint(it.split("|"))]
    for entry in (*assumed, *" ".join(rows).split()):
        spelt, _, implied = entry.rstrip("=").partition(">")
        spellings = spelt.split("|")
        names = tuple(implied.split(",")) if implied else (spellings[0],)
        kind = "rehearses" if names == ("--dry-run",) else ""
        known |= dict.fromkeys(spellings, _Meaning(names, entry.endswith("="), kind))
    return known


class Call:
    """A program's subcommand, flags and operands.

    A word after a flag that is not known may be its value or an operand, and is kept as both.
    `expected` is the subcommand that is being looked for, which settles that doubt before one.
    """

    def __init__(self, execution: Execution, expected: str = "") -> None:
        self.action = program_name(execution.program)
        self.tool = self.action.partition(" ")[0]
        self.flags: dict[str, list[str]] = {}  # each with its values
        self.operands: list[str] = []
        self.maybe_values: dict[str, list[str]] = {}
        self.maybe_operands: list[str] = []
        self.moves: list[str] = []  # the directories that flags such as `git -C` lead through
        self.rehearses = False
        self._expected = expected.split(" ")
        self._words = list(reversed(execution.arguments))
        self._read()
        if self.action == "git push":
            self._read_refspecs()

    @property
    def asks_for_help(self) -> bool:
        nested = describe(self.tool).subcommands
        short = "-h" in self.flags and "-h" not in _meanings(self.action)
        named = [*self.action.split(" ")[1:], *self.operands][:1] == ["help"]
        guessed = nested or self.tool not in TOOLS
        return (
            "--help" in self.flags
            or "-help" in self.flags
            or (short and nested)
            or (named and guessed)
        )

    def _read(self) -> None:
        unknown = ""  # the flag just before, if it may take a value
        while self._words:
            word = self._words.pop()
            if word == "--" and not describe(self.action).goals:
                self.operands += reversed(self._words)
                return
            if word.startswith("-") and word.strip("-"):
                unknown = self._flag(word)
            elif word != "--":
                self._operand(word, unknown)
                unknown = ""

    def _operand(self, word: str, after: str) -> None:
        if after:
            self.maybe_values.setdefault(after, []).append(word)
        tool = describe(self.action)
        if self.operands or not tool.subcommands or tool.starts:
            self.operands.append(word)
            return
        step = Arguments(self.action, [word])
        listed = f"{tool.probes} {tool.editors} {tool.installers} {tool.chores}".split()
        has_row = step.action != self.action and step.action in TOOLS
        is_known = has_row or word in listed or word in self._expected
        if after and self._expected[len(self.action.split(" ")) :] and not is_known:
            self.maybe_operands.append(word)
            return
        self.action = SAME_ACTIONS.get(step.action, step.action)
        self.operands += [*step.names, *step.targets]

    def _flag(self, word: str) -> str:
        """Take a flag or a cluster. Returns its name if the next word may be its value."""
        known = _meanings(self.action)
        name, equals, value = word.partition("=")
        clusters = describe(self.action).clusters or (
            self.tool not in TOOLS and len(word) <= _LONGEST_GUESSED_CLUSTER
        )
        if name in known or word.startswith("--") or len(word) > LONGEST_CLUSTER:
            return self._add(self._in_full(name), value if equals else None)
        if word[:2] in known and known[word[:2]].valued:
            return self._add(word[:2], word[2:])
        if not clusters:
            return self._add(name, value if equals else None)
        for at, letter in enumerate(word[1:-1], 2):
            if known.get(f"-{letter}", _Meaning(())).valued or not word[at].isalpha():
                return self._add(f"-{letter}", word[at:].removeprefix("="))
            self._add(f"-{letter}", None)
        return self._add(f"-{word[-1]}", None)

    def _in_full(self, name: str) -> str:
        known = _meanings(self.action)
        if name in known:
            return name
        if self.tool in TOOLS and not describe(self.action).clusters:
            return name[1:] if name[1:] in known else name
        longer = sorted(it for it in known if it.startswith(name) and self.tool in ABBREVIATING)
        return longer[0] if longer and all(it.startswith(longer[0]) for it in longer) else name

    def _add(self, spelling: str, value: str | None) -> str:
        known = _meanings(self.action)
        meaning = known.get(spelling, _Meaning((spelling,)))
        if meaning.valued and value is None and self._words:
            optional = self._words[-1] in known and self.tool != "git"
            value = None if optional else self._words.pop()
        if not meaning.valued and value in ("false", "none"):
            return ""
        if spelling not in known and (undone := known.get(spelling.replace("--no-", "--", 1))):
            self.flags.pop(undone.names[0], None)
        self.rehearses |= meaning.kind == "rehearses"
        if meaning.kind == "chdir" and value:
            self.moves.append(value)
        for name in meaning.names:
            self.flags.setdefault(name, []).extend([] if value is None else [value])
        if spelling not in known and value:
            self.maybe_operands.append(value)
        return spelling if spelling not in known and value is None else ""

    def _read_refspecs(self) -> None:
        """`+main` forces, `:main` deletes, and `HEAD:refs/heads/main` pushes to `main`."""
        for at, refspec in enumerate(self.operands):
            if refspec.startswith("+"):
                self.flags.setdefault("-f", [])
            if refspec.lstrip("+").startswith(":") and refspec.strip("+:"):
                self.flags.setdefault("-d", [])
            if at or refspec.startswith(("+", ":")):
                self.operands[at] = (
                    refspec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/")
                )
