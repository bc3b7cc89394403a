"""The tools on the official SDK, and serving them over stdin and stdout."""

import json
import logging
import os
import signal
import sys
from typing import Any

import anyio
import pydantic
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from provalume._version import __version__
from provalume.agents.mcp.service import Service

_PARSE_ERROR = SessionMessage(
    types.JSONRPCError(
        jsonrpc="2.0", id=None, error=types.ErrorData(code=types.PARSE_ERROR, message="Parse error")
    )
)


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
        instructions=service.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def log_to_stderr() -> None:
    level = logging.DEBUG if os.environ.get("PROVALUME_DEBUG") else logging.WARNING
    logging.basicConfig(stream=sys.stderr, level=level, format="provalume: %(message)s")


def _is_not_json(message: SessionMessage | Exception) -> bool:
    """Whether a line was no JSON at all. The SDK answers other faulty requests, but not these."""
    if not isinstance(message, pydantic.ValidationError):
        return False
    fault = message.errors()[0]
    if fault["type"] != "json_invalid" or not fault["input"].strip():
        return False
    try:
        json.loads(fault["input"])
    except (ValueError, RecursionError) as error:
        return isinstance(error, json.JSONDecodeError)
    return False


def serve_stdio(service: Service) -> None:
    """Serve until the input closes."""
    server = build(service)

    async def serve() -> None:
        passed, readable = anyio.create_memory_object_stream[SessionMessage | Exception]()
        async with stdio_server() as (reader, writer), anyio.create_task_group() as tasks:
            tasks.start_soon(server.run, readable, writer, server.create_initialization_options())
            async with reader, passed:
                async for message in reader:
                    if _is_not_json(message):
                        await writer.send(_PARSE_ERROR)
                    else:
                        await passed.send(message)

    log_to_stderr()
    # The thread that reads stdin cannot be interrupted, and a write is safe to stop at any point.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    anyio.run(serve)
