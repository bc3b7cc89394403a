"""What the demo adds for its page: two weeks in the shop, with real commands on a moved clock."""

import subprocess
import textwrap
from collections.abc import Callable
from pathlib import Path

from provalume._project import Project
from provalume.cli.start.demo.briefing_story import FILES
from provalume.client import Provalume
from provalume.model.values import DAY_MS
from provalume.proposals.submission import submit

_CHECK = textwrap.dedent(
    """\
    import sys
    import settings

    if settings.{name} != {wanted!r}:
        sys.exit(f"error: {complaint}")
    """
)
# For each script: the setting that it tests, the right value, and what it says of a wrong one.
_CHECKS = {
    "test_tax.py": ("TAX", 20, "tax on 100.00 came to {settings.TAX}.00, not 20.00"),
    "test_stock.py": ("RESERVE", True, "the last item in stock was sold twice"),
    "test_mail.py": ("SENDER", "shop@example.com", "the receipt has no sender"),
    "test_search.py": ("FOLD", True, "a search for 'Mug' missed 'mug'"),
}
# The package `rates`, whose tests need generated code.
_RATES = {
    **{name: FILES[name] for name in (".gitignore", "tools/generate.py")},
    "test_rates.py": textwrap.dedent(
        """\
        import unittest

        from generated.rates import RATES


        class Rates(unittest.TestCase):
            def test_eu(self):
                self.assertEqual(RATES["EU"], 0.2)
        """
    ),
}
# On each day, the scripts that are run and the setting that is mended first.
_WORK: list[tuple[str, dict[str, object]]] = [
    ("tax", {}),
    ("tax mail", {}),
    ("tax mail", {"TAX": 20}),
    ("", {}),
    ("stock mail", {}),
    ("stock stock search mail", {}),
    ("stock search", {}),
    ("mail stock", {"SENDER": "shop@example.com"}),
    ("", {}),
    ("stock search", {}),
    ("stock stock search", {}),
    ("search tax", {"FOLD": True, "PORT": 9090}),
    ("stock", {}),
]
DAYS = len(_WORK)


class Fortnight:
    def __init__(self, project: Project, python: str, commit: Callable[[str], None]) -> None:
        self._project = project
        self._pv = Provalume(project)
        self._shop = project.location.root
        self._python = python
        self._commit = commit
        self._settings = {"PORT": 8080, "TAX": 19, "RESERVE": False, "SENDER": "", "FOLD": False}

    def live(self) -> None:
        for script, (name, wanted, complaint) in _CHECKS.items():
            source = _CHECK.format(name=name, wanted=wanted, complaint=complaint)
            (self._shop / script).write_text(source)
        for name, source in _RATES.items():
            path = self._shop / "rates" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(source)
        self._change({}, "Add settings, and tests of them")
        self._state()
        for day, (scripts, mended) in enumerate(_WORK):
            self._next_day()
            if mended:
                self._change(mended, "Mend the settings")
            for script in scripts.split():
                self._run(f"test_{script}.py", f"agent-{'abc'[day % 3]}")
        self._propose()
        self._pv.scan()
        self._set_up_afresh()

    def _set_up_afresh(self) -> None:
        """A run meets a trap and gets past it, from which the briefing learns a set-up."""
        tests, folder = ("-m", "unittest"), self._shop / "rates"
        for arguments in (tests, ("tools/generate.py",), tests):
            done = self._execute(folder, *arguments)
            self._pv.observe(
                command=" ".join([self._python, *arguments]),
                exit_code=done.returncode,
                output=done.stderr,
                cwd=folder,
                agent_profile="agent-b",
                run_id="fresh-checkout",
            )

    def _next_day(self) -> None:
        clock = self._project.journal.clock
        self._project.journal.clock = lambda: clock() + DAY_MS

    def _change(self, mended: dict[str, object], message: str) -> None:
        self._settings |= mended
        lines = [f"{name} = {value!r}\n" for name, value in self._settings.items()]
        (self._shop / "settings.py").write_text("".join(lines))
        self._commit(message)

    def _execute(self, folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            # Two versions of one module within a second could share their compiled form.
            [self._python, "-B", *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
        )

    def _run(self, script: str, agent: str) -> None:
        done = self._execute(self._shop, script)
        self._pv.record_verification(
            command=f"{self._python} {script}",
            passed=done.returncode == 0,
            exit_code=done.returncode,
            excerpt=done.stderr,
            agent_profile=agent,
        )

    def _state(self) -> None:
        cents = self._pv.record_decision(
            question="How is money stored?",
            selected="as integer cents",
            rejected=["floats"],
            rationale="Three items at 0.10 did not come to 0.30.",
            scope="shop",
            tags=["money"],
        )
        self._pv.record_fact(
            statement="Tax is worked out once, on the cart's total.",
            scope="shop/cart",
            tags=["money"],
            links=[("depends_on", cents.event_id)],
            source="human",
        )
        self._pv.record_fact(
            statement="The API listens on port 8080.",
            cite=["settings.py:1"],
            scope="shop/api",
            source="human",
        )
        for span, source in (("a day", "human"), ("a week", "kernel")):
            statement = f"An idle cart is kept for {span}."
            self._pv.record_fact(statement=statement, subject="idle carts", source=source)

    def _propose(self) -> None:
        stale = self._pv.recall("API port")[0].memory_id
        drafts = (
            self._pv.propose(text="The API listens on port 9090.", agent="agent-a", replaces=stale),
            self._pv.propose(text="Coupons never stack.", agent="agent-c", scope="shop/cart"),
        )
        for draft in drafts:
            # Not through the client, which would ask the user's model reviewer.
            submit(self._project, draft.event_id, None)
