"""Clones of one project around a real bare remote."""

import os
import subprocess
from contextlib import contextmanager

from provalume.store.inspection import dump
from provalume.sync import keys
from tests.support import Repo, stored_bytes

REF = "refs/provalume/ledger"


def make_key(path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path


class Clone(Repo):
    def start(self, key=None):
        self.pv = self.open()
        if key:
            keys.use(self.pv._project, keys.read_key(str(key)), from_now_on=True)
        return self

    def sync(self, **options):
        return self.pv.sync(**options)

    def fact(self, statement, **fields):
        return self.pv.record_fact(statement=statement, source="human", **fields)

    def texts(self):
        return sorted(it.text for it in self.pv.memory_records(limit=10_000))

    def land(self, files=None):
        self.git("pull", "--quiet", "--ff-only")
        self.commit(files)
        self.git("push", "--quiet")

    def pull(self):
        self.git("pull", "--quiet", "--ff-only")

    def shared_state(self):
        memories = dump(self.pv._project.store)["memories"]
        events = [it for it in self.pv.events(limit=10**6) if not it.private]
        return memories, [(it.header, it.body) for it in events]

    def every_byte(self):
        """The store's files, and the git objects in them, which are compressed."""
        folder = self.path / ".provalume"
        cache = folder / "provalume.db-ledger"
        return stored_bytes(folder) + (all_objects(cache) if cache.exists() else b"")


def all_objects(git_dir):
    listing = ["git", "--git-dir", git_dir, "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.check_output(listing)


class Team:
    def __init__(self, folder, enrolled=(), files=None):
        self.folder = folder
        self.keys = {name: make_key(folder / f"{name}-key") for name in enrolled}
        signers = [f"{it} {(folder / f'{it}-key.pub').read_text()}" for it in enrolled]
        start = {"cart.py": f"name = {str(folder)!r}\n", "allowed_signers": "".join(signers)}
        seed = Repo.create(folder / "seed", start | (files or {}))
        seed.git("clone", "--quiet", "--bare", ".", folder / "shop.git")
        self.remote = Repo(folder / "shop.git")
        self.clones = []

    def checkout(self, name, *options):
        url = self.remote.path.as_uri()
        Repo(self.folder).git("clone", "--quiet", *options, url, name)
        return Clone(self.folder / name)

    def clone(self, name, key=None):
        self.clones.append(self.checkout(name).start(key or self.keys.get(name)))
        return self.clones[-1]

    def close(self):
        for clone in self.clones:
            clone.pv.close()

    @property
    def tip(self):
        return self.remote.git("rev-parse", "--verify", "--quiet", REF, check=False)

    def segments(self):
        return [
            it for it in self.remote.git("ls-tree", "-r", "--name-only", REF).split() if "/" in it
        ]

    def reachable_bytes(self):
        self.remote.git("gc", "--quiet", "--prune=now")
        return all_objects(self.remote.path)

    @contextmanager
    def tampering(self):
        """The ledger's files, as anyone who may push could change them."""
        work = Repo.create(self.folder / f"tampering-{os.urandom(4).hex()}")
        work.git("pull", "--quiet", self.remote.path, REF)
        yield work.path
        work.commit()
        work.git("push", "--quiet", "--force", self.remote.path, f"HEAD:{REF}")
