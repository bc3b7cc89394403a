"""The keys under which memories are found, and the rank that orders each key's memories."""

import re
from collections.abc import Iterator, Sequence

from provalume.model.contents.fates import Ending
from provalume.model.contents.gotchas import GotchaContent
from provalume.model.contents.statements import DecisionContent, StatementContent, is_proposal
from provalume.model.contexts import is_capped
from provalume.model.enums import STATEMENTS, TALLIES, MemoryType, TrustState, rung
from provalume.model.index_keys import (
    alternative_key,
    corrects_key,
    gotchas_of_area_key,
    gotchas_of_error_key,
    gotchas_of_file_key,
    gotchas_of_work_key,
    key,
    open_target_key,
    open_work_key,
    topic_key,
)
from provalume.model.memories import Memory
from provalume.model.mentions import mention_keys
from provalume.model.runs import work_key
from provalume.text.memo import memo
from provalume.text.output.signatures import is_specific, signature
from provalume.text.search.words import keywords
from provalume.text.shell import Work

_PATH = r"[\w.@+-]{1,80}(?:/[\w.@+-]{1,80}){0,12}\.[A-Za-z]\w{0,5}\b"
# A rank is a few flags, then a time.
_TIME_BITS = 56
_TIE_BITS = 9


def memory_keys(memory: Memory) -> set[tuple[bytes, int]]:
    """The keys by which `preflight` and the search for contradictions find a memory."""
    # A rejected branch keeps its lessons: its failures happened, whatever became of its code.
    if not memory.is_current and Ending.read(memory.ending).rule != "branch-rejected":
        return set()
    stated = set(_statement_keys(memory))
    if memory.memory_type is MemoryType.GOTCHA:
        return set(_gotcha_keys(memory)) | stated
    keys = [topic_key(memory.subject_key)] if memory.subject_key else []
    if corrected := memory.corrects:
        keys.append(corrects_key(corrected))
    decided = memory.memory_type is MemoryType.DECISION
    for alternative in DecisionContent.of(memory).rejected if decided else ():
        # Every word of an alternative must be in a command, so any one of them is index enough.
        keys += [alternative_key(word) for word in keywords(alternative)[:1]]
    return {(it, 0) for it in keys} | stated | set(mention_keys(memory))


def _statement_keys(memory: Memory) -> Iterator[tuple[bytes, int]]:
    """What a briefing may tell in its author's words: the most trusted first, then the newest."""
    stated = memory.memory_type in STATEMENTS or is_proposal(memory.content)
    believed = rung(memory.trust_state) > 0 and not is_capped(memory)
    if stated and believed and memory.memory_type not in TALLIES:
        # A landing adds nothing to how much a statement matters, and new ones have had none yet.
        height = min(rung(memory.trust_state), rung(TrustState.VERIFIED))
        yield statements_key(memory.memory_type), height << _TIME_BITS | memory.lamport


def statements_key(kind: MemoryType) -> bytes:
    return key("statements", kind)


def _gotcha_keys(gotcha: Memory) -> Iterator[tuple[bytes, int]]:
    content = GotchaContent.of(gotcha)
    stands = content.stands
    weight = _flags(
        gotcha.trust_state is not TrustState.QUARANTINED,
        gotcha.is_current,
        not is_capped(gotcha),
    )

    def rank(merit: int, time: int) -> int:
        return (weight << 3 | merit) << _TIME_BITS | time

    # Only a command's own list follows each repeat. The others are many, and go by the first.
    first = rank(0, gotcha.lamport)
    # A review's lesson is on no other list, and what was found is worth knowing once it is mended.
    if stands or not content.occurrences:
        yield from ((gotchas_of_file_key(path), first) for path in files_of(gotcha))
        yield from ((gotchas_of_area_key(word), first) for word in areas_of(gotcha))
    if not content.occurrences:
        return
    parts = content.parts
    work, latest = work_key(parts), gotcha.last_ms << _TIE_BITS | gotcha.lamport % (1 << _TIE_BITS)
    yield gotchas_of_work_key(work), rank(stands, latest)
    if (stands or content.is_fixed_elsewhere) and gotcha.is_current:
        for tests in (False, True) if content.test else (False,):
            yield from ((place, first) for place in _open_keys(parts, tests=tests))
    helpful = rank(content.helpfulness << 1 | stands, gotcha.lamport)
    for error in (signature(cause) for cause in content.causes if is_specific(cause)):
        yield from (
            (gotchas_of_error_key(error), helpful),
            (gotchas_of_error_key(error, work), helpful),
        )


def _flags(*flags: bool) -> int:
    return sum(flag << place for place, flag in enumerate(reversed(flags)))


def fix_keys(passed: Work, *, tests: bool = False) -> list[bytes]:
    """Where to find the open failures that a pass might be related to."""
    targets = [target.removesuffix("...").rstrip("/") or "." for target in passed.targets[:50]]
    return [open_target_key(passed.family, target, tests=tests) for target in targets or [""]]


def _open_keys(parts: Sequence[Work], *, tests: bool) -> Iterator[bytes]:
    """A failure is listed under its first target and under each wider one that holds it."""
    if len(parts) != 1:
        yield open_work_key(work_key(parts), tests=tests)
        return
    failed = parts[0]
    yield from fix_keys(failed, tests=tests)[:1]
    for target in failed.targets[:1]:
        wider = [target[: found.start()] for found in re.finditer(r"[/.:\[]", target)][:12]
        for name in (".", *filter(None, wider)):
            yield open_target_key(failed.family, name, tests=tests)


def files_of(gotcha: Memory) -> set[str]:
    """The files that a failure's command or error names, and those that were being changed."""
    content = GotchaContent.of(gotcha)
    return {*_paths_in(" ".join([content.command, *content.causes[:3]])), *content.files}


@memo
def _paths_in(said: str) -> tuple[str, ...]:
    dotted = " ".join(word for word in said.split() if "." in word)
    return tuple(path.removeprefix("./") for path in re.findall(_PATH, dotted)[:10])


def areas_of(gotcha: Memory) -> frozenset[str]:
    """The words that say which part of a project a failure belongs to."""
    content = GotchaContent.of(gotcha)
    program, _, arguments = content.command[:200].partition(" ")
    said = " ".join([StatementContent.of(gotcha).subject, content.purpose, arguments])
    return _areas_in(said) | _areas_in(program.rpartition("/")[2])


@memo
def _areas_in(said: str) -> frozenset[str]:
    return frozenset(word for word in keywords(said)[:12] if len(word) > 2)
