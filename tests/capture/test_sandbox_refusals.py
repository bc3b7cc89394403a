import pytest

from tests.support import REDIS, cli

DENIED = "PermissionError: [Errno 1] Operation not permitted: '/home/dev/.cache/uv'"
LISTED = "\n<sandbox_violations>\npython(1) deny(1) file-write-create\n</sandbox_violations>"


@pytest.mark.parametrize("line", ["pytest", "pytest 2>&1 | tail", "make && pytest"])
@pytest.mark.parametrize(
    "output",
    [
        "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted",
        "sandbox-exec: sandbox_apply: Operation not permitted",
        "error: download failed\nX-Proxy-Error: blocked-by-allowlist\n1 failed in 0.1s",
        "npm error 403 Connection blocked by network allowlist",
        DENIED + LISTED,
    ],
)
def test_a_refusal_by_a_sandbox_is_no_failure_of_the_project(pv, line, output):
    pv.conversation("run").after(line, exit_code=0 if "|" in line else 1, output=output)

    assert not pv.memory_records(memory_types=["gotcha", "procedural"])


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("pytest", DENIED),
        ("pytest", REDIS + LISTED),
        ("pytest", "E   AssertionError: assert 'ok' == 'blocked-by-allowlist'"),
        ("pytest", f"{REDIS}\nbwrap: execvp x: No such file or directory"),
        ("bwrap --bind / / pytest", "bwrap: Unknown option --bnd"),
    ],
)
def test_the_projects_own_failure_still_counts(pv, line, output):
    pv.conversation("run").after(line, exit_code=1, output=output)

    assert pv.memory_records(memory_types=["gotcha"])


def test_run_keeps_the_status_of_a_refused_command_and_no_gotcha(repo, tracked):
    repo.commit({"test.sh": "echo 'error: Connection blocked by network allowlist'; exit 3"})

    assert cli("run", "--", "sh", "test.sh").returncode == 3
    assert not tracked.memory_records(memory_types=["gotcha"])
