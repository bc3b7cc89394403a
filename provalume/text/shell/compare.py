"""Say how a command that passed relates to one that failed."""

import re
from enum import StrEnum

from provalume._dataclass import dataclass
from provalume.text.patterns import lazy
from provalume.text.shell.arguments import describe
from provalume.text.shell.model import Work
from provalume.text.shell.spec import Tool
from provalume.text.shell.words import is_anchored

LONGEST_DIFFERENCE = 200

# A wider target can lose what these filters spared when it was named outright.
_EXCLUDES = lazy(r"--(ignore|lf|sw)")
# Tools that search a directory leave these out.
_UNSEARCHED = lazy(r"(^|/)(\.[^/]*[^./]|\.\.|node_modules|build|dist|venv|testdata)(/|$)")
# Whatever the tool, a flag or a variable of such a name chooses a package.
_PLACE = lazy(
    r"(?i)(?:^|[ ])(?:--|-[DP])?(?:scope|root|(?:root|sub|work|working)?-?dir(?:ectory)?|cwd|cd"
    r"|modules?|apps?|service|crate|component|bundle_gemfile)[ =]|(?:^| )-w /"
)
_TOOL_HOME = lazy(r"([^\s/.~$][^\s]*?)/(?:\.?venv/bin|node_modules/\.bin|gradlew|mvnw)\b")


class Relation(StrEnum):
    SAME = "same"
    RUNNER = "runner"  # the same work under another runner
    BROADER = "broader"  # at least all of the failed work, with the same flags
    VARIANT = "variant"  # the same targets with other flags or variables
    UNRELATED = "unrelated"  # all else, a narrower run included


@dataclass(frozen=True)
class Comparison:
    relation: Relation
    difference: str = ""


def compare(failed: Work, passed: Work) -> Comparison:
    """Relate two commands. In doubt they are unrelated, since a false fix is the worst answer."""
    if _package_of(failed) != _package_of(passed) or _have_own_tools(failed, passed):
        return Comparison(Relation.UNRELATED)
    # Two services are two packages, whereas one image under another tag is another runner.
    if len({it.container.partition(":")[0] for it in (failed, passed) if it.container}) > 1:
        return Comparison(Relation.UNRELATED)
    if failed.key == passed.key:
        same = failed.runner == passed.runner
        return _differing(Relation.SAME if same else Relation.RUNNER, failed, passed)
    if failed.family != passed.family or failed.scope != passed.scope:
        return Comparison(Relation.UNRELATED)
    if failed.targets == passed.targets and failed.filters == passed.filters:
        return _differing(Relation.VARIANT, failed, passed)
    alike = (failed.flags, failed.variables) == (passed.flags, passed.variables)
    if alike and _runs_all_of(failed, passed):
        return _differing(Relation.BROADER, failed, passed)
    return Comparison(Relation.UNRELATED)


def _package_of(work: Work) -> set[str]:
    """The flags and variables that say which part of a repository is worked on."""
    return {it for it in (*work.flags, *work.variables) if _PLACE.search(it)}


def _have_own_tools(one: Work, other: Work) -> bool:
    """Whether each runs a tool from inside a different package, as `web/gradlew` does."""
    homes = [_TOOL_HOME.match(work.runner) for work in (one, other)]
    return len({home[1] for home in homes if home}) > 1


def may_include(suite: Work, test: Work) -> bool:
    """Tell whether a command would ordinarily run a test. Its configuration may say otherwise."""
    if suite.family != test.family or suite.filters or suite.scope:
        return False
    tool = describe(test.action)
    if not suite.targets:
        return not tool.recursion
    return bool(tool.finds and test.targets) and all(
        any(_contains(tool, outer, inner) for outer in suite.targets) for inner in test.targets
    )


def _differing(relation: Relation, failed: Work, passed: Work) -> Comparison:
    before = (*failed.variables, *failed.flags, *failed.filters)
    after = (*passed.variables, *passed.flags, *passed.filters)
    notes = []
    if failed.runner != passed.runner:
        notes.append(f"through {passed.runner}" if passed.runner else f"without {failed.runner}")
    if failed.targets != passed.targets:
        notes.append(f"on {' '.join(passed.targets)}")
    if added := [item for item in after if item not in before]:
        notes.append(f"with {' '.join(added)}")
    if removed := [item for item in before if item not in after]:
        notes.append(f"without {' '.join(removed)}")
    if not notes and relation is Relation.VARIANT:
        notes.append("with its flags in another order")
    text = ", ".join(notes)
    short = text if len(text) <= LONGEST_DIFFERENCE else f"{text[: LONGEST_DIFFERENCE - 3]}..."
    return Comparison(relation, short)


def _runs_all_of(failed: Work, passed: Work) -> bool:
    # Repeats of a filter can add up, so one that stays must stay whole.
    kept = {item.split()[0] for item in passed.filters}
    if passed.filters != tuple(item for item in failed.filters if item.split()[0] in kept):
        return False
    if failed.targets == passed.targets:
        return True
    tool = describe(failed.action)
    # With no targets, what runs is up to the project's configuration, which is not known here.
    if not tool.finds or not failed.targets or any(map(_EXCLUDES.match, passed.filters)):
        return False
    return all(
        any(_contains(tool, outer, inner) for outer in passed.targets) for inner in failed.targets
    )


def _contains(tool: Tool, outer: str, inner: str) -> bool:
    if inner == outer or inner.startswith((f"{outer}::", f"{outer}[")):
        return True
    if inner.startswith(outer) and re.fullmatch(r"(:\d+)+", inner[len(outer) :]):
        return True
    path = re.sub(r"::.*|(:\d+)+$", "", inner)
    if tool.recursion:
        if not outer.endswith(tool.recursion):
            return False
        outer = outer.removesuffix(tool.recursion).rstrip("/") or "."
        if path == outer:
            return True
    if outer == "." and not is_anchored(path):
        below = path
    elif path.startswith(f"{outer}/") or (tool.dotted and path.startswith(f"{outer}.")):
        below = path[len(outer) + 1 :]
    else:
        return False
    return not _UNSEARCHED.search(below) and re.search(tool.finds, path) is not None
