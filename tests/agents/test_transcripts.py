"""Importing transcripts that real clients wrote, and untidy ones."""

import json
import os
import shutil
from itertools import count, pairwise
from pathlib import Path

import pytest

from provalume.agents.transcripts import lines
from provalume.cli.share.transcripts import holds_transcripts, import_transcripts
from tests.agents.hooks import Agent, send
from tests.support import ORDER, REDIS, TOKEN, Repo, stored_bytes

SAMPLES = Path(__file__).parent.parent / "data" / "transcripts"
MISSING = "FileNotFoundError: [Errno 2] No such file or directory: 'settings.ini'"
MENDED = [("failed", "make test"), ("succeeded", "make test")]
BUILT, LINTED = ("succeeded", "cd web && make build"), ("failed", "cd web && make lint")
CLAUDES = [*MENDED, BUILT, LINTED, ("failed", "cd web && make deploy")]
RESULTS = {
    "claude-code-2.1.358": [*CLAUDES, MENDED[1]],
    "claude-code-2.1.50": [*CLAUDES, BUILT, MENDED[1]],
    "codex-0.177.3": [*MENDED, LINTED, BUILT, MENDED[1]],
    "codex-0.130.0": [
        *(*MENDED, LINTED, BUILT),
        *(("failed", "make deploy"), ("failed", "make docs"), MENDED[1]),
    ],
}
_CALLS = count()


@pytest.fixture
def disk(tmp_path):
    (tmp_path / "disk").mkdir()
    return tmp_path / "disk"


@pytest.fixture
def take(tracked, disk, capsys):
    def run(path=disk, *, dry_run=False, status=0):
        assert import_transcripts(tracked._project, path, dry_run=dry_run, as_json=True) == status
        return json.loads(capsys.readouterr().out)

    return run


def lay(sample, folder, root):
    folder.mkdir(parents=True, exist_ok=True)
    for file in (SAMPLES / sample).iterdir():
        (folder / file.name).write_text(file.read_text().replace("/home/dev/shop", str(root)))


def write(path, *parts):
    path.write_text("".join(f"{json.dumps(line)}\n" for part in parts for line in part))


def call(cwd, command, status=0, output="", *, minute=0, session="one", tool="Bash", **result):
    """The two lines in which Claude Code tells of a tool call."""
    name = f"toolu_{next(_CALLS):024}"
    common = {"sessionId": session, "cwd": str(cwd), "timestamp": f"2025-03-01T12:{minute:02}:00Z"}
    given = {"command" if tool == "Bash" else "file_path": str(command)}
    use = {"type": "tool_use", "id": name, "name": tool, "input": given}
    said = f"Exit code {status}\n{output}" if status else output
    block = {"type": "tool_result", "tool_use_id": name, "content": said, "is_error": bool(status)}
    answer = {"message": {"content": [block | result]}, "toolUseResult": {"stdout": output}}
    return [
        common | {"type": "assistant", "message": {"content": [use]}},
        common | {"type": "user"} | answer,
    ]


def rollout(cwd, *exchanges):
    """An older Codex's transcript, from each call's tool, its arguments and what it answered."""
    yield {"type": "session_meta", "payload": {"id": "one", "cwd": str(cwd)}}
    for second, (tool, given, output) in enumerate(exchanges):
        asked = {"type": "function_call", "name": tool, "arguments": json.dumps(given)}
        for said in (asked, {"type": "function_call_output", "output": output}):
            when = f"2025-03-01T12:00:{second:02}Z"
            yield {"timestamp": when, "payload": said | {"call_id": f"call_{second}"}}


def journal(pv):
    return sorted(pv.events(limit=1_000), key=lambda event: event.lamport)


def results(pv):
    return [
        (kind, it.payload.get("work", [it.payload["command"]])[0])
        for it in journal(pv)
        if (kind := it.event_type.removeprefix("command.")) in ("failed", "succeeded")
    ]


@pytest.mark.parametrize("sample", RESULTS)
def test_a_real_transcript_gives_each_finished_command_once(repo, tracked, disk, take, sample):
    lay(sample, disk, repo.path)

    first, second = take(), take()

    assert results(tracked) == RESULTS[sample]
    edits = [it.payload["files"] for it in journal(tracked) if it.event_type == "edit.noted"]
    assert edits == [["settings.ini"]]
    assert (first["events"], first["fixes"], first["unreadable_lines"]) == (
        len(journal(tracked)),
        1,
        0,
    )
    assert second["events"] == 0


@pytest.mark.parametrize("sample", RESULTS)
def test_an_imported_fix_reaches_the_next_agent_and_is_marked(repo, tracked, disk, take, sample):
    lay(sample, disk, repo.path)
    take()

    for event in journal(tracked):
        assert (event.source, event.branch, event.commit_sha) == ("import", "main", None)
        assert event.recorded_at == event.occurred_at
        assert event.recorded_at.startswith("2025-12-25T14:")
    assert {it.trust_state for it in tracked.memory_records()} == {"observed"}
    told = Agent(repo, "today").run("make test", 2, MISSING)
    assert "changes to settings.ini" in told and "imported" in told


def test_the_usual_folders_are_searched_unless_the_clients_moved_them(
    repo, disk, take, monkeypatch
):
    lay("claude-code-2.1.358", Path.home() / ".claude" / "projects" / "any", repo.path)
    lay("codex-0.177.3", Path.home() / ".codex" / "sessions" / "2025", repo.path)
    lay("codex-0.130.0", disk / "archived_sessions", repo.path)
    assert take(None)["transcripts"] == 4

    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(disk))
    monkeypatch.setenv("CODEX_HOME", str(disk))
    assert take(None)["transcripts"] == 1


def test_no_other_projects_work_is_imported(repo, tracked, disk, take, tmp_path):
    nested = Repo.create(repo.path / "vendor" / "lib").path
    for number, cwd in enumerate([f"{repo.path}-2", tmp_path, nested, "docs"]):
        write(disk / f"{number}.jsonl", call(cwd, "pytest", 1, REDIS))
    assert take(status=2)["other_projects"] == 4

    write(disk / "ours.jsonl", call(repo.path, "ls"), call(tmp_path, "pytest", 1, REDIS))
    assert take()["transcripts"] == 1
    assert journal(tracked) == []


@pytest.mark.parametrize("fate", ["kept", "deleted", "removed by claude"])
def test_work_in_a_worktree_is_read_from_that_worktrees_top(repo, tracked, disk, take, fate):
    inside = fate == "removed by claude"
    tree = repo.path / (".claude/worktrees/tax" if inside else "../tax")
    repo.git("worktree", "add", "--quiet", tree)
    write(disk / "one.jsonl", call(tree.resolve() / "docs", "make html", 2, REDIS))
    if inside:
        repo.git("worktree", "remove", tree)
    elif fate == "deleted":
        shutil.rmtree(tree)

    take()

    assert results(tracked) == [("failed", "cd docs && make html")]


def test_conversations_are_taken_in_the_order_of_their_times(repo, tracked, disk, take):
    here = repo.path
    write(disk / "a.jsonl", call(here, "mypy", minute=1), call(here, "pytest", minute=3))
    write(disk / "b.jsonl", call(here, "pytest", 1, REDIS, minute=2, session="two"))

    assert take()["fixes"] == 1
    assert [kind for kind, _ in results(tracked)] == ["succeeded", "failed", "succeeded"]


def test_an_old_pass_answers_no_failure_of_today(repo, tracked, disk, take):
    Agent(repo, "today").run("pytest", 1, REDIS)
    write(disk / "one.jsonl", call(repo.path, "pytest"))

    assert take()["fixes"] == 0
    assert tracked.memory_records(memory_types=["gotcha"])[0].content["open"]


def test_a_chore_that_worked_is_news_only_after_it_failed(repo, disk, take):
    copy, error = "cp .env.example .env", "cp: cannot stat '.env.example': No such file"
    runs = [call(repo.path, copy, it % 2, error * (it % 2), minute=it) for it in range(3)]
    write(disk / "one.jsonl", *runs)

    assert (take()["passes"], take()["events"]) == (1, 0)


def test_a_transcript_that_grew_adds_only_its_new_calls(repo, tracked, disk, take):
    failed, passed = call(repo.path, "pytest", 1, REDIS), call(repo.path, "pytest", minute=1)
    write(disk / "one.jsonl", failed, passed[:1])
    take()
    write(disk / "one.jsonl", failed, passed)

    assert take()["already_known"] == 1
    assert results(tracked) == [("failed", "pytest"), ("succeeded", "pytest")]


def test_what_hooks_heard_or_missed_in_a_pause_is_not_imported(repo, tracked, disk, take):
    old, heard, paused = (call(repo.path, it, 1, REDIS) for it in ("mypy", "pytest", "tox"))
    payload = Agent(repo, "one").result("pytest", 1, REDIS)
    send("claude-code", payload | {"tool_use_id": heard[0]["message"]["content"][0]["id"]})
    paused[1]["timestamp"] = journal(tracked)[0].recorded_at
    write(disk / "one.jsonl", old, heard, paused)

    assert take()["already_known"] == 2
    assert results(tracked) == [("failed", "pytest"), ("failed", "mypy")]


@pytest.mark.parametrize("heard", [False, True])
def test_what_was_erased_does_not_come_back(repo, tracked, disk, take, heard):
    said = call(repo.path, "pytest", 1, REDIS)
    write(disk / "one.jsonl", said)
    payload = Agent(repo, "one").result("pytest", 1, REDIS)
    payload["tool_use_id"] = said[0]["message"]["content"][0]["id"]
    send("claude-code", payload) if heard else take()
    tracked.erase(journal(tracked)[0].event_id, reason="private")

    assert take()["events"] == 0
    assert REDIS.encode() not in stored_bytes(repo.path / ".provalume")


def test_a_dry_run_counts_as_the_real_one_and_writes_nothing(repo, tracked, disk, take):
    lay("claude-code-2.1.358", disk, repo.path)

    foreseen = take(dry_run=True)

    assert journal(tracked) == []
    assert take() == foreseen | {"dry_run": False}
    assert take(dry_run=True)["events"] == 0


def test_exclusions_and_redaction_hold_as_for_hooks(repo, disk, capsys):
    rules = '[capture]\nexclude_commands = ["vault"]\nexclude_paths = ["private"]\n'
    repo.write({"provalume.toml": rules})
    write(
        disk / "one.jsonl",
        call(repo.path, "vault read payroll", 1, "error: sealed"),
        call(repo.path, repo.path / "private" / "payroll.py", tool="Edit"),
        call(repo.path, f"deploy --token {TOKEN}", 1, f"error: bad key {TOKEN}\n{ORDER}"),
    )

    with repo.open() as pv:
        import_transcripts(pv._project, disk, dry_run=False, as_json=False)

    assert capsys.readouterr().out.startswith(
        "Imported 2 events from 1 transcript: 1 failed, 0 passed, 0 of those after a failure.\n"
        "Left out: 1 command excluded by the settings.\n"
    )
    stored = stored_bytes(repo.path / ".provalume")
    assert not any(it.encode() in stored for it in ("payroll", TOKEN, ORDER))


def test_a_denied_install_is_no_fix(repo, tracked, disk, take):
    denied = call(repo.path, "pip install redis", 1, content="The user rejected this tool use.")
    write(
        disk / "one.jsonl", call(repo.path, "pytest", 1, REDIS), denied, call(repo.path, "pytest")
    )

    take()

    assert "pip install" not in tracked.preflight(command="pytest").summary


@pytest.mark.parametrize(
    ("command", "said"),
    [("make && grep ok log", ""), ("make", "Command running in background with ID: b1")],
)
def test_a_bare_result_that_may_hide_a_failure_is_no_pass(repo, disk, take, command, said):
    asked, answered = call(repo.path, command, output=said)
    write(disk / "one.jsonl", [asked, answered | {"toolUseResult": None}])

    assert take()["passes"] == 0


def test_calls_made_together_start_where_the_last_one_ended(repo, tracked, disk, take):
    move, make = call(repo.path, "cd docs"), call(repo.path, "make html", 2, REDIS)
    move[1]["cwd"] = make[1]["cwd"] = str(repo.path / "docs")
    write(disk / "one.jsonl", [move[0], make[0], move[1], make[1]])

    take()

    assert results(tracked) == [("failed", "cd docs && make html")]


def test_codex_is_followed_through_polls_and_not_fooled_by_output(repo, tracked, disk, take):
    running = "Wall time: 1\nProcess running with session ID {}\nOutput:\n{}\n".format
    exited = "Wall time: 1\nProcess exited with code {}\nOutput:\n".format
    exchanges = [
        ("exec_command", {"cmd": "pytest"}, running(7, REDIS)),
        ("exec_command", {"cmd": "tox"}, running(8, "Process exited with code 0")),
        ("exec_command", {"cmd": "mypy"}, "rejected by user"),
        ("write_stdin", {"session_id": 7}, exited(1)),
        ("write_stdin", {"session_id": 8, "chars": "q"}, exited(0)),
    ]
    write(disk / "one.jsonl", rollout(repo.path, *exchanges))

    take()

    assert results(tracked) == [("failed", "pytest")]
    assert REDIS in journal(tracked)[0].payload["excerpt"]


def test_numbered_calls_of_two_conversations_are_two_calls(repo, disk, take):
    for session in ("one", "two"):
        meta, *rest = rollout(repo.path, ("shell", {"command": ["tox"]}, "Exit code: 0\nOutput:\n"))
        meta["payload"]["id"] = session
        write(disk / f"{session}.jsonl", [meta], rest)

    assert (take()["passes"], take()["passes"]) == (2, 0)


def test_damaged_and_huge_lines_cost_only_themselves(repo, tracked, disk, take, monkeypatch):
    monkeypatch.setattr(lines, "LONGEST_LINE", 200_000)
    undated, future = call(repo.path, "tox"), call(repo.path, "tox")
    undated[1]["timestamp"], future[1]["timestamp"] = "yesterday", "2999-01-01T00:00:00Z"
    write(disk / "one.jsonl", undated, future, call(repo.path, "pytest", 1, f"\ud800{REDIS}"))
    sound = (disk / "one.jsonl").read_bytes().replace(b"\n", b"\r\n\r\n")
    damage = [b"\xff\x00", b"[1]", b"[" * 100_000, b"x" * 500_000]
    (disk / "one.jsonl").write_bytes(b"\n".join([*damage, sound + b'{"type": "us']))

    assert take()["unreadable_lines"] == 7
    assert results(tracked) == [("failed", "pytest")]


def spoilt(value):
    """Each copy of a value in which one member, at any depth, is of the wrong kind."""
    yield from (None, [7], "\0\ud800")
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from (value | {name: it} for it in spoilt(inner))
    elif isinstance(value, list) and value:
        yield from ([it, *value[1:]] for it in spoilt(value[0]))


@pytest.mark.parametrize("sample", ["claude-code-2.1.358", "codex-0.177.3", "codex-0.130.0"])
def test_a_value_of_the_wrong_kind_anywhere_is_no_error(repo, disk, take, sample):
    lay(sample, disk, repo.path)
    sound = [json.loads(it) for it in (disk / "conversation.jsonl").read_text().splitlines()][:10]
    pairs = list(pairwise(sound))
    write(
        disk / "conversation.jsonl",
        sound[:3],
        *([it, after] for line, after in pairs for it in spoilt(line)),
        *([before, it] for before, line in pairs for it in spoilt(line)),
    )

    assert take(disk / "conversation.jsonl")["failures"]


def test_a_compressed_transcript_that_is_cut_short_is_named_and_not_passed_over(
    repo, tracked, disk, capsys
):
    (disk / "rollout.jsonl.zst").write_bytes(b"\x28\xb5\x2f\xfd")

    assert import_transcripts(tracked._project, disk, dry_run=False, as_json=False) == 2
    assert "rollout.jsonl.zst: check" in capsys.readouterr().err


def test_only_transcripts_are_taken_for_transcripts(disk):
    write(disk / "events.jsonl", [{"event_id": "1", "type": "user", "payload": {"cwd": "/"}}])
    os.mkfifo(disk / "pipe.jsonl")

    assert not any(map(holds_transcripts, [disk, disk / "events.jsonl", disk / "absent"]))
    assert holds_transcripts(SAMPLES) and all(map(holds_transcripts, SAMPLES.glob("*/*.jsonl")))
