"""A statement's metadata: its scope, its tags and its links. None of them bears on trust."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from provalume._dataclass import dataclass, field_names
from provalume._named_tuple import NamedTuple
from provalume.model.enums import LinkType
from provalume.model.payloads.facts import FilingPayload
from provalume.model.values import Json, Value
from provalume.text.patterns import lazy

FILING_KEYS = tuple(field_names(FilingPayload))
# Far more than a writer admits. Listing a scope's ancestry takes the square of its length.
_LONGEST_SCOPE = 1_000
FULL_ID = lazy(r"[0-9a-f]{64}")


@dataclass(frozen=True)
class Link(Value):
    type: LinkType
    # The id of a memory, or of one of its events.
    target: str


class MetadataFilter(NamedTuple):
    """What a reader narrows to: any of these globs, and all of these tags."""

    scopes: Sequence[str] = ()
    tags: Sequence[str] = ()


ANYWHERE = MetadataFilter()


def links_of(source: Mapping[str, Any]) -> tuple[Link, ...]:
    if "links" not in source:
        return ()
    return tuple(Link(LinkType(it.type), it.target) for it in filing_of(source).links)


def filing_of(source: Mapping[str, Any]) -> FilingPayload:
    """The metadata of a payload or a content, less what no writer of ours would admit."""
    if source.keys().isdisjoint(FILING_KEYS):
        return FilingPayload()
    given = FilingPayload.read(source)
    links = (
        it for it in given.links if it.type in tuple(LinkType) and FULL_ID.fullmatch(it.target)
    )
    return FilingPayload(given.scope[:_LONGEST_SCOPE], given.tags, tuple(links), given.extra)


def metadata_of(source: Mapping[str, Any]) -> Json:
    """The metadata keys that are set, in their proper shapes, whoever wrote them."""
    return {} if source.keys().isdisjoint(FILING_KEYS) else filing_of(source).stored()


def ancestry(scope: str) -> list[str]:
    """A scope, then each wider one that holds it, ending with the whole project's: ""."""
    parts = scope.split("/") if scope else []
    return ["/".join(parts[:end]) for end in range(len(parts), -1, -1)]


def overlap(one: str, other: str) -> bool:
    return one in ancestry(other) or other in ancestry(one)


def in_scopes(scope: str, globs: Iterable[str]) -> bool:
    """Whether a scope matches one of the globs.

    `*` stands for part of one name, and `**` for any number of names, even none.
    """
    return bool(scope) and any(_fits(scope.split("/"), it.strip("/").split("/")) for it in globs)


def _fits(names: Sequence[str], parts: Sequence[str]) -> bool:
    # How many names the parts so far can have used up.
    used = {0}
    for part in parts:
        if part == "**":
            used = set(range(min(used), len(names) + 1)) if used else used
        else:
            used = {n + 1 for n in used if n < len(names) and fnmatchcase(names[n], part)}
    return len(names) in used
