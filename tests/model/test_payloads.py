"""The manual, the typed payloads and what releases have stored all name the same keys."""

import importlib
import json
import pkgutil
import re

import pytest

from provalume._dataclass import field_names
from provalume.model import payloads
from provalume.model.contexts import Context
from provalume.model.enums import EventType
from provalume.model.fixes import Fix
from provalume.model.payloads.bookkeeping import FeedbackPayload, RefusedCallPayload, ToldPayload
from provalume.model.payloads.commands import CommandPayload, DeclaredFixPayload, EditPayload
from provalume.model.records import Payload
from provalume.track.changes import Change
from tests.support import CHECKOUT

for module in pkgutil.iter_modules(payloads.__path__):
    importlib.import_module(f"{payloads.__name__}.{module.name}")

TYPED = [it for it in Payload.__subclasses__() if it.__module__.startswith(payloads.__name__)]
SECTIONS = (CHECKOUT / "docs/reference/payloads.md").read_text(encoding="utf-8").split("\n## ")[1:]
# These hold only keys of ours. The other families keep whatever else a caller gives.
CLOSED = [
    *(CommandPayload, EditPayload, DeclaredFixPayload),
    *(ToldPayload, RefusedCallPayload, FeedbackPayload),
]


def section_of(kind):
    found = [it for it in SECTIONS if f"`{kind.__name__}`" in it.partition("\n|")[0]]
    assert len(found) == 1, f"Give `{kind.__name__}` one section of docs/reference/payloads.md."
    return found[0]


def names_in(text):
    return set(re.findall(r"`([\w.]+)`", text))


def stored_payloads(kinds):
    for export in sorted(CHECKOUT.glob("tests/frozen/format-*/export/events.jsonl")):
        for line in map(json.loads, export.read_text(encoding="utf-8").splitlines()):
            if "body" in line and line["header"].split()[6] in kinds:
                yield json.loads(line["body"])["payload"]


@pytest.mark.parametrize("kind", [*TYPED, Fix, Context], ids=lambda it: it.__name__)
def test_the_manual_specifies_each_typed_field_and_no_other(kind):
    section = section_of(kind)
    family = [it for it in (*TYPED, Fix, Context) if section_of(it) is section]
    first_cells = re.findall(r"^\| ([^|]+) \|", section, re.MULTILINE)

    assert names_in(" ".join(first_cells)) == {n for it in family for n in field_names(it)}


@pytest.mark.parametrize("kind", CLOSED, ids=lambda it: it.__name__)
def test_reading_loses_nothing_that_a_release_has_stored(kind):
    kinds = names_in(section_of(kind).partition("\n|")[0]) & set(EventType) - {"mcp.call"}
    stored = list(stored_payloads(kinds))

    assert stored
    for payload in stored:
        again = kind.read(payload).stored()
        assert {k: v for k, v in payload.items() if v}.items() <= again.items()


def test_a_watch_is_stored_under_the_keys_that_releases_have_used():
    stored = {"paths": [], "blobs": [], "exact": True, "drafts": True}

    assert Change(None, {}, exact=True).payload(drafts=True).stored() == stored
