"""Batches, after RLM: check mappers' outputs, count them, and give them back in a fixed order.

Progress is read from the store each time, so mappers in any number of processes add up.
"""

import re
from collections.abc import Sequence

from pydantic import Field

from provalume.extensions.calls import Shape
from provalume.extensions.values import Context, Record
from provalume.model.indexes import LONGEST_ID, extra_id
from provalume.model.values import Json

TAG = "rlm-mapper"


class _Settings(Shape):
    expected_mappers: int = Field(5, ge=1)
    min_mapper_output_chars: int = Field(20, ge=0)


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
