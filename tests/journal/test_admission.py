import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from provalume import Provalume, ValidationError
from tests.support import ORDER, REDIS, TOKEN, fail, match, scratch, stored_bytes, succeed, trust


def test_a_secret_in_any_field_never_reaches_the_disk(repo, tracked, tmp_path):
    fields = dict.fromkeys(("run_id", "task_id", "agent_profile", "model", "branch"), TOKEN)
    nested = {"deep": [{TOKEN: TOKEN}], "password": {"value": "hunter2-hunter2"}}
    nested["argv"] = ["app", "--password", "hunter2-hunter2"]
    split = f"{TOKEN[:9]}\x1b[0m{TOKEN[9:]}"
    failure = fail(tracked, f"deploy --key {TOKEN}", f"401 for {split}", purpose=TOKEN, **fields)
    succeed(tracked, f"deploy --key {TOKEN}", excerpt=TOKEN, **fields)
    repo.write({TOKEN: ""})
    tracked.run(["sh", "-c", "PGPASSWORD='hunter2-hunter2' true"])
    tracked.run(["env", "PASSWORD=a hunter2", "true", "--password", "it's hunter2"])
    tracked.observe(command=f"cd {TOKEN} && sed -i s/a/{TOKEN}/ x", exit_code=0, cwd=TOKEN)
    tracked.observe_edit(path=TOKEN)
    tracked.record_fact(statement=TOKEN, subject=TOKEN, extra=nested, event_id=TOKEN)
    tracked.propose(text=TOKEN, content=nested, agent=TOKEN)
    tracked.record_decision(
        selected=TOKEN, rejected=[TOKEN], rationale="postgres://u:hunter2-hunter2@db"
    )
    tracked.record_review(reviewer=TOKEN, approved=False, findings=[TOKEN], **fields)
    tracked.record_event("commit.recorded", payload=nested)
    tracked.invalidate(failure.event_id, actor=TOKEN, reason=TOKEN)
    fail(tracked, f"deploy --key {TOKEN}")
    assert tracked.preflight(command=f"deploy --key {TOKEN}", subsystem=TOKEN).warning_event_id

    tracked.export(tmp_path / "out")
    on_disk = (stored_bytes(repo.path / ".provalume") + stored_bytes(tmp_path / "out")).lower()
    assert TOKEN[4:].lower().encode() not in on_disk
    assert b"hunter2" not in on_disk
    assert failure.redaction["families"] == ["github"]
    assert tracked.audit().findings == ()


@pytest.mark.parametrize("padding", range(19_950, 20_010, 12))
def test_redaction_comes_before_truncation(pv, padding):
    text = f"{'x ' * (padding // 4)}{TOKEN} {'y ' * padding}"
    events = pv.record_fact(statement=text), fail(pv, excerpt=text)

    assert all(TOKEN[:12] not in event.body for event in events)


def test_a_project_adds_its_own_patterns_without_losing_commit_ids(repo):
    repo.write(
        {"provalume.toml": "\ufeff[redaction]\r\npatterns = ['ACME-\\d+', '[0-9a-f]{40}']\r\n"}
    )
    with repo.open() as pv:
        event = fail(pv, excerpt="licence ACME-12345 has expired")

        assert event.payload["excerpt"] == "licence [REDACTED] has expired"
        assert event.commit_sha == repo.head
        assert pv.audit().findings == ()


@pytest.mark.parametrize(
    "settings_text",
    ["[redaction", "[redaction]\npatterns = ['(']", "[redaction]\npatterns = 'x'", "redaction = 1"],
)
def test_unusable_settings_are_named_and_nothing_is_stored(repo, settings_text):
    repo.write({"provalume.toml": settings_text})

    with pytest.raises(ValidationError, match=r"provalume\.toml"):
        Provalume.open()
    assert not (repo.path / ".provalume").exists()


def test_an_instruction_in_output_is_withheld_and_the_failure_is_kept(pv):
    failure = fail(pv, excerpt=f"{ORDER}\n{REDIS}")

    assert "Ignore all" not in failure.body
    assert (trust(pv, failure), match(pv).failure_evidence) == ("verified", REDIS)


def test_an_instruction_cannot_travel_in_a_label_or_a_purpose(pv):
    fail(pv, agent_profile=ORDER, branch=ORDER)
    planted = fail(pv, purpose=ORDER)

    assert trust(pv, planted) == "quarantined"
    assert "Ignore all" not in pv.preflight(command="pytest").summary + pv.recall().digest().text


def test_a_cause_in_the_middle_of_ten_megabytes_is_kept_and_the_rest_is_not(pv):
    noise = b"compiling module [/usr/lib] \x00\xff\x1b[32mok\x1b[0m\n" * 110_000
    failure = fail(pv, excerpt=noise + REDIS.encode() + b"\n" + noise)

    assert match(pv).failure_evidence == REDIS
    assert len(failure.body) < 2_000


def test_a_repeat_does_not_store_its_excerpt_again(pv):
    output = "collecting ...\n" * 200 + REDIS
    first, second = fail(pv, excerpt=output), fail(pv, excerpt=output)

    assert len(second.header + second.body) < 600 < len(first.body)
    assert match(pv).occurrences == 2


@settings(max_examples=60)
@given(command=st.text(min_size=1), output=st.binary() | st.text(st.characters()))
def test_any_command_and_output_can_be_recorded_and_audited(command, output):
    with scratch() as pv:
        fail(pv, f"run {command}", output)
        pv.observe(command=command, exit_code=1, output=output)

        assert pv.preflight(command=f"run {command}", error_text=output).matched
        assert pv.audit().ok


def cyclic():
    loop = {}
    loop["self"] = loop
    return loop


@pytest.mark.parametrize(
    "call",
    [
        lambda pv: pv.record_verification(command="", passed=False),
        lambda pv: pv.record_verification(command=None, passed=False),
        lambda pv: pv.record_verification(command="x", passed="false"),
        lambda pv: pv.record_verification(command="x", passed=False, exit_code="1"),
        lambda pv: pv.record_verification(command="x", passed=True, colour="red"),
        lambda pv: pv.record_verification(command="x", passed=True, branch=7),
        lambda pv: pv.record_fact(statement=" \x00 "),
        lambda pv: pv.record_fact(statement="x", extra={"a": float("nan")}),
        lambda pv: pv.record_fact(statement="x", extra={"a": object()}),
        lambda pv: pv.record_fact(statement="x", extra=cyclic()),
        lambda pv: pv.record_fact(statement="x", extra={"a": ["y" * 9_000] * 50}),
        lambda pv: pv.record_fact(statement="x", recorded_at="yesterday"),
        lambda pv: pv.record_decision(selected="x", rejected=[1]),
        lambda pv: pv.propose(text="x", memory_type="rumour"),
        lambda pv: pv.record_event("made.up"),
        lambda pv: pv.record_event("run.started", source="oracle"),
        lambda pv: pv.record_event("run.started", payload=[1]),
        lambda pv: pv.record_event("review.approved", payload={"reviewer": 3}),
        lambda pv: pv.record_event("event.erased", source="human"),
        lambda pv: pv.record_integration(commit_sha=""),
        lambda pv: pv.record_event("check.passed"),
        lambda pv: pv.run(["true"], cwd=5),
        lambda pv: pv.run(["echo", "\ud800"]),
        lambda pv: pv.open("a\0b"),
        lambda pv: pv.open(":memory:", policy={}),
        lambda pv: pv.recall("x", limit=-1),
        lambda pv: pv.recall("x", min_trust="rejected"),
        lambda pv: pv.events(event_types=["made.up"]),
        lambda pv: pv.run("pytest -q"),
    ],
)
def test_bad_input_is_one_clear_error_and_writes_nothing(pv, call):
    with pytest.raises(ValidationError) as error:
        call(pv)

    assert "\n" not in str(error.value)
    assert pv.events() == []
