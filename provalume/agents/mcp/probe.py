"""Starting a server as a client would, to see that it answers."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TextIO, cast

import anyio
from mcp import Client, StdioServerParameters, stdio_client, types

from provalume.model.values import Json

_TIMEOUT_SECONDS = 60


class ProbeReply(NamedTuple):
    tools: Sequence[str] = ()
    text: str = ""
    # What went wrong, the most telling last.
    complaints: Sequence[str] = ()


def call_once(
    words: Sequence[str], cwd: Path, env: dict[str, str], tool: str, arguments: Json
) -> ProbeReply:
    launch = StdioServerParameters(command=words[0], args=list(words[1:]), cwd=cwd, env=env)

    async def ask(errors: TextIO) -> ProbeReply:
        with anyio.fail_after(_TIMEOUT_SECONDS):
            async with Client(stdio_client(launch, errors)) as client:
                listed = await client.list_tools()
                result = await client.call_tool(tool, arguments)
        text = "".join(it.text for it in result.content if isinstance(it, types.TextContent))
        return ProbeReply([it.name for it in listed.tools], text, [text] if result.is_error else [])

    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
        try:
            return anyio.run(ask, cast(TextIO, errors))
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            errors.seek(0)
            return ProbeReply(
                complaints=[str(error) or "no reply", *errors.read().strip().splitlines()]
            )
