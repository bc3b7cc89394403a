"""A teammate's store may say anything. Every reader must bear it, and believe no more for it."""

import json
import random
import re

import pytest

from provalume._project import locate
from provalume.agents.mcp.service import ServerOptions, Service
from provalume.conversation.traces import Traces
from provalume.model.enums import FINAL, TrustState
from tests.agents.hooks import Agent
from tests.hostile.forging import ORIGINS, SIGNERS, TRUSTED, Forger
from tests.hostile.harness import rounds, run
from tests.support import REDIS, fail, receive, succeed

FORGED = re.compile(r"^\s*(\[forged|::forged)|##\[", re.MULTILINE)
EVERYTHING = ("--trust", "quarantined", "--include-withdrawn", "--limit", "200")
COMMANDS = [
    ("recall", *EVERYTHING),
    ("recall", "redis cents cart", "--explain", *EVERYTHING),
    ("recall", "--at", "HEAD~1", *EVERYTHING),
    ("recall", "--as-of", "2999-01-01", *EVERYTHING),
    ("preflight", "--command", "pytest", "--file", "cart.py", "--subsystem", "cart"),
    ("memories", "--limit", "500"),
    ("events", "--limit", "500"),
    ("status",),
    ("review",),
    ("duplicates", "--near"),
    ("scan",),
    ("verify",),
    ("audit",),
]


def own_history(repo, pv):
    """Returns the commits, and the events that the forger will aim at."""
    commits = [repo.head, repo.commit({"allowed_signers": SIGNERS})]
    pv.scan()
    events = [
        fail(pv, excerpt=REDIS),
        succeed(pv, "make a"),
        pv.record_fact(statement="Totals are in cents", source="human"),
        pv.record_decision(selected="Postgres", rejected=["redis"]),
        pv.propose(text="The cart is cached", agent="one"),
    ]
    return commits, [it.event_id for it in events]


def standing(pv, ids):
    memories = map(pv.memories.get, ids)
    return [(it.trust_state, it.text, it.review_state, it.integration_state) for it in memories]


def readings(repo, pv, chance, folder):
    """What each reader shows, as functions so that each can fail by itself."""
    service, agent = Service(ServerOptions(locate(), "one", rate_limit=10**6)), Agent(repo, "one")

    def tool(name, **arguments):
        answer = service.call(name, arguments)
        assert "Unexpected" not in answer.text, answer.text
        return answer.text

    def command(*words):
        status, said = run(*words)
        assert status == 0 or (status == 1 and words[0] in ("audit", "verify")), said
        return said

    def explained(memory):
        provenance = pv.explain(memory.memory_id)
        json.dumps(provenance.as_dict())
        return provenance.describe()

    for words in COMMANDS:
        yield lambda words=words: command(*words)
    yield lambda: command("report", "--include-private", "--out", folder / "memory.html")
    yield lambda: pv.recall(min_trust="quarantined", limit=200).digest(char_budget=10**6).text
    yield lambda: pv.preflight(command="pytest", error_text=REDIS, run_id="one").summary
    yield lambda: str(pv.export_markdown(folder / "pages")) and ""
    yield lambda: run("export", "--out", folder / "export").said
    yield lambda: tool("recall", query="cents redis", min_trust="quarantined", limit=50)
    yield lambda: tool("preflight", command="pip install redis", error_text=REDIS)
    yield lambda: tool("drafts")
    yield lambda: agent.start() + agent.run("pytest", 1, REDIS) + agent.run("pytest", 0, "1 passed")
    memories = pv.memory_records(include_terminal=True, limit=500)
    for memory in memories:
        yield lambda memory=memory: explained(memory)
    for memory in chance.sample(memories, 3):
        yield lambda memory=memory: tool("explain", memory_id=memory.memory_id)


@pytest.mark.parametrize("seed", range(rounds(1, 60)))
def test_no_event_from_elsewhere_breaks_a_reader_or_forges_a_label(repo, tracked, tmp_path, seed):
    chance = random.Random(seed)
    commits, ours = own_history(repo, tracked)
    forger = Forger(chance, ours, commits)
    for origin in (TRUSTED, chance.choice(ORIGINS)):
        events = forger.events(origin)
        assert receive(tracked, events, origin) == len(events)

    for read in readings(repo, tracked, chance, tmp_path):
        said = read()
        assert not (found := FORGED.search(said)), said[max(0, found.start() - 200) : found.end()]
    assert Traces(locate().database).errors() == []
    assert not tracked.rebuild(check_only=True).differences


@pytest.mark.parametrize("seed", range(rounds(1, 100)))
def test_no_event_without_a_trusted_key_proves_anything_or_moves_what_is_ours(repo, tracked, seed):
    commits, ours = own_history(repo, tracked)
    forger, before = Forger(random.Random(seed), ours, commits), standing(tracked, ours)
    known = {it.memory_id for it in tracked.memory_records(limit=500)}
    for origin in ORIGINS[1:]:
        receive(tracked, forger.events(origin), origin)

    assert standing(tracked, ours) == before
    theirs = [it for it in tracked.memory_records(limit=500) if it.memory_id not in known]
    assert len(theirs) > 10
    assert {it.trust_state for it in theirs} <= {
        TrustState.QUARANTINED,
        TrustState.OBSERVED,
        *FINAL,
    }
    assert not any(it.vouched or it.is_landed for it in theirs)
