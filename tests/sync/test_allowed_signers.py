"""`allowed_signers` means what it means to OpenSSH, and a teammate's word carries their name."""

import subprocess
import time
from pathlib import Path

import pytest

from provalume.sync import keys
from provalume.text.allowed_signers import entries
from tests.sync.team import make_key

HOUR = 3_600


@pytest.fixture
def east_of_utc(monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("TZ", "EAST-9")
        time.tzset()
        yield
    time.tzset()


def utc(hours, layout="%Y%m%d%H%M"):
    return time.strftime(layout, time.gmtime(time.time() + hours * HOUR))


def keygen(*arguments):
    return subprocess.run(["ssh-keygen", *arguments], input=b"text", capture_output=True)


def test_a_line_counts_exactly_when_ssh_keygen_says_so(tmp_path, east_of_utc):
    key, listed, signature = make_key(tmp_path / "key"), tmp_path / "listed", tmp_path / "sig"
    signature.write_bytes(keygen("-Y", "sign", "-n", "provalume", "-f", key).stdout)
    times = [utc(hours) + zone for hours in (-4, 4, 14) for zone in ("", "Z")]
    times += ["", "never", "9", "2099", "2099-01-01", "20991301", "2099010112", "209901012500"]
    times += ["20990101", "20200101", "20990101Z", "20990101z", "20990101UTC", "20990101ZZ"]
    options = [f'valid-{side}="{it}"' for it in times for side in ("before", "after")]
    options += ["valid-before", 'valid-before="20200101', 'VALID-BEFORE="20200101"']
    options += ['valid-before="20200101",valid-before="20990101"', 'namespaces="git"']
    options += ['namespaces="prova*",valid-after="20200101"', 'namespaces="*,!provalume"']
    verifying = "-Y", "verify", "-n", "provalume", "-I", "north", "-f", listed, "-s", signature

    ours, theirs = set(), set()
    for option in options:
        listed.write_text(line := f"north {option} {Path(f'{key}.pub').read_text()}")
        ours |= {option for it in entries(line, int(time.time())) if it.key_id}
        theirs |= {option} if keygen(*verifying).returncode == 0 else set()
    assert ours == theirs != set()


def test_an_encrypted_key_needs_no_pub_file(tmp_path, team, monkeypatch):
    key, public = team.keys["north"], Path(f"{team.keys['north']}.pub")
    expected = keys.read_key(str(key)).id
    monkeypatch.setenv("SSH_AUTH_SOCK", socket := "agent")
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            subprocess.run(["ssh-add", "-q", key], check=True)
            keygen("-p", "-a", "1", "-P", "", "-N", "a passphrase", "-f", key), public.unlink()
            assert keys.read_key(str(key)).id == expected
            north = team.clone("north")
            north.fact("The port is 80."), north.sync()
        finally:
            agent.terminate()
    south = team.clone("south")
    south.sync()

    assert south.pv.recall("port")[0].trust_state == north.pv.recall("port")[0].trust_state


def test_a_teammates_fact_names_its_signer_wherever_it_is_shown(north, south):
    fact = north.fact("Totals in cart.py are rounded to whole cents.", cite=["cart.py"])
    north.sync(), south.sync()

    def shown(pv):
        return [
            pv.recall("totals")[0].provenance_summary,
            pv.recall("totals").digest().text,
            pv.explain(fact.event_id).story,
            pv.brief().text,
            pv.brief(task="Why are totals rounded to whole cents?").text,
            pv.conversation("run").edited("cart.py").text,
        ]

    for text in shown(south.pv):
        assert "signed by north" in text and "the operator" not in text
    assert "signed by" not in "".join(shown(north.pv))
