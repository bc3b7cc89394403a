import tempfile
from contextlib import closing
from pathlib import Path

from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.stress.harness import scaled
from tests.support import REDIS, YAML, fail, succeed
from tests.sync.team import Team

NAMES = ("north", "south", "west")


def chosen(clone, pick):
    memories = clone.pv.memory_records()
    return memories[pick % len(memories)] if memories else None


def correct(clone, pick):
    if (memory := chosen(clone, pick)) and memory.memory_type == "semantic":
        clone.pv.supersede(memory.memory_id, statement=f"The port is {pick}")


def judge(clone, pick):
    if memory := chosen(clone, pick):
        clone.pv.record_review(reviewer="lead", approved=pick % 3 > 0, memory_id=memory.memory_id)


def erase(clone, pick):
    events = [it for it in clone.pv.events() if it.body and not it.private]
    if events := [it for it in events if it.event_type != "writer.joined"]:
        clone.pv.erase(events[pick % len(events)].event_id)


MOVES = {
    "fail": lambda clone, pick: fail(clone.pv, excerpt=(REDIS, YAML)[pick % 2], agent_profile="a"),
    "pass": lambda clone, pick: succeed(clone.pv, agent_profile="a"),
    "fact": lambda clone, pick: clone.fact(f"The port is {pick}", subject="port"),
    "ask": lambda clone, pick: clone.pv.preflight(command="pytest"),
    "correct": correct,
    "judge": judge,
    "erase": erase,
    "sync": lambda clone, pick: clone.sync(),
    "fetch": lambda clone, pick: clone.sync(fetch_only=True),
}
moves = st.tuples(
    st.integers(0, 2), st.sampled_from([*MOVES, "sync", "sync", "erase"]), st.integers(0, 20)
)


@settings(max_examples=scaled(4, 40))
@given(st.lists(moves, min_size=12, max_size=30))
@example([(0, "fact", 0), *((n, m, 0) for m in ("sync", "erase", "sync") for n in range(3))])
def test_three_clones_always_converge_to_identical_shared_state(script):
    with tempfile.TemporaryDirectory() as folder, closing(Team(Path(folder), NAMES)) as team:
        clones = [team.clone(name) for name in NAMES]
        for who, move, pick in script:
            MOVES[move](clones[who], pick)

        assert all(it.sync().ok for it in (*clones, *clones[:2]))
        assert clones[0].shared_state() == clones[1].shared_state() == clones[2].shared_state()
        assert all(it.pv.audit().ok for it in clones)
        settled = team.tip
        assert [it.sync().received for it in clones] == [0, 0, 0] and team.tip == settled
