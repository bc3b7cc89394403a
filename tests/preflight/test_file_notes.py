"""`preflight(files=...)` shows what is on record about a file."""

import pytest

from tests.support import fail

FILES = {"billing/tax.py": "rate = 1\n", "billing/utils.py": "1\n", "web/utils.py": "1\n"}


def about(pv, path):
    return [it.failure_evidence for it in pv.preflight(files=[path]).matches]


def test_a_fact_that_cites_a_file_is_shown_beside_its_failures(repo, tracked, run):
    tracked.record_fact(statement="It is generated: edit the template.", cite=["cart.py"])
    fail(tracked, "pytest cart.py")

    shown = run("preflight", "--file", "cart.py")

    assert "| It is generated: edit the template." in shown and "This failed once" in shown
    assert run("preflight", "--file", "docs/guide.md") == ""


@pytest.mark.parametrize(
    ("said", "meant", "other"),
    [
        ("Rates in `billing/tax.py` are per mille.", "billing/tax.py", "billing/utils.py"),
        ("Ask finance before changing tax.py.", "billing/tax.py", "vendor/tax.py"),
        (r"See .\billing\tax.py:12", "billing/tax.py", "cart.py"),
        ("All of billing/ is audited.", "billing/utils.py", "web/utils.py"),
        ("Nobody edits web/** by hand.", "web/utils.py", "billing/utils.py"),
        ("The Makefile needs GNU make.", "Makefile", "cart.py"),
    ],
)
def test_a_path_in_the_text_counts_for_that_file_alone(repo, tracked, said, meant, other):
    repo.commit(FILES)
    tracked.record_fact(statement=said)

    assert (about(tracked, meant), about(tracked, other)) == ([said], [])


def test_a_name_that_several_files_have_counts_for_none(repo, tracked):
    repo.commit(FILES)
    tracked.record_fact(statement="utils.py is frozen.")

    assert about(tracked, "web/utils.py") == []


def test_a_stale_fact_says_so_and_a_withdrawn_or_unapproved_one_is_left_out(repo, tracked):
    tracked.record_fact(statement="The total is 1.", cite=["cart.py:1"])
    gone = tracked.record_fact(statement="Withdrawn.", cite=["cart.py"])
    tracked.invalidate(gone.event_id, actor="operator", reason="wrong")
    tracked.propose(text="Only a draft.", agent="a", cite=["cart.py"])
    repo.write({"cart.py": "total = 2\n"})

    result = tracked.preflight(files=["cart.py"])

    assert [it.applicability for it in result.matches] == ["uncertain"]
    assert "observed, stale" in result.summary and "cart.py:1 has changed" in result.summary
