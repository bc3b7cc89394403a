"""The reviewer's key reaches a server whose client passes few variables, and reaches no file."""

import json
import tomllib
from pathlib import Path

import pytest

from provalume._project import locate
from provalume.agents.setup.command import set_up
from provalume.agents.setup.targets import target_named
from tests.agents.setup.test_setup import health, unwire, wire, worktree
from tests.proposals.test_reviewer import KEY, configure

CODEX = Path(".codex/config.toml")


@pytest.fixture
def reviewer(repo, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", KEY)
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.invalid")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(Path.home() / "elsewhere"))
    return lambda url="http://127.0.0.1/v1": configure(url=url, key_env="JUDGE_KEY")


def forwarded():
    return tomllib.loads(CODEX.read_text())["mcp_servers"]["provalume"].get("env_vars")


def test_codex_is_given_names_and_no_value(reviewer):
    reviewer("https://reviewer.invalid/v1")

    wire("codex")

    assert {"JUDGE_KEY", "XDG_CONFIG_HOME", "HTTPS_PROXY"} <= set(forwarded())
    assert KEY not in str(worktree()) and "proxy.invalid" not in str(worktree())
    assert {it.action for it in wire("codex").files} == {"unchanged"}
    unwire("codex")
    assert not CODEX.exists()


def test_doctor_notices_a_reviewer_that_came_after_setup(reviewer):
    wire("codex")
    assert forwarded() is None
    CODEX.write_text(CODEX.read_text() + 'env_vars = [{ name = "MINE" }]\n')
    reviewer()

    assert "JUDGE_KEY" in health("codex").detail and "setup codex" in health("codex").remedy
    wire("codex")
    assert forwarded() == [{"name": "MINE"}, "JUDGE_KEY", "XDG_CONFIG_HOME"]
    assert health("codex").ok


def test_a_client_that_expands_references_is_given_those(reviewer):
    reviewer()

    set_up(locate(), target_named("claude-code")._replace(variables_key="env"))

    entry = json.loads(Path(".mcp.json").read_text())["mcpServers"]["provalume"]
    assert entry["env"] == {
        "JUDGE_KEY": "${JUDGE_KEY:-}",
        "XDG_CONFIG_HOME": "${XDG_CONFIG_HOME:-}",
    }
