"""What to tell an agent about the files that it reads or edits."""

import posixpath
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from provalume._dataclass import replace
from provalume._named_tuple import NamedTuple
from provalume._project import Project
from provalume.briefing.items import Item, Message, may_be_told, render, statement_item
from provalume.briefing.touched_files import MOST_FILES, TouchedFile
from provalume.model import labels
from provalume.model.enums import Applicability
from provalume.track.mentions import Mention, mentions_of

if TYPE_CHECKING:
    from provalume.recall.results import RecallResult

BUDGET = 600
# With the banner, a heading and the line about the rest, this still fits the budget.
_LONGEST = 300
_MOST_JUDGED = 24
_MORE = "\nThere is more: see `provalume preflight --file FILE`."


class FileHelp(NamedTuple):
    message: Message = Message()
    # The files that the message speaks of.
    paths: tuple[str, ...] = ()


def file_help(
    project: Project, files: Sequence[TouchedFile], was_told: Callable[[str], bool]
) -> FileHelp:
    """The statements that cite or name these files, but for the ids that `was_told` knows."""
    found: dict[str, Mention] = {}
    for mention in (it for file in files[:MOST_FILES] for it in mentions_of(project, file.path)):
        if may_be_told(mention.memory) and not was_told(mention.memory.memory_id):
            found.setdefault(mention.memory.memory_id, mention)
    if not found:
        return FileHelp()
    mentions = sorted(found.values(), key=lambda it: not it.cited)[:_MOST_JUDGED]
    items = _items(project, mentions, files)
    message = render(items, BUDGET)
    if len(message.items) < len(items):
        message = render(items, BUDGET - len(_MORE))
        message = message._replace(text=message.text and message.text + _MORE)
    paths = dict.fromkeys(found[item.memory_id].path for item in message.items)
    return FileHelp(message, tuple(paths))


def _items(
    project: Project, mentions: Sequence[Mention], files: Sequence[TouchedFile]
) -> list[Item]:
    """What is settled comes first."""
    from provalume.recall.assessment import assess
    from provalume.track.viewpoint import Viewpoint

    results = assess(project, Viewpoint(project), [it.memory for it in mentions])
    edited = {file.path for file in files if file.edited}
    settled, doubted = [], []
    for mention, result in zip(mentions, results, strict=True):
        if result.explanation.applicability is not Applicability.CURRENT:
            continue
        item = statement_item(project.store, mention.memory, _LONGEST)
        if len(files) > 1:
            item = replace(item, note=f"On {labels.who(posixpath.basename(mention.path), 40)}.")
        if not result.explanation.warnings:
            settled.append(item)
        elif _may_still_hold(mention, result, edited=mention.path in edited):
            note = f"{item.note} What it cites has changed, so check it:".lstrip()
            doubted.append(replace(item, trust=f"{item.trust}, stale", note=note))
    return settled + doubted


def _may_still_hold(mention: Mention, result: "RecallResult", *, edited: bool) -> bool:
    """Any edit outdates a whole file's citation, and the agent's own edit may be the mistake."""
    only_changed = (
        result.stale and not mention.memory.stale and len(result.explanation.warnings) == 1
    )
    if not (mention.cited and only_changed):
        return False
    from provalume.track.citations import citations_of

    return edited or all(it.start is None for it in citations_of(mention.memory))
