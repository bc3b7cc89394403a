"""Markdown files with YAML front matter, as editors and other programs save them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from provalume.model.values import Json
from provalume.text.file_input import as_utf8, read_at_most
from provalume.text.plain_text import clean
from provalume.transfer.foreign_fields import Unreadable

LARGEST_FILE = 1 << 20
_DEEPEST = 32
# Only a line of its own ends the front matter, so a value may hold dashes.
_FRONT = re.compile(r"\A(\s*)---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.M | re.S)
_OPENING = re.compile(r"\s*---[ \t]*\n")
_CONFLICT = re.compile(r"^<{7} ", re.M)
_YAML = "tag:yaml.org,2002:"


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for name, _ in node.value:
            if (spelled := str(name.value)) in seen:
                line = name.start_mark.line + 1
                raise Unreadable(f"it gives {spelled[:40]} twice", field=spelled, line=line)
            seen.add(spelled)
        return super().construct_mapping(node, deep)


# A date stays as it was typed, and `no` is a word.
_Loader.add_constructor(f"{_YAML}timestamp", lambda _, node: node.value)
_Loader.add_constructor(
    f"{_YAML}bool", lambda _, it: {"true": True, "false": False}.get(it.value.lower(), it.value)
)


class MarkdownDocument(NamedTuple):
    fields: Json
    body: str
    # The lines above the body.
    head: str = ""

    def refuse_conflict(self) -> None:
        """Markers within a block of code are taken to be the subject of the text."""
        found = _CONFLICT.search(self.body)
        above = self.body[: found.start()] if found else ""
        if found and "\n>>>>>>> " in self.body and above.count("```") % 2 == 0:
            line = (self.head + above).count("\n") + 1
            raise Unreadable("it holds a merge conflict: resolve it", line=line)

    def line_of(self, field: str) -> int:
        found = re.search(rf"""^[ \t-]*["']?{re.escape(field)}["']? *:""", self.head, re.M)
        return self.head.count("\n", 0, found.start()) + 1 if found and field else 1


def markdown_files(folder: Path) -> Iterator[Path]:
    """In a fixed order. Hidden files and folders are passed over, and so are linked folders."""
    for parent, inner, names in os.walk(folder, onerror=_raise):
        inner[:] = sorted(it for it in inner if not it.startswith("."))
        visible = (it for it in sorted(names) if not it.startswith("."))
        yield from (Path(parent, it) for it in visible if it.lower().endswith(".md"))


def _raise(error: OSError) -> None:
    raise error


def read_document(path: Path) -> MarkdownDocument:
    return parse(read_text(path))


def read_text(path: Path) -> str:
    # A link in someone else's repository could name any file on this machine.
    if path.is_symlink() or not path.is_file():
        raise Unreadable("it is not a regular file")
    refusal = Unreadable(f"it is larger than {LARGEST_FILE >> 20} MiB")
    try:
        with path.open("rb") as file:
            data = read_at_most(file, LARGEST_FILE, refusal)
    except OSError as error:
        raise Unreadable(f"it cannot be read ({error.strerror})") from None
    try:
        return clean(as_utf8(data).decode())
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Unreadable("it is not UTF-8: save it in that encoding", line=line) from None


def parse(whole: str) -> MarkdownDocument:
    front = _FRONT.match(whole)
    if front is None and _OPENING.match(whole):
        raise Unreadable("its front matter has no closing --- line", line=1)
    if front is None:
        return MarkdownDocument({}, _trimmed(whole))
    # With the lines above it kept, YAML counts lines as the file does.
    fields = load("\n" * (front[1].count("\n") + 1) + front[2])
    body = _trimmed(whole[front.end() :])
    return MarkdownDocument(fields, body, whole[: whole.index(body, front.end())])


def _trimmed(body: str) -> str:
    """Without blank lines at either end. The first line keeps its indentation."""
    first = len(body) - len(body.lstrip())
    return body[body.rfind("\n", 0, first) + 1 :].rstrip()


def load(source: str) -> Json:
    try:
        _refuse_bombs(source)
        fields = yaml.load(source, _Loader)
    except (yaml.YAMLError, ValueError) as error:
        mark = error.problem_mark if isinstance(error, yaml.MarkedYAMLError) else None
        line = mark.line + 1 if mark else 1
        problem = getattr(error, "problem", None) or "a value is malformed"
        raise Unreadable(f"its YAML cannot be read ({problem})", line=line) from None
    if fields is not None and not isinstance(fields, dict):
        raise Unreadable("its YAML is not a mapping of names to values", line=1)
    return {str(name): value for name, value in (fields or {}).items()}


def _refuse_bombs(source: str) -> None:
    """Aliases multiply, and depth overflows the stack. Parsing alone suffers from neither."""
    depth = 0
    for event in yaml.parse(source, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent) or depth > _DEEPEST:
            problem = "is nested too deeply" if depth > _DEEPEST else "uses an alias: write it out"
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise Unreadable(f"its YAML {problem}", line=line)
