"""Importing what Gemini CLI, Copilot CLI and OpenCode wrote, and what Codex compressed."""

import json
import sqlite3
from contextlib import closing

import pytest
import zstandard

from provalume.agents.transcripts import lines
from provalume.agents.transcripts.importer import import_from
from tests.agents.hooks import Agent
from tests.agents.test_transcripts import MENDED, MISSING, RESULTS, lay, results
from tests.support import cli_json

FOLDERS = {
    "gemini-cli-0.72.0": ".gemini/tmp/shop",
    "copilot-1.0.102": ".copilot/session-state/one",
    "opencode-1.19.5": ".local/share/opencode",
}


def lay_at_home(sample, home, root):
    folder = home / FOLDERS[sample]
    lay(sample, folder, root)
    if (script := folder / "opencode.sql").exists():
        with closing(sqlite3.connect(folder / "opencode.db")) as database:
            database.executescript(script.read_text())
    if (chat := folder / "conversation.jsonl").exists():
        (folder / "chats").mkdir()
        chat.rename(folder / "chats" / chat.name)
    return folder


def take(pv, path):
    return import_from(pv._project, [path], dry_run=False, tick=lambda: None)


@pytest.mark.parametrize("sample", FOLDERS)
def test_a_real_transcript_gives_its_fix_once(repo, tracked, tmp_path, sample):
    folder = lay_at_home(sample, tmp_path / "there", repo.path)

    first, second = take(tracked, folder), take(tracked, folder)

    assert results(tracked) == MENDED
    assert (first.fixes, first.unreadable_lines, second.events) == (1, 0, 0)
    assert {it.recorded_at[:10] for it in tracked.events()} == {"2025-12-25"}
    assert {it.agent_profile for it in tracked.events()} == {sample.rpartition("-")[0]}
    assert "changes to settings.ini" in Agent(repo, "today").run("make test", 2, MISSING)


def test_each_is_found_in_its_usual_folder_and_another_projects_is_left(repo, tmp_path):
    for sample in FOLDERS:
        lay_at_home(sample, tmp_path / "ours", repo.path)
        lay_at_home(sample, tmp_path / "theirs", tmp_path / "elsewhere")

    found = cli_json("import", env={"HOME": str(tmp_path / "ours"), "XDG_DATA_HOME": ""})
    with repo.open() as pv:
        other = take(pv, tmp_path / "theirs")

    assert (found["transcripts"], other.transcripts, other.other_projects) == (3, 0, 3)


def test_a_database_that_is_not_opencodes_is_named(tracked, tmp_path):
    (path := tmp_path / "opencode.db").write_text("Not a database at all. " * 20)

    assert take(tracked, path).unreadable_files == (str(path),)


@pytest.mark.parametrize("keep_plain", [False, True])
def test_a_compressed_transcript_gives_what_the_plain_one_does(repo, tracked, tmp_path, keep_plain):
    lay("codex-0.177.3", folder := tmp_path / "sessions", repo.path)
    plain = folder / "conversation.jsonl"
    (folder / "conversation.jsonl.zst").write_bytes(zstandard.compress(plain.read_bytes()))
    if not keep_plain:
        plain.unlink()

    report = take(tracked, folder)

    assert (report.transcripts, report.unreadable_files) == (1, ())
    assert results(tracked) == RESULTS["codex-0.177.3"]


def test_a_long_compressed_file_is_read_whole_across_its_frames(tmp_path):
    written = [{"number": number, "text": "x" * 90} for number in range(4_000)]
    text = "".join(f"{json.dumps(it)}\n" for it in written).encode()
    path = tmp_path / "long.jsonl.zst"
    path.write_bytes(zstandard.compress(text[:70_001]) + zstandard.compress(text[70_001:]))

    assert list(lines.objects(path)) == written


def test_a_file_that_unpacks_to_too_much_is_named(tracked, tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "_LARGEST_UNPACKED", 1 << 20)
    (path := tmp_path / "huge.jsonl.zst").write_bytes(zstandard.compress(b"x" * (2 << 20)))

    assert take(tracked, path).unreadable_files == (str(path),)
