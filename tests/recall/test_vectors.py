import json
import sqlite3
import sys
from contextlib import closing

import pytest

from provalume.agents.mcp import tools
from provalume.agents.mcp.view import View
from provalume.cli.app import dispatch
from provalume.config import user_config
from provalume.errors import EmbedderUnavailable, ValidationError
from provalume.model.enums import LADDER
from provalume.recall import vectors
from provalume.recall.vectors import config, index, model, nearest
from provalume.store import vector_file
from provalume.store.index_view import IndexView
from provalume.store.places import EVERY, Wanted
from tests.support import fail, stored_bytes, succeed

MONEY = "Money is stored as integer cents"
QUESTION = "which currency format"


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """A cache folder into which the default model has been downloaded."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_CACHE_HOME", "HF_HOME", "HOME"):
            patch.setenv(name, str(folder))
        try:
            model.download(config.Config())
            model.load(config.Config())
        except EmbedderUnavailable as error:
            if "cannot be run" in str(error):
                raise
            pytest.skip(str(error))
    return folder


@pytest.fixture
def ready(isolated, cache, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))


def configure(said):
    user_config.path().parent.mkdir(parents=True, exist_ok=True)
    user_config.path().write_text(said)


def texts(pv, query=QUESTION, **options):
    return [it.text for it in pv.recall(query, **{"use_vectors": True} | options)]


def kept(pv):
    with closing(sqlite3.connect(vector_file.path_of(pv._project.store))) as file:
        return [it for (it,) in file.execute("SELECT vector FROM vectors ORDER BY rowid")]


def test_meaning_finds_what_words_miss_and_nothing_unrelated(ready, pv):
    for said in (MONEY, "deadlock in db fixture teardown", "Sessions expire after 30 minutes"):
        pv.record_fact(statement=said)

    assert texts(pv, use_vectors=False) == texts(pv, "what is the weather") == []
    assert texts(pv) == [MONEY]
    assert pv.recall(QUESTION, use_vectors=True)[0].explanation.reasons[0] == "close in meaning"
    assert len(texts(pv, "")) == 3


def test_what_both_rankings_find_comes_first(ready, pv):
    both, words = "Each currency is kept in its minor unit", "The disk format is ext4"
    for said in (MONEY, both, words):
        pv.record_fact(statement=said)

    assert texts(pv)[0] == both and set(texts(pv)) == {MONEY, both, words}


def test_a_clear_match_by_words_keeps_its_place(pv, monkeypatch):
    said = ["Ann moved the billing cron to Tuesday", "Ann likes billing", "Bo moved house"]
    for it in said:
        pv.record_fact(statement=it)
    newest_first = IndexView(pv._project.store, Wanted(LADDER)).places(EVERY)
    # The model finds the two others close, and misses the one that has every word.
    monkeypatch.setattr(vectors, "nearest_places", lambda *_: [newest_first[1], newest_first[0]])

    assert texts(pv, "when did Ann move the billing cron") == said
    assert texts(pv, "Tuesday")[0] == said[0]
    # Sharing one word of several is no clear match.
    query = "does the house style cover cron"
    monkeypatch.setattr(vectors, "nearest_places", lambda *_: [newest_first[2]])
    assert texts(pv, query, use_vectors=False) == [said[2], said[0]]
    assert texts(pv, query) == [said[0], said[2]]


def test_a_vector_authorises_nothing(ready, pv, monkeypatch):
    monkeypatch.setattr(nearest, "NEAREST", 1)
    pv.propose(text="The currency format is fixed")
    withdrawn = pv.record_fact(statement="Currency formatting is fixed")
    pv.record_fact(statement=MONEY)
    index(pv._project)
    pv.invalidate(withdrawn.event_id)

    assert texts(pv) == [MONEY]
    assert texts(pv, min_trust="verified") == texts(pv, memory_types=["gotcha"]) == []
    assert texts(pv, tags=["x"]) == texts(pv, scopes=["x"]) == texts(pv, as_of="2020-01-01") == []


def test_indexing_is_incremental_and_off_the_write_path(ready, tracked):
    tracked.record_fact(statement=MONEY)
    fail(tracked, "make", "Error: no coins")
    ticks = []
    assert not vector_file.exists(tracked._project.store)
    assert index(tracked._project, lambda: ticks.append(1)) == (2, 2) and len(ticks) == 2

    fail(tracked, "make", "Error: no coins")
    tracked.rebuild()
    assert index(tracked._project) == (2, 0)


def test_the_vector_of_an_earlier_text_is_never_used(ready, repo, tracked, monkeypatch):
    configure("[vectors]\nleast_similarity = 0.1\n")
    fail(tracked, "make", "Error: unknown currency symbol")
    assert texts(tracked, "money sign", memory_types=["gotcha"])
    repo.write({"cart.py": "total = 2\n"})
    succeed(tracked, "make")

    with monkeypatch.context() as patch:
        patch.setattr(nearest, "CAUGHT_UP", 0)
        assert not texts(tracked, "money sign", memory_types=["gotcha"])
    assert index(tracked._project) == (2, 2)


def test_erasing_leaves_no_byte_of_a_vector_and_spares_the_others(ready, repo, tracked):
    secret = tracked.record_fact(statement=MONEY)
    index(tracked._project)
    tracked.record_fact(statement="Carts expire.")
    index(tracked._project)
    erased, other = kept(tracked)
    tracked.erase(secret.event_id, reason="private")

    assert kept(tracked) == [other] and erased not in stored_bytes(repo.path / ".provalume")
    assert texts(tracked) == []


def test_a_vector_made_during_an_erasure_is_not_kept(ready, tracked):
    secret = tracked.record_fact(statement=MONEY)
    index(tracked._project, lambda: tracked.erase(secret.event_id, reason="private"))

    assert kept(tracked) == []


def test_a_damaged_file_stops_only_what_asks_for_it(ready, tracked):
    configure("[vectors]\n")
    tracked.record_fact(statement=MONEY)
    vector_file.path_of(tracked._project.store).write_bytes(b"no database" * 50)

    assert tracked.audit().ok and not tracked.rebuild().differences and tracked.recall("cents")
    with pytest.raises(EmbedderUnavailable, match="provalume vectors"):
        texts(tracked)
    assert index(tracked._project) == (1, 1) and texts(tracked) == [MONEY]


def test_the_users_config_turns_it_on_for_mcp_too(ready, cache, repo, tracked, capsys):
    tracked.record_fact(statement=MONEY)
    view, asked = View(tracked._project, "agent", read_only=True), tools.Recall(query=QUESTION)
    assert dispatch(["vectors", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["embedded"] == 1
    assert dispatch(["recall", QUESTION, "--vectors"]) == 0 and MONEY in capsys.readouterr().out
    assert MONEY not in view.recall(asked).text

    folder = cache / "provalume" / "models" / config.Config().model
    configure(f"[vectors]\nmodel = 'not/here'\nfolder = '{folder}'\n")
    assert MONEY in view.recall(asked).text
    assert texts(tracked, use_vectors=False) == []


def test_without_the_extra_the_message_names_it(pv, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)

    with pytest.raises(EmbedderUnavailable, match="needs the `vectors` extra"):
        texts(pv)


def test_a_recall_never_downloads(pv):
    pytest.importorskip("onnxruntime")

    with pytest.raises(EmbedderUnavailable, match="provalume vectors --download"):
        texts(pv)


def test_a_folder_without_a_sound_model_is_named(pv, tmp_path):
    pytest.importorskip("onnxruntime")
    configure(f"[vectors]\nfolder = '{tmp_path}'\n")
    with pytest.raises(EmbedderUnavailable, match="lacks"):
        texts(pv)

    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(EmbedderUnavailable, match="cannot be run"):
        texts(pv)


@pytest.mark.parametrize("line", ["model = '../../etc'", "least_similarity = 0", "modle = 'a/b'"])
def test_a_wrong_setting_is_refused(pv, line):
    configure(f"[vectors]\n{line}\n")

    with pytest.raises(ValidationError, match="is not valid"):
        texts(pv)
