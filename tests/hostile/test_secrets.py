"""Secrets of every kind: mangled, in floods, and as release 0.2.0 reads what is left of them."""

import json
import random

import pytest

from provalume.text.plain_text import clean
from provalume.text.secrets.redaction import baseline_families, redact
from tests.frozen.last_release import LastRelease
from tests.hostile.harness import STRESS, capped, mangled, rounds
from tests.support import stored_bytes
from tests.text.secrets import test_newer_rules as newer
from tests.text.secrets import test_redaction as baseline

LINES = [
    *(newer.filled(it)[:200] for it in newer.SECRETS),
    *map(baseline.unmarked, baseline.SECRETS),
    *newer.HARMLESS,
    *baseline.HARMLESS,
]


@pytest.fixture
def release(tmp_path):
    return LastRelease(tmp_path / "release")


def test_0_2_flags_what_our_baseline_does_and_nothing_that_we_have_redacted(repo, release):
    chance, raws = random.Random(2), [it.encode() for it in LINES]
    count = rounds(300, 20_000)
    texts = [*LINES, *(clean(mangled(chance, chance.choice(raws), raws)) for _ in range(count))]
    redacted = [redact(it)[0] for it in texts]

    repo.write({"texts.json": json.dumps(texts + redacted)})
    found = release.run(
        repo,
        """
        from provalume.text.redaction import redact
        print(json.dumps([redact(text)[1] for text in json.load(open("texts.json"))]))
        """,
    )

    assert found[: len(texts)] == [list(baseline_families(it)) for it in texts]
    assert [text for text, it in zip(redacted, found[len(texts) :], strict=True) if it] == []
    assert [it for it in redacted if redact(it)[1]] == []


def test_no_kind_of_secret_reaches_the_store_or_its_export(repo, tracked, tmp_path):
    for line in map(newer.filled, newer.SECRETS[:: rounds(6, 1)]):
        tracked.observe(command=line, exit_code=1, output=f"Error: refused\n{line}\n")
        tracked.record_fact(statement=line)
    tracked.export(tmp_path / "export")

    kept = stored_bytes(repo.path / ".provalume") + (tmp_path / "export/events.jsonl").read_bytes()
    assert b"Error: refused" in kept and tracked.audit().findings == ()
    assert [it for it in newer.BLANKS.values() if it.encode() in kept] == []


FLOODS = ["pw=", "pw=a1B2", "密码", "a:b@c/", "%3D", "\\", "login ", "GRANT ", "token is ", "<pw "]


@pytest.mark.skipif(not STRESS, reason="part of `make stress`")
@pytest.mark.parametrize("piece", FLOODS)
def test_a_flood_of_near_secrets_is_recorded_under_a_cap(repo, tracked, piece):
    repo.write({"flood.txt": piece * (300_000 // len(piece)) + " -p \\/"})

    assert capped("run", "--", "sh", "-c", "cat flood.txt; exit 3").status == 3
