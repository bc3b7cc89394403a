"""The real 0.2.0, taken from this repository's history and run as a program of its own."""

import io
import json
import os
import subprocess
import sys
import textwrap
import zipfile

import pytest

from tests.support import CHECKOUT, cli

COMMIT = "3675b48"


class LastRelease:
    def __init__(self, folder):
        command = ["git", "archive", "--format=zip", COMMIT, "provalume"]
        archive = subprocess.run(command, cwd=CHECKOUT, capture_output=True)
        if archive.returncode:
            pytest.skip(f"This checkout lacks 0.2.0 ({COMMIT}): run `git fetch --unshallow`.")
        zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)
        self.folder = folder

    def run(self, repo, program):
        """Run Python in which `pv` is the memory of `repo`. Gives the JSON that it prints."""
        start = (
            "import json, provalume\n"
            f"assert provalume.__file__.startswith({str(self.folder)!r})\n"
            "pv = provalume.Provalume.open()\n"
        )
        done = subprocess.run(
            [sys.executable, "-c", start + textwrap.dedent(program)],
            cwd=repo.path,
            env=os.environ | {"PYTHONPATH": str(self.folder)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout or "null")

    def cli(self, repo, *arguments):
        done = cli(*arguments, cwd=repo.path, env={"PYTHONPATH": str(self.folder)})
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout
