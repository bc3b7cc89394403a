"""What `doctor` says of each enabled extension."""

from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from provalume._project import ProjectLocation, open_project
from provalume.extensions import calls
from provalume.extensions.config import Extension
from provalume.extensions.recall_hook import consult
from provalume.extensions.values import Lookups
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
            code = calls.attempt(project, extension, lambda code: code)
            consult(Lookups(project), extension, RecallQuery(), [])
        except calls.ExtensionError as fault:
            return Health(False, f"{fault}; fails {mode}")
    return Health(True, f"{code.origin}, with {' and '.join(code.functions)}; fails {mode}")
