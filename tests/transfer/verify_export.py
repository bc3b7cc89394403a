"""Verifies an export from docs/format.md alone: python verify_export.py FOLDER"""

import json
import sys
from pathlib import Path

from blake3 import blake3

folder = Path(sys.argv[1])
manifest = json.loads((folder / "manifest.json").read_bytes())
for name, stated in manifest["files"].items():
    content = (folder / name).read_bytes()
    assert stated == {"lines": content.count(b"\n"), "blake3": blake3(content).hexdigest()}, name

seen, heads, bodiless, erased = {}, {}, set(), set()
for line in (folder / "events.jsonl").read_bytes().splitlines():
    event = json.loads(line)
    words = event["header"].split(" ")
    version, writer, seq, previous, lamport, _, kind, _, visibility, body_hash, *targets = words
    assert version == "1"
    assert event["id"] == blake3(b"provalume/1/header\n" + event["header"].encode()).hexdigest()
    if "body" in event:
        assert body_hash == blake3(b"provalume/1/body\n" + event["body"].encode()).hexdigest()
    elif visibility == "shared":
        bodiless.add(event["id"])
    before = (writer, 0, -1) if previous == "-" else seen[previous]
    assert before[:2] == (writer, int(seq) - 1) and before[2] < int(lamport)
    seen[event["id"]] = writer, int(seq), int(lamport)
    heads[writer] = max(heads.get(writer, []), [int(seq), event["id"]])
    erased.update(targets if kind == "event.erased" else ())

assert heads == manifest["heads"] and bodiless <= erased
print(f"{len(seen)} events in {len(heads)} chains")
