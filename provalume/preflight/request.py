"""What `preflight` is asked, and what its search hands on."""

from collections.abc import Sequence

from provalume._dataclass import dataclass
from provalume._project import StrPath
from provalume.preflight.forecast import Forecast
from provalume.preflight.matcher import (
    Hit,
)
from provalume.preflight.results import PreflightMatch


@dataclass(frozen=True)
class PreflightRequest:
    command: str = ""
    error: str | bytes = ""
    subsystem: str = ""
    files: Sequence[str] = ()
    branch: str | None = None
    run_id: str = ""
    cwd: StrPath | None = None
    record: bool = True
    may_block: bool = False


@dataclass(frozen=True)
class Findings:
    hits: list[Hit]
    # Rules and notes on files, each with its label of trust.
    notes: list[tuple[PreflightMatch, str]]
    forbidden: bool
    rule_ids: set[str]
    forecast: Forecast | None
    causes: list[str]
