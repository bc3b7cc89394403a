import pytest

from provalume import DIGEST_BANNER
from tests.support import REDIS, WRONG_TOTAL, YAML, fail, match, scratch, succeed


@pytest.mark.parametrize(
    ("question", "confidence"),
    [
        ({"command": "uv run pytest tests/test_cart.py -q", "error_text": f"\x1b[31m{REDIS}"}, 1.0),
        ({"command": "make", "error_text": REDIS}, 0.9),
        ({"error_text": REDIS}, 0.9),
        ({"command": "pytest tests/test_cart.py"}, 0.85),
        ({"command": "pytest tests/test_cart.py", "error_text": YAML}, 0.85),
        ({"subsystem": "cart"}, 0.55),
        ({"files": ["./tests/test_cart.py"]}, 0.4),
        ({"command": "pytest tests/test_tax.py"}, None),
        ({"command": "make", "error_text": YAML}, None),
        ({"subsystem": "tax", "files": ["tax.py"]}, None),
        ({}, None),
    ],
)
def test_each_tier_has_its_confidence_and_all_else_is_silent(pv, question, confidence):
    fail(pv, "pytest tests/test_cart.py", REDIS)
    warning = pv.preflight(**question)

    assert [it.confidence for it in warning.matches] == ([confidence] if confidence else [])
    assert warning.matched is bool(warning.summary) is bool(warning.warning_event_id)


def test_a_generic_error_is_never_certain(pv):
    fail(pv, excerpt="1 failed")

    assert match(pv, error_text="1 failed").confidence == 0.85
    assert not pv.preflight(command="make", error_text="1 failed").matched


def test_each_of_several_failures_in_one_output_is_recognised_and_shown_first(pv):
    errors = [f"src/a.py:{n}: error: Name 'v{n}' is not defined  [name-defined]" for n in range(6)]
    fail(pv, "mypy src", "\n".join(errors))

    found = match(pv, "mypy src", error_text=errors[5].replace(":5:", ":77:"))
    assert (found.confidence, found.failure_evidence.splitlines()[0]) == (1.0, errors[5])


@pytest.mark.parametrize(
    ("command", "warned"),
    [
        ("pip install redis", True),
        ("docker run redis:7", True),
        ("pip install redistribute", False),
        ("pip uninstall redis", False),
        ("git commit -m 'Drop redis'", False),
        ("grep -r redis .", False),
        ("pytest tests/test_redis.py", False),
    ],
)
def test_a_rejected_alternative_warns_only_a_command_that_uses_it(pv, command, warned):
    pv.record_decision(selected="SQLite", rejected=["Redis"], rationale="One datastore is enough.")
    warning = pv.preflight(command=command)

    assert [it.confidence for it in warning.matches] == ([0.75] if warned else [])
    assert ("One datastore is enough." in warning.summary) is warned


def test_the_summary_is_the_banner_then_an_aligned_block_then_the_limit_of_its_power(pv):
    event = fail(pv, branch="side", agent_profile="a", recorded_at="2026-03-01")

    assert pv.preflight(command="pytest", branch="side").summary.splitlines() == [
        DIGEST_BANNER,
        "",
        "This failed once before.",
        "  | `pytest` failed:",
        f"  | {WRONG_TOTAL}",
        "  What worked   nothing yet",
        "  Applies here  yes",
        "  Source        a, reported by the host program, branch side, 2026-03-01",
        f"  Trust         verified (memory {event.event_id[:12]})",
        "  Confidence    0.85 (same command)",
        "",
        "This is only a warning: nothing was blocked.",
    ]


def test_mended_failures_do_not_crowd_the_one_that_stands(pv):
    fail(pv, excerpt=REDIS), succeed(pv), fail(pv, excerpt=YAML)
    summary = pv.preflight(command="pytest").summary

    assert YAML in summary
    assert REDIS not in summary


def test_an_old_failure_is_found_behind_any_number_of_newer_ones(pv):
    fail(pv, excerpt=REDIS)
    for index in range(300):
        fail(pv, excerpt=YAML.replace("yaml", f"part{index}"))

    assert match(pv, error_text=REDIS).confidence == 1


def test_blocking_needs_the_option_the_same_error_a_repeat_and_no_fix(pv):
    def blocks(client, **question):
        return client.preflight(command="pytest", **question).should_block

    with scratch(allow_blocking_preflight=True) as strict:
        fail(strict)
        assert not blocks(strict, error_text=WRONG_TOTAL)
        fail(strict), fail(pv), fail(pv)
        assert blocks(strict, error_text=WRONG_TOTAL)
        assert not blocks(strict)
        assert not blocks(pv, error_text=WRONG_TOTAL)
        succeed(strict)
        assert not blocks(strict, error_text=WRONG_TOTAL)


def test_warnings_and_their_outcomes_are_recorded_and_stay_private(pv):
    fail(pv)
    assert pv.preflight(command="pytest", record=False).warning_event_id is None
    shown = pv.preflight(command="pytest").warning_event_id
    outcome = pv.record_warning_outcome(warning_event_id=shown, heeded=True)

    assert outcome.private and outcome.causal_parent_event_id == shown
    assert pv.status()["warnings"] == {"shown": 1, "heeded": 1, "ignored": 0, "false_positive": 0}


@pytest.mark.parametrize("command", ["terraform apply", "/opt/tools/terraform plan -out x"])
def test_a_subsystem_may_be_the_program_that_failed(pv, command):
    fail(pv, command, "Error: state lock")

    assert match(pv, "", subsystem="terraform").confidence == 0.55
    assert not pv.preflight(subsystem="tools").matched


def test_one_lines_exit_says_nothing_of_anothers(pv):
    for run in "ab":
        pv.observe(command="echo no; exit 1", exit_code=1, output="fatal: no key", run_id=run)

    assert not pv.preflight(command="make || exit 1", run_id="c").matched
