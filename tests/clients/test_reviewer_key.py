"""The real Codex passes the reviewer's key to the server that `setup` wired."""

from provalume.config import user_config
from tests.clients.drivers import URL, Codex
from tests.proposals.test_reviewer import KEY, configure
from tests.support import cli_json

# This stands in for the user's approval, which Codex asks for before a tool that sends text.
APPROVED = ["-c", 'mcp_servers.provalume.tools.submit.approval_mode="approve"']


def test_the_key_reaches_the_server_once_setup_has_named_it(repo, tracked, tmp_path):
    cli_json("setup", "codex")
    # The scripted model has nothing at this address, and is asked only if there is a key.
    configure(url=f"{URL}/reviewer", key_env="JUDGE_KEY")
    agent = Codex(repo.path, tmp_path / "codex")
    (agent.home / ".config").mkdir()
    agent.write_home(".config/provalume/config.toml", user_config.path().read_text())
    agent.environment["JUDGE_KEY"] = KEY
    draft = tracked.propose(text="Coupons never stack.", agent="codex")

    def submitted():
        steps = agent.mcp("submit", memory_id=draft.event_id)
        return agent.converse(*steps, options=APPROVED)[-1]

    assert "JUDGE_KEY is not set" in submitted()
    cli_json("setup", "codex")
    assert "HTTP 404" in submitted()
