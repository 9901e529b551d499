"""Every error is `{"error": message}`, with a status that says whether to try again."""

from collections.abc import Mapping

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from ...models.errors import BadInput, NotFound, ProbandaError, Refused
from ...models.text.json import storable


class Unauthenticated(ProbandaError):
    """No valid token."""


class Forbidden(ProbandaError):
    """The caller may not do this."""


class TooSlow(BadInput):
    """The body did not arrive in time."""


class TooLarge(BadInput):
    """The body is past a limit."""


class Unsupported(BadInput):
    """The body's type or encoding is not one that the server reads."""


class Busy(ProbandaError):
    """The server cannot keep up. Nothing was stored."""


# The first match counts. Any other error is the store's, and gets 503.
_STATUS: tuple[tuple[type[ProbandaError], int], ...] = (
    (Unauthenticated, 401),
    (Forbidden, 403),
    (NotFound, 404),
    (TooSlow, 408),
    (Refused, 409),
    (TooLarge, 413),
    (Unsupported, 415),
    (Busy, 429),
    (BadInput, 400),
)
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "5"}}


def status_of(error: Exception) -> int:
    return next((status for kind, status in _STATUS if isinstance(error, kind)), 503)


def error_response(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": storable(message)}, status, headers or _HEADERS.get(status))


def explain_errors(api: FastAPI) -> None:
    for kind in (ProbandaError, RequestValidationError, HTTPException):
        api.add_exception_handler(kind, _explained)


async def _explained(_request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return error_response(error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        problems = (f"{'.'.join(map(str, each['loc'][1:2]))}: {each['msg']}" for each in error.errors()[:3])
        return error_response(400, "; ".join(problems))
    return error_response(status_of(error), str(error))
