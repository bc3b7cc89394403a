"""`status` asks for a review only of what a review would add something to."""

import pytest

from tests.support import succeed

CHORES = ["uv pip install redis", "npm ci", "make clean", "docker compose up -d", "ruff format ."]
CHECKS = ["pytest", "uv sync && pytest", "./check_config.sh", "make clean build"]


@pytest.mark.parametrize("command", CHORES + CHECKS)
def test_a_landed_install_or_chore_awaits_no_review(repo, tracked, run, command):
    passed = succeed(tracked, command)
    tracked.scan()

    assert tracked.memories.get(passed.event_id).is_landed
    assert tracked.status()["awaiting_review"] == (command in CHECKS)
    assert ("waiting only for a review" in run("status")) == (command in CHECKS)
