"""Reads what a request carries, within limits, as text that the store can hold."""

import asyncio
import gzip
import io
import zlib
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeVar

from fastapi import Query, Request
from pydantic import AfterValidator, TypeAdapter, ValidationError
from starlette.requests import ClientDisconnect

from ...models import limits
from ...models.errors import BadInput, describe
from ...models.text.encodings import Encoding
from ...models.text.json import all_storable, parse_values, storable
from .errors import TooLarge, TooSlow, Unsupported

Value = TypeVar("Value")

_SAMPLE_BYTES = 1024

Text = Annotated[str, AfterValidator(storable)]
"""For a path or a query, which may hold a NUL."""
AgentQuery = Annotated[
    Text | None,
    Query(min_length=1, max_length=limits.MAX_NAME_CHARS, description="A bound token's agent is implied."),
]


def too_large(limit: int) -> TooLarge:
    return TooLarge(f"the body is larger than the limit of {limit:,} bytes")


async def read_body(request: Request, limit: int = limits.MAX_BODY_BYTES) -> bytes:
    """Undoes gzip. The limit holds both before and after."""
    encoding = request.headers.get("content-encoding", "").strip().lower()
    if encoding not in ("", "identity", "gzip"):
        raise Unsupported("Content-Encoding: expected gzip, or none")
    body = bytearray()
    try:
        async with asyncio.timeout(limits.MAX_BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large(limit)
    except (TimeoutError, ClientDisconnect):
        raise TooSlow(f"the whole body did not arrive within {limits.MAX_BODY_SECONDS} seconds") from None
    return await asyncio.to_thread(_gunzip, bytes(body), limit) if encoding == "gzip" else bytes(body)


def _gunzip(body: bytes, limit: int) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(body)) as file:
            plain = file.read(limit + 1)
    except (OSError, EOFError, zlib.error):
        raise BadInput("the body is not valid gzip") from None
    if len(plain) > limit:
        raise too_large(limit)
    return plain


def as_utf8(body: bytes) -> bytes:
    """Any other single-byte text is left to the JSON parser, which decodes it record by record."""
    encoding = Encoding.of(body[:_SAMPLE_BYTES])
    if encoding.codec == "utf-8":
        return body.removeprefix(encoding.mark.encode())
    return encoding.decode(body).encode("utf-8", "backslashreplace")


async def read_json(request: Request) -> Any:
    """One JSON value, whatever the Content-Type says. An empty body is an empty object."""
    body = as_utf8(await read_body(request, limits.MAX_JSON_BODY_BYTES))
    values = parse_values(body, limits.MAX_EVENT_NESTING) or [{}]
    if len(values) > 1:
        raise BadInput(f"expected one JSON value, found {len(values)}")
    return all_storable(values[0])


def json_body(kind: type[Value]) -> Callable[[Request], Awaitable[Value]]:
    """A dependency. Unlike FastAPI's own bodies, it is read only after the caller has been let in."""
    adapter = TypeAdapter(kind)

    async def read(request: Request) -> Value:
        try:
            return adapter.validate_python(await read_json(request))
        except ValidationError as error:
            raise BadInput(describe(error)) from None

    return read
