"""The real clients, wired by `setup` and driven by a scripted model. Run by `make test-clients`."""

from itertools import permutations

import pytest

from provalume.model.labels import DIGEST_BANNER
from tests.clients.drivers import CLIENTS, INSTALLED
from tests.support import cli_json, stored_bytes

MISSING = "FileNotFoundError: [Errno 2] No such file or directory: 'settings.ini'"
MAKEFILE = f"""\
test:
\t@test -f settings.ini || {{ echo "{MISSING}"; exit 1; }}
\t@echo '2 passed in 0.01s'
lint:
\t@echo ran >> lint.log; echo 'make: ruff: command not found'; exit 127
slow:
\t@sleep 5
"""
FIX = "What later worked"
DECISION = "keep prices in whole cents"

each_client = pytest.mark.parametrize("name", CLIENTS)


@pytest.fixture
def client(repo, tmp_path):
    """Makes a client with a fresh home, wired to `repo` unless it is told otherwise."""
    repo.commit({"Makefile": MAKEFILE, ".gitignore": "*.log\n"})

    def make(name, *options, wired=True):
        if wired:
            cli_json("setup", name, *options)
        return CLIENTS[name](repo.path, tmp_path / name)

    yield make
    log = repo.path / ".provalume" / "provalume.db-hooks" / "errors.log"
    assert not log.exists(), log.read_text()


def fail_then_mend(agent):
    test = agent.shell("make test")
    heard = agent.converse(test, agent.create("settings.ini", "[shop]"), test)
    (agent.project / "settings.ini").unlink()
    return heard


def results():
    events = reversed(cli_json("events", "--limit", 100))
    return [it["event_type"] for it in events if it["event_type"].startswith("command.")]


@each_client
def test_the_version_that_is_driven_is_the_pinned_one(client, name):
    agent = client(name, wired=False)
    pins = (INSTALLED.parent / "tests" / "clients" / "packages.txt").read_text().split()
    (pin,) = (it for it in pins if f"/{name}@" in it)

    assert pin.rpartition("@")[2] in agent.version()


@pytest.mark.parametrize(
    ("first", "second"), [*((name, name) for name in CLIENTS), *permutations(CLIENTS, 2)]
)
def test_a_failure_and_its_fix_reach_the_model_in_the_next_conversation(client, first, second):
    teacher, pupil = client(first), client(second)
    assert DIGEST_BANNER not in fail_then_mend(teacher)[-1]

    before, after, later = pupil.converse(*[pupil.shell("make test")] * 2)

    assert FIX not in before
    assert "settings.ini" in after.partition(FIX)[2][:300]
    assert later.count(FIX) == 1


@each_client
def test_a_conversation_opens_with_the_projects_decisions(client, name):
    agent = client(name)
    cli_json("decide", DECISION)

    (opening,) = agent.converse()

    assert DECISION in opening.partition(DIGEST_BANNER)[2]


NEEDS_SETTING_UP = {
    ".gitignore": "node_modules\npackage-lock.json\nschema.py\n",
    "package.json": '{"scripts": {"test": "node cart.js"}, "dependencies": {"tax": "file:tax"}}',
    "cart.js": "require('tax')\n",
    "tax/package.json": '{"name": "tax", "version": "1.0.0"}',
    "tax/index.js": "",
    "Makefile": """\
typecheck:
\t@test -f schema.py || { echo "FileNotFoundError: No such file: 'schema.py'"; exit 1; }
generate:
\t@touch schema.py
""",
}


@each_client
def test_the_next_conversation_opens_with_the_set_up_and_a_traps_way_out(client, name, repo):
    agent, install = client(name), "npm install --offline --no-audit"
    repo.commit(NEEDS_SETTING_UP)
    struggle = ["npm test", install, "npm test"]
    struggle += ["make typecheck", "make generate", "make typecheck"]
    agent.converse(*map(agent.shell, struggle))
    repo.git("clean", "-fdxq", "node_modules", "schema.py")

    (opening,) = agent.converse()

    briefing = opening.partition(DIGEST_BANNER)[2][:2_400]
    assert "no node_modules yet" in briefing
    assert f"| {install}" in briefing.partition("Set-up [")[2]
    assert "make generate" in briefing.partition("Trap [")[2].partition("schema.py")[2]


def crowd_out_of_the_briefing(repo):
    """Newer facts fill the briefing, so that what was recorded before them is not in it."""
    with repo.open() as pv:
        for number in range(40):
            said = f"Warehouse {number} ships on weekdays, and its manager signs for each pallet."
            pv.record_fact(statement=said, source="human")


@each_client
def test_a_prompt_brings_the_fact_that_bears_on_it_and_is_not_stored(client, name, repo):
    agent, fact = client(name), "Stripe delivers a webhook more than once."
    cli_json("fact", fact)
    crowd_out_of_the_briefing(repo)

    (unrelated,) = agent.converse()
    agent.prompt = "Why are Stripe webhooks handled twice, Wilhelmina?"
    (related,) = agent.converse()

    assert (unrelated.count(fact), related.count(fact)) == (0, 1)
    assert b"Wilhelmina" not in stored_bytes(repo.path / ".provalume")


@each_client
def test_reading_or_editing_a_file_brings_its_fact_once(client, name, repo):
    agent, cited, named = client(name), "Totals are generated.", "settings.ini is never committed."
    cli_json("fact", cited, "--cite", "cart.py")
    cli_json("fact", named)
    crowd_out_of_the_briefing(repo)

    read = agent.read("cart.py")
    heard = agent.converse(read, read, agent.create("settings.ini", "[shop]"))

    assert [it.count(cited) for it in heard] == [0, 1, 1, 1]
    assert [it.count(named) for it in heard] == [0, 0, 0, 1]


@each_client
def test_an_mcp_call_brings_a_labelled_memory_to_the_model(client, name):
    agent = client(name)
    cli_json("decide", DECISION)

    *_, before, after = agent.converse(*agent.mcp("recall", query="prices"))

    assert after.count(DECISION) > before.count(DECISION)
    assert after.count(DIGEST_BANNER) > before.count(DIGEST_BANNER)


@each_client
def test_a_held_command_does_not_run_and_its_retry_does(client, name):
    agent = client(name, "--hold")
    lint = agent.shell("make lint")
    for _ in range(3):
        agent.converse(lint, lint)
    runs = agent.project / "lint.log"
    runs.unlink()

    _, held, _ = agent.converse(lint, lint)

    assert "Provalume held this command once" in held
    assert runs.read_text() == "ran\n"


@each_client
def test_a_forbidden_command_is_denied_every_time_and_its_alternative_runs(client, name, repo):
    agent, why = client(name), "The samples cannot be made again"
    repo.commit({"samples/one.txt": "1"})
    cli_json("forbid", "mv samples", "--instead", "cp -r samples copy", "--why", why)
    lines = ("mv samples gone", "true && bash -c 'mv ./samples/ gone'", "cp -r samples copy")

    heard = agent.converse(*map(agent.shell, lines))

    assert [it.count("Denied, and not run") > 0 for it in heard] == [False, True, True, True]
    assert heard[0].count(why) < heard[1].count(why) < heard[2].count(why)
    assert [(repo.path / it).exists() for it in ("samples", "gone", "copy")] == [True, False, True]


@each_client
def test_a_hidden_or_unfinished_result_is_no_pass(client, name):
    agent = client(name)

    agent.converse(agent.shell("make test | tail -1"), agent.background("make slow"))

    assert results()
    assert "command.succeeded" not in results()


@each_client
def test_a_linked_worktree_fills_the_projects_store(client, name, repo, tmp_path):
    client(name)
    repo.git("worktree", "add", "--quiet", tmp_path / "tax")
    if name != "claude-code":
        cli_json("setup", name, cwd=tmp_path / "tax")
    agent = CLIENTS[name](tmp_path / "tax", tmp_path / "there")

    agent.converse(agent.shell("make test"))

    assert results() == ["command.failed"]


@each_client
def test_a_program_that_is_gone_blocks_no_command(client, name, repo):
    agent = client(name)
    for file in repo.path.glob(".*/*.json"):
        file.write_text(file.read_text().replace("provalume hook", "provalume-gone hook"))

    _, after = agent.converse(agent.shell("make test"))

    assert MISSING in after
    assert results() == []


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_a_conversation_from_before_setup_is_imported_from_its_transcript(client, name):
    earlier = client(name, wired=False)
    fail_then_mend(earlier)
    agent = client(name)

    cli_json("import", env={"HOME": str(agent.home)})
    _, after = agent.converse(agent.shell("make test"))
    again = cli_json("import", env={"HOME": str(agent.home)})

    assert "settings.ini" in after.partition(FIX)[2][:300]
    assert (again["transcripts"], again["events"]) == (2, 0)
