"""A team's committed hooks and the plugin, in the real clients. Run by `make test-clients`."""

import os
import shutil
from pathlib import Path

import pytest

from tests.clients.drivers import CLIENTS, Copilot, OpenCode
from tests.support import CHECKOUT, cli_json


def failures():
    return sum(it["event_type"] == "command.failed" for it in cli_json("events"))


@pytest.fixture
def plugin(tmp_path):
    for folder in (".claude-plugin", "hooks"):
        shutil.copytree(CHECKOUT / folder, tmp_path / "plugin" / folder)
    return tmp_path / "plugin"


@pytest.mark.parametrize("driver", [*CLIENTS.values(), Copilot, OpenCode])
def test_shared_hooks_record_where_provalume_is_installed_and_harm_none(repo, tmp_path, driver):
    repo.commit({"Makefile": "test:\n\t@echo 'KeyError: coupon'; exit 1\n"})
    cli_json("setup", driver.name, "--shared")
    agent = driver(repo.path, tmp_path / driver.name)

    agent.converse(agent.shell("make test"))
    assert failures() == 1

    folders = agent.environment["PATH"].split(os.pathsep)
    without = [it for it in folders if not Path(it, "provalume").exists()]
    agent.environment["PATH"] = os.pathsep.join(without)
    assert "KeyError: coupon" in agent.converse(agent.shell("make test"))[-1]
    assert failures() == 1


@pytest.mark.parametrize("manifest", [".", ".claude-plugin/plugin.json"])
def test_claude_code_accepts_the_marketplace_and_the_plugin(repo, tmp_path, manifest):
    agent = CLIENTS["claude-code"](repo.path, tmp_path / "claude")

    printed, _ = agent.launch(["plugin", "validate", str(CHECKOUT / manifest)], [])

    assert "Validation passed" in printed


def test_the_installed_plugin_records_once_alone_or_beside_other_wiring(repo, tmp_path, plugin):
    repo.commit({"Makefile": "test:\n\t@echo 'KeyError: coupon'; exit 1\n"})
    cli_json("init")
    agent = CLIENTS["claude-code"](repo.path, tmp_path / "claude")
    agent.launch(["plugin", "marketplace", "add", str(plugin)], [])
    agent.launch(["plugin", "install", "provalume@provalume"], [])

    server = agent.shell("sleep 1") | {"until": "mcp__plugin_provalume"}
    assert "mcp__plugin_provalume" in agent.converse(agent.shell("make test"), server)[-1]
    assert failures() == 1

    cli_json("setup", "claude-code")
    cli_json("setup", "claude-code", "--shared")
    agent.converse(agent.shell("make test"))
    assert failures() == 2
