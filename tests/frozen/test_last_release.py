"""The real 0.2.0 and this release share a ledger, and take turns on one store."""

from contextlib import closing

import pytest

from provalume.journal import upgrade
from provalume.journal.journal import Journal
from provalume.store.inspection import dump
from tests.agents.hooks import Agent
from tests.frozen.last_release import LastRelease
from tests.support import REDIS, WRONG_TOTAL, cli, fail, match, records, stored_bytes
from tests.sync.team import Team

SOUND = "assert pv.audit().ok and not pv.rebuild(check_only=True).differences\n"
# All that reads a memory, for each of them. It prints their kinds, rungs and texts.
READ_EVERYTHING = """
memories = pv.memory_records(include_terminal=True, limit=1000)
for memory in memories:
    pv.explain(memory.memory_id)
    pv.recall(memory.text).digest()
    pv.preflight(command=memory.content.get("command") or "ls")
print(json.dumps([[it.memory_type, it.trust_state, it.text] for it in memories]))
"""


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return LastRelease(tmp_path_factory.mktemp("release"))


def test_a_rule_is_a_plain_decision_there_and_what_it_lifts_is_lifted_here(old, repo):
    with repo.open() as pv:
        kept, lifted = pv.forbid("git push --force"), pv.forbid("git reset --hard")
    read = old.run(repo, f"{SOUND}pv.invalidate({lifted.event_id!r})\n{READ_EVERYTHING}")

    assert sorted(it[:2] for it in read) == [
        ["decision", "integrated"],
        ["decision", "invalidated"],
    ]
    agent = Agent(repo, "one", "gemini-cli")
    assert kept.event_id[:8] in agent.before("git push -f")["reason"]
    assert agent.before("git reset --hard") is None


def do_what_is_new(clone):
    """Record the kinds of event and of fix that 0.2.0 does not know."""

    def ran(command, status=0, output=""):
        return clone.pv.observe(command=command, exit_code=status, output=output, run_id="one")

    ran("pytest", 1, REDIS)
    ran("pip install redis")
    ran("pytest 2>&1 | tail -3", 0, "...\n3 passed in 0.12s\n")
    ran("go test ./...", 1, "api/client.go:4:2: no required module provides package shop/gen/proto")
    ran("make proto")
    ran("go test ./...", 0, "ok  \tshop/api\t0.01s\n")
    for approved in (False, True):
        said = {"changes_requested": not approved, "finding": "" if approved else "Slow query."}
        clone.pv.record_review(reviewer="ann", approved=approved, task_id="cart", **said)
    failure = fail(clone.pv, "npm test", WRONG_TOTAL)
    clone.pv.record_verification(command="npm test", passed=True)
    signature = clone.pv.memories.get(failure.event_id).content["failure_signature"]
    clone.pv.record_integration(commit_sha=clone.head, resolves_signature=signature)


def test_both_releases_sync_and_audit_each_others_records(old, tmp_path):
    with closing(Team(tmp_path, ("new", "old"))) as team:
        new, earlier = team.clone("new"), team.clone("old")
        earlier.pv.close()
        do_what_is_new(new)
        new.sync()

        written = 'pv.record_verification(command="cargo test", passed=False, excerpt="E0432")\n'
        seen = old.run(earlier, f"{written}assert pv.sync().ok\n{SOUND}{READ_EVERYTHING}")
        old.cli(earlier, "audit", "--remote", "origin")

        sent = [it for it in new.pv.events(limit=1000) if not it.private]
        assert {"output.passed", "fix.declared"} <= {it.event_type for it in sent}
        kinds = {fix["kind"] for it in sent for fix in it.payload.get("fixes", ())}
        assert {"step", "approved", "landed"} <= kinds
        assert not [it for it in seen if it[0] == "procedural" and "pytest" in it[2]]
        (built,) = (text for kind, _, text in seen if kind == "gotcha" and "`go test" in text)
        assert "flaky" not in built
        assert new.sync().received and match(new.pv, "cargo test").trust_state == "verified"
        assert new.pv.audit().findings == ()
        assert cli("audit", "--remote", "origin", cwd=new.path).returncode == 0

        # What it could only relay counts in full once that clone has this release.
        with earlier.open() as pv:
            assert "pip install redis" in match(pv, "pytest").what_later_worked


def test_both_releases_take_turns_on_one_store(old, repo, monkeypatch):
    def ten_steps(journal, _):
        with journal.store.writing():
            assert not any(upgrade.take_step(journal.store, 2) for _ in range(10))

    monkeypatch.setattr(upgrade, "SHORT_JOURNAL", 10)
    old.run(repo, "for n in range(30): pv.record_fact(statement=f'Fact {n}')")
    agent = Agent(repo, "one")
    with monkeypatch.context() as slowly:
        slowly.setattr(Journal, "upgrade_until", ten_steps)
        agent.after("pytest", 1, REDIS)
        old.run(repo, SOUND)  # The failure waits, out of its sight, until this release takes it in.
        agent.after("pip install redis")
    agent.after("pytest")
    with repo.open() as pv:
        secret = pv.record_fact(statement="The zebra crosses at noon", source="human")
        before = dump(pv._project.store), records(pv)

    old.run(repo, SOUND)
    with repo.open() as pv:
        assert (dump(pv._project.store), records(pv)) == before
        assert "pip install redis" in match(pv).what_later_worked and pv.audit().findings == ()
    old.run(repo, f"pv.erase({secret.event_id!r})")
    assert b"zebra" not in stored_bytes(repo.path / ".provalume")
