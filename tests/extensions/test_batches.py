import json
import re
import subprocess

import pytest

from provalume import PolicyViolation
from provalume.extensions import batches
from tests.extensions.plugins import call, configure, notes
from tests.support import ORDER, PROGRAM

TAGS = ["rlm-mapper"]
OUTPUT = "This part has three totals."


@pytest.fixture(autouse=True)
def enabled(isolated):
    configure("[extensions.batches]\nexpected_mappers = 3")


def output(pv, mapper, batch="b7", text=OUTPUT):
    return pv.propose(
        text=text, agent="m", tags=TAGS, extra={"batch_id": batch, "mapper_id": mapper}
    )


@pytest.mark.parametrize(("mapper", "text"), [(None, OUTPUT), ([1], OUTPUT), ("m1", "Short.")])
def test_an_output_needs_a_mapper_and_some_substance(pv, mapper, text):
    with pytest.raises(PolicyViolation, match="mapper's output needs"):
        output(pv, mapper, text=text)
    assert not notes(pv.propose(text="Short."))


def test_progress_counts_the_distinct_current_mappers_of_one_batch(pv):
    pv.reject(output(pv, 9).event_id, actor="operator")
    pv.submit(output(pv, 0).event_id), output(pv, 1, batch="other")

    assert "no batch" in notes(output(pv, 1, batch=None))
    assert "1 of 3" in notes(output(pv, "0"))
    assert "ready" not in notes(output(pv, 1))
    assert "3 of 3 mappers, and is ready" in notes(output(pv, 2))


def test_mappers_in_separate_processes_add_up(tracked):
    def start(n):
        extra = json.dumps({"batch_id": 7, "mapper_id": n})
        line = ["propose", OUTPUT, "--agent", f"m{n}", "--tag", *TAGS, "--extra", extra]
        return subprocess.Popen([*PROGRAM, *line], stdout=subprocess.PIPE, text=True)

    told = [it.communicate(timeout=120)[0] for it in [start(n) for n in range(3)]]

    assert sorted(re.findall(r"(\d) of 3", " ".join(told))) == ["1", "2", "3"]


def test_a_mapper_that_finishes_during_anothers_check_is_not_missed(tracked, repo, monkeypatch):
    original, rivals = batches._progress, [2, 3]

    def overtaken(done, settings):
        if rivals:
            with repo.open() as other:
                output(other, rivals.pop())
        return original(done, settings)

    monkeypatch.setattr(batches, "_progress", overtaken)

    assert "3 of 3" in notes(output(tracked, 1))


def test_outputs_come_back_in_a_fixed_order(pv):
    for mapper in ("m10", "m1", "m9", "m2"):
        output(pv, mapper, text=f"The totals are in, says {mapper}")

    found = pv.recall("totals m10", tags=TAGS, min_trust="quarantined", limit=3)

    assert [it.text.split()[-1] for it in found] == ["m1", "m2", "m9"]
    assert "mapper m1 of batch b7" in found[0].explanation.warnings[-1]
    assert pv.recall("totals m10", min_trust="quarantined")[0].text.endswith("m10")


def test_another_agents_output_is_counted_and_not_shown(tracked):
    for agent in ("left", "right"):
        extra = {"batch_id": "b", "mapper_id": agent}
        receipt = call(agent, "propose", text=f"{OUTPUT} {agent}", tags=TAGS, extra=extra)

    told = call("right", "recall", tags=TAGS, min_trust="quarantined").text

    assert "2 of 3" in receipt.data["notes"][0] and "2 of 3" in told and "left" not in told


def test_a_named_reducer_reads_the_outputs_as_quarantined_and_no_other_draft(tracked):
    configure('[extensions.batches]\nreducers = ["reducer"]')
    shown = output(tracked, 1).event_id
    hidden = [output(tracked, 2, text=ORDER), output(tracked, 3), tracked.propose(text=OUTPUT)]
    tracked.reject(hidden[1].event_id, actor="operator")

    for asked in ({"tags": TAGS}, {"min_trust": "quarantined"}):
        (found,) = call("reducer", "recall", **asked).data["results"]
        assert (found["memory_id"], found["label"]) == (shown, "quarantined, unproved")
        assert not call("mapper", "recall", **asked).data["results"]
    assert not call("reducer", "explain", memory_id=shown).failed
    assert all(call("reducer", "explain", memory_id=it.event_id).failed for it in hidden)
    assert call("reducer", "submit", memory_id=shown).data["rule"] == "not-the-author"
    assert not call("reducer", "recall", tags=TAGS, min_trust="observed").data["results"]


def test_extra_on_the_command_line_must_be_an_object(tracked, run):
    assert "JSON object" in run("propose", OUTPUT, "--extra", "[1]", status=2)
