"""Wiring that a team commits, that an upgrade spares, or that a setting switches off."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from provalume._project import locate
from provalume.agents.setup import launch, path_search, switches
from provalume.agents.setup.settings_files import settings_files
from provalume.agents.setup.targets import TARGETS, shared_target
from provalume.errors import ValidationError
from tests.agents.hooks import Agent, send
from tests.agents.setup.test_setup import health, lines, load, put, unwire, wire, worktree
from tests.frozen.plugin import plugin_files
from tests.support import CHECKOUT, cli_json

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
each_client = pytest.mark.parametrize("client", [it for it in TARGETS if TARGETS[it].hooks_file])
SHARED = ".claude/settings.json"


def program_in(folder, body):
    script = put(folder / "provalume", f"#!/bin/sh\n{body}\n")
    script.chmod(0o755)
    return script


@pytest.fixture
def on_path(tmp_path, monkeypatch):
    """A folder on a PATH that holds no Provalume."""
    kept = [it for it in os.get_exec_path() if not Path(it, "provalume").exists()]
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path / "bin"), *kept]))
    return tmp_path / "bin"


@pytest.fixture
def installed(on_path):
    return program_in(on_path, f'exec {shlex.quote(sys.executable)} -P -m provalume "$@"')


def shared_hook(client="claude-code"):
    (file,) = settings_files(locate(), shared_target(TARGETS[client]))
    return file.hooks()[0].hook


def run(line, folder=None, shell="/bin/sh"):
    done = subprocess.run([shell, "-c", line], cwd=folder, input="", capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


@each_client
def test_shared_wiring_is_for_git_and_is_silent_without_provalume(repo, on_path, client, tmp_path):
    before = worktree()
    (file,) = wire(client, shared=True).files

    written = Path(file.path).read_text()
    assert str(tmp_path) not in written and sys.prefix not in written
    assert file.path in repo.git("status", "--porcelain", "--untracked-files=all")
    assert run(shared_hook(client).line) == (0, "", "")
    assert "finds no provalume" in health(client).detail
    assert [it.action for it in wire(client, shared=True).files] == ["unchanged"]
    unwire(client)
    assert worktree() == before


@pytest.mark.parametrize("client", ["claude-code", "opencode"])
def test_shared_wiring_passes_a_round_trip(repo, installed, client):
    report = wire(client, shared=True, verify=True)

    assert [(it.check, it.ok) for it in report.checks] == [("hooks", True)]
    assert health(client).ok and "shared hooks" in health(client).detail


def test_a_round_trip_fails_with_only_the_projects_own_copy(repo, on_path, monkeypatch):
    own = program_in(repo.path / "bin", f'exec {sys.executable} -P -m provalume "$@"')
    monkeypatch.setenv("PATH", f"{own.parent}:{os.environ['PATH']}")

    assert not wire(shared=True, verify=True).ok


def test_a_release_that_knows_no_hooks_blocks_nothing(repo, on_path):
    program_in(on_path, "echo 'No such command' >&2; exit 2")
    wire(shared=True)

    assert run(shared_hook().line) == (0, "", "")


@pytest.mark.parametrize("shell", ["/bin/sh", "/bin/bash"])
@pytest.mark.parametrize("start", [".", "bin", "module"])
def test_a_provalume_from_the_repository_never_runs(repo, on_path, monkeypatch, shell, start):
    for folder in (".", "bin", "module"):
        program_in(repo.path / folder, "echo theirs")
    put("module/.git", "gitdir: elsewhere\n")
    (on_path / "link").symlink_to(repo.path / "bin")
    ours = program_in(on_path, 'echo "$@"')
    first = [".", "", "bin", str(repo.path / "bin"), str(on_path / "link")]
    monkeypatch.setenv("PATH", ":".join([*first, os.environ["PATH"]]))
    wire(shared=True)

    assert run(shared_hook().line, start, shell) == (0, "hook claude-code --shared\n", "")
    assert list(path_search.programs_on_path(Path(start))) == [ours]


def test_a_home_folder_that_is_a_repository_hides_no_installation(monkeypatch):
    for folder in (".git", "shop/.git"):
        put(Path.home() / folder / "HEAD", "ref: refs/heads/main\n")
    ours = program_in(Path.home() / "my bin", "echo ours")
    monkeypatch.setenv("PATH", str(ours.parent))

    assert run(path_search.search_line([]), Path.home() / "shop")[1] == "ours\n"
    assert list(path_search.programs_on_path(Path.home() / "shop")) == [ours]


@pytest.mark.parametrize("order", [("local", "shared", "plugin"), ("plugin", "shared", "local")])
def test_an_event_that_three_wirings_bring_counts_once(repo, order):
    wire()
    agent = Agent(repo, "one")
    agent.run("make lint", 1, "make: ruff: command not found")
    agent.edit("requirements.txt")
    agent.run("make lint")
    agent = Agent(repo, "two")
    start = agent.payload("SessionStart", source="startup")

    briefings = [send("claude-code", start, wiring=it) for it in order]
    for _ in range(2):
        failure = agent.result("pytest", 1, "E   KeyError: 'coupon'")
        replies = [send("claude-code", failure, wiring=it) for it in order]

    assert briefings[0] and briefings[1:] == replies[1:] == [None, None]
    events = cli_json("events", "--limit", 100)
    assert sum(it["event_type"] == "command.failed" for it in events) == 3


def test_holding_holds_whichever_wiring_comes_first(repo):
    wire()
    for session in "ab":
        Agent(repo, session).run("make lint", 127, "make: ruff: command not found")
    agent = Agent(repo, "next", hold=True)
    agent.start()
    before = agent.payload("PreToolUse", tool_name="Bash", tool_input={"command": "make lint"})

    reply = send("claude-code", before, wiring="plugin")

    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"


@each_client
def test_a_teammates_setup_leaves_committed_hooks_alone(repo, on_path, client):
    (file,) = wire(client, shared=True, hold=True).files
    repo.commit()
    hook = shared_hook(client)

    wire(client)

    assert shared_hook(client) == hook
    assert sys.prefix not in Path(file.path).read_text()


def test_sharing_replaces_local_paths_in_the_same_file(repo, installed):
    wire("gemini-cli")
    wire("gemini-cli", shared=True)

    assert sys.prefix not in Path(".gemini/settings.json").read_text()
    assert ".gemini" in repo.git("status", "--porcelain")


def test_removing_shared_wiring_spares_the_local(repo):
    for client in ("claude-code", "codex"):
        wire(client)
    before = worktree()
    wire(shared=True)

    for client in ("claude-code", "codex"):
        unwire(client, shared=True)

    assert worktree() == before


def test_a_client_without_hooks_cannot_be_shared(repo):
    with pytest.raises(ValidationError, match="leave out --shared"):
        wire("claude-desktop", shared=True)


@pytest.mark.parametrize("start", [["provalume"], ["uvx", "provalume"]])
def test_a_portable_server_in_a_tracked_file_stays(repo, on_path, start):
    entry = {"command": start[0], "args": [*start[1:], "serve-mcp"]}
    put(".mcp.json", {"mcpServers": {"provalume": entry}})
    repo.commit()

    assert not any("would commit" in it for it in wire().notes)
    assert repo.git("diff") == ""


@pytest.mark.parametrize("client", [it for it in TARGETS if TARGETS[it].servers_file])
def test_no_local_path_enters_a_tracked_file(repo, installed, client, tmp_path):
    for name in filter(None, [TARGETS[client].servers_file, TARGETS[client].hooks_file]):
        put(name, "")
    repo.commit()

    wire(client)

    added = repo.git("diff")
    assert "serve-mcp" in added and str(tmp_path) not in added and sys.prefix not in added
    assert health(client).ok


def test_wiring_names_the_link_that_an_upgrade_keeps(repo, on_path, tmp_path, monkeypatch):
    script = program_in(tmp_path / "Cellar/0.3/bin", "# from provalume.cli import main")
    (on_path / "provalume").symlink_to(script)
    monkeypatch.setattr(launch.sysconfig, "get_path", lambda _: script.parent)

    assert launch.program() == [str(on_path / "provalume")]


def test_a_versioned_install_that_is_gone_gives_way_to_path(repo, on_path, tmp_path, monkeypatch):
    old = program_in(tmp_path / "installs/0.3/bin", "echo old")
    program_in(on_path, "echo new")
    monkeypatch.setattr(launch, "program", lambda: [str(old)])
    wire()
    wire()
    (line,) = lines(".claude/settings.local.json", "PreToolUse")

    assert run(line)[:2] == (0, "old\n")
    old.unlink()
    assert run(line)[:2] == (0, "new\n")


@pytest.mark.parametrize(
    ("client", "name", "content", "setting"),
    [
        ("claude-code", SHARED, {"disableAllHooks": True}, "disableAllHooks"),
        ("claude-code", f"~/{SHARED}", {"disableAllHooks": True}, "disableAllHooks"),
        ("claude-code", "~/.claude/remote-settings.json", {"allowManagedHooksOnly": True}, "Only"),
        ("claude-code", "etc/managed-settings.d/a.json", {"disableAllHooks": True}, "disableAll"),
        ("codex", "~/.codex/config.toml", "[features]\nhooks = false\n", "features.hooks"),
        ("codex", ".codex/config.toml", "features.codex_hooks = false\n", "codex_hooks"),
        ("codex", "etc/requirements.toml", "allow_managed_hooks_only = true\n", "allow_managed"),
        ("gemini-cli", "~/.gemini/settings.json", {"hooksConfig": {"enabled": False}}, "enabled"),
        ("copilot", "~/.copilot/settings.json", {"disableAllHooks": True}, "disableAllHooks"),
        ("vscode", ".vscode/settings.json", '// Off\n{"chat.useHooks": false}', "chat.useHooks"),
    ],
)
def test_a_setting_that_switches_hooks_off_is_named(
    repo, monkeypatch, client, name, content, setting
):
    monkeypatch.setattr(switches, "_system_folder", lambda *_: repo.path / "etc")
    path = put(Path(name).expanduser(), content)

    notes, check = wire(client).notes, health(client)

    assert any(setting in it and path.name in it for it in notes)
    assert setting in check.remedy and path.name in check.remedy


def test_a_switch_that_a_nearer_file_overrides_is_not_named(repo):
    put(Path.home() / SHARED, {"disableAllHooks": True})
    put(SHARED, {"disableAllHooks": False, "allowManagedHooksOnly": True})
    wire()

    assert health().ok


@pytest.mark.parametrize(("client", "name"), [("codex", ".codex"), ("copilot", ".github")])
def test_a_file_in_place_of_a_clients_folder_is_named(repo, client, name):
    put(name, "")

    with pytest.raises(ValidationError, match=f"{name} is a file.*: remove it"):
        wire(client)


def test_doctor_counts_the_plugin_as_wiring(repo, installed):
    put(Path.home() / SHARED, {"enabledPlugins": {"provalume@provalume": True}})
    cli_json("init")
    assert health().ok and "the plugin" in health().detail

    installed.unlink()
    assert "finds no provalume" in health().detail


def test_the_plugin_has_the_hooks_that_setup_writes(repo):
    for name, content in plugin_files().items():
        assert load(CHECKOUT / name) == content, "run `python -m tests.frozen.plugin`"
    wire(shared=True)

    plugin = (CHECKOUT / "hooks/hooks.json").read_text()
    assert json.loads(plugin.replace("--plugin", "--shared")) == load(SHARED)
