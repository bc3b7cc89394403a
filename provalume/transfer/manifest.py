"""An export's manifest, by which a missing or altered line shows. See docs/format.md."""

from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from blake3 import blake3

from provalume.errors import InterchangeError, SignatureError
from provalume.sync import ssh
from provalume.sync.json_lines import LONGEST_LINE, Strict, decode_versioned, numbered_lines
from provalume.sync.membership import Cover
from provalume.text.file_input import read_at_most

MANIFEST = "manifest.json"
SIGNATURE = "manifest.sig"
EVENTS, MEMORIES, TRANSITIONS = FILES = ("events.jsonl", "memories.jsonl", "transitions.jsonl")


class Summary(Strict):
    lines: int
    blake3: str


class Manifest(Strict):
    project: str
    root: str | None = None
    ledger: Cover | None = None
    integration_branch: str | None = None
    files: dict[str, Summary]


class OpenedManifest(NamedTuple):
    manifest: Manifest
    # The id of the key that signed it, if one did.
    key_id: str | None


def statement(manifest: bytes) -> bytes:
    return b"provalume/1/export\n" + manifest.strip() + b"\n"


def summary(lines: Iterable[bytes]) -> Summary:
    hasher, count = blake3(), 0
    for line in lines:
        hasher.update(line + b"\n")
        count += 1
    return Summary(lines=count, blake3=hasher.hexdigest())


def open_manifest(folder: Path) -> OpenedManifest:
    raw = _whole(folder / MANIFEST)
    try:
        manifest = decode_versioned(Manifest, raw)
    except InterchangeError as error:
        raise type(error)(f"{folder / MANIFEST} cannot be read: {error}.") from None
    if not (folder / SIGNATURE).exists():
        return OpenedManifest(manifest, None)
    try:
        signature = _whole(folder / SIGNATURE).decode(errors="replace")
        return OpenedManifest(manifest, ssh.verify(signature, statement(raw)))
    except SignatureError:
        raise SignatureError(
            f"The signature in {folder / SIGNATURE} does not verify: get the export again."
        ) from None


def mismatch(folder: Path, name: str, manifest: Manifest) -> str | None:
    """How a file differs from what the manifest says of it."""
    if name not in manifest.files or not (folder / name).is_file():
        return "it is missing"
    with (folder / name).open("rb") as file:
        found, stated = summary(line for _, line in numbered_lines(file)), manifest.files[name]
    if found.lines != stated.lines:
        return f"it has {found.lines:,} lines, and the manifest says {stated.lines:,}"
    return None if found == stated else "it has been changed since the manifest was written"


def _whole(path: Path) -> bytes:
    refusal = InterchangeError(f"{path} is over {LONGEST_LINE >> 20} MiB: get the export again.")
    with path.open("rb") as file:
        raw = read_at_most(file, LONGEST_LINE, refusal)
    return b"\n".join(line for _, line in numbered_lines(BytesIO(raw)))
