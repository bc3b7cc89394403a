"""Checking the scope, the tags and the links that a caller gives with a statement."""

from collections.abc import Iterable, Mapping

from provalume import validation
from provalume._project import Project
from provalume.errors import UnknownId, ValidationError
from provalume.journal.memory_lookup import find_memory, full_id
from provalume.model import labels
from provalume.model.enums import LinkType, term
from provalume.model.metadata import FILING_KEYS, FULL_ID, Link
from provalume.model.values import Json
from provalume.text.patterns import lazy

MOST_TAGS = 32
MOST_LINKS = 32
LONGEST_SCOPE = 200
LONGEST_TAG = 100

_NAME = lazy(r"[^\s/\\*?\[\]]+")


def validate_metadata(project: Project, payload: Json) -> Json:
    """A payload with its scope, tags, links and `extra` checked, and left out where empty."""
    given = {
        "scope": scope_name(payload.get("scope")),
        "tags": _tags(payload.get("tags")),
        "links": _links(project, payload.get("links")),
        "extra": validation.mapping(payload.get("extra"), "extra"),
    }
    rest = {name: value for name, value in payload.items() if name not in FILING_KEYS}
    return rest | {name: value for name, value in given.items() if value}


def scope_name(value: object) -> str:
    scope = validation.text(value, "scope").strip().strip("/")
    sound = all(_NAME.fullmatch(it) and it.strip(".") for it in scope.split("/"))
    if scope and not (sound and scope.isprintable() and len(scope) <= LONGEST_SCOPE):
        raise ValidationError(
            f"{scope[:60]!r} is no scope: write one as acme/shop/api, with no spaces or wildcards,"
            f" in at most {LONGEST_SCOPE} characters."
        )
    return scope


def _tags(value: object) -> list[str]:
    tags = list(dict.fromkeys(filter(None, map(str.strip, validation.text_list(value, "tags")))))
    if len(tags) > MOST_TAGS or any(len(it) > LONGEST_TAG or not it.isprintable() for it in tags):
        raise ValidationError(
            f"A record may have {MOST_TAGS} tags, each one line of at most {LONGEST_TAG}"
            " characters: give fewer or shorter ones."
        )
    return tags


def read_links(value: object) -> list[tuple[LinkType, str]]:
    """Types and typed ids, from `TYPE:ID`, `ID`, a pair, a `Link` or {type, target}."""
    if value is None or isinstance(value, str | Mapping | Link):
        value = [value] if value else []
    if not isinstance(value, Iterable):
        raise ValidationError(f"links must be a list, not {type(value).__name__}.")
    links = [_read_link(item) for item in value]
    if len(links) > MOST_LINKS:
        raise ValidationError(f"A record may have {MOST_LINKS} links: keep the main ones.")
    return links


def _read_link(item: object) -> tuple[LinkType, str]:
    if isinstance(item, Link):
        item = item.type, item.target
    elif isinstance(item, Mapping):
        item = item.get("type"), item.get("target")
    elif isinstance(item, str):
        item = item.rpartition(":")[::2]
    if not isinstance(item, list | tuple) or len(item) != 2:
        raise ValidationError("A link is a type and an id: write it as depends_on:3f2a9c.")
    kind = (
        validation.text(item[0], "A link's type").lower().replace("-", "_") or LinkType.REFERENCES
    )
    return term(LinkType, kind, "A link's type"), validation.required(item[1], "A link's target")


def _links(project: Project, value: object) -> list[Json]:
    links = (Link(kind, _target(project, typed)) for kind, typed in read_links(value))
    return [link.as_dict() for link in dict.fromkeys(links)]


def _target(project: Project, typed: str) -> str:
    with project.store.reading():
        memory = find_memory(project.store, typed)
        known = memory.memory_id if memory else full_id(project.store, typed)
    # A whole id may be that of a record which has yet to arrive.
    if known or FULL_ID.fullmatch(typed):
        return known or typed
    raise UnknownId(f"No memory has the id {labels.name(typed)}: link to one that is listed.")
