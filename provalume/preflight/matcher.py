"""Finding the memories that bear on a command. Every tier is an index look-up.

Each index is in the order in which `gate` ranks, so a long list is read no further than is shown.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from provalume._named_tuple import NamedTuple
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.contents.statements import DecisionContent
from provalume.model.enums import PASSES, TrustState
from provalume.model.index_keys import (
    alternative_key,
    gotchas_of_area_key,
    gotchas_of_error_key,
    gotchas_of_file_key,
    gotchas_of_work_key,
    open_target_key,
    uses_key,
)
from provalume.model.lookups import areas_of, fix_keys
from provalume.model.memories import Memory
from provalume.model.runs import gives_up, main_parts, only_relays, work_key
from provalume.model.uses import forms_of
from provalume.model.witnesses import can_answer
from provalume.store.tables import Store
from provalume.text.output.signatures import is_specific, signature
from provalume.text.search.words import keywords
from provalume.text.shell import Line, Role, Work
from provalume.text.shell.compare import may_include

SAME_ERROR = 1.0
SAME_ERROR_ELSEWHERE = 0.9
SAME_COMMAND = 0.85
INCLUDED_TEST = 0.8
REJECTED_ALTERNATIVE = 0.75
SAME_KIND_OF_CALL = 0.7
SAME_SUBSYSTEM = 0.55
ABOUT_FILE = 0.5
SAME_FILE = 0.4
# The lesson of a rejected branch is about code that this project does not have.
REJECTED_BRANCH_FACTOR = 0.6

MOST_MATCHES = 10
# One more than is shown tells that there are more.
_MOST_READ = MOST_MATCHES + 1
_MOST_WORDS = 100
_UNDOING = frozenset({"uninstall", "remove", "rm", "purge", "stop", "kill"})


class Question(NamedTuple):
    line: Line
    causes: Sequence[str] = ()
    subsystem: str = ""
    files: Sequence[str] = ()


class Hit(NamedTuple):
    memory: Memory
    confidence: float
    reasons: tuple[str, ...]


def find(store: Store, question: Question) -> list[Hit]:
    """One hit per memory, at the best confidence that any tier gives it."""
    errors = {signature(cause) for cause in question.causes if is_specific(cause)}
    tiers = (
        _by_command(store, question, errors),
        _by_error(store, question, errors),
        _by_reported_test(store, question),
        by_alternative(store, question),
        _by_overlap(store, question),
    )
    best: dict[str, Hit] = {}
    for hit in (hit for tier in tiers for hit in tier):
        if hit.memory.trust_state is not TrustState.QUARANTINED:
            best.setdefault(hit.memory.memory_id, hit)
    return [_discounted(hit) for hit in best.values()]


def _discounted(hit: Hit) -> Hit:
    if hit.memory.is_current:
        return hit
    confidence = round(hit.confidence * REJECTED_BRANCH_FACTOR, 2)
    return Hit(hit.memory, confidence, (*hit.reasons, "a lesson from a rejected branch"))


def units(line: Line) -> list[Sequence[Work]]:
    """What a failure may have been recorded against: each part, and the chain as a whole."""
    chain = main_parts(line)
    parts = (it for it in dict.fromkeys(line.parts) if not only_relays(it, line))
    found: list[Sequence[Work]] = [[part] for part in parts]
    if len(chain) > 1:
        found.append(chain)
    return [*found, line.parts] if gives_up(line) else found


def _by_command(store: Store, question: Question, errors: set[str]) -> Iterator[Hit]:
    works = [work_key(unit) for unit in units(question.line)]
    for gotcha in (
        it
        for work in works
        for error in sorted(errors)
        for it in _best(store, gotchas_of_error_key(error, work))
    ):
        yield Hit(gotcha, SAME_ERROR, ("same command, same error",))
    for gotcha in (it for work in works for it in _best(store, gotchas_of_work_key(work))):
        if errors and errors & {signature(cause) for cause in GotchaContent.of(gotcha).causes}:
            yield Hit(gotcha, SAME_ERROR, ("same command, same error",))
        else:
            other = ", but not this error" if errors else ""
            yield Hit(gotcha, SAME_COMMAND, (f"same command{other}",))


def _best(store: Store, listing: bytes) -> Iterator[Memory]:
    return islice(store.ranked(listing), _MOST_READ)


def _by_error(store: Store, question: Question, errors: set[str]) -> Iterator[Hit]:
    reason = "same error under another command" if question.line.parts else "same error"
    for error in sorted(errors):
        for gotcha in _best(store, gotchas_of_error_key(error)):
            yield Hit(gotcha, SAME_ERROR_ELSEWHERE, (reason,))


def _by_reported_test(store: Store, question: Question) -> Iterator[Hit]:
    """A report does not say which command wrote it, so its failures bear on any that runs them."""
    for part in (it for it in question.line.parts if it.role is Role.WORK and not it.routine):
        places = fix_keys(part, tests=True)
        if not part.targets:
            places.append(open_target_key(part.family, ".", tests=True))
        listed = (found for place in places for found in store.ranked(place))
        included = (it for it in listed if may_include(part, GotchaContent.of(it).parts[0]))
        for gotcha in islice(included, _MOST_READ):
            uses = uses_key("exact", forms_of([part])["exact"])
            # A pass of bare `pytest` cannot be shown to have run the test, so it closed nothing.
            failure = store.event(gotcha.source_event_ids[-1])
            since = store.linked(uses, after=failure.lamport if failure else gotcha.lamport)
            if not any(it.event_type in PASSES and can_answer(it, gotcha.source) for it in since):
                yield Hit(gotcha, INCLUDED_TEST, ("a reported test that this command may run",))


def by_alternative(store: Store, question: Question) -> Iterator[Hit]:
    """Decisions by their words. An alternative with flags is a command, and is matched as one."""
    used = [_words_used(part) for part in question.line.parts]
    for words in (*used, keywords(question.subsystem)):
        for listing in store.keys_in_use([*map(alternative_key, words[:_MOST_WORDS])]):
            for decision in store.looked_up(listing):
                rejected = DecisionContent.of(decision).rejected
                chosen = set(keywords(DecisionContent.of(decision).selected))
                for alternative in (it for it in rejected if " -" not in it):
                    named = set(keywords(alternative))
                    # `uv pip install` follows a choice of uv over pip.
                    obeys = chosen <= set(words) and not chosen <= named
                    if named and named <= set(words) and not obeys:
                        yield Hit(decision, REJECTED_ALTERNATIVE, ("a decision rejected this",))


def _words_used(part: Work) -> list[str]:
    """The words that a command acts on: not prose in a message, nor a file that it only names."""
    if part.role not in (Role.WORK, Role.INSTALL) or _UNDOING & set(part.action.split()):
        return []
    if part.tool == "git" and part.action in ("git add", "git commit"):
        return []
    targets = [it for it in part.targets if " " not in it and "/" not in it and it[-3:] != ".py"]
    flags = [it for it in (*part.flags, *part.scope) if "'" not in it]
    return keywords(" ".join([part.runner, part.family.rpartition("&& ")[2], *flags, *targets]))


def _by_overlap(store: Store, question: Question) -> Iterator[Hit]:
    if words := [word for word in keywords(question.subsystem) if len(word) > 2]:
        listed = store.ranked(gotchas_of_area_key(max(words, key=len)))
        for gotcha in islice((it for it in listed if areas_of(it).issuperset(words)), _MOST_READ):
            yield Hit(gotcha, SAME_SUBSYSTEM, ("same subsystem",))
    for path in question.files:
        for gotcha in _best(store, gotchas_of_file_key(path)):
            yield Hit(gotcha, SAME_FILE, ("same file",))
