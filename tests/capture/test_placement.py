"""Each line here is really run, between the two events that a client sends for it."""

import json
import subprocess
import time
from contextlib import suppress

import pytest

from provalume.errors import UnknownId
from tests.agents.hooks import CLIENTS, Agent, context, send
from tests.support import REDIS, Repo, match

CHECK = "grep -q 'total = 1' cart.py || { echo 'AssertionError: wrong total'; exit 1; }\n"
BROKEN = {"cart.py": "total = 9\n"}
RESULTS = ["command.succeeded", "command.failed", "verification.passed", "verification.failed"]


@pytest.fixture(autouse=True)
def a_check(repo, tracked):
    repo.commit({"check.sh": CHECK})


def really(agent, line, meanwhile=None):
    agent.before(line)
    # A file's times come from a clock that lags by a tick.
    time.sleep(0.02)
    done = subprocess.run(["bash", "-c", line], cwd=agent.repo.path, capture_output=True, text=True)
    if meanwhile:
        meanwhile()
    return agent.after(line, done.returncode, done.stdout + done.stderr)


def results(pv):
    return sorted(pv.events(event_types=RESULTS, limit=100), key=lambda it: it.lamport)


def of_check(pv):
    return [it for it in results(pv) if "check.sh" in str(it.payload.get("work", it.payload))][-1]


def lands(repo, pv):
    """Whether the check is current truth, once what is there has been reviewed and merged."""
    repo.commit()
    branch = repo.git("branch", "--show-current")
    with suppress(UnknownId):
        review = {"reviewer": "ann", "reviewed_branch": branch}
        pv.record_event("review.approved", source="human", payload=review)
    repo.switch("main")
    repo.git("merge", "--ff-only", branch)
    pv.scan()
    found = pv.recall("check.sh", memory_types=["procedural"]).results
    return any(it.presentable_as_current_truth for it in found if "check.sh" in it.text)


@pytest.mark.parametrize(
    "line",
    [
        "sh check.sh",
        "sh check.sh && git add -A && git commit -qm Done",
        "sh check.sh && git checkout -qb other && git reset -q",
        "echo 'total = 1 # new' > cart.py && sh check.sh",
        "git stash -q && git stash pop -q && sh check.sh",
        "trap 'echo done' EXIT; echo 'total = 1 # new' > cart.py && sh check.sh",
        "sh check.sh > run.log && rm run.log && mkdir -p out",
        "sh check.sh && sh -c 'true' && python3 -c 'print(1)'",
    ],
)
def test_a_pass_on_the_tree_that_is_left_becomes_current_truth(repo, tracked, line):
    repo.switch("side", create=True)
    repo.write({"docs/guide.md": "More\n"})
    really(Agent(repo, "s"), line)

    assert lands(repo, tracked)


@pytest.mark.parametrize("route", ["hook", "run", "record"])
@pytest.mark.parametrize(
    "line",
    [
        "git stash -q && sh check.sh && git stash pop -q",
        "git commit -qam Break && git checkout -q main && sh check.sh && git checkout -q -",
        "cp cart.py kept && echo 'total = 1' > cart.py && sh check.sh && mv kept cart.py",
        "git stash -q; trap 'git stash pop -q' EXIT; sh check.sh",
    ],
)
def test_a_pass_on_another_tree_closes_nothing_and_never_lands(repo, tracked, line, route):
    repo.switch("side", create=True)
    repo.write(BROKEN)
    agent = Agent(repo, "s")
    really(agent, "sh check.sh")
    if route == "hook":
        really(agent, line)
    elif route == "run":
        assert tracked.run(["bash", "-c", line]).passed
    else:
        subprocess.run(["bash", "-c", line], check=True)
        tracked.record_verification(command=line, passed=True)

    passed = of_check(tracked)
    assert passed.event_type in ("command.succeeded", "verification.passed")
    assert not {"commit_sha", "base_commit", "changes"} & passed.context.keys()
    assert not match(tracked, "sh check.sh").what_later_worked
    assert not lands(repo, tracked)


@pytest.mark.parametrize(
    "after",
    [
        "sed -i.bak s/1/9/ cart.py",
        "echo 'total = 9' > cart.py",
        "python3 - <<E\nopen('cart.py', 'w').write('total = 9')\nE",
        "sh break.sh",
        "rm cart.py",
    ],
)
@pytest.mark.parametrize("timed", [True, False])
def test_a_later_step_that_changes_files_leaves_the_tree_unknown(repo, tracked, after, timed):
    repo.commit({"break.sh": "echo 'total = 9' > cart.py\n"})
    repo.switch("side", create=True)
    agent = Agent(repo, "s")
    if not timed:
        agent.before = lambda line: None
    really(agent, f"sh check.sh && {after}")

    assert of_check(tracked).context["tree"] == "unknown"
    assert not lands(repo, tracked)


def test_a_pass_belongs_to_the_branch_that_the_line_then_leaves(repo, tracked):
    repo.switch("side", create=True)
    repo.commit(BROKEN)
    agent = Agent(repo, "s")
    really(agent, "sh check.sh")
    repo.switch("main")
    really(agent, "sh check.sh && git checkout -q side")

    assert (of_check(tracked).branch, of_check(tracked).commit_sha) == ("main", None)
    assert not match(tracked, "sh check.sh").resolved


def test_a_step_that_never_ran_leaves_the_tree_known(repo, tracked):
    repo.write(BROKEN)
    really(Agent(repo, "s"), "sh check.sh && git checkout -q cart.py")

    assert [path for path, _ in of_check(tracked).context["changes"]] == ["cart.py"]


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("edit", [BROKEN, {"cart.py": None}, {"conftest.py": "x = 1\n"}])
def test_an_edit_by_someone_else_during_a_run_leaves_the_tree_unknown(repo, tracked, client, edit):
    repo.switch("side", create=True)
    really(Agent(repo, "s", client), "sh check.sh", lambda: repo.write(edit))

    assert of_check(tracked).branch == "side"
    assert not lands(repo, tracked)


def test_a_fix_that_is_taken_back_during_a_run_proves_nothing_and_is_not_flaky(repo, tracked):
    repo.commit(BROKEN)
    agent = Agent(repo, "s")
    really(agent, "sh check.sh")
    repo.write({"cart.py": "total = 1\n"})
    really(agent, "sh check.sh", lambda: repo.write(BROKEN))

    assert "flaky" not in match(tracked, "sh check.sh").what_later_worked
    assert not lands(repo, tracked)


def test_a_subagents_edit_counts_even_after_a_step_that_may_write_anything(repo, tracked):
    helper = Agent(repo, "s", subagent="helper")
    really(Agent(repo, "s"), "git checkout -q . && sh check.sh", lambda: helper.edit("cart.py"))

    assert of_check(tracked).context["tree"] == "unknown"


def test_a_branch_that_someone_checks_out_during_a_run_gets_no_credit(repo, tracked):
    really(Agent(repo, "s"), "sh check.sh", lambda: repo.switch("other", create=True))

    assert of_check(tracked).branch is None


@pytest.mark.parametrize("route", ["hook", "run"])
def test_what_a_run_generates_does_not_spoil_its_pass(repo, tracked, route):
    makes = "mkdir -p build; date > build/a.js; date > report.xml; touch uv.lock\n"
    repo.commit({"check.sh": makes + CHECK, "uv.lock": "1\n"})
    really(Agent(repo, "s"), "sh check.sh") if route == "hook" else tracked.run(["sh", "check.sh"])

    assert of_check(tracked).commit_sha == repo.head


def test_run_notices_an_edit_made_while_it_ran(repo, tracked):
    repo.commit({"check.sh": "sleep 0.02; echo 'total = 1' > cart.py\n" + CHECK} | BROKEN)
    repo.switch("side", create=True)
    assert tracked.run(["sh", "check.sh"]).passed
    repo.git("checkout", "cart.py")

    assert not lands(repo, tracked)


def test_a_reported_landing_does_not_carry_a_pass_on_an_unknown_tree(repo, tracked):
    repo.switch("side", create=True)
    really(Agent(repo, "s"), "sh check.sh", lambda: repo.write(BROKEN))
    fact = tracked.record_fact(statement="Totals are in cents.")
    repo.commit()
    repo.git("branch", "--force", "main")

    landing = tracked.record_integration(commit_sha=repo.head, branch="side")
    assert landing.targets == (fact.event_id,)


@pytest.mark.parametrize("place", ["../login", ".worktrees/login"])
def test_each_step_belongs_to_the_worktree_that_it_ran_in(repo, tracked, place):
    repo.git("worktree", "add", "-qb", "login", place)
    Repo(repo.path / place).commit(BROKEN)
    really(Agent(repo, "s"), f"sh check.sh && cd {place} && git checkout -q . && sh -n check.sh")
    really(Agent(repo, "s"), f"cd {place} && sh check.sh")

    login = repo.git("rev-parse", "login")
    assert [(it.payload["work"], it.branch, it.commit_sha) for it in results(tracked)] == [
        (["sh check.sh"], "main", repo.head),
        (["sh -n check.sh"], "login", login),
        (["sh check.sh"], "login", login),
    ]
    assert "wrong total" in match(tracked, f"cd {place} && sh check.sh").failure_evidence


def test_a_flag_can_name_the_other_worktree(repo, tracked):
    repo.git("worktree", "add", "-qb", "login", "../login")
    really(Agent(repo, "s"), "git -C ../login push nowhere")

    assert [it.branch for it in results(tracked)] == ["login"]


@pytest.mark.parametrize("place", ["../other", "vendor/other"])
def test_a_pass_in_an_unrelated_repository_is_not_of_this_one(repo, tracked, place):
    Repo.create(repo.path / place, {"check.sh": "true\n"})
    really(Agent(repo, "s"), f"cd {place} && sh check.sh")

    assert (of_check(tracked).branch, of_check(tracked).commit_sha) == (None, None)
    assert not tracked.memory_records(memory_types=["procedural"])


def test_a_failure_in_a_submodule_is_known_under_its_folder(repo, tracked, tmp_path):
    library = Repo.create(tmp_path / "lib", {"check.sh": CHECK, **BROKEN})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "vendor/lib")
    repo.commit()
    really(Agent(Repo(repo.path / "vendor/lib"), "s"), "sh check.sh")
    really(Agent(repo, "s"), "sh check.sh")

    found = match(tracked, "cd vendor/lib && sh check.sh")
    assert "wrong total" in found.failure_evidence
    assert not found.resolved


def test_codexs_transcript_says_where_a_command_ran(repo, tracked):
    payload = Agent(repo, "s", "codex").result("pytest", 1, REDIS)
    transcript = repo.path.parent / "rollout.jsonl"
    line = json.loads(transcript.read_text())
    line["payload"]["item"]["cwd"] = (repo.path / "my docs").as_uri()
    transcript.write_text(json.dumps(line))
    context(send("codex", payload))

    assert results(tracked)[0].payload["work"] == ["cd 'my docs' && pytest"]


@pytest.mark.parametrize(
    "ours", ["provalume run -- make", "uv run provalume run -- sh -c 'make && make install'"]
)
def test_the_steps_beside_our_own_run_are_recorded(tracked, ours):
    (passed,) = tracked.observe(command=f"{ours} && pytest", exit_code=0)
    assert passed.payload["work"] == ["pytest"]

    failed = "make: *** [Makefile:2: all] Error 1"
    assert tracked.observe(command=f"{ours} && pytest", exit_code=2, output=failed) == []
