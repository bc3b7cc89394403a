"""Give one simple command its identity, its role and a text that stands on its own."""

import posixpath
import re
import shlex

from provalume._named_tuple import NamedTuple
from provalume.text.patterns import lazy
from provalume.text.shell.arguments import Flag, describe, suggests_scope
from provalume.text.shell.launch import Launch
from provalume.text.shell.model import Role, Work
from provalume.text.shell.roles import is_routine, role_of
from provalume.text.shell.standalone_step import spell_step
from provalume.text.shell.state import Shell
from provalume.text.shell.streams import Streams
from provalume.text.shell.tools import NOISE_VARIABLES
from provalume.text.shell.words import (
    CUT,
    Word,
    digest,
    is_temporary,
    locate,
    tidy,
)

# Repeats of these are read in order, with the first or the last winning.
_ORDERED = ("-f", "-I", "-L", "-l", "-e", "-c", "--values", "-var-file")
_PARTIAL_INSTALL = lazy("dry|simulate|only|omit|prod|no-dev|without|no-install-pro")
_GENERATORS = ("cat", "echo", "printf")


def build(launch: Launch, assignments: list[Word], streams: Streams, shell: Shell) -> Work:
    role = role_of(launch, streams, shell)
    targets = [tidy(target, launch.directory) for target in launch.targets]
    saves = streams.saves if _saves_a_file(launch, streams, shell) else ()
    if saves:
        role = Role.EDIT
        targets.extend(tidy(word.value, launch.directory) for _, word in saves)
    prefix = {word.value.partition("=")[0]: word for word in (*assignments, *launch.hoisted)}
    inherited = [w for it in shell.enclosures() for w in (*it.assignments, *it.launch.assignments)]
    variables = _variables([*inherited, *prefix.values(), *launch.assignments], launch.directory)
    flags = _sort_flags(launch.flags, launch.directory, installs=role is Role.INSTALL)
    family = _family(launch, targets)
    targets = [] if describe(launch.action).goals else targets
    runner = " ".join(dict.fromkeys(_runners(launch, shell)))
    fed = [streams.stdin.identity] if streams.stdin.identity else []
    text = spell_step([*prefix.values()], launch.shown, streams.stdin.text, saves, shell, role)
    chosen = [variable for variable in variables if suggests_scope(variable.partition("=")[0])]
    return Work(
        text=text,
        key=_join(family, *flags.every, *map(_brief, targets), *fed, *_env(variables)),
        shape=_shape(runner, family, flags, variables, fed=bool(fed)),
        family=family,
        tool=posixpath.basename(launch.script)
        or launch.action.split(" ")[0].removesuffix(":module"),
        runner=runner,
        directory=launch.directory,
        targets=tuple(targets),
        role=role,
        action=launch.action,
        program=launch.shown[0].value,
        flags=flags.how,
        variables=tuple(variables),
        filters=flags.filters,
        scope=(*flags.scope, *fed, *chosen),
        cut=bool(CUT.search(text)),
        routine=is_routine(launch),
        container=launch.container,
    )


def _runners(launch: Launch, shell: Shell) -> list[str]:
    outer = _runners(shell.enclosure.launch, shell.enclosure.shell) if shell.enclosure else []
    return [*outer, *(label for label, _ in shell.environments), *launch.runners]


def _family(launch: Launch, targets: list[str]) -> str:
    tool, _, subcommand = launch.action.partition(" ")
    name = _join(shlex.quote(launch.script) if launch.script else tool, subcommand)
    if describe(launch.action).goals:
        name = _join(name, *map(_brief, targets))
    return f"cd {shlex.quote(launch.directory)} && {name}" if launch.directory else name


def _shape(runner: str, family: str, flags: "_Flags", variables: list[str], *, fed: bool) -> str:
    names = [variable.partition("=")[0] for variable in variables]
    lead = f"{runner}:" if runner else ""
    return _join(lead, family, *flags.shape, "<" if fed else "", *_env(names))


def _join(*pieces: str) -> str:
    return " ".join(filter(None, pieces))


def _env(variables: list[str]) -> list[str]:
    return [f"({variable})" for variable in variables]


def _brief(value: str) -> str:
    return f"#{digest(value)}" if len(value) > 200 or "\n" in value else shlex.quote(value)


def _variables(assignments: list[Word], directory: str) -> list[str]:
    values = dict(word.value.split("=", 1) for word in assignments)
    return [
        f"{name}={_brief(tidy(value, directory))}"
        for name, value in sorted(values.items())
        if name not in NOISE_VARIABLES
    ]


class _Flags(NamedTuple):
    every: tuple[str, ...]
    shape: tuple[str, ...]
    how: tuple[str, ...]
    filters: tuple[str, ...]
    scope: tuple[str, ...]


def _sort_flags(flags: list[Flag], directory: str, *, installs: bool) -> _Flags:
    groups: dict[str, list[str]] = {name: [] for name in _Flags._fields}
    for flag in sorted(flags, key=lambda f: (f.name, "" if f.name in _ORDERED else f.value or "")):
        value = "" if flag.value is None else _brief(tidy(flag.value, directory))
        spelt = flag.name + value if flag.name.endswith("=") else _join(flag.name, value)
        group = _group(flag, installs=installs)
        if spelt not in groups["every"]:
            groups["every"].append(spelt)
            groups[group].append(spelt)
            groups["shape"].append(spelt if group == "how" else flag.name)
    groups["shape"] = list(dict.fromkeys(groups["shape"]))
    return _Flags(*(tuple(group) for group in groups.values()))


def _group(flag: Flag, *, installs: bool) -> str:
    if flag.kind in ("selects", "reads", "rehearses", "detaches", "masks"):
        return "scope"
    if flag.kind != "unknown":
        return "filters" if flag.kind == "filters" else "how"
    # A lone letter could mean anything, "list only" and "dry run" included.
    if flag.value is None and re.fullmatch(r"(-- )?-[^fy]", flag.name):
        return "scope"
    # `--ignore-scripts` and its kin are how installs get fixed, and still install the target.
    doubted = _PARTIAL_INSTALL.search(flag.name) if installs else suggests_scope(flag.name)
    return "scope" if doubted else "how"


def _saves_a_file(launch: Launch, streams: Streams, shell: Shell) -> bool:
    """Tell whether a reader is being used to write, as in `cat > file`."""
    if describe(launch.action).role is not Role.PROBE:
        return False
    return any(
        launch.action in _GENERATORS or not is_temporary(locate(shell.directory, word.value))
        for _, word in streams.saves
    )
