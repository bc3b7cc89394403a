"""Giving a Python agent what hooks give a client."""

from __future__ import annotations

from typing import TYPE_CHECKING

from provalume import checks
from provalume.client.handle import Handle
from provalume.project import StrPath

if TYPE_CHECKING:
    from provalume.conversation.asynchronous import AsyncConversation
    from provalume.conversation.conversation import Conversation


class Conversations(Handle):
    def conversation(
        self,
        run_id: str | None = None,
        *,
        agent: str = "",
        model: str = "",
        cwd: StrPath | None = None,
        hold: bool = False,
    ) -> Conversation:
        """Brief one run of an agent, advise it, and record its work, exactly as the hooks do.

        Without a `run_id` it is a new run. `cwd` is where the agent works, by default the
        project's root. With `hold`, a command that is likely to fail is denied once.
        """
        from uuid import uuid4

        from provalume.conversation.conversation import PYTHON, Conversation, Participant

        who = Participant(
            run_id=checks.words(run_id, "run_id").strip() or str(uuid4()),
            agent=checks.words(agent, "agent") or PYTHON,
            model=checks.words(model, "model"),
            cwd=checks.path(cwd, "cwd") or "",
            hold=checks.flag(hold, "hold"),
        )
        return Conversation(self._project, who)

    def async_conversation(
        self,
        run_id: str | None = None,
        *,
        agent: str = "",
        model: str = "",
        cwd: StrPath | None = None,
        hold: bool = False,
    ) -> AsyncConversation:
        """As `conversation`, with methods that are awaited and never block the event loop."""
        from provalume.conversation.asynchronous import AsyncConversation

        talk = self.conversation(run_id, agent=agent, model=model, cwd=cwd, hold=hold)
        return AsyncConversation(talk)
