"""Split a tool's arguments into subcommand, flags and targets, by the table or else by convention.

Where convention cannot tell a flag's value from a target, the pair is kept as scope, so that a
wrong guess can lose a match but cannot pass other work off as a fix.
"""

import re
from functools import lru_cache

from provalume._named_tuple import NamedTuple
from provalume.text.patterns import lazy
from provalume.text.shell.model import Role
from provalume.text.shell.spec import Tool
from provalume.text.shell.tools import COMMON, READING, TOOLS

LONGEST_CLUSTER = 100
MOST_NAMES = 40
UNKNOWN = Tool(clusters=False)

_KINDS = (
    *("flags", "noise", "filters", "selects", "chdir"),
    *("picks", "placed", "reads", "edits", "inline", "rehearses", "detaches"),
    *("masks", "script"),
)
_NUMBER = lazy(r"\d[\d.]*[a-zA-Z%]{0,2}")
_SUBCOMMAND = lazy(r"[A-Za-z][\w:-]*")
_PATH = lazy(r"/|::|\.[A-Za-z]|^\.+$")
_NAME_PART = lazy(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SWITCH = lazy(
    r"--(no|with|without|allow|enable|disable|use|skip|ignore|show|keep|strict|force|fail|all"
    r"|dry|fix|check|write|watch|debug|release|frozen|locked|offline|yes|recursive|clean)(-|$)"
)
_VALUED = lazy(
    r"(config|settings|file|dir|directory|path|out|output|input|format|level|port|host|url|name"
    r"|env|mode|type|profile|region|user|target|src|dst|source|dest|from|to|root)$"
)
_SETTING = lazy(r"(settings|port|host|timeout|workers|jobs|threads|parallel|retries)$")
# Words in the name of a flag or variable that suggest it changes how much is run or checked.
_SCOPE_WORDS = lazy(
    r"(filter|only|skip|exclude|include|ignore|grep|match|pattern|select|deselect|test|spec|tag"
    r"|suite|case|shard|dry|dryrun|noop|simulate|list|collect|check|strict|all|workspace|package"
    r"|pkg|project|target|file|changed|since|related|failed|slow|fast|quick|smoke|short|limit|zero"
    r"|warning|disable|snapshot|addopt|toxenv|arg|goflag|runslow|verify|exact|ignored|group|plan)s?"
)


class Flag(NamedTuple):
    name: str
    value: str | None
    kind: str  # the column of `Tool` that lists it, or "unknown"


class KnownFlag(NamedTuple):
    name: str
    valued: bool
    kind: str


def suggests_scope(name: str) -> bool:
    # In `-Dtest` and `-DskipTests` the letter is the flag and the rest is the name.
    name = re.sub(r"^-[DP](?=[a-z])", "", name)
    return any(_SCOPE_WORDS.fullmatch(part.lower()) for part in _NAME_PART.findall(name))


@lru_cache(maxsize=256)
def describe(action: str) -> Tool:
    """Give the row for "tool subcommand ...", completed from the rows above it."""
    above, _, name = action.rpartition(" ")
    if not above:
        return TOOLS.get(action, UNKNOWN)
    parent, own = describe(above), TOOLS.get(action, Tool())
    listed = {Role.PROBE: parent.probes, Role.EDIT: parent.editors, Role.INSTALL: parent.installers}
    role = next((role for role, names in listed.items() if name in names.split()), parent.role)
    guessed = parent is UNKNOWN and name in READING
    if not role and (guessed or name in ("help", "version")):
        role = Role.PROBE
    return own._replace(
        role=own.role or role,
        routine=own.routine or parent.routine or name in parent.chores.split(),
        clusters=parent.clusters,
        settings=own.settings or parent.settings,
        finds=own.finds or parent.finds,
        telltale=own.telltale or parent.telltale,
        quotes=own.quotes or parent.quotes or guessed or name == "logs",
    )


@lru_cache(maxsize=256)
def known_flags(action: str) -> dict[str, KnownFlag]:
    names = action.split(" ")
    rows = [TOOLS.get(" ".join(names[: end + 1]), UNKNOWN) for end in range(len(names))]
    # For a probe the output is the point, and `grep -v` is not verbosity.
    rows.insert(0, Tool(reads=COMMON.reads) if describe(action).role is Role.PROBE else COMMON)
    known = {}
    for row in rows:
        for kind in _KINDS:
            for entry in getattr(row, kind).split():
                spellings = entry.rstrip("=").split("|")
                known.update(
                    dict.fromkeys(spellings, KnownFlag(spellings[0], entry[-1] == "=", kind))
                )
    return known


class Arguments:
    """The arguments of one program. `rest` is the index at which a command it starts begins."""

    def __init__(self, action: str, values: list[str], *, script: bool = False) -> None:
        self.action = action
        self.flags: list[Flag] = []
        self.targets: list[str] = []
        self.names: list[str] = []  # what stands between a launcher's flags and its command
        self.rest = 0
        self.script_words = range(0)  # where a `script` flag and its value are
        self._values = values
        self._forwarded = False
        # An unknown program's first bare word is most often a subcommand; a script's is a target.
        self._guess_subcommand = action not in TOOLS and not script
        self._read()
        asks = self.has("reads") or values in (["-v"], ["-h"])
        if self.tool.subcommands and not self.targets and not asks:
            self._descend("")

    @property
    def tool(self) -> Tool:
        return describe(self.action)

    def has(self, kind: str) -> bool:
        return any(flag.kind == kind for flag in self.flags)

    def _read(self) -> None:
        while self.rest < len(self._values):
            value, tool = self._values[self.rest], self.tool
            is_flag = value.startswith("-") and value != "-"
            if value in tool.marker.split():
                self.rest += 1
                return
            if tool.starts and (not is_flag or self._forwarded or self._is_inside()):
                if not self._before_command(value):
                    return
                continue
            start, self.rest = self.rest, self.rest + 1
            if value == "--" and not self._forwarded:
                self._forwarded = True
            elif is_flag:
                self._flag(value)
                last = self.flags[-1]
                if last.kind == "script":
                    self.script_words = range(start, self.rest)
                if last.kind == "inline" and last.value:
                    return
            else:
                self._operand(value)

    def _is_inside(self) -> bool:
        """Tell whether the container has been named, so that any flag now is its command's."""
        return self.tool.starts == "container" and bool(self.names) and not self.tool.marker

    def _before_command(self, value: str) -> bool:
        """Take a word that a launcher reads itself, or tell that its command starts here."""
        tool = self.tool
        own = f"{tool.probes} {tool.installers} {tool.chores} help".split()
        ahead = self._values[self.rest : self.rest + MOST_NAMES]
        marked = any(word in ahead for word in tool.marker.split())
        if tool.subcommands and (value in own or f"{self.action} {value}" in TOOLS):
            self.action = f"{self.action} {value}"
        elif len(self.names) < tool.skips or marked or re.fullmatch(tool.names or "(?!)", value):
            self.names.append(value)
        else:
            return False
        self.rest += 1
        return True

    def _operand(self, value: str) -> None:
        name, equals, setting = value.partition("=")
        if equals and self.tool.settings:
            kind = "noise" if name in ("V", "VERBOSE") else "unknown"
            self.flags.append(Flag(f"{name}=", setting, kind))
        elif value.startswith("+") and "+" in self.tool.picks.split():
            self.flags.append(Flag(value, None, "picks"))
        elif self.targets or self._forwarded or not _SUBCOMMAND.fullmatch(value):
            self.targets.append(value)
        elif self.tool.subcommands or self._guess_subcommand:
            self._guess_subcommand = False
            self._descend(value)
        else:
            self.targets.append(value)

    def _descend(self, name: str) -> None:
        tool = self.tool
        aliases = dict(alias.split("=") for alias in tool.aliases.split())
        name = aliases.get(name, name).replace("+", " ")
        listed = f"{tool.probes} {tool.installers} help version".split()
        if not name:
            return
        unlisted = name not in listed and " " not in name and f"{self.action} {name}" not in TOOLS
        if tool.otherwise and unlisted:
            self.action = f"{self.action} {tool.otherwise}"
            if self.tool.goals:
                self.targets.append(name)
                return
        self.action = f"{self.action} {name}"

    def _flag(self, word: str) -> None:
        known = known_flags(self.action)
        name, equals, value = word.partition("=")
        short = not word.startswith("--")
        if name in known or not short or name == "-version":
            self._add(name, value if equals else None)
        elif re.fullmatch(r"-(v+|q+)", word) and word[:2] in known:
            self._add(word[:2], None)
        elif (word[:2] in known and known[word[:2]].valued) or re.fullmatch(r"-[a-z]\d+", word):
            self._add(word[:2], word[2:])
        elif self.tool.clusters and word[1].isalpha() and len(word) <= LONGEST_CLUSTER:
            self._cluster(word[1:])
        else:
            self._add(name, value if equals else None)

    def _cluster(self, letters: str) -> None:
        known = known_flags(self.action)
        for index, letter in enumerate(letters):
            name, rest = f"-{letter}", letters[index + 1 :]
            if not rest or not rest[0].isalpha() or (name in known and known[name].valued):
                self._add(name, rest or None)
                return
            self._add(name, None, last=False)

    def _add(self, spelling: str, value: str | None, *, last: bool = True) -> None:
        name, valued, kind = known_flags(self.action).get(spelling, (spelling, False, "unknown"))
        if value is None and last and self.rest < len(self._values):
            following = self._values[self.rest]
            # Some flags' values are optional, as in `--cov -x`.
            another = following == "--" or following in known_flags(self.action)
            if not another and (valued or self._takes(name, kind, following)):
                value = following
                self.rest += 1
                sure = self.tool.starts or _NUMBER.fullmatch(value) or _SETTING.search(name)
                if kind == "unknown" and not sure:
                    kind = "selects"
        # With one dash, a word that follows may be the version to use.
        alone = all(word.startswith("-") for word in self._values[self.rest : self.rest + 1])
        if value is None and (name == "--version" or (name == "-version" and alone)):
            kind = "reads"
        if kind == "placed":
            name, kind = (name if self.targets else f"(first) {name}"), "flags"
        if self._forwarded and kind in ("unknown", "flags"):
            name = f"-- {name}"
        self.flags.append(Flag(name, value, kind))

    def _takes(self, name: str, kind: str, following: str) -> bool:
        """Guess whether a flag that is not listed as taking a value takes the next word."""
        tool = self.tool
        if following.startswith("-") or tool.role in (Role.PROBE, Role.EDIT, Role.SETUP):
            return False
        if tool.starts:
            # The next word may be the command, unless `--` is still to say where that begins.
            later = self._values[self.rest + 1 :]
            marked = "--" in later and later[0].startswith("--")
            return marked and name.startswith("--") and tool.starts == "wrapper" and not tool.skips
        if _NUMBER.fullmatch(following):
            return kind == "unknown" or name in ("-v", "-j")
        if kind != "unknown":
            return kind == "noise" and following in ("always", "never", "auto", "true", "false")
        return self._takes_word(name, following)

    def _takes_word(self, name: str, following: str) -> bool:
        long = name.startswith("--")
        if _SWITCH.match(name) or (self.tool.subcommands and not self.targets):
            return False
        if not long and (len(name) > 2 or self.action.split(" ")[0] in TOOLS):
            return False
        if _VALUED.search(name) or _SETTING.search(name) or name in ("-o", "-c"):
            return True
        if self.tool.role is Role.INSTALL or self.tool.finds:
            return False
        known = known_flags(self.action)
        return not _PATH.search(following) or any(
            value.startswith("-") and not (value in known and known[value].kind == "noise")
            for value in self._values[self.rest :]
        )
