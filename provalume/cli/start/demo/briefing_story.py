"""The demo's first story: one agent struggles to run the tests, and the next is briefed."""

import subprocess
import textwrap
from pathlib import Path

from provalume.cli.shared.terminal import show
from provalume.client import Provalume

FILES = {
    ".gitignore": "generated/\n",
    "tools/generate.py": textwrap.dedent(
        """\
        from pathlib import Path

        Path("generated").mkdir(exist_ok=True)
        Path("generated/rates.py").write_text("RATES = {'EU': 0.2}")
        """
    ),
    "test_tax.py": textwrap.dedent(
        """\
        import os
        import unittest

        from generated.rates import RATES


        class Tax(unittest.TestCase):
            def test_rate(self):
                self.assertEqual(RATES[os.environ["SHOP_REGION"]], 0.2)
        """
    ),
}


class Agent:
    """A scripted agent. Its lines really run, and its conversation sees what a hook would."""

    def __init__(self, pv: Provalume, name: str, folder: Path, shell: str) -> None:
        self.talk = pv.conversation(name, agent=name)
        self._folder, self._shell = folder, shell

    def run(self, line: str, *, shown: str = "") -> None:
        """Print the line, and those lines of its output that start with `shown`."""
        self.talk.before(line)
        done = subprocess.run(
            [self._shell, "-c", line],
            cwd=self._folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.talk.after(line, exit_code=done.returncode, output=done.stdout)
        show(f"$ {line}", "bold")
        for printed in (it for it in done.stdout.splitlines() if it and it.startswith(shown)):
            show(printed)

    def struggle(self, python: str) -> None:
        tests = f"{python} -m unittest 2>&1 | tail"
        self.run(tests, shown="ModuleNotFoundError")
        self.run("git grep -l generated")
        self.run(f"{python} tools/generate.py")
        self.run(tests, shown="KeyError")
        self.run(f"SHOP_REGION=EU {tests}", shown="OK")
