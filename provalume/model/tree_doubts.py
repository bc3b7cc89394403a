"""Why a result names no tree. The reason stands under `tree` in its event's context."""

from enum import StrEnum

from provalume.model.values import Json


class TreeDoubt(StrEnum):
    UNKNOWN = "unknown"  # files may have changed between the step and the look at them
    OTHER = "other"  # the line put another tree in place for the step, and took it away again


def is_tree_in_doubt(context: Json) -> bool:
    return "tree" in context


def is_of_another_tree(context: Json) -> bool:
    return context.get("tree") == TreeDoubt.OTHER
