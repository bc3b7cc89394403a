import json
import os
import stat
from pathlib import Path

import pytest

from provalume import ValidationError
from provalume.cli.app import dispatch
from provalume.errors import StoreError
from tests.report.pages import memories_in
from tests.support import cli, fail, records


def test_it_writes_the_page_says_what_it_left_out_and_records_nothing(repo, tracked, capsys):
    fail(tracked)
    tracked.propose(text="A hunch.", agent="builder")
    before, path = records(tracked), repo.path / "out" / "memory.html"

    assert dispatch(["report", "--out", "out/memory.html"]) == 0
    assert "Left out 1 private draft" in capsys.readouterr().out
    assert dispatch(["report", "--out", "out/memory.html", "--json"]) == 0

    said = json.loads(capsys.readouterr().out)
    assert said == {"path": str(path), "memories": 1, "private_left_out": 1}
    assert str(repo.path) not in path.read_text(encoding="utf-8")
    assert records(tracked) == before


def test_scopes_narrow_it_and_a_private_page_is_its_owners_alone(tracked):
    for scope in ("acme/shop", "acme/bank"):
        tracked.propose(text=f"In {scope}.", agent="builder", scope=scope)

    dispatch(["report", "--out", "r.html", "--scope", "*/shop", "--include-private"])

    path = Path("r.html")
    assert [it["text"] for it in memories_in(path.read_text("utf-8"))] == ["In acme/shop."]
    assert os.name == "nt" or stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "out", ["cart.py", ".provalume/provalume.db", "docs", "", "cart.py/r.html"]
)
def test_it_replaces_nothing_but_a_page(repo, tracked, out):
    fail(tracked)

    with pytest.raises(ValidationError, match="name "):
        dispatch(["report", "--out", out])

    assert repo.git("status", "--porcelain") == "" and tracked.audit().ok


def test_an_earlier_report_is_replaced_whatever_its_name(tracked):
    dispatch(["report", "--out", "memory"])
    fail(tracked)
    dispatch(["report", "--out", "memory"])

    assert len(memories_in(Path("memory").read_text("utf-8"))) == 1


def test_with_no_store_it_creates_neither_a_store_nor_a_page():
    with pytest.raises(StoreError):
        dispatch(["report", "--out", "r.html"])

    assert list(Path.cwd().iterdir()) == []


def test_the_demo_writes_its_page_where_it_was_started(tmp_path):
    done = cli("demo", "--html", "demo.html", env={"TMPDIR": str(tmp_path)})

    assert (done.returncode, done.stderr) == (0, "")
    page = Path("demo.html").read_text("utf-8")
    shown = [[*it["label"].split(", "), *it.get("marks", ())] for it in memories_in(page)]
    wanted = {"current truth", "stale", "contradicted", "superseded", "open", "waiting"}
    assert wanted <= {word for words in shown for word in words}
    assert '"heading":"Set-up"' in page and '"heading":"Trap"' in page
    assert str(tmp_path) not in page and list(tmp_path.iterdir()) == []
