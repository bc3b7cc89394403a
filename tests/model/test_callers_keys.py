"""A caller's own keys are only data, even when they have the name of one of ours."""

import importlib
import pkgutil
import re

import pytest

from provalume import Provalume
from provalume._dataclass import field_names
from provalume.model import contents, payloads
from provalume.model.records import Record

for package in (contents, payloads):
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)


def kinds(base):
    return [it for kind in base.__subclasses__() for it in (kind, *kinds(kind))]


OURS = {name for kind in kinds(Record) if hasattr(kind, "_specs") for name in field_names(kind)}
FACTS = ("Coupons expire monthly", "Invoices are PDF files")
# A fact's own fields, which are not spare when a caller writes the whole payload.
OWN = {"statement", "subject", "reason", "replaces", "check_command", "text"}
OWN |= {"scope", "tags", "links", "extra"}


def told(write):
    """All that is said of two facts, less their ids, times and details."""
    with Provalume.open(":memory:", use_git=False) as pv:
        first = pv.record_fact(statement="Coupons never expire", subject="coupons").event_id
        ids = [write(pv, fact, first).event_id for fact in FACTS]
        pv.record_review(reviewer="ann", approved=True, subject="ticket seven")
        said = [pv.recall("coupons invoices", min_trust="quarantined").digest().text]
        memories = {it.memory_id: it for it in pv.memory_records(include_terminal=True)}
        for identity in (first, *ids):
            provenance, memory = pv.explain(identity), memories[identity]
            said += [memory.text, memory.subject_key, memory.trust_state, memory.corrects]
            said += [memory.superseded_by_id, memory.withdrawal_reason]
            said += [re.sub(r"\nDetails:\n.*", "", provenance.describe())]
        said.append(pv.preflight(command="ticket seven", record=False).matched)
    lines = re.sub(r"[0-9a-f]{12,}|[\d-]{10}[ T][\d:]+", "", "\n".join(map(str, said)))
    return list(filter(None, lines.splitlines()))


WRITERS = {
    "a fact's extra": lambda pv, fact, keys: pv.record_fact(statement=fact, extra=keys),
    "a change's extra": lambda pv, fact, keys: pv.record_fact(
        statement=fact, subject="coupons", changed=True, extra=keys
    ),
    "a decision's extra": lambda pv, fact, keys: pv.record_decision(selected=fact, extra=keys),
    "a proposal's extra": lambda pv, fact, keys: pv.propose(text=fact, extra=keys),
    "a proposal's content": lambda pv, fact, keys: pv.propose(
        text=fact, content={name: keys[name] for name in keys.keys() - {"subject"}}
    ),
}
VALUES = {
    "words": lambda _: "ticket seven",
    "an id": lambda identity: identity,
    "a list": lambda identity: ["ticket seven", identity],
    "true": lambda _: True,
}


@pytest.mark.parametrize("value", VALUES)
@pytest.mark.parametrize("where", WRITERS)
def test_a_callers_keys_change_nothing_that_is_said(where, value):
    write, made = WRITERS[where], VALUES[value]

    with_keys = told(lambda pv, fact, first: write(pv, fact, dict.fromkeys(OURS, made(first))))

    assert with_keys == told(lambda pv, fact, _: write(pv, fact, {}))


@pytest.mark.parametrize("kind", ["fact.observed", "fact.changed", "agent.observation"])
@pytest.mark.parametrize("value", ["words", "an id"])
def test_a_facts_spare_keys_change_nothing_that_is_said(kind, value):
    spare = OURS - OWN - {"exit_code", "rejected", "findings"}

    def write(names):
        def record(pv, fact, first):
            own = {"statement": fact} | ({"subject": "coupons"} if kind == "fact.changed" else {})
            return pv.record_event(kind, payload=dict.fromkeys(names, VALUES[value](first)) | own)

        return record

    assert told(write(spare)) == told(write(()))


def test_a_facts_extra_is_still_found_where_older_programs_look(pv):
    extra = {"ticket": 7, "files": ["a.py"], "question": "why"}

    fact = pv.record_fact(statement=FACTS[0], extra=extra)

    (memory,) = pv.memory_records()
    assert memory.extra == extra
    assert extra.items() <= fact.payload.items()
    assert (memory.content["ticket"], memory.content["files"]) == (7, ["a.py"])
