"""The peers' sample files, and ways to read what became of them."""

import json
import shutil
from pathlib import Path

DATA = Path(__file__).parents[1] / "data"

# How editors and other systems save the same text.
SAVINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: f"\n\n{text}\n\n".encode(),
    "utf-16": lambda text: text.encode("utf-16"),
}


def copy_of(sample, folder):
    return Path(shutil.copytree(DATA / sample, folder / sample))


def expected(sample):
    return json.loads((DATA / sample / "expected.json").read_text(encoding="utf-8"))


def everything(pv):
    return pv.memory_records(include_terminal=True, current_only=False, limit=1000)


def saying(pv, words):
    """The latest memory whose text holds some words."""
    return max((it for it in everything(pv) if words in it.text), key=lambda it: it.lamport)


def outline(pv):
    return sorted((it.text, it.trust_state, it.recorded_at, it.tags) for it in everything(pv))


def edit(path, old, new):
    before = path.read_text(encoding="utf-8")
    assert old in before
    path.write_bytes(before.replace(old, new).encode())


def save_all(paths, saving):
    for path in paths:
        path.write_bytes(SAVINGS[saving](path.read_text(encoding="utf-8")))
