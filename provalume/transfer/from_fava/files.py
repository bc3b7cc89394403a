"""The files of a FAVA Trails data repository. Its settings and hooks are never acted on."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from provalume.errors import UnknownRecordVersion
from provalume.model.enums import LinkType
from provalume.model.events import mapping, text
from provalume.transfer.foreign_fields import (
    Loose,
    Lowered,
    Text,
    Texts,
    Time,
    Unreadable,
    validate_fields,
)
from provalume.transfer.front_matter import (
    MarkdownDocument,
    load,
    markdown_files,
    read_document,
    read_text,
)
from provalume.transfer.import_result import Issue

SCHEMA = 1
_THOUGHTS = "thoughts"

Status = Literal["draft", "proposed", "approved", "rejected", "error", "tombstoned"]


class Relationship(Loose):
    type: Annotated[LinkType, Lowered]
    target_id: Text


class Metadata(Loose):
    project: Text = ""
    branch: Text = ""
    tags: Texts = ()
    extra: dict[Text, Any] = {}  # noqa: RUF012


class Gate(Loose):
    """What the reviewer said."""

    kind: Annotated[Text, Lowered] = ""
    verdict: Annotated[Text, Lowered] = ""
    reviewer: Text = ""
    reviewed_at: Time | None = None
    reasoning: Text = ""
    model: Text = ""
    noul_probability: float | None = None
    threshold: float | None = None


class Approval(Loose):
    kind: Annotated[Text, Lowered] = ""
    actor: Text = ""
    approved_at: Time | None = None


class Fields(Loose):
    thought_id: Text
    created_at: Time
    validation_status: Annotated[Status, Lowered] = "draft"
    agent_id: Text = ""
    source_type: Annotated[Text, Lowered] = "observation"
    confidence: float | None = None
    parent_id: Text = ""
    intent_ref: Text = ""
    supersedes_id: Text = ""
    superseded_by: Text = ""
    relationships: tuple[Relationship, ...] = ()
    metadata: Metadata = Metadata()


@dataclass(frozen=True)
class Thought:
    file: str
    scope: str
    namespace: str
    body: str
    fields: Fields
    gate: Gate
    approval: Approval

    @property
    def id(self) -> str:
        return self.fields.thought_id

    @property
    def is_approved(self) -> bool:
        return self.fields.validation_status == "approved"

    @property
    def is_withdrawn(self) -> bool:
        return self.fields.validation_status in ("rejected", "tombstoned")

    @property
    def approver(self) -> str:
        """`human`, `llm_advisory`, or empty when the record does not say."""
        kind = self.approval.kind or (self.gate.kind if self.gate.verdict == "approve" else "")
        return kind if self.is_approved and kind in ("human", "llm_advisory") else ""

    @property
    def judged_ms(self) -> int:
        return self.approval.approved_at or self.gate.reviewed_at or self.fields.created_at


@dataclass(frozen=True)
class Repository:
    # By id, oldest first, so that what a record names comes before it.
    thoughts: dict[str, Thought]
    unreadable: list[Issue]
    too_new: list[Issue]
    conflicts: list[Issue]


def trails_of(path: Path) -> Path | None:
    """The folder of scopes, given a data repository or that folder itself."""
    named = "trails"
    with suppress(Unreadable):
        named = text(load(read_text(path / "config.yaml")), "trails_dir") or named
    inner = path / named
    if inner.is_dir() and inner.resolve().is_relative_to(path.resolve()):
        return inner if _has_thoughts(inner) else None
    is_trails = path.name == "trails" or (path / "trust-gate-prompt.md").is_file()
    return path if is_trails and _has_thoughts(path) else None


def _has_thoughts(trails: Path) -> bool:
    return (trails / "trust-gate-prompt.md").is_file() or any(trails.rglob(_THOUGHTS))


def read_repository(root: Path) -> Repository:
    found, trails = Repository({}, [], [], []), trails_of(root) or root
    thoughts = sorted(_thoughts(root, trails, found), key=lambda it: (it.fields.created_at, it.id))
    for thought in thoughts:
        first = found.thoughts.setdefault(thought.id, thought)
        if (first.body, first.fields) == (thought.body, thought.fields):
            continue
        # Promotion moves a file, and a merge can leave the draft behind.
        if first.namespace == "drafts" and first.fields.validation_status in ("draft", "proposed"):
            found.thoughts[thought.id], first, thought = thought, thought, first
        why = f"{first.file} has the same thought_id, and was taken instead"
        found.conflicts.append(Issue(thought.file, 0, why, thought.id))
    return found


def _thoughts(root: Path, trails: Path, found: Repository) -> Iterator[Thought]:
    for path in markdown_files(trails):
        folders, file = path.relative_to(trails).parts[:-1], path.relative_to(root).as_posix()
        if _THOUGHTS not in folders[1:]:
            continue
        document = MarkdownDocument({}, "")
        try:
            document = read_document(path)
            yield _thought(file, folders, document)
        except UnknownRecordVersion as error:
            line = document.line_of("schema_version")
            found.too_new.append(Issue(file, line, str(error), path.stem))
        except Unreadable as error:
            line = error.line or document.line_of(error.field)
            found.unreadable.append(Issue(file, line, str(error), path.stem))


def _thought(file: str, folders: tuple[str, ...], document: MarkdownDocument) -> Thought:
    if not document.head:
        raise Unreadable("it has no front matter")
    document.refuse_conflict()
    version = str(document.fields.get("schema_version") or SCHEMA)
    if not re.fullmatch(rf"{SCHEMA}(\.0)?", version):
        raise UnknownRecordVersion(
            f"it has schema_version {version[:20]}, and this release reads {SCHEMA}"
        )
    fields = validate_fields(Fields, document.fields)
    gate, approval = (mapping(fields.metadata.extra.get(it)) for it in ("trust_gate", "approval"))
    # A scope may itself have a part called "thoughts".
    split = len(folders) - 1 - folders[::-1].index(_THOUGHTS)
    scope, namespace = "/".join(folders[:split]), "/".join(folders[split + 1 :])
    review = validate_fields(Gate, gate), validate_fields(Approval, approval)
    return Thought(file, scope, namespace, document.body, fields, *review)
