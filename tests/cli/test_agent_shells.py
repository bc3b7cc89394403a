"""Whose shell a command runs in, and the person who may say that it is theirs."""

import os
import subprocess

import pytest

from tests.support import PROGRAM, cli

FACT = ("fact", "The sky is green.")


def at_a_terminal(arguments, typed, **variables):
    """Run a command on a terminal at which `typed` is waiting, and return its exit status."""
    ours, theirs = pytest.importorskip("pty").openpty()
    with os.fdopen(ours, "r+b", 0) as terminal, os.fdopen(theirs, "r+b", 0) as child:
        terminal.write(typed)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), child)
        done = subprocess.run(
            [*PROGRAM, *arguments], env=os.environ | variables, timeout=120, **streams
        )
        return done.returncode


def trust_states(pv):
    return [it.trust_state for it in pv.memory_records()]


@pytest.mark.parametrize("name", ["COPILOT_CLI", "COPILOT_AGENT", "CRUSH"])
def test_an_agent_cannot_vouch_for_its_own_claim(tracked, name):
    cli(*FACT, env={name: "1"})

    assert trust_states(tracked) == ["quarantined"]


def test_a_person_in_an_editors_terminal_confirms_and_is_the_operator(tracked):
    assert at_a_terminal(["pause"], b"y\n", CLAUDECODE="1") == 0
    at_a_terminal(FACT, b"y\n", CLAUDECODE="1")

    assert trust_states(tracked) == ["reviewed"]
    assert "claude-code" not in str([it.as_dict() for it in tracked.events()])


@pytest.mark.parametrize("typed", [b"\n", b"\x04"])
def test_without_a_yes_the_shell_stays_an_agents(tracked, typed):
    assert at_a_terminal(["pause"], typed, CLAUDECODE="1") == 1


def test_a_yes_counts_neither_from_a_pipe_nor_from_an_agent_with_a_terminal(tracked):
    agent = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "one"}

    assert cli("pause", env={"CLAUDECODE": "1"}, stdin=b"y\n").returncode == 1
    assert at_a_terminal(["pause"], b"y\n", **agent) == 1
