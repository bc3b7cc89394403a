from tests.support import WRONG_TOTAL, fail, match

PIPED, GREEN = "pytest 2>&1 | tail -5", "...\n===== 3 passed in 0.12s ====="


def procedure(pv):
    [memory] = pv.memory_records(memory_types=["procedural"])
    return memory


def test_a_read_pass_closes_a_failure_says_how_it_is_known_and_stays_observed(pv):
    fail(pv)
    for _ in range(3):
        pv.observe(command=PIPED, exit_code=0, output=GREEN)

    assert match(pv).resolved
    assert procedure(pv).trust_state == "observed"
    assert procedure(pv).text == "`pytest` passed 3 times, read from its output: 3 passed in 0.12s."


def test_read_passes_are_not_counted_among_proved_ones(pv):
    for command in (PIPED, "pytest", PIPED):
        pv.observe(command=command, exit_code=0, output=GREEN)

    assert procedure(pv).trust_state == "verified"
    assert procedure(pv).text.startswith("`pytest` passed once. Besides, a pass was read")
    assert procedure(pv).content["read_passes"] == 2


def test_a_read_pass_that_lands_and_is_approved_is_no_current_truth(repo):
    with repo.open() as pv:
        pv.observe(command=PIPED, exit_code=0, output=GREEN)
        repo.commit({"cart.py": "x = 1\n"})
        pv.record_review(reviewer="ada", approved=True, memory_id=procedure(pv).memory_id)
        pv.scan()

        assert procedure(pv).trust_state == "observed"


def test_a_reported_pass_behind_a_pipe_is_read_from_its_excerpt(pv):
    fail(pv)
    event = pv.record_verification(command=PIPED, passed=True, excerpt=GREEN)

    assert event.event_type == "output.passed"
    assert match(pv).resolved


def test_output_that_was_not_given_is_no_silence(pv):
    fail(pv, "go vet ./...")
    pv.observe(command="go vet ./... 2>&1 | head", exit_code=0)
    pv.record_verification(command="go vet ./... 2>&1 | head", passed=True)
    assert not match(pv, "go vet ./...").resolved

    pv.observe(command="go vet ./... 2>&1 | head", exit_code=0, output="")
    assert match(pv, "go vet ./...").resolved


def test_a_run_that_selected_nothing_closes_nothing(pv):
    command, nothing = "go test ./a -run Total", "ok  \texample.test/a\t0.1s [no tests to run]"
    fail(pv, command)
    pv.observe(command=command, exit_code=0, output=nothing)
    pv.record_verification(command=command, passed=True, excerpt=nothing)

    assert not match(pv, command).resolved
    assert procedure(pv).trust_state == "observed"


def test_a_failure_keeps_only_its_own_part_of_a_long_lines_output(pv):
    quoted = "Known faults:\nValueError: the cart is empty"
    output = f"{quoted}\n=== FAILURES ===\n{WRONG_TOTAL}\n1 failed in 0.10s"
    [event] = pv.observe(command="cat NOTES; pytest 2>&1 | tail -30", exit_code=0, output=output)

    assert event.event_type == "command.failed"
    assert WRONG_TOTAL.splitlines()[-1] in event.payload["excerpt"]
    assert "cart is empty" not in str(event.payload)


def test_a_step_that_fails_is_mended_and_passes_in_one_line_gives_both_results(pv):
    line = f"{PIPED}; sed -i s/1/2/ cart.py; {PIPED}"
    pv.observe(command=line, exit_code=0, output=f"{WRONG_TOTAL}\n1 failed in 0.10s\n{GREEN}")

    assert match(pv).resolved
