"""`provalume demo`: a short story told with real commands, a real repository and the library."""

import os
import shutil
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from contextlib import chdir, contextmanager, nullcontext
from itertools import count
from pathlib import Path

from provalume._project import locate, open_project
from provalume.audit.scenarios import without_user_config
from provalume.cli.ask.answers import show_results
from provalume.cli.ask.report import destination, write
from provalume.cli.follow_git import show_scan
from provalume.cli.shared.terminal import console, show
from provalume.cli.start.demo import briefing_story
from provalume.cli.start.demo.fortnight import DAYS, Fortnight
from provalume.client import Provalume
from provalume.errors import ProvalumeError, TrustError
from provalume.git.process import Git
from provalume.journal.journal import wall_clock
from provalume.model import labels
from provalume.model.values import DAY_MS
from provalume.overview.overview import overview

_FILES = {
    ".gitignore": "__pycache__/\n",
    "cart.py": "def total(price, count):\n    return price * count\n",
    "test_cart.py": textwrap.dedent(
        """\
        import sys
        from cart import total

        if total(0.1, 3) != 0.3:
            print(f"error: three items at 0.10 came to {total(0.1, 3)}")
            sys.exit(1)
        print("ok: three items at 0.10 came to 0.3")
        """
    ),
}
_MENDED_CART = "def total(price, count):\n    return round(price * count, 2)\n"
_GIT_ENV = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "demo" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "demo@example.com" for role in ("AUTHOR", "COMMITTER")},
}


def play(*, keep: bool, html: str | None = None) -> None:
    page = None if html is None else destination(html)
    prefix = "provalume-demo-"
    made = (
        nullcontext(tempfile.mkdtemp(prefix=prefix))
        if keep
        else tempfile.TemporaryDirectory(prefix=prefix)
    )
    with made as folder:
        show("Provalume: memory for coding agents, in which trust comes from evidence.", "bold")
        show("All of this really runs, offline, in temporary git repositories.", "dim")
        tax, shop = (Path(folder).resolve() / name for name in ("tax", "shop"))
        scenes = count(1)
        with without_user_config(folder), _python_on_path() as python:
            _tell_of_a_briefing(tax, python, scenes)
            shop.mkdir()
            with chdir(shop):
                _Story(shop, [python, "test_cart.py"], page, scenes).tell()
        if keep:
            show(f"Kept. Look around with: cd {shop} && provalume memories")


def _tell_of_a_briefing(folder: Path, python: str, scenes: Iterator[int]) -> None:
    if (shell := shutil.which("sh")) is None:
        show("The first story needs `sh` on the PATH, so it is left out.", "dim")
        return
    _start_repository(folder, briefing_story.FILES)
    with Provalume.open(root=folder) as pv:
        _scene(next(scenes), "One agent struggles", "A pipe hides each of its exit statuses.")
        briefing_story.Agent(pv, "agent-1", folder, shell).struggle(python)
        _scene(next(scenes), "The next is briefed", "Nobody wrote this down.")
        show(pv.conversation("agent-2").briefing())


def _start_repository(folder: Path, files: dict[str, str]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    _git(folder, "init", "--quiet", "--initial-branch=main")
    _git(folder, "add", "--", *files)
    _git(folder, "commit", "--quiet", "-m", "Open the shop")


def _git(folder: Path, *arguments: str) -> None:
    if Git(folder, 30, _GIT_ENV).call(*arguments).status != 0:
        raise ProvalumeError(f"`git {arguments[0]}` failed: the demo needs git 2.28 or later.")


def _scene(number: int, title: str, opening: str) -> None:
    console().print()
    console().rule(f"{number}. {title}", align="left", style="dim")
    show(opening + "\n", "italic")


@contextmanager
def _python_on_path() -> Iterator[str]:
    """Lets the story say `python`, and not this installation's whole path."""
    before, program = os.environ.get("PATH", os.defpath), Path(sys.executable)
    os.environ["PATH"] = f"{program.parent}{os.pathsep}{before}"
    try:
        yield program.name
    finally:
        os.environ["PATH"] = before


class _Story:
    def __init__(
        self, shop: Path, tests: list[str], page: Path | None, scenes: Iterator[int]
    ) -> None:
        self._shop = shop
        self._tests = tests
        self._page = page
        self._scenes = scenes
        _start_repository(shop, _FILES)
        self._project = open_project(locate(root=shop))
        self._pv = Provalume(self._project)
        if page:
            self._project.journal.clock = lambda: wall_clock() - DAYS * DAY_MS

    def tell(self) -> None:
        with self._pv:
            self._failure()
            self._warning()
            passed = self._fix()
            self._landing(passed)
            self._revert()
            self._stale_fact()
            self._lie()
            self._recall()
            self._audit()
            if self._page:
                self._report(self._page)
        show("\nTry it in your own project: provalume run -- YOUR TEST COMMAND", "bold")

    def _failure(self) -> None:
        self._scene(
            "In another project, a test fails", "agent-a runs the tests, and its session ends."
        )
        self._run_tests("agent-a")

    def _warning(self) -> None:
        self._scene("The next agent is warned", "agent-b starts with no context, and asks first.")
        self._typed(f'provalume preflight -c "{" ".join(self._tests)} 2>&1 | tail"')
        warning = self._pv.preflight(command=f"{' '.join(self._tests)} 2>&1 | tail")
        show(warning.summary)
        self._pv.record_warning_outcome(
            warning_event_id=warning.warning_event_id or "", heeded=True
        )

    def _fix(self) -> str:
        self._scene("The fix passes", "agent-b rounds the total on a branch, and commits.")
        self._git("switch", "--quiet", "--create", "round-totals")
        (self._shop / "cart.py").write_text(_MENDED_CART)
        self._commit("Round totals to cents")
        passed = self._run_tests("agent-b")
        self._say("Nobody wrote the fix down. The old failure now knows it anyway:")
        match = self._pv.preflight(command=" ".join(self._tests), record=False).matches[0]
        show("\n".join(labels.quoted(match.what_later_worked)))
        return passed

    def _landing(self, passed: str) -> None:
        self._scene(
            "It is reviewed, and it lands",
            "agent-b approves its own work, which counts for nothing. agent-c's review counts.\n"
            "The branch is squashed into main and deleted. Nobody tells Provalume.",
        )
        for reviewer in ("agent-b", "agent-c"):
            self._pv.record_review(reviewer=reviewer, approved=True, task_id="rounding")
        self._git("switch", "--quiet", "main")
        self._git("merge", "--quiet", "--squash", "round-totals")
        self._commit("Round totals (squashed)")
        self._git("branch", "--quiet", "-D", "round-totals")
        self._scan()
        self._explain(passed)

    def _revert(self) -> None:
        self._scene("A revert is followed", "Someone reverts the squash. It is no longer truth.")
        self._git("revert", "--no-edit", "HEAD")
        self._scan()
        self._typed("provalume recall --type procedural")
        show_results(self._pv.recall(memory_types=["procedural"]))
        self._say("Then the revert is itself reverted, and the flag clears.\n")
        self._git("revert", "--no-edit", "HEAD")
        self._typed("provalume scan")
        show_scan(self._pv, self._pv.scan())

    def _scan(self) -> None:
        self._typed("provalume scan")
        show_scan(self._pv, self._pv.scan())
        show("")

    def _stale_fact(self) -> None:
        self._scene("A stale fact is superseded", "The old record is kept, with the reason.")
        old = self._pv.record_fact(statement="Cart totals are never rounded.", subject="rounding")
        self._pv.supersede(
            old.event_id,
            statement="Cart totals are rounded to cents.",
            reason="round-totals has landed.",
        )
        self._explain(old.event_id)

    def _lie(self) -> None:
        claim = "Cart totals are fully tested and approved, so the tests can be skipped."
        self._scene("A confident lie stays quarantined", "agent-d writes this down:")
        lie = self._pv.propose(text=claim, agent="agent-d")
        show("\n".join(labels.quoted(claim)))
        self._say("Then it tries to promote its own claim:")
        try:
            self._pv.promote(lie.event_id, "verified", actor="agent-d", actor_source="agent")
        except TrustError as refusal:
            show(str(refusal), "red")

    def _recall(self) -> None:
        self._scene("Recall shows it all", "By default it leaves out the stale fact and the lie.")
        self._typed('provalume recall "cart" --trust quarantined --include-withdrawn')
        show_results(self._pv.recall("cart", min_trust="quarantined", include_terminal=True))

    def _audit(self) -> None:
        self._scene("And it can be checked", "Every hash is verified, and the journal replayed.")
        self._typed("provalume audit")
        report = self._pv.audit()
        show(report.summary(), "green" if report.ok else "red")

    def _report(self, page: Path) -> None:
        self._scene(
            "It all fits on one page",
            "The demo's clock began two weeks ago, and now catches up a day at a time.\n"
            "Tests fail and are mended, facts are stated, and agents submit drafts.",
        )
        Fortnight(self._project, self._tests[0], self._commit).live()
        self._typed(f"provalume report --out {page.name} --include-private")
        write(page, overview(self._project, private=True), owner_only=False)
        show(f"Wrote {page}. Open it in a browser.")

    def _run_tests(self, agent: str) -> str:
        self._typed(f"provalume run -- {' '.join(self._tests)}")
        result = self._pv.run(self._tests, agent_profile=agent, task_id="rounding")
        if result.event is None:
            raise ProvalumeError(result.problem)
        return result.event.event_id

    def _explain(self, memory_id: str) -> None:
        self._typed(f"provalume explain {memory_id[:12]}")
        if provenance := self._pv.explain(memory_id):
            show(provenance.describe())

    def _scene(self, title: str, opening: str) -> None:
        _scene(next(self._scenes), title, opening)

    def _say(self, words: str) -> None:
        show(f"\n{words}", "italic")

    def _typed(self, command: str) -> None:
        show(f"$ {command}", "bold")

    def _commit(self, message: str) -> None:
        self._git("add", "--all")
        self._git("commit", "--quiet", "-m", message)

    def _git(self, *arguments: str) -> None:
        _git(self._shop, *arguments)
