"""Checks on every request, before any route: its Host, its Origin and its size."""

import ipaddress
import re

from fastapi import Request
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...models.errors import ProbandaError
from ...models.limits import MAX_BODY_BYTES
from .bodies import too_large
from .errors import Forbidden, error_response, status_of
from .routes import metrics, otlp

_HOST = re.compile(r"(?:\[([0-9a-fA-F:.]+)\]|([^:\[\]]+))(?::[0-9]{1,5})?")
_ON_EVERY_REPLY = {"x-content-type-options": "nosniff", "cache-control": "no-store"}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _check(headers: Headers, path: str, any_host: bool) -> None:
    host, origin = headers.get("host", ""), headers.get("origin")
    # A web page can point its own name at 127.0.0.1, but it cannot change the Host that the browser sends.
    if not any_host and not ((parts := _HOST.fullmatch(host)) and is_loopback(parts[1] or parts[2])):
        raise Forbidden("foreign Host: use localhost, or start the server with --require-tokens")
    foreign = origin is not None and origin.lower() not in (
        f"http://{host.lower()}",
        f"https://{host.lower()}",
    )
    # An image or a link sends no Origin. It may lead to a page, but not into the API.
    is_api = path.startswith("/v1/") or path == metrics.PATH
    if foreign or (is_api and headers.get("sec-fetch-site") in ("cross-site", "same-site")):
        raise Forbidden("foreign Origin: only this server's own pages may call it from a browser")
    length = headers.get("content-length", "")
    if length.isdecimal() and int(length) > MAX_BODY_BYTES:
        raise too_large(MAX_BODY_BYTES)


class Guard:
    def __init__(self, app: ASGIApp, any_host: bool) -> None:
        self._app = app
        self._any_host = any_host

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise too_large(MAX_BODY_BYTES)
            return message

        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _ON_EVERY_REPLY.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        try:
            _check(Headers(scope=scope), scope["path"], self._any_host)
        except ProbandaError as error:
            if scope["path"] in (otlp.TRACES, otlp.LOGS):
                return await otlp.failure(Request(scope), error)(scope, receive, marked)
            return await error_response(status_of(error), str(error))(scope, receive, marked)
        return await self._app(scope, counted, marked)
