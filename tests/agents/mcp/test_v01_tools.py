"""Provalume 0.1's tools, called through the SDK's client."""

import anyio
import pytest
from mcp import Client

from provalume import DIGEST_BANNER
from provalume._project import locate
from provalume.agents.mcp.server import build
from provalume.agents.mcp.service import ServerOptions, Service
from tests.support import REDIS, fail, succeed

RECORDING = {
    "propose": {"text": "Redis is needed.", "memory_type": "semantic", "content": {}},
    "record_observation": {"text": "Redis is needed.", "subject": "redis"},
    "report_failure": {"command": "pytest", "error_kind": "x", "excerpt": REDIS, "exit_code": 1},
    "report_outcome": {"outcome": "success", "task_category": "redis", "note": "Redis is in."},
}


def server(agent="builder", **options):
    return Service(ServerOptions(locate(), agent, toolset="0.1", **options))


def ask(service, tool, **arguments):
    async def call():
        async with Client(build(service)) as client:
            return await client.call_tool(tool, arguments)

    result = anyio.run(call)
    assert not result.is_error and result.content[0].text.startswith(DIGEST_BANNER), result
    return result.structured_content


def test_each_query_gives_its_own_kind(tracked):
    fail(tracked, excerpt=REDIS)
    succeed(tracked, "make")
    tracked.record_fact(statement="Carts expire.")
    tracked.record_decision(selected="cents")
    kinds = {"failures": "gotcha", "decisions": "decision", "procedures": "procedural"}

    for name, kind in (kinds | {"facts": "semantic"}).items():
        (found,) = ask(server(), f"query_{name}", limit=500)["results"]
        told = ask(server(), "query_provenance", memory_id=found["memory_id"])
        assert (found["memory_type"], found["trust_state"]) == (kind, told["trust_state"])


@pytest.mark.parametrize("tool", RECORDING)
def test_what_is_recorded_stays_the_agents_word(tracked, tool):
    receipt = ask(server(), tool, **RECORDING[tool], agent="operator", source="human")

    (own,) = ask(server(), "recall", query="redis", min_trust="quarantined")["results"]
    memory = tracked.memories.get(receipt["event_id"])
    assert receipt["trust_state"] == own["trust_state"] == memory.trust_state == "quarantined"
    assert (memory.author_agent, memory.source) == ("builder", "agent")
    assert "your word alone" in receipt["note"] and not own["current_truth"]
    assert ask(server("other"), "recall", min_trust="quarantined")["count"] == 0
    assert not ask(server("other"), "preflight", command="pytest")["matched"]


def test_a_reported_failure_adds_nothing_to_a_witnessed_one(tracked):
    witnessed = fail(tracked, excerpt=REDIS)

    receipt = ask(server(), "report_failure", command="pytest", excerpt=REDIS)

    assert receipt["trust_state"] == "quarantined"
    assert tracked.memories.get(witnessed.event_id).content["occurrences"] == 1


def test_read_only_leaves_out_the_four_that_record(repo):
    every, reading = ({it.name for it in server(read_only=on).tools} for on in (False, True))

    assert len(every) == 12 and every - reading == RECORDING.keys()
