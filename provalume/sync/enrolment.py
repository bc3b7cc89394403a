"""`enrol`: put a key in `allowed_signers`, or revoke one. It counts once that file has landed."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from provalume._project import Project
from provalume.errors import ValidationError
from provalume.git.process import required
from provalume.model.values import Value
from provalume.store import segments
from provalume.sync import committed_files, keys, ssh
from provalume.sync.keys import Key
from provalume.sync.segments import names_of
from provalume.text.allowed_signers import NAMESPACE, REVOKED, SignerEntry, entries, public_key
from provalume.text.plain_text import clean
from provalume.track.policy import SIGNERS_NAME


@dataclass(frozen=True)
class Enrolment(Value):
    name: str
    key_ids: tuple[str, ...]
    file: str
    changed: bool


def enrol(project: Project, name: str, key: Key) -> Enrolment:
    path = project.location.root / SIGNERS_NAME
    listed = [it for it in _entries(project, committed_files.read(path)) if it.key_id == key.id]
    if any(it.until is not None for it in listed):
        raise ValidationError("That key has been revoked: make another, with --new-key FILE.")
    if not listed:
        committed_files.append(path, f'{name} namespaces="{NAMESPACE}" {key.public}')
    return Enrolment(listed[0].name if listed else name, (key.id,), str(path), not listed)


def own_key(project: Project, source: str | None) -> Key:
    """The store's key, or the given one. If that can sign here, it is the store's from now on."""
    if source is None:
        return keys.signing_key(project)
    key = keys.read_key(source)
    if ssh.sign(key.source, b"usable?"):
        keys.use(project, key, from_now_on=True)
    return key


def new_key(project: Project, path: Path) -> Key:
    """A key for someone else to sign with, such as a CI job."""
    path = path.expanduser().absolute()
    if os.path.lexists(path):
        raise ValidationError(f"{path} exists: name a new file, or enrol that key with --key.")
    if Path(os.path.realpath(path)).is_relative_to(project.location.root):
        raise ValidationError(
            "A private key must not lie where it could be committed: name a file elsewhere."
        )
    ssh.generate(path)
    return keys.read_key(str(path))


def revoke(project: Project, name: str) -> Enrolment:
    """Have a holder's keys count for what this store has from them, and for nothing later."""
    path = project.location.root / SIGNERS_NAME
    raw = committed_files.read(path)
    lines = clean(raw).split("\n")
    theirs = [it for it in _entries(project, raw) if it.name == name and it.until is None]
    if not theirs:
        raise ValidationError(f"{SIGNERS_NAME} has no key for {name[:60]!r}: check the name.")
    with project.store.reading():
        signed = sorted(names_of(segments.held_segments(project.store)), key=lambda it: it.last)
    for entry in theirs:
        last = {it.writer: f"{it.last}:{it.head}" for it in signed if it.key_id == entry.key_id}
        key = (public_key(lines[entry.number - 1]) or ("",))[0]
        positions = (f"{writer}:{at}" for writer, at in sorted(last.items()))
        holder = f'"{name}"' if " " in name else name
        lines[entry.number - 1] = " ".join([REVOKED, holder, key, *positions])
    committed_files.write(path, ("\r\n" if b"\r\n" in raw else "\n").join(lines))
    return Enrolment(name, tuple(it.key_id for it in theirs), str(path), changed=True)


def _entries(project: Project, raw: bytes) -> list[SignerEntry]:
    return [it for it in entries(clean(raw), project.journal.clock() // 1000) if not it.problem]


def holder(project: Project, name: str | None, *, is_new: bool) -> str:
    """The name to enrol a key under. A new key is for someone other than git's user."""
    if is_new and not name:
        raise ValidationError("Name the key's holder, as in `provalume enrol ci --new-key FILE`.")
    git = project.git()
    if git is None:
        raise ValidationError("Keys are trusted through a git branch: run this in a repository.")
    name = name or required(git.text_if_any("config", "user.email")) or ""
    if not re.fullmatch(r"\w[\w.+@/\[\]-]{0,99}", name):
        raise ValidationError(
            "Give a name with no spaces, as in `provalume enrol you@example.com`."
        )
    return name
