"""A synthetic project's history, the same for any `provalume` and at any length.

Work comes in bouts of ten events on one test file: failures, the passes that follow, routine
commands and a fact. Each bout has its own file and its own errors, so the store's memories grow in
step with its events. Only calls that Provalume 0.1.4 shares are used.

With WORKLOAD=bare, an error is one line and no event names a run or an agent.
"""

import os
import random
import subprocess
from contextlib import nullcontext
from pathlib import Path

BARE = os.environ.get("WORKLOAD") == "bare"
BOUT = 10
ROUTINE = ("ruff check .", "mypy src", "npm run build", "make docs", "cargo test", "go vet ./...")
HOT = "make integration"
_SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in ("a", "e", "i", "o", "u", "ar", "en", "ol")]
_AREAS = "cart billing auth search export invoice session upload report cache queue mail".split()  # noqa: SIM905
_ERRORS = (
    "KeyError: '{name}'",
    "AttributeError: '{Area}' object has no attribute '{name}'",
    "TypeError: {name}() missing 1 required positional argument: '{other}'",
    "ValueError: invalid {other} for {name}",
    "sqlalchemy.exc.OperationalError: no such column: {area}.{name}",
)
_REPORT = """\
=================================== FAILURES ===================================
______________________________ test_{name} ______________________________

    def test_{name}(client):
>       result = client.{area}.{other}()

tests/{area}/test_{word}.py:{line}:
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _
E       {error}

src/{area}/{word}.py:{line}: {kind}
=========================== short test summary info ============================
FAILED tests/{area}/test_{word}.py::test_{name} - {error}
1 failed, {line} passed in {seconds:.2f}s"""


def word(number: int) -> str:
    """A made-up word of its own for each number."""
    size = len(_SYLLABLES)
    return "".join(_SYLLABLES[number // size**place % size] for place in range(3))


def area(bout: int) -> str:
    return _AREAS[bout % len(_AREAS)]


def command(bout: int) -> str:
    return f"pytest -q tests/{area(bout)}/test_{word(bout)}.py"


def failure(bout: int, fault: int, dice: random.Random) -> str:
    names = {"area": area(bout), "Area": area(bout).title(), "word": word(bout)}
    names |= {"name": f"{word(bout)}_{word(fault + 7)}", "other": word(bout * 31 % 5_000)}
    error = _ERRORS[(bout + fault) % len(_ERRORS)].format(**names)
    if BARE:
        return error
    varying = {"line": dice.randint(10, 400), "seconds": dice.uniform(0.1, 9)}
    return _REPORT.format(**names, **varying, error=error, kind=error.partition(":")[0])


def write(pv, number: int, where: dict, **work) -> None:
    """Record the history's event with this number. `work` may name another run."""
    bout, step = divmod(number, BOUT)
    dice = random.Random(number)
    work = {"run_id": f"run-{bout // 5}", "agent_profile": f"agent-{bout % 3}"} | work
    fields = where if BARE else where | work
    if step == 9 and bout % 10 == 0:
        pv.record_decision(
            selected=f"Use {word(bout)} for {area(bout)}", rejected=[f"lib{word(bout)}"], **where
        )
    elif step == 9:
        said = f"The {area(bout)} module reads {word(bout)} from the {word(bout % 97)} settings"
        pv.record_fact(statement=said, subject=f"{word(bout)} source", **fields)
    elif step in (6, 7, 8):
        pv.record_verification(command=dice.choice(ROUTINE), passed=True, excerpt="ok", **fields)
    elif step < 4 or bout % 10 == 0:  # One bout in ten is left failing.
        output = failure(bout, step // 3, dice)
        pv.record_verification(command=command(bout), passed=False, excerpt=output, **fields)
    else:
        pv.record_verification(command=command(bout), passed=True, excerpt="9 passed", **fields)


def repeat_one_failure(pv, times: int, where: dict) -> None:
    for number in range(times):
        output = f"Connecting to db, attempt {number}\npsql: error: Connection refused"
        pv.record_verification(command=HOT, passed=False, excerpt=output, **where)


def fill(pv, numbers: range, where: dict) -> None:
    """As `write` for many. Ours shares transactions here, since filling is not what is timed."""
    for start in range(numbers.start, numbers.stop, 1_000):
        with pv._project.journal.writing() if hasattr(pv, "sync") else nullcontext():
            for number in range(start, min(start + 1_000, numbers.stop)):
                write(pv, number, where)


def git(folder: Path, *arguments: str) -> str:
    identity = "-c", "user.name=eval", "-c", "user.email=eval@example.com"
    done = subprocess.run(
        ["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True
    )
    return done.stdout.strip()


def repository(folder: Path) -> dict:
    """Make a repository of 200 files unless it is there. Returns its branch and commit."""
    if not (folder / ".git").exists():
        (folder / "src").mkdir(parents=True)
        for number in range(200):
            (folder / "src" / f"{word(number)}.py").write_text(f"value = {number}\n")
        (folder / ".gitignore").write_text(".provalume/\n")
        for step in (("init", "--initial-branch=main"), ("add", "."), ("commit", "-m", "Start")):
            git(folder, *step)
    return {"branch": "main", "commit_sha": git(folder, "rev-parse", "HEAD")}
