"""Which steps can cure a failure, and how closely a step is tied to an error."""

import posixpath
import re
from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache

from provalume.text.patterns import lazy, verbose
from provalume.text.shell import Role, Work
from provalume.text.shell.arguments import describe
from provalume.text.shell.purposes import Purpose, is_task, purpose_of
from provalume.text.shell.words import is_temporary

# What a tie is made of. A name that a step shares with an error outweighs any fit of its kind.
MAY_FIT, FITS, NAMED = 1, 2, 3

_MOST_NAMED = 3
_MOST_CAUSES = 5
_LONGEST_READ = 600


class Effect(StrEnum):
    """What a step changes."""

    INSTALL = "install"
    BUILD = "build"
    GENERATION = "generation"
    MIGRATION = "migration"
    SERVICE = "service"
    CLEANING = "cleaning"
    SETTINGS = "settings"  # variables, a sourced environment, or a copied template
    FORMATTING = "formatting"
    FILES = "files"  # any other file that is copied, linked, removed or given rights
    UNKNOWN = "unknown"  # a project's own script or task, which may do anything


# Words in the name of a tool, a subcommand, a task or a script. The first row that fits decides.
_WORDS = {
    Effect.MIGRATION: "migrate migration migrations makemigrations alembic flyway liquibase goose "
    "dbmate createdb initdb seed loaddata db",
    Effect.GENERATION: "generate gen codegen proto protos protoc protobuf sqlc mockgen mockery "
    "mocks stubs bindings typegen compilemessages collectstatic autogen autoreconf",
    Effect.SERVICE: "up start restart serve server runserver dev daemon services uvicorn gunicorn "
    "mongod mysqld memcached dockerd postgres redis xvfb",
    Effect.INSTALL: "install bootstrap setup deps dependencies sync restore vendor submodule lfs "
    "init trust corepack venv",
    Effect.CLEANING: "clean distclean prune purge",
    Effect.BUILD: "build rebuild compile configure cmake meson dist",
}
_EFFECTS = {word: effect for effect, words in _WORDS.items() for word in words.split()}
_CHECKING = frozenset(
    {"test", "tests", "runtests", "check", "lint", "verify", "validate", "bench", "e2e", "ci"}
    | {"repro", "reproduce", "debug", "scratch", "tmp", "demo", "example", "docs", "help"}
)
_SHELL_SETTERS = ("export", "unset", "source", ".", "ulimit", "umask", "deactivate")
_FILE_TOOLS = ("cp", "ln", "mv", "mkdir", "touch", "chmod", "chown", "rm", "tar", "unzip")
_TEMPLATE = lazy(r"(^|/)\.env|[._-](example|sample|template|dist|default)(\.\w+)?$")
_BUILT = lazy(
    r"(^|/)(node_modules|\.?venv|build|dist|target|__pycache__|\.next|\.turbo|\.\w*cache)(/|$)"
    r"|\.(lock|tsbuildinfo|egg-info)$"
)

_ABSENT = r"""
    no\ module\ named | cannot\ find\ (?:module|package) | cannot\ import\ name | importerror
    | (?:could\ not|failed\ to|cannot|can't|unable\ to)\ (?:resolve|load|locate) | not\ installed
    | command\ not\ found | \d:\ \S+:\ not\ found | executable\ (?:file\ )?not\ found
    | cannot\ open\ shared | no\ required\ module | missing\ go\.sum | is\ not\ recognized
    | could\ not\ find | modulenotfound | err_module_not_found | distributionnotfound
"""
_NO_FILE = r"no\ such\ file | \benoent\b | does\ not\ exist | filenotfound | not\ found"
_NO_TOOL = r"node_modules/ | venv/ | /\.?bin/ | \bvendor/ | \.h:\ no\ such | \bspawn\b | \benv:"
_NO_SYMBOL = r"undefined(?::|\ reference|\ symbol) | has\ no\ (?:exported\ member|attribute)"
_NO_SERVICE = r"""
    connection\ (?:refused|reset) | econnrefused | is\ the\ .{0,40}running | connectionerror
    | (?:failed\ to|couldn't|could\ not|cannot|can't|unable\ to)\ (?:connect|reach|open\ display)
"""
_NO_SCHEMA = r"""
    no\ such\ (?:table|column) | unknown\ (?:column|database) | migration
    | undefined(?:table|column)
    | (?:relation|column|table|database)\ \S+\ (?:does\ not|doesn't)\ exist
"""
_NO_SETTING = r"""
    environment\ variable | unbound\ variable | not\ (?:set|configured)\b | must\ be\ set | \.env\b
    | keyerror:\ '(?-i:[A-Z_]{3}) | improperlyconfigured | '(?:ascii|charmap|latin-1)'\ codec
    | locale | too\ many\ open\ files
"""
_VERSION = r"requires\ .{0,40}\d | minversion | version\ (?:conflict|mismatch) | incompatible"
_GENERATED = r"_pb2|\.pb\.|_pb\b | generate | \bgen/ | [._]gen\. | prisma/client"
_OUTPUT = r"\b(?:dist|build|target|out|bin)/ | \.(?:so|node|wasm)\b | not\ (?:been\ )?built"
_STALE = r"stale | cache | out\ of\ date | \.lock\b | corrupt | mismatch"
_UNTIDY = r"""
    reformat | \b(?:go|rust)?fmt\b(?![.("]) | (?:not|properly)\ formatted | style\ issues | prettier
    | fixable | ^diff\ in | un-?(?:sorted|formatted) | incorrectly\ sorted
"""
_REFUSED = r"permission\ denied | \beacces\b | not\ executable"


def _any(*patterns: str) -> re.Pattern[str]:
    return verbose("(?i)" + "|".join(patterns))


# For each effect, the errors that it is the usual cure for, and those that it may cure.
_CURES = {
    Effect.INSTALL: (_any(_ABSENT, _VERSION), _any(_NO_TOOL, r"unrecognized\ arguments")),
    Effect.BUILD: (_any(_OUTPUT), _any(_ABSENT, _NO_FILE, r"has\ no\ exported")),
    Effect.GENERATION: (_any(_GENERATED), _any(_ABSENT, _NO_FILE, _NO_SYMBOL, _STALE)),
    Effect.MIGRATION: (_any(_NO_SCHEMA), _any(r"operationalerror | programmingerror")),
    Effect.SERVICE: (_any(_NO_SERVICE), _any(r"timed\ out | fetch\ failed")),
    Effect.CLEANING: (_any(_STALE), _any(_ABSENT, r"no\ space\ left")),
    Effect.SETTINGS: (_any(_NO_SETTING), _any(_ABSENT, _VERSION, _NO_SERVICE)),
    Effect.FORMATTING: (_any(_UNTIDY), _any(r"(?!)")),
    Effect.UNKNOWN: (_any(r"(?!)"), _any(_ABSENT, _NO_SERVICE, _NO_SCHEMA)),
}
_ABOUT_A_FILE = _any(_NO_FILE, _REFUSED, _STALE)
_NO_PROGRAM = lazy(
    r"command not found: ([\w-]+)|(?<![\w-])([\w-]++)'?"
    r"(?:: (?:command )?not found(?!:)| is not recognized as)"
)
_PROGRAM = lazy(r"(?<![\w=-])[\w-]+")
_LACKING = _any(_ABSENT, _NO_SERVICE, _NO_SETTING)
_WORD = lazy(r"[a-z0-9]+")
_NAME = lazy(r"[a-z][a-z0-9]*(?:[_.-][a-z0-9]+)*|\d{4,5}")
# Words that so many commands and errors hold that sharing one shows nothing.
_COMMON = frozenset(
    """all and app bin build cannot command config dev error example exit failed file find for found
    from import index init install js json lib local main make module name named node not npm
    package packages path pip py python python3 requirements run script scripts server setup sh site
    src test tests the tmp true ts txt type usr value venv version with""".split()  # noqa: SIM905
)


def may_change(step: Work) -> bool:
    """Tell whether a step is known to change the environment, the build or a service.

    A project's own script, a formatter or a copied file may cure too: `tie` shows when one did.
    """
    return effect_of(step) not in (None, Effect.FORMATTING, Effect.FILES, Effect.UNKNOWN)


def effect_of(step: Work) -> Effect | None:
    """What a step changes. None for a look-up, a check, housekeeping, an edit or a one-off."""
    if step.cut or "\n" in step.text or step.role in (Role.PROBE, Role.SCRIPT):
        return None
    if step.role is Role.SETUP:
        sets = step.action in _SHELL_SETTERS or " " in step.action
        return Effect.SETTINGS if sets and (step.targets or " " in step.action) else None
    if step.role is Role.EDIT:
        return _effect_on_files(step)
    if step.routine or step.tool == "gh":
        return None
    return Effect.INSTALL if step.role is Role.INSTALL else _effect_of_work(step)


def _effect_on_files(step: Work) -> Effect | None:
    if step.action not in _FILE_TOOLS or any(map(is_temporary, step.targets[-1:])):
        return None
    if step.action == "rm":
        return Effect.CLEANING if any(map(_BUILT.search, step.targets)) else Effect.FILES
    copies = step.action in ("cp", "ln") and any(map(_TEMPLATE.search, step.targets[:1]))
    return Effect.SETTINGS if copies else Effect.FILES


@lru_cache(512)
def _effect_of_work(step: Work) -> Effect | None:
    purpose = purpose_of(step)
    words = _name_words(step)
    if _rewrites_code(step, purpose, words):
        return Effect.FORMATTING
    # `go build ./...` keeps nothing of what it compiles.
    compiles = step.action == "go build" and any(it.endswith("...") for it in step.targets)
    if compiles or purpose not in (None, Purpose.BUILD, Purpose.INSTALL):
        return None
    if step.tool in ("docker", "podman") and "run" in words:
        return Effect.SERVICE if "-d" in step.scope else None
    if _is_check(words):
        return None
    # `db` tells only where nothing else does: `db:reset`, but not `compose up db`.
    named = {_EFFECTS[word] for word in words if word in _EFFECTS and word != "db"}
    if effect := next((it for it in _WORDS if it in named), None):
        return effect
    if "db" in words:
        return Effect.MIGRATION
    if purpose:
        return Effect(purpose)
    return Effect.UNKNOWN if is_task(step) or step.action == "./script" else None


def _rewrites_code(step: Work, purpose: Purpose | None, words: Sequence[str]) -> bool:
    said = {*words, *(it.lstrip("- ") for it in (*step.flags, *step.scope))}
    if purpose is Purpose.FORMAT:
        return bool(said & {"w", "write"}) or said.isdisjoint({"check", "c", "diff", "d", "l"})
    return purpose is Purpose.LINT and not said.isdisjoint({"fix", "write", "autocorrect"})


def _is_check(words: Sequence[str]) -> bool:
    """The first telling word decides: `db:test:prepare` prepares, and `test:db` tests."""
    telling = [word for word in words if word in _EFFECTS or word in _CHECKING]
    return bool(telling) and not _CHECKING.isdisjoint((telling[0], words[-1]))


def _name_words(step: Work) -> list[str]:
    """The words of the tool, its subcommand and its task, without the directory that it ran in."""
    name = step.family.rpartition(" && ")[2].split(" ")
    operands = [it for it in step.targets[:2] if "/" not in it and "." not in it]
    said = " ".join([posixpath.basename(name[0]).removesuffix(".py"), *name[1:], *operands])
    return _WORD.findall(said.lower()[:_LONGEST_READ])


def likeliest(steps: Sequence[Work], causes: Sequence[str], *, edited: bool) -> list[Work]:
    """Of the steps that ran between a failure and its pass, those to name, in the same order.

    `edited` says that code changed too, which explains a pass better than a routine build does.
    """
    latest = [*{step.key: step for step in reversed(steps)}.values()][::-1]
    ties = {step: tie(step, causes) for step in latest if effect_of(step)}
    best = max(ties.values(), default=0)
    leading = {effect_of(step) for step, it in ties.items() if it == best}
    # A task of unknown effect leads only where no known one is tied as closely.
    leading = leading - {Effect.UNKNOWN} or leading

    def counts(step: Work) -> bool:
        effect = effect_of(step)
        if edited and effect in (Effect.BUILD, Effect.UNKNOWN) and ties[step] < FITS:
            return False
        if best:
            # An install that names another package may have brought the missing one along.
            follows = ties[step] and best < NAMED and effect in leading
            return ties[step] >= FITS or bool(follows)
        if edited:
            return may_change(step) and effect is not Effect.CLEANING
        return may_change(step) or is_task(step)

    named = sorted(filter(counts, ties), key=ties.__getitem__)[-_MOST_NAMED:]
    return [step for step in ties if step in named]


def is_lacking(causes: Sequence[str]) -> bool:
    """Whether an error says that a package, a program, a service or a setting is not there."""
    return bool(_LACKING.search(_error_text(causes[:1])))


def missing_wrapper(causes: Sequence[str], command: str) -> str:
    """The wrapper, such as `timeout`, that a command uses and its error says is missing."""
    for found in _NO_PROGRAM.finditer(_error_text(causes)):
        name = found[1] or found[2]
        if describe(name).starts == "wrapper" and uses(command, name):
            return name
    return ""


def uses(command: str, program: str) -> bool:
    """Whether a line has a program's name as a word, even one that reading it looks through."""
    return program in _PROGRAM.findall(command)


def tie(step: Work, causes: Sequence[str]) -> int:
    """How closely a step is tied to an error: 0 for no visible tie, and higher for a closer one."""
    effect = effect_of(step)
    if effect is None:
        return 0
    error = _error_text(causes)
    # Tools often say what to run.
    if " " in (call := step.family.rpartition(" && ")[2]) and _advises(error, call):
        return NAMED + FITS
    named = NAMED * bool(_names_of(step, effect) & _names_in(error))
    if effect is Effect.FILES:
        return named if _ABOUT_A_FILE.search(error) else 0
    usual, possible = _CURES[effect]
    fit = FITS if usual.search(error) else MAY_FIT if possible.search(error) else 0
    if not named and _is_particular(step, effect):
        # It was meant for one package or variable, and the error speaks of another.
        return min(fit, MAY_FIT)
    # A task that shares a word with a failing test is no cure for that.
    return named + fit if fit or _is_particular(step, effect) else 0


def _advises(error: str, call: str) -> bool:
    return (
        re.search(rf"(?i)(?:run|try|fix|use)\w*:? [`'\"]?{re.escape(call)}(?![\w:-])", error)
        is not None
    )


def _is_particular(step: Work, effect: Effect) -> bool:
    """Whether a step names the packages that it installs, or the variables that it sets."""
    if step.action in ("export", "unset", "apt-get update", "apk update", "brew update"):
        return True
    listed = step.role is Role.INSTALL and step.action.endswith(("install", "add", "get"))
    return listed and effect is Effect.INSTALL and any(it[:1] != "." for it in step.targets)


def _error_text(causes: Sequence[str]) -> str:
    return "\n".join(cause[:_LONGEST_READ] for cause in causes[:_MOST_CAUSES])


def _names_of(step: Work, effect: Effect) -> set[str]:
    operands = [it.partition("=")[0] for it in step.targets[:20]]
    names = _names_in(" ".join([*map(posixpath.basename, operands), *_name_words(step)[1:]]))
    if effect is Effect.INSTALL:
        # A package is often its module's name with the language's added.
        names |= {it.removeprefix("py") for it in names if len(it) > 4}
    return names - _COMMON


def _names_in(said: str) -> set[str]:
    whole = {name.replace("-", "_") for name in _NAME.findall(said.lower()[: 5 * _LONGEST_READ])}
    parts = {part for name in whole for part in name.split(".")}
    return {name for name in whole | parts if len(name) > 2} - _COMMON
