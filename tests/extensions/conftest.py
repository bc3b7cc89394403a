import sys
import textwrap

import pytest

from tests.extensions.plugins import configure, lay_out


@pytest.fixture
def install(isolated, tmp_path, monkeypatch):
    """Installs and enables a package called `acme`, for this process and its children."""
    site = tmp_path / "site"

    def installed(code, settings=""):
        lay_out(site, textwrap.dedent(code))
        monkeypatch.syspath_prepend(site)
        monkeypatch.setenv("PYTHONPATH", str(site), prepend=":" if sys.platform != "win32" else ";")
        configure(f"[extensions.acme]\n{settings}")

    yield installed
    sys.modules.pop("acme_plugin", None)
