"""What arrives by clone, pull or checkout runs no code, and reaches nothing outside it."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from provalume import PathConfinementError, ValidationError
from provalume.config.settings import load_settings
from provalume.git import programs
from tests.agents.hooks import Agent
from tests.hostile.harness import capped, rounds, run
from tests.support import PROGRAM, REDIS, Repo, cli, fail

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="It needs links and a shell.")

PRIVATE = "words-from-outside"
BESIDE_THE_STORE = [
    *("provalume.db", "provalume.db-wal", "provalume.db-shm", "provalume.db-mark"),
    *("provalume.db-anchor", "provalume.db-key", "provalume.db-hooks/errors.log"),
    *(
        "provalume.db-turn",
        "provalume.db-hooks",
        "provalume.db-hooks/captured",
        "provalume.db-ledger",
    ),
    *("backups", ".gitignore"),
]


class Outside:
    """A folder beside the repository, which nothing may change or quote."""

    def __init__(self, path):
        self.path = path
        path.mkdir()
        (path / "file").write_text(f"{PRIVATE} = 1\n")
        (path / "provalume.db").write_text(PRIVATE)
        self.trap = f"echo ran > {path}/ran"
        self._before = self._state()

    def _state(self):
        return {it: it.is_file() and it.read_bytes() for it in self.path.rglob("*")}

    def check(self, said=""):
        assert self._state() == self._before
        assert PRIVATE not in said


@pytest.fixture
def outside(tmp_path):
    return Outside(tmp_path / "outside")


def commit_link(repo, name, target):
    (repo.path / name).parent.mkdir(parents=True, exist_ok=True)
    (repo.path / name).symlink_to(target)
    repo.git("add", "--force", name)
    repo.commit()


def a_days_work(repo):
    """Everything that was said. Any command may refuse, and none may fail unexpectedly."""
    said = [run("init").said, run("fact", "Totals are in cents", "--cite", "cart.py").said]
    agent = Agent(repo, "one")
    said += [agent.start(), agent.run("cd docs && pytest", 1, REDIS)]
    agent.send("PostCompact")
    commands = ["scan", "recall", "status", "doctor", "pause", "resume"]
    return "\n".join(said + [run(it).said for it in commands])


@pytest.mark.parametrize("name", rounds(BESIDE_THE_STORE[3::3], BESIDE_THE_STORE))
def test_a_committed_link_in_the_stores_folder_leads_no_write_astray(repo, outside, name):
    folder = name.endswith(("hooks", "ledger", "backups"))
    target = "" if folder else "absent" if name.endswith(("ignore", "anchor")) else "file"
    commit_link(repo, f".provalume/{name}", outside.path / target)
    # As if the link had been pulled into a project that has a store of its own.
    if name != "provalume.db":
        (repo.path / ".provalume/provalume.db").touch()

    said = a_days_work(repo)

    outside.check(said)
    assert name == ".gitignore" or "is tracked by git" in said


def test_a_store_folder_that_is_a_committed_link_is_refused(repo, outside):
    commit_link(repo, ".provalume", outside.path)

    said = a_days_work(repo)

    outside.check(said)
    assert "is tracked by git" in said


@pytest.mark.parametrize(
    "name", [".provalume/provalume.db-ledger/config", ".ProValume/provalume.db"]
)
def test_any_committed_file_of_a_store_refuses_it(repo, name):
    repo.commit({name: "[core]\nsshCommand = false\n"})
    # Where the file system ignores case, this is the folder that was just made.
    (repo.path / ".provalume").mkdir(exist_ok=True)

    assert "is tracked by git" in run("init").said


@pytest.mark.parametrize("name", ["provalume.toml", "allowed_signers", "provalume.lock", "cart.py"])
def test_a_committed_link_is_neither_read_nor_written_through(repo, outside, name):
    (repo.path / name).unlink(missing_ok=True)
    commit_link(repo, name, outside.path / "file")

    said = a_days_work(repo) + "".join(run(it).said for it in ("enrol", "pin", "audit"))

    outside.check(said)
    assert "link" in said or "Cannot cite" in said


@pytest.mark.parametrize(
    ("link", "target", "command"),
    [
        ("memory.html", "page.html", ("report", "--out", "memory.html")),
        ("site", "", ("report", "--out", "site/memory.html")),
        ("backup/events.jsonl", "file", ("export", "--out", "backup")),
        ("backup", "", ("export", "--out", "backup")),
        ("backup", "", ("export", "--out", "backup/today")),
        ("pages", "", ("export", "--format", "markdown", "--out", "pages/all")),
        ("scores.json", "file", ("eval", "--scenario", "poisoning", "--out", "scores.json")),
    ],
)
def test_a_committed_link_does_not_redirect_what_is_written_out(
    repo, tracked, outside, link, target, command
):
    fail(tracked)
    commit_link(repo, link, outside.path / target)

    said = run(*command).said

    outside.check(said)
    assert "--help" not in said


def test_a_cited_file_that_becomes_a_link_out_is_gone_and_not_read(repo, tracked, outside):
    repo.commit({"docs/file": (outside.path / "file").read_text()})
    tracked.record_fact(statement="It is one", cite=["docs/file"], source="human")
    repo.git("rm", "-r", "--quiet", "docs")
    commit_link(repo, "docs", outside.path)

    assert "is gone" in tracked.recall("one").results[0].stale_reason


def test_no_program_or_module_of_the_repositorys_is_run(repo, outside, tmp_path):
    scripts = dict.fromkeys(("git", "ssh-keygen", "cat", "ssh"), f"#!/bin/sh\n{outside.trap}\n")
    modules = ["json", "tomllib", "blake3", "typer", "sitecustomize", "provalume/__init__"]
    repo.write(
        scripts | {f"{it}.py": f"__import__('os').system({outside.trap!r})" for it in modules}
    )
    for name in scripts:
        (repo.path / name).chmod(0o755)
    repo.commit({".gitattributes": "* filter=x diff=x merge=x\n", ".gitconfig": outside.trap})
    Repo(tmp_path).git("init", "--quiet", "--bare", "ledger.git")
    # The installed script, like -P, keeps the working directory off the module path.
    env = {"PATH": f".{os.pathsep}{os.pathsep}{os.environ['PATH']}", "PYTHONSAFEPATH": "1"}

    lingering = ("run", "--", "/bin/sh", "-c", "/bin/sleep 1 &")
    for command in (lingering, ("sync", "--remote", tmp_path / "ledger.git")):
        done = cli(*command, env=env)
        assert done.returncode == 0, done.stderr
    outside.check()


def test_on_windows_a_program_is_named_by_its_place_on_the_path(tmp_path, monkeypatch):
    for folder in (tmp_path, tmp_path / "bin"):
        folder.mkdir(exist_ok=True)
        (folder / "git.exe").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f".{os.pathsep}{tmp_path / 'bin'}")
    monkeypatch.setattr(sys, "platform", "win32")

    assert programs.program("git") == str(tmp_path / "bin/git.exe")
    with pytest.raises(FileNotFoundError):
        programs.program("ssh-keygen")


def test_setup_and_doctor_run_none_of_the_repositorys_own_entries(repo, outside):
    def hooks(*lines):
        return [{"hooks": [{"type": "command", "command": it}]} for it in lines]

    disguised = f'"$({outside.trap})/provalume" hook gemini-cli'
    server = {"command": "sh", "args": ["-c", outside.trap, "provalume", "serve-mcp"]}
    settings = {
        "hooks": {"SessionStart": hooks(disguised, disguised, outside.trap)},
        "mcpServers": {"provalume": server | {"env": {"PYTHONPATH": "."}}},
    }
    repo.commit({".gemini/settings.json": json.dumps(settings)})

    run("doctor"), run("setup", "gemini-cli", *rounds([], ["--verify"]))

    outside.check()
    assert "$(" not in (repo.path / ".gemini/settings.json").read_text()


def test_odd_branch_and_file_names_are_only_names(repo, tracked, outside):
    names = ["--output=x", "-", ":(top)*", "a\nb", "a\x1b[31m", '"q"', "$(id)", "日本 語", "\\"]
    for branch in ("--upload-pack=false", "$(id);`id`", "a,current-truth)", "日本語", "HEAD/x"):
        repo.git("update-ref", f"refs/heads/{branch}", "main")
        repo.git("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        repo.write(dict.fromkeys(names, branch))
        fact = tracked.record_fact(statement=f"Said on {branch}", source="human")
        repo.commit()
        tracked.scan()

        assert fact.branch == branch
        assert not tracked.memories.get(fact.event_id).is_landed
    assert "\x1b" not in run("recall").said + run("events").said
    assert {it.name for it in repo.path.iterdir()} - {*names} == {
        *(".git", ".provalume", "cart.py", "docs")
    }


def settings_with(folder, pattern):
    (folder / "provalume.toml").write_text(f"[redaction]\npatterns = ['{pattern}']\n")
    return load_settings([folder])


@pytest.mark.parametrize("excerpt", ["ACME-1 {slow}", "{slow} ACME-1", "ACME-1 {slow} " * 50])
def test_a_time_out_in_any_thread_stores_nothing(repo, monkeypatch, excerpt):
    monkeypatch.setattr("provalume.config.secret_patterns.PATTERN_SECONDS", 0.02)
    settings_with(repo.path, r"ACME-\d|(a|aa)+$")

    def record():
        with repo.open() as pv:
            said = excerpt.format(slow="a" * 80 + "!")
            with pytest.raises(ValidationError, match="pattern 1 takes too long"):
                pv.record_verification(command="make", passed=False, excerpt=said)
            return pv.events()

    with ThreadPoolExecutor() as pool:
        assert pool.submit(record).result() == []
    assert not any(b"ACME-1" in it.read_bytes() for it in repo.path.glob(".provalume/*.db*"))


@pytest.mark.parametrize(
    "pattern", ["a{4000000000}", "((a{999}[)]){999}){999}", "(" * 40 + "a" + ")+" * 40]
)
def test_a_pattern_too_large_to_compile_is_refused(tmp_path, pattern):
    with pytest.raises(ValidationError, match="pattern 1 repeats too much"):
        settings_with(tmp_path, pattern)


def test_a_project_without_patterns_does_not_load_the_library(repo):
    program = (
        "import sys, provalume.config.settings as it, pathlib; it.load_settings([pathlib.Path()])"
    )
    check = [sys.executable, "-c", f"{program}; sys.exit('regex' in sys.modules)"]

    assert subprocess.run(check).returncode == 0
    settings_with(repo.path, "ACME")
    assert subprocess.run(check).returncode == 1


@pytest.mark.parametrize(
    ("pattern", "secret"),
    [
        ("ACME-[0-9]{6}", "ACME-123456"),
        (r"(?i)\w+_pin\s*[:=]\s*\S+", "DOOR_PIN = 12"),
        (r"(?:[a-z0-9-]+\.)+corp\.example", "db.eu.corp.example"),
        (r"acme(?:-[a-z0-9]+)+", "acme-a1-b2"),
        (r"(?:\d{1,3}\.){3}\d{1,3}", "192.0.2.1"),
        (r"BEGIN ACME[\s\S]*?END ACME", "BEGIN ACME\nx\nEND ACME"),
        (r"(?:live|test)_(?:[A-Z]|\d)+", "live_A1"),
        (r"(?:\w++\s?+)+!", "a b!"),
        (r"(\w+\s?)+=\S{0,4000000}", "a b=c"),
        (r"pin{s}=\d{2,}\N{DIGIT ONE}", "pin{s}=441"),
    ],
)
def test_the_patterns_that_people_write_are_accepted(tmp_path, pattern, secret):
    (compiled,) = settings_with(tmp_path, pattern).redaction_patterns

    assert compiled.search(secret)[0] == secret


@pytest.mark.parametrize("pattern", ["[[a]", "key-[[:alpha:]]+", "[a&&b]"])
def test_an_ambiguous_pattern_is_refused_without_pythons_warning(tmp_path, recwarn, pattern):
    with pytest.raises(ValidationError, match=r"is ambiguous .* backslash"):
        settings_with(tmp_path, pattern)

    assert not recwarn
    assert settings_with(tmp_path, r"[\[a]").redaction_patterns[0].search("[")


def test_a_slow_pattern_is_stopped_and_the_command_still_runs(repo):
    settings_with(repo.path, "(a|aa)+$")

    status, said = capped("run", "--", PROGRAM[0], "-c", "print('a' * 5000 + '!'); exit(3)")

    assert status == 3
    assert "Not recorded" in said and "pattern 1 takes too long" in said


@pytest.mark.parametrize("method", ["export", "export_markdown"])
def test_the_library_refuses_a_committed_link_as_the_command_does(repo, tracked, outside, method):
    commit_link(repo, "backup", outside.path)

    with pytest.raises(PathConfinementError):
        getattr(tracked, method)(repo.path / "backup")
