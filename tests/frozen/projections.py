"""Digests of what the fold makes of the fixtures' events.

Run as a module, it pins them in projections.json: python -m tests.frozen.projections
"""

import json
import shutil
import sys
import tempfile
from hashlib import sha256
from pathlib import Path

from provalume import Provalume
from provalume.model.fold import FOLD_VERSION
from provalume.store.inspection import dump

PINNED = Path(__file__).with_name("projections.json")
# Users' stores were folded under these, and are folded again only for another number.
RELEASED_FOLD_VERSIONS = {9, 10}


def digests():
    """A digest of each projection of each fixture, as this checkout folds it."""
    found = {}
    for fixture in sorted(Path(__file__).parent.glob("format-*")):
        with tempfile.TemporaryDirectory() as folder:
            copy = shutil.copy(fixture / "provalume.db", folder)
            with Provalume.open(copy, root=folder, use_git=False) as pv:
                pv.rebuild()
                for table, rows in dump(pv._project.store).items():
                    found[f"{fixture.name} {table}"] = sha256(ascii(rows).encode()).hexdigest()[:16]
    return found


def changed(before, now):
    """The projections that differ. A fixture that is new has none."""
    pinned = {name.split()[0] for name in before}
    compared = {*before, *(name for name in now if name.split()[0] in pinned)}
    return sorted(name for name in compared if before.get(name) != now.get(name))


def pin(path, version, now):
    before = json.loads(path.read_text())["projections"] if path.exists() else {}
    if version in RELEASED_FOLD_VERSIONS and (differing := changed(before, now)):
        sys.exit(f"FOLD_VERSION {version} is released: raise it. Changed: {', '.join(differing)}.")
    path.write_text(json.dumps({"fold_version": version, "projections": now}, indent=1) + "\n")


if __name__ == "__main__":
    pin(PINNED, FOLD_VERSION, digests())
