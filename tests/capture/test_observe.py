import pytest

from tests.support import REDIS, WRONG_TOTAL, fail, match, trust

TRACEBACK = f'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n{REDIS}\n'
FAILED_RUN = f"{WRONG_TOTAL}\n1 failed in 0.10s\n"


def remembered(pv):
    kept = pv.memory_records(memory_types=["gotcha", "procedural"])
    return sorted((it.memory_type, it.trust_state, it.content["command"]) for it in kept)


@pytest.mark.parametrize(
    ("command", "status", "output"),
    [
        ("grep -rn total src", 1, ""),
        ("ls missing", 2, "ls: cannot access 'missing': No such file or directory"),
        ("cd src && git status && git diff", 0, ""),
        ("cat build.log", 0, TRACEBACK),
        ("tail -20 build.log | grep Error", 0, TRACEBACK),
        ("provalume preflight -c pytest", 0, TRACEBACK),
        ("python -c 'print(1)'", 0, "1"),
        ("python /tmp/repro.py", 0, "ok"),
        ("pytest", None, ""),
        ("pytest", 130, "KeyboardInterrupt"),
        ("pytest", 124, ""),
        ("pytest &", 0, ""),
        ("", 0, ""),
    ],
)
def test_probes_quotations_scripts_and_unknown_results_leave_no_memory(pv, command, status, output):
    pv.observe(command=command, exit_code=status, output=output, run_id="r")

    assert remembered(pv) == []


@pytest.mark.parametrize("line", ["for i in 1 2; do pytest; done", "pytest && pytest"])
def test_a_step_that_is_repeated_fails_under_its_own_name(pv, line):
    pv.observe(command=line, exit_code=1, output=FAILED_RUN)

    assert [(kind, command) for kind, _, command in remembered(pv)] == [("gotcha", "pytest")]


@pytest.mark.parametrize("line", ["pytest | tail -5", "pytest || true", "pytest; echo done"])
def test_a_masked_status_is_never_a_pass(pv, line):
    fail(pv)
    pv.observe(command=line, exit_code=0, output="collected 3 items")
    assert remembered(pv) == [("gotcha", "verified", "pytest")]

    pv.record_verification(command=line, passed=True)
    assert remembered(pv)[1] == ("procedural", "observed", "pytest")
    assert not match(pv).resolved


@pytest.mark.parametrize("line", ["pytest | tail -5", "pytest || true", "pytest; echo done"])
def test_failing_tests_behind_exit_zero_resolve_nothing_and_promote_no_claim(pv, line):
    fail(pv, task_id="t")
    said = {"memory_type": "procedural", "content": {"command": "pytest"}, "task_id": "t"}
    claim = pv.propose(text="The tests pass.", agent="a", **said)

    pv.observe(command=line, exit_code=0, output=FAILED_RUN, task_id="t")

    assert [it.memory_id for it in pv.memory_records(memory_types=["procedural"])] == [
        claim.event_id
    ]
    assert trust(pv, claim) == "quarantined"
    assert not any(it.resolved for it in pv.preflight(command="pytest").matches)


def test_a_masked_failure_that_shows_plainly_is_remembered_at_observed(pv):
    pv.observe(command="pytest 2>&1 | tail -5", exit_code=0, output=FAILED_RUN)

    assert remembered(pv) == [("gotcha", "observed", "pytest")]


def test_pipefail_makes_a_pipelines_status_count(pv):
    pv.observe(command="set -o pipefail; pytest | tail", exit_code=0, output="3 passed")

    assert remembered(pv) == [("procedural", "verified", "pytest")]


def test_a_chain_blames_only_the_part_that_can_be_shown_to_have_failed(pv):
    pv.observe(command="ruff check . && pytest && make docs", exit_code=1, output=FAILED_RUN)

    assert remembered(pv) == [
        ("gotcha", "verified", "pytest"),
        ("procedural", "verified", "ruff check ."),
    ]


def test_a_chain_that_cannot_be_taken_apart_is_remembered_whole(pv):
    pv.observe(command="./build.sh && ./check.sh", exit_code=1, output="error: out of widgets")

    assert not pv.preflight(command="./build.sh").matched
    assert not match(pv, "./build.sh && ./check.sh").resolved
    pv.observe(command="./build.sh && ./check.sh", exit_code=0)
    assert match(pv, "./build.sh && ./check.sh").resolved


def test_a_failed_cd_is_not_the_fault_of_what_would_have_followed(pv):
    pv.observe(
        command="cd api && pytest", exit_code=1, output="bash: cd: api: No such file or directory"
    )

    assert remembered(pv) == [("gotcha", "verified", "cd api")]
    pv.observe(command="cd api && make", exit_code=0)
    assert match(pv, "cd api").resolved


def test_a_working_directory_is_the_same_as_a_cd_in_any_worktree(repo, tracked, tmp_path):
    repo.git("worktree", "add", "--quiet", "-b", "side", tmp_path / "side")
    (event,) = tracked.observe(
        command="make", exit_code=2, output=REDIS, cwd=tmp_path / "side/docs"
    )

    assert event.branch == "side"
    assert tracked.preflight(command=f"cd {repo.path}/docs && make").matched
    assert tracked.preflight(command="make", cwd="docs").matched
    assert not tracked.preflight(command="make", cwd=repo.path).matched


def test_the_content_of_a_file_written_by_the_shell_is_not_kept(pv):
    events = pv.observe(command="cat > notes.py <<EOF\nprivate words\nEOF", exit_code=0)

    assert [event.event_type for event in events] == ["edit.noted"]
    assert "private words" not in events[0].body


@pytest.mark.parametrize(
    "command",
    ["echo 'unclosed", "Get-Item x | % { $_.Name }", pytest.param("tool " + "x" * 2**20, id="1MB")],
)
def test_an_unreadable_or_huge_command_is_matched_literally(pv, command):
    pv.observe(command=command, exit_code=1, output=REDIS)

    assert pv.preflight(command=command).matched
    assert not pv.preflight(command=command + "y").matched


@pytest.mark.parametrize("command", ["provalume run -- pytest", "git commit -am Fix && git push"])
def test_our_own_run_and_housekeeping_leave_no_procedure(pv, command):
    pv.observe(command=command, exit_code=0)

    assert remembered(pv) == []


def test_a_line_that_gives_up_is_blamed_whole(pv):
    (event,) = pv.observe(command='echo "fatal: x" >&2; exit 1', exit_code=1, output="fatal: x")

    assert (event.event_type, len(event.payload["work"])) == ("command.failed", 2)
