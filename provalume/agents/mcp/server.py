"""The tools on the official SDK, and serving them over stdin and stdout."""

import logging
import os
import signal
import sys
from typing import Any

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from provalume._version import __version__
from provalume.agents.mcp.service import Service
from provalume.agents.mcp.tools import INSTRUCTIONS


def build(service: Service) -> Server[Any]:
    # The low-level server lets every refusal, a bad argument included, be ours to word and journal.
    listed = [types.Tool.model_validate(tool.definition()) for tool in service.tools]

    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        answer = await anyio.to_thread.run_sync(service.call, call.name, call.arguments or {})
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=answer.text)],
            structured_content=answer.data,
            is_error=answer.failed,
        )

    return Server(
        "provalume",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def log_to_stderr() -> None:
    level = logging.DEBUG if os.environ.get("PROVALUME_DEBUG") else logging.WARNING
    logging.basicConfig(stream=sys.stderr, level=level, format="provalume: %(message)s")


def serve_stdio(service: Service) -> None:
    """Serve until the input closes."""
    server = build(service)

    async def serve() -> None:
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    log_to_stderr()
    # The thread that reads stdin cannot be interrupted, and a write is safe to stop at any point.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    anyio.run(serve)
