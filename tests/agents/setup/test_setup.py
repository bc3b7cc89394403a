import json
import os
import shlex
import stat
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from provalume._project import locate
from provalume.agents.hooks.clients import client_named
from provalume.agents.mcp import sdk
from provalume.agents.setup import files, launch, setup_diagnoses
from provalume.agents.setup.command import set_up, take_out
from provalume.agents.setup.targets import target_named
from provalume.errors import ValidationError
from tests.agents.hooks import Agent
from tests.support import TOKEN, Repo, cli, cli_json, fail

HOOKS = {
    "claude-code": ".claude/settings.local.json",
    "codex": ".codex/hooks.json",
    "gemini-cli": ".gemini/settings.json",
}
LOCAL = Path(HOOKS["claude-code"])
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint --fast"}]}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, modes or a POSIX shell")


def wire(client="claude-code", **options):
    return set_up(locate(), target_named(client), **options)


def unwire(client="claude-code", **options):
    return take_out(locate(), target_named(client), **options)


def put(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    spelt = json.dumps(content, indent=2) + "\n" if isinstance(content, dict) else content
    path.write_bytes(spelt.encode() if isinstance(spelt, str) else spelt)
    return path


def load(name):
    return json.loads(Path(name).read_text(encoding="utf-8"))


def worktree():
    """Every file and folder that is neither git's nor the store's."""
    paths = (it for it in Path().rglob("*") if it.parts[0] not in (".git", ".provalume"))
    return {it.as_posix(): it.is_file() and it.read_bytes() for it in paths}


def lines(name, event):
    return [it["command"] for group in load(name)["hooks"][event] for it in group["hooks"]]


def health(client="claude-code"):
    return next(it for it in setup_diagnoses(locate()) if it.check == client)


def install_at(folder, monkeypatch):
    """Make setup believe that this installation's script is in `folder`."""
    script = put(folder / "provalume", f'#!/bin/sh\nexec {shlex.join(launch.program())} "$@"\n')
    script.chmod(0o755)
    monkeypatch.setattr(launch, "program", lambda: [str(script)])
    return script


@pytest.fixture
def no_sdk(monkeypatch):
    def absent(name):
        raise sdk.metadata.PackageNotFoundError(name)

    monkeypatch.setattr(sdk.metadata, "version", absent)


@pytest.mark.parametrize(("client", "timeout"), list(zip(HOOKS, (10, 10, 10_000), strict=True)))
def test_every_event_gets_one_hook_that_cannot_fail(repo, client, timeout):
    wire(client)

    hooks = load(HOOKS[client])["hooks"]
    assert {event: group.get("matcher") for event, (group,) in hooks.items()} == dict(
        client_named(client).events
    )
    for event, (group,) in hooks.items():
        (hook,) = group["hooks"]
        assert hook["timeout"] == (3 if (client, event) == ("codex", "SessionEnd") else timeout)
        assert hook["command"].endswith(f" hook {client} || true")
        assert Path(shlex.split(hook["command"])[0]).is_absolute()
    assert locate().has_store


def test_claude_code_is_heard_after_failures_as_well_as_passes(repo):
    wire()

    assert {"PostToolUse", "PostToolUseFailure"} <= load(LOCAL)["hooks"].keys()


def test_each_server_is_launched_under_its_clients_name(repo):
    for client in (*HOOKS, "cursor"):
        wire(client)

    def options(settings, key="mcpServers"):
        arguments = settings[key]["provalume"]["args"]
        return arguments[arguments.index("serve-mcp") + 1 :]

    codex = tomllib.loads(Path(".codex/config.toml").read_text())
    assert options(codex, "mcp_servers") == ["--agent", "codex"]
    assert options(load(".mcp.json")) == ["--agent", "claude-code"]
    assert options(load(".gemini/settings.json")) == ["--agent", "gemini-cli"]
    assert options(load(".cursor/mcp.json")) == ["--agent", "cursor", "--root", str(repo.path)]


@pytest.mark.parametrize("client", HOOKS)
def test_foreign_entries_survive_two_setups_and_ours_appears_once(repo, client):
    event = next(name for name, matcher in client_named(client).events.items() if matcher)
    theirs = {"autoMemoryEnabled": True, "hooks": {event: [THEIRS], "Stop": [THEIRS]}}
    put(HOOKS[client], theirs)

    wire(client)
    once = worktree()
    again = wire(client)

    assert worktree() == once
    assert {it.action for it in again.files} == {"unchanged"}
    assert lines(HOOKS[client], event) == ["lint --fast", launch.hook_line(client, hold=False)]
    assert load(HOOKS[client])["hooks"]["Stop"] == [THEIRS]
    assert load(HOOKS[client])["autoMemoryEnabled"] is True


def test_a_users_own_line_around_our_program_is_foreign(repo):
    line = "provalume hook claude-code | tee hooks.log"
    put(LOCAL, {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": line}]}]}})
    before = worktree()

    unwire()

    assert worktree() == before


def test_an_old_installations_hooks_are_replaced_where_they_stand(repo):
    old = {"type": "command", "command": "'/old env/bin/provalume' hook codex || true"}
    shared = {"matcher": "Bash", "hooks": [old, *THEIRS["hooks"]]}
    stale = {"PreToolUse": [{"hooks": [old]}, shared, {"hooks": [old]}], "Gone": [{"hooks": [old]}]}
    put(HOOKS["codex"], {"hooks": stale})

    wire("codex")

    ours = launch.hook_line("codex", hold=False)
    assert lines(HOOKS["codex"], "PreToolUse") == [ours, "lint --fast"]
    assert "Gone" not in load(HOOKS["codex"])["hooks"]


def test_holding_lasts_until_it_is_turned_off(repo):
    wire(hold=True)
    assert wire().hold
    assert lines(LOCAL, "PreToolUse")[0].endswith(" --hold || true")

    wire(hold=False)

    assert lines(LOCAL, "PreToolUse") == [launch.hook_line("claude-code", hold=False)]


def test_limits_that_the_user_gave_our_server_outlive_a_second_setup(repo):
    old = {"command": "/old/provalume", "args": ["serve-mcp", "--read-only"], "env": {"A": "1"}}
    put(".mcp.json", {"mcpServers": {"provalume": old}})

    wire()

    entry = load(".mcp.json")["mcpServers"]["provalume"]
    assert entry["command"] == launch.program()[0]
    assert (entry["args"][-1], entry["env"]) == ("--read-only", {"A": "1"})


def test_another_server_with_our_name_is_left_alone_and_named(repo):
    before = put(".mcp.json", {"mcpServers": {"provalume": {"type": "http"}}}).read_bytes()

    report = wire()
    unwire()

    assert not report.mcp and "another server named provalume" in report.notes[0]
    assert Path(".mcp.json").read_bytes() == before


@pytest.mark.parametrize(
    ("client", "name", "content"),
    [
        ("claude-code", ".mcp.json", '{"mcpServers": {'),
        ("claude-code", ".mcp.json", '{"mcpServers": []}'),
        ("claude-code", ".mcp.json", "[]"),
        ("claude-code", ".mcp.json", '{"a": 1, "a": 2}'),
        ("claude-code", ".mcp.json", "{} // Claude Code allows no comments"),
        ("claude-code", ".mcp.json", "{}".encode("utf-16")),
        ("claude-code", ".mcp.json", "[" * 50_000),
        ("claude-code", HOOKS["claude-code"], '{"hooks": {"PreToolUse": {}}}'),
        ("codex", ".codex/config.toml", "[mcp_servers\n"),
        ("codex", ".codex/config.toml", "mcp_servers = 1\n"),
        ("codex", ".codex", "a file where the folder belongs"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_malformed_file_is_named_and_nothing_is_written(repo, client, name, content):
    put(name, content)
    before = worktree()

    with pytest.raises(ValidationError, match=Path(name).name):
        wire(client)

    assert worktree() == before
    assert not locate().has_store


ODD_FILES = {
    ".claude/settings.local.json": b'\xef\xbb\xbf{\r\n\t"env": {"N": "\\u00e9", "F": 1.50}\r\n}',
    ".mcp.json": b'{"mcpServers":{"db":{"command":"db"}}}',
    ".gemini/settings.json": b'// Ours\n{\n    "hooks": {},\n    "ui": {} // plain\n}\n',
    ".codex/config.toml": b'# Ours\r\nmodel = "m"  # why\r\n\r\n[mcp_servers.db]\r\ncommand = "db"',
    ".codex/hooks.json": b"",
}


def test_a_files_own_spelling_and_comments_are_kept(repo):
    for name, content in ODD_FILES.items():
        put(name, content)
    for client in HOOKS:
        wire(client)

    local, _, gemini, codex, _ = (Path(name).read_bytes() for name in ODD_FILES)
    assert local.startswith(ODD_FILES[HOOKS["claude-code"]][:-3] + b',\r\n\t"hooks": {\r\n\t\t"')
    assert local.count(b"\n") == local.count(b"\r\n")
    assert gemini.startswith(b'// Ours\n{\n    "hooks": {\n        "')
    assert b'"ui": {}, // plain\n    "mcpServers"' in gemini
    assert codex.startswith(ODD_FILES[".codex/config.toml"])
    assert codex.count(b"\n") == codex.count(b"\r\n")
    assert all(health(client).ok for client in HOOKS)


@pytest.mark.parametrize("existing", [{}, ODD_FILES], ids=["fresh", "odd"])
def test_removal_restores_every_byte_and_keeps_the_memories(repo, existing):
    for name, content in existing.items():
        put(name, content)
    before = worktree()
    for client in HOOKS:
        wire(client)
        wire(client, hold=True)
    with repo.open() as pv:
        fail(pv)

    for client in HOOKS:
        unwire(client)

    assert worktree() == before
    with repo.open() as pv:
        assert pv.preflight(command="pytest").matched


@pytest.mark.parametrize("set_up_again", [False, True])
def test_removal_keeps_what_the_user_changed_since(repo, set_up_again):
    wire()
    settings = load(LOCAL) | {"model": "fast"}
    settings["hooks"]["PreToolUse"][0]["hooks"] += THEIRS["hooks"]
    put(LOCAL, settings)
    if set_up_again:
        wire(hold=True)

    unwire()

    assert load(LOCAL)["model"] == "fast"
    assert list(load(LOCAL)["hooks"]) == ["PreToolUse"]
    assert lines(LOCAL, "PreToolUse") == ["lint --fast"]
    assert not Path(".mcp.json").exists()


def test_removal_keeps_the_comment_above_a_later_table(repo):
    wire("codex")
    config, later = Path(".codex/config.toml"), '# Needed for CI\n[profiles.ci]\nmodel = "m"\n'
    config.write_text(f"{config.read_text()}\n{later}")

    unwire("codex")

    assert config.read_text().lstrip() == later


def test_removal_needs_no_store_and_makes_none(repo):
    before = worktree()
    wire()
    Path(".provalume").rename(repo.path.parent / "moved")

    unwire()

    assert worktree() == before | {".claude": False}
    assert not Path(".provalume").exists()


def test_a_backup_is_private_and_out_of_gits_sight(repo):
    original = put(".mcp.json", {"mcpServers": {"db": {"env": {"KEY": TOKEN}}}}).read_bytes()

    backup = Path(wire().files[1].backup)

    assert backup.read_bytes() == original
    assert os.name != "posix" or stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert ".provalume" not in repo.git("status", "--porcelain", "--untracked-files=all")


def test_printing_changes_nothing_and_shows_no_other_servers_key(repo):
    put(".mcp.json", json.dumps({"mcpServers": {"db": {"env": {"KEY": TOKEN}}}}))
    before = worktree()

    done = cli("setup", "claude-code", "--print")

    assert "Would update .mcp.json" in done.stdout and "hook claude-code || true" in done.stdout
    assert TOKEN not in done.stdout
    assert worktree() == before and not locate().has_store


def test_the_user_hears_of_paths_that_git_would_commit(repo):
    put(".mcp.json", "{}")
    assert "paths in .mcp.json:" in wire().notes[-1]

    put(".gitignore", ".mcp.json\n")
    assert wire().notes == ()

    repo.git("add", "--force", ".mcp.json")
    assert "paths in .mcp.json:" in wire().notes[0]


def test_files_that_setup_makes_are_out_of_gits_sight_until_removal(repo, tracked):
    exclude = repo.path / ".git" / "info" / "exclude"
    before = exclude.read_bytes()

    assert wire(write=False).notes == wire().notes != ()
    assert repo.git("status", "--porcelain") == ""
    unwire()
    assert exclude.read_bytes() == before


def test_work_that_was_tested_beside_our_files_still_lands(repo, tracked):
    wire()
    repo.switch("tax", create=True)
    agent = Agent(repo, "one")
    agent.edit("cart.py")
    agent.run("pytest")
    repo.git("commit", "--quiet", "-m", "Add tax", "cart.py")
    repo.switch("main")
    repo.git("merge", "tax")

    tracked.scan()

    assert tracked.memory_records(memory_types=["procedural"])[0].is_landed


def test_codex_in_a_linked_worktree_needs_the_main_one_wired_too(repo, monkeypatch):
    repo.git("worktree", "add", "--quiet", "../tax")
    monkeypatch.chdir("../tax")
    assert f"{repo.path}: run setup there too" in wire("codex").notes[0]
    assert not health("codex").ok

    set_up(locate(root=repo.path), target_named("codex"))
    assert wire("codex").notes == () and health("codex").ok


def test_setup_from_a_subfolder_writes_at_the_top(repo, monkeypatch):
    monkeypatch.chdir("docs")

    wire()

    assert (repo.path / LOCAL).exists() and os.listdir() == ["guide.md"]  # noqa: PTH208


def test_the_home_folder_is_no_project(monkeypatch):
    monkeypatch.chdir(Path.home())

    with pytest.raises(ValidationError, match="home folder"):
        wire("gemini-cli")


@posix_only
def test_gits_own_hooks_work_as_before(repo):
    hook = put("githooks/pre-commit", "#!/bin/sh\necho checked >> .git/ran\n")
    hook.chmod(0o755)
    repo.git("config", "core.hooksPath", "githooks")
    config = Path(".git/config").read_bytes()

    cli_json("init"), cli_json("init")
    wire(), wire()
    repo.commit()
    unwire()
    repo.commit()

    assert Path(".git/ran").read_text() == "checked\n" * 2
    assert Path(".git/config").read_bytes() == config


@posix_only
def test_a_link_within_the_project_and_a_files_mode_are_kept(repo):
    real = put("config/mcp.json", "{}\n")
    real.chmod(0o640)
    Path(".mcp.json").symlink_to(real)

    wire()
    assert "provalume" in load(real)["mcpServers"]
    unwire()

    assert Path(".mcp.json").is_symlink() and real.read_text() == "{}\n"
    assert stat.S_IMODE(real.stat().st_mode) == 0o640


@posix_only
@pytest.mark.parametrize(
    ("link", "to"),
    [
        (".mcp.json", "../outside/mcp.json"),
        (".mcp.json", "../outside/new.json"),
        (".claude", "../outside"),
        (".claude", ".git"),
        (".mcp.json", "nothing.json"),
    ],
)
def test_a_repositorys_link_cannot_lead_a_write_astray(repo, link, to):
    outside = put("../outside/mcp.json", "{}")
    Path(link).symlink_to(to)

    with pytest.raises(ValidationError, match=f"{link}.* is a link to"):
        wire()

    assert list(outside.parent.iterdir()) == [outside] and outside.read_text() == "{}"
    assert not LOCAL.exists()


def test_a_read_only_file_is_refused_before_any_other_is_written(repo):
    put(".mcp.json", "{}").chmod(0o444)

    with pytest.raises(ValidationError, match=r"\.mcp\.json is read-only"):
        wire()

    assert not LOCAL.exists()


def test_a_failed_write_undoes_the_earlier_ones(repo, monkeypatch):
    before, write = worktree(), files.write

    def full_disk(path, content, **options):
        if path.name == ".mcp.json":
            raise OSError(28, "No space left on device")
        write(path, content, **options)

    monkeypatch.setattr(files, "write", full_disk)

    with pytest.raises(ValidationError, match=r"\.mcp\.json \(No space left"):
        wire()
    assert worktree() == before


def test_without_the_sdk_hooks_are_wired_and_the_way_to_get_it_is_given(repo, no_sdk):
    report = wire()

    assert LOCAL.exists() and not Path(".mcp.json").exists() and not report.mcp
    assert sys.executable in report.notes[0]
    assert '-m pip install "mcp>=2,<3"' in report.notes[0]
    assert health().ok
    with pytest.raises(ValidationError, match="pip install"):
        wire("crush")


def test_any_other_client_gets_an_entry_to_paste(repo):
    before = worktree()

    entry = json.loads(cli("setup", "other").stdout)["mcpServers"]["provalume"]

    assert entry["args"][-3:] == ["serve-mcp", "--root", str(repo.path)]
    assert worktree() == before


def test_claude_desktop_keeps_one_server_for_each_project(repo, tmp_path, monkeypatch):
    config = Path(wire("claude-desktop").files[0].path)
    assert config.is_relative_to(Path.home())
    first = config.read_bytes()
    monkeypatch.chdir(Repo.create(tmp_path / "other" / "shop").path)

    wire("claude-desktop")
    roots = [it["args"][-1] for it in load(config)["mcpServers"].values()]
    assert health("claude-desktop").ok
    unwire("claude-desktop")

    assert roots == [str(repo.path), str(Path.cwd())]
    assert config.read_bytes() == first


@posix_only
def test_under_wsl_windows_starts_the_server_in_this_distribution(repo, tmp_path, monkeypatch):
    app_data = tmp_path / "c" / "Иван П" / "Roaming"
    app_data.mkdir(parents=True)
    reply = put(tmp_path / "reply", "APPDATA=C:\\Иван П\\Roaming\r\n".encode("utf-16-le"))
    put(tmp_path / "bin/cmd.exe", f"#!/bin/sh\ncat '{reply}'\n").chmod(0o755)
    translate = f"#!/bin/sh\n[ \"$2\" = 'C:\\Иван П\\Roaming' ] && echo '{app_data}'\n"
    put(tmp_path / "bin/wslpath", translate).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")

    wire("claude-desktop")

    (entry,) = load(app_data / "Claude/claude_desktop_config.json")["mcpServers"].values()
    assert entry["command"] == "wsl.exe"
    assert entry["args"][:4] == ["--distribution", "Ubuntu", "--exec", launch.program()[0]]
    assert health("claude-desktop").ok
    put(tmp_path / "bin/cmd.exe", "#!/bin/sh\nexit 1\n")
    with pytest.raises(ValidationError, match="--config"):
        wire("claude-desktop")


@posix_only
def test_hooks_run_from_a_path_with_spaces_and_see_the_branch(tmp_path, monkeypatch):
    folder = tmp_path / "My Projects" / "тест (1)"
    script = install_at(folder / "it's $bin", monkeypatch)
    repo = Repo.create(folder / "shop", {"cart.py": ""})
    monkeypatch.chdir(repo.path)
    wire()
    (line,) = lines(LOCAL, "PostToolUseFailure")
    payload = {"hook_event_name": "PostToolUseFailure", "session_id": "s", "cwd": str(repo.path)}
    payload |= {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "error": "Exit code 1\nE"}

    subprocess.run(line, shell=True, input=json.dumps(payload).encode(), check=True)

    with repo.open() as pv:
        assert [it.branch for it in pv.memory_records(memory_types=["gotcha"])] == ["main"]
    script.unlink()
    assert subprocess.run(line, shell=True, capture_output=True).returncode == 0
    assert repo.head != repo.commit()
    assert "which is gone" in health().detail and not health().ok


def test_a_folder_named_provalume_cannot_stand_in_for_the_package(repo, monkeypatch):
    put("provalume/__init__.py", "raise SystemExit('shadowed')")
    monkeypatch.setattr(launch.sysconfig, "get_path", lambda _: str(repo.path))

    said = subprocess.check_output([*launch.program(), "--version"])

    assert launch.program()[1:] == ["-P", "-m", "provalume"]
    assert said.startswith(b"provalume ")


def test_doctor_tells_unwired_from_partly_wired(repo):
    (unwired,) = setup_diagnoses(locate())
    assert unwired.ok and unwired.detail.startswith("not wired: claude-code, codex, gemini-cli,")
    wire()
    assert health().ok and "nothing captured yet" in health().detail
    Agent(repo, "one").run("pytest")
    details = [it.detail for it in setup_diagnoses(locate())]
    others = "codex, gemini-cli, copilot, opencode, cursor, vscode"
    assert details == ["wired (hooks and MCP)", f"not wired: {others}"]

    settings = load(LOCAL)
    del settings["hooks"]["PostToolUseFailure"]
    put(LOCAL, settings)
    assert "PostToolUseFailure" in health().detail and not health().ok and not health().fatal

    wire()
    Path(".mcp.json").unlink()
    assert health().detail == "partly wired: no MCP server"

    put(LOCAL, load(LOCAL) | {"disableAllHooks": True})
    assert "switched off" in health().detail

    put(LOCAL, "{")
    assert "not valid JSON" in health().detail and not health().ok


@pytest.mark.parametrize(
    ("name", "prompt", "after", "read"),
    [
        ("claude-code", "UserPromptSubmit", "PostToolUse", "Read|"),
        ("codex", "UserPromptSubmit", "PostToolUse", ""),
        ("gemini-cli", "BeforeAgent", "AfterTool", "read_file|"),
    ],
)
def test_doctor_asks_for_setup_where_wiring_lacks_prompts_and_reads(
    repo, run, name, prompt, after, read
):
    run("setup", name, "--hold")
    file = HOOKS[name]
    current, earlier = load(file), load(file)
    del earlier["hooks"][prompt]
    (group,) = earlier["hooks"][after]
    group["matcher"] = group["matcher"].replace(read, "")
    put(file, earlier)

    check = health(name)
    assert not check.ok and prompt in check.detail and f"provalume setup {name}" in check.remedy
    assert (after in check.detail) == bool(read)

    run("setup", name)
    assert load(file) == current


def test_doctor_loads_neither_the_sdk_nor_tomlkit(repo):
    wire("codex")
    code = (
        "import sys, provalume.agents.setup as s, provalume._project as p;"
        "s.setup_diagnoses(p.locate()); print({'mcp', 'tomlkit'} & sys.modules.keys())"
    )

    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"set()"


def test_verifying_makes_real_round_trips_and_leaves_the_store_empty(repo):
    report = cli_json(
        "setup", "claude-code", "--verify", env={"CLAUDE_PROJECT_DIR": str(repo.path)}
    )

    assert [(it["check"], it["ok"]) for it in report["checks"]] == [("hooks", True), ("mcp", True)]
    with repo.open() as pv:
        assert pv.events() == []


@pytest.mark.parametrize("client", ["codex", "gemini-cli"])
def test_verifying_speaks_each_clients_own_dialect(repo, no_sdk, client):
    report = wire(client, hold=True, verify=True)

    assert [(it.check, it.ok) for it in report.checks] == [("hooks", True)]


@posix_only
def test_verifying_fails_with_the_cause_that_the_hook_line_hides(repo, tmp_path, monkeypatch):
    put(install_at(tmp_path / "bin", monkeypatch), "#!/bin/sh\necho 'No module x' >&2; exit 1\n")

    report = wire(verify=True)

    assert not report.ok
    assert [it.detail for it in report.checks] == [
        "the failure was not recorded (No module x)",
        "the server did not answer (No module x)",
    ]


@pytest.mark.parametrize(
    "arguments", [["vim"], ["codex", "--verify", "--remove"], ["crush", "--hold"]], ids=" ".join
)
def test_wrong_usage_is_one_line_and_writes_nothing(repo, arguments):
    done = cli("setup", *arguments)

    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert repo.git("status", "--porcelain", "--ignored") == ""
