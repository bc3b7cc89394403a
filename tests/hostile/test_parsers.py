"""Real input, mangled. A parser may refuse it or make little of it, and may do nothing else."""

import json
import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from provalume import InterchangeError, ProvalumeError, ValidationError
from provalume.capture import junit
from provalume.config.settings import load_settings
from provalume.conversation.traces import Traces
from provalume.sync import keys, segments
from provalume.sync.pins import read_pins
from provalume.text.allowed_signers import entries
from provalume.text.plain_text import clean
from tests.agents.hooks import CLIENTS, PAYLOADS, recorded, send
from tests.hostile import samples
from tests.hostile.forging import SIGNERS, WRONG
from tests.hostile.harness import mangled, rounds
from tests.support import TOKEN, fail, scratch, succeed

DATA = Path(__file__).parent.parent / "data"


def mutants(originals, count):
    chance, raws = random.Random(count), [it.encode() for it in originals]
    return (mangled(chance, chance.choice(raws), raws) for _ in range(count))


def test_any_command_with_any_output_is_recorded_and_asked_about(pv):
    count = rounds(80, 10_000)
    pairs = zip(mutants(samples.COMMANDS, count), mutants(samples.OUTPUTS, count), strict=True)
    for index, (raw, output) in enumerate(pairs):
        command = raw.decode(errors="surrogateescape")
        if clean(command).strip():
            output += f"\n{TOKEN}\n".encode()
            pv.observe(command=command, exit_code=index % 3, output=output, run_id=str(index // 9))
            pv.preflight(command=command, error_text=output, record=False)

    assert not any(TOKEN in it.body for it in pv.events(limit=10**6))
    assert pv.audit().errors == []


def spoilt(chance, value):
    """The same JSON, with one value somewhere in it mangled or of the wrong kind."""
    if isinstance(value, dict) and value and chance.random() < 0.95:
        name = chance.choice(sorted(value))
        return value | {name: spoilt(chance, value[name])}
    if isinstance(value, str) and chance.random() < 0.7:
        return mangled(chance, value.encode(errors="replace")).decode(errors="surrogateescape")
    return chance.choice(WRONG)


@pytest.mark.parametrize("client", CLIENTS)
def test_no_payload_is_an_unexpected_error_in_a_hook(repo, tracked, client, monkeypatch):
    chance, logged = random.Random(client), []
    monkeypatch.setattr(Traces, "failed", lambda _self, _client, problem: logged.append(problem))
    names = sorted(it.stem for it in (PAYLOADS / client).glob("[A-Z]*.json"))
    for index in range(rounds(25, 2_000)):
        payload = recorded(client, chance.choice(names), repo.path) | {"tool_use_id": str(index)}
        monkeypatch.chdir(repo.path)
        reply = send(client, spoilt(chance, spoilt(chance, payload)))

        assert reply is None or json.dumps(reply).startswith('{"hookSpecificOutput"')
        assert not any("Unexpected" in it for it in logged), logged[-1]
    assert tracked.events() and tracked.audit().errors == []


def test_a_mangled_report_is_read_or_refused_by_name(tmp_path):
    outcomes = set()
    for raw in mutants([samples.JUNIT], rounds(1_000, 100_000)):
        try:
            report = junit.parse(raw, "report.xml")
            outcomes.add(len(junit.results(report, junit.Folders(tmp_path, None, tmp_path))))
        except ValidationError as error:
            outcomes.add(str(error)[:13])

    assert {2, "report.xml is"} <= outcomes


def test_mangled_settings_signers_and_pins_are_read_or_refused(tmp_path):
    count = rounds(300, 30_000)
    for raw in mutants([samples.SETTINGS], count):
        (tmp_path / "provalume.toml").write_bytes(raw)
        with suppress(ValidationError):
            assert all(isinstance(it, str) for it in load_settings([tmp_path]).exclude_paths)
    for raw in mutants([SIGNERS, f"# provalume-revoked {SIGNERS[:-1]} {'a' * 16}:7\n"], count):
        assert all(bool(it.problem) != bool(it.key_id) for it in entries(clean(raw), 0))
    for raw in mutants([samples.LOCK], count):
        with suppress(ProvalumeError):
            assert len(read_pins(raw)) <= raw.count(b"a" * 16) + raw.count(b"\n") + 1


def test_a_mangled_segment_is_refused_or_has_the_headers_that_were_signed(tracked):
    events = [fail(tracked), succeed(tracked)]
    held = segments.seal_segment(*events, keys.signing_key(tracked._project), "0" * 32)
    whole = segments.segment_bytes(held.manifest, events, ()).decode()

    for raw in mutants([whole], rounds(200, 20_000)):
        with suppress(ProvalumeError):
            read = segments.read_segment(segments.name_of(held.path), raw, "0" * 32)
            assert [it.header for it in read.headers] == [it.header for it in events]


@pytest.mark.parametrize("source", ["export", "pages", "provalume-0.1-export", "fava-data"])
def test_a_mangled_import_is_refused_or_proves_nothing(pv, tmp_path, source):
    chance, folder = random.Random(source), tmp_path / source
    fail(pv), succeed(pv), pv.record_decision(selected="Postgres", rejected=["redis"])
    makers = {"export": pv.export, "pages": pv.export_markdown}
    makers.get(source, lambda to: shutil.copytree(DATA / source, to))(folder)
    files = sorted(it for it in folder.rglob("*") if it.is_file() and it.name != "expected.json")
    for _ in range(rounds(8, 600)):
        file = chance.choice(files)
        whole = file.read_bytes()
        file.write_bytes(mangled(chance, whole))
        with scratch() as other:
            with suppress(InterchangeError, ValidationError):
                other.import_records(folder, allow_foreign_project=True)

            states = {it.trust_state for it in other.memory_records(limit=500)}
            assert not states & {"verified", "reviewed", "integrated"}
        file.write_bytes(whole)
