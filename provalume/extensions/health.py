"""What `doctor` says of each enabled extension."""

from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from provalume.extensions import calling
from provalume.extensions.config import Extension
from provalume.extensions.recalling import consult
from provalume.extensions.values import Lookups
from provalume.project import ProjectLocation, open_project
from provalume.recall.specs import RecallQuery


class Health(NamedTuple):
    sound: bool
    detail: str


def examine(location: ProjectLocation, extension: Extension) -> Health:
    """Load it and try it on an empty recall of a scratch store, which checks its settings."""
    project = open_project(replace(location, database=None))
    mode = "closed" if extension.fails_closed else "open"
    with closing(project.store):
        try:
            code = calling.attempt(project, extension, lambda code: code)
            consult(Lookups(project), extension, RecallQuery(), [])
        except calling.ExtensionError as fault:
            return Health(False, f"{fault}; fails {mode}")
    return Health(True, f"{code.origin}, with {' and '.join(code.functions)}; fails {mode}")
