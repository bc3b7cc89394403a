"""Which key a store signs with. The choice is kept, since a chain has one key for good."""

import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from provalume._project import Project
from provalume.errors import ValidationError
from provalume.git.process import required
from provalume.model.index_keys import joined_key
from provalume.model.payloads.ledger import JoinPayload
from provalume.model.policy import UNSIGNED
from provalume.store.database import flush_path
from provalume.store.tables import Store
from provalume.store.writer import retire_writer, stored_writer
from provalume.sync import ssh

VARIABLE = "PROVALUME_SIGNING_KEY"
_USUAL = ("id_ed25519", "id_ecdsa", "id_rsa")


class Key(NamedTuple):
    public: str
    id: str
    # A file's path, or the key's own text.
    source: str

    def sign(self, message: bytes) -> str:
        signature = ssh.sign(self.source, message)
        if signature is None or ssh.signer_of(signature) != (self.public, self.id):
            where = "that was given" if ssh.is_literal(self.source) else f"in {self.source}"
            if ssh.is_misspelt(self.source):
                raise ValidationError(
                    f"ssh-keygen cannot read the key {where}: save it as ASCII with LF line ends,"
                    " nothing before its first line and a newline after its last."
                )
            raise ValidationError(
                f"Cannot sign with the key {where}: unlock it with `ssh-add`,"
                " or choose another with `provalume enrol --key FILE`."
            )
        return signature


def read_key(source: str) -> Key:
    source = source if ssh.is_literal(source) else str(Path(source).expanduser().absolute())
    if (found := ssh.public_half(source)) is None:
        # Half a key, or one without its line breaks, must not be repeated in a message.
        where = source if os.path.lexists(source) else "what was given as the key"
        raise ValidationError(f"There is no usable SSH key in {where}: name a key's file.")
    return Key(*found, source)


def signing_key(project: Project) -> Key:
    """The key for new chains: the one given or chosen, else the user's own, else a new one."""
    if given := os.environ.get(VARIABLE):
        key = read_key(given)
    else:
        with project.store.reading():
            chosen = project.store.setting("signing_key")
        key = (key_by_id(project, chosen) if chosen else None) or _first_key(project)
    use(project, key, from_now_on=not given)
    return key


def key_by_id(project: Project, key_id: str) -> Key | None:
    """A key that this store has signed with, if it is still where it was."""
    with project.store.reading():
        known = _known(project).get(key_id)
    # A store that was moved takes its own key along.
    for source in filter(None, (os.environ.get(VARIABLE), known, str(_store_key(project)))):
        found = ssh.public_half(source) if ssh.is_literal(source) or Path(source).exists() else None
        if found and found[1] == key_id:
            return Key(*found, source)
    return None


def use(project: Project, key: Key, *, from_now_on: bool) -> None:
    """Count a key as this store's own. Only its place is kept, never its secret."""
    store = project.store
    with project.journal.writing():
        if "PRIVATE KEY" not in key.source:
            store.set("keys", json.dumps(_known(project) | {key.id: key.source}))
        if from_now_on:
            store.set("signing_key", key.id)
        writer = stored_writer(store)
        if writer and bound_key(store, writer.id) not in (None, key.id):
            retire_writer(store)  # A chain has one key for good.
        policy = store.policy()
        own = tuple(dict.fromkeys((*policy.own_keys, key.id)))
        project.journal.adopt(policy._replace(own_keys=own), {})


def bound_key(store: Store, writer: str) -> str | None:
    """The key that a writer's chain names as its own."""
    linked = store.linked(joined_key(writer))
    joins = sorted((it for it in linked if it.signed_with != UNSIGNED), key=lambda it: it.capped)
    return JoinPayload.of(joins[0]).key_id if joins else None


def _known(project: Project) -> dict[str, str]:
    return dict(json.loads(project.store.setting("keys") or "{}"))


def _store_key(project: Project) -> Path:
    return Path(f"{project.store.path}-key")


def _first_key(project: Project) -> Key:
    with project.store.reading():
        policy = project.store.policy()
    keys = [Key(*found, it) for it in _users_keys(project) if (found := ssh.public_half(it))]
    keys.sort(key=lambda key: not policy.trusts(key.id))
    for key in keys:
        # An enrolled key that is locked is still the right one: signing will say how to unlock it.
        if policy.trusts(key.id) or ssh.sign(key.source, b"usable?"):
            return key
    if project.store.path is None:
        raise ValidationError(f"A scratch store has no key of its own: set {VARIABLE}.")
    with project.store.writing():  # Two processes must not each make one.
        if not _store_key(project).exists():
            _make_key(_store_key(project))
    return read_key(str(_store_key(project)))


def _make_key(path: Path) -> None:
    """The key appears whole or not at all, and is on the disk before a chain names it."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=f"{path.name}.") as folder:
            ssh.generate(Path(folder, "key"))
            for suffix in (".pub", ""):
                flush_path(made := Path(folder, f"key{suffix}"))
                made.replace(f"{path}{suffix}")
    except OSError as error:
        raise ValidationError(f"Cannot write {path} ({error.strerror}): check its disk.") from None
    flush_path(path.parent)


def _users_keys(project: Project) -> Iterator[str]:
    git = project.git()
    if git and required(git.text_if_any("config", "gpg.format")) == "ssh":
        chosen = required(git.text_if_any("config", "--type=path", "user.signingkey"))
        if named := (chosen or "").removeprefix("key::"):
            yield named if ssh.is_literal(named) else str(git.directory / named)
    usual = (Path.home() / ".ssh" / name for name in _USUAL)
    yield from (str(path) for path in usual if os.path.exists(path))  # noqa: PTH110
