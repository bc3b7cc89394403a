"""Batches, after RLM: check mappers' outputs, count them, and give them back in a fixed order.

Progress is read from the store each time, so mappers in any number of processes add up.
"""

import re
from collections.abc import Sequence

from pydantic import Field

from provalume.extensions.calls import Shape
from provalume.extensions.config import enabled
from provalume.extensions.values import Context, Record
from provalume.model.contexts import is_capped
from provalume.model.enums import Source
from provalume.model.indexes import LONGEST_ID, extra_id
from provalume.model.memories import Memory
from provalume.model.values import Json

TAG = "rlm-mapper"


class _Settings(Shape):
    expected_mappers: int = Field(5, ge=1)
    min_mapper_output_chars: int = Field(20, ge=0)
    # The agents that may read every mapper's output before anyone has approved it.
    reducers: tuple[str, ...] = ()


def is_reducer(agent: str) -> bool:
    """Whether the user's config names an agent in `reducers`. A faulty setting names nobody."""
    named = next((it.settings.get("reducers") for it in enabled() if it.name == "batches"), None)
    return isinstance(named, list) and agent in named


def is_output(memory: Memory) -> bool:
    """Whether a reducer may read it: not if it is withdrawn, a stranger's, or like an order."""
    suspect = memory.poisoning_matches or is_capped(memory) or memory.source is not Source.AGENT
    mapped = TAG in memory.tags and bool(extra_id(memory.extra.get("mapper_id")))
    return mapped and memory.is_current and not suspect


def on_proposal(proposal: Record, context: Context) -> Json:
    settings = _Settings(**context.settings)
    if TAG not in proposal.tags:
        return {}
    batch, mapper = _ids(proposal)
    wanted = f"a whole number or a text of at most {LONGEST_ID} characters"
    if not mapper:
        return {"veto": f"a mapper's output needs extra.mapper_id, {wanted}"}
    if len(proposal.text.strip()) < (least := settings.min_mapper_output_chars):
        return {"veto": f"a mapper's output needs at least {least} characters"}
    if not batch:
        return {"notes": [f"this counts towards no batch without extra.batch_id, {wanted}"]}
    done = context.count(TAG, "mapper_id", including=mapper, batch_id=batch)
    return {"notes": [f"batch {batch} has {_progress(done, settings)}"]}


def on_recall(results: Sequence[Record], context: Context) -> Json:
    settings = _Settings(**context.settings)
    if TAG not in context.tags:
        return {}
    notes = {}
    for result in results:
        batch, mapper = _ids(result)
        if batch and mapper:
            progress = _progress(context.count(TAG, "mapper_id", batch_id=batch), settings)
            notes[result.memory_id] = [f"mapper {mapper} of batch {batch}, which has {progress}"]
    ordered = sorted(
        results, key=lambda it: (*map(_natural, _ids(it)), it.recorded_at, it.memory_id)
    )
    return {"order": [it.memory_id for it in ordered], "notes": notes}


def _ids(record: Record) -> tuple[str, str]:
    return extra_id(record.extra.get("batch_id")), extra_id(record.extra.get("mapper_id"))


def _progress(done: int, settings: _Settings) -> str:
    ready = ", and is ready to reduce" if done >= settings.expected_mappers else ""
    return f"{done} of {settings.expected_mappers} mappers{ready}"


def _natural(name: str) -> tuple[bool, list[str | int], str]:
    """m2 comes before m10, and what has no name comes last."""
    parts = re.split(r"([0-9]+)", name)
    return not name, [int(it) if n % 2 else it for n, it in enumerate(parts)], name
