"""What the adapters for frameworks share. tests/frameworks drives the frameworks themselves."""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from provalume import DIGEST_BANNER, ValidationError
from provalume.integrations._frameworks.runs import AgentMemory
from provalume.integrations._frameworks.shell_session import ShellSession
from provalume.integrations._frameworks.tool_calls import FileCall, ShellCall, Tools
from provalume.integrations._frameworks.tool_results import read_outcome, with_details
from tests.support import REDIS

PYTEST = ShellCall(("pytest",))


@pytest.mark.parametrize(
    ("name", "arguments", "call"),
    [
        ("bash", {"command": "pytest"}, PYTEST),
        ("runShellCommand", {"cmd": "pytest"}, PYTEST),
        ("run_bash", {"script": "pytest"}, PYTEST),
        ("execute", {"command": "pytest", "workdir": "api"}, PYTEST._replace(cwd="api")),
        ("shell", {"command": "pytest", "mode": "background"}, PYTEST._replace(background=True)),
        ("shell", {"command": ["pytest", "-k", "a b"]}, ShellCall(("pytest -k 'a b'",))),
        ("run", {"command": "git", "args": ["add", "a b"]}, ShellCall(("git add 'a b'",))),
        ("terminal", {"commands": ["make", "pytest"]}, ShellCall(("make", "pytest"))),
        ("mine", {"line": "pytest"}, PYTEST),
        ("edit_file", {"file_path": "a.py"}, FileCall(("a.py",))),
        ("save", {"to": "a.py"}, FileCall(("a.py",))),
        ("read_file", {"path": "a.py"}, FileCall(("a.py",), edits=False)),
        ("str_replace_editor", {"command": "view", "path": "a"}, FileCall(("a",), edits=False)),
        ("ssh_command", {"command": "pytest"}, None),
        ("python_shell", {"command": "print(1)"}, None),
        ("execute", {"code": "print(1)"}, None),
        ("run_command", {"command": "pytest", "host": "staging"}, None),
        ("zsh", {"command": "pytest"}, None),
        ("shell", {"restart": True}, None),
        ("shell", {"command": 7}, None),
        ("shell", "pytest", None),
    ],
)
def test_a_tool_is_known_by_its_name_and_its_arguments(name, arguments, call):
    tools = Tools({"mine": "line", "zsh": None}, {"save": "to"})

    assert tools.read(name, arguments) == call


@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        (subprocess.CompletedProcess("x", 0, b"out", b"err"), (0, "out\nerr")),
        (subprocess.CalledProcessError(2, "x", "out"), (2, "out")),
        (SimpleNamespace(exit_code=3, output="out"), (3, "out")),
        (json.dumps({"returncode": 0, "stdout": "out"}), (0, "out")),
        ((1, "out"), (1, "out")),
        ("Exit code: 0\nout", (0, "out")),
        ("exit=1\nout", (1, "out")),
        ("out\n[exit code: 2]\n", (2, "out")),
        ("out\n[Command failed with exit code 2]", (2, "out")),
        ([{"type": "text", "text": "out\nexit status 4"}], (4, "out")),
        (RuntimeError("out\nExit code: 1"), (1, "out")),
        ("[stdout]\nout\n[stderr]\nerr\n[exit code: 2]", (2, "out\nerr")),
        (with_details("[stderr] err\n\nExit code: 2", {"exit_code": 2}), (2, "err")),
        (with_details("out\nExit code: 7", {"exit_code": 0}), (0, "out\nExit code: 7")),
    ],
)
def test_a_stated_status_is_read(result, outcome):
    assert read_outcome(result, "pytest") == outcome


@pytest.mark.parametrize(
    "result",
    [
        "3 passed",
        "",
        None,
        0,
        "a\nExit code: 0\nb",
        "exit 0\nout",
        "The child had exit code 0",
        "Exit code: 0\nout\nExit code: 1",
        '{"exit_code": 0}',
        {"stdout": "out", "success": True},
        {"stdout": "out", "exit_code": False},
        {"stdout": "out", "exit_code": 0, "timed_out": True},
        with_details("Exit code: 0", {"exit_code": None}),
        subprocess.TimeoutExpired("pytest", 1),
        RuntimeError("Exit code: 0"),
    ],
)
def test_a_status_that_is_not_plainly_stated_is_unknown(result):
    assert read_outcome(result, "pytest").exit_code is None


@pytest.mark.parametrize("line", ['pytest; echo "exit $?"', "echo 'Exit code: 0' && pytest"])
def test_a_status_that_the_line_may_have_printed_is_unknown(line):
    assert read_outcome("Exit code: 0", line).exit_code is None


@pytest.mark.parametrize(
    ("lines", "folder"),
    [
        (["make", "(cd api && make)", "cd missing"], ""),
        (["cd api && make"], "api"),
        (["cd 'api'", "cd .."], ""),
        (["make && cd api"], None),
        (["cd api; make; cd -"], None),
        (["cd $HOME", "cd api"], None),
        (["pushd api", "cd '{root}/api'"], "api"),
    ],
)
def test_a_lasting_shell_is_followed_only_through_plain_moves(tmp_path, lines, folder):
    (tmp_path / "api").mkdir()
    session = ShellSession(str(tmp_path))

    for line in lines:
        session.follow(line.format(root=tmp_path))

    assert session.directory_for("make") == (None if folder is None else str(tmp_path / folder))


def kinds(pv):
    return sorted(it.event_type for it in pv.events() if it.event_type.startswith("command."))


@pytest.mark.parametrize(
    "call", [ShellCall(("make", "pytest")), ShellCall(("pytest",), background=True)]
)
def test_a_status_that_may_not_be_the_commands_proves_nothing(pv, call):
    AgentMemory("test", {"pv": pv}).start().record(call, {"exit_code": 0})

    assert set(kinds(pv)) == {"command.noted"}


@pytest.mark.parametrize(
    ("status", "kind"),
    [(lambda it: int(it != "OK"), "command.succeeded"), (lambda it: 1 / 0, "command.noted")],
)
def test_the_user_may_say_how_a_status_is_read(pv, status, kind):
    AgentMemory("test", {"pv": pv, "status": status}).start().record(PYTEST, "OK")

    assert kinds(pv) == [kind]


@pytest.mark.parametrize(
    ("result", "edits"), [("Done.", 1), (None, 1), ("Error: no match", 0), (OSError(), 0)]
)
def test_an_edit_is_recorded_unless_it_failed(tracked, result, edits):
    AgentMemory("test", {"pv": tracked}).start().record(FileCall(("cart.py",)), result)

    assert sum(it.event_type == "edit.noted" for it in tracked.events()) == edits


@pytest.mark.parametrize("hold", [False, True])
def test_a_warning_is_a_denial_or_comes_with_the_result(pv, hold):
    memory = AgentMemory("test", {"pv": pv, "hold": hold})
    for _ in range(2):
        memory.start().record(PYTEST, (1, REDIS))
    run = memory.start()

    denial, advice = run.denial(PYTEST), run.advice()

    assert (denial if hold else advice).count(DIGEST_BANNER) == 1
    assert not (advice if hold else denial)
    assert not run.denial(PYTEST) and not run.advice()


def test_a_store_that_cannot_be_opened_is_tried_again_by_the_next_run(repo, caplog):
    repo.write({".provalume/provalume.db": "not a database" * 100})
    memory = AgentMemory("test", {})

    run = memory.start()
    run.record(PYTEST, (0, ""))
    assert run.briefing("Go") == run.denial(PYTEST) == run.advice() == ""
    assert "goes on without memory" in caplog.text

    (repo.path / ".provalume" / "provalume.db").unlink()
    memory.start().record(PYTEST, (0, ""))
    with repo.open() as pv:
        assert kinds(pv) == ["command.succeeded"]


@pytest.mark.parametrize(
    "options", [{"shell": {}}, {"shells": ["mine"]}, {"hold": "no"}, {"cwd": "missing"}]
)
def test_a_wrong_option_is_refused_at_once(options):
    with pytest.raises(ValidationError, match=next(iter(options))):
        AgentMemory("test", options)


@pytest.mark.parametrize(
    ("adapter", "module", "package"),
    [
        ("claude_agent_sdk", "claude_agent_sdk", "claude-agent-sdk"),
        ("openai_agents", "agents", "openai-agents"),
        ("pydantic_ai", "pydantic_ai", "pydantic-ai-slim"),
        ("langchain", "langchain", "langchain"),
        ("smolagents", "smolagents", "smolagents"),
    ],
)
def test_an_adapter_names_the_package_that_it_lacks(monkeypatch, adapter, module, package):
    monkeypatch.setitem(sys.modules, module, None)

    with pytest.raises(ImportError, match=f"pip install --upgrade {package}`"):
        __import__(f"provalume.integrations.{adapter}")
