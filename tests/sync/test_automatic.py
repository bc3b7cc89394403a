"""The sync that the user's own config asks for at a conversation's start and end."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from unittest import mock

import pytest

from provalume._project import locate
from provalume.agents.hooks import background_sync
from provalume.agents.setup.team_ledger import sync_diagnoses
from provalume.config import user_config
from provalume.sync import automatic
from tests.agents.hooks import Agent
from tests.support import cli_json

ON = "[sync]\nautomatic = true\n"


def configure(text):
    user_config.path().parent.mkdir(parents=True, exist_ok=True)
    user_config.path().write_text(text)


@pytest.fixture
def here(north, monkeypatch):
    monkeypatch.chdir(north.path)
    for name in automatic.NO_PROMPTS:
        monkeypatch.setenv(name, "as it was")
    return north


@pytest.fixture
def ledger(south):
    south.fact("Prices are in cents.")
    south.sync()


def health():
    (check,) = sync_diagnoses(locate())
    return check


def syncs_started(clone):
    agent, real = Agent(clone, "one"), subprocess.Popen
    started = []

    def start(words, **options):
        if background_sync.__name__ in words:
            return started.append(words)
        return real(words, **options)

    with mock.patch.object(subprocess, "Popen", start):
        agent.start()
        agent.run("make test")
        agent.send("SessionEnd")
    return len(started)


def test_only_the_users_own_config_turns_it_on_and_pause_stops_it(here):
    here.write({"provalume.toml": ON})
    assert syncs_started(here) == 0
    configure(ON)
    assert syncs_started(here) == 2
    subprocess.run([sys.executable, "-m", "provalume", "pause"], check=True, capture_output=True)
    assert syncs_started(here) == 0


def test_a_hook_ends_while_its_sync_has_yet_to_start(here, south, ledger):
    configure(ON)
    here.fact("Tax is added last.")
    database = locate().database
    payload = json.dumps(Agent(here, "one").payload("SessionEnd")).encode()

    with automatic.next_in_line(database):
        hook = [sys.executable, "-m", "provalume", "hook", "claude-code"]
        subprocess.run(hook, input=payload, capture_output=True, check=True, timeout=120)
        assert "none has ended yet" in health().detail
    until = time.monotonic() + 120
    while not automatic.last_outcome(database)[0] and time.monotonic() < until:
        time.sleep(0.05)

    assert "sent 2 and received 2" in health().detail
    south.sync()
    assert here.texts() == south.texts() == ["Prices are in cents.", "Tax is added last."]


def test_one_sync_waits_and_the_rest_leave(tmp_path):
    def turn():
        with automatic.next_in_line(tmp_path / "db") as is_next:
            return is_next

    with ThreadPoolExecutor() as pool:
        with automatic.next_in_line(tmp_path / "db"):
            turns = as_completed([pool.submit(turn) for _ in range(3)])
            assert [next(turns).result(), next(turns).result()] == [False, False]
        assert next(turns).result()


def test_it_starts_no_ledger(here, team):
    configure(ON)
    here.fact("Tax is added last.")

    background_sync.run_sync(locate())

    assert "provalume" not in team.remote.git("for-each-ref")
    assert health().ok and "no ledger" in health().detail


def test_fetch_only_sends_nothing_and_a_slip_in_it_stops_the_sync(here, ledger):
    configure(ON + "fetch_only = true\n")
    here.fact("Tax is added last.")
    background_sync.run_sync(locate())
    assert "sent 0 and received 2" in health().detail

    configure(ON + "fetchonly = true\n")
    assert syncs_started(here) == 0
    assert "fetch_only" in health().remedy


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
def test_a_remote_that_wants_a_password_gets_no_prompt_and_doctor_tells(here, tmp_path):
    configure(ON)
    asker = tmp_path / "ask"
    asker.write_text(f"#!/bin/sh\ntouch {tmp_path}/asked\n")
    asker.chmod(0o755)
    here.git("config", "core.askPass", str(asker))
    # In place of ssh, something that has git ask for a password.
    wants = "printf 'protocol=https\\nhost=shop.invalid\\n' | git credential fill; false"
    here.git("config", "core.sshCommand", wants)
    here.git("remote", "set-url", "origin", "shop.invalid:shop.git")

    background_sync.run_sync(locate())

    assert not Path(tmp_path, "asked").exists()
    assert not health().ok and "could not read Username" in health().detail


def test_setup_tells_of_a_ledger_until_it_is_joined(here, south):
    def told():
        return any("team has a ledger" in it for it in cli_json("setup", "codex")["notes"])

    assert not told()
    south.fact("Prices are in cents.")
    south.sync()
    assert told()
    here.sync()
    assert not told()
