"""Giving a Python agent what hooks give a client."""

from __future__ import annotations

from typing import TYPE_CHECKING

from provalume import checks
from provalume.client.handle import Handle
from provalume.project import StrPath
from provalume.settings import LEAST_BUDGET

if TYPE_CHECKING:
    from provalume.briefing.opening import Briefing
    from provalume.conversation.asynchronous import AsyncConversation
    from provalume.conversation.conversation import Conversation


class Conversations(Handle):
    def brief(
        self, task: str = "", *, cwd: StrPath | None = None, budget: int | None = None
    ) -> Briefing:
        """What a conversation that started in `cwd` would be told. It records nothing.

        `budget` is in characters, and by default the project's setting. Help with a `task` comes
        on top of it.
        """
        from provalume.briefing.opening import brief

        return brief(
            self._project,
            task=checks.text(task, "task"),
            cwd=checks.path(cwd, "cwd"),
            budget=None if budget is None else checks.integer(budget, "budget", LEAST_BUDGET),
        )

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
            run_id=checks.text(run_id, "run_id").strip() or str(uuid4()),
            agent=checks.text(agent, "agent") or PYTHON,
            model=checks.text(model, "model"),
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
