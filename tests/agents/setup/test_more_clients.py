"""Wiring Copilot CLI, OpenCode, Cursor, VS Code and Crush, and any client on Windows."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from provalume.agents.setup import claude_desktop, launch, targets
from provalume.agents.setup.command import found_targets
from provalume.errors import ValidationError
from tests.agents.setup.test_setup import (
    LOCAL,
    health,
    install_at,
    load,
    posix_only,
    put,
    unwire,
    wire,
    worktree,
)
from tests.support import cli, cli_json

HOOKED = ("copilot", "opencode", "cursor", "vscode")
PLUGIN = Path(".opencode/plugins/provalume.js")
needs_pwsh = pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(launch, "on_windows", lambda: True)


@pytest.mark.parametrize("client", [*HOOKED, "crush"])
def test_a_client_is_wired_once_and_leaves_nothing_when_removed(repo, client):
    before = worktree()

    wire(client)
    assert {it.action for it in wire(client).files} == {"unchanged"}
    assert health(client).ok and health(client).detail.startswith("wired")
    assert repo.git("status", "--porcelain") == ""
    unwire(client)

    assert worktree() == before


@pytest.mark.parametrize("client", HOOKED)
def test_a_fix_comes_back_through_the_hooks_that_were_written(repo, client, monkeypatch):
    monkeypatch.setattr("provalume.agents.mcp.sdk.problem", lambda: "It is absent")
    monkeypatch.setenv("PROVALUME_HOOK_SECONDS", "9")

    (check,) = wire(client, verify=True).checks

    assert check.ok, check.detail


def test_each_server_entry_has_its_clients_shape(repo):
    for client in ("opencode", "vscode", "crush"):
        wire(client)

    started = [*launch.program(), "serve-mcp", "--agent", "opencode"]
    assert load("opencode.json")["mcp"]["provalume"] == {"type": "local", "command": started}
    assert load(".vscode/mcp.json")["servers"]["provalume"]["type"] == "stdio"
    assert load("crush.json")["mcp"]["provalume"]["type"] == "stdio"


def test_a_users_own_hook_in_a_flat_list_is_kept(repo):
    theirs = {"version": 1, "hooks": {"preToolUse": [{"command": "./guard.sh"}]}}
    path = put(".cursor/hooks.json", theirs)

    wire("cursor", hold=True)
    guard, ours = load(path)["hooks"]["preToolUse"]
    put(path, load(path) | {"edited": True})
    unwire("cursor")

    assert (guard, ours["matcher"]) == ({"command": "./guard.sh"}, "Shell")
    assert ours["command"].endswith(" hook cursor --hold || true")
    assert load(path) == theirs | {"edited": True}


def test_the_plugins_code_is_renewed_and_its_mode_kept(repo):
    wire("opencode", hold=True)
    current = PLUGIN.read_text()
    PLUGIN.write_text(current.replace("runHook", "olderName"))

    assert wire("opencode").hold
    assert PLUGIN.read_text() == current


def test_a_plugin_of_the_users_own_is_not_overwritten(repo):
    put(PLUGIN, "export const Mine = async () => ({})\n")

    with pytest.raises(ValidationError, match="rename it"):
        wire("opencode")


def test_a_client_is_found_by_its_program_or_its_folder(monkeypatch):
    monkeypatch.setattr(targets.shutil, "which", lambda name: None)
    with pytest.raises(ValidationError, match="No agent client"):
        found_targets(removing=False)

    monkeypatch.setattr(targets.shutil, "which", lambda name: name == "copilot")
    (Path.home() / ".codex").mkdir()

    assert [it.name for it in found_targets(removing=False)] == ["codex", "copilot"]


def test_with_no_client_named_all_that_are_found_are_wired_or_none(repo):
    for folder in (".codex", ".cursor"):
        (Path.home() / folder).mkdir()
    broken = put(".cursor/hooks.json", "{")
    before = worktree()
    assert (cli("setup").returncode, worktree()) == (2, before)
    broken.write_text("{}")

    assert {"codex", "cursor"} <= {it["client"] for it in cli_json("setup")["clients"]}
    assert Path(".codex/hooks.json").exists()
    assert cli("setup", "--remove").returncode == 0
    assert not Path(".codex").exists()


def test_on_windows_claude_code_starts_the_hook_with_no_shell(repo, windows):
    older = {"type": "command", "command": "provalume hook claude-code || true"}
    put(LOCAL, {"hooks": {"SessionStart": [{"hooks": [older]}]}})

    wire()

    ((hook,),) = (group["hooks"] for group in load(LOCAL)["hooks"]["SessionStart"])
    assert [hook["command"], *hook["args"]] == [*launch.program(), "hook", "claude-code"]
    assert health().ok


@posix_only
@needs_pwsh
def test_the_powershell_line_works_and_exits_0_when_the_program_breaks_or_goes(
    repo, windows, tmp_path, monkeypatch
):
    script = install_at(tmp_path / "O'Neil’s $tools", monkeypatch)
    wire("copilot")
    cli_json("decide", "keep prices in whole cents")
    (hook,) = load(".github/hooks/provalume.json")["hooks"]["SessionStart"]
    payload = {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(repo.path)}

    def fire():
        line = ["pwsh", "-NoProfile", "-Command", hook["powershell"]]
        done = subprocess.run(line, input=json.dumps(payload), capture_output=True, text=True)
        assert done.returncode == 0
        return done.stdout

    assert launch.read_handler(hook).program == str(script)
    assert "whole cents" in json.loads(fire())["additionalContext"]
    script.write_text("#!/bin/sh\nexit 2\n")
    assert fire() == ""
    script.unlink()
    assert fire() == ""


@pytest.mark.parametrize("words", [[], ["hook"], ["hook", "--new"], ["hook", "codex", "--db"]])
def test_no_way_of_starting_a_hook_is_a_usage_error(repo, words):
    done = cli(*words, env={"CLAUDE_PROJECT_DIR": os.getcwd()}, stdin=b"{}")  # noqa: PTH109

    assert (done.returncode, done.stdout) == (0, "")


def test_the_packaged_claude_desktop_has_a_configuration_of_its_own(tmp_path, monkeypatch):
    roaming = tmp_path / "AppData" / "Roaming"
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    monkeypatch.setattr(claude_desktop, "_windows_app_data", lambda: roaming)
    name = "Claude/claude_desktop_config.json"
    assert claude_desktop.desktop_file() == roaming / name

    private = put(tmp_path / "AppData/Local/Packages/Claude_pz8/LocalCache/Roaming" / name, {})

    assert claude_desktop.desktop_file() == private
