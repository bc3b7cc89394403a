"""Writes a fixture: a store, an export and a ledger that hold every kind of event.

A release that changes the format or adds a kind gets its own, which never changes afterwards.

Usage: python -m tests.frozen.build tests/frozen/format-FORMAT-fold-FOLD_VERSION
"""

import json
import os
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from provalume.sync.pins import pin
from tests.frozen import every_kind
from tests.support import REDIS, TOKEN, YAML, fail, succeed
from tests.sync.team import REF, Team


def remembered(pv):
    """What must be the same in every release. Wording and scores may change."""
    memories = pv.memory_records(include_terminal=True, current_only=False, limit=1_000)
    said = ("statement", "selected", "text", "command", "occurrences", "open")
    return {
        it.memory_id: {
            "type": it.memory_type,
            "trust": it.trust_state,
            "private": it.private,
            "integration": it.integration_state,
            "supersedes": it.supersedes_id,
            "filed": [it.scope_path, *it.tags],
        }
        | {name: it.content[name] for name in said if name in it.content}
        for it in memories
    }


def work_and_land(north):
    pv, work = north.pv, {"agent_profile": "builder", "task_id": "totals", "run_id": "run-1"}
    north.switch("totals", create=True)
    fail(pv, "pytest -n auto tests", f"{REDIS}\nusing {TOKEN}", **work)
    pv.preflight(command="pytest -n auto tests")
    north.commit({"cart.py": "total = 1250\n"})
    succeed(pv, "pytest -n auto tests", **work)
    pv.record_fact(statement="Totals are in cents", cite=["cart.py:1"], check="true", **work)
    pv.record_review(reviewer="checker", approved=True, task_id="totals")
    ended = {"outcome": "success", "task_category": "bugfix"}
    pv.record_event("task.completed", payload=ended, **work)
    north.switch("main")
    north.git("merge", "--quiet", "--squash", "totals")
    north.land()
    pv.scan(), pv.verify()


def govern(north):
    pv = north.pv
    pv.record_decision(selected="Postgres", rejected=["MongoDB"], scope="shop/api", tags=["db"])
    pv.supersede(north.fact("The port is 80", subject="port").event_id, statement="Größe: 数据库")
    pv.invalidate(north.fact("Invoices go by fax").event_id, reason="no longer")
    pv.propose(text="A draft that stays home", agent="builder")
    shared = pv.submit(pv.propose(text="Coupons do not stack", agent="builder").event_id)
    pv.record_review(reviewer="lead", approved=True, memory_id=shared.memory_id, source="human")
    pv.reject(pv.propose(text="The cart is thread-safe", agent="builder").event_id, actor="lead")
    pv.observe(command="make docs | tail", exit_code=0, output=YAML, run_id="run-2")


def build(out):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, ".gitconfig").write_text(
            "[user]\nname = operator\nemail = operator@example.com\n"
        )
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=folder, PATH=path)
        with closing(Team(Path(folder), ("north", "south"), {"cart.py": "total = 1\n"})) as team:
            north, south, stranger = (
                team.checkout("north").start(),
                team.clone("south"),
                team.clone("stranger"),
            )
            work_and_land(north), govern(north), every_kind.play(north)
            leak = south.fact("A customer's address")
            south.pv.record_decision(selected="Deploy on Mondays"), succeed(stranger.pv, "make")
            south.sync(), stranger.sync()
            south.pv.erase(leak.event_id, reason="personal"), south.sync()
            # Given as text, so that the store keeps no path to it.
            os.environ["PROVALUME_SIGNING_KEY"] = team.keys["north"].read_text()
            north.sync()
            pin(north.pv._project, accept_forks=False)
            north.land()
            out.mkdir(parents=True)
            north.pv.export(out / "export", signer=True)
            (out / "expected.json").write_text(
                json.dumps(remembered(north.pv), indent=1, sort_keys=True) + "\n"
            )
            north.pv._project.store.scrub()
            north.pv.close()
            shutil.copy(north.path / ".provalume" / "provalume.db", out)
            team.remote.git("bundle", "create", out / "remote.bundle", "HEAD", "main", REF)


if __name__ == "__main__":
    build(Path(sys.argv[1]).absolute())
