"""Finding a program as a Windows shell would. Starting it needs Windows, and is not tested."""

import pytest

from provalume.capture.process import _with_extension


@pytest.fixture
def tools(tmp_path, monkeypatch):
    for name in ("npm", "npm.cmd", "node.exe"):
        (tmp_path / name).touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path


def test_a_batch_file_is_found_and_the_bash_script_beside_it_is_not(tools):
    assert _with_extension(["npm", "test"], None) == [str(tools / "npm.cmd"), "test"]
    assert _with_extension(["absent"], None) == ["absent"]


def test_an_argument_never_becomes_a_command_of_cmd_exe(tools):
    assert _with_extension(["node", "a&b"], None) == [str(tools / "node.exe"), "a&b"]
    with pytest.raises(OSError, match="would act on"):
        _with_extension(["npm", "a&b"], None)
