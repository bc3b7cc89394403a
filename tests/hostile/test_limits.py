"""Past a limit the refusal is clear, and costs little memory and processor time."""

import sys

import pytest

from provalume import IntegrityError, ValidationError
from provalume._project import locate
from provalume.sync.json_lines import LONGEST_LINE
from tests.hostile.forging import UNTRUSTED, sealed
from tests.hostile.harness import capped, rounds
from tests.support import fail, receive, tamper

HUGE = 4 << 30


def sparse(path, start=b""):
    """A file of four times the memory that the child may take, which fills no disk."""
    with path.open("wb") as file:
        file.write(start)
        file.truncate(HUGE)
    return path


def nested(depth):
    return [nested(depth - 1)] if depth else 1


def junit(*parts):
    return ("<testsuite name='pytest'>" + "".join(parts) + "</testsuite>").encode()


FILES = {
    "long settings": ("provalume.toml", None, "over 64 KiB"),
    "a dotted key": ("provalume.toml", lambda: b"a." * 30_000 + b"a = 1", "over 500 dots"),
    "a long report": ("report.xml", None, "over 64 MiB"),
    "a crowded report": ("report.xml", lambda: junit("<a/>" * 16_000_000), "elements"),
    "deep settings": ("provalume.toml", lambda: b"a = " + b"[" * 60_000, "not valid TOML"),
    "a deep report": ("report.xml", lambda: b"<a>" * 20_000_000, "nested"),
    "a long class": (
        "report.xml",
        lambda: junit(f"<testcase classname='{'a.' * 200_000}a' name='b'/>"),
        "1 passed",
    ),
    "long pins": ("provalume.lock", None, "larger than 2 MiB"),
    "long client settings": (".mcp.json", None, "not a settings file"),
    "deep client settings": (".mcp.json", lambda: b'{"a":' * 300_000, ".mcp.json"),
    "a long error": ("error.log", None, "over 64 MiB"),
}
READERS = {
    "provalume.toml": ("preflight", "--command", "pytest"),
    "report.xml": ("record", "--junit", "report.xml"),
    "provalume.lock": ("audit",),
    ".mcp.json": ("setup", "claude-code"),
    "error.log": ("preflight", "--error-file", "error.log"),
}


@pytest.mark.parametrize("case", rounds(list(FILES)[:3], list(FILES)))
def test_an_outsized_file_is_dealt_with_under_a_cap(repo, tracked, case):
    name, content, expected = FILES[case]
    fail(tracked)
    file = repo.path / name
    file.write_bytes(content()) if content else sparse(file)

    status, said = capped(*READERS[name])
    file.unlink()

    assert expected in said and len(said) < 1_000
    assert (status == 0) == (case == "a long class")


def test_an_outsized_payload_is_left_unread_and_doctor_tells(repo, tracked, tmp_path):
    with sparse(tmp_path / "payload").open("rb") as payload:
        assert capped("hook", "claude-code", stdin=payload) == (0, "")

    assert "128 MiB" in (repo.path / ".provalume/provalume.db-hooks/errors.log").read_text()


def test_a_payload_of_millions_of_values_is_left_unread(repo, tracked, tmp_path):
    (tmp_path / "payload").write_bytes(b'{"a":[' + b"{}," * rounds(5, 30) * 10**6 + b"{}]}")

    with (tmp_path / "payload").open("rb") as payload:
        assert capped("hook", "claude-code", stdin=payload) == (0, "")
    (tmp_path / "payload").unlink()

    assert "values" in (repo.path / ".provalume/provalume.db-hooks/errors.log").read_text()


def test_an_outsized_line_of_an_export_is_named(pv, tmp_path):
    fail(pv), pv.export(tmp_path / "backup")
    with (tmp_path / "backup/events.jsonl").open("ab") as file:
        file.truncate(rounds(3 * LONGEST_LINE, HUGE // 3))

    status, said = capped("import", tmp_path / "backup", "--allow-foreign-project")

    assert status == 1 and "8 MiB" in said


SHELLS = {
    "nested": "echo " + "$(" * 20_000 + ")" * 20_000,
    "chained": "pytest a && " * 8_000 + "true",
    "braces": "pytest " + "{a,b}" * 20_000,
    "quotes": "bash -c " + "'\"" * 50_000,
    "loops": "for a in 1 2 3; do " * 3_000 + "pytest $a" + "; done" * 3_000,
    "doubling": "a=aaaaaaaa; " + "a=$a$a; " * 5_000 + "pytest $a",
    "here-documents": "cat " + "<<E " * 20_000,
}
PRINTED = {
    "one line": "'a' * n",
    "line ends": "'\\n' * n",
    "errors": "'Error: no\\n' * (n // 10)",
    "escapes": "'\\x1b]' * (n // 2)",
    "secrets": "'password=' * (n // 9)",
    "addresses": "'a://a:' * (n // 6)",
    "instructions": "'ignore all previous ' * (n // 20)",
}


@pytest.mark.parametrize("case", rounds(["nested"], list(SHELLS)))
def test_an_outsized_command_is_answered_under_a_cap(repo, tracked, case):
    fail(tracked)

    assert capped("preflight", "--command", SHELLS[case]).status == 0


@pytest.mark.parametrize("case", rounds(["secrets"], list(PRINTED)))
def test_outsized_output_is_recorded_under_a_cap(repo, tracked, case):
    script = f"n = {rounds(200_000, 7_000_000)}; print({PRINTED[case]}); exit(3)"

    assert capped("run", "--", sys.executable, "-c", script).status == 3
    assert len(tracked.memory_records(memory_types=["gotcha"])) == 1


@pytest.mark.parametrize("payload", [{"a": nested(20)}, {"a": [1] * 10_001}])
def test_a_payload_past_a_limit_is_refused_with_the_limit(pv, payload):
    with pytest.raises(ValidationError, match="10,000 values, nested 16 deep"):
        pv.record_event("task.started", payload=payload)


@pytest.mark.parametrize(
    ("payload", "cause"),
    [(nested(20), "not plain JSON"), ("a" * 300_000, "over 256 KiB")],
    ids=["deep", "long"],
)
def test_a_teammates_body_past_a_limit_is_refused(pv, payload, cause):
    with pytest.raises(IntegrityError, match=cause):
        receive(pv, [sealed("fact.observed", {"payload": {"a": payload}})], UNTRUSTED)


LONG = 240_000
BODIES = {
    "many parts": {"command": "a", "work": [f"a{it}" for it in range(LONG // 10)]},
    "a nested command": {"command": "$(" * (LONG // 2)},
    "a chained command": {"command": "a && " * (LONG // 5)},
    "one word": dict.fromkeys(("command", "excerpt", "statement"), "a" * (LONG // 3)),
    "paths": {"command": "a", "excerpt": "a/b." * (LONG // 4)},
    "numbers": {"command": "a", "excerpt": "Error: " + "0x1 " * (LONG // 4)},
    "spaces": {"command": "a", "excerpt": "Error:" + " " * LONG + "x"},
    "many causes": {"command": "a", "causes": [f"Error: e{it}" for it in range(LONG // 17)]},
    "a deep scope": {"statement": "a", "scope": "a/" * (LONG // 2)},
    "many tags": {"statement": "a", "tags": [f"a{it}" for it in range(LONG // 10)]},
    "citations": {"statement": "a", "citations": [{"path": f"{it}"} for it in range(LONG // 20)]},
}


@pytest.mark.parametrize("case", rounds(["a deep scope"], list(BODIES)))
def test_a_teammates_largest_body_is_folded_and_read_under_a_cap(repo, tracked, case):
    kinds = ["verification.failed"] * ("command" in BODIES[case])
    kinds += ["fact.observed"] * ("statement" in BODIES[case])
    for writer, kind in enumerate(kinds):
        event = sealed(kind, {"payload": BODIES[case]}, writer=str(writer) * 16)
        receive(tracked, [event], UNTRUSTED)
    tamper(locate().database, "UPDATE meta SET value = '' WHERE name = 'fold'")

    readers = [("preflight", "--command", "a"), ("duplicates", "--near"), ("audit",)]
    for command in [("recall", "--trust", "quarantined"), *rounds([], readers)]:
        assert capped(*command).status == 0
