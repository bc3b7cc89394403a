"""Copilot, OpenCode, Cursor and VS Code; Gemini CLI's other results; and PowerShell's lines.

Copilot's payloads are spelt as the real client sent them; Cursor's and VS Code's as documented.
"""

import json

import pytest

from tests.agents.hooks import Agent, send
from tests.support import cli_json

MISSING = "FileNotFoundError: [Errno 2] No such file or directory: 'settings.ini'"
DECISION = "keep prices in whole cents"


def copilot(root, status, output, command="make test"):
    told = f"{output}\n<shellId: 0 completed with exit code {status}>"
    result = {"result_type": "success", "text_result_for_llm": told}
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_result": result}
    return opening("copilot", root) | {"hook_event_name": "PostToolUse"} | call


def cursor(root, status, output):
    call = {"tool_name": "Shell", "tool_input": {"command": "make test"}, "cwd": str(root)}
    call["tool_output"] = json.dumps({"exitCode": status, "stdout": output})
    return opening("cursor", root) | {"hook_event_name": "postToolUse"} | call


def vscode(root, _status, output):
    call = {"tool_name": "run_in_terminal", "tool_input": {"command": "make test"}}
    return (
        opening("vscode", root) | {"hookEventName": "PostToolUse", "tool_response": output} | call
    )


def opening(client, root):
    dated = {"timestamp": "2026-03-01T12:00:00.000Z", "cwd": str(root)}
    return {
        "copilot": dated | {"hook_event_name": "SessionStart", "session_id": "one"},
        "vscode": dated | {"hookEventName": "SessionStart", "sessionId": "one"},
        "cursor": {
            "hook_event_name": "sessionStart",
            "conversation_id": "one",
            "cursor_version": "2.5.0",
            "workspace_roots": [str(root)],
        },
    }[client]


RESULT_OF = {"copilot": copilot, "cursor": cursor, "vscode": vscode}


def kinds(pv):
    return [it.event_type for it in pv.events() if it.event_type.startswith("command.")]


@pytest.mark.parametrize("client", RESULT_OF)
@pytest.mark.parametrize("hooks", ["own", "claude-code", "own claude-code", "claude-code own"])
def test_each_run_is_recorded_once_under_the_name_of_its_client(repo, tracked, client, hooks):
    for _ in range(2):
        for name in hooks.replace("own", client).split():
            send(name, RESULT_OF[client](repo.path, 2, f"{MISSING}\nmake: *** [test] Error 1"))

    assert kinds(tracked) == ["command.failed"] * 2
    assert {(it.agent_profile, it.run_id) for it in tracked.events()} == {(client, "one")}


@pytest.mark.parametrize(
    ("client", "key"),
    [
        ("copilot", "additionalContext"),
        ("cursor", "additional_context"),
        ("vscode", "hookSpecificOutput"),
    ],
)
def test_a_briefing_is_given_once_and_in_the_clients_own_form(repo, tracked, client, key):
    cli_json("decide", DECISION)

    first, second = (send(name, opening(client, repo.path)) for name in ("claude-code", client))

    assert list(first) == [key] and DECISION in str(first[key])
    assert second is None


def test_copilots_two_spellings_of_one_result_count_once(repo, tracked):
    snake = copilot(repo.path, 0, "Built")
    told = snake["tool_result"]["text_result_for_llm"]
    camel = {"sessionId": "one", "timestamp": 1, "cwd": str(repo.path), "toolName": "bash"}
    camel["toolArgs"] = json.dumps(snake["tool_input"])
    camel["toolResult"] = {"resultType": "success", "textResultForLlm": told}

    send("copilot", camel)
    assert kinds(tracked) == ["command.succeeded"]
    send("claude-code", snake)
    assert kinds(tracked) == ["command.succeeded"]


@pytest.mark.parametrize(
    "told",
    [
        "<command started in background with shellId: 4>",
        "<shellId: 0 completed with exit code 0>\n<command with shellId: 0 is still running>",
    ],
)
def test_a_command_that_copilot_left_running_is_no_pass(repo, tracked, told):
    payload = copilot(repo.path, 0, "")
    payload["tool_result"]["text_result_for_llm"] = told

    send("copilot", payload)

    assert kinds(tracked) == ["command.noted"]


@pytest.mark.parametrize(("name", "is_read"), [("1-copilot-tool-output-2.txt", True), ("a", False)])
def test_only_copilots_own_file_of_long_output_is_read(repo, tracked, tmp_path, name, is_read):
    (saved := tmp_path / name).write_text(f"{MISSING}\n")
    notice = f"Output too large to read at once (164.9 KB). Saved to: {saved}\nPreview:\n1"

    send("copilot", copilot(repo.path, 2, notice))

    (failure,) = tracked.events()
    assert ("settings.ini" in str(failure.payload)) is is_read


def test_vs_code_proves_nothing_since_it_gives_no_status(repo, tracked):
    send("vscode", vscode(repo.path, 0, "Built"))

    assert kinds(tracked) == ["command.noted"]


@pytest.mark.parametrize(
    ("failure", "recorded"),
    [("error", ["command.failed"]), ("timeout", ["command.noted"]), ("permission_denied", [])],
)
def test_cursors_failure_event_counts_only_if_the_command_ended(repo, tracked, failure, recorded):
    payload = cursor(repo.path, 0, "") | {"hook_event_name": "postToolUseFailure"}
    payload |= {"failure_type": failure, "error_message": f"{MISSING}\nmake: *** [test] Error 1"}

    send("cursor", payload)

    assert kinds(tracked) == recorded


def on_screen(output, width=20):
    lines = output.splitlines()
    rows = [line[at : at + width] for line in lines for at in range(0, len(line), width)]
    return [[{"text": row[:3], "bold": True}, {"text": row[3:].ljust(width)}] for row in rows]


@pytest.mark.parametrize("display", [str, on_screen, lambda output: on_screen(output)[-12:]])
@pytest.mark.parametrize("tag", ["untrusted_context", 'untrusted_context source="shell_remote"'])
@pytest.mark.parametrize(("status", "last"), [(3, "Error: no route"), (0, "Exit Code: 7")])
def test_gemini_clis_status_is_told_from_its_output(repo, tracked, display, tag, status, last):
    output = "".join(f"Checking host number {number}\n" for number in range(20)) + last
    payload = Agent(repo, "one", "gemini-cli").result("make deploy", status, output)
    response = payload["tool_response"]
    response["llmContent"] = f"<{tag}>\n{response['llmContent']}\n</untrusted_context>"
    response["returnDisplay"] = display(output)

    send("gemini-cli", payload)

    assert [it.payload["exit_code"] for it in tracked.events()] == [status]


def test_claude_codes_powershell_tool_meets_the_same_memory_as_bash(repo, tracked):
    first = Agent(repo, "one")
    first.run("pytest tests/unit", 1, MISSING)
    first.edit("settings.ini")
    first.run("pytest tests/unit", 0, "2 passed in 0.01s")
    payload = Agent(repo, "two").result(r"pytest tests\unit", 1, MISSING)

    reply = send("claude-code", payload | {"tool_name": "PowerShell"})

    assert "settings.ini" in str(reply)
    failures = tracked.events(event_types=["command.failed"])
    assert [it.payload["command"] for it in failures] == ["pytest tests/unit"] * 2
