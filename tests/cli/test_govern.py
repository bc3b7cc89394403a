"""The operator's queue on a real terminal, and the commands around it."""

import os
import re
import select
import subprocess
from contextlib import contextmanager

import pytest

from tests.reference import reference
from tests.support import PROGRAM, fail, succeed, trust


@contextmanager
def terminal(*arguments):
    """Yields a function that types a line, and returns what is shown up to an expected text."""
    ours, theirs = pytest.importorskip("pty").openpty()
    process = subprocess.Popen([*PROGRAM, *arguments], stdin=theirs, stdout=theirs, stderr=theirs)

    def converse(typed, until):
        os.write(ours, typed.encode())
        shown = b""
        while until.encode() not in shown:
            assert select.select([ours], [], [], 120)[0], shown
            shown += os.read(ours, 65_536)
        return re.sub(r"\x1b\[[\d;]*m", "", shown.decode())

    try:
        yield converse
        assert process.wait(120) == 0
    finally:
        process.kill(), process.wait(), os.close(ours), os.close(theirs)


def test_the_operator_steps_through_the_queue_on_a_terminal(tracked):
    old = tracked.record_fact(statement="The total is 1.")
    tracked.record_fact(statement="Coupons do not stack.")
    support = {"replaces": old.event_id, "cite": ["cart.py:1"], "check": "make total"}
    drafts = [
        tracked.propose(text="The total is 2.\x1b[2J [red]", agent="a", **support),
        *(tracked.propose(text=it, agent="a") for it in ("Coupons stack.", "Read.", "B.", "C.")),
    ]

    with terminal("review") as converse:
        first = converse("", "(q)uit? ")
        converse("what\n", "(q)uit? ")
        second = converse("a\n", "(q)uit? ")
        converse("r\n", "read this: ")
        converse("Not so.\n", "(q)uit? ")
        swapped = tracked.propose(text="Unread.", agent="a", revises=drafts[2].event_id)
        assert "which is final" in converse("a\n", "(q)uit? ")
        converse("s\n", "(q)uit? ")
        converse("\x04", "1 approved, 1 rejected, 3 waiting.")

    for shown in ("Draft 1 of 5", "2. [red]", "cart.py:1", "| make total", "| The total is 1."):
        assert shown in first
    assert "\x1b" not in first and "It contradicts" in second and "do not stack" in second
    assert [trust(tracked, it) for it in (old, *drafts, swapped)] == [
        *("superseded", "reviewed", "rejected", "superseded"),
        *["quarantined"] * 3,
    ]
    assert tracked.memories.get(drafts[1].event_id).withdrawal_reason == "Not so."


def test_merging_asks_first_on_a_terminal(tracked):
    _, copy = (tracked.record_fact(statement="Port 80.") for _ in range(2))

    with terminal("duplicates", "--merge") as converse:
        converse("", "[y/N] ")
        assert trust(tracked, copy) == "observed"
        converse("y\n", "Merged 1 duplicate.")


def test_without_a_terminal_the_queue_is_only_listed(repo, run):
    filing = "--scope", "acme/shop", "--tag", "money"
    run("propose", "Coupons stack.", "--agent", "a", "--submit", *filing)

    assert "1 draft waiting" in run("review")
    (entry,) = run("review", "--json")
    assert (entry["status"], entry["author"], entry["tags"]) == ("submitted", "a", ["money"])
    assert run("scopes", "--json") == [{"scope": "acme/shop", "memories": 1}]
    run("review", entry["memory_id"][:8], "--approve")
    assert "No drafts" in run("review")
    assert "scope acme/shop" in run("recall", *filing)
    assert "No memories" in run("memories", "--scope", "blog/**")


def test_an_agents_shell_submits_only_its_own_and_governs_nothing(tracked, run, monkeypatch):
    theirs = tracked.propose(text="Theirs.", agent="codex")
    monkeypatch.setenv("CLAUDECODE", "1")
    own = run("fact", "Mine.", "--json")["memory_id"]

    assert run("submit", own, "--json")["status"] == "submitted"
    for arguments in (["submit", theirs.event_id], ["review"], ["duplicates", "--merge", "--yes"]):
        run(*arguments, status=1)


def test_a_merge_needs_consent_and_a_plan_that_still_holds(tracked, run):
    kept, copy = (tracked.record_fact(statement="Port 80.") for _ in range(2))
    plan = run("duplicates", "--json")["plan_id"]
    assert "--yes" in run("duplicates", "--merge", status=2)

    tracked.promote(kept.event_id, "verified", actor="operator")
    assert "have changed" in run("duplicates", "--merge", "--yes", "--plan", plan, status=1)
    assert trust(tracked, copy) == "observed"

    plan = run("duplicates", "--json")["plan_id"]
    assert run("duplicates", "--merge", "--yes", "--plan", plan, "--json")["merged"] == 1


def test_listings_say_what_has_been_undone_since(repo, tracked, run):
    fail(tracked)
    repo.switch("fix", create=True)
    commit = repo.commit({"cart.py": "total = 2\n"})
    succeed(tracked), tracked.record_fact(statement="The total is 2.", cite=["cart.py"])
    repo.switch("main"), repo.git("merge", "fix"), tracked.scan()
    assert "reverted" not in run("memories") + run("recall", "pytest")

    repo.git("revert", "--no-edit", commit), tracked.scan()

    assert "verified, stale, reverted" in run("memories", "--type", "semantic")
    recalled = run("recall", "pytest", "--type", "gotcha")
    assert "[verified, fix undone]" in recalled and "since been reverted" in recalled


def test_help_shows_no_python_types():
    assert re.findall(r"(?m)^(?:  -[^ ]+(?:, \S+)? |  \S+ )<\S+|^Usage.*\{.*", reference()) == []
