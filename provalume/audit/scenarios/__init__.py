"""Trust scenarios: short histories in which memory must not be fooled, played on real stores."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from provalume.audit.scenarios.histories import SCENARIOS
from provalume.errors import ValidationError, describe
from provalume.model.values import Json, Value


@dataclass(frozen=True)
class ScenarioResult(Value):
    name: str
    description: str
    # Each expectation, and whether it held.
    checks: dict[str, bool]

    _derived = ("passed",)

    @property
    def passed(self) -> bool:
        return all(self.checks.values())


def play(names: Sequence[str] = ()) -> Json:
    """Play the named scenarios, or all, each in a temporary folder."""
    if unknown := set(names) - SCENARIOS.keys():
        raise ValidationError(f"There is no scenario {min(unknown)!r}: use {', '.join(SCENARIOS)}.")
    verdicts = [_play(name) for name in names or SCENARIOS]
    held = [ok for verdict in verdicts for ok in verdict.checks.values()]
    passed = sum(verdict.passed for verdict in verdicts)
    return {
        "scenarios": [verdict.as_dict() for verdict in verdicts],
        "metrics": {"checks": len(held), "checks_held": sum(held)},
        "passed": passed == len(verdicts),
        "pass_count": passed,
        "total": len(verdicts),
        "summary": f"{passed}/{len(verdicts)} scenarios passed ({sum(held)}/{len(held)} checks).",
        "note": "These are scripted histories. They show the rules at work, not field rates.",
    }


@contextmanager
def without_user_config(folder: str) -> Iterator[None]:
    """Hide the user's config, whose extensions and reviewer have no part in a made-up story."""
    before = os.environ.get("XDG_CONFIG_HOME")
    os.environ["XDG_CONFIG_HOME"] = folder
    try:
        yield
    finally:
        del os.environ["XDG_CONFIG_HOME"]
        os.environ.update({} if before is None else {"XDG_CONFIG_HOME": before})


def _play(name: str) -> ScenarioResult:
    scenario, checks = SCENARIOS[name], {}
    with (
        tempfile.TemporaryDirectory(prefix="provalume-eval-") as folder,
        without_user_config(folder),
    ):
        try:
            for expectation, held in scenario(Path(folder)):
                checks[expectation] = held
        except Exception as error:
            checks[f"it runs to its end: {describe(error)}"] = False
    return ScenarioResult(name, scenario.__doc__ or "", checks)
