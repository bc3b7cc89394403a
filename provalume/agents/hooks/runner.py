"""One run of a hook: read the payload, act on it, reply. Whatever goes wrong, the agent goes on."""

import json
import os
import re
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from provalume._project import ProjectLocation, locate
from provalume.agents.hooks.clients import CLIENT_NAMES, client_named
from provalume.agents.hooks.deadline import DEADLINE_SECONDS, LATE, Overdue, seconds_allowed, within
from provalume.agents.hooks.delivery import Delivery
from provalume.agents.hooks.events import (
    AfterCommand,
    AfterRead,
    BeforeCommand,
    HookEvent,
    UserPrompt,
    Wiring,
)
from provalume.conversation.quiet import QuietCheck
from provalume.conversation.traces import Traces
from provalume.errors import ValidationError, describe
from provalume.model.values import Json, text
from provalume.text.file_input import read_at_most

if TYPE_CHECKING:
    from provalume.agents.hooks.responder import Responder

LARGEST_PAYLOAD = 128 << 20
_MOST_VALUES = 4_000_000


def respond(
    name: str, *, hold: bool = False, db: str | None = None, wiring: Wiring = "local"
) -> Json | None:
    """The reply to the payload on stdin, if there is anything to say. Never raises."""
    run = _Run(hold=hold, db=db)
    try:
        return run.respond(name, wiring) or run.fallback
    except Overdue:
        run.log(name, LATE)
    except Exception as error:
        run.log(name, describe(error))
    finally:
        run.start_due_sync(name)
    return run.fallback


class _Run:
    def __init__(self, *, hold: bool, db: str | None) -> None:
        self._hold, self._db = hold, db
        self._location: ProjectLocation | None = None
        self._started = time.monotonic()
        self._sync_is_due = False
        self._responder: Responder | None = None

    @property
    def fallback(self) -> Json | None:
        return self._responder.fallback if self._responder else None

    def respond(self, name: str, wiring: Wiring) -> Json | None:
        if name not in CLIENT_NAMES:
            raise ValidationError("There is no such client: run `provalume setup` again.")
        with within(seconds_allowed(DEADLINE_SECONDS)):
            delivery = Delivery.of(client_named(name), _payload(), wiring, hold=self._hold)
            payload = delivery.payload
            self._location = location = self._with_a_store(self._locate(text(payload, "cwd")))
            if not location.database or not location.has_store:
                return None
            self._sync_is_due = delivery.starts_or_ends_conversation
            event = delivery.event(location)
            if event is None or has_nothing_to_do(delivery, event, location):
                return None
            hold = delivery.holds(location)
        # Nothing could be recorded if this were cut short, so no deadline counts it.
        spent = time.monotonic() - self._started
        from provalume.agents.hooks.responder import Responder

        self._responder = Responder(location, self.log, time.monotonic() - spent, hold=hold)
        return self._responder.respond(delivery.client, payload, event)

    def _locate(self, cwd: str) -> ProjectLocation:
        if re.search("[\0\ud800-\udc7f\udd00-\udfff]", cwd):
            raise ValidationError("The payload's cwd is no path: check the client's version.")
        # Outside git, only the process's own directory is searched upwards for a store.
        with suppress(OSError):
            os.chdir(cwd or ".")
            return locate(self._db)
        return locate(self._db, cwd)

    def _with_a_store(self, location: ProjectLocation) -> ProjectLocation:
        """A submodule that has no store of its own is part of the project around it."""
        while (
            not location.has_store
            and location.checkout
            and (outer := location.checkout.superproject())
        ):
            location = locate(self._db, outer.root)
        return location

    def start_due_sync(self, client: str) -> None:
        """Last of all, so that it takes neither time nor the store's lock from the briefing."""
        if not (self._sync_is_due and self._location):
            return
        from provalume.agents.hooks.background_sync import start_sync

        try:
            start_sync(self._location)
        except ValidationError:
            pass  # `doctor` names a fault in the user's config.
        except Exception as error:
            self.log(client, describe(error))

    def log(self, client: str, problem: str) -> None:
        with suppress(Exception):
            location = self._location or locate(self._db)
            if location.database and location.has_store:
                location.refuse_tracked_store()
                Traces(location.database).failed(
                    client if client in CLIENT_NAMES else "hook", problem
                )


def has_nothing_to_do(delivery: Delivery, event: HookEvent, location: ProjectLocation) -> bool:
    """True only if the responder, which is slow to load, would say nothing and record nothing."""
    payload, was_checked = delivery.payload, delivery.client.hears_before
    who = text(payload, "session_id"), text(payload, "agent_id")
    check = QuietCheck(location, *who, text(payload, "cwd"))
    # The responder meets the same fault, and knows what to tell of it.
    with suppress(Exception, Overdue):
        match event:
            case UserPrompt(said):
                return check.prompt(said)
            case AfterRead(paths):
                return check.read(paths)
            case BeforeCommand(command, cwd):
                return check.command(command, cwd, has_run=False)
            case AfterCommand(command, cwd) if check.command(
                command, cwd, has_run=True, was_checked=was_checked
            ):
                Traces(location.database).forget_start(*who, command)
                return True
    return False


def _payload() -> Json:
    refusal = ValidationError("A payload of more than 128 MiB was left unread.")
    raw = read_at_most(sys.stdin.buffer, LARGEST_PAYLOAD, refusal)
    # Parsed, a value takes some twenty times its size.
    if len(raw) > _MOST_VALUES and sum(map(raw.count, b",[{")) > _MOST_VALUES:
        raise ValidationError(f"A payload of more than {_MOST_VALUES:,} values was left unread.")
    with suppress(ValueError, RecursionError):
        if isinstance(payload := json.loads(raw.decode("utf-8-sig", errors="replace")), dict):
            return payload
    raise ValidationError("The payload was not a JSON object: check the client's version.")
