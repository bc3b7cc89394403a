"""Every payload that the real clients were seen to send gives the right evidence, or none."""

import json

import pytest

from tests.agents.hooks import CLIENTS, PAYLOADS, Agent, recorded, send

FAILED = ("command.failed", "./check.sh", "verified")
HIDDEN = ("command.failed", "./check.sh", "observed")
MISSING = ("command.failed", "nosuchcmd", "verified")
# Payloads that are not listed leave no memory.
MEMORIES = {
    "claude-code/PostToolUse-pipe": HIDDEN,
    "claude-code/PostToolUseFailure-cd-fail": (
        "command.failed",
        "cd sub && ../check.sh",
        "verified",
    ),
    "claude-code/PostToolUseFailure-fail": FAILED,
    "claude-code/PostToolUseFailure-long-fail": FAILED,
    "claude-code/PostToolUseFailure-notfound": MISSING,
    "claude-code/PostToolUseFailure-subagent-fail": FAILED,
    # Codex's transcript is not at hand for these, so only output that ends in an error shows one.
    "codex/PostToolUse-code-mode-fail": HIDDEN,
    "codex/PostToolUse-fail": HIDDEN,
    "codex/PostToolUse-long-fail": HIDDEN,
    "codex/PostToolUse-notfound": ("command.failed", "nosuchcmd", "observed"),
    "codex/PostToolUse-pipe": HIDDEN,
    "codex/PostToolUse-polled-fail": HIDDEN,
    "codex/PostToolUse-subagent-fail": HIDDEN,
    "gemini-cli/AfterTool-fail": FAILED,
    "gemini-cli/AfterTool-long-fail-shortened": FAILED,
    "gemini-cli/AfterTool-notfound": MISSING,
    "gemini-cli/AfterTool-pipe": HIDDEN,
    "gemini-cli/AfterTool-subagent-fail": FAILED,
}
EDITS = {"edit": "app.py", "write": "new.py"}
NAMES = [
    f"{path.parent.name}/{path.stem}"
    for path in sorted(PAYLOADS.glob("*/*.json"))
    if not path.stem.startswith("transcript-")
]


def claims(pv):
    found = [it for it in pv.memory_records() if it.memory_type in ("gotcha", "procedural")]
    kinds = [pv.events(event_types=["command.failed", "command.succeeded"])[0] for _ in found]
    return [
        (event.event_type, it.content["command"], it.trust_state)
        for event, it in zip(kinds, found, strict=True)
    ]


@pytest.mark.parametrize("name", NAMES)
def test_a_captured_payload_gives_its_evidence_and_nothing_else(repo, tracked, name):
    client, case = name.split("/")
    (repo.path / "sub").mkdir()

    assert send(client, recorded(client, case, repo.path)) is None

    assert claims(tracked) == ([MEMORIES[name]] if name in MEMORIES else [])
    edited = [it.payload["files"] for it in tracked.events(event_types=["edit.noted"])]
    after, _, tool = case.partition("-")
    is_edit = after in ("PostToolUse", "AfterTool") and tool in EDITS
    assert edited == ([[EDITS[tool]]] if is_edit else [])
    assert {it.source for it in tracked.events()} <= {"adapter"}
    assert not list(repo.path.glob(".provalume/*-hooks/errors.log"))


@pytest.mark.parametrize("case", ["fail", "polled-fail"])
def test_codex_has_its_status_and_whole_output_from_the_transcript(repo, tracked, tmp_path, case):
    lines = [recorded("codex", f"transcript-{it}", repo.path) for it in ("pass", case)]
    transcript = tmp_path / "rollout.jsonl"
    transcript.write_text("\n".join([*map(json.dumps, lines), "{half a line"]))
    payload = recorded("codex", f"PostToolUse-{case}", repo.path)

    send("codex", payload | {"transcript_path": str(transcript)})

    assert claims(tracked) == [FAILED]
    assert tracked.events()[-1].payload["exit_code"] == 3


@pytest.mark.parametrize("client", CLIENTS)
def test_one_success_and_one_failure_are_stored(repo, tracked, client):
    agent = Agent(repo, "one", client)

    agent.run("make build")
    agent.run("make lint", 2, "a.c:1: error: unused variable 'x'")

    assert [it.event_type for it in tracked.events()] == ["command.succeeded", "command.failed"]
    assert {(it.run_id, it.agent_profile, it.commit_sha) for it in tracked.events()} == {
        ("one", client, repo.head)
    }


@pytest.mark.parametrize(
    ("client", "case"),
    [
        ("claude-code", "PostToolUse-background"),
        ("claude-code", "PostToolUse-timeout"),
        ("claude-code", "PostToolUse-grep-nomatch"),
        ("claude-code", "PostToolUseFailure-timeout-killed"),
        ("claude-code", "PostToolUseFailure-signal"),
        ("codex", "PostToolUse-pass"),
        ("gemini-cli", "AfterTool-background"),
        ("gemini-cli", "AfterTool-timeout"),
        ("gemini-cli", "AfterTool-signal"),
    ],
)
def test_a_command_with_no_status_of_its_own_neither_passes_nor_fails(repo, tracked, client, case):
    payload = recorded(client, case, repo.path)
    payload["tool_input"]["command"] = "make test"

    send(client, payload)

    assert [it.event_type for it in tracked.events()] == ["command.noted"]


def test_a_pass_that_prints_an_exit_code_is_a_pass(repo, tracked):
    payload = recorded("gemini-cli", "AfterTool-pass-prints-exit-code", repo.path)
    payload["tool_input"]["command"] = "make test"

    send("gemini-cli", payload)

    assert [it.event_type for it in tracked.events()] == ["command.succeeded"]


def test_output_whose_end_was_cut_off_does_not_name_an_error(repo, tracked):
    payload = recorded("claude-code", "PostToolUseFailure-long-fail", repo.path)

    send("claude-code", payload)

    assert tracked.memory_records(memory_types=["gotcha"])[0].content["causes"] == []


@pytest.mark.parametrize("seen_before", [True, False])
def test_a_line_that_changes_directory_is_read_from_where_it_started(repo, tracked, seen_before):
    (repo.path / "sub").mkdir()
    for case in ["PreToolUse-subdir"] * seen_before + ["PostToolUse-subdir"]:
        payload = recorded("claude-code", case, repo.path)
        payload["tool_input"]["command"] = "cd sub && make"
        send("claude-code", payload)

    assert claims(tracked) == [("command.succeeded", "cd sub && make", "verified")]


def test_a_payload_that_is_delivered_twice_counts_once(repo, tracked):
    for _ in range(2):
        send("claude-code", recorded("claude-code", "PostToolUseFailure-fail", repo.path))

    assert len(tracked.events()) == 1
