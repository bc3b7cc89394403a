"""A store is folded again only when FOLD_VERSION changes, so the fold must not change alone."""

import json

import pytest

from provalume.model.fold import FOLD_VERSION
from tests.frozen.projections import PINNED, RELEASED_FOLD_VERSIONS, changed, digests, pin

HOW = "If that is meant, run `python -m tests.frozen.projections`."


def test_the_projections_do_not_change_unnoticed():
    pinned = json.loads(PINNED.read_text())

    assert (FOLD_VERSION, digests()) == (pinned["fold_version"], pinned["projections"]), HOW


def test_a_change_to_the_fold_changes_the_digests(monkeypatch):
    monkeypatch.setattr("provalume.model.rules.objection", lambda *_: "self-review")

    assert "format-1 memories" in changed(json.loads(PINNED.read_text())["projections"], digests())


@pytest.mark.parametrize("now", [{"old links": "b"}, {"old links": "a", "old more": "c"}, {}])
def test_a_released_version_is_never_pinned_to_other_projections(tmp_path, now):
    path, released = tmp_path / "pinned.json", max(RELEASED_FOLD_VERSIONS)
    pin(path, released, {"old links": "a"})
    pin(path, released, {"old links": "a"})

    with pytest.raises(SystemExit, match="raise it"):
        pin(path, released, now)

    pin(path, released + 1, now)
    pin(path, released + 1, now | {"old lookups": "d"})
    assert json.loads(path.read_text())["projections"] == now | {"old lookups": "d"}


def test_a_new_fixture_is_no_change():
    assert changed({"old links": "a"}, {"old links": "a", "new links": "b"}) == []
