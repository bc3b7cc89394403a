import json
import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from provalume.cli.app import dispatch
from provalume.cli.shared.exits import run_guarded
from tests.support import Repo, scratch

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A suite that is started in the background inherits ignored signals, and would pass that on.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)

FOREIGN_PREFIXES = (
    "AI_AGENT",
    "CI_MERGE_REQUEST_",
    "CLAUDE",
    "CODEX_",
    "COPILOT_",
    "CRUSH",
    "CURSOR_",
    "FORCE_COLOR",
    "GEMINI_",
    "GITHUB_",
    "GIT_",
    "OPENCODE",
    "PROVALUME_",
    "SSH_",
    "XDG_",
)


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """Run every test as an operator, with a throw-away home and working directory."""
    for name in list(os.environ):
        if name.startswith(FOREIGN_PREFIXES):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text("[user]\nname = operator\nemail = operator@example.com\n")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    # A busy machine must not turn a test into a race against the hooks' deadline.
    monkeypatch.setenv("PROVALUME_HOOK_SECONDS", "60")
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))


@pytest.fixture
def pv(isolated):
    with scratch() as client:
        yield client


@pytest.fixture
def repo(isolated, tmp_path, monkeypatch):
    """A repository with one commit, which is also the working directory."""
    made = Repo.create(tmp_path / "shop", {"cart.py": "total = 1\n", "docs/guide.md": "Guide\n"})
    monkeypatch.chdir(made.path)
    return made


@pytest.fixture
def tracked(repo):
    """The memory of `repo`."""
    with repo.open() as client:
        yield client


@pytest.fixture
def run(capsys):
    """Runs a command in this process, and gives its JSON or all that it printed."""

    def ran(*arguments, status=0):
        assert run_guarded(lambda: dispatch(arguments), as_json=False) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in arguments else printed.out + printed.err

    return ran
