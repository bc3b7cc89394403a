"""A memory's page: its name, its front matter and its body, and whether someone has changed it."""

import json
import re
import unicodedata
from dataclasses import dataclass
from typing import Annotated, Literal

import yaml
from blake3 import blake3

from provalume.model import labels
from provalume.model.contents.statements import DecisionContent, StatementContent
from provalume.model.enums import IntegrationState, MemoryType
from provalume.model.events import Event, text
from provalume.model.memories import Memory, is_made_of_runs
from provalume.model.payloads.commands import CommandPayload
from provalume.model.values import Json, canonical
from provalume.text.plain_text import one_line
from provalume.track.citations import citations_of, describe
from provalume.transfer.foreign_fields import Loose, Lowered, Text, Texts, validate_fields
from provalume.transfer.front_matter import MarkdownDocument, parse

FOLDERS = {
    MemoryType.SEMANTIC: "facts",
    MemoryType.DECISION: "decisions",
    MemoryType.GOTCHA: "gotchas",
    MemoryType.PROCEDURAL: "procedures",
}
_LONGEST_SLUG = 48
# Names that Windows keeps for devices.
_RESERVED = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


class Editable(Loose):
    """The front matter that an edit can propose to change. The rest is only ever written."""

    subject: Text = ""
    scope: Text = ""
    tags: Texts = ()
    links: tuple[Text, ...] | Text = ()


class New(Loose):
    kind: Annotated[
        Literal["", "fact", "semantic", "decision", "gotcha", "procedural"], Lowered
    ] = ""


@dataclass(frozen=True)
class Page:
    """A file as it was found. It has no id if a person wrote it."""

    document: MarkdownDocument
    editable: Editable

    @classmethod
    def of(cls, document: MarkdownDocument) -> "Page":
        return cls(document, validate_fields(Editable, document.fields))

    @property
    def id(self) -> str:
        """Other programs' front matter has ids too, so only one like ours counts."""
        stated = text(self.document.fields, "id").strip().lower()
        return stated if re.fullmatch(r"[0-9a-f]{64}", stated) else ""

    @property
    def checksum(self) -> str:
        """Of what an edit can propose, then of the rest. Spacing and wrapping are no edit."""
        fields = self.document.fields
        rest = {name: fields[name] for name in fields.keys() - {*Editable.model_fields, "checksum"}}
        return f"{fingerprint(self.document.body, self.editable)[:16]}-{_digest(_flat(rest))[:8]}"

    @property
    def is_edited(self) -> bool:
        return self._stated.partition("-")[0] != self.checksum.partition("-")[0]

    @property
    def is_untouched(self) -> bool:
        return self._stated == self.checksum

    @property
    def _stated(self) -> str:
        return text(self.document.fields, "checksum").strip()


def plain_words(body: str) -> str:
    return one_line(unicodedata.normalize("NFC", body))


def fingerprint(body: str, editable: Editable) -> str:
    return _digest([plain_words(body), editable.model_dump()])


def _digest(value: object) -> str:
    return blake3(canonical(value).encode(errors="replace")).hexdigest()


def _flat(value: object) -> object:
    if isinstance(value, dict):
        return {str(name): _flat(item) for name, item in value.items()}
    return [_flat(it) for it in value] if isinstance(value, list) else plain_words(str(value))


def editable_of(memory: Memory) -> Editable:
    return Editable(
        subject=StatementContent.of(memory).subject or DecisionContent.of(memory).question,
        scope=memory.scope_path,
        tags=memory.tags,
        links=tuple(f"{it.type}:{it.target}" for it in memory.links),
    )


def name_of(memory: Memory, first: Event | None) -> str:
    """A path that never changes, and that every file system can hold."""
    ran = first and is_made_of_runs(memory) and CommandPayload.of(first).command
    title = _slug(ran or DecisionContent.of(memory).selected or memory.text)
    parts = [_slug(it) or "scope" for it in memory.scope_path.split("/") if it]
    folders = [f"{it}-scope" if _RESERVED.fullmatch(it) else it for it in parts]
    file = "-".join(filter(None, [title, memory.memory_id[:12]]))
    return "/".join([*folders, FOLDERS[memory.memory_type], f"{file}.md"])


def _slug(words: str) -> str:
    letters = unicodedata.normalize("NFKD", words[:200]).encode("ascii", "ignore").decode()
    slug = "-".join(re.findall(r"[a-z0-9]+", letters.lower()))
    return slug if len(slug) <= _LONGEST_SLUG else slug[: _LONGEST_SLUG + 1].rsplit("-", 1)[0]


def render(memory: Memory) -> str:
    front, body = _front_matter(memory), _body(memory)
    # The checksum is of the page as it will be read back.
    checksum = Page.of(parse(f"---\n{front}---\n{body}")).checksum
    return f"---\n{front}checksum: {checksum}\n---\n\n{body}\n"


def _body(memory: Memory) -> str:
    body = memory.text.strip("\n").rstrip()
    if not is_made_of_runs(memory):
        return body
    # A command's output is not Markdown, and must not close its own fence.
    fence = "`" * max(3, *(len(it) + 1 for it in re.findall("`*", body)))
    return f"{fence}text\n{body}\n{fence}"


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _front_matter(memory: Memory) -> str:
    editable = editable_of(memory).model_dump(mode="json")
    fields: Json = {
        "id": memory.memory_id,
        "kind": str(memory.memory_type),
        "trust": labels.trust_label(memory),
        "flags": _flags(memory),
        **editable,
        "author": memory.author_agent,
        "source": labels.source_label(memory.source, memory.context),
        "recorded_at": memory.recorded_at,
        "supersedes": memory.supersedes_id,
        "would_replace": StatementContent.of(memory).corrects,
        "superseded_by": memory.superseded_by_id,
        "withdrawn_at": memory.invalid_at,
        "reason": memory.withdrawal_reason,
        "branch": memory.branch,
        "cites": [describe(it) for it in citations_of(memory)],
        "check": StatementContent.of(memory).check_command,
        "extra": memory.extra,
    }
    given = json.loads(canonical({name: value for name, value in fields.items() if value}))
    ordered = {name: given[name] for name in fields if name in given}
    return yaml.dump(ordered, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 30)


def _flags(memory: Memory) -> list[str]:
    reverted = memory.integration_state is IntegrationState.REVERTED
    flags = ["stale" if memory.stale else "", "reverted" if reverted else "", memory.doubt]
    return list(filter(None, flags)) if memory.is_current else []
