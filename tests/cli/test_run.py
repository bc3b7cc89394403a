import json
import os
import pty
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import PROGRAM, REDIS, cli, match


def python(code):
    return ["run", "--", sys.executable, "-c", code]


def start(arguments, **options):
    return subprocess.Popen([*PROGRAM, *arguments], stdout=subprocess.PIPE, **options)


def test_streams_stdin_and_the_exit_code_pass_through_untouched(tracked):
    script = r"cat; printf '\377\000[/usr/lib]'; echo oops >&2; exit 7"
    done = subprocess.run([*PROGRAM, "run", "sh", "-c", script], input=b"in", capture_output=True)

    assert (done.returncode, done.stdout, done.stderr) == (7, b"in\xff\x00[/usr/lib]", b"oops\n")
    (event,) = tracked.events()
    assert (event.event_type, event.payload["exit_code"]) == ("verification.failed", 7)


def test_output_arrives_while_the_command_is_still_running(tracked):
    process = start(python("print('first', flush=True); input()"), stdin=subprocess.PIPE)

    assert process.stdout.readline() == b"first\n"
    process.communicate(b"\n")
    assert process.returncode == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
@pytest.mark.parametrize("handled", [False, True])
def test_a_signal_is_passed_on_and_an_interrupted_run_proves_nothing(tracked, number, handled):
    handler = "lambda *_: exit(0)" if handled else "signal.SIG_DFL"
    code = f"import signal, time; signal.signal({number}, {handler})\n"
    code += "print(flush=True); time.sleep(60)"
    process = start(python(code), start_new_session=True)
    process.stdout.readline()
    process.send_signal(number)

    assert process.wait() == (0 if handled else 128 + number)
    assert tracked.memory_records() == []


def test_a_host_program_still_gets_a_signal_that_came_while_it_ran_a_command(pv):
    with pytest.raises(KeyboardInterrupt):
        pv.run(["sh", "-c", "kill -INT $PPID; sleep 1"])

    assert [event.event_type for event in pv.events()] == ["command.noted"]


def test_a_crash_and_a_missing_program_are_failures(tracked):
    assert cli(*python("import os; os.abort()")).returncode == 134
    assert cli("run", "--", "no-such-tool", "--help").returncode == 127
    assert cli("run", "--", "./cart.py").returncode == 126

    assert len(tracked.memory_records(memory_types=["gotcha"])) == 3


def test_the_evidence_is_of_the_tree_before_the_command_wrote_to_it(tracked):
    cli("run", "--", "sh", "-c", "echo 2 > cart.py")

    assert tracked.events()[0].context["changes"] == []


def test_a_status_masked_inside_a_shell_is_no_pass(repo, tracked):
    repo.write({"check.py": "import redis_absent"})
    assert cli("run", "--", "sh", "-c", f"{sys.executable} check.py 2>&1 | tail").returncode == 0

    assert [(it.memory_type, it.trust_state) for it in tracked.memory_records()] == [
        ("gotcha", "observed")
    ]


@pytest.mark.parametrize("broken", [".provalume", ".provalume/provalume.db", "provalume.toml"])
def test_a_fault_of_ours_never_changes_the_result(repo, broken):
    repo.write({broken: "[ruined " * 200})
    done = cli(*python("print('out'); exit(3)"))

    assert (done.returncode, done.stdout) == (3, "out\n")
    notes = [line.split(".")[0] for line in done.stderr.splitlines()]
    unread = ["provalume: Not checked against the rules"] if broken.endswith(".db") else []
    assert notes == [*unread, "provalume: Not recorded"]


def test_an_unexpected_error_while_recording_is_reported_not_raised(pv, monkeypatch):
    monkeypatch.setattr("provalume.store.tables.Store.append", lambda *_: 1 / 0)
    result = pv.run([sys.executable, "-c", "exit(4)"])

    assert (result.exit_code, result.event) == (4, None)
    assert "ZeroDivisionError" in result.problem


def test_a_process_left_in_the_background_neither_holds_us_nor_loses_its_output(tracked):
    os.mkfifo("go")
    process = start(["run", "--", "sh", "-c", "(cat go; echo late) & echo early"])

    assert process.wait(60) == 0
    Path("go").write_text("")
    assert process.stdout.read() == b"early\nlate\n"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_output_that_cannot_be_written_is_not_a_success(tracked):
    with Path("/dev/full").open("wb") as full:
        assert subprocess.run([*PROGRAM, "run", "echo", "x"], stdout=full).returncode == 1

    assert tracked.memory_records() == []


def test_a_reader_that_leaves_ends_the_command_and_is_no_failure_of_it(tracked):
    process = start(["run", "--", "yes"])
    process.stdout.readline()
    process.stdout.close()

    assert process.wait(60) == 128 + signal.SIGPIPE
    assert tracked.memory_records() == []


def test_on_a_terminal_the_command_has_one_too(tracked):
    ours, theirs = pty.openpty()
    subprocess.run(
        [*PROGRAM, *python("import sys; print(sys.stdout.isatty())")], stdout=theirs, check=True
    )

    assert os.read(ours, 100) == b"True\r\n"


def test_fifty_megabytes_are_passed_on_whole_and_stored_small(repo, tracked):
    repo.write({"loud.py": f"print('building a part\\n' * 3_200_000, end=''); exit({REDIS!r})"})
    done = cli("run", "--json", "--", sys.executable, "loud.py")

    assert len(done.stdout) == 16 * 3_200_000
    assert len(json.dumps(json.loads(done.stderr.splitlines()[-1])["event"])) < 4_000
    assert match(tracked, f"{sys.executable} loud.py").failure_evidence == REDIS


def test_a_line_that_exits_by_itself_is_blamed_whole(tracked):
    line = ["sh", "-c", 'echo "fatal: x" >&2; exit 1']
    tracked.run(line)

    assert match(tracked, shlex.join(line)).previous_attempt.endswith("exit 1")
    assert match(tracked, shlex.join(line), error_text="fatal: x").confidence == 1
    assert not tracked.preflight(command='echo "fatal: x"').matched
    assert not tracked.preflight(command="make || exit 1").matched


def test_a_locked_store_is_waited_for_and_the_wait_is_explained(tracked):
    with tracked._project.journal.writing():
        process = start(["run", "true"], stderr=subprocess.PIPE)
        assert b"Waiting" in process.stderr.readline()

    assert (process.communicate(), process.returncode) == ((b"", b""), 0)
    assert len(tracked.events()) == 1


def test_a_quoted_line_is_told_how_to_be_run(repo):
    done = cli("run", "--", "make test | tail", cwd=repo.path)

    assert done.returncode == 127 and "`bash -c`" in done.stderr
