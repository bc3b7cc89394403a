import pytest

from provalume.text.shell import Role, Work, read_line
from provalume.text.shell.blame import blame
from provalume.text.shell.compare import Relation, compare

LOG = "FAILED t/test_a.py::t - assert 1 == 2\n=== 1 failed, 2 passed in 0.1s ==="


def first(command: str) -> Work:
    return read_line(command).parts[0]


def proved(command: str) -> list[str]:
    outcomes = blame(read_line(command), 0, "", failure_shown=False)
    return [it.work.key for it in outcomes if it.work.role is Role.WORK]


def blamed(command: str, output: str) -> list[str]:
    outcomes = blame(read_line(command), 0, output, failure_shown=True)
    return [it.work.tool for it in outcomes if not it.passed and it.work.role is not Role.PROBE]


@pytest.mark.parametrize(
    "command",
    [
        "eval 'pytest || true'",
        "eval pytest '|' tail",
        'eval "$COMMAND"',
        "setsid -f pytest",
        "setsid bash -c pytest",
        "sudo -b pytest",
        "ssh -f h pytest",
        "screen -dm pytest",
        "docker run -d img pytest",
        "docker exec -itd w pytest",
        "docker compose run --detach web pytest",
        "bash -n -c pytest",
        "bash -nc pytest",
        "bash -o noexec -c pytest",
        "set -n; pytest",
        "pytest 2>&1 | Select-Object -Last 5",
        "$env:A=$b; pytest",
        "Start-Process pytest",
        "pytest ( || true",
    ],
)
def test_exit_zero_does_not_prove_work_that_was_not_waited_for(command):
    assert proved(command) == []


@pytest.mark.parametrize(
    "command", ["eval 'pytest -q'", "docker compose up -d", "docker run -d img", ".\\build.ps1"]
)
def test_exit_zero_proves_a_plain_run_or_the_start_of_a_service(command):
    assert len(proved(command)) == 1


def test_eval_runs_in_the_shell_that_calls_it():
    assert proved("eval 'cd api' && pytest") == ["cd api && pytest"]


@pytest.mark.parametrize(
    ("failed", "passed"),
    [
        ("docker compose up", "docker compose up -d"),
        ("docker run img", "docker run -d img"),
        ("terraform apply", "terraform apply -help"),
        ("terraform apply", "terraform apply -version"),
        ("pip install a", "pip install --dry-run a"),
    ],
)
def test_starting_asking_or_rehearsing_is_no_variant_of_doing(failed, passed):
    assert compare(first(failed), first(passed)).relation is Relation.UNRELATED


@pytest.mark.parametrize(
    "command",
    [
        "docker exec w cat log | tail",
        "docker compose exec -T w sh -c 'cd logs && tail a | grep b'",
        "ssh h cat log | tail",
        "ssh -p 22 h 'sudo tail log | grep FAILED'",
        "kubectl exec -it p -c app -- tail -n 5 log",
        "kubectl exec p -- cat log",
        "curl -s ci/log | tail",
        "wget -qO- ci/log | tail",
        "aws logs tail g | head",
        "heroku logs | tail",
        "pm2 logs | tail",
        "Get-Content log.txt | Select-Object -Last 5",
        "pytest | tail; docker logs w",
        "pytest | tail; ssh h cat log",
        "pytest | tail; curl ci/log",
    ],
)
def test_reading_a_log_leaves_no_failure(command):
    assert blamed(command, LOG) == []


@pytest.mark.parametrize(
    ("command", "output", "tool"),
    [
        ("curl ci/log | tail", "curl: (7) Failed to connect to ci port 80", "curl"),
        ("curl -o data ci/data && pytest | tail", LOG, "pytest"),
        ("wget ci/data && pytest | tail", LOG, "pytest"),
        ("docker exec w pytest | tail", LOG, "pytest"),
    ],
)
def test_a_failure_that_cannot_be_a_quotation_is_still_blamed(command, output, tool):
    assert blamed(command, output) == [tool]


@pytest.mark.parametrize(
    "command",
    [
        "systemctl status x",
        "flyctl status",
        "docker exec w ls",
        "sqlite3 a.db .tables",
        "sqlite3 -header a.db '.schema users'",
        "psql -d app -c '\\dt'",
        "pytest --fixtures",
        "terraform apply -help",
        "terraform apply -h",
        "go build -help",
        "java -version",
    ],
)
def test_a_command_that_only_reads_is_a_probe(command):
    assert first(command).role is Role.PROBE


@pytest.mark.parametrize(
    "command",
    [
        "make list",
        "npm run list",
        "yarn status",
        "./tool.sh status",
        "python -m tool list",
        "aws logs delete-log-group g",
        "systemctl restart x",
        "sqlite3 a.db .tables 'drop table a'",
        "migrate up -version latest",
        "ctest -V",
        "ssh h true",
        "ssh h 'cat a > b'",
        "ssh h 'cat a && make'",
        "docker compose run web test",
        "Get-Content a | Set-Content b",
        "Get-Content -Tail 1 a; pytest",
    ],
)
def test_a_command_that_only_resembles_a_probe_is_work(command):
    assert first(command).role is Role.WORK


@pytest.mark.parametrize(
    "command",
    [
        "git add .",
        "git commit -m a",
        "git -C a push",
        "git remote add a b",
        "pkill -f a",
        "sleep 1",
        "curl h",
        "wget h",
        "ssh h",
        "scp a h:",
        "python -m pytest --collect-only",
        "make -n",
        "kubectl apply -f a --dry-run=client",
        "deploy --dry-run",
    ],
)
def test_housekeeping_and_rehearsals_are_routine(command):
    assert first(command).routine


@pytest.mark.parametrize(
    "command", ["pytest -n 2", "make", "git submodule update", "deploy --dry-run=false"]
)
def test_a_procedure_is_not_routine(command):
    assert not first(command).routine
