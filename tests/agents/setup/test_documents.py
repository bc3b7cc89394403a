import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provalume.agents.setup.documents import SettingsDocument

awkward = st.text('ab"\\/*,:{}[] é\n', max_size=6)
values = st.recursive(
    st.none() | st.integers() | awkward,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(awkward, inner, max_size=3),
    max_leaves=6,
)
settings = st.dictionaries(awkward, values, min_size=1, max_size=4)
indents = st.sampled_from([None, 0, 2, 4, "\t"])


@given(settings, values, indents, st.sampled_from(["\n", "\r\n"]))
def test_adding_then_deleting_gives_back_the_same_bytes(data, value, indent, newline):
    raw = json.dumps(data, indent=indent).replace("\n", newline).encode()
    document = SettingsDocument(Path("settings.json"), raw)

    document.put(("hooks", "Start", 0), value)
    assert json.loads(document.raw) == data | {"hooks": {"Start": [value]}}
    document.delete(("hooks", "Start", 0))

    assert document.raw == raw


@given(settings, indents, st.data())
def test_any_member_can_be_deleted_from_among_comments(data, indent, draws):
    text = json.dumps(data, indent=indent).replace("\n", ' // a, "b\n')
    document = SettingsDocument(Path("settings.json"), f"/* top */{text}".encode(), comments=True)
    name = draws.draw(st.sampled_from(sorted(data)))

    document.delete((name,))

    del data[name]
    assert SettingsDocument(Path("settings.json"), document.raw, comments=True).data == data
    assert document.raw.startswith(b"/* top */")


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { db = { command = "db" } }\n',
        'mcp_servers.db.command = "db"\nmodel = "m"\n',
        '[mcp_servers.db]\ncommand = "db"\n[ui]\nx = 1\n[mcp_servers.web]\ncommand = "w"\n',
        '[mcp_servers]\ndb = { command = "db" }\n',
        'notes = """\r\nmixed\n"""\n',
    ],
)
def test_toml_takes_a_server_however_its_tables_are_spelt(text):
    document, entry = (
        SettingsDocument(Path("config.toml"), text.encode()),
        {"args": ["C:\\тест (1)"]},
    )

    document.put(("mcp_servers", "provalume"), entry)
    assert tomllib.loads(document.raw.decode())["mcp_servers"]["provalume"] == entry
    document.delete(("mcp_servers", "provalume"))

    assert tomllib.loads(document.raw.decode()) == tomllib.loads(text)
