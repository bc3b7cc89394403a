"""`provalume feedback`."""

from typing import Annotated

from typer import Option

from provalume.cli.capture.records import Agent
from provalume.cli.shared.exits import print_json
from provalume.cli.shared.options import AsJson, Db, Label, MemoryId
from provalume.cli.shared.stores import open_store
from provalume.cli.shared.terminal import show
from provalume.client import Provalume
from provalume.config.settings import agent_shell
from provalume.errors import ValidationError
from provalume.model.payloads.bookkeeping import FeedbackPayload
from provalume.review.feedback import count_votes


def feedback(
    memory_id: MemoryId,
    helpful: Annotated[bool, Option("--helpful", help="It helped.")] = False,
    harmful: Annotated[bool, Option("--harmful", help="It misled.")] = False,
    agent: Agent = None,
    db: Db = None,
    project: Label = None,
    as_json: AsJson = False,
) -> None:
    """Say whether a memory, such as a playbook rule, helped. It never changes trust.

    Example: provalume feedback 3f2a9c --helpful
    """
    if helpful == harmful:
        raise ValidationError("Give either --helpful or --harmful.")
    # An agent that could choose its name could vote as often as it liked.
    voter = agent_shell() or agent or ""
    with open_store(db, project, missing="refuse") as found:
        event = Provalume(found).record_feedback(memory_id, helpful=helpful, agent=voter)
        identity = FeedbackPayload.of(event).memory_id
        counts = count_votes(found, identity)
    if as_json:
        print_json(
            {"ok": True, "memory_id": identity, "event_id": event.event_id} | counts._asdict()
        )
    else:
        show(f"{identity[:12]}: {counts.helpful:,} helpful, {counts.harmful:,} harmful.")
