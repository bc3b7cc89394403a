"""The same tools at a loopback URL, behind a bearer token."""

import hmac
import os
import socket
from collections.abc import Sequence

import anyio
import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from provalume.agents.mcp.limits import LARGEST_REQUEST
from provalume.agents.mcp.server import build, log_to_stderr
from provalume.agents.mcp.service import Service
from provalume.errors import ProvalumeError, ValidationError

LOOPBACK = "127.0.0.1"
MCP_PATH = "/mcp"
READY_PATH = "/readyz"


def application(service: Service, token: str, hosts: Sequence[str] = ()) -> ASGIApp:
    """The ASGI application that serves the tools.

    `hosts` are the names by which a tunnel reaches it. Any other Host or Origin is refused.
    """
    names = [it for host in (LOOPBACK, "localhost", *hosts) for it in (host, f"{host}:*")]
    origins = [f"{scheme}://{name}" for name in names for scheme in ("http", "https")]
    tools = build(service).streamable_http_app(
        streamable_http_path=MCP_PATH,
        json_response=True,
        stateless_http=True,
        max_request_body_size=LARGEST_REQUEST,
        transport_security=TransportSecuritySettings(allowed_hosts=names, allowed_origins=origins),
    )

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        handler: ASGIApp = tools
        if scope["type"] == "lifespan":
            pass
        elif scope["path"] == READY_PATH:
            handler = await anyio.to_thread.run_sync(_readiness, service)
        elif not _bears(scope, token):
            said = {"error": "The token is missing or wrong: send `Authorization: Bearer TOKEN`."}
            handler = JSONResponse(said, 401, {"WWW-Authenticate": "Bearer"})
        await handler(scope, receive, send)

    return guarded


def _bears(scope: Scope, token: str) -> bool:
    scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
    return (
        hmac.compare_digest(given.strip().encode(), token.encode()) and scheme.lower() == "bearer"
    )


def _readiness(service: Service) -> JSONResponse:
    """Anyone may ask, so the answer holds no path and no cause."""
    try:
        service.check()
    except ProvalumeError:
        return JSONResponse({"ready": False}, 503)
    return JSONResponse({"ready": True})


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise ValidationError(f"Cannot use port {port} ({cause}): choose another --port.") from None


def serve_http(app: ASGIApp, listener: socket.socket) -> None:
    """Serve until interrupted."""
    log_to_stderr()
    config = uvicorn.Config(
        app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=3
    )
    uvicorn.Server(config).run([listener])
