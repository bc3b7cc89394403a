"""A file reads the same however an editor or a shell saved it, or is refused with the cause."""

import codecs
import json

import pytest

from provalume import ValidationError
from provalume.agents.mcp.tokens import find_token
from provalume.capture import junit
from provalume.config import user_config
from provalume.config.settings import load_settings
from provalume.extensions.config import enabled
from provalume.sync import keys, ssh
from provalume.sync.pins import read_pins
from provalume.track.policy import review_policy
from tests.hostile import samples
from tests.hostile.forging import SIGNERS, TRUSTED
from tests.hostile.harness import run
from tests.support import fail
from tests.sync.team import make_key

UTF8 = {
    "a BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n" + text + "\n \n").encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
}
# As Windows PowerShell's `>` writes it, and as Notepad can.
WIDE = {
    "UTF-16": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 BE": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
}


@pytest.fixture(params=[*UTF8, *WIDE])
def saved(request):
    return (UTF8 | WIDE)[request.param]


def test_settings_read_the_same(tmp_path, saved):
    (tmp_path / "provalume.toml").write_bytes(saved(samples.SETTINGS))

    settings = load_settings([tmp_path])

    assert settings.exclude_paths == ("größe", "*.pem")
    assert settings.redaction_patterns[1].search("秘密=x")
    assert review_policy(saved(samples.SETTINGS), "provalume.toml").landing_is_review


def test_settings_in_a_code_page_are_refused_with_the_cause(tmp_path):
    (tmp_path / "provalume.toml").write_bytes("# Größe\n".encode("cp1252"))

    with pytest.raises(ValidationError, match="is not UTF-8 text"):
        load_settings([tmp_path])


def test_the_users_config_reads_the_same(pv, saved):
    user_config.path().parent.mkdir(parents=True)
    user_config.path().write_bytes(saved('[reviewer]\nmodel = "größe"\n[extensions.playbook]\n'))

    assert user_config.table("reviewer") == {"model": "größe"}
    assert len(enabled()) == 1


def test_a_report_reads_the_same(saved):
    report = junit.parse(saved(samples.JUNIT), "report.xml")

    assert report == junit.parse(samples.JUNIT.encode(), "report.xml")
    assert (report.cases[0].name, report.cases[0].passed) == ("test_größe[日本]", False)


def test_signers_and_pins_read_the_same(repo, tracked, saved):
    (repo.path / "allowed_signers").write_bytes(saved(SIGNERS.replace("north", "北")))
    repo.commit()

    tracked.scan()

    assert tracked._project.store.policy().signers[TRUSTED].name == "北"
    assert read_pins(saved(samples.LOCK)) == read_pins(samples.LOCK.encode()) != set()


def test_enrolling_adds_a_line_that_can_be_read(repo, tracked, saved):
    (repo.path / "allowed_signers").write_bytes(saved(SIGNERS))

    assert run("enrol").status == 0
    repo.commit()
    tracked.scan()

    assert len(tracked._project.store.policy().signers) == 2


def test_a_token_reads_the_same(tmp_path, saved):
    (tmp_path / "token").touch(0o600)
    (tmp_path / "token").write_bytes(saved("a1" * 16 + "\n"))

    assert find_token(tmp_path / "token").value == "a1" * 16


def test_a_key_that_ssh_cannot_read_is_not_called_locked(tmp_path, saved):
    file = make_key(tmp_path / "key")
    file.write_bytes(saved(file.read_text()))

    try:
        signature = keys.read_key(str(file)).sign(b"head")
    except ValidationError as error:
        assert "with LF line ends" in str(error)
    else:  # Newer versions of OpenSSH read some of these.
        assert ssh.verify(signature, b"head")


@pytest.mark.parametrize("how", [*UTF8, *WIDE])
def test_client_settings_keep_their_entries_or_are_refused_unchanged(repo, how):
    file = repo.path / ".mcp.json"
    file.write_bytes(raw := (UTF8 | WIDE)[how]('{\n"mcpServers": {"größe": {"command": "x"}}\n}\n'))

    status, said = run("setup", "claude-code")

    if how in WIDE:
        assert (status, file.read_bytes()) == (2, raw) and "UTF-8" in said
    else:
        assert list(json.loads(file.read_bytes())["mcpServers"]) == ["größe", "provalume"]


@pytest.mark.parametrize("how", WIDE)
@pytest.mark.parametrize("name", ["events.jsonl", "manifest.json"])
def test_an_export_in_another_encoding_is_refused_with_the_cause(pv, tmp_path, name, how):
    fail(pv), pv.export(tmp_path / "backup")
    file = tmp_path / "backup" / name
    file.write_bytes(WIDE[how](file.read_text()))

    status, said = run("import", tmp_path / "backup", "--allow-foreign-project")

    assert status != 0 and "UTF-8" in said
