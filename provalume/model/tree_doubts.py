"""Why a result names no tree. The reason stands under `tree` in its event's context."""

from enum import StrEnum


class TreeDoubt(StrEnum):
    UNKNOWN = "unknown"  # files may have changed between the step and the look at them
    OTHER = "other"  # the line put another tree in place for the step, and took it away again
