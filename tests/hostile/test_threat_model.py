"""The threat model cites tests, so it must not outlive them."""

import re

from tests.support import CHECKOUT

PAGE = CHECKOUT / "docs/reference/security.md"
CITED = re.compile(r"\[(\w+)\]\((\.\./\.\./tests/[\w/]+\.py)\)")


def test_every_threat_names_a_test_that_exists():
    controls = PAGE.read_text(encoding="utf-8").partition("## Threat model")[2]
    controls = controls.partition("### Out of scope")[0]
    rows = [it for it in controls.splitlines() if it.startswith("| ")]
    threats = [it for it in rows if not it.startswith(("| Threat ", "| --- "))]

    assert len(threats) > 20
    for threat in threats:
        assert CITED.search(threat), threat
        for name, file in CITED.findall(threat):
            assert f"def test_{name}(" in (PAGE.parent / file).read_text(encoding="utf-8"), name
