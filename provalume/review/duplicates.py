"""Finding statements that say the same thing, and merging them by supersession."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from blake3 import blake3

from provalume._project import Project
from provalume.capture.context import add_git_context, envelope
from provalume.errors import PolicyViolation
from provalume.journal.command_rules import read_rules
from provalume.model.contents.statements import StatementContent
from provalume.model.enums import EventType, IntegrationState, Source, TrustState, rung
from provalume.model.events import Event
from provalume.model.labels import trust_label
from provalume.model.likeness import likeness, particulars, words_of
from provalume.model.memories import Memory, to_document
from provalume.model.payloads.verdicts import SupersessionPayload
from provalume.model.topics import named_topic
from provalume.model.values import Value
from provalume.store import queries
from provalume.text.plain_text import one_line

NEAR = 0.75


@dataclass(frozen=True)
class Duplicate(Value):
    memory_id: str
    text: str
    trust_label: str
    # The record that says the same, and would stay.
    kept_id: str
    kept_text: str
    kept_label: str
    exact: bool
    likeness: float
    # Why the plan leaves it alone. Empty if the plan merges it.
    left_because: str


@dataclass(frozen=True)
class DuplicatePlan(Value):
    # It changes with any record that the plan would touch.
    plan_id: str
    duplicates: tuple[Duplicate, ...]

    @property
    def merges(self) -> tuple[Duplicate, ...]:
        return tuple(it for it in self.duplicates if not it.left_because)


def find(project: Project, *, near: bool) -> DuplicatePlan:
    """Report both kinds. The plan merges near duplicates only with `near`."""
    with project.store.reading():
        # Rules that read alike may forbid different things, as `-d` and `-D` do.
        ruling = {it.memory.memory_id for it in read_rules(project.store)}
        current = [it for it in queries.statements(project.store) if it.memory_id not in ruling]
    alike: dict[tuple[str, ...], list[Memory]] = defaultdict(list)
    for memory in sorted(current, key=_precedence):
        alike[memory.memory_type, memory.scope_path, *particulars(memory.text)].append(memory)
    pairs = [pair for group in alike.values() if group[1:] for pair in _pairs(group, near=near)]
    branches = {kept.branch for _, kept in pairs if kept.branch}
    trunks = set(filter(project.is_trunk, branches))
    found = tuple(_duplicate(project, *pair, trunks, near=near) for pair in pairs)
    merged = [pair for pair, it in zip(pairs, found, strict=True) if not it.left_because]
    return DuplicatePlan(_plan_id(merged), found)


def merge(project: Project, plan: DuplicatePlan, actor: str) -> list[Event]:
    """Carry out the whole plan or, if one of its records has changed, none of it."""
    store, kind = project.store, EventType.FACT_SUPERSEDED
    pending = add_git_context(project, envelope(project, kind, Source.HUMAN, {}), tree=False)
    with project.journal.writing():
        now = [(store.memory(it.memory_id), store.memory(it.kept_id)) for it in plan.merges]
        pairs = [(memory, kept) for memory, kept in now if memory and kept]
        if _plan_id(pairs) != plan.plan_id:
            raise outdated_plan_error()
        events = []
        for memory, kept in pairs:
            said = SupersessionPayload(kept.memory_id, actor, "duplicate").stored()
            named = replace(pending, targets=(memory.memory_id,), private=memory.private)
            events.append(project.journal.append(replace(named, payload=said)))
    return events


def outdated_plan_error() -> PolicyViolation:
    return PolicyViolation(
        "The records have changed since that plan, so nothing was merged: make a new one.",
        rule="plan-outdated",
    )


def _plan_id(pairs: Sequence[tuple[Memory, Memory]]) -> str:
    documents = (to_document(memory) for pair in pairs for memory in pair)
    return blake3("\n".join(documents).encode(errors="replace")).hexdigest(6)


def _precedence(memory: Memory) -> tuple[object, ...]:
    """Which of two to keep: the sound, the more trusted, the shared, the fuller, the older."""
    standing = _is_doubted(memory), -rung(memory.trust_state), memory.advisory, memory.private
    return *standing, -len(_attachments(memory)), memory.lamport, memory.memory_id


def _is_doubted(memory: Memory) -> bool:
    reverted = memory.integration_state is IntegrationState.REVERTED
    return bool(reverted or memory.doubt or memory.stale)


def _pairs(group: list[Memory], *, near: bool) -> list[tuple[Memory, Memory]]:
    """Each duplicate with the record that stays, which the plan never merges in its turn."""
    pairs = list(_likest(group))
    if near:
        return pairs
    # A near duplicate is going to stay, so its own exact copies can be merged into it.
    first: dict[tuple[str, ...], Memory] = {}
    for index, (memory, kept) in enumerate(pairs):
        twin = first.setdefault((named_topic(memory.content), *memory.text.split()), memory)
        if twin is not memory and not _same_words(memory, kept):
            pairs[index] = memory, twin
    return pairs


def _likest(group: list[Memory]) -> Iterator[tuple[Memory, Memory]]:
    """Each duplicate with the record that it is likest to. No two are joined through a third."""
    words = {it.memory_id: words_of(it.text) for it in group}
    counts = Counter(word for held in words.values() for word in held)
    kept: dict[str, list[int]] = defaultdict(list)
    for place, memory in enumerate(group):
        own = words[memory.memory_id]
        # Two sets that are this alike must share one of their few rarest words.
        rarest = sorted(own, key=lambda word: (counts[word], word))
        listings = rarest[: len(own) - math.ceil(NEAR * len(own)) + 1] or [one_line(memory.text)]
        others = (group[it] for it in sorted({it for word in listings for it in kept[word]}))
        scored = [
            (2 if _same_words(memory, it) else likeness(own, words[it.memory_id]), it)
            for it in others
            if len({named_topic(memory.content), named_topic(it.content)} - {""}) < 2
        ]
        score, best = max(scored, key=lambda pair: pair[0], default=(0, memory))
        if score >= NEAR:
            yield memory, best
            continue
        for word in listings:
            kept[word].append(place)


def _same_words(one: Memory, other: Memory) -> bool:
    return one.text.split() == other.text.split()


def _duplicate(
    project: Project, memory: Memory, kept: Memory, trunks: set[str], *, near: bool
) -> Duplicate:
    exact = _same_words(memory, kept)
    obstacle = _loss(memory, kept, trunks) or _against_the_grain(project, memory, kept)
    return Duplicate(
        memory.memory_id,
        memory.text,
        trust_label(memory),
        kept.memory_id,
        kept.text,
        trust_label(kept),
        exact=exact,
        likeness=1.0 if exact else round(likeness(words_of(memory.text), words_of(kept.text)), 2),
        left_because=obstacle or ("" if exact or near else "its words differ"),
    )


def _against_the_grain(project: Project, memory: Memory, kept: Memory) -> str:
    """Clones differ on trust until they sync, and opposite merges would supersede both records.

    So shared records are merged only along an order that nothing after their writing can change.
    """

    def seniority(it: Memory) -> tuple[object, ...]:
        claim = project.store.event(it.memory_id)
        source = claim.stated_source if claim else it.source
        return list(Source).index(source), -len(_attachments(it)), it.lamport, it.memory_id

    with project.store.reading():
        if memory.private or seniority(kept) < seniority(memory):
            return ""
    return "another clone could merge the two the other way, so invalidate it instead"


def _loss(memory: Memory, kept: Memory, trunks: set[str]) -> str:
    """What would be lost if only `kept` were left."""
    if kept.private and not memory.private:
        return "the other has not been shared"
    if rung(kept.trust_state) < rung(memory.trust_state):
        return "the other is less trusted"
    everywhere = kept.is_landed or kept.trust_state is TrustState.INTEGRATED
    if not everywhere and kept.branch not in (None, memory.branch, *trunks):
        return "the other is on a branch that has not landed"
    if memory.corrects and memory.corrects != kept.corrects and memory.awaits_approval:
        return "it is a correction that waits for review"
    lost = sorted({name for name, _ in _attachments(memory) - _attachments(kept)})
    return f"the other lacks its {' and '.join(lost)}" if lost else ""


def _attachments(memory: Memory) -> set[tuple[str, str]]:
    said = StatementContent.of(memory)
    held = [
        *(("tags", tag) for tag in memory.tags),
        *(("links", f"{link.type} {link.target}") for link in memory.links),
        *(("metadata", repr(item)) for item in memory.extra.items()),
        *(("citations", repr(it)) for it in said.citations),
        ("check", said.check_command),
        ("subject", named_topic(memory.content)),
    ]
    return {it for it in held if it[1]}
