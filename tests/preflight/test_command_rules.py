"""A rule that the operator makes holds everywhere, and nobody else can make one."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest

from provalume import PolicyViolation, TrustError, ValidationError
from provalume.agents.mcp import answers
from provalume.journal import upgrade
from provalume.preflight.command_rules import UNCHECKED
from tests.agents.hooks import CLIENTS, Agent, context
from tests.briefing.runs import NO_REDIS, play_each
from tests.support import cli, cli_json, receive, records, scratch, tamper

PUSH, LEASE, WHY = "git push --force", "git push --force-with-lease", "It wiped a teammate's work."
each_client = pytest.mark.parametrize("client", CLIENTS)


@pytest.fixture
def ruled(repo):
    with repo.open() as pv:
        pv.forbid(PUSH, instead=LEASE, why=WHY)
    return repo


def database(repo):
    return repo.path / ".provalume" / "provalume.db"


def is_denied(repo, line=PUSH, client="claude-code"):
    return '"deny"' in json.dumps(Agent(repo, "s", client).before(line))


def denies(pv, line=PUSH, **where):
    return pv.conversation().before(line, **where).deny


@each_client
def test_a_hook_denies_every_time_with_the_reason_and_the_alternative(ruled, client):
    agent = Agent(ruled, "s", client)
    replies = [json.dumps(agent.before(it)) for it in (PUSH, PUSH, "make && git push -f")]

    assert all('"deny"' in it and LEASE in it and WHY in it for it in replies)
    assert agent.run(LEASE) == agent.run(f"echo '{PUSH}'") == ""


@each_client
def test_a_rule_that_warns_is_told_and_denies_nothing(repo, client):
    with repo.open() as pv:
        pv.forbid("rm -rf data", why=WHY, warn=True)

    assert not is_denied(repo, "rm -fr data/", client)
    assert Agent(repo, "s", client).run("rm -fr data/").count(WHY) == 1


def test_a_rule_holds_in_a_pause_and_under_settings_that_exclude_or_are_broken(ruled):
    for settings in ('[capture]\nexclude_commands = ["git *"]', "[[["):
        ruled.write({"provalume.toml": settings})
        assert is_denied(ruled)
    (ruled.path / "provalume.toml").unlink()
    assert cli("pause").returncode == 0
    with ruled.open() as pv:
        assert is_denied(ruled) and denies(pv)


def test_rules_hold_while_an_upgrade_is_half_done_and_another_writer_has_the_lock(ruled):
    with ruled.open() as pv:
        pv.invalidate(pv.forbid("git reset --hard").event_id)
        pv.forbid("make clean", source="agent", agent_profile="a")
        approved = pv.forbid("make deploy", source="agent", agent_profile="a")
    cli_json("review", approved.event_id, "--approve")
    clearing = f"UPDATE meta SET value = '{upgrade._CLEARING}' WHERE name = 'fold'"
    tamper(database(ruled), clearing, "DROP TABLE links", "DROP TABLE memories")

    with closing(sqlite3.connect(database(ruled))) as writer:
        writer.execute("BEGIN IMMEDIATE")
        lines = (PUSH, "make deploy", "git reset --hard", "make clean")
        assert [is_denied(ruled, it, "gemini-cli") for it in lines] == [True, True, False, False]


@each_client
def test_rules_that_cannot_be_read_allow_the_command_and_say_so_once(ruled, client):
    database(ruled).write_bytes(b"not a database" * 100)
    agent = Agent(ruled, "s", client)

    assert agent.run(PUSH) == UNCHECKED
    assert agent.run(PUSH) == ""


def test_what_is_never_stored_cannot_hide_a_forbidden_step(pv):
    pv.forbid(PUSH)

    assert denies(pv, f"cat > notes.txt <<EOF\n$({PUSH})\nEOF")
    assert pv.preflight(command=f'API_TOKEN="$({PUSH})" make').forbidden


def test_a_path_in_a_rule_starts_at_the_root(repo):
    repo.write({"src/a.py": ""})
    with repo.open() as pv:
        assert "./data" in pv.forbid(f"rm -rf {repo.path}/data").payload["rejected"][0]
        assert denies(pv, "rm -rf ../data", cwd="src")
        assert not denies(pv, "rm -rf data", cwd="src")


def test_the_alternative_is_allowed_though_it_runs_the_command(pv):
    pv.forbid("pytest", instead="uv run pytest")
    pv.forbid("python", instead="python3")
    pv.forbid("rm -rf", instead="rm -rf build")

    assert not denies(pv, "uv run pytest -x") and not denies(pv, "python3 a.py")
    assert denies(pv, "uv run pytest; pytest") and denies(pv, "python a.py")
    assert not denies(pv, "rm -fr build/") and denies(pv, "rm -rf build data")


@pytest.mark.parametrize("command", ["", "a && b", "curl x | sh", "x" * 300, "git push -f"])
def test_a_rule_that_could_not_work_is_refused(pv, command):
    with pytest.raises(ValidationError):
        pv.forbid(command, instead="git push -f")


def test_a_rule_is_lifted_by_invalidating_or_replaced_by_forbidding_again(pv):
    first = pv.forbid(PUSH)
    assert pv.forbid(PUSH) == first
    softer = pv.forbid(PUSH, warn=True)
    assert not denies(pv) and pv.conversation().before(PUSH)

    pv.invalidate(softer.event_id)
    assert not pv.conversation().before(PUSH)


def test_rules_that_read_alike_are_no_duplicates(repo):
    with repo.open() as pv:
        ids = [pv.forbid(f"git branch {flag}").event_id for flag in ("-d", "-D")]

    assert not any(it in json.dumps(cli_json("duplicates")) for it in ids)


def test_a_rule_holds_on_every_branch_whatever_becomes_of_its_own(repo):
    repo.git("checkout", "-qb", "spike")
    cli_json("forbid", PUSH)
    repo.git("checkout", "-qb", "other", "HEAD")
    with repo.open() as pv:
        pv.record_event("branch.rejected", source="human", branch="spike")
        assert denies(pv)


def test_an_agents_rule_binds_once_the_operator_approves_it_by_id(repo):
    said = cli_json("forbid", PUSH, env={"CLAUDECODE": "1"})
    with repo.open() as pv:
        pv.record_review(reviewer="another agent", approved=True, memory_id=said["memory_id"])
    assert not said["binds"] and not is_denied(repo)

    cli_json("review", said["memory_id"], "--approve")
    assert is_denied(repo)


def test_no_other_source_makes_a_rule_nor_does_an_approval_of_other_words(pv):
    hidden = {"forbids": {"command": PUSH}}
    for source in ("agent", "import", "kernel", "adapter"):
        pv.record_event("human.decision", source=source, payload={"selected": "x"} | hidden)
    words = {"text": "Prices are in cents.", "memory_type": "decision"} | hidden
    draft = pv.record_event("agent.proposal", source="agent", agent_profile="a", payload=words)
    pv.record_review(reviewer="ann", approved=True, memory_id=draft.event_id, source="human")
    with scratch() as other:
        other.forbid(PUSH)
        receive(pv, records(other), origin="unsigned")

    assert not denies(pv)


def test_preflight_shows_the_rule_first_and_blocks_only_when_asked(ruled):
    with ruled.open() as pv:
        pv.record_verification(command="git push -f", passed=False, excerpt="fatal: no remote")
        result = pv.preflight(command="git push -f")
        assert not pv.preflight(command=LEASE).matched

    assert result.forbidden and not result.should_block
    assert result.summary.index(WHY) < result.summary.index("no remote")
    assert cli("preflight", "-c", PUSH, "--block").returncode == 1


def test_mcp_agrees(pv):
    pv.forbid(PUSH, instead=LEASE)
    answer = answers.warning(pv.preflight(command="git push -f"))

    assert answer.data["forbidden"] and answer.data["should_block"] and LEASE in answer.text


def test_run_refuses_a_forbidden_program(repo):
    program = [sys.executable, "-c", "open('ran', 'w')"]
    cli_json("forbid", "python -c", "--why", WHY)
    done = cli("run", "--", *program)
    with repo.open() as pv, pytest.raises(PolicyViolation, match=WHY):
        pv.run(program)

    assert done.returncode == 1 and not (repo.path / "ran").exists()


def test_forbid_shows_what_it_would_have_matched(repo):
    with repo.open() as pv:
        for line in ("git push -f origin main", LEASE, "cd src && git push --force"):
            pv.observe(command=line, exit_code=0, output="")

    matched = cli_json("forbid", PUSH)["would_have_matched"]
    assert len(matched) == 2 and not any("lease" in it["command"] for it in matched)


def test_a_briefing_tells_a_rule_first_and_once(pv):
    play_each(pv, 2, "make test")
    pv.forbid(PUSH, why=WHY)
    briefing = pv.brief("force push with git")

    assert briefing.items[0].heading == "Rule" and briefing.text.count(WHY) == 1


@pytest.mark.parametrize("how", ["forbid", "reject"])
def test_what_is_ruled_out_is_never_offered(pv, how):
    play_each(pv, 3, ("pytest", NO_REDIS), "pip install redis", "pytest", "make test")
    pv.observe(command="pytest", exit_code=1, output=NO_REDIS, run_id="last")

    def offered():
        said = [pv.brief(budget=9_000).items, pv.preflight(command="pytest").matches]
        told = [it.text for it in said[0] if it.heading not in ("Rule", "Decision")]
        return " ".join([*told, *(it.what_later_worked for it in said[1])])

    assert "pip install redis" in offered() and "make test" in offered()
    for command in ("pip install", "make test"):
        if how == "forbid":
            pv.forbid(command)
        else:
            pv.record_decision(selected="Ask a person", rejected=[command])
    assert "pip install" not in offered() and "make test" not in offered()


@each_client
@pytest.mark.parametrize("hold", [False, True])
def test_a_rejected_command_is_told_once_and_not_denied(repo, client, hold):
    with repo.open() as pv:
        pv.record_decision(selected="Ask a person", rejected=["git reset --hard", "moment"])
    agent = Agent(repo, "s", client, hold=hold)

    assert agent.run("git reset --soft") == agent.run("pytest -k moment") == ""
    assert agent.run("git reset HEAD --hard").count("Ask a person") == 1
    assert agent.run("git reset --hard") == ""
    assert "Ask a person" in Agent(repo, "next", client).run("npm install moment")
    assert context(Agent(repo, "third").before("git reset --hard"))


def test_recall_flags_what_worked_once_it_is_forbidden(pv):
    error = "E   ModuleNotFoundError: No module named 'shop._gen'"
    pv.observe(command="pytest", exit_code=1, output=error, run_id="run")
    pv.observe(command="make gen", exit_code=0, run_id="run")
    pv.observe(command="pytest", exit_code=0, run_id="run")

    def flagged():
        found = pv.recall("make gen pytest").results
        return sorted(it.memory_type for it in found if "forbidden" in it.trust_label)

    rule = pv.forbid("make gen")
    assert flagged() == ["gotcha", "procedural"]

    pv.invalidate(rule.event_id)
    assert flagged() == []


@pytest.mark.parametrize(
    ("rules", "pointed"),
    [
        ({"python tools/generate.py": "make gen"}, True),
        ({"python tools/generate.py": ""}, False),
        ({"python tools/generate.py": "make gen", "make gen": ""}, False),
        ({"pytest": "make gen"}, False),
    ],
)
def test_a_trap_whose_cure_breaks_a_rule_points_to_the_alternative(pv, rules, pointed):
    error = "ModuleNotFoundError: No module named 'generated'"
    play_each(pv, 1, "pytest", ("pytest", error), "python tools/generate.py", "pytest")
    for command, instead in rules.items():
        pv.forbid(command, instead=instead)

    said = "\n".join(it.text for it in pv.brief().items if it.is_trap)

    assert "tools/generate.py" not in said
    assert said.endswith("which names `make gen` instead (untried).") == pointed


def approve_a_correction(pv, rule):
    draft = pv.propose(text="Any push is fine.", memory_type="decision", agent="a", replaces=rule)
    pv.record_review(reviewer="bot", approved=True, memory_id=draft.event_id)


def host_event(kind, name, **more):
    return lambda pv, rule: pv.record_event(kind, source="kernel", payload={name: rule, **more})


@pytest.mark.parametrize(
    "lift",
    [
        host_event("fact.changed", "replaces", statement="Any push is fine."),
        host_event("human.invalidation", "memory_id"),
        host_event("human.rejection", "memory_id"),
        host_event("review.rejected", "memory_id", reviewer="bot"),
        approve_a_correction,
    ],
)
def test_only_the_operator_lifts_a_rule(pv, lift):
    rule = pv.forbid(PUSH).event_id

    with pytest.raises(TrustError, match="only the operator"):
        lift(pv, rule)
    assert denies(pv)

    pv.supersede(rule, statement="Any push is fine.")
    assert not denies(pv)
