"""A conversation for agents that run on asyncio."""

from asyncio import to_thread

from provalume._project import StrPath
from provalume.conversation.conversation import Advice, Conversation


class AsyncConversation:
    """`Conversation`, awaited. All its work is done in a thread, so the event loop never waits.

    A call that is cancelled may still be recorded.
    """

    def __init__(self, conversation: Conversation) -> None:
        self._talk = conversation

    async def briefing(self, task: str = "", *, resumed: bool = False) -> str:
        return await to_thread(self._talk.briefing, task, resumed=resumed)

    async def prompt(self, text: str) -> Advice:
        return await to_thread(self._talk.prompt, text)

    async def before(self, command: str, *, cwd: StrPath | None = None) -> Advice:
        return await to_thread(self._talk.before, command, cwd=cwd)

    async def after(
        self,
        command: str,
        *,
        exit_code: int | None,
        output: str | bytes = "",
        cwd: StrPath | None = None,
        call_id: str = "",
    ) -> Advice:
        return await to_thread(
            self._talk.after, command, exit_code=exit_code, output=output, cwd=cwd, call_id=call_id
        )

    async def read(self, *paths: StrPath) -> Advice:
        return await to_thread(self._talk.read, *paths)

    async def edited(self, *paths: StrPath, call_id: str = "") -> Advice:
        return await to_thread(self._talk.edited, *paths, call_id=call_id)

    async def compacted(self) -> None:
        await to_thread(self._talk.compacted)

    def subagent(self, name: str) -> "AsyncConversation":
        return AsyncConversation(self._talk.subagent(name))
