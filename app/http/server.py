"""Builds the ASGI application, and the server that runs it."""

import socket
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from ...models.errors import Unavailable
from ..services.notices.webhook import Webhook
from ..wiring import Probanda
from . import background
from .errors import explain_errors
from .guard import Guard
from .openapi import ERRORS, share_definitions
from .routers import ROUTERS
from .service import Service

_DRAIN_SECONDS = 10


def create_app(
    app: Probanda,
    *,
    require_tokens: bool = False,
    webhook: Webhook | None = None,
    workspace: Path | None = None,
) -> FastAPI:
    """`app` need not be prepared: until its store answers, requests get 503."""
    service = Service(app, require_tokens, workspace)

    @asynccontextmanager
    async def lifespan(_api: FastAPI) -> AsyncGenerator[None]:
        with background.running(service, webhook):
            yield

    api = FastAPI(
        title="Probanda",
        version=version("probanda"),
        summary="Lets real tool calls judge the claims that AI agents make about themselves.",
        lifespan=lifespan,
        responses=ERRORS,
        generate_unique_id_function=lambda route: route.name,
        docs_url=None,  # Both pages would run scripts from another host.
        redoc_url=None,
    )
    api.state.service = service
    api.add_middleware(Guard, any_host=require_tokens)
    explain_errors(api)
    for router in ROUTERS:
        api.include_router(router)
    share_definitions(api)
    return api


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 first.
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        raise Unavailable(f"cannot listen on {host}:{port}: {error}") from None
    # Connections inherit it. Without it, each reply's body waits for the ACK of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_for(api: FastAPI) -> uvicorn.Server:
    """Start it with `.run([listener])`."""
    config = uvicorn.Config(
        api,
        log_config=None,
        ws="none",
        lifespan="on",
        server_header=False,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    return uvicorn.Server(config)
